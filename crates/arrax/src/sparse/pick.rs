//! Picking rows, columns and elements with arrays of indices.

use super::{
    Parts, Pattern, SType,
    groups::{pick, spread},
    pattern::element_keys,
};
use crate::{
    Array, DType, Result, error,
    ops::{
        elementwise::map,
        index::{Picks, check_range},
    },
};

/// Gathers from an array in sparse storage, unless that needs a dense copy.
#[cold]
pub(crate) fn gather(picks: &Picks, source: &Array, indices: &[Array]) -> Result<Option<Array>> {
    let is_csr = source.stype() == SType::Csr;
    let has_kernel = matches!(
        (&picks.axes[..], picks.place, is_csr),
        ([0], 0, _) | ([0, 1], 0, true) | ([1], 1, true)
    );
    if !has_kernel || indices.iter().any(Array::is_transformed) {
        return Ok(None);
    }
    let are_columns = picks.place == 1;
    let Some(parts) = Parts::for_kernel(&if are_columns { source.t() } else { source.clone() })?
    else {
        return Ok(None);
    };
    let shape = picks.result_shape(source, indices)?;
    let checked = |(indices, &axis): (&Array, &usize)| within(indices, axis, source.shape()[axis]);
    let indices = indices.iter().zip(&picks.axes).map(checked).collect::<Result<Vec<_>>>()?;
    if let [rows, columns] = &indices[..] {
        let keys = element_keys(rows, columns, parts.shape()[1])?.reshape(-1)?;
        let [found, entries] = parts.pattern.locate(&keys)?;
        return spread(&pick(&parts.values, &entries)?, &found, keys.size())?
            .reshape(shape)
            .map(Some);
    }
    let mut picked = parts.picked_rows(&indices[0].reshape(-1)?)?.into_array()?;
    if are_columns {
        picked = picked.t().copy()?;
    }
    Ok(Some(match indices[0].ndim() {
        1 => picked,
        _ => picked.tostype(SType::Default)?.reshape(shape)?,
    }))
}

/// Indices that count from the start of an axis, or an error for one that is out of range.
pub(super) fn within(indices: &Array, axis: usize, extent: usize) -> Result<Array> {
    let indices = indices.to_dense()?;
    check_range(&indices, -(extent as isize), extent, move |index| {
        error!(Index, "index {index} is out of bounds for axis {axis} with size {extent}")
    })?;
    map([&indices], DType::Int64, |[index]| index.lt(0).select(index + extent, index))
}

impl Parts {
    fn picked_rows(&self, rows: &Array) -> Result<Self> {
        let (pattern, entries) = match self.stype() {
            SType::Csr => self.pattern.picked_rows(rows)?,
            _ => {
                let [found, entries] = self.pattern.locate(rows)?;
                (Pattern::new(&[&[rows.size()], &self.shape()[1..]].concat(), found, None), entries)
            }
        };
        Ok(Self::new(pattern, pick(&self.values, &entries)?))
    }
}

pub(super) mod functions {
    use super::{Parts, SType, pick, within};
    use crate::{
        Array, Result, error, op,
        sparse::{
            create::own_indices,
            groups::{Groups, host_zeros},
        },
    };

    /// A copy of a sparse array in which only the rows at `indices` are left, and the others are
    /// zero. The indices may come in any order, repeat, and count from the end.
    ///
    /// ```
    /// # use arrax::{prelude::*, sparse::SType};
    /// let x = array![[1, 2], [3, 4], [5, 6]].tostype(SType::RowSparse)?;
    /// assert_eq!(x.retain(&array![2])?, array![[0, 0], [0, 0], [5, 6]]);
    /// # Ok::<(), arrax::Error>(())
    /// ```
    #[op(method)]
    pub fn retain(data: &Array, indices: &Array) -> Result<Array> {
        let whole = Parts::of(data)?
            .ok_or_else(|| error!(Type, "expected a sparse array, not a dense one"))?;
        let (stype, shape) = (whole.stype(), whole.shape());
        let rows = Groups::of(&within(&own_indices("indices", indices)?, 0, shape[0])?)?.keys;
        if data.stored().is_some_and(|stored| stored.follows_zeros()) {
            let (dense, index) = (host_zeros(shape, data.dtype())?, crate::s![&rows]);
            dense.set(index, data.get(index)?)?;
            return dense.tostype(stype);
        }
        let entries = match stype {
            SType::Csr => whole.pattern.picked_rows(&rows)?.1,
            _ => whole.pattern.locate(&rows)?[1].clone(),
        };
        let pattern = whole.pattern.keeping(&entries)?;
        Parts::new(pattern, pick(&whole.values, &entries)?).into_array()
    }
}
