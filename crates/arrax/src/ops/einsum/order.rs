//! Chooses the order in which to contract operands, two at a time.

use super::subscripts::LabelSet;
use crate::{
    Ints, Result, ensure,
    table::{FromValue, IntoValue, Value, choose},
};

/// Up to this many operands every order is tried, in 3ⁿ steps.
const EXHAUSTIVE: usize = 8;

/// The order of the contractions of [`einsum`](crate::einsum).
#[derive(Clone, Debug, Default)]
pub enum Optimize {
    /// The order with the fewest multiplications, or for many operands a greedy one.
    #[default]
    Search,
    /// Each step takes the operands at some positions off the list, and appends their contraction.
    Path(Vec<Vec<usize>>),
}

impl FromValue<'_> for Optimize {
    fn from_value(value: &mut Value) -> Result<Self> {
        match value {
            Value::None | Value::Scalar(_) => {}
            Value::List(items) | Value::Tuple(items) => match &mut items[..] {
                [Value::Text(tag), steps @ ..] if tag == "einsum_path" => {
                    let steps = steps.iter_mut().map(Vec::from_value);
                    return steps.collect::<Result<_>>().map(Self::Path);
                }
                _ => return Err(value.is_not("a strategy, or a path from `einsum_path`")),
            },
            name => choose(name, &[("greedy", ()), ("optimal", ())])?,
        }
        Ok(Self::Search)
    }

    fn hint() -> String {
        "bool | str | Sequence[Any] | None".into()
    }
}

impl IntoValue for Optimize {
    fn into_value(self) -> Value {
        let Self::Path(steps) = self else { return true.into_value() };
        let steps = steps.into_iter().map(|step| Ints::from(step).into_value());
        Value::List(std::iter::once("einsum_path".into_value()).chain(steps).collect())
    }

    fn hint() -> String {
        "Any".into()
    }
}

/// Two operands to contract. The result takes the place of the first, and the second is gone.
pub(super) type Step = (usize, usize);

/// Operands as their sets of labels.
pub(super) struct Network<'a> {
    pub operands: Vec<LabelSet>,
    pub output: LabelSet,
    pub extents: &'a [usize],
}

impl Network<'_> {
    pub fn steps(self, optimize: &Optimize) -> Result<Vec<Step>> {
        Ok(match (optimize, self.operands.len()) {
            (Optimize::Path(path), count) => follow(path, count)?,
            (_, count @ ..=2) => (1..count).map(|second| (0, second)).collect(),
            (_, ..=EXHAUSTIVE) => self.cheapest(),
            _ => self.greedy(),
        })
    }

    fn size(&self, mut labels: LabelSet) -> f64 {
        let mut size = 1.0;
        while labels != 0 {
            size *= self.extents[labels.trailing_zeros() as usize] as f64;
            labels &= labels - 1;
        }
        size
    }

    /// Finds the best way to contract each subset of the operands from those of its parts.
    fn cheapest(&self) -> Vec<Step> {
        let all = (1_usize << self.operands.len()) - 1;
        let mut labels: Vec<LabelSet> = vec![0; all + 1];
        for set in 1..=all {
            labels[set] = labels[set & (set - 1)] | self.operands[set.trailing_zeros() as usize];
        }
        let open = |set: usize| labels[set] & (self.output | labels[all ^ set]);
        let mut best = vec![(0.0, 0); all + 1];
        for set in (1..=all).filter(|set| !set.is_power_of_two()) {
            // The second part is a subset of all but the first operand.
            let (others, written) = (set & (set - 1), self.size(open(set)));
            let parts = std::iter::successors(Some(others), |part| {
                Some((part - 1) & others).filter(|&next| next != 0)
            });
            let splits = parts.map(|part| {
                let own = self.size(open(part) | open(set ^ part)) + written;
                (best[part].0 + best[set ^ part].0 + own, part)
            });
            best[set] = splits.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
        }
        let (mut steps, mut pending) = (Vec::new(), vec![all]);
        while let Some(set) = pending.pop() {
            if let part @ 1.. = best[set].1 {
                steps.push((set.trailing_zeros() as usize, part.trailing_zeros() as usize));
                pending.extend([part, set ^ part]);
            }
        }
        steps.reverse();
        steps
    }

    /// Takes each time the pair that shrinks the operands most, among those that share a label.
    fn greedy(mut self) -> Vec<Step> {
        let (mut live, mut steps): (Vec<_>, _) = ((0..self.operands.len()).collect(), Vec::new());
        while live.len() > 1 {
            // The labels that occur in at least one, two and three places.
            let [mut once, mut twice, mut thrice] = [self.output, 0, 0];
            for labels in live.iter().map(|&at| self.operands[at]) {
                (once, twice, thrice) =
                    (once | labels, twice | once & labels, thrice | twice & labels);
            }
            let result = |a: LabelSet, b: LabelSet| (a ^ b) & twice | a & b & thrice;
            let score = |&(first, second): &Step| {
                let (a, b) = (self.operands[first], self.operands[second]);
                (a & b == 0, self.size(result(a, b)) - self.size(a) - self.size(b))
            };
            let pairs = (0..live.len()).flat_map(|j| (0..j).map(move |i| (i, j)));
            let scored = pairs.map(|(i, j)| (live[i], live[j])).map(|step| (score(&step), step));
            let best = scored.reduce(|best, next| if next.0 < best.0 { next } else { best });
            let Some((_, (first, second))) = best else { break };
            self.operands[first] = result(self.operands[first], self.operands[second]);
            live.retain(|&at| at != second);
            steps.push((first, second));
        }
        steps
    }
}

/// Steps among `count` operands as a path, which [`follow`] reads back.
pub(super) fn path_of(steps: &[Step], count: usize) -> Vec<Vec<usize>> {
    let mut list: Vec<_> = (0..count).collect();
    let mut positions = |&(first, second): &Step| {
        let taken = (0..list.len()).filter(|&at| list[at] == first || list[at] == second).collect();
        list.retain(|&operand| operand != first && operand != second);
        list.push(first);
        taken
    };
    if count == 1 { vec![vec![0]] } else { steps.iter().map(&mut positions).collect() }
}

fn follow(path: &[Vec<usize>], count: usize) -> Result<Vec<Step>> {
    let (mut list, mut steps): (Vec<_>, _) = ((0..count).collect(), Vec::new());
    for positions in path {
        let mut taken: Vec<_> = positions.iter().filter_map(|&at| list.get(at).copied()).collect();
        taken.sort_unstable();
        taken.dedup();
        ensure!(
            !taken.is_empty() && taken.len() == positions.len(),
            Value,
            "the step {positions:?} of the path does not pick from {} operands",
            list.len()
        );
        steps.extend(taken[1..].iter().map(|&second| (taken[0], second)));
        list.retain(|operand| !taken.contains(operand));
        list.push(taken[0]);
    }
    ensure!(list.len() == 1, Value, "the path {path:?} leaves {} operands", list.len());
    Ok(steps)
}
