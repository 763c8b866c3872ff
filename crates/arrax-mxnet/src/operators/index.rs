//! Slices, gathers and sequences.

use arrax::{Array, DType, Index, Result, Scalar, Slice, npx};
use arrax_base::{Tuple, ensure};

use super::{Call, Operator, call::apply, elementwise::input, forward, single, with_an_axis};
use crate::dialect::{self, cast};

const BOUNDS: &str = "begin, end, step=()";
const SEQUENCE: &str = "data, sequence_length if use_sequence_length; use_sequence_length=False";

pub fn rows() -> Vec<Operator> {
    vec![
        single(&format!("slice|crop|_npi_slice|_npx_slice(data; {BOUNDS})"), |c| region(c, &c[0])),
        single("slice_axis(data; axis, begin, end)", |c| {
            let (axis, start, stop) = (c.get("axis")?, c.get("begin")?, c.get("end")?);
            let extent = c[0].shape()[c[0].axis(axis)?] as isize;
            let place = |at: isize| if at < 0 { at + extent } else { at };
            let [from, to] =
                [(start, 0), (stop, extent)].map(|(at, far)| Option::map_or(at, far, place));
            ensure!(
                extent == 0 || (0 <= from && from < to && to <= extent),
                Value,
                "{from} to {to} is not a part of axis {axis}, whose extent is {extent}"
            );
            slice_axis(&c[0], axis, Slice { start, stop, step: 1 })
        }),
        single("slice_like(data, shape_like; axes=())", slice_like),
        single(&format!("_slice_assign|_crop_assign|_npi_slice_assign(lhs, rhs; {BOUNDS})"), |c| {
            changed(c, |region| region.assign(&c[1]))
        }),
        single(
            &format!(
                "_slice_assign_scalar|_crop_assign_scalar|_npi_slice_assign_scalar(data; \
                 scalar=0, {BOUNDS})"
            ),
            |c| changed(c, |region| region.fill(c.get::<Scalar>("scalar")?)),
        ),
        single("take|_npi_take(a, indices; axis=0, mode=clip)", |c| with_indices(c, "np.take")),
        single("batch_take(a, indices)", |c| npx::pick(&c[0], &c[1], 1)),
        // MXNet's default clips, which would hide a wrong label.
        forward(
            "pick|_npx_pick|choose_element_0index(data, index; axis=-1, keepdims=False, \
             mode=raise)",
            "npx.pick",
        ),
        forward(
            "one_hot|_npx_one_hot(indices; depth, on_value=1, off_value=0, dtype=float32)",
            "npx.one_hot",
        ),
        single("gather_nd|_npi_gather_nd|_npx_gather_nd(data, indices)", |c| {
            with_indices(c, "npx.gather_nd")
        }),
        single("scatter_nd(data, indices; shape)", |c| with_indices(c, "npx.scatter_nd")),
        forward("_contrib_boolean_mask|_npi_boolean_mask(data, index; axis=0)", "npx.boolean_mask"),
        single("_sparse_retain(data, indices)", |c| c[0].retain(&dialect::index(&c[1])?)),
        single("_npx_nonzero|_npi_nonzero(x)", |c| arrax::argwhere(&with_an_axis(&c[0])?)),
        single("where(condition, x, y)", |c| {
            // A vector chooses whole rows.
            let ones = if c[0].ndim() == 1 { c[1].ndim().saturating_sub(1) } else { 0 };
            let condition = c[0].reshape([c[0].shape(), &vec![1; ones]].concat())?;
            apply("np.where", [arrax::table::Value::Array(condition), input(c, 1), input(c, 2)])
        }),
        forward("_npi_where(condition, x, y)", "np.where"),
        forward("_npi_where_lscalar(condition, x; scalar=0 as x)", "np.where"),
        forward("_npi_where_rscalar(condition, y; scalar=0 as y)", "np.where"),
        forward("_npi_where_scalar2(condition; x=0.0, y=0.0)", "np.where"),
        forward(
            &format!("SequenceMask|_npx_sequence_mask({SEQUENCE}, value=0, axis=0)"),
            "npx.sequence_mask",
        ),
        single(&format!("SequenceLast({SEQUENCE}, axis=0)"), |c| {
            let (data, lengths) = sequences(c)?;
            let last = arrax::broadcast_to(&(lengths - 1)?.squeeze(0)?, &data.shape()[1..])?;
            npx::pick(&data, &last, 0).map_err(|fault| fault.at("a length less 1"))
        }),
        single(&format!("SequenceReverse({SEQUENCE}, axis=0)"), |c| {
            let (data, lengths) = sequences(c)?;
            let mut column = vec![1; data.ndim()];
            column[0] = data.shape()[0];
            let steps =
                arrax::arange_with(column[0]).device(data.device()).run()?.reshape(column)?;
            let mirrored = ((&lengths - 1)? - &steps)?;
            let sources = arrax::where_(&arrax::less(&steps, &lengths)?, mirrored, &steps)?;
            arrax::take_along_axis(&data, &sources, 0)?.swapaxes(0, c.get("axis")?)
        }),
    ]
}

/// A view with a slice of each of the first axes.
fn sliced(data: &Array, slices: impl IntoIterator<Item = Slice>) -> Result<Array> {
    data.get(&slices.into_iter().map(Index::Slice).chain([Index::Ellipsis]).collect::<Vec<_>>())
}

pub(super) fn slice_axis(data: &Array, axis: isize, bounds: Slice) -> Result<Array> {
    let mut slices = vec![Slice::ALL; data.axis(axis)?];
    slices.push(bounds);
    sliced(data, slices)
}

/// The part of an array that `begin`, `end` and `step` mark.
fn region(call: &Call<'_>, data: &Array) -> Result<Array> {
    let [begin, end, step] = ["begin", "end", "step"].map(|name| call.list::<Option<isize>>(name));
    let (begin, end, step) = (begin?, end?, step?);
    ensure!(
        begin.len() == end.len() && begin.len() <= data.ndim() && step.len() <= begin.len(),
        Value,
        "{} begins, {} ends and {} steps do not mark a part of shape {}",
        begin.len(),
        end.len(),
        step.len(),
        Tuple(data.shape())
    );
    let slice = |axis: usize| Slice {
        start: begin[axis],
        stop: end[axis],
        step: step.get(axis).copied().flatten().unwrap_or(1),
    };
    sliced(data, (0..begin.len()).map(slice))
}

/// The first input with a region written, in place if the result is bound there.
fn changed(call: &Call<'_>, write: impl FnOnce(Array) -> Result<()>) -> Result<Array> {
    let is_in_place = call.out.is_some_and(|out| out.is(&call[0]));
    let whole = if is_in_place { call[0].clone() } else { call[0].copy()? };
    write(region(call, &whole)?)?;
    Ok(whole)
}

fn slice_like(call: &Call<'_>) -> Result<Array> {
    let (data, model, mut axes) = (&call[0], &call[1], call.list::<isize>("axes")?);
    if axes.is_empty() {
        axes.extend(0..data.ndim() as isize);
    }
    axes.into_iter().try_fold(data.clone(), |part, axis| {
        let at = data.axis(axis)?;
        let extent = model.shape()[model.axis(at as isize)?];
        let (own, wanted) = (Tuple(data.shape()), Tuple(model.shape()));
        ensure!(
            extent <= data.shape()[at],
            Value,
            "shape {own} cannot be cut to {wanted} along axis {axis}"
        );
        slice_axis(&part, axis, Slice { stop: Some(extent as isize), ..Slice::ALL })
    })
}

/// Hands on a call whose second input is indices.
fn with_indices(call: &Call<'_>, target: &str) -> Result<Array> {
    let inputs = [call[0].clone(), dialect::index(&call[1])?];
    call.with_inputs(&inputs).forward(target, &[])
}

/// The data with its steps along the first axis, and lengths that broadcast to it.
fn sequences(call: &Call<'_>) -> Result<(Array, Array)> {
    let axis = call.get::<usize>("axis")?;
    ensure!(
        axis < 2 && call[0].ndim() >= 2,
        Value,
        "shape {} has no sequences along axis {axis}, which must be 0 or 1",
        Tuple(call[0].shape())
    );
    let data = call[0].swapaxes(0, axis as isize)?;
    let mut row = vec![1; data.ndim()];
    row[1] = data.shape()[1];
    let lengths = match call.inputs.get(1) {
        Some(lengths) => cast(&lengths.detach(), DType::Int64)?.reshape(row)?,
        None => arrax::full_with(row, data.shape()[0], DType::Int64).device(data.device()).run()?,
    };
    Ok((data, lengths))
}
