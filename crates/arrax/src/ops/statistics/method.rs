//! Where in a sorted sample a quantile lies.

use arrax_base::kernel::Unary;

use crate::{ops::elementwise::Term, table::keywords};

keywords! {
    /// A definition of the quantile `q` of `n` values. The first nine are Hyndman and Fan's, in
    /// their order. Places in the sorted sample count from 1.
    pub enum QuantileMethod {
        /// The least value that `q` of the sample does not exceed.
        InvertedCdf = "inverted_cdf",
        /// As the inverted CDF, but halfway between two values where that jumps.
        AveragedInvertedCdf = "averaged_inverted_cdf",
        /// The value nearest to place `nq`, and of two the one at an even place.
        ClosestObservation = "closest_observation",
        /// Interpolates at `nq`.
        InterpolatedInvertedCdf = "interpolated_inverted_cdf",
        /// Interpolates at `nq + 1/2`.
        Hazen = "hazen",
        /// Interpolates at `(n + 1)q`.
        Weibull = "weibull",
        /// Interpolates at `(n - 1)q + 1`.
        Linear = "linear",
        /// Interpolates at `(n + 1/3)q + 1/3`.
        MedianUnbiased = "median_unbiased",
        /// Interpolates at `(n + 1/4)q + 3/8`.
        NormalUnbiased = "normal_unbiased",
        /// The lesser of the two values that the linear method interpolates between.
        Lower = "lower",
        /// The greater of those two.
        Higher = "higher",
        /// Halfway between those two.
        Midpoint = "midpoint",
        /// The nearer of those two.
        Nearest = "nearest",
    }
}

impl QuantileMethod {
    /// Whether the quantile is always an element of the sample.
    pub(super) fn is_discrete(self) -> bool {
        use QuantileMethod::*;
        matches!(self, InvertedCdf | ClosestObservation | Lower | Higher | Nearest)
    }

    /// The place, counted from 0, which may lie between two values or beyond the ends.
    pub(super) fn place<'e>(self, n: Term<'e>, q: Term<'e>) -> Term<'e> {
        let ceil = |x: Term<'e>| x.unary(Unary::Ceil);
        let plotting = |alpha: f64, beta: f64| n * q + (alpha + q * (1.0 - alpha - beta)) - 1;
        let linear = (n - 1) * q;
        match self {
            Self::InvertedCdf => ceil(n * q - 1),
            Self::AveragedInvertedCdf => (ceil(n * q - 1) + (n * q - 1).floor() + 1) * 0.5,
            Self::ClosestObservation => (n * q).unary(Unary::Rint) - 1,
            Self::InterpolatedInvertedCdf => plotting(0.0, 1.0),
            Self::Hazen => plotting(0.5, 0.5),
            Self::Weibull => plotting(0.0, 0.0),
            Self::Linear => linear,
            Self::MedianUnbiased => plotting(1.0 / 3.0, 1.0 / 3.0),
            Self::NormalUnbiased => plotting(0.375, 0.375),
            Self::Lower => linear.floor(),
            Self::Higher => ceil(linear),
            Self::Midpoint => (linear.floor() + ceil(linear)) * 0.5,
            Self::Nearest => linear.unary(Unary::Rint),
        }
    }
}
