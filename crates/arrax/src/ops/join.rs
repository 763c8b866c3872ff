//! Joining arrays and splitting them.

use arrax_base::{
    Shape, Tuple,
    kernel::{Kernel, OnePass},
};

use super::{check_cast, deliver};
use crate::{
    Array, Arrays, Axis, Casting, DType, Ints, Result, Slice,
    array::{Meta, normalize_axis, views},
    bail, dispatch, ensure, error, op,
    table::{FromValue, Value},
};

/// Joins arrays end to end along an axis; with no axis, after flattening them.
///
/// The result has their common dtype, or that of `out` or `dtype` as far as `casting` allows.
#[op(alias = "concat")]
pub fn concatenate(
    arrays: Arrays,
    #[default(0)] axis: Axis,
    #[option] out: Option<&Array>,
    #[option] dtype: Option<DType>,
    #[option(Casting::SameKind)] casting: Casting,
) -> Result<Array> {
    ensure!(out.is_none() || dtype.is_none(), Type, "only one of `out` and `dtype` can be given");
    let arrays = match axis.0 {
        Some(_) => arrays,
        None => Arrays(arrays.iter().map(Array::ravel).collect::<Result<_>>()?),
    };
    let Some(first) = arrays.first() else { bail!(Value, "there must be at least one array") };
    ensure!(first.ndim() > 0, Value, "arrays without axes cannot be joined along one");
    let axis = first.axis(axis.0.unwrap_or(0))?;
    let common = crate::promote_all(arrays.iter().map(Array::dtype)).unwrap_or(first.dtype());
    let dtype = dtype.or(out.map(Array::dtype)).unwrap_or(common);

    let mut shape = Shape::from_slice(first.shape());
    shape[axis] = 0;
    for (position, array) in arrays.iter().enumerate() {
        let agrees = |other: usize| other == axis || array.shape()[other] == shape[other];
        ensure!(
            array.ndim() == shape.len() && (0..shape.len()).all(agrees),
            Value,
            "array {position} has shape {}, which cannot be joined to {} along axis {axis}",
            Tuple(array.shape()),
            Tuple(first.shape())
        );
        check_cast("an array", array.dtype(), dtype, casting)?;
        shape[axis] = shape[axis].saturating_add(array.shape()[axis]);
    }

    let parts = arrays.refs();
    let meta = Meta::like(&parts, &shape, dtype, first.device())?;
    if shape[..axis].iter().all(|&extent| extent == 1) && are_short_runs(&parts, &meta) {
        return deliver(end_to_end(&parts, meta)?, out);
    }
    let joined = Array::uninit(meta)?;
    let mut start = 0;
    for array in arrays.iter() {
        joined.narrow(axis, start, array.shape()[axis]).assign(array)?;
        start += array.shape()[axis];
    }
    // A part that fills the result has made a recording forget the empty ones before it.
    for empty in arrays.iter().filter(|array| array.size() == 0 && array.is_transformed()) {
        joined.narrow(axis, 0, empty.shape()[axis]).assign(empty)?;
    }
    deliver(joined, out)
}

/// Whether arrays can be copied as they lie into a row-major one, and are so short that a kernel
/// for each would be mostly overhead.
pub(crate) fn are_short_runs(parts: &[&Array], joined: &Meta) -> bool {
    const SHORT: usize = 1 << 14;
    let is_a_run = |part: &&Array| {
        (part.dtype(), part.device()) == (joined.dtype, joined.device)
            && part.is_ordinary()
            && part.layout().is_contiguous()
    };
    joined.layout.size() < parts.len() * SHORT && parts.iter().all(is_a_run)
}

/// The elements of some [short runs](are_short_runs), which are as many as `joined` has.
pub(crate) fn end_to_end(parts: &[&Array], joined: Meta) -> Result<Array> {
    dispatch::compute(Kernel::OnePass(OnePass::Join), parts, joined)
}

/// Joins arrays of one shape along a new axis. The options are those of [`concatenate`].
#[op]
pub fn stack(
    arrays: Arrays,
    #[default(0_isize)] axis: isize,
    #[option] out: Option<&Array>,
    #[option] dtype: Option<DType>,
    #[option(Casting::SameKind)] casting: Casting,
) -> Result<Array> {
    let Some(first) = arrays.first() else { bail!(Value, "there must be at least one array") };
    if let Some(other) = arrays.iter().find(|array| array.shape() != first.shape()) {
        bail!(
            Value,
            "shapes {} and {} are not the same",
            Tuple(first.shape()),
            Tuple(other.shape())
        );
    }
    let axis = normalize_axis(axis, first.ndim() + 1)?;
    let layers = views(arrays.len(), |at| Ok(arrays[at].insert_axis(axis)))?;
    concatenate_with(layers, axis).maybe_out(out).maybe_dtype(dtype).casting(casting).run()
}

/// Where to split an axis.
#[derive(Clone, Debug)]
pub enum Sections {
    /// Into this many parts.
    Count(isize),
    /// Before each of these indices.
    At(Ints),
}

impl From<isize> for Sections {
    fn from(count: isize) -> Self {
        Self::Count(count)
    }
}

impl<const N: usize> From<[isize; N]> for Sections {
    fn from(indices: [isize; N]) -> Self {
        Self::At(indices.into())
    }
}

impl FromValue<'_> for Sections {
    fn from_value(value: &mut Value) -> Result<Self> {
        match value {
            Value::List(_) | Value::Tuple(_) => Ints::from_value(value).map(Self::At),
            Value::Array(array) if array.ndim() > 0 => Ints::from_value(value).map(Self::At),
            _ => isize::from_value(value).map(Self::Count),
        }
    }

    fn hint() -> String {
        Ints::hint()
    }
}

/// Views of the parts of an array: a number of equal ones, or those between some indices.
#[op]
pub fn split(
    ary: &Array,
    indices_or_sections: Sections,
    #[default(0_isize)] axis: isize,
) -> Result<Vec<Array>> {
    if let Sections::Count(count @ 1..) = indices_or_sections {
        let extent = ary.shape()[ary.axis(axis)?];
        ensure!(
            extent.is_multiple_of(count as usize),
            Value,
            "{extent} elements do not make {count} equal parts"
        );
    }
    array_split(ary, indices_or_sections, axis)
}

/// As [`split`], but a count need not divide the axis: the first parts are then one longer.
#[op]
pub fn array_split(
    ary: &Array,
    indices_or_sections: Sections,
    #[default(0_isize)] axis: isize,
) -> Result<Vec<Array>> {
    let axis = ary.axis(axis)?;
    let extent = ary.shape()[axis];
    match indices_or_sections {
        Sections::Count(count) => {
            let positive = usize::try_from(count).ok().filter(|&count| count > 0);
            let count = positive
                .ok_or_else(|| error!(Value, "an array cannot be split into {count} parts"))?;
            let start = |part: usize| part * (extent / count) + part.min(extent % count);
            views(count, |part| Ok(ary.narrow(axis, start(part), start(part + 1) - start(part))))
        }
        Sections::At(cuts) => views(cuts.len() + 1, |part| {
            let (start, stop) = (part.checked_sub(1).map(|at| cuts[at]), cuts.get(part).copied());
            let (start, count) = Slice { start, stop, step: 1 }.resolve(extent)?;
            Ok(ary.narrow(axis, start, count))
        }),
    }
}
