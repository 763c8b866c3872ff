use std::{
    env,
    hash::{DefaultHasher, Hash, Hasher},
    process::Command,
};

use arrax_base::{
    Complex64, DType, Layout, Scalar, Shape,
    kernel::{Binary, Expr, Kernel, Reduce, Reduction},
};

use crate::{
    arrays::{Array, Random, lanes, rounded},
    map::{expression, reference},
};

/// The shape with some axes reduced.
fn kept(random: &mut Random, shape: &[usize]) -> Shape {
    shape.iter().map(|&extent| if random.one_in(2) { 1 } else { extent }).collect()
}

fn reduce(reduction: Reduction, input: &Array, output: &mut Array) {
    let terms = &Expr::conversion(input.dtype, input.dtype);
    let spec = Reduce { shape: input.layout.shape(), terms, reduction, finish: None };
    output.run(Kernel::Reduce(spec), &[Some(input)]);
}

/// Applies `combine` to the terms of each lane.
fn by_lane(
    terms: &[Complex64],
    shape: &[usize],
    kept: &[usize],
    combine: impl Fn(&[Complex64]) -> Complex64,
) -> Vec<Complex64> {
    let gather = |lane: Vec<usize>| lane.into_iter().map(|i| terms[i]).collect::<Vec<_>>();
    lanes(shape, kept).into_iter().map(|lane| combine(&gather(lane))).collect()
}

/// The position of the first NaN, or else of the first greatest or least term.
fn first_extreme(terms: &[Complex64], greatest: bool) -> usize {
    let key = |i: usize| (terms[i].re, terms[i].im);
    let beats = |i, best| if greatest { key(i) > key(best) } else { key(i) < key(best) };
    let extreme = || (0..terms.len()).fold(0, |best, i| if beats(i, best) { i } else { best });
    terms.iter().position(|term| term.is_nan()).unwrap_or_else(extreme)
}

/// Any dtype but the 16-bit floats.
fn computed_dtype(random: &mut Random) -> DType {
    random.pick(&DType::ALL).computed()
}

#[test]
fn sums_of_expressions_are_finished() {
    for seed in 0..400 {
        let random = &mut Random::new(seed);
        let (shape, steps) = (random.shape(0), random.below(4));
        let (kept, (mut terms, inputs)) = (kept(random, &shape), expression(random, &shape, steps));
        let dtype = random.pick(&[DType::Float64, DType::Int64]);
        terms.cast(terms.root(), dtype);
        let mut finish = Expr::conversion(dtype, DType::Float64);
        let (sum, half) = (finish.root(), finish.constant(Scalar::Float(0.5), DType::Float64));
        finish.binary(Binary::Multiply, sum, half);

        let reduction = Reduction::Fold(Binary::Add);
        let spec = Reduce { shape: &shape, terms: &terms, reduction, finish: Some(&finish) };
        let mut output = random.output(&kept, DType::Float64);
        output.run(Kernel::Reduce(spec), &inputs.iter().map(Some).collect::<Vec<_>>());
        let half_sum = |lane: &[Complex64]| lane.iter().sum::<Complex64>() / 2.0;
        let expected = by_lane(&reference(&terms, &inputs, &shape), &shape, &kept, half_sum);
        output.assert_near(&expected, 0.0, seed);
    }
}

#[test]
fn folds_match_the_reference() {
    use Binary::*;
    for seed in 0..1200 {
        let random = &mut Random::new(seed);
        let (shape, dtype) = (random.shape(0), computed_dtype(random));
        let function = random.pick(&[Add, Add, Maximum, Minimum, And, Or, Xor, Hypot]);
        let function = match function.domain().has(dtype) {
            true => function,
            false if dtype.is_bool() => random.pick(&[And, Or]),
            false => Add,
        };
        let (kept, input) = (kept(random, &shape), random.array(&shape, dtype, 100));
        let mut output = random.output(&kept, dtype);
        reduce(Reduction::Fold(function), &input, &mut output);
        let expected = by_lane(&input.values(), &shape, &kept, |lane| {
            let integers = lane.iter().map(|term| term.re as i64);
            match function {
                Add if dtype.is_inexact() => lane.iter().sum(),
                Add => rounded(integers.sum::<i64>(), dtype),
                And => rounded(integers.fold(-1, |a, b| a & b), dtype),
                Or => rounded(integers.fold(0, |a, b| a | b), dtype),
                Xor => rounded(integers.fold(0, |a, b| a ^ b), dtype),
                Hypot => lane.iter().map(Complex64::norm_sqr).sum::<f64>().sqrt().into(),
                _ => lane[first_extreme(lane, function == Maximum)],
            }
        });
        output.assert_near(&expected, if function == Hypot { 1e-5 } else { 0.0 }, seed);
    }
}

#[test]
fn booleans_are_counted() {
    for seed in 0..200 {
        let random = &mut Random::new(seed);
        let shape = random.shape(0);
        let (kept, mut input) = (kept(random, &shape), random.output(&shape, DType::UInt8));
        // Any byte but zero is true, and runs of them overflow a narrow counter.
        let rarity = random.pick(&[2, 100_000]);
        input.fill(|| if random.one_in(rarity) { 0 } else { 1 + random.below(255) });
        input.dtype = DType::Bool;
        let (terms, reduction) =
            (&Expr::conversion(DType::Bool, DType::Int64), Reduction::Fold(Binary::Add));
        let mut output = random.output(&kept, DType::Int64);
        output.run(
            Kernel::Reduce(Reduce { shape: &shape, terms, reduction, finish: None }),
            &[Some(&input)],
        );
        output.assert_near(
            &by_lane(&input.values(), &shape, &kept, |lane| lane.iter().sum()),
            0.0,
            seed,
        );
    }
}

#[test]
fn searches_and_extremes_find_the_first_nan_or_extreme() {
    for seed in 0..800 {
        let random = &mut Random::new(seed);
        let (shape, dtype, greatest) = (random.shape(0), computed_dtype(random), random.one_in(2));
        let (kept, mut input) = (kept(random, &shape), random.output(&shape, dtype));
        let (limit, nans) =
            (random.pick(&[2, 100, 30_000]), dtype.is_inexact() && random.one_in(3));
        input.fill(|| match nans && random.one_in(300) {
            true => f64::NAN,
            false => random.below(limit) as f64 - 1.0,
        });
        let terms = input.values();
        let mut positions = random.output(&kept, DType::Int64);
        reduce(
            if greatest { Reduction::ArgMax } else { Reduction::ArgMin },
            &input,
            &mut positions,
        );
        let position = |lane: &[Complex64]| (first_extreme(lane, greatest) as f64).into();
        positions.assert_near(&by_lane(&terms, &shape, &kept, position), 0.0, seed);

        if !dtype.is_bool() {
            let mut values = random.output(&kept, dtype);
            let function = if greatest { Binary::Maximum } else { Binary::Minimum };
            reduce(Reduction::Fold(function), &input, &mut values);
            let value = |lane: &[Complex64]| lane[first_extreme(lane, greatest)];
            values.assert_near(&by_lane(&terms, &shape, &kept, value), 0.0, seed);
        }
    }
}

#[test]
fn spreads_stay_accurate_far_from_zero() {
    use DType::*;
    for seed in 0..300 {
        let random = &mut Random::new(seed);
        let (shape, dtype) =
            (random.shape(0), random.pick(&[Float32, Float64, Complex64, Complex128]));
        let (kept, mut input) = (kept(random, &shape), random.output(&shape, dtype));
        let mut part = || 1e5 + random.below(64) as f64 / 8.0;
        input.fill(|| arrax_base::Complex64::new(part(), part()));
        let mut output = random.output(&kept, dtype.real());
        reduce(Reduction::Spread, &input, &mut output);
        let expected = by_lane(&input.values(), &shape, &kept, |lane| {
            let mean = lane.iter().sum::<arrax_base::Complex64>() / lane.len() as f64;
            lane.iter().map(|term| (term - mean).norm_sqr()).sum::<f64>().into()
        });
        output.assert_near(&expected, if dtype.real() == Float32 { 2e-6 } else { 1e-11 }, seed);
    }
}

#[test]
fn long_sums_keep_their_precision_along_any_axis() {
    const COUNT: usize = 4_000_000;
    for (width, dtype) in
        [(1, DType::Float32), (3, DType::Float32), (40, DType::Float32), (8, DType::Complex64)]
    {
        let mut input = Array::new(Layout::contiguous([1, width][..].into()), dtype);
        input.fill(|| 0.3);
        input.layout = input.layout.broadcast_to(&[COUNT, width]).unwrap();
        let mut output = Array::new(Layout::contiguous([1, width][..].into()), dtype);
        reduce(Reduction::Fold(Binary::Add), &input, &mut output);
        output.assert_near(&vec![rounded(0.3, dtype) * COUNT as f64; width], 1e-6, 0);
    }
}

#[test]
fn long_contiguous_runs_are_folded_whole() {
    let (len, one) = (4_000_003, Layout::contiguous([1][..].into()));
    let mut input = Array::new(Layout::contiguous([len][..].into()), DType::Float32);
    input.fill(|| 0.3);
    let mut output = Array::new(one, DType::Float32);
    reduce(Reduction::Fold(Binary::Add), &input, &mut output);
    output.assert_near(&[rounded(0.3, DType::Float32) * len as f64], 1e-6, 0);

    let mut count = 0_i64..;
    (input.dtype, output.dtype) = (DType::Int32, DType::Int32);
    input.fill(|| count.next().unwrap());
    reduce(Reduction::Fold(Binary::Add), &input, &mut output);
    output.assert_near(&[rounded(len * (len - 1) / 2, DType::Int32)], 0.0, 0);
}

/// Prints a digest of sums that round, for the test below to compare between processes.
#[test]
#[ignore = "run by `results_do_not_depend_on_the_thread_count`"]
fn print_digest() {
    let (random, mut digest) = (&mut Random::new(0), DefaultHasher::new());
    let mut input = Array::new(Layout::contiguous([90, 50, 130][..].into()), DType::Float32);
    input.fill(|| random.below(1 << 20) as f64 / 999.0);
    for kept in [[1, 1, 1], [1, 1, 130], [1, 50, 1], [90, 1, 130], [90, 50, 1]] {
        for reduction in [Reduction::Fold(Binary::Add), Reduction::Spread] {
            let mut output = Array::new(Layout::contiguous(kept[..].into()), DType::Float32);
            reduce(reduction, &input, &mut output);
            output.values().iter().for_each(|value| value.re.to_bits().hash(&mut digest));
        }
    }
    println!("digest={}", digest.finish());
}

#[test]
fn results_do_not_depend_on_the_thread_count() {
    let digests = ["1", "2", "5"].map(|threads| {
        let mut test = Command::new(env::current_exe().unwrap());
        test.args(["print_digest", "--ignored", "--nocapture"]).env("ARRAX_NUM_THREADS", threads);
        let printed = String::from_utf8(test.output().unwrap().stdout).unwrap();
        printed.split_once("digest=").unwrap().1.lines().next().unwrap().parse::<u64>().unwrap()
    });
    assert_eq!(digests, [digests[0]; 3]);
}
