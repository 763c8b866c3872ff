use std::marker::PhantomData;

use arrax_base::{Complex64, DType, Layout, Scalar, Shape};
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed, TestRng, TestRunner},
};

use super::{
    engine::{Engine, Floats},
    format::Lane,
    *,
};
use crate::isa::{Isa, on_each_isa};

/// What fills memory before a test: NaN in every float dtype.
const POISON: u8 = 0xff;

#[derive(Clone)]
struct Array {
    memory: Vec<u64>,
    dtype: DType,
    layout: Layout,
}

impl Array {
    fn new(dtype: DType, layout: Layout) -> Self {
        let words = (layout.span().end * dtype.size()).div_ceil(8) + 8;
        Self { memory: vec![u64::from_ne_bytes([POISON; 8]); words], dtype, layout }
    }

    fn dense(dtype: DType, shape: &[usize]) -> Self {
        Self::new(dtype, Layout::contiguous(shape.into()))
    }

    /// An array whose axes may be swapped, reversed, spread out or, for an input, repeated.
    fn scattered(dtype: DType, shape: &[usize], input: bool, rng: &mut TestRng) -> Self {
        let mut order: Vec<_> = (0..shape.len()).collect();
        if rng.random_bool(0.4) {
            order.swap(shape.len() - 1, rng.random_range(0..shape.len() - 1));
        }
        let steps = [1, 1, 1, 1, 1, 1, 1, 1, 1, -1, 2, isize::from(!input)];
        let steps: Vec<_> = shape.iter().map(|_| steps[rng.random_range(0..steps.len())]).collect();
        let whole = shape.iter().zip(&steps).map(|(&extent, step)| {
            extent * step.unsigned_abs().max(1) + usize::from(rng.random_bool(0.2))
        });
        let mut layout = Layout::dense(whole.collect(), order.into_iter());
        for (axis, (&extent, &step)) in shape.iter().zip(&steps).enumerate() {
            let start = if step < 0 { extent.saturating_sub(1) } else { 0 };
            layout = layout.narrow(axis, start, extent, step);
        }
        Self::new(dtype, layout)
    }

    fn filled(mut self, mut value: impl FnMut() -> Scalar) -> Self {
        let (bytes, size) =
            (bytemuck::cast_slice_mut::<_, u8>(&mut self.memory), self.dtype.size());
        // Any byte but zero is true, so booleans are written as bytes.
        let dtype = if self.dtype.is_bool() { DType::UInt8 } else { self.dtype };
        for position in self.layout.positions() {
            bytes[position * size..][..size].copy_from_slice(&value().to_bytes(dtype)[..size]);
        }
        self
    }

    fn values(&self, shape: &[usize]) -> Vec<Scalar> {
        let bytes = bytemuck::cast_slice::<_, u8>(&self.memory);
        let value =
            |position| Scalar::from_bytes(&bytes[position * self.dtype.size()..], self.dtype);
        self.layout.broadcast_to(shape).unwrap().positions().map(value).collect()
    }

    fn operand(&mut self) -> Operand<'_> {
        Operand { data: self.memory.as_mut_ptr().cast(), dtype: self.dtype, layout: &self.layout }
    }
}

#[derive(Clone)]
struct Case {
    left: Array,
    right: Array,
    out: Array,
}

impl Case {
    fn random(
        dtype: DType,
        batch: &[usize],
        [m, k, n]: [usize; 3],
        rng: &mut TestRng,
        value: fn(DType, usize, &mut TestRng) -> Scalar,
    ) -> Self {
        let mut input = |matrix: [usize; 2]| {
            let kept = &batch[rng.random_range(0..=batch.len()).min(rng.random_range(0..2))..];
            let mut shape: Shape =
                kept.iter().map(|&n| if rng.random_bool(0.2) { 1 } else { n }).collect();
            shape.extend(matrix);
            Array::scattered(dtype, &shape, true, rng).filled(|| value(dtype, k, rng))
        };
        let (left, right) = (input([m, k]), input([k, n]));
        Self { left, right, out: Array::scattered(dtype, &[batch, &[m, n]].concat(), false, rng) }
    }

    fn run(mut self) -> Array {
        // SAFETY: each operand has its own memory, which holds its layout.
        unsafe { run(&self.left.operand(), &self.right.operand(), &self.out.operand()) }.unwrap();
        self.out
    }

    fn run_on(mut self, engine: &dyn Engine, threads: usize) -> Array {
        let (left, right, out) = (self.left.operand(), self.right.operand(), self.out.operand());
        let mut batch = Batch::single(Product::first_of(&left, &right, &out));
        batch.repeat_over(&left, &right, &out);
        if out.layout.size() > 0 {
            // SAFETY: each operand has its own memory, which holds its layout.
            unsafe { blocked::multiply(batch, Format::of(out.dtype), engine, threads) }.unwrap();
        }
        self.out
    }

    /// The output by the definition, with the memory between its elements untouched.
    fn expected(&self) -> Array {
        let &[ref batch @ .., m, n] = self.out.layout.shape() else { unreachable!() };
        let k = *self.left.layout.shape().last().unwrap();
        let left = self.left.values(&[batch, &[m, k]].concat());
        let right = self.right.values(&[batch, &[k, n]].concat());
        let sizes = [self.out.layout.size(), m, k, n];
        let sums = if self.out.dtype.is_inexact() {
            sums([left, right], sizes, Scalar::to_complex, |sum, a, b| sum + a * b)
        } else if self.out.dtype.is_bool() {
            sums([left, right], sizes, Scalar::is_nonzero, |sum, a, b| sum | a & b)
        } else {
            let wrapped = |value: Scalar| value.to_i128() as i64;
            sums([left, right], sizes, wrapped, |sum, a, b| a.wrapping_mul(b).wrapping_add(sum))
        };
        let (mut sums, out) = (sums.into_iter(), self.out.clone());
        out.filled(|| sums.next().unwrap())
    }
}

fn sums<T: Copy + Default + Into<Scalar>>(
    sides: [Vec<Scalar>; 2],
    [count, m, k, n]: [usize; 4],
    convert: impl Fn(Scalar) -> T,
    add_term: impl Fn(T, T, T) -> T,
) -> Vec<Scalar> {
    let [left, right] = sides.map(|side| side.into_iter().map(&convert).collect::<Vec<_>>());
    let sum = |index: usize| {
        let (row, column) = (index / n * k, index / (m * n) * k * n + index % n);
        (0..k).fold(T::default(), |sum, at| add_term(sum, left[row + at], right[column + at * n]))
    };
    (0..count).map(sum).map(T::into).collect()
}

/// Values whose sums are exact in any order. About half of a boolean product is true.
fn exact(dtype: DType, depth: usize, rng: &mut TestRng) -> Scalar {
    if dtype.is_bool() {
        let is_true = rng.random_bool(0.8 / (depth as f64).sqrt());
        (if is_true { rng.random_range(1..256_i64) } else { 0 }).into()
    } else if dtype.is_integer() {
        rng.random::<i64>().into()
    } else {
        Complex64::new(rng.random_range(-4..=4).into(), rng.random_range(-4..=4).into()).into()
    }
}

/// Tiles of the shape that AVX-512 has, from whatever vectors this processor has.
fn widest_tiles() -> Box<dyn Engine> {
    let Some(&Isa::Baseline(simd)) = Isa::available().last() else { unreachable!() };
    Box::new(Floats::<_, fearless_simd::f32x16<_>, 4>(simd, PhantomData))
}

fn check_exact(dtype: DType, batch: &[usize], sizes: [usize; 3], rng: &mut TestRng) {
    let case = Case::random(dtype, batch, sizes, rng, exact);
    let expected = case.expected().memory;
    let layouts = [&case.left.layout, &case.right.layout, &case.out.layout];
    on_each_isa(|| assert!(case.clone().run().memory == expected, "{dtype} {layouts:?}"));
    if Format::of(dtype).lane == Lane::F32 {
        assert!(case.clone().run_on(&*widest_tiles(), 3).memory == expected, "{dtype} {layouts:?}");
    }
}

fn for_seeds(cases: u32, test: impl Fn(&mut TestRng)) {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let seeds = Just(()).prop_perturb(|(), rng| rng);
    let outcome = TestRunner::new(config).run(&seeds, |mut rng| {
        test(&mut rng);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn small_products_are_exact_in_every_dtype_and_layout() {
    for_seeds(100, |rng| {
        for dtype in DType::ALL {
            let batch: Vec<_> =
                (0..rng.random_range(0..3)).map(|_| rng.random_range(1..4)).collect();
            let sizes = [(); 3].map(|()| {
                let limit = [2, 5, 5, 20, 70][rng.random_range(0..5)];
                rng.random_range(usize::from(limit > 2)..limit)
            });
            check_exact(dtype, &batch, sizes, rng);
        }
    });
}

/// Shapes that cross each kind of block, and are worth several threads.
const LARGE: [(&[usize], [usize; 3]); 14] = [
    (&[], [50, 400, 200]),
    (&[], [301, 30, 77]),
    (&[], [1, 1100, 300]),
    (&[], [300, 1100, 1]),
    (&[], [7, 300, 330]),
    (&[], [130, 1030, 10]),
    (&[2], [1, 100_000, 1]),
    (&[], [5, 10_000, 3]),
    (&[4], [1, 25_000, 2]),
    (&[], [13, 1, 4200]),
    (&[], [10_000, 3, 3]),
    (&[3, 1500], [3, 3, 3]),
    (&[5, 7], [20, 33, 17]),
    (&[0], [3, 3, 3]),
];

#[test]
fn large_products_are_exact_in_every_dtype_and_layout() {
    for_seeds(2, |rng| {
        for (batch, sizes) in LARGE {
            check_exact(DType::ALL[rng.random_range(0..15)], batch, sizes, rng);
            check_exact(DType::Float32, batch, sizes, rng);
        }
        for rows in 1..=5 {
            check_exact(DType::Complex128, &[], [rows, 100, 70], rng);
        }
    });
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    for_seeds(1, |rng| {
        for (batch, sizes) in LARGE {
            let dtype = [DType::Float32, DType::Float64, DType::Complex64][rng.random_range(0..3)];
            let case = Case::random(dtype, batch, sizes, rng, |_, _, rng| {
                Complex64::new(rng.random(), rng.random()).into()
            });
            let engine = engine::current(Format::of(dtype).lane);
            let alone = case.clone().run_on(&*engine, 1).memory;
            for threads in [2, 7, 64] {
                assert!(
                    case.clone().run_on(&*engine, threads).memory == alone,
                    "{dtype} {sizes:?}"
                );
            }
        }
    });
}

#[test]
fn nan_and_infinity_reach_their_own_sums_only() {
    for_seeds(300, |rng| {
        let sizes = [(); 3].map(|()| rng.random_range(1..40));
        let dtype = [DType::Float16, DType::Float32, DType::Float64][rng.random_range(0..3)];
        let case =
            Case::random(dtype, &[], sizes, rng, |_, _, rng| match rng.random_range(0..200) {
                0 => f64::NAN.into(),
                1 => f64::INFINITY.into(),
                other => f64::from(other % 5 - 2).into(),
            });
        let shown = |out: Array| format!("{:?}", out.values(out.layout.shape()));
        let expected = shown(case.expected());
        on_each_isa(|| assert_eq!(shown(case.clone().run()), expected));
    });
}

#[test]
fn long_sums_do_not_drift() {
    for (dtype, [m, k, n], tolerance) in [
        (DType::Float32, [1, 10_000_000, 1], 5e-6),
        (DType::Float32, [8, 500_000, 16], 5e-6),
        (DType::Float16, [1, 100_000, 1], 1e-3),
    ] {
        let repeated = |shape: &[usize], value: f64| {
            let single = Array::dense(dtype, &[1]).filled(|| value.into());
            Array { layout: single.layout.broadcast_to(shape).unwrap(), ..single }
        };
        let (left, right) = (repeated(&[m, k], 0.1), repeated(&[k, n], 1.0));
        let out = Case { left, right, out: Array::dense(dtype, &[m, n]) }.run();
        for sum in out.values(&[m, n]) {
            assert!(
                (sum.to_f64() / (0.1 * k as f64) - 1.0).abs() < tolerance,
                "{sum:?} of {k} terms"
            );
        }
    }
}

#[test]
fn a_batch_that_shares_a_side_is_one_product() {
    for (left, right, out, folded) in [
        (&[5, 2, 7, 3][..], &[3, 4][..], [5, 2, 7, 4], (70, 4)),
        (&[7, 3], &[5, 2, 3, 1], [5, 2, 7, 1], (7, 10)),
    ] {
        let mut arrays = [left, right, &out].map(|shape| Array::dense(DType::Float32, shape));
        let [left, right, out] = arrays.each_mut().map(Array::operand);
        let mut batch = Batch::single(Product::first_of(&left, &right, &out));
        batch.repeat_over(&left, &right, &out);
        assert_eq!((batch.len(), (batch.first.out.rows, batch.first.out.columns)), (1, folded));
    }
}
