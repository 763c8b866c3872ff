//! Kernels that slide a window over images.
//!
//! An image operand has the axes `(image, channel, space..)`, with one to three of space. That is
//! their logical order: strides alone say whether channels come last in memory. The operands of a
//! kernel have one rank and one floating-point dtype, and 16-bit floats are summed in `float32`.

/// One of the three operands of a convolution, which is found from the other two.
///
/// The images `x` have shape `(n, groups * c, space..)`, the filters `w` have shape
/// `(groups * r, c, taps..)`, and the responses `y` have shape `(n, groups * r, places..)`. Take
///
/// ```text
/// x[i, g * c + k, p * stride + t * dilation - pad] * w[g * r + j, k, t] * y[i, g * r + j, p]
/// ```
///
/// and sum it over all indices, with zeros outside `x`. The result is the derivative of that sum
/// by the [`unknown`](Self::unknown), so each of the three kernels has the others as its gradients.
/// Along each axis there is at least one tap, and one place for each whole window in the padded
/// image: `(space + 2 * pad - (taps - 1) * dilation - 1) / stride + 1`, at least 1.
///
/// A device may use an algorithm with fewer products. Its errors are then relative to the
/// neighbouring results, and a term that is not finite may make those NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Convolution {
    /// What is computed, which settles what is read.
    pub unknown: Factor,
    /// The number of independent convolutions that share the channels, at least 1.
    pub groups: usize,
    /// An entry for each axis of space, in order. The rest mean nothing.
    pub axes: [Sliding; 3],
}

/// An operand of a [`Convolution`]. A bias is a vector that is added along the output's channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Factor {
    /// `y`, from `[x, w]` or `[x, w, bias]`: the forward pass, a cross-correlation.
    Responses,
    /// `x`, from `[y, w]` or `[y, w, bias]`: the gradient of the data, or a transposed convolution.
    Images,
    /// `w`, from `[x, y]`: the gradient of the filters.
    Filters,
}

/// How a filter moves along one axis. Each number is below 2³¹.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sliding {
    /// The distance between places, at least 1.
    pub stride: u32,
    /// The distance between taps, at least 1.
    pub dilation: u32,
    /// The zeros before the image, and after it.
    pub pad: u32,
}

/// Combines the elements in each window of each channel, or does the transpose of that.
///
/// An operand has either the shape of the images or that of the windows, which differ only in
/// space. The shapes say how many windows there are, so the last may reach past the padding.
/// Only elements of the image take part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pooling {
    /// What is computed, which settles what is read.
    pub function: Pool,
    /// An entry for each axis of space, in order. The rest mean nothing.
    pub axes: [Window; 3],
}

/// A function of windows. The *peak* of a window is its first NaN, in row-major order, or else its
/// first greatest element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pool {
    /// Reads `[images]`, and gives each window's peak, or minus infinity if it is empty.
    Max,
    /// Reads `[images, values]`, of one shape, and gives the value at each window's peak, or zero.
    FromPeaks,
    /// Reads `[images, windows]`, and adds each window's number to zeros, at its peak.
    ToPeaks,
    /// Reads `[images]`, and gives each window's sum over a divisor, or zero if it is empty.
    Sum(Divisor),
    /// Reads `[windows]`, and adds each number over its divisor to zeros, all over its window.
    Spread(Divisor),
}

/// What the sum of a window is divided by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Divisor {
    /// Nothing.
    One,
    /// The count of its positions in the image.
    Inside,
    /// The count of its positions in the padded image.
    Padded,
}

/// The windows along one axis: number `p` starts at `p * stride - pad`. Each field is below 2³¹.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// The length of a window, at least 1.
    pub size: u32,
    /// The distance between windows, at least 1.
    pub stride: u32,
    /// The padding before the image, and after it.
    pub pad: u32,
}
