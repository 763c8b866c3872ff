//! Products and factorisations.

use arrax::{Array, Result, linalg, table::Value};

use super::{
    Call, Operator,
    call::{apply, only},
    forward, single,
};

const TRANSPOSES: &str = "transpose_a=False, transpose_b=False";

pub fn rows() -> Vec<Operator> {
    vec![
        forward("_np_dot|_npi_dot(a, b)", "np.dot"),
        forward("_npi_matmul(a, b)", "np.matmul"),
        single(&format!("dot(lhs, rhs; {TRANSPOSES}, forward_stype=None)"), dot).never_scalar(),
        forward(
            &format!("batch_dot|_npx_batch_dot(lhs, rhs; {TRANSPOSES}, forward_stype=None)"),
            "npx.batch_dot",
        ),
        forward("_npi_tensordot_int_axes(a, b; axes)", "np.tensordot"),
        single("_npi_tensordot(a, b; a_axes_summed, b_axes_summed)", |c| {
            let axes = Value::Tuple(vec![c.value("a_axes_summed")?, c.value("b_axes_summed")?]);
            apply("np.tensordot", [Value::Array(c[0].clone()), Value::Array(c[1].clone()), axes])
        }),
        single("_npi_einsum(*data; num_args=None, subscripts, optimize=0)", |c| {
            c.forward("np.einsum", &["optimize"])
        }),
        forward("_np_trace|_npi_trace(data; offset=0, axis1=0, axis2=1)", "np.trace"),
        forward("_linalg_inverse|linalg_inverse|_npi_inv(A)", "np.linalg.inv"),
        forward("_linalg_det|linalg_det|_npi_det(A)", "np.linalg.det"),
        forward("_linalg_slogdet|linalg_slogdet|_npi_slogdet(A)", "np.linalg.slogdet")
            .giving(|_| Ok(2)),
        forward("_linalg_potrf|linalg_potrf|_npi_cholesky(A)", "np.linalg.cholesky"),
        forward("_npi_solve(A, B)", "np.linalg.solve"),
        forward("_linalg_extractdiag|linalg_extractdiag(A; offset=0)", "np.linalg.diagonal"),
        single("_linalg_sumlogdiag|linalg_sumlogdiag(A)", |c| {
            arrax::log(linalg::diagonal(&c[0])?)?.sum(-1)
        })
        .never_scalar(),
        single("_linalg_potri|linalg_potri(A)", |c| {
            let inverse = linalg::inv(&arrax::tril(&c[0], 0)?)?;
            arrax::matmul(&arrax::matrix_transpose(&inverse)?, &inverse)
        }),
        single(
            &format!("_linalg_gemm2|linalg_gemm2(A, B; {TRANSPOSES}, alpha=1, axis=-2)"),
            product,
        ),
        single(
            &format!("_linalg_gemm|linalg_gemm(A, B, C; {TRANSPOSES}, alpha=1, beta=1, axis=-2)"),
            |c| product(c)? + (&c[2] * c.get::<f64>("beta")?)?,
        ),
        single("_linalg_syrk|linalg_syrk(A; transpose=False, alpha=1)", |c| {
            let factor = transposed(&c[0], c.get("transpose")?)?;
            arrax::matmul(&factor, &transposed(&factor, true)?)? * c.get::<f64>("alpha")?
        }),
        single(&triangular("trmm"), |c| with_triangle(c, arrax::matmul)),
        single(&triangular("trsm"), |c| with_triangle(c, linalg::solve)),
    ]
}

/// Sums over the last axis of `lhs` and the first of `rhs`. A transpose takes the other end.
fn dot(call: &Call<'_>) -> Result<Array> {
    if call.inputs.iter().any(Array::is_sparse) || call.text("forward_stype")? != "None" {
        let stype = ("forward_stype", call.value("forward_stype")?);
        return only(call.forward_with("sparse.dot", &[], &[stype])?);
    }
    let left =
        if call.get("transpose_a")? { arrax::moveaxis(&call[0], 0, -1)? } else { call[0].clone() };
    let right =
        if call.get("transpose_b")? { arrax::moveaxis(&call[1], -1, 0)? } else { call[1].clone() };
    apply("np.tensordot", [Value::Array(left), Value::Array(right), Value::Scalar(1.into())])
}

fn transposed(matrices: &Array, is_due: bool) -> Result<Array> {
    if is_due { arrax::matrix_transpose(matrices) } else { Ok(matrices.clone()) }
}

/// `alpha` times a product of matrices whose rows run along `axis`.
fn product(call: &Call<'_>) -> Result<Array> {
    let axis = call.get::<isize>("axis")?;
    let factor = |at, flag| transposed(&arrax::moveaxis(&call[at], axis, -2)?, call.get(flag)?);
    let product = arrax::matmul(&factor(0, "transpose_a")?, &factor(1, "transpose_b")?)?;
    arrax::moveaxis(&product, -2, axis)? * call.get::<f64>("alpha")?
}

fn triangular(name: &str) -> String {
    format!(
        "_linalg_{name}|linalg_{name}(A, B; transpose=False, rightside=False, lower=True, alpha=1)"
    )
}

/// Applies a triangle from the left, or by transposing everything from the right.
fn with_triangle(call: &Call<'_>, from_left: fn(&Array, &Array) -> Result<Array>) -> Result<Array> {
    let triangle =
        if call.get("lower")? { arrax::tril(&call[0], 0)? } else { arrax::triu(&call[0], 0)? };
    let is_right = call.get::<bool>("rightside")?;
    let triangle = transposed(&triangle, call.get::<bool>("transpose")? != is_right)?;
    transposed(&from_left(&triangle, &transposed(&call[1], is_right)?)?, is_right)?
        * call.get::<f64>("alpha")?
}
