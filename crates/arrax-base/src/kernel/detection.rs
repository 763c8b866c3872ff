/// A step of object detection that whole-array arithmetic cannot take at a fair cost.
///
/// Floating-point operands are `float32` or `float64`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detection {
    /// Reads images of shape `(n, c, h, w)` and `int64` regions of shape `(m, 5)`, and gives for
    /// each region and channel the `int64` position, `row * w + column`, of the first NaN or else
    /// the first greatest element. A region is an image, then a range of rows and one of columns,
    /// each as a start and an end. Only what exists of it counts, and if nothing does it gives -1.
    RegionArgmax,
    /// Reads scores of shape `(n, a, b)`, and gives for each of the `(n, a)` rows the `int64`
    /// column that it is paired with, or -1. Pairs are made greedily: each has the greatest score
    /// among the rows and columns that are still free, the first of equals in row-major order.
    Pair {
        /// What a score must exceed.
        above: f64,
    },
    /// Reads boxes of shape `(n, a, 4)`, each two opposite corners with the lesser first, and their
    /// `(n, a)` classes, and says which boxes are kept. A box is kept unless its class is NaN or it
    /// overlaps an earlier one that is of its class and kept.
    Suppress {
        /// Two boxes overlap if their intersection over their union exceeds this.
        above: f64,
    },
}
