//! What a plan is made of: kernels over numbered buffers.

use std::sync::Arc;

use arrax_base::{
    Layout,
    kernel::{Expr, StoredKernel},
};

use crate::{Array, DType, Device, Result, random::Generator};

/// Memory that a plan uses.
#[derive(Clone)]
pub(super) struct Buffer {
    pub role: Role,
    pub bytes: usize,
    pub device: Device,
    /// The dtype with the largest elements that it is seen as.
    pub widest: DType,
}

#[derive(Clone)]
pub(super) enum Role {
    /// The memory of this argument.
    Argument(usize),
    /// Memory from outside the function, held by reference: the position among those captured.
    Captured(usize),
    /// Values that the function spelled out. A call that writes to them gets its own copy.
    Constant(Array),
    /// Memory that each call allocates.
    Local,
}

impl Buffer {
    pub fn is_local(&self) -> bool {
        matches!(self.role, Role::Local)
    }

    /// Whether writes to it outlast the call.
    pub fn is_external(&self) -> bool {
        matches!(self.role, Role::Argument(_) | Role::Captured(_))
    }
}

/// Some elements of a buffer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Access {
    pub buffer: usize,
    pub dtype: DType,
    pub layout: Layout,
}

impl Access {
    pub fn all_bytes(position: usize, buffer: &Buffer) -> Self {
        let layout = Layout::contiguous([buffer.bytes][..].into());
        Self { buffer: position, dtype: DType::UInt8, layout }
    }

    /// Whether this is every byte of the buffer, once.
    pub fn covers(&self, buffer: &Buffer) -> bool {
        self.layout.size() * self.dtype.size() == buffer.bytes && !self.layout.may_repeat_elements()
    }
}

/// Code that runs between kernels, on its step's inputs and outputs.
pub(super) type Deferred = Arc<dyn Fn(&[Array], &[Array]) -> Result<()> + Send + Sync>;

#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "nearly every action is a kernel")]
pub(super) enum Action {
    Kernel(StoredKernel),
    /// Takes a generator's next draw. A random kernel names the draw that it uses by number.
    Draw(Generator),
    /// A check of values, or control flow. The text describes it.
    Deferred(String, Deferred),
}

#[derive(Clone)]
pub(super) struct Step {
    pub action: Action,
    pub inputs: Vec<Access>,
    pub outputs: Vec<Access>,
    /// The operator that the step came from, for errors.
    pub operator: Option<&'static str>,
    /// Whether it repeats earlier work on purpose, to save the memory in between.
    pub is_recomputation: bool,
}

impl Step {
    pub fn kernel(&self) -> Option<&StoredKernel> {
        if let Action::Kernel(kernel) = &self.action { Some(kernel) } else { None }
    }

    /// For a map or a reduction, the shape that its expression is evaluated over.
    pub fn space(&self) -> Option<&[usize]> {
        match self.kernel()? {
            StoredKernel::Map(_) => Some(self.outputs[0].layout.shape()),
            StoredKernel::Reduce(reduce) => Some(&reduce.shape),
            _ => None,
        }
    }

    /// The expression of a map, or the terms of a reduction.
    pub fn expression(&self) -> Option<&Expr> {
        match self.kernel()? {
            StoredKernel::Map(expr) => Some(expr),
            StoredKernel::Reduce(reduce) => Some(&reduce.terms),
            _ => None,
        }
    }

    pub fn expression_mut(&mut self) -> Option<&mut Expr> {
        match &mut self.action {
            Action::Kernel(StoredKernel::Map(expr)) => Some(expr),
            Action::Kernel(StoredKernel::Reduce(reduce)) => Some(&mut reduce.terms),
            _ => None,
        }
    }

    pub fn is_map(&self) -> bool {
        matches!(self.action, Action::Kernel(StoredKernel::Map(_)))
    }

    pub fn accesses(&self) -> impl Iterator<Item = &Access> {
        self.inputs.iter().chain(&self.outputs)
    }

    pub fn writes(&self, buffer: usize) -> bool {
        self.outputs.iter().any(|output| output.buffer == buffer)
    }
}

/// The steps of a function, before or after they are optimised.
#[derive(Clone, Default)]
pub(super) struct Graph {
    pub buffers: Vec<Buffer>,
    pub steps: Vec<Step>,
    pub results: Vec<Access>,
}

impl Graph {
    /// For each buffer, whether one step gives it all of its values and nothing changes them.
    pub fn written_once(&self) -> Vec<bool> {
        let mut writes = vec![0; self.buffers.len()];
        for step in &self.steps {
            let fills =
                step.kernel().is_some_and(|kernel| !matches!(kernel, StoredKernel::Scatter { .. }));
            for output in &step.outputs {
                writes[output.buffer] +=
                    if fills && output.covers(&self.buffers[output.buffer]) { 1 } else { 2 };
            }
        }
        self.buffers
            .iter()
            .zip(writes)
            .map(|(buffer, writes)| buffer.is_local() && writes == 1)
            .collect()
    }

    /// For each buffer, how many accesses there are to it. Being a result counts as one.
    pub fn uses(&self) -> Vec<usize> {
        let mut uses: Vec<usize> = self.is_result().into_iter().map(usize::from).collect();
        self.steps.iter().flat_map(Step::accesses).for_each(|access| uses[access.buffer] += 1);
        uses
    }

    pub fn is_result(&self) -> Vec<bool> {
        let mut is_result = vec![false; self.buffers.len()];
        self.results.iter().for_each(|result| is_result[result.buffer] = true);
        is_result
    }
}
