//! Single fields as numbers.

use crate::{Complex64, DType, Error, Kind, Result, Scalar, error};

/// Floats up to here are whole only if their text was.
const EXACT_INTEGERS: f64 = (1_u64 << 53) as f64;

/// The number that a field spells, if it is of the dtype's kind. Its range is not checked.
#[inline]
pub(super) fn try_parse(field: &str, kind: Kind) -> Option<Scalar> {
    let text = field.trim();
    match kind {
        Kind::Float => text.parse().ok().map(Scalar::Float),
        Kind::Signed | Kind::Unsigned => integer(text),
        Kind::Bool => truth(text).or_else(|| integer(text)),
        Kind::Complex => complex(text).map(Scalar::Complex),
    }
}

pub(in crate::io) fn parse(field: &str, dtype: DType) -> Result<Scalar> {
    try_parse(field, dtype.kind()).ok_or_else(|| refusal(field, dtype))
}

/// The number that a field spells, of the first kind that can.
pub(super) fn infer(field: &str) -> Option<Scalar> {
    let fits = |value: &Scalar| value.check_fits(DType::Int64).is_ok();
    (truth(field.trim()).or_else(|| integer(field.trim()).filter(fits)))
        .or_else(|| try_parse(field, Kind::Float))
        .or_else(|| try_parse(field, Kind::Complex))
}

/// The integer that a float such as `3.0` or `1e3` stands for.
pub(super) fn whole(field: &str) -> Option<Scalar> {
    let value: f64 = field.trim().parse().ok()?;
    (value.fract() == 0.0 && value.abs() < EXACT_INTEGERS).then_some(Scalar::Int(value as i128))
}

/// Appends an element, which must fit the dtype.
#[inline]
pub(in crate::io) fn push(bytes: &mut Vec<u8>, value: Scalar, dtype: DType) -> Result<()> {
    value.check_fits(dtype).map_err(|fault| error!(Value, "{}", fault.message()))?;
    bytes.try_reserve(16).map_err(|_| error!(Memory, "cannot allocate the table"))?;
    // A copy of fixed length needs no call.
    bytes.extend_from_slice(&value.to_bytes(dtype));
    bytes.truncate(bytes.len() - 16 + dtype.size());
    Ok(())
}

fn truth(text: &str) -> Option<Scalar> {
    let is = |word: &str| text.eq_ignore_ascii_case(word);
    (is("true") || is("false")).then(|| is("true").into())
}

#[inline]
fn integer(text: &str) -> Option<Scalar> {
    text.parse::<i64>().map(i128::from).or_else(|_| text.parse()).ok().map(Scalar::Int)
}

/// `1`, `2j` or `1+2j`, perhaps in parentheses. Old versions of NumPy wrote `1+-2j`.
fn complex(text: &str) -> Option<Complex64> {
    let bare = text.strip_prefix('(').map_or(Some(text), |rest| rest.strip_suffix(')'))?.trim();
    let Some(parts) = bare.strip_suffix(['j', 'J']) else {
        return bare.parse::<f64>().ok().map(Complex64::from);
    };
    let is_joint = |&(at, _): &(usize, _)| at > 0 && !parts[..at].ends_with(['e', 'E']);
    let Some((at, _)) = parts.match_indices(['+', '-']).find(is_joint) else {
        return Some(Complex64::new(0.0, parts.parse().ok()?));
    };
    let (real, imaginary) = parts.split_at(at);
    let imaginary = if imaginary.starts_with("+-") { &imaginary[1..] } else { imaginary };
    Some(Complex64::new(real.parse().ok()?, imaginary.parse().ok()?))
}

/// Whether a field that did not parse is still digits and punctuation, such as `1,5`, `$3`, `7%`
/// or `1;2`. Words, dates and times of day are not.
pub(super) fn is_other_notation(field: &str) -> bool {
    let text = field.trim();
    let is_date = text.contains(['/', ':'])
        || text.as_bytes().windows(2).any(|pair| pair[0].is_ascii_digit() && pair[1] == b'-')
            && !text.ends_with('-');
    let is_exponent = |at: usize, letter| {
        matches!(letter, 'e' | 'E' | 'd' | 'D')
            && text[..at].ends_with(|last: char| last.is_ascii_digit() || last == '.')
            && text[at + 1..].starts_with(|next: char| next.is_ascii_digit() || "+-".contains(next))
    };
    let is_word = text.char_indices().any(|(at, c)| c.is_alphabetic() && !is_exponent(at, c));
    text.contains(char::is_numeric) && !is_word && !is_date
}

/// Says why a field is no number of a dtype, and what to do about it.
#[cold]
pub(super) fn refusal(field: &str, dtype: DType) -> Error {
    let text = field.trim();
    let cause = if text.is_empty() {
        "the field is empty; genfromtxt fills in for missing fields, and `usecols` skips them"
    } else if text.contains('\0') {
        "it has NUL characters, as UTF-16 has; give the file's `encoding`"
    } else if infer(text).is_some() && (!text.starts_with('(') || text.contains('j')) {
        "it is a number of another kind; choose a `dtype` that holds it"
    } else if text.contains([';', '\t', '|']) {
        "it holds what looks like a delimiter; give the right `delimiter`"
    } else if !is_other_notation(text) {
        "it is not a number; skip headers and columns of text, or give `converters`"
    } else if text.contains([',', ' ']) {
        "its comma or space may part fields, decimals or thousands; give `delimiter` or `converters`"
    } else {
        "its notation is ambiguous; give `converters`"
    };
    error!(Value, "could not convert {} to {dtype}: {cause}", excerpt(field))
}

pub(super) fn excerpt(field: &str) -> String {
    match field.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &field[..end]),
        None => format!("{field:?}"),
    }
}
