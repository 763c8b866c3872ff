//! The backward pass: a loop over the nodes, the latest first.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
};

use smallvec::SmallVec;

use super::{
    Backward, Edge, Gradient, Step,
    cotangent::Cotangent,
    graph::{Node, Order},
};
use crate::{
    Array, Result,
    array::Meta,
    autodiff::{companion, level::Level, saved::Saved, tape::GradReq},
    dispatch::{Outputs, Write},
    ensure,
    jit::recorder,
    sparse::gradient::{RowGradients, with_pattern},
    transform::{context::Operating, nan},
};

/// One flow of gradients back through a graph.
pub(crate) struct Pass<'a> {
    /// The graph's own level, if the pass is being recorded there too.
    level: Option<&'a Level>,
    retains_graph: bool,
    pending: BTreeMap<Order, (Arc<Node>, Outputs<Cotangent>)>,
    /// The nodes that lead to a target, when there are targets.
    needed: Option<HashSet<Order>>,
    /// What has reached the variables whose buffers are row-sparse, apart from their cotangents.
    rows: BTreeMap<Order, RowGradients>,
}

impl<'a> Pass<'a> {
    pub fn new(level: &'a Level, retains_graph: bool) -> Self {
        let level = (level.is_paused() == Some(false)).then_some(level);
        Self { level, retains_graph, pending: BTreeMap::new(), needed: None, rows: BTreeMap::new() }
    }

    /// Adds a gradient for what an edge leads to.
    pub fn seed(&mut self, edge: &Edge, gradient: Gradient) -> Result<()> {
        self.cotangent(edge).add(edge.source.frame(), edge.region.as_deref(), gradient)
    }

    /// Runs the pass, and gives each variable's buffer with the gradient that it is due.
    pub fn run_to_variables(mut self) -> Result<Vec<(Array, GradReq, Array)>> {
        let mut due = Vec::new();
        while let Some((order, (node, mut cotangents))) = self.pending.pop_last() {
            if let Some(Step::Variable { grad, request, pattern }) = node.step().as_deref() {
                let rows = self.rows.remove(&order).unwrap_or_default();
                let total = rows.total(&node.frames[0], cotangents.swap_remove(0).into_array())?;
                if let Some((buffer, gradient)) = grad.upgrade().zip(total) {
                    due.push((buffer, *request, with_pattern(pattern.as_ref(), gradient)?));
                }
            } else {
                self.visit(&node, cotangents)?;
            }
        }
        Ok(due)
    }

    /// Runs as much of the pass as the targets need, and gives their gradients.
    pub fn run_to_targets(mut self, targets: &[Edge]) -> Result<Vec<Option<Array>>> {
        let mut waiting = BTreeMap::<_, Vec<_>>::new();
        for (position, target) in targets.iter().enumerate() {
            waiting.entry(target.source.node.order).or_default().push(position);
        }
        self.needed = Some(self.nodes_leading_to(waiting.keys().copied().collect()));
        let mut gradients = vec![None; targets.len()];
        while let Some((order, (node, mut cotangents))) = self.pending.pop_last() {
            for position in waiting.remove(&order).unwrap_or_default() {
                let target = &targets[position];
                gradients[position] = read(&mut cotangents[target.source.output], target)?;
            }
            if waiting.is_empty() {
                break;
            }
            self.visit(&node, cotangents)?;
        }
        Ok(gradients)
    }

    /// A spent node counts too: whether it led to a target can no longer be told.
    fn nodes_leading_to(&self, mut needed: HashSet<Order>) -> HashSet<Order> {
        let earliest = needed.iter().min().copied();
        let mut reached = BTreeMap::new();
        let mut stack: Vec<_> = self.pending.values().map(|(node, _)| node.clone()).collect();
        while let Some(node) = stack.pop() {
            if Some(node.order) > earliest && !reached.contains_key(&node.order) {
                let step = node.step();
                stack.extend(step.iter().flat_map(|step| inputs(step)).cloned());
                reached.insert(node.order, step);
            }
        }
        for (order, step) in reached {
            if step.is_none_or(|step| inputs(&step).any(|input| needed.contains(&input.order))) {
                needed.insert(order);
            }
        }
        needed
    }

    fn visit(&mut self, node: &Arc<Node>, mut cotangents: Outputs<Cotangent>) -> Result<()> {
        if cotangents.iter().all(|cotangent| matches!(cotangent, Cotangent::Zero)) {
            return Ok(());
        }
        let Some(step) = node.step() else { return check_nothing_is_lost(cotangents) };
        let wanted: SmallVec<[bool; 4]> =
            step.edges().iter().map(|edge| self.wants(edge).is_some()).collect();
        if !wanted.contains(&true) {
            return Ok(());
        }
        let _timed = Operating::gradient(node.operator);
        let _blamed = nan::differentiating(node.origin.as_ref());
        match &*step {
            Step::Argument | Step::Variable { .. } => {}
            Step::Identity([edge]) => {
                let gradient = cotangents.swap_remove(0).into_array();
                self.send(edge, gradient.map_or(Gradient::Zero, Gradient::Dense))?;
            }
            Step::Call { edges, call } => {
                let grads: Outputs<_> = cotangents.into_iter().map(Cotangent::into_array).collect();
                let back = Backward {
                    node,
                    call,
                    edges,
                    wanted: &wanted,
                    grads: &grads,
                    level: self.level,
                };
                for (edge, gradient) in edges.iter().zip((call.rule)(&back)?) {
                    self.send(edge, gradient)?;
                }
            }
            Step::Write { edges, write, region, indices } => {
                self.undo_write(
                    cotangents.swap_remove(0),
                    &node.frames[0],
                    edges,
                    write,
                    region,
                    indices,
                )?;
            }
        }
        if !self.retains_graph {
            node.release();
        }
        Ok(())
    }

    /// Splits a gradient between the values that were written and the contents that survived.
    /// The one buffer is handed on, so a step costs only as much as the region.
    fn undo_write(
        &mut self,
        mut cotangent: Cotangent,
        frame: &Meta,
        [values, old]: &[Option<Edge>; 2],
        write: &Write,
        region: &Meta,
        indices: &[Saved],
    ) -> Result<()> {
        let old = self.wants(old);
        let written = match &cotangent {
            Cotangent::Shared(whole) if old.is_none() && region == frame => whole.clone(),
            Cotangent::Shared(whole) if old.is_none() && companion::fits(frame, whole) => {
                companion::part(whole, frame, region)
            }
            _ => companion::part(&cotangent.buffer(frame)?, frame, region),
        };
        let indices =
            indices.iter().map(|index| index.restore(None)).collect::<Result<Vec<_>>>()?;
        let for_values = match write {
            _ if self.wants(values).is_none() => Gradient::Zero,
            Write::Assign if old.is_some() => written.copy()?.into(),
            Write::Assign => written.clone().into(),
            Write::Scatter(picks) => picks.gather_for_last_writers(&written, &indices)?.into(),
            Write::ScatterAdd(picks) => picks.gather(&written, &indices)?.into(),
        };
        if let Some(old) = old {
            if !matches!(write, Write::ScatterAdd(_)) {
                let zero = Array::from_scalar(0.into(), written.dtype(), written.device())?;
                write
                    .apply(&written, &std::iter::once(&zero).chain(&indices).collect::<Vec<_>>())?;
            }
            let earlier = std::mem::replace(self.cotangent(old), cotangent);
            self.seed(old, earlier.into_array().map_or(Gradient::Zero, Gradient::Dense))?;
        }
        self.send(values, for_values)
    }

    fn wants<'e>(&self, edge: &'e Option<Edge>) -> Option<&'e Edge> {
        let is_needed = |edge: &&Edge| {
            self.needed.as_ref().is_none_or(|set| set.contains(&edge.source.node.order))
        };
        edge.as_ref().filter(is_needed)
    }

    fn send(&mut self, edge: &Option<Edge>, gradient: Gradient) -> Result<()> {
        let Some(edge) = self.wants(edge) else { return Ok(()) };
        let is_partial = edge.region.is_some() || matches!(gradient, Gradient::Scattered { .. });
        if is_partial && self.needed.is_none() && edge.source.keeps_rows() {
            recorder::decline_sparse()?;
            let rows = self.rows.entry(edge.source.node.order).or_default();
            if rows.try_add(edge.source.frame(), edge.meta(), &gradient)? {
                return self.seed(edge, Gradient::Zero);
            }
        }
        self.seed(edge, gradient)
    }

    fn cotangent(&mut self, edge: &Edge) -> &mut Cotangent {
        let node = &edge.source.node;
        let zeros = || (node.clone(), node.frames.iter().map(|_| Cotangent::Zero).collect());
        &mut self.pending.entry(node.order).or_insert_with(zeros).1[edge.source.output]
    }
}

fn inputs(step: &Step) -> impl Iterator<Item = &Arc<Node>> {
    step.edges().iter().flatten().map(|edge| &edge.source.node)
}

/// The gradient of a target, which the rest of the pass will leave alone.
fn read(cotangent: &mut Cotangent, target: &Edge) -> Result<Option<Array>> {
    if matches!(cotangent, Cotangent::Zero) {
        return Ok(None);
    }
    let frame = target.source.frame();
    let part = match &target.region {
        Some(region) => Some(companion::part(&cotangent.buffer(frame)?, frame, region)),
        None => None,
    };
    let whole = std::mem::take(cotangent).into_array();
    *cotangent = whole.clone().map_or(Cotangent::Zero, Cotangent::Shared);
    Ok(part.or(whole))
}

/// A buffer that is refilled in each training step leads back to the last step's spent graph, but
/// only with zeros. Anything else would be a gradient silently cut short.
fn check_nothing_is_lost(cotangents: Outputs<Cotangent>) -> Result<()> {
    for gradient in cotangents.into_iter().filter_map(Cotangent::into_array) {
        gradient.check_values(|gradient| {
            ensure!(
                !gradient.any(..)?.item::<bool>()?,
                Runtime,
                "the gradient reaches a graph that an earlier backward pass has freed; pass \
                 retain_graph=True to that one, or detach the values that are carried over"
            );
            Ok(())
        })?;
    }
    Ok(())
}
