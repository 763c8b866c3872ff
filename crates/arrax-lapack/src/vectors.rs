//! SIMD vectors of either element type, on the widest instruction set that `faer` uses.

use num_complex::Complex64;
use pulp::{Arch, Simd};

/// A whole number of vectors of any kind.
pub(crate) const GROUP: usize = 8;

/// Runs plain loops, built for that instruction set. They must all be inlined.
#[inline(always)]
pub(crate) fn widened<R>(loops: impl FnOnce() -> R) -> R {
    Arch::new().dispatch(loops)
}

pub(crate) trait Vectors: Sized {
    type Vector<S: Simd>: Copy;

    /// The vectors in some whole [groups](GROUP).
    fn vectors<S: Simd>(groups: &[Self]) -> &[Self::Vector<S>];

    fn vectors_mut<S: Simd>(groups: &mut [Self]) -> &mut [Self::Vector<S>];

    fn splat<S: Simd>(self, simd: S) -> Self::Vector<S>;

    /// `a b + c`.
    fn fused<S: Simd>(simd: S, abc: [Self::Vector<S>; 3]) -> Self::Vector<S>;

    /// `conj(a) b + c`.
    fn fused_conj<S: Simd>(simd: S, abc: [Self::Vector<S>; 3]) -> Self::Vector<S>;

    fn total<S: Simd>(simd: S, vector: Self::Vector<S>) -> Self;
}

macro_rules! vectors {
    ($T:ty: $V:ident, $view:ident, $view_mut:ident, $splat:ident, $fused:ident, $conj:ident, $total:ident) => {
        impl Vectors for $T {
            type Vector<S: Simd> = S::$V;

            #[inline(always)]
            fn vectors<S: Simd>(groups: &[Self]) -> &[S::$V] {
                S::$view(groups).0
            }

            #[inline(always)]
            fn vectors_mut<S: Simd>(groups: &mut [Self]) -> &mut [S::$V] {
                S::$view_mut(groups).0
            }

            #[inline(always)]
            fn splat<S: Simd>(self, simd: S) -> S::$V {
                simd.$splat(self)
            }

            #[inline(always)]
            fn fused<S: Simd>(simd: S, [a, b, c]: [S::$V; 3]) -> S::$V {
                simd.$fused(a, b, c)
            }

            #[inline(always)]
            fn fused_conj<S: Simd>(simd: S, [a, b, c]: [S::$V; 3]) -> S::$V {
                simd.$conj(a, b, c)
            }

            #[inline(always)]
            fn total<S: Simd>(simd: S, vector: S::$V) -> Self {
                simd.$total(vector)
            }
        }
    };
}

vectors!(
    f64: f64s, as_simd_f64s, as_mut_simd_f64s, splat_f64s,
    mul_add_e_f64s, mul_add_e_f64s, reduce_sum_f64s
);
vectors!(
    Complex64: c64s, as_simd_c64s, as_mut_simd_c64s, splat_c64s,
    mul_add_e_c64s, conj_mul_add_e_c64s, reduce_sum_c64s
);
