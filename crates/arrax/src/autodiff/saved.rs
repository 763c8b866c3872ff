//! Carrying an array's values at every level over to a new identity.

use smallvec::SmallVec;

use super::{
    batch,
    cell::Value,
    companion, forward,
    level::{self, Kind, Level},
    reverse::Edge,
};
use crate::{Array, Result, dispatch, jit::recorder, sparse::Parts, transform::checkpoint};

/// An array as it was when an operation read it, for that operation's reverse-mode rule.
///
/// It holds no cell, so saving an output makes no cycle.
pub(crate) struct Saved {
    data: checkpoint::Kept,
    /// Whether it was saved while kernels were being recorded.
    is_traced: bool,
    /// The outermost level first.
    values: SmallVec<[(Level, Kept); 1]>,
}

enum Kept {
    Edge(Edge),
    Companion(Box<Saved>),
}

impl Saved {
    /// Keeps the array's data, and its value at each active level.
    pub fn new(array: &Array) -> Result<Self> {
        let mut values = SmallVec::new();
        if !array.owner().cell().is_empty() {
            for level in level::active() {
                let kept = match (level.kind(), companion::of(array, &level)) {
                    (Kind::Reverse, _) => Edge::of(array, &level).map(Kept::Edge),
                    (_, Some(companion)) => Some(Kept::Companion(Box::new(Self::new(&companion)?))),
                    (_, None) => None,
                };
                values.extend(kept.map(|kept| (level, kept)));
            }
        }
        Ok(Self { data: checkpoint::Kept::of(array)?, is_traced: recorder::is_active(), values })
    }

    /// A plan holds memory by reference, so it gets a copy of real values, which nothing writes to.
    fn data(&self) -> Result<Array> {
        if self.is_traced || !recorder::is_active() {
            return self.data.array();
        }
        recorder::suspended(|| match self.data.array()? {
            data if data.storage().has_data() => dispatch::duplicate(&data),
            data => Ok(data),
        })
    }

    /// The array again, which must not be written to. `inner` is its edge at the level whose rule
    /// is asking, which matters when that rule is itself being recorded.
    pub fn restore(&self, inner: Option<(&Level, &Edge)>) -> Result<Array> {
        let data = self.data()?;
        if self.values.is_empty() && inner.is_none() {
            return Ok(data);
        }
        // The innermost batch holds the data, and everything that the levels outside it know.
        let is_batch = |(level, _): &(Level, Kept)| matches!(level.kind(), Kind::Batch { .. });
        let (array, rest) = match self.values.iter().rposition(is_batch) {
            Some(position) if let (level, Kept::Companion(members)) = &self.values[position] => {
                let _beneath = level.beneath();
                (batch::wrap(level, members.restore(None)?)?, &self.values[position + 1..])
            }
            _ => (dense_alias(&data)?, &self.values[..]),
        };
        for (level, kept) in rest {
            match kept {
                Kept::Edge(edge) => edge.continue_in(&array, level),
                Kept::Companion(tangent) => forward::attach(level, &array, tangent.restore(None)?)?,
            }
        }
        if let Some((level, edge)) = inner {
            edge.continue_in(&array, level);
        }
        Ok(array)
    }
}

/// The same values under a new identity, copied if they cannot serve as a frame.
fn dense_alias(data: &Array) -> Result<Array> {
    if companion::is_dense(data.layout()) {
        return Ok(data.untracked());
    }
    data.copy()
}

impl Array {
    /// The same memory as a constant: no gradient flows through it.
    pub fn detach(&self) -> Self {
        let detached = self.untracked();
        if let Some(parts) = self.stored() {
            detached.follow(Parts::new(parts.pattern, parts.values.detach()));
        }
        for level in level::active() {
            if let (Kind::Batch { .. }, Some(members)) = (level.kind(), companion::of(self, &level))
            {
                detached.cell().set(&level, Some(Value::Companion(members.detach())));
            }
        }
        if self.is_scalar() { detached.into_scalar() } else { detached }
    }
}
