//! Moving axes, joining, splitting, repeating and padding.

use arrax::{
    Array, Result, Slice,
    sparse::SType,
    table::{IntoValue, Value},
};
use arrax_base::{Tuple, bail, ensure};

use super::{
    Call, MAX_RESULTS, Operator, call::only, forward, index::slice_axis, several, single,
    with_an_axis,
};

pub fn rows() -> Vec<Operator> {
    let mut rows = vec![
        single("cast_storage(data; stype)", |c| c[0].tostype(c.get::<SType>("stype")?)),
        forward("transpose(data; axes=())", "np.transpose"),
        forward("_np_transpose|_npi_transpose(a; axes=None)", "np.transpose"),
        forward(
            "SwapAxis|swapaxes|_npi_swapaxes(data; dim1=0 as axis1, dim2=0 as axis2)",
            "np.swapaxes",
        ),
        forward("_np_moveaxis|_npi_moveaxis(a; source, destination)", "np.moveaxis"),
        forward("expand_dims|_npi_expand_dims(data; axis)", "np.expand_dims"),
        forward("squeeze(data; axis=None)", "np.squeeze"),
        single("_np_squeeze|_npi_squeeze(a; axis=None)", |c| {
            c.with_inputs(&[with_an_axis(&c[0])?]).forward("np.squeeze", &[])
        }),
        forward("reverse|flip(data; axis)", "np.flip"),
        forward("_npi_flip(data; axis=None)", "np.flip"),
        forward("_npi_rot90(data; k=1, axes=None)", "np.rot90"),
        forward("_np_roll|_npi_roll(data; shift, axis=None)", "np.roll"),
        forward("tile|_npi_tile(data; reps)", "np.tile"),
        forward("repeat|_np_repeat|_npi_repeat(data; repeats, axis=None)", "np.repeat"),
        forward("_npi_broadcast_to(array; shape)", "np.broadcast_to"),
        forward(
            "broadcast_like|_npx_broadcast_like(lhs, rhs; lhs_axes=None, rhs_axes=None)",
            "npx.broadcast_like",
        ),
        single("broadcast_to(data; shape=())", |c| {
            let mut shape = c.list::<usize>("shape")?;
            for (extent, &own) in shape.iter_mut().rev().zip(c[0].shape().iter().rev()) {
                *extent = if *extent == 0 { own } else { *extent };
            }
            arrax::broadcast_to(&c[0], shape)
        }),
        single("broadcast_axis|broadcast_axes(data; axis=(), size=())", |c| {
            let (axes, sizes, mut shape) =
                (c.list("axis")?, c.list("size")?, c[0].shape().to_vec());
            ensure!(
                axes.len() == sizes.len(),
                Value,
                "axes {} cannot have sizes {}",
                Tuple(&axes),
                Tuple(&sizes)
            );
            for (axis, size) in axes.into_iter().zip(sizes) {
                shape[c[0].axis(axis)?] = size;
            }
            arrax::broadcast_to(&c[0], shape)
        }),
        forward("Concat|concat(*data; num_args=None, dim=1 as axis)", "np.concatenate"),
        // MXNet documents `dim`, but reads `axis`.
        single("_npi_concatenate(*data; num_args=None, dim=0 as axis, axis=())", |c| {
            let is_flat = c.text("axis")? == "None";
            only(c.forward_with(
                "np.concatenate",
                &[],
                is_flat.then_some(("axis", Value::None)).as_slice(),
            )?)
        }),
        single("_rnn_param_concat|_npi_rnn_param_concat(*data; num_args=None, dim=1)", |c| {
            arrax::concatenate(c.inputs, c.get::<isize>("dim")?)
        }),
        forward("stack|_npi_stack(*data; axis=0, num_args=None)", "np.stack"),
        several("SliceChannel|split(data; num_outputs, axis=1, squeeze_axis=False)", |c| {
            equal_parts(c, c.get("num_outputs")?)
        })
        .giving(|c| c.get("num_outputs")),
        several(
            "_split_v2|_npi_split(data; indices=(), axis=1, squeeze_axis=False, sections=0)",
            |c| match c.get("sections")? {
                0 => parts(c, &c.list("indices")?),
                sections => equal_parts(c, sections),
            },
        )
        .giving(|c| match c.get("sections")? {
            0 => Ok(c.list::<isize>("indices")?.len()),
            sections => Ok(sections),
        }),
        single("Pad|pad(data; mode, pad_width, constant_value=0)", |c| {
            let widths = c.list::<usize>("pad_width")?;
            let pairs: Vec<_> = widths.chunks(2).map(<[_]>::to_vec).collect();
            pad(c, pairs.into_value(), &[])
        }),
        single(
            "_npi_pad(data; pad_width, mode=constant, constant_value=0, reflect_type=even)",
            |c| {
                c.word("reflect_type", &["even"])?;
                pad(c, c.value("pad_width")?, &["reflect_type"])
            },
        ),
        single("depth_to_space(data; block_size)", |c| {
            let ([n, _, h, w], b) = blocks(c)?;
            let moved = c[0].reshape([n, b, b, -1, h, w])?.transpose([0, 3, 4, 1, 5, 2])?;
            moved.reshape([n, -1, h * b, w * b])
        }),
        single("space_to_depth(data; block_size)", |c| {
            let ([n, depth, h, w], b) = blocks(c)?;
            let moved =
                c[0].reshape([n, depth, h / b, b, w / b, b])?.transpose([0, 3, 5, 1, 2, 4])?;
            moved.reshape([n, -1, h / b, w / b])
        }),
        single("diag(data; k=0 as offset, axis1=0, axis2=1)", |c| match c[0].ndim() {
            1 => arrax::diag(&c[0], c.get("k")?),
            _ => c.forward("np.diagonal", &[]),
        }),
        forward("_np_diag|_npi_diag(data; k=0)", "np.diag"),
        forward("_np_diagflat|_npi_diagflat(data; k=0)", "np.diagflat"),
        forward("_np_diagonal|_npi_diagonal(data; offset=0, axis1=0, axis2=1)", "np.diagonal"),
        forward("_npi_tril(data; k=0)", "np.tril"),
        forward("_npi_triu(data; k=0)", "np.triu"),
    ];
    for name in ["column_stack", "dstack", "hstack", "vstack"] {
        rows.push(forward(&format!("_npi_{name}(*data; num_args=None)"), &format!("np.{name}")));
    }
    rows
}

fn equal_parts(call: &Call<'_>, count: usize) -> Result<Vec<Array>> {
    let extent = call[0].shape()[call[0].axis(call.get("axis")?)?];
    ensure!(
        (1..=extent).contains(&count) && extent.is_multiple_of(count),
        Value,
        "an axis of extent {extent} cannot be split into {count} equal parts"
    );
    ensure!(count <= MAX_RESULTS, Value, "{count} parts are more than {MAX_RESULTS}");
    parts(call, &(0..count).map(|part| (part * (extent / count)) as isize).collect::<Vec<_>>())
}

/// The parts that begin at `starts`.
fn parts(call: &Call<'_>, starts: &[isize]) -> Result<Vec<Array>> {
    let (axis, squeeze) = (call.get("axis")?, call.get("squeeze_axis")?);
    let part = |(at, &start): (usize, &isize)| {
        let bounds = Slice { start: Some(start), stop: starts.get(at + 1).copied(), step: 1 };
        let part = slice_axis(&call[0], axis, bounds)?;
        if squeeze { part.squeeze(axis) } else { Ok(part) }
    };
    starts.iter().enumerate().map(part).collect()
}

fn pad(call: &Call<'_>, widths: Value, handled: &[&str]) -> Result<Array> {
    let mut extras = vec![("pad_width", widths)];
    if call.text("mode")? == "constant" {
        extras.push(("constant_values", call.value("constant_value")?));
    }
    only(call.forward_with("np.pad", &[&["constant_value"], handled].concat(), &extras)?)
}

/// The extents of a batch of images, and the size of its blocks.
fn blocks(call: &Call<'_>) -> Result<([isize; 4], isize)> {
    let Ok(shape) = <[usize; 4]>::try_from(call[0].shape()) else {
        bail!(Value, "the data must have 4 axes, not shape {}", Tuple(call[0].shape()))
    };
    let size = call.get::<isize>("block_size")?;
    ensure!(size > 0, Value, "`block_size` must be positive, not {size}");
    Ok((shape.map(|extent| extent as isize), size))
}
