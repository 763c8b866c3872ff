//! Decides where each instruction runs: once, once for each row, or in a pass along a row.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::{
    builder::{Form, Formula},
    graph::{Function, Graph, Id, Node},
};

/// A value that costs this much is kept from one pass to the next, and not computed again.
const WORTH_KEEPING: usize = 6;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Step {
    Compute(Id),
    /// Saves a value for later blocks.
    Keep(Id),
    Fold(Id),
    Write(u8, Id),
}

/// Steps without a branch. What they use and do not compute lies in memory.
#[derive(Default)]
pub(super) struct Block {
    pub steps: Vec<Step>,
    /// Values that an earlier pass left in a spare row, with the operand that it is.
    pub recalled: FxHashMap<Id, u8>,
}

pub(super) struct Schedule {
    pub once: Block,
    /// For each pass, what is worked out for the row before it, and the pass itself.
    pub passes: Vec<(Block, Block)>,
    /// The writes of one element for each row.
    pub last: Block,
    /// How many operands past the formula's own are spare rows.
    pub spare_rows: usize,
}

#[derive(Clone, Copy)]
struct Facts {
    form: Form,
    /// The passes that have to end before it is known.
    after: usize,
    cost: usize,
}

struct Planner<'a> {
    nodes: &'a [Node],
    facts: Vec<Facts>,
    /// Whether some block reads it from outside.
    is_wanted: Vec<bool>,
}

impl Schedule {
    pub fn new(formula: &Formula, graph: &Graph) -> Self {
        let mut planner = Planner::new(formula, &graph.nodes);
        let is_element =
            |&&(operand, _): &&(u8, Id)| formula.forms[usize::from(operand)] == Form::Element;
        let (elements, numbers): (Vec<_>, Vec<_>) = graph.writes.iter().partition(is_element);
        let folds: Vec<_> = (0..graph.nodes.len())
            .filter(|&id| matches!(graph.nodes[id], Node::Fold(..)))
            .collect();

        // Elements are written in the last pass, when all have been read.
        let pass_of = |id: Id| planner.facts[graph.nodes[id].arguments()[0]].after;
        let fold_passes: Vec<_> = folds.iter().map(|&id| pass_of(id)).collect();
        let written = elements.iter().map(|&&(_, id)| planner.facts[id].after);
        let last_pass = written.chain(fold_passes.iter().copied()).max().unwrap_or(0);
        let mut sweeps =
            Sweeps { blocks: Vec::new(), first_spare: formula.forms.len(), spare: Vec::new() };
        for pass in 0..=last_pass {
            sweeps.blocks.push(Block::default());
            for (&id, _) in folds.iter().zip(&fold_passes).filter(|&(_, &own)| own == pass) {
                sweeps.need(&mut planner, graph.nodes[id].arguments()[0]);
                sweeps.blocks[pass].steps.push(Step::Fold(id));
            }
        }
        if !formula.is_across {
            elements.iter().for_each(|&&(_, id)| sweeps.need(&mut planner, id));
            sweeps.blocks[last_pass]
                .steps
                .extend(elements.iter().map(|&&(to, id)| Step::Write(to, id)));
        }
        sweeps.blocks.push(Block::default());

        numbers.iter().for_each(|&&(_, id)| planner.is_wanted[id] = true);
        let steps = numbers.iter().map(|&&(operand, id)| Step::Write(operand, id)).collect();
        let with_preparation = |(pass, sweep)| (planner.invariants(Form::Row, pass), sweep);
        let mut passes: Vec<_> =
            sweeps.blocks.into_iter().enumerate().rev().map(with_preparation).collect();
        passes.reverse();
        Self {
            once: planner.invariants(Form::Uniform, 0),
            passes,
            last: Block { steps, ..Block::default() },
            spare_rows: sweeps.spare.len(),
        }
    }
}

impl<'a> Planner<'a> {
    fn new(formula: &Formula, nodes: &'a [Node]) -> Self {
        let mut facts = Vec::<Facts>::new();
        for node in nodes {
            let mut own = Facts { form: Form::Uniform, after: 0, cost: 0 };
            for other in node.arguments().iter().map(|&id| facts[id]) {
                own.form = std::cmp::max_by_key(own.form, other.form, |&form| form as u8);
                own.after = own.after.max(other.after);
                own.cost = own.cost.saturating_add(if other.form == Form::Element {
                    other.cost
                } else {
                    0
                });
            }
            match *node {
                Node::Read(operand) => {
                    own.form = match formula.forms[usize::from(operand)] {
                        Form::Row if formula.is_across => Form::Element,
                        form => form,
                    }
                }
                Node::Apply(function, _) => {
                    let is_slow = matches!(function, Function::Divide | Function::Sqrt);
                    own.cost = own.cost.saturating_add(if is_slow { WORTH_KEEPING } else { 1 });
                }
                Node::Fold(..) => own = Facts { form: Form::Row, after: own.after + 1, cost: 0 },
                Node::Literal(_) | Node::Constant(_) => {}
            }
            facts.push(own);
        }
        Self { nodes, facts, is_wanted: vec![false; nodes.len()] }
    }

    /// What a node reads, the costliest first, so that few values wait in registers.
    fn arguments(&self, id: Id) -> Vec<Id> {
        let mut arguments = self.nodes[id].arguments().to_vec();
        arguments.sort_by_key(|&argument| Reverse(self.facts[argument].cost));
        arguments
    }

    /// The block that computes what is wanted of one form, once some passes have ended.
    fn invariants(&mut self, form: Form, after: usize) -> Block {
        let is_own = |id: &Id| {
            let facts = self.facts[*id];
            matches!(self.nodes[*id], Node::Apply(..)) && facts.form == form && facts.after == after
        };
        let own: Vec<_> = (0..self.nodes.len()).filter(is_own).collect();
        let (is_kept, mut steps) = (self.is_wanted.clone(), Vec::new());
        for &id in own.iter().rev() {
            if self.is_wanted[id] {
                self.nodes[id].arguments().iter().for_each(|&other| self.is_wanted[other] = true);
                steps.extend(is_kept[id].then_some(Step::Keep(id)));
                steps.push(Step::Compute(id));
            }
        }
        steps.reverse();
        Block { steps, ..Block::default() }
    }
}

/// The passes so far.
struct Sweeps {
    blocks: Vec<Block>,
    first_spare: usize,
    /// The value in each spare row.
    spare: Vec<Id>,
}

impl Sweeps {
    /// Makes a value available to the latest pass.
    fn need(&mut self, planner: &mut Planner<'_>, id: Id) {
        let (facts, step) = (planner.facts[id], Step::Compute(id));
        if facts.form != Form::Element || !matches!(planner.nodes[id], Node::Apply(..)) {
            planner.is_wanted[id] = true;
            return;
        }
        let latest = self.blocks.len() - 1;
        let position = |block: &Block| block.steps.iter().position(|&own| own == step);
        match self
            .blocks
            .iter()
            .enumerate()
            .rev()
            .find_map(|(pass, block)| Some((pass, position(block)?)))
        {
            Some((pass, _)) if pass == latest => {}
            Some((pass, position)) if facts.cost >= WORTH_KEEPING => {
                let known = self.spare.iter().position(|&own| own == id);
                let operand = (self.first_spare + known.unwrap_or(self.spare.len())) as u8;
                if known.is_none() {
                    self.spare.push(id);
                    self.blocks[pass].steps.insert(position + 1, Step::Write(operand, id));
                }
                self.blocks[latest].recalled.insert(id, operand);
            }
            _ => {
                planner.arguments(id).into_iter().for_each(|argument| self.need(planner, argument));
                self.blocks[latest].steps.push(step);
            }
        }
    }
}
