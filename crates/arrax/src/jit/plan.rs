//! Runs a function's optimised steps on real arrays.

use std::ops::Range;

use arrax_base::{
    Layout,
    kernel::{Draw, Kernel},
};
use smallvec::SmallVec;

use super::{
    optimize,
    recorder::Recording,
    results::{Owner, Ownership},
    step::{Access, Action, Graph, Role, Step},
};
use crate::{
    Array, DType, Result,
    array::{Meta, storage::Epoch},
    dispatch, ensure, error, profile,
    transform::context::Operating,
};

/// The kernels that a function comes down to, for arguments of given layouts.
pub struct Plan {
    pub(super) graph: Graph,
    /// Steps that each stand for a run of those in the graph, in order.
    sequences: Vec<(Range<usize>, Step)>,
    pub(super) captured: Vec<Array>,
    /// The results without data, which say whether each is a scalar and so on.
    results: Vec<Array>,
    ownership: Ownership,
    /// For each buffer, the last step that touches it. A result outlives them all.
    last_use: Vec<usize>,
    is_written: Vec<bool>,
}

/// The memory of a buffer in one call: some array over it, and where byte 0 lies in its storage.
#[derive(Clone)]
struct Bound {
    array: Array,
    shift: usize,
}

impl Bound {
    /// A stand-in lay at the start of its storage, where it could be viewed as any dtype.
    fn to(array: Array, widest: DType) -> Result<Self> {
        let shift = array.layout().span().start * array.dtype().size();
        let is_aligned = || {
            shift.is_multiple_of(widest.size())
                && array.storage().pointer().addr().is_multiple_of(widest.alignment())
        };
        ensure!(
            array.size() == 0 || is_aligned(),
            Value,
            "an array of {} at byte {shift} of its memory is not aligned for {widest}; copy first",
            array.dtype()
        );
        Ok(Self { array, shift })
    }

    fn layout(&self, access: &Access) -> Layout {
        access.layout.clone().with_offset(access.layout.offset() + self.shift / access.dtype.size())
    }

    fn view(&self, access: &Access) -> Array {
        self.array.view_as(self.layout(access), access.dtype, true)
    }
}

impl Plan {
    pub(super) fn new(mut recording: Recording) -> Self {
        optimize::all(&mut recording.graph);
        Self {
            sequences: optimize::host_sequences(&recording.graph),
            ..Self::unoptimized(recording)
        }
    }

    pub(super) fn unoptimized(recording: Recording) -> Self {
        let Recording { graph, captured, results, ownership, .. } = recording;
        let (mut last_use, mut is_written) =
            (vec![0; graph.buffers.len()], vec![false; graph.buffers.len()]);
        for (position, step) in graph.steps.iter().enumerate() {
            step.accesses().for_each(|access| last_use[access.buffer] = position);
            step.outputs.iter().for_each(|output| is_written[output.buffer] = true);
        }
        graph.results.iter().for_each(|result| last_use[result.buffer] = usize::MAX);
        Self { graph, sequences: Vec::new(), captured, results, ownership, last_use, is_written }
    }

    /// The shapes and dtypes of the results.
    pub(crate) fn results(&self) -> &[Array] {
        &self.results
    }

    /// Whether the plan writes to the memory of a captured array.
    pub(super) fn writes_captured(&self, position: usize) -> bool {
        let mut buffers = self.graph.buffers.iter().zip(&self.is_written);
        buffers.any(|(buffer, &is_written)| {
            is_written && matches!(buffer.role, Role::Captured(own) if own == position)
        })
    }

    /// Whether a captured array has since become or ceased to be a variable, or read-only.
    pub(super) fn is_outdated(&self, since: Epoch) -> bool {
        self.captured.iter().any(|array| array.storage().is_redefined_since(since))
    }

    /// Steps were fused on the understanding that nothing written goes by a second name.
    pub(super) fn suits(&self, arguments: &[Array]) -> bool {
        let mut spans: Vec<(Range<usize>, bool)> = Vec::new();
        let externals = || {
            self.graph.buffers.iter().zip(&self.is_written).filter_map(|(buffer, &is_written)| {
                match buffer.role {
                    Role::Argument(position) => Some((&arguments[position], is_written)),
                    Role::Captured(position) => Some((&self.captured[position], is_written)),
                    _ => None,
                }
            })
        };
        if !externals().any(|(_, is_written)| is_written) {
            return true;
        }
        spans
            .extend(externals().map(|(array, is_written)| (array.footprint().bytes(), is_written)));
        spans.sort_unstable_by_key(|(span, _)| span.start);
        let (mut read_end, mut written_end) = (0, 0);
        spans.into_iter().filter(|(span, _)| !span.is_empty()).all(|(span, is_written)| {
            let is_clear = span.start >= if is_written { read_end } else { written_end };
            read_end = read_end.max(span.end);
            written_end = if is_written { written_end.max(span.end) } else { written_end };
            is_clear
        })
    }

    pub(super) fn run(&self, arguments: &[Array]) -> Result<Vec<Array>> {
        self.run_with(arguments, &self.captured)
    }

    pub(super) fn run_with(&self, arguments: &[Array], captured: &[Array]) -> Result<Vec<Array>> {
        let mut call = Call {
            plan: self,
            arguments,
            captured,
            bound: vec![None; self.graph.buffers.len()],
            draws: Vec::new(),
        };
        // A profile times each kernel.
        let sequences = if profile::is_active() { &[] } else { &self.sequences[..] };
        let (mut sequences, mut position) = (sequences.iter().peekable(), 0);
        while let Some(step) = self.graph.steps.get(position) {
            let sequence = sequences.next_if(|(run, _)| run.start == position);
            let (end, step) = sequence.map_or((position + 1, step), |(run, all)| (run.end, all));
            call.take(position, step).map_err(|error| error.in_operator(step.operator))?;
            for access in step.accesses().filter(|access| self.last_use[access.buffer] < end) {
                call.bound[access.buffer] = None;
            }
            position = end;
        }
        call.results()
    }
}

struct Call<'a> {
    plan: &'a Plan,
    arguments: &'a [Array],
    captured: &'a [Array],
    bound: Vec<Option<Bound>>,
    draws: Vec<Draw>,
}

impl Call<'_> {
    fn take(&mut self, position: usize, step: &Step) -> Result<()> {
        let _timed = step.kernel().and_then(|kernel| Operating::step(kernel.as_kernel()));
        self.reuse_dying_input(position, step);
        let mut view = |access: &Access| Ok(self.bind(access.buffer)?.view(access));
        let arrays: SmallVec<[Array; 8]> = step.accesses().map(&mut view).collect::<Result<_>>()?;
        let (inputs, outputs) = arrays.split_at(step.inputs.len());
        match &step.action {
            Action::Kernel(kernel) => {
                let kernel = match kernel.as_kernel() {
                    Kernel::Random(distribution, token) => {
                        let draw = self.draws.get(token.number as usize);
                        Kernel::Random(
                            distribution,
                            *draw.ok_or_else(|| error!(Runtime, "a draw is out of reach"))?,
                        )
                    }
                    other => other,
                };
                dispatch::launch_unchecked(
                    kernel,
                    &inputs.iter().collect::<SmallVec<[_; 8]>>(),
                    outputs,
                )
            }
            Action::Draw(generator) => generator.advance().map(|draw| self.draws.push(draw)),
            Action::Deferred(_, action) => action(inputs, outputs),
        }
    }

    fn results(&mut self) -> Result<Vec<Array>> {
        let Plan { graph, results, ownership, .. } = self.plan;
        let owners = ownership.owners.iter().map(|owner| self.owner(owner));
        let owners = owners.collect::<Result<SmallVec<[Array; 4]>>>()?;
        let result =
            |((access, model), &(owner, is_whole)): ((&Access, &Array), &(usize, bool))| {
                if is_whole {
                    return Ok(owners[owner].clone());
                }
                let layout = self.bind(access.buffer)?.layout(access);
                Ok(owners[owner]
                    .view_as(layout, access.dtype, model.is_writable())
                    .flagged_like(model))
            };
        graph.results.iter().zip(results).zip(&ownership.results).map(result).collect()
    }

    fn owner(&mut self, owner: &Owner) -> Result<Array> {
        let (access, model, original) = match owner {
            Owner::Argument(position) => return Ok(self.arguments[*position].clone()),
            Owner::Elements { access, model, original } => (access, model, original),
        };
        let bound = self.bind(access.buffer)?;
        Ok(match original {
            Some(array) if std::ptr::eq(array.storage(), bound.array.storage()) => array.clone(),
            _ => bound
                .array
                .untracked_as(bound.layout(access), access.dtype, model.is_writable())
                .flagged_like(model),
        })
    }

    /// A map writes its result over an input that nothing else needs, whose lines are in cache.
    fn reuse_dying_input(&mut self, position: usize, step: &Step) {
        if !step.is_map() {
            return;
        }
        let (buffers, output) = (&self.plan.graph.buffers, &step.outputs[0]);
        let own = &buffers[output.buffer];
        let can_serve = |candidate: &&Access| {
            let buffer = &buffers[candidate.buffer];
            let mut reads = step.inputs.iter().filter(|input| input.buffer == candidate.buffer);
            buffer.is_local()
                && (buffer.bytes, buffer.device) == (own.bytes, own.device)
                && self.plan.last_use[candidate.buffer] == position
                && reads.all(|read| {
                    read.layout == output.layout && read.dtype.size() == output.dtype.size()
                })
        };
        if own.is_local()
            && self.bound[output.buffer].is_none()
            && let Some(input) = step.inputs.iter().find(can_serve)
        {
            self.bound[output.buffer] = self.bound[input.buffer].clone();
        }
    }

    fn bind(&mut self, buffer: usize) -> Result<&Bound> {
        let (plan, description) = (self.plan, &self.plan.graph.buffers[buffer]);
        let slot = &mut self.bound[buffer];
        if let Some(bound) = slot {
            return Ok(bound);
        }
        let array = match &description.role {
            Role::Argument(position) => self.arguments[*position].clone(),
            Role::Captured(position) => self.captured[*position].clone(),
            Role::Constant(values)
                if plan.is_written[buffer] || plan.last_use[buffer] == usize::MAX =>
            {
                values.copy()?
            }
            Role::Constant(values) => values.clone(),
            Role::Local => {
                Array::uninit(Meta::new(&[description.bytes], DType::UInt8, description.device)?)?
            }
        };
        Ok(slot.insert(Bound::to(array, description.widest)?))
    }
}
