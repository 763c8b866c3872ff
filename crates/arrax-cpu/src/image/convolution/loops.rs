//! The SIMD loops: matrix products in which one side is reached through tables of positions.
//!
//! Positions and strides count elements of the working dtype, `float32` or `float64`.

use std::{array::from_fn, hint::black_box};

use arrax_base::DType;
use fearless_simd::{Simd, SimdBase, SimdFloat};

use crate::{
    isa::vectorized,
    matmul::{load, store},
};

/// The most rows in a register tile.
pub(super) const HEIGHT: usize = 6;

/// The most vectors in a row of a register tile.
const WIDEST: usize = 8;

/// Whether there are 32 vector registers, not 16.
const fn has_many_registers<S: Simd>() -> bool {
    cfg!(target_arch = "aarch64") || S::f32s::LEN == 16
}

/// The elements in a vector.
pub(super) fn lanes(dtype: DType) -> usize {
    fn bytes<S: Simd>(_: S) -> usize {
        S::u8s::LEN
    }
    vectorized!(simd => bytes(simd)) / dtype.size()
}

/// The vectors in a row of a tile of full height.
pub(super) fn width() -> usize {
    fn of<S: Simd>(_: S) -> usize {
        if has_many_registers::<S>() { 4 } else { 2 }
    }
    vectorized!(simd => of(simd))
}

/// The vectors in a row of sums: where each reads its terms, and where it is stored.
pub(super) struct Columns {
    /// The last is repeated to fill its tile, which then stores the same sums more than once.
    slots: Vec<(usize, usize)>,
    count: usize,
}

impl Columns {
    pub fn new(slots: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut slots: Vec<_> = slots.into_iter().collect();
        let count = slots.len();
        slots.resize(count.next_multiple_of(WIDEST), slots[count - 1]);
        Self { slots, count }
    }
}

/// For each row and each column `(read, write)`, a vector of sums over `k`:
/// `sums[row, write..] = start + Σ factors[row, k] * terms[offsets[k] + read..]`.
#[derive(Clone, Copy)]
pub(super) struct Product<'a> {
    pub dtype: DType,
    pub rows: usize,
    pub factors: *const u8,
    /// From row to row, and from one `k` to the next.
    pub factor_strides: [usize; 2],
    pub terms: *const u8,
    pub offsets: &'a [usize],
    pub columns: &'a Columns,
    pub sums: *mut u8,
    pub sum_stride: usize,
    pub start: Start,
}

/// What the sums of a [`Product`] start from.
#[derive(Clone, Copy)]
pub(super) enum Start {
    Zero,
    /// A number for each row.
    Bias(*const u8),
    /// What is there.
    Sums,
}

impl Product<'_> {
    /// # Safety
    ///
    /// Every element that the formula names must be valid, and the sums apart from the rest.
    pub unsafe fn run(&self) {
        // SAFETY: the contract is the same.
        vectorized!(simd => unsafe { self.on(simd) });
    }

    #[inline(always)]
    unsafe fn on<S: Simd>(&self, simd: S) {
        let loops = match self.dtype {
            DType::Float32 => by_height::<S, S::f32s>(),
            _ => by_height::<S, S::f64s>(),
        };
        // Strips of nearly one height, since a low one would have too few sums to keep busy.
        let count = self.rows.div_ceil(HEIGHT);
        let (height, taller) = (self.rows / count, self.rows % count);
        // SAFETY: the two calls share out the rows.
        unsafe {
            if taller > 0 {
                loops[height](simd, self, 0, taller);
            }
            loops[height - 1](simd, self, taller * (height + 1), count - taller);
        }
    }
}

type Strips<S> = unsafe fn(S, &Product<'_>, usize, usize);

#[rustfmt::skip]
fn by_height<S: Simd, V: SimdFloat<S>>() -> &'static [Strips<S>; HEIGHT] {
    if const { has_many_registers::<S>() } {
        &[
            strips::<S, V, 1, 8>, strips::<S, V, 2, 8>, strips::<S, V, 3, 8>,
            strips::<S, V, 4, 4>, strips::<S, V, 5, 4>, strips::<S, V, 6, 4>,
        ]
    } else {
        &[
            strips::<S, V, 1, 8>, strips::<S, V, 2, 4>, strips::<S, V, 3, 4>,
            strips::<S, V, 4, 2>, strips::<S, V, 5, 2>, strips::<S, V, 6, 2>,
        ]
    }
}

/// Computes `count` strips of `H` rows from row `first` on. The terms of `W` columns stay in the
/// first-level cache while the factors of all strips stream past.
#[expect(clippy::needless_range_loop, reason = "the indices name registers")]
unsafe fn strips<S: Simd, V: SimdFloat<S>, const H: usize, const W: usize>(
    simd: S,
    product: &Product<'_>,
    first: usize,
    count: usize,
) {
    simd.vectorize(
        #[inline(always)]
        // SAFETY: only elements that the product names are touched.
        move || unsafe {
            let Product { factor_strides: [down, along], offsets, columns, start, .. } = *product;
            let (factors, terms) =
                (product.factors.cast::<V::Element>(), product.terms.cast::<V::Element>());
            let (sums, sum_stride) = (product.sums.cast::<V::Element>(), product.sum_stride);
            let zero = V::splat(simd, Default::default());
            for slots in &columns.slots.as_chunks::<W>().0[..columns.count.div_ceil(W)] {
                let reads: [_; W] = from_fn(|at| terms.add(slots[at].0));
                for top in (0..count).map(|strip| first + strip * H) {
                    // Left in sight, these become a chain of additions that outlasts the FMAs.
                    let rows: [_; H] = black_box(from_fn(|row| factors.add((top + row) * down)));
                    let mut tile = [[zero; W]; H];
                    if let Start::Bias(bias) = start {
                        for row in 0..H {
                            tile[row] =
                                [V::splat(simd, *bias.cast::<V::Element>().add(top + row)); W];
                        }
                    }
                    let mut k = 0;
                    for &offset in offsets {
                        add_outer::<S, V, H, W>(simd, &mut tile, &rows, k, &reads, offset);
                        k += along;
                    }
                    // All are read before any is written, since a column may be repeated.
                    let sums = sums.add(top * sum_stride);
                    if let Start::Sums = start {
                        for row in 0..H {
                            for at in 0..W {
                                tile[row][at] +=
                                    load::<S, V>(simd, sums.add(row * sum_stride + slots[at].1));
                            }
                        }
                    }
                    for at in 0..W {
                        let column = sums.add(slots[at].1);
                        for row in 0..H {
                            store(tile[row][at], column.add(row * sum_stride));
                        }
                    }
                }
            }
        },
    );
}

/// Adds one outer product to a tile, holding whichever side takes fewer registers.
#[inline(always)]
unsafe fn add_outer<S: Simd, V: SimdFloat<S>, const H: usize, const W: usize>(
    simd: S,
    tile: &mut [[V; W]; H],
    rows: &[*const V::Element; H],
    k: usize,
    reads: &[*const V::Element; W],
    offset: usize,
) {
    // SAFETY: the caller vouches for the factors and the terms.
    unsafe {
        if H < W {
            let mut factors = [tile[0][0]; H];
            for row in 0..H {
                factors[row] = V::splat(simd, *rows[row].add(k));
            }
            for at in 0..W {
                let term: V = load(simd, reads[at].add(offset));
                for row in 0..H {
                    tile[row][at] = factors[row].mul_add(term, tile[row][at]);
                }
            }
        } else {
            let mut terms = tile[0];
            for at in 0..W {
                terms[at] = load(simd, reads[at].add(offset));
            }
            for row in 0..H {
                let factor = V::splat(simd, *rows[row].add(k));
                for at in 0..W {
                    tile[row][at] = factor.mul_add(terms[at], tile[row][at]);
                }
            }
        }
    }
}

/// For each row and each `k`, a sum over the lanes of the vectors at `starts`:
/// `sums[row, k] += Σ factors[row, start..] * terms[offsets[k] + start..]`. The sums are dense.
#[derive(Clone, Copy)]
pub(super) struct Dots<'a> {
    pub dtype: DType,
    pub rows: usize,
    pub factors: *const u8,
    pub factor_stride: usize,
    pub terms: *const u8,
    pub offsets: &'a [usize],
    pub starts: &'a [usize],
    pub sums: *mut u8,
}

impl Dots<'_> {
    /// # Safety
    ///
    /// Every element that the formula names must be valid, and the sums apart from the rest.
    pub unsafe fn run(&self) {
        // SAFETY: the contract is the same.
        vectorized!(simd => unsafe { self.on(simd) });
    }

    #[inline(always)]
    unsafe fn on<S: Simd>(&self, simd: S) {
        let dots = match (self.dtype, self.rows) {
            (DType::Float32, 1) => dots::<S, S::f32s, 1, 9>,
            (DType::Float32, _) => dots::<S, S::f32s, 3, 3>,
            (_, 1) => dots::<S, S::f64s, 1, 9>,
            _ => dots::<S, S::f64s, 3, 3>,
        };
        // SAFETY: the contract is the same.
        unsafe { dots(simd, self) }
    }
}

/// Works in tiles of `H` rows by `W` offsets. One that overhangs repeats the last of either.
#[expect(clippy::needless_range_loop, reason = "the indices name registers")]
unsafe fn dots<S: Simd, V: SimdFloat<S>, const H: usize, const W: usize>(simd: S, dots: &Dots<'_>) {
    simd.vectorize(
        #[inline(always)]
        // SAFETY: only elements that the formula names are touched.
        move || unsafe {
            let Dots { rows, factor_stride, offsets, starts, .. } = *dots;
            let (factors, terms) =
                (dots.factors.cast::<V::Element>(), dots.terms.cast::<V::Element>());
            let zero = V::splat(simd, Default::default());
            for top in (0..rows).step_by(H) {
                let lines: [_; H] =
                    from_fn(|row| factors.add((top + row).min(rows - 1) * factor_stride));
                for (index, some) in offsets.chunks(W).enumerate() {
                    let reads: [_; W] = from_fn(|at| terms.add(some[at.min(some.len() - 1)]));
                    let mut tile = [[zero; W]; H];
                    for &start in starts {
                        let mut factors = [zero; H];
                        for row in 0..H {
                            factors[row] = load(simd, lines[row].add(start));
                        }
                        for at in 0..W {
                            let term: V = load(simd, reads[at].add(start));
                            for row in 0..H {
                                tile[row][at] = factors[row].mul_add(term, tile[row][at]);
                            }
                        }
                    }
                    let sums = dots.sums.cast::<V::Element>().add(top * offsets.len() + index * W);
                    for row in 0..H {
                        for at in 0..W {
                            if top + row < rows && at < some.len() {
                                let sum = sums.add(row * offsets.len() + at);
                                *sum = (V::splat(simd, tile[row][at].reduce_sum()) + *sum)
                                    .as_slice()[0];
                            }
                        }
                    }
                }
            }
        },
    );
}
