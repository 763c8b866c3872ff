use arrax_base::kernel::{Binary, Expr, Kernel};
use smallvec::SmallVec;

use super::{Claim, launch_into};
use crate::{
    Array, Result,
    autodiff::{
        batch, forward, gate,
        level::{self, Kind},
        reverse,
    },
    ops::index::Picks,
    sparse,
};

/// A change to an existing array. Each is linear in the old contents and the values together.
#[derive(Clone, Debug)]
pub(crate) enum Write {
    /// Replaces every element with `[values]`, broadcast and cast.
    Assign,
    /// Puts `[values, indices..]` where the indices point. Of repeated indices the last wins.
    Scatter(Picks),
    /// Adds `[values, indices..]` to where the indices point.
    ScatterAdd(Picks),
}

impl Write {
    /// Changes `target`, through every level that has a stake in it or in the inputs.
    ///
    /// The caller has checked that the values broadcast, and for a scatter has cast them.
    pub fn apply(&self, target: &Array, inputs: &[&Array]) -> Result<()> {
        target.check_writable()?;
        gate::check_write(target)?;
        target.storage().note_write();
        let mut involved = SmallVec::<[&Array; 4]>::from_slice(inputs);
        involved.push(target);
        if sparse::any(&involved) {
            let _claim = Claim::on(target);
            return sparse::write::apply(self, target, inputs);
        }
        let Some(level) = level::innermost(&involved) else { return self.launch(target, inputs) };
        let (_claim, _beneath) = (Claim::on(target), level.beneath());
        match level.kind() {
            Kind::Reverse => reverse::record_write(&level, self, target, inputs),
            Kind::Gate => {
                self.apply(target, &gate::pass(&level, inputs)?.iter().collect::<Vec<_>>())
            }
            Kind::Forward => forward::write(&level, self, target, inputs),
            Kind::Batch { size } => batch::write(&level, size, self, target, inputs),
        }
    }

    fn launch(&self, target: &Array, inputs: &[&Array]) -> Result<()> {
        let (picks, combine) = match self {
            Self::Assign => {
                let conversion = Expr::conversion(inputs[0].dtype(), target.dtype());
                return launch_into(Kernel::Map(&conversion), inputs, target);
            }
            Self::Scatter(picks) => (picks, None),
            Self::ScatterAdd(picks) => (picks, Some(Binary::Add.on(target.dtype()))),
        };
        launch_into(Kernel::Scatter { indexing: picks.indexing(), combine }, inputs, target)
    }
}
