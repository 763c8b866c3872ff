//! What binds an axis that would otherwise be free.

use std::collections::HashMap;

use super::{
    extent::{Axis, Extent},
    translator::Translator,
};

/// The graph has to check all of these but the first. An extent in one names only earlier axes.
#[derive(Clone, PartialEq)]
pub enum Fact {
    /// An operator fails at any other extent, as a dense layer does.
    Implied(Extent),
    /// The translation holds at this extent alone.
    Required(Extent),
    AtLeast(usize),
    AtMost(usize),
}

impl Fact {
    /// How many of the sizes that the function serves it takes from the graph, by rank.
    fn cost(&self) -> u8 {
        match self {
            Self::Implied(_) => 0,
            Self::Required(extent) if extent.constant().is_none() => 1,
            _ => 2,
        }
    }
}

#[derive(Default)]
pub struct Facts(HashMap<Axis, Vec<Fact>>);

impl Facts {
    pub fn about(&self, axis: Axis) -> &[Fact] {
        self.0.get(&axis).map_or(&[], Vec::as_slice)
    }

    /// Keeps only the cheapest findings, since those may make the others needless.
    pub fn learn(&mut self, findings: Vec<(Axis, Fact)>) {
        let least = findings.iter().map(|(_, fact)| fact.cost()).min();
        for (axis, fact) in findings.into_iter().filter(|(_, fact)| Some(fact.cost()) == least) {
            let known = self.0.entry(axis).or_default();
            let is_bound = |fact: &Fact| matches!(fact, Fact::Implied(_) | Fact::Required(_));
            if !known.contains(&fact) && !known.iter().any(is_bound) {
                known.push(fact);
            }
        }
    }
}

impl Translator<'_> {
    pub fn find(&self, axis: Axis, fact: Fact) {
        if !self.facts.about(axis).contains(&fact) {
            self.findings.borrow_mut().push((axis, fact));
        }
    }

    /// Notes that the operator fails unless the two are equal.
    pub fn imply(&self, a: &Extent, b: &Extent) {
        if let Some((axis, extent)) = solve(a, b) {
            self.find(axis, Fact::Implied(extent));
        }
    }

    /// Makes the graph check that the two are equal.
    pub fn require(&self, a: &Extent, b: &Extent) {
        match solve(a, b) {
            Some((axis, extent)) => self.find(axis, Fact::Required(extent)),
            None if a == b => {}
            None => _ = self.fix(&(a * b)),
        }
    }

    /// The extent in the example, which the graph then has to check.
    pub fn fix(&self, extent: &Extent) -> usize {
        for &axis in &extent.axes {
            self.find(axis, Fact::Required(Extent::of(self.example(&Extent::free(axis)))));
        }
        self.example(extent)
    }
}

/// An equation as the extent of one axis, in terms of earlier ones.
fn solve(a: &Extent, b: &Extent) -> Option<(Axis, Extent)> {
    let latest = a.axes.iter().chain(&b.axes).copied().max()?;
    let isolate = |side: &Extent, other: &Extent| {
        let extent = other.over(&side.over(&Extent::free(latest)));
        (extent.is_known() && !extent.axes.contains(&latest)).then_some((latest, extent))
    };
    isolate(a, b).or_else(|| isolate(b, a))
}
