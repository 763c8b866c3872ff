//! New arrays.

use arrax::{Array, Result, table::IntoValue};

use super::{Call, Operator, call::only, forward, single};

pub fn rows() -> Vec<Operator> {
    let made = "ctx=None, dtype=float32";
    let range = format!("start, stop=None, step=1, repeat=1, infer_range=False, {made}");
    let mut rows = vec![
        forward(&format!("_full|_npi_full(; shape, {made}, value as fill_value)"), "np.full"),
        forward("zeros_like|_np_zeros_like(data)", "np.zeros_like"),
        forward("ones_like|_np_ones_like(data)", "np.ones_like"),
        forward("_npi_full_like(a; fill_value, ctx=None, dtype=None)", "np.full_like"),
        forward(&format!("_npi_eye(; N, M=None, k=0, {made})"), "np.eye"),
        single(&format!("_eye(; N, M=0, k=0, {made})"), |c| {
            let columns = Some(c.get::<usize>("M")?).filter(|&columns| columns > 0);
            only(c.forward_with("np.eye", &[], &[("M", columns.into_value())])?)
        }),
        single(&format!("_arange(; {range})"), arange),
        single(&format!("_npi_arange(; {range})"), arange),
        forward(
            &format!("_linspace|_npi_linspace(; start, stop, num, endpoint=True, {made})"),
            "np.linspace",
        ),
        single(
            &format!("_npi_logspace(; start, stop, num, endpoint=True, base=10, {made})"),
            |c| {
                c.forward("np.logspace", &["ctx"])?
                    .to_device(c.get::<Option<_>>("ctx")?.unwrap_or_default())
            },
        ),
        forward("_npi_indices(; dimensions, dtype=int32, ctx=None)", "np.indices"),
        forward(
            "_contrib_arange_like|_npx_arange_like(data; start=0, step=1, repeat=1, ctx=None, \
             axis=None)",
            "npx.arange_like",
        ),
        forward("shape_array|_npx_shape_array(data)", "npx.shape_array"),
        single("size_array(data)", |c| {
            Array::from_slice(&[c[0].size() as i64], &[1])?.to_device(c[0].device())
        }),
    ];
    for name in ["zeros", "ones"] {
        for prefix in ["_", "_npi_"] {
            rows.push(forward(&format!("{prefix}{name}(; shape, {made})"), &format!("np.{name}")));
        }
    }
    for name in ["blackman", "hamming", "hanning"] {
        rows.push(forward(&format!("_npi_{name}(; M, {made})"), &format!("np.{name}")));
    }
    rows
}

fn arange(call: &Call<'_>) -> Result<Array> {
    let range = call.forward("np.arange", &["repeat"])?;
    match call.get::<usize>("repeat")? {
        1 => Ok(range),
        times => range.repeat(times, 0),
    }
}
