//! The SIMD loops for one lane type and instruction set, behind an interface that names neither.

use std::marker::PhantomData;

use fearless_simd::{Simd, SimdBase, SimdFloat, SimdInt};

use super::{
    dot,
    format::Lane,
    matrix::{Matrix, Product},
    number::Number,
    pack::{self, Panels},
    rows, tile,
};
use crate::{
    isa::Isa,
    memory::{self, CACHE_LINE},
};

/// Loops over blocks that fit a cache. Every matrix holds lanes and must be valid for its use.
pub(super) trait Engine: Sync {
    /// The lanes in a vector.
    fn lanes(&self) -> usize;

    /// The columns in a register tile, and so in a panel.
    fn panel_width(&self) -> usize;

    /// See [`pack::pack`].
    unsafe fn pack(&self, from: &Matrix, to: Panels);

    /// See [`tile::multiply`].
    unsafe fn tiles(&self, left: &Matrix, right: &tile::Right, out: &Matrix, accumulate: bool);

    /// See [`rows::multiply`].
    unsafe fn rows(&self, product: &Product, accumulate: bool);

    /// See [`dot::multiply`].
    unsafe fn dots(&self, product: &Product, accumulate: bool);

    /// See [`dot::multiply_complex`].
    unsafe fn complex_dots(&self, product: &Product, accumulate: bool);

    /// Adds `terms` to `sums`, both with dense rows.
    unsafe fn add(&self, sums: &Matrix, terms: &Matrix);
}

/// The engine for the instruction set in use. It has no size, so the box allocates nothing.
pub(super) fn current(lane: Lane) -> Box<dyn Engine> {
    // A tile takes three quarters of the registers, of which AVX-512 and NEON have 32.
    match Isa::current() {
        #[cfg(target_arch = "x86_64")]
        Isa::Avx512(simd) => native::<_, 4>(simd, lane),
        #[cfg(target_arch = "x86_64")]
        Isa::Avx2(simd) => native::<_, 2>(simd, lane),
        Isa::Baseline(simd) => {
            native::<_, { if cfg!(target_arch = "aarch64") { 4 } else { 2 } }>(simd, lane)
        }
    }
}

fn native<S: Simd, const WIDTH: usize>(simd: S, lane: Lane) -> Box<dyn Engine> {
    match lane {
        Lane::F32 => Box::new(Floats::<S, S::f32s, WIDTH>(simd, PhantomData)),
        Lane::F64 => Box::new(Floats::<S, S::f64s, WIDTH>(simd, PhantomData)),
        Lane::U32 => Box::new(Integers::<S, S::u32s>(simd, PhantomData)),
        Lane::U64 => Box::new(Integers::<S, S::u64s>(simd, PhantomData)),
    }
}

/// A vector type, with the proof that the processor has it.
pub(super) trait Vectors: Copy + Sync + 'static {
    type Simd: Simd;
    type Lane: Number;
    type Vector: SimdBase<Self::Simd, Element = Self::Lane>;

    /// The vectors in a row of a register tile, at most 4.
    const WIDTH: usize;
    const LANES: usize = Self::Vector::LEN;

    fn simd(self) -> Self::Simd;

    /// `a * b + c`, fused where the processor can.
    fn mul_add(a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;

    #[inline(always)]
    fn splat(self, value: Self::Lane) -> Self::Vector {
        Self::Vector::splat(self.simd(), value)
    }

    #[inline(always)]
    fn zero(self) -> Self::Vector {
        self.splat(Self::Lane::default())
    }

    /// Reads a vector, whose lanes must be initialised.
    #[inline(always)]
    unsafe fn load(self, from: *const Self::Lane) -> Self::Vector {
        // SAFETY: the caller vouches for the memory.
        unsafe { load(self.simd(), from) }
    }
}

/// Reads a vector, whose lanes must be initialised.
#[inline(always)]
pub(crate) unsafe fn load<S: Simd, V: SimdBase<S>>(simd: S, from: *const V::Element) -> V {
    // SAFETY: the caller vouches for the memory, and the array is aligned as its elements are.
    V::load_array_ref(simd, unsafe { &*from.cast() })
}

/// Writes a vector to memory that must have room for it.
#[inline(always)]
pub(crate) unsafe fn store<S: Simd, V: SimdBase<S>>(vector: V, to: *mut V::Element) {
    // SAFETY: the caller vouches for the memory, and the array is aligned as its elements are.
    unsafe { to.cast::<V::Array>().write(vector.to_array()) }
}

/// Asks for the cache lines of `count` elements, which need not exist.
#[inline(always)]
pub(super) fn prefetch<T>(start: *const T, count: usize) {
    for line in 0..(count * size_of::<T>()).div_ceil(CACHE_LINE) {
        memory::prefetch(start.wrapping_byte_add(line * CACHE_LINE).cast());
    }
}

#[derive(Clone, Copy)]
pub(super) struct Floats<S, V, const WIDTH: usize>(pub S, pub PhantomData<V>);

impl<S: Simd, V: SimdFloat<S, Element: Number>, const WIDTH: usize> Vectors
    for Floats<S, V, WIDTH>
{
    type Simd = S;
    type Lane = V::Element;
    type Vector = V;

    const WIDTH: usize = WIDTH;

    #[inline(always)]
    fn simd(self) -> S {
        self.0
    }

    #[inline(always)]
    fn mul_add(a: V, b: V, c: V) -> V {
        a.mul_add(b, c)
    }
}

#[derive(Clone, Copy)]
struct Integers<S, V>(S, PhantomData<V>);

impl<S: Simd, V: SimdInt<S, Element: Number>> Vectors for Integers<S, V> {
    type Simd = S;
    type Lane = V::Element;
    type Vector = V;

    /// Multiplying is the bottleneck and needs spare registers, so a wider tile gains nothing.
    const WIDTH: usize = 1;

    #[inline(always)]
    fn simd(self) -> S {
        self.0
    }

    #[inline(always)]
    fn mul_add(a: V, b: V, c: V) -> V {
        a * b + c
    }
}

impl<V: Vectors> Engine for V {
    fn lanes(&self) -> usize {
        V::LANES
    }

    fn panel_width(&self) -> usize {
        V::LANES * V::WIDTH
    }

    unsafe fn pack(&self, from: &Matrix, to: Panels) {
        // SAFETY: the caller vouches for the memory.
        unsafe { pack::pack(*self, *from, to) }
    }

    unsafe fn tiles(&self, left: &Matrix, right: &tile::Right, out: &Matrix, accumulate: bool) {
        // SAFETY: the caller vouches for the memory.
        unsafe { tile::multiply(*self, left, right, out, accumulate) }
    }

    unsafe fn rows(&self, product: &Product, accumulate: bool) {
        // SAFETY: the caller vouches for the memory.
        unsafe { rows::multiply(*self, product, accumulate) }
    }

    unsafe fn dots(&self, product: &Product, accumulate: bool) {
        // SAFETY: the caller vouches for the memory.
        unsafe { dot::multiply(*self, product, accumulate) }
    }

    unsafe fn complex_dots(&self, product: &Product, accumulate: bool) {
        // SAFETY: the caller vouches for the memory.
        unsafe { dot::multiply_complex(*self, product, accumulate) }
    }

    unsafe fn add(&self, sums: &Matrix, terms: &Matrix) {
        // SAFETY: the caller vouches for the memory.
        self.simd().vectorize(
            #[inline(always)]
            || unsafe { add::<V::Lane>(*sums, *terms) },
        );
    }
}

#[inline(always)]
unsafe fn add<T: Number>(sums: Matrix, terms: Matrix) {
    for row in 0..sums.rows {
        let (sum, term) = (sums.at::<T>(row, 0), terms.at::<T>(row, 0));
        // SAFETY: the caller vouches for the matrices, whose rows are dense.
        (0..sums.columns)
            .for_each(|at| unsafe { *sum.add(at) = T::plus(*sum.add(at), *term.add(at)) });
    }
}
