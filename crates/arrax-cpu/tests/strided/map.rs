use arrax_base::{
    Complex64, DType, Layout, Scalar,
    kernel::{Binary, Expr, Kernel, NodeId, Op, Unary},
};

use crate::arrays::{Array, Random, rounded};

const DTYPES: [DType; 4] = [DType::Float32, DType::Float64, DType::Int32, DType::Int16];

/// A random expression whose values stay small whole numbers, and its inputs.
pub fn expression(random: &mut Random, shape: &[usize], steps: usize) -> (Expr, Vec<Array>) {
    let (mut expr, mut inputs, mut nodes) = (Expr::default(), Vec::new(), Vec::<NodeId>::new());
    for _ in 0..1 + random.below(3) {
        let dtype = random.pick(&DTYPES);
        nodes.push(match random.below(8) {
            0 => expr.constant(Scalar::Int(3), dtype),
            1 if !shape.is_empty() => {
                let index = expr.push(Op::Index(random.below(shape.len()) as u8), DType::Int64);
                let mask = expr.constant(Scalar::Int(63), DType::Int64);
                expr.binary(Binary::And, index, mask)
            }
            _ => {
                let shape = random.narrower(shape);
                inputs.push(random.array(&shape, dtype, 50));
                expr.input(inputs.len() - 1, dtype)
            }
        });
    }
    for step in 0..steps {
        let (a, b) = (nodes[nodes.len() - 1], random.pick(&nodes));
        let (a, b) = if random.one_in(2) { (a, b) } else { (b, a) };
        let b = expr.cast(b, expr[a].dtype);
        nodes.push(match random.below(5) {
            0 => expr.unary(Unary::Negative, a),
            1 => {
                let (condition, other) = (expr.binary(Binary::Less, a, b), random.pick(&nodes));
                let other = expr.cast(other, expr[a].dtype);
                expr.select(condition, other, b)
            }
            _ if step < 8 => expr.binary(Binary::Subtract, a, b),
            _ => expr.binary(Binary::Maximum, a, b),
        });
    }
    (expr, inputs)
}

/// The values of such an expression in row-major order, computed one whole node at a time.
pub fn reference(expr: &Expr, inputs: &[Array], shape: &[usize]) -> Vec<Complex64> {
    let len = shape.iter().product();
    let mut values = Vec::<Vec<f64>>::new();
    for node in expr.nodes() {
        let of = |id: NodeId| &values[id.index()];
        let each = |value: &dyn Fn(usize) -> f64| (0..len).map(value).collect();
        values.push(match node.op {
            Op::Input(at) => {
                inputs[usize::from(at)].values_in(shape).iter().map(|z| z.re).collect()
            }
            Op::Constant(bytes) => vec![Scalar::from_bytes(&bytes, node.dtype).to_f64(); len],
            Op::Index(before_last) => {
                let axis = shape.len() - 1 - usize::from(before_last);
                let inner = shape[axis + 1..].iter().product::<usize>();
                each(&|i| (i / inner % shape[axis]) as f64)
            }
            Op::Cast(x) => of(x).clone(),
            Op::Unary(_, x) => each(&|i| -of(x)[i]),
            Op::Binary(function, a, b) => each(&|i| match (function, of(a)[i], of(b)[i]) {
                (Binary::And, a, b) => (a as i64 & b as i64) as f64,
                (Binary::Less, a, b) => (a < b).into(),
                (Binary::Subtract, a, b) => a - b,
                (_, a, b) => a.max(b),
            }),
            Op::Select(test, a, b) => each(&|i| of(if of(test)[i] == 0.0 { b } else { a })[i]),
        });
    }
    values.pop().unwrap().into_iter().map(Complex64::from).collect()
}

#[test]
fn expressions_match_the_reference() {
    for seed in 0..700 {
        let random = &mut Random::new(seed);
        let (shape, steps) = (random.shape(0), random.pick(&[0, 1, 1, 1, 2, 4, 6, 30]));
        let (expr, inputs) = expression(random, &shape, steps);
        let mut output = random.output(&shape, expr.dtype());
        output.run(Kernel::Map(&expr), &inputs.iter().map(Some).collect::<Vec<_>>());
        output.assert_near(&reference(&expr, &inputs, &shape), 0.0, seed);
    }
}

#[test]
fn copies_move_every_width_between_any_layouts() {
    for seed in 0..1200 {
        let random = &mut Random::new(seed);
        let (shape, dtype) = (random.shape(0), random.pick(&DType::ALL));
        let narrower = random.narrower(&shape);
        let (input, mut output) =
            (random.array(&narrower, dtype, 100), random.output(&shape, dtype));
        output.run(Kernel::Map(&Expr::conversion(dtype, dtype)), &[Some(&input)]);
        output.assert_near(&input.values_in(&shape), 0.0, seed);
    }
}

#[test]
fn an_input_may_be_the_output() {
    for seed in 0..200 {
        let random = &mut Random::new(seed);
        let (shape, dtype) = (random.shape(0), random.pick(&DTYPES));
        let narrower = random.narrower(&shape);
        let mut inputs = [random.array(&shape, dtype, 50), random.array(&narrower, dtype, 50)];
        let mut expr = Expr::default();
        let (a, b) = (expr.input(0, dtype), expr.input(1, dtype));
        let difference = expr.binary(Binary::Subtract, b, a);
        if random.one_in(2) {
            expr.binary(Binary::Subtract, difference, a);
        }
        let expected = reference(&expr, &inputs, &shape);
        let [output, other] = &mut inputs;
        output.run(Kernel::Map(&expr), &[None, Some(other)]);
        output.assert_near(&expected, 0.0, seed);
    }
}

#[test]
fn outputs_too_large_for_the_caches_are_written_whole() {
    // Neither the rows nor the output start on a cache line.
    let (shape, dtype) = ([1321, 1001], DType::Complex128);
    let mut count = 0..;
    let [matrix, row] = [&shape[..], &shape[1..]].map(|shape| {
        let mut input = Array::new(Layout::contiguous(shape.into()), dtype);
        input.fill(|| count.next().unwrap());
        input
    });
    let mut expr = Expr::default();
    let (a, b) = (expr.input(0, dtype), expr.input(1, dtype));
    expr.binary(Binary::Subtract, b, a);
    let mut output = Array::new(Layout::contiguous(shape[..].into()).with_offset(1), dtype);
    output.run(Kernel::Map(&expr), &[Some(&matrix), Some(&row)]);
    output.assert_near(&reference(&expr, &[matrix, row], &shape), 0.0, 0);
}

#[test]
fn empty_outputs_are_left_alone() {
    let random = &mut Random::new(0);
    for shape in [&[0][..], &[3, 0], &[0, 5, 2]] {
        let (expr, inputs) = expression(random, shape, 2);
        let mut output = Array::new(Layout::contiguous(shape.into()), expr.dtype());
        output.run(Kernel::Map(&expr), &inputs.iter().map(Some).collect::<Vec<_>>());
    }
}

#[test]
fn the_greatest_rank_and_a_long_expression_fit_a_small_stack() {
    let check = || {
        let shape: Vec<_> = (0..64).map(|axis| 1 + usize::from(axis % 6 == 0)).collect();
        let mut input = Array::new(Layout::dense(shape[..].into(), (0..64).rev()), DType::Float64);
        let mut count = 0..;
        input.fill(|| count.next().unwrap());
        let mut expr = Expr::conversion(DType::Float64, DType::Float64);
        let x = expr.root();
        let negated: Vec<_> = (0..3000).map(|_| expr.unary(Unary::Negative, x)).collect();
        negated.into_iter().reduce(|a, b| expr.binary(Binary::Add, a, b));
        let mut output = Array::new(Layout::contiguous(shape[..].into()), DType::Float64);
        output.run(Kernel::Map(&expr), &[Some(&input)]);
        let expected: Vec<_> = (0..2048).map(|i| rounded(-3000 * i, DType::Float64)).collect();
        output.assert_near(&expected, 0.0, 0);
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(check).unwrap().join().unwrap();
}
