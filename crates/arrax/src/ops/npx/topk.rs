use crate::{
    Array, Axis, DType, Result, Results,
    dispatch::{Primitive, Write},
    op,
    ops::{index::Picks, sort::Ranking},
    table::keywords,
};

keywords! {
    /// What [`topk`] gives.
    pub enum TopK {
        /// The positions of the chosen elements.
        Indices = "indices",
        /// The chosen elements.
        Value = "value",
        /// An array like the input, with 1 at the chosen elements and 0 elsewhere.
        Mask = "mask",
        /// The elements, and then their positions.
        Both = "both",
    }
}

/// The `k` greatest elements along an axis, or with `is_ascend` the least, in order.
///
/// NaN is greatest, and of equal elements the first is chosen. A `k` below 1 means all. Positions
/// have `dtype`.
#[op]
pub fn topk(
    data: &Array,
    #[default(-1)] axis: Axis,
    #[default(1_isize)] k: isize,
    #[option(TopK::Indices)] ret_typ: TopK,
    #[option(false)] is_ascend: bool,
    #[option(DType::Int64)] dtype: DType,
) -> Result<Results> {
    let (x, axis) = axis.resolve(data)?;
    let count = if k < 1 { x.shape()[axis] } else { k as usize };
    let ranking = Ranking { axis, descending: !is_ascend, count };
    let positions = || ranking.apply(&[&x]);
    Ok(match ret_typ {
        TopK::Value => ranking.values(&x)?.into(),
        TopK::Indices => positions()?.cast(dtype)?.into(),
        TopK::Both => {
            let positions = positions()?;
            Results::new(
                crate::take_along_axis(&x, &positions, axis)?,
                [Some(positions.cast(dtype)?)],
            )
        }
        TopK::Mask => {
            let (mask, one) =
                (crate::zeros_like(&x)?, Array::from_scalar(1.into(), x.dtype(), x.device())?);
            let (picks, indices) = Picks::along_lanes(x.shape(), &positions()?, axis)?;
            picks.write(Write::Scatter, &mask, &one, &indices)?;
            mask.reshape(data.shape())?.into()
        }
    })
}
