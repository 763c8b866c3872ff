use arrax_base::Shape;

use crate::{
    Array, DType, Ints, Result, autograd, ensure, op,
    ops::elementwise::{Rule, map},
    random,
    table::keywords,
};

keywords! {
    /// When [`dropout`] drops anything.
    pub enum DropoutMode {
        /// In [training mode](autograd::is_training).
        Training = "training",
        /// In prediction too.
        Always = "always",
    }
}

/// Zeroes each element with probability `p`, and scales the others so that the mean is kept.
///
/// Elements share their fate along `axes`. Outside training it gives a copy, unless `mode` says
/// otherwise. `cudnn_off` is a hint that changes nothing.
#[op]
pub fn dropout(
    data: &Array,
    #[default(0.5)] p: f64,
    #[option(DropoutMode::Training)] mode: DropoutMode,
    #[option] axes: Option<Ints>,
    #[option] cudnn_off: Option<bool>,
) -> Result<Array> {
    _ = cudnn_off;
    ensure!((0.0..=1.0).contains(&p), Value, "`p` must be from 0 to 1, not {p}");
    let (dtype, mut shape) = (Rule::FLOAT.resolve(&[data.into()])?, Shape::from(data.shape()));
    axes.unwrap_or_default().to_axes(data.ndim())?.iter().for_each(|&axis| shape[axis] = 1);
    if p == 0.0 || (mode == DropoutMode::Training && !autograd::is_training()) {
        return data.astype(dtype);
    }
    let draws = random::random_with(shape).dtype(DType::Float32).device(data.device()).run()?;
    // The backward pass then keeps a byte for each element.
    let is_kept = map([&draws], DType::Bool, |[draw]| draw.ge(p))?;
    let scale = if p < 1.0 { (1.0 - p).recip() } else { 0.0 };
    map([data, &is_kept], dtype, |[x, is_kept]| is_kept.select(x.cast(dtype) * scale, 0))
}
