//! Reads the subscripts of an Einstein summation.

use arrax_base::{Tuple, layout::check_rank};
use smallvec::SmallVec;

use crate::{Array, Result, bail, ensure};

/// Names an axis: a letter by its place in [`LETTERS`], and an axis under an ellipsis by its
/// distance from the last of them, counted on from there.
pub(super) type Label = u8;
pub(super) type Labels = SmallVec<[Label; 8]>;
/// One bit for each label.
pub(super) type LabelSet = u128;

/// In the order that an implicit output lists them.
const LETTERS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/// The search for an order takes the cube of this.
const MAX_OPERANDS: usize = 256;
/// Enough for that many operands of the highest rank.
const MAX_BYTES: usize = 1 << 16;

pub(super) fn set_of(labels: &[Label]) -> LabelSet {
    labels.iter().fold(0, |set, label| set | 1 << label)
}

pub(super) fn contains(set: LabelSet, label: Label) -> bool {
    set >> label & 1 == 1
}

/// A label for every axis of the operands and of the result.
pub(super) struct Equation {
    pub inputs: Vec<Labels>,
    pub output: Labels,
    /// The extent that the axes with each label broadcast to.
    pub extents: [usize; LabelSet::BITS as usize],
}

impl Equation {
    pub fn new(subscripts: &str, operands: &[Array]) -> Result<Self> {
        let (bytes, given) = (subscripts.len(), operands.len());
        ensure!(
            bytes <= MAX_BYTES,
            Value,
            "subscripts have {MAX_BYTES} bytes at most, not {bytes}"
        );
        ensure!(
            given <= MAX_OPERANDS,
            Value,
            "there are {MAX_OPERANDS} operands at most, not {given}"
        );
        let (left, right) = match subscripts.split_once("->") {
            Some((left, right)) => (left, Some(right)),
            None => (subscripts, None),
        };
        let count = left.split(',').count();
        ensure!(
            count == given,
            Value,
            "{subscripts:?} is for {count} operands, but {given} were given"
        );
        let (mut inputs, mut unnamed) = (Vec::with_capacity(count), 0);
        for (text, operand) in left.split(',').zip(operands) {
            let word = Word::parse(text)?;
            let spare = operand.ndim().checked_sub(word.letters.len());
            let Some(spare) = spare.filter(|&spare| spare == 0 || word.ellipsis.is_some()) else {
                bail!(Value, "{text:?} does not fit the shape {}", Tuple(operand.shape()));
            };
            unnamed = unnamed.max(spare);
            inputs.push(word.labels(spare));
        }
        let output = match right {
            Some(text) => explicit_output(text, &inputs, unnamed)?,
            None => implicit_output(&inputs, unnamed),
        };
        check_rank(output.len())?;
        let extents = extents(&inputs, operands)?;
        Ok(Self { inputs, output, extents })
    }
}

/// The subscripts of one array.
struct Word {
    letters: Labels,
    /// How many letters come before the ellipsis.
    ellipsis: Option<usize>,
}

impl Word {
    fn parse(text: &str) -> Result<Self> {
        let (mut word, mut rest) = (Self { letters: Labels::new(), ellipsis: None }, text);
        while let Some(next) = rest.chars().next() {
            match next {
                'A'..='Z' => word.letters.push(next as u8 - b'A'),
                'a'..='z' => word.letters.push(next as u8 - b'a' + 26),
                ' ' => {}
                '.' if word.ellipsis.is_none() && rest.starts_with("...") => {
                    word.ellipsis = Some(word.letters.len());
                    rest = &rest[2..];
                }
                _ => bail!(Value, "{text:?} may hold letters and one ellipsis, but not {next:?}"),
            }
            rest = &rest[1..];
        }
        Ok(word)
    }

    /// The labels, with the ellipsis standing for `count` axes.
    fn labels(mut self, count: usize) -> Labels {
        let unnamed = (0..count).rev().map(|distance| (LETTERS.len() + distance) as Label);
        self.letters.insert_many(self.ellipsis.unwrap_or(0), unnamed);
        self.letters
    }
}

fn explicit_output(text: &str, inputs: &[Labels], unnamed: usize) -> Result<Labels> {
    let word = Word::parse(text)?;
    ensure!(
        unnamed == 0 || word.ellipsis.is_some(),
        Value,
        "the output {text:?} has no ellipsis for the {unnamed} axes that have no letter"
    );
    for (at, label) in word.letters.iter().enumerate() {
        let name = describe(*label);
        ensure!(!word.letters[..at].contains(label), Value, "the output {text:?} repeats {name}");
        let is_known = inputs.iter().any(|labels| labels.contains(label));
        ensure!(is_known, Value, "the output {text:?} has {name}, which no operand has");
    }
    Ok(word.labels(unnamed))
}

/// The axes without a letter, and then the letters that occur once.
fn implicit_output(inputs: &[Labels], unnamed: usize) -> Labels {
    let (mut seen, mut repeated): (LabelSet, LabelSet) = (0, 0);
    for label in inputs.iter().flatten() {
        repeated |= seen & 1 << label;
        seen |= 1 << label;
    }
    let letters = (0..LETTERS.len() as Label).filter(|&label| contains(seen & !repeated, label));
    Word { letters: letters.collect(), ellipsis: None }.labels(unnamed)
}

fn extents(inputs: &[Labels], operands: &[Array]) -> Result<[usize; LabelSet::BITS as usize]> {
    let mut extents = [1; _];
    for (labels, operand) in inputs.iter().zip(operands) {
        for (&label, &extent) in labels.iter().zip(operand.shape()) {
            let known = &mut extents[usize::from(label)];
            let mut own = labels.iter().zip(operand.shape()).filter(|(other, _)| **other == label);
            ensure!(
                own.all(|(_, &other)| other == extent),
                Value,
                "{} is repeated over unequal axes of the shape {}",
                describe(label),
                Tuple(operand.shape())
            );
            ensure!(
                extent == *known || extent == 1 || *known == 1,
                Value,
                "{} has extent {extent} in the shape {}, but {known} in an earlier operand",
                describe(label),
                Tuple(operand.shape())
            );
            *known = if extent == 1 { *known } else { extent };
        }
    }
    Ok(extents)
}

fn describe(label: Label) -> impl std::fmt::Display {
    std::fmt::from_fn(move |f| match LETTERS.get(usize::from(label)) {
        Some(&letter) => write!(f, "{:?}", char::from(letter)),
        None => f.write_str("an axis under the ellipsis"),
    })
}
