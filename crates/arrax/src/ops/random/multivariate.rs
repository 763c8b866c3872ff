//! Distributions of vectors, which lie along a last axis after those of `size`.

use arrax_base::{Tuple, kernel::Distribution};

use super::{
    Generator, Size,
    discrete::count,
    request::{COUNT, Domain, NON_NEGATIVE, PROBABILITY, REAL, Request, result_dtype},
};
use crate::{
    Array, DType, Device, Operand, Result, bail, ensure, error, linalg, matmul, npx, op,
    ops::elementwise::map, table::keywords,
};

/// How far probabilities of this dtype may miss a sum of 1 through rounding.
pub(super) fn rounding_allowance(dtype: DType) -> f64 {
    match dtype {
        DType::Float16 | DType::BFloat16 => 1.0 / 32.0,
        DType::Float32 => f64::from(f32::EPSILON).sqrt(),
        _ => f64::EPSILON.sqrt(),
    }
}

/// A request for vectors as long as the last axis of `vectors`.
fn vector_request<'a>(
    vectors: &Array,
    other: &[usize],
    size: &Size,
    dtype: DType,
    device: Option<Device>,
    generator: Option<&'a Generator>,
) -> Result<Request<'a>> {
    let Some((&length, leading)) = vectors.shape().split_last() else {
        bail!(Value, "expected a vector of parameters, not a single number");
    };
    let mut shape = size.resolve([leading, other])?;
    shape.push(length);
    Ok(Request { shape, dtype, device: device.unwrap_or(vectors.device()), generator })
}

/// How often each outcome comes up in `n` trials, given their probabilities along the last axis of
/// `pvals`. The last outcome takes whatever probability the others leave.
#[op]
pub fn multinomial(
    n: Operand<'_>,
    pvals: &Array,
    #[default] size: Size,
    #[option] dtype: Option<DType>,
    #[option] device: Option<Device>,
    #[option] generator: Option<&Generator>,
) -> Result<Array> {
    let dtype = result_dtype(DType::Int64, dtype)?;
    let request = vector_request(pvals, n.shape(), &size, dtype, device, generator)?;
    let (axis, shape) = (pvals.ndim() - 1, pvals.shape());
    ensure!(shape[axis] > 0, Value, "`pvals` of shape {} has no outcome", Tuple(shape));
    COUNT.check("n", &n)?;
    PROBABILITY.check("pvals", &pvals.into())?;
    let probabilities = request.input(&pvals.into(), DType::Float64)?;
    let claimed = probabilities.narrow(axis, 0, shape[axis] - 1).sum(-1)?;
    let limit = 1.0 + rounding_allowance(pvals.dtype());
    claimed.check_values(move |claimed| {
        let most = claimed.max_with(..).initial(0).run()?.item::<f64>()?;
        ensure!(most <= limit, Value, "`pvals` without the last add up to {most}, which is over 1");
        Ok(())
    })?;
    let trials = count(&request, "n", &n)?;
    let inputs = [&trials.insert_axis(trials.ndim()), &probabilities];
    request.finish(request.sample(Distribution::Multinomial, DType::Int64, &inputs)?, None)
}

/// Vectors that add up to 1, with density proportional to the product of `x ** (alpha - 1)`.
#[op]
pub fn dirichlet(
    alpha: &Array,
    #[default] size: Size,
    #[option] dtype: Option<DType>,
    #[option] device: Option<Device>,
    #[option] generator: Option<&Generator>,
) -> Result<Array> {
    let dtype = result_dtype(DType::Float64, dtype)?;
    let request = vector_request(alpha, &[], &size, dtype, device, generator)?;
    NON_NEGATIVE.check("alpha", &alpha.into())?;
    if alpha.size() > 0 {
        Domain("above 0", |x| x != 0.0).check("max(alpha)", &alpha.max(-1)?.into())?;
    }
    request.finish(npx::softmax(&request.log_gamma(&alpha.into())?, -1)?, None)
}

keywords! {
    /// What becomes of a covariance that is not symmetric and positive semidefinite.
    pub enum Validation {
        /// It is an error.
        Raise = "raise",
        /// Its lower triangle is used, with the magnitudes of the eigenvalues.
        Ignore = "ignore",
    }
}

keywords! {
    /// How to find a square root of a covariance.
    pub enum CovarianceRoot {
        /// From its singular values, which are those of [`Self::Eigh`].
        Svd = "svd",
        /// From its eigenvalues.
        Eigh = "eigh",
        /// The triangular one, which is fastest but needs a definite matrix.
        Cholesky = "cholesky",
    }
}

/// Normal vectors with this `mean` and the covariance matrix `cov`.
///
/// `tol` is how far `cov` may be from symmetric and positive semidefinite, beyond rounding.
#[op]
pub fn multivariate_normal(
    mean: &Array,
    cov: &Array,
    #[default] size: Size,
    #[option(Validation::Raise)] check_valid: Validation,
    #[option(1e-8)] tol: f64,
    #[option(CovarianceRoot::Svd)] method: CovarianceRoot,
    #[option] dtype: Option<DType>,
    #[option] device: Option<Device>,
    #[option] generator: Option<&Generator>,
) -> Result<Array> {
    ensure!(
        mean.ndim() == 1 && cov.shape() == [mean.size(); 2],
        Value,
        "expected a vector and a square matrix as wide, not shapes {} and {}",
        Tuple(mean.shape()),
        Tuple(cov.shape())
    );
    REAL.check("mean", &mean.into()).and(REAL.check("cov", &cov.into()))?;
    let dtype = result_dtype(DType::Float64, dtype)?;
    let request = vector_request(mean, &[], &size, dtype, device, generator)?;
    let cov = request.input(&cov.into(), DType::Float64)?;
    let root = if method == CovarianceRoot::Cholesky {
        linalg::cholesky(&cov)?
    } else {
        // The symmetric root does not depend on the signs that the eigenvectors come with.
        let linalg::Eigh { eigenvalues, eigenvectors } = linalg::eigh(&cov)?;
        let scaled =
            map([&eigenvectors, &eigenvalues], DType::Float64, |[v, w]| v * w.abs().norm_root())?;
        matmul(&scaled, &eigenvectors.t())?
    };
    if check_valid == Validation::Raise && cov.size() > 0 {
        let (square, scale) = (matmul(&root, &root.t())?, crate::absolute(&cov)?.max(..)?);
        let rounding = 16.0 * f64::EPSILON * mean.size() as f64;
        let is_off = map([&square, &cov, &scale], DType::Bool, |[square, cov, scale]| {
            !(square - cov).abs().le((cov.abs() + 1) * tol + scale * rounding)
        })?;
        is_off.forbid([], move |[]| {
            error!(Value, "`cov` is not symmetric and positive semidefinite, within {tol}")
        })?;
    }
    let noise = request.normal()?;
    let draws = matmul(&noise, &root.t().cast(noise.dtype())?)?;
    request.finish(request.shaped(draws, [&mean.into()], |offset, [mean]| offset + mean)?, None)
}
