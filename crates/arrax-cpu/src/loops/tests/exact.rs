//! The functions that have one right answer, at the edges of their domains.

use arrax_base::{Scalar, kernel::Binary::*, with_element};

use super::*;
use crate::isa::on_each_isa;

/// The result in unbounded arithmetic, as far as its low 64 bits go.
fn integer_reference(function: Binary, a: i128, b: i128, bits: i128) -> Option<i128> {
    let gcd = || {
        std::iter::successors(Some((a.abs(), b.abs())), |&(a, b)| Some((b, a.checked_rem(b)?)))
            .last()
            .unwrap()
            .0
    };
    let floor = || (a * b.signum()).div_euclid(b.abs());
    Some(match function {
        Add => a + b,
        Subtract => a - b,
        Multiply => a.wrapping_mul(b),
        FloorDivide | Remainder | Fmod if b == 0 => 0,
        FloorDivide => floor(),
        Remainder => a - floor() * b,
        Fmod => a % b,
        Power if b < 0 => 0,
        Power => a.wrapping_pow(b.try_into().ok()?),
        Maximum => a.max(b),
        Minimum => a.min(b),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        ShiftLeft if (0..bits).contains(&b) => a << b,
        ShiftLeft => 0,
        ShiftRight => a >> if (0..bits).contains(&b) { b } else { 127 },
        Gcd => gcd(),
        Lcm => (a.abs() / gcd().max(1)).wrapping_mul(b.abs()),
        _ => unreachable!("{function:?}"),
    })
}

fn check_integers<T: Element>() {
    let (least, greatest) = T::DTYPE.integer_range().unwrap();
    let edges = [
        least,
        least + 1,
        greatest / 2 + 1,
        greatest - 1,
        greatest,
        -7,
        -2,
        -1,
        0,
        1,
        2,
        3,
        7,
        8,
        31,
        32,
        63,
        64,
    ];
    let others = (0..32).map(|i| i128::from(scrambled(i) as i64 >> (2 * i)));
    let wrap = |value| T::from_scalar(Scalar::Int(value));
    let whole = |x: T| x.into().to_i128();
    let values: Vec<_> = edges.into_iter().chain(others).map(wrap).collect();
    let (a, b) = pairs(&values);
    let each_pair = || a.iter().zip(&b).map(|(&a, &b)| (whole(a), whole(b)));

    for &function in Binary::ALL.iter().filter(|function| function.domain().has(T::DTYPE)) {
        if function.result(T::DTYPE).is_bool() {
            let expected = each_pair().map(|(a, b)| match function {
                Equal => a == b,
                NotEqual => a != b,
                Less => a < b,
                _ => a <= b,
            });
            assert!(expected.eq(combine::<T, bool>(function, &a, &b)), "{function:?}");
            continue;
        }
        let found = combine::<T, T>(function, &a, &b);
        for ((a, b), &found) in each_pair().zip(&found) {
            let expected = integer_reference(function, a, b, 8 * size_of::<T>() as i128);
            assert_eq!(
                found,
                expected.map_or(found, wrap),
                "{function:?}({a}, {b}) in {}",
                T::DTYPE
            );
        }
        for (column, divisor) in values.iter().enumerate() {
            let mut out = values.clone();
            let (run, scalar) = (out.as_mut_ptr().cast::<u8>(), std::ptr::from_ref(divisor).cast());
            // SAFETY: the run and the scalar are of the loop's dtype.
            unsafe {
                binary(function, T::DTYPE, Pairing::ScalarRight)(run, scalar, run, out.len())
            };
            assert!(
                out.iter().eq(found[column..].iter().step_by(values.len())),
                "{function:?} by {divisor:?}"
            );
        }
    }

    let references: [(_, fn(i128) -> _); _] = [
        (Unary::Negative, |x| -x),
        (Unary::Abs, i128::abs),
        (Unary::Sign, i128::signum),
        (Unary::Not, |x| !x),
    ];
    for (function, reference) in references {
        assert!(
            values.iter().map(|&x| wrap(reference(whole(x)))).eq(apply::<T, T>(function, &values)),
            "{function:?}"
        );
    }
    assert!(
        values
            .iter()
            .map(|&x| whole(x).abs().count_ones() as u8)
            .eq(apply::<T, u8>(Unary::CountOnes, &values))
    );
}

#[test]
fn integers_wrap_and_never_trap() {
    for dtype in computed_dtypes().filter(|dtype| dtype.is_integer()) {
        on_each_isa(with_element!(dtype, T => check_integers::<T> as fn()));
    }
}

#[test]
fn any_byte_but_zero_is_true() {
    let (a, b) = pairs(&[0_u8, 1, 2, 128, 255, 0, 7]);
    type Reference = fn(bool, bool) -> bool;
    let references: [(_, Reference); _] = [
        (And, |a, b| a & b),
        (Or, |a, b| a | b),
        (Xor, |a, b| a ^ b),
        (Equal, |a, b| a == b),
        (NotEqual, |a, b| a != b),
        (Less, |a, b| !a & b),
        (LessEqual, |a, b| a <= b),
    ];
    on_each_isa(|| {
        for (function, reference) in references {
            let (mut out, function) = (a.clone(), binary(function, DType::Bool, Pairing::Runs));
            // SAFETY: the three runs are bytes of one length.
            unsafe { function(a.as_ptr(), b.as_ptr(), out.as_mut_ptr(), a.len()) };
            assert!(a.iter().zip(&b).map(|(&a, &b)| u8::from(reference(a != 0, b != 0))).eq(out));
        }
        assert_eq!(run::<u8, u8>(unary(Unary::Not, DType::Bool), &[0, 1, 2]), [1, 0, 0]);
        assert_eq!(run::<u8, u8>(cast(DType::Bool, DType::Bool), &[0, 1, 2]), [0, 1, 1]);
        assert_eq!(run::<u8, f32>(cast(DType::Bool, DType::Float32), &[0, 1, 2]), [0.0, 1.0, 1.0]);
    });
}

#[test]
fn floats_follow_numpy_at_the_edges() {
    let binary_cases = [
        (FloorDivide, 1.0, 0.1, 9.0),
        (FloorDivide, -1.0, INFINITY, -1.0),
        (FloorDivide, -0.0, 3.0, -0.0),
        (FloorDivide, -1.0, 0.0, -INFINITY),
        (FloorDivide, INFINITY, 2.0, NAN),
        (Remainder, -7.0, 2.0, 1.0),
        (Remainder, 4.0, -2.0, -0.0),
        (Remainder, -1.0, INFINITY, INFINITY),
        (Remainder, 1.0, 0.0, NAN),
        (Fmod, -7.0, 2.0, -1.0),
        (Maximum, NAN, 1.0, NAN),
        (Maximum, 1.0, NAN, NAN),
        (Minimum, NAN, 1.0, NAN),
        (Minimum, 1.0, NAN, NAN),
        (Fmax, NAN, 1.0, 1.0),
        (Fmax, 1.0, NAN, 1.0),
        (Fmin, NAN, 1.0, 1.0),
        (Fmin, 1.0, NAN, 1.0),
        (CopySign, 2.0, -0.0, -2.0),
        (NextAfter, 0.0, -1.0, -5e-324),
        (Ldexp, 1.0, -1074.0, 5e-324),
        (Ldexp, -1.0, 1e30, -INFINITY),
    ];
    let unary_cases = [
        (Unary::Sign, -0.0, 0.0),
        (Unary::Sign, NAN, NAN),
        (Unary::Sign, -5e-324, -1.0),
        (Unary::Rint, 2.5, 2.0),
        (Unary::Rint, -0.5, -0.0),
        (Unary::Floor, -0.5, -1.0),
        (Unary::Ceil, -0.5, -0.0),
        (Unary::Trunc, -1.5, -1.0),
        (Unary::Mantissa, 5e-324, 0.5),
    ];
    on_each_isa(|| {
        for (function, a, b, expected) in binary_cases {
            assert!(
                identical(combine(function, &[a], &[b])[0], expected),
                "{function:?}({a}, {b})"
            );
        }
        for (function, x, expected) in unary_cases {
            assert!(identical(apply(function, &[x])[0], expected), "{function:?}({x})");
        }
        assert_eq!(
            apply::<f32, i32>(Unary::Exponent, &[1e-45, 8.0, 0.0, f32::INFINITY, f32::NAN]),
            [-148, 4, 0, 0, 0]
        );
    });
}
