//! Reductions, scans and sorting.

use arrax::{Array, Axes, Axis, DType, Result, linalg, table::IntoValue};
use arrax_base::bail;

use super::{
    Call, Operator, call::only, elementwise::floating, forward, several, single, with_an_axis,
};
use crate::dialect::cast;

pub fn rows() -> Vec<Operator> {
    let mut rows = vec![
        forward("_np_max|_np_amax|_npi_max(a; axis=None, keepdims=False, initial=None)", "np.max"),
        forward("_np_min|_np_amin|_npi_min(a; axis=None, keepdims=False, initial=None)", "np.min"),
        forward("_np_all|_npi_all(data; axis=None, keepdims=False)", "np.all"),
        forward("_np_any|_np_sometrue|_npi_any(data; axis=None, keepdims=False)", "np.any"),
        forward("_np_cumsum|cumsum|_npi_cumsum(a; axis=None, dtype=None)", "np.cumsum"),
        forward("_npi_diff(a; n=1, axis=-1)", "np.diff"),
        single("_npi_norm(data; ord=2, axis=None, keepdims=False, flag=-1)", numpy_norm),
        single("norm(data; ord=2, axis=None, out_dtype=None, keepdims=False)", |c| {
            let data = c
                .get::<Option<DType>>("out_dtype")?
                .map_or(Ok(c[0].clone()), |dtype| cast(&c[0], dtype))?;
            linalg::vector_norm_with(&floating(&data)?)
                .axis(classic_axes(c, "axis", false)?)
                .ord(c.get("ord")?)
                .keepdims(c.get("keepdims")?)
                .run()
        })
        .never_scalar(),
        several("moments(data; axes=None, keepdims=False)", |c| {
            let (data, axes, keepdims) =
                (floating(&c[0])?, classic_axes(c, "axes", false)?, c.get("keepdims")?);
            let mean = data.mean_with(axes.clone()).keepdims(keepdims).run()?;
            Ok(vec![mean, data.var_with(axes).keepdims(keepdims).run()?])
        })
        .giving(|_| Ok(2)),
        single("argmax_channel(data)", |c| as_classic_index(&c[0].argmax(1)?, &c[0])),
        single("sort|_npi_sort(data; axis=-1, is_ascend=True)", |c| {
            arrax::sort_with(&c[0], c.get::<Axis>("axis")?).descending(!c.get("is_ascend")?).run()
        }),
        single("argsort|_npi_argsort(data; axis=-1, is_ascend=True, dtype=float32)", |c| {
            let order = arrax::argsort_with(&c[0], c.get::<Axis>("axis")?);
            cast(&order.descending(!c.get("is_ascend")?).run()?, c.get("dtype")?)
        }),
        forward(
            "topk|_npx_topk(data; axis=-1, k=1, ret_typ=indices, is_ascend=False, dtype=float32)",
            "npx.topk",
        )
        .giving(|c| Ok(if c.text("ret_typ")? == "both" { 2 } else { 1 })),
        forward(
            "_npi_unique(data; return_index=False, return_inverse=False, return_counts=False, \
             axis=None)",
            "np.unique",
        )
        .giving(|c| {
            let extras = ["return_index", "return_inverse", "return_counts"];
            extras.iter().try_fold(1, |count, name| Ok(count + usize::from(c.get::<bool>(name)?)))
        }),
    ];
    for names in
        ["sum|sum_axis", "mean", "prod", "nansum", "nanprod", "max|max_axis", "min|min_axis"]
    {
        let target = format!("np.{}", names.split('|').next().unwrap_or(names));
        let signature = format!("{names}(data; axis=None, keepdims=False, exclude=False)");
        rows.push(
            single(&signature, move |c| {
                let axes = classic_axes(c, "axis", c.get("exclude")?)?.0.into_value();
                only(c.forward_with(&target, &["exclude"], &[("axis", axes)])?)
            })
            .never_scalar(),
        );
    }
    for (names, target) in [
        ("_np_sum|_npi_sum", "np.sum"),
        ("_np_prod|_np_product|_npi_prod", "np.prod"),
        ("_npi_mean", "np.mean"),
    ] {
        rows.push(forward(
            &format!("{names}(a; axis=None, dtype=None, keepdims=False, initial=None)"),
            target,
        ));
    }
    for name in ["std", "var"] {
        let signature = format!("_npi_{name}(a; axis=None, dtype=None, ddof=0, keepdims=False)");
        rows.push(forward(&signature, &format!("np.{name}")));
    }
    for name in ["argmax", "argmin"] {
        let (signature, target) =
            (format!("{name}(data; axis=None, keepdims=False)"), format!("np.{name}"));
        rows.push(forward(&format!("_npi_{signature}"), &target));
        rows.push(single(&signature, move |c| {
            as_classic_index(&with_an_axis(&c.forward(&target, &[])?)?, &c[0])
        }));
    }
    rows
}

/// The axes of a classic reduction, for which an empty tuple means all of them.
fn classic_axes(call: &Call<'_>, name: &str, exclude: bool) -> Result<Axes> {
    let listed = call.list::<isize>(name)?;
    if listed.is_empty() {
        return Ok(Axes(None));
    }
    if !exclude {
        return Ok(listed.into());
    }
    let kept = listed.into_iter().map(|axis| call[0].axis(axis)).collect::<Result<Vec<_>>>()?;
    Ok((0..call[0].ndim()).filter(|axis| !kept.contains(axis)).collect::<Vec<_>>().into())
}

/// Classic operators give positions as floats. Narrower ones than `float32` could not hold them.
fn as_classic_index(positions: &Array, data: &Array) -> Result<Array> {
    cast(positions, if data.dtype() == DType::Float64 { DType::Float64 } else { DType::Float32 })
}

/// `flag` says which kind of norm `ord` is of.
fn numpy_norm(call: &Call<'_>) -> Result<Array> {
    let (target, ord) = match call.get::<isize>("flag")? {
        -2 | 1 => ("np.linalg.vector_norm", 2.into_value()),
        2 if call.get::<f64>("ord")? == 2.0 => ("np.linalg.norm", "nuc".into_value()),
        -1 | 0 | 2 => ("np.linalg.norm", call.value("ord")?),
        other => bail!(Value, "`flag` must be from -2 to 2, not {other}"),
    };

    only(call.forward_with(target, &["flag"], &[("ord", ord)])?)
}
