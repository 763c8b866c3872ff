use arrax_base::{
    Kinds,
    kernel::{Binary, Unary},
};

use super::{Rule, Term, ufuncs};

const ORDERED: Rule = Rule::Within(Kinds::BOOL.or(Kinds::REAL));

ufuncs! {
    /// The greatest whole number that is not above `x`, in the dtype of `x`.
    floor(x): ORDERED => whole(x, Unary::Floor);
    /// The least whole number that is not below `x`, in the dtype of `x`.
    ceil(x): ORDERED => whole(x, Unary::Ceil);
    /// The nearest whole number toward zero, in the dtype of `x`.
    trunc | "fix"(x): ORDERED => whole(x, Unary::Trunc);
    /// The nearest whole number, with ties to even. Complex numbers round each part.
    rint(x): Rule::INEXACT => match x.dtype().is_complex() {
        true => x.real().unary(Unary::Rint).binary(Binary::Complex, x.imag().unary(Unary::Rint)),
        false => x.unary(Unary::Rint),
    };
}

fn whole(x: Term<'_>, rounding: Unary) -> Term<'_> {
    if x.dtype().is_float() { x.unary(rounding) } else { x }
}
