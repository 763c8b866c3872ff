use arrax_base::{
    Complex64, DType,
    kernel::{Binary, Kernel},
};

use crate::arrays::{Random, lanes_along, rounded};

#[test]
fn scans_fold_in_order() {
    use Binary::*;
    for seed in 0..700 {
        let random = &mut Random::new(seed);
        let (shape, dtype) = (random.shape(1), random.pick(&DType::ALL));
        let axis = random.below(shape.len());
        let function =
            if dtype.is_bool() { Xor } else { random.pick(&[Add, Add, Subtract, Maximum]) };
        let stored = if random.one_in(3) { DType::Float64 } else { dtype };
        let (mut input, mut output) = (random.output(&shape, stored), random.output(&shape, dtype));
        // Tenths round, so any other order of the terms would show.
        input.fill(|| random.below(30) as f64 / 10.0);
        output.run(Kernel::Scan { function, axis }, &[Some(&input)]);

        let mut expected: Vec<_> = input.values().into_iter().map(|x| rounded(x, dtype)).collect();
        let combine = |a: Complex64, b: Complex64| match function {
            Add => a + b,
            Subtract => a - b,
            Maximum => a.re.max(b.re).into(),
            _ => f64::from(a != b).into(),
        };
        for lane in lanes_along(&shape, axis) {
            let mut running = expected[lane[0]];
            for &i in &lane[1..] {
                running = combine(running, expected[i]);
                if dtype.is_inexact() {
                    running = rounded(running, dtype.computed());
                }
                expected[i] = rounded(running, dtype);
            }
        }
        output.assert_near(&expected, 0.0, seed);
    }
}
