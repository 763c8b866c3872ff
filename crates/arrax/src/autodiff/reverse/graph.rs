//! The nodes of a recording, and the edges between them.

use std::{
    cell::RefCell,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::rule::Call;
use crate::{
    Array,
    array::{Meta, WeakArray},
    autodiff::{cell::Value, level::Level, saved::Saved, tape::GradReq},
    dispatch::{Outputs, Write, observe},
    jit::recorder,
    sparse::{Pattern, SType},
    transform::{context, nan},
};

/// One recorded operation.
pub(super) struct Node {
    pub order: Order,
    /// The layout of each output, which its views' layouts are relative to.
    pub frames: Outputs<Meta>,
    /// The operator that it came from, if there was an observer.
    pub operator: Option<&'static str>,
    /// The call that it came from, if NaN was being searched for.
    pub origin: Option<Arc<str>>,
    /// Whether it was made while kernels were being recorded.
    is_traced: bool,
    /// Gone once a backward pass has used it, unless that pass retained the graph.
    step: Mutex<Option<Arc<Step>>>,
}

/// Puts every node after those that it reads. No two nodes have the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Order(u64, u64);

fn next_serial() -> u64 {
    static SERIAL: AtomicU64 = AtomicU64::new(1);
    SERIAL.fetch_add(1, Relaxed)
}

/// How a node's outputs came about.
pub(crate) enum Step {
    /// An argument of a transform.
    Argument,
    /// An array that `attach_grad` was called on, or the values of a sparse one with its pattern.
    Variable { grad: WeakArray, request: GradReq, pattern: Option<Pattern> },
    /// The same values under another identity.
    Identity([Option<Edge>; 1]),
    /// A primitive, with an edge for each input that is not a constant.
    Call { edges: SmallVec<[Option<Edge>; 2]>, call: Call },
    /// A write to a region of an array. The edges lead to the values and the old contents.
    Write { edges: [Option<Edge>; 2], write: Write, region: Meta, indices: Vec<Saved> },
}

impl Step {
    pub(super) fn edges(&self) -> &[Option<Edge>] {
        match self {
            Self::Argument | Self::Variable { .. } => &[],
            Self::Identity(edges) => edges,
            Self::Call { edges, .. } => edges,
            Self::Write { edges, .. } => edges,
        }
    }
}

impl Node {
    pub fn step(&self) -> Option<Arc<Step>> {
        self.step.lock().clone()
    }

    /// Lets go of the saved values. Nodes without inputs have none, and serve many graphs.
    /// A real node outlives a pass that is only being recorded.
    pub fn release(&self) {
        if !self.is_traced && recorder::is_active() {
            return;
        }
        let step = self.step.lock().take_if(|step| !step.edges().is_empty());
        drop(step);
    }
}

/// Dropping a long chain by recursion would overflow the stack, so nested drops are queued.
impl Drop for Node {
    fn drop(&mut self) {
        thread_local!(static QUEUE: RefCell<Option<Vec<Arc<Step>>>> = const { RefCell::new(None) });
        let Some(step) = self.step.get_mut().take() else { return };
        _ = QUEUE.try_with(|queue| {
            if let Some(queue) = queue.borrow_mut().as_mut() {
                return queue.push(step);
            }
            queue.replace(Some(Vec::new()));
            let mut next = Some(step);
            while let Some(step) = next {
                drop(step);
                next = queue.borrow_mut().as_mut().and_then(Vec::pop);
            }
            queue.take();
        });
    }
}

/// One output of a node.
#[derive(Clone)]
pub(crate) struct Source {
    pub(super) node: Arc<Node>,
    pub(super) output: usize,
}

impl Source {
    /// Adds a node to the graph, and gives its outputs.
    pub fn new_node(step: Step, frames: Outputs<Meta>) -> impl Iterator<Item = Self> {
        // A later name for an old value goes right after that value. Its gradient then arrives
        // after that of any write that followed, and is added to a buffer that already exists.
        let order = match &step {
            Step::Identity([Some(edge)]) => Order(edge.source.node.order.0, next_serial()),
            _ => Order(next_serial(), 0),
        };
        let node = Arc::new(Node {
            order,
            frames,
            operator: observe::any().then(context::operator).flatten(),
            origin: nan::current_call(),
            is_traced: recorder::is_active(),
            step: Mutex::new(Some(Arc::new(step))),
        });
        (0..node.frames.len()).map(move |output| Self { node: node.clone(), output })
    }

    /// Adds a node whose one output is `array`.
    pub fn of_step(step: Step, array: &Array) -> Self {
        Self::new_node(step, [Meta::of(array)].into()).next().expect("the node has an output")
    }

    /// What a backward pass does with this variable's buffer.
    pub fn request(&self) -> Option<GradReq> {
        if let Step::Variable { request, .. } = *self.node.step()? { Some(request) } else { None }
    }

    /// Whether this is a dense variable whose gradient buffer is row-sparse.
    pub(super) fn keeps_rows(&self) -> bool {
        matches!(self.node.step().as_deref(), Some(Step::Variable { grad, pattern: None, .. })
            if grad.upgrade().is_some_and(|buffer| buffer.stype() == SType::RowSparse))
    }

    pub fn is_released(&self) -> bool {
        self.node.step.lock().is_none()
    }

    pub(super) fn frame(&self) -> &Meta {
        &self.node.frames[self.output]
    }
}

/// What an operation read: all of a source, or the region that a view names.
#[derive(Clone)]
pub(crate) struct Edge {
    pub(super) source: Source,
    pub(super) region: Option<Box<Meta>>,
}

impl Edge {
    /// The edge to an array's current value, unless it is a constant at this level.
    pub fn of(array: &Array, level: &Level) -> Option<Self> {
        let Value::Source(source) = array.owner().cell().get(level)? else { return None };
        let is_whole =
            source.frame().layout == *array.layout() && source.frame().dtype == array.dtype();
        Some(Self { source, region: (!is_whole).then(|| Box::new(Meta::of(array))) })
    }

    /// Makes an owner an argument of a level, and gives the edge to it.
    pub fn start(owner: &Array, level: &Level) -> Self {
        let source = Source::of_step(Step::Argument, owner);
        owner.cell().set(level, Some(Value::Source(source.clone())));
        source.into()
    }

    /// Makes a new owner, which has the same values, stand for what the edge leads to.
    pub fn continue_in(&self, owner: &Array, level: &Level) {
        let source = Source::of_step(Step::Identity([Some(self.clone())]), owner);
        owner.cell().set(level, Some(Value::Source(source)));
    }

    /// The shape and dtype of what was read.
    pub fn meta(&self) -> &Meta {
        self.region.as_deref().unwrap_or_else(|| self.source.frame())
    }
}

impl From<Source> for Edge {
    fn from(source: Source) -> Self {
        Self { source, region: None }
    }
}
