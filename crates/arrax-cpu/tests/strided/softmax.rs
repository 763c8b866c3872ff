use arrax_base::{DType, kernel::Kernel};

use crate::arrays::{Random, lanes_along};

#[test]
fn softmax_matches_the_reference_on_huge_logits() {
    use DType::*;
    let tolerances = [(Float16, 2e-3), (BFloat16, 1e-2), (Float32, 5e-6), (Float64, 1e-12)];
    for seed in 0..400 {
        let random = &mut Random::new(seed);
        let (shape, (dtype, tolerance)) = (random.shape(1), random.pick(&tolerances));
        let (axis, centre) = (random.below(shape.len()), random.pick(&[0.0, 2e3, -2e3]));
        // The probabilities of long lanes are below the normal range of float16.
        let log = random.one_in(2) || (dtype == Float16 && shape[axis] > 100);
        let (mut input, mut output) = (random.output(&shape, dtype), random.output(&shape, dtype));
        input.fill(|| centre + random.below(16) as f64 / 8.0);
        output.run(Kernel::Softmax { axis, log }, &[Some(&input)]);

        let mut expected = input.values();
        for lane in lanes_along(&shape, axis) {
            let peak = lane.iter().map(|&i| expected[i].re).fold(f64::MIN, f64::max);
            let total: f64 = lane.iter().map(|&i| (expected[i].re - peak).exp()).sum();
            for i in lane {
                let logarithm = expected[i].re - peak - total.ln();
                expected[i].re = if log { logarithm } else { logarithm.exp() };
            }
        }
        output.assert_near(&expected, tolerance, seed);
    }
}
