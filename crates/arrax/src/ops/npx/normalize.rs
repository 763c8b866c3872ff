use crate::{Array, Axes, Result, linalg, op};

/// Divides by the `p`-norm over some axes, or by `eps` where the norm is less than that.
#[op]
pub fn normalize(
    data: &Array,
    #[option(2.0)] p: f64,
    #[option(1)] axis: Axes,
    #[option(1e-12)] eps: f64,
) -> Result<Array> {
    let norms = linalg::vector_norm_with(data).ord(p).axis(axis).keepdims(true).run()?;
    // A 16-bit float may not hold `eps`.
    let divisors = crate::maximum(norms.cast(norms.dtype().computed())?, eps)?;
    (data / divisors)?.cast(data.dtype().promote(norms.dtype()))
}
