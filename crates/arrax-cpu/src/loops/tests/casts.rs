//! Conversions between dtypes.

use arrax_base::{Scalar, bf16, f16};

use super::*;
use crate::isa::on_each_isa;

/// Compares with the conversion of a [`Scalar`], wherever the result is defined.
fn check_against_scalars(from: DType, to: DType) {
    let reals = special_values().into_iter().chain([-100.7, 255.9, 65519.9, 3e9, 1e19, -9e18]);
    let integers = (0..53).map(|i| Scalar::Int((scrambled(i) as i64 >> (11 + i)).into()));
    let function = cast(from, to);
    for value in reals.map(Scalar::Float).chain(integers) {
        let (input, mut output) = (u128::from_ne_bytes(value.to_bytes(from)), 0_u128);
        let value = Scalar::from_bytes(&input.to_ne_bytes(), from);
        let wraps_around = (-128.0..0.0).contains(&value.to_f64());
        if from.is_inexact() && to.is_integer() && value.check_fits(to).is_err() && !wraps_around {
            continue;
        }
        // SAFETY: each side has room for one element of any dtype.
        unsafe { function((&raw const input).cast(), (&raw mut output).cast(), 1) };
        assert!(
            output.to_ne_bytes() == value.to_bytes(to)
                || value.to_f64().is_nan()
                    && Scalar::from_bytes(&output.to_ne_bytes(), to).to_f64().is_nan(),
            "{value} from {from} to {to}"
        );
    }
}

#[test]
fn every_cast_agrees_with_that_of_a_scalar() {
    let (sources, targets) = pairs(&DType::ALL);
    on_each_isa(|| {
        sources.iter().zip(&targets).for_each(|(&from, &to)| check_against_scalars(from, to))
    });
}

/// Every value of a 16-bit float, every tie between two of them, and the ties' neighbours.
fn check_rounding<T: Element>() {
    let values: Vec<_> = (0..=u16::MAX).map(|bits| T::load(&bits.to_ne_bytes())).collect();
    let exact = |x: T| x.into().to_f64();
    let agree = |found: Vec<T>, x: &[f64]| {
        found
            .into_iter()
            .zip(x)
            .all(|(found, &x)| identical(exact(found), exact(T::from_scalar(x.into()))))
    };
    let wide: Vec<f64> = convert(&values);
    assert!(wide.iter().zip(&values).all(|(&wide, &x)| identical(wide, exact(x))));

    let ties = || wide.windows(2).map(|pair| pair[0].midpoint(pair[1]));
    let double: Vec<_> =
        ties().flat_map(|x| [x.next_down(), x, x.next_up()]).chain(wide.clone()).collect();
    assert!(agree(convert(&double), &double));
    let single: Vec<_> =
        ties().map(|x| x as f32).flat_map(|x| [x.next_down(), x, x.next_up()]).collect();
    assert!(agree(convert(&single), &convert(&single)));
}

#[test]
fn narrow_floats_round_once_to_nearest_even() {
    on_each_isa(check_rounding::<f16>);
    on_each_isa(check_rounding::<bf16>);
}
