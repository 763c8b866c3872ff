//! Runs a sequence of kernels, and replays it as a CUDA graph when the same memory comes round.
//!
//! A graph fixes its addresses. Those of the operands are its key. Its scratch memory is not kept
//! for it: with one stream it may use any memory that is free when it is launched. The allocator is
//! deterministic, so the steps of a loop soon meet the same few keys, with the same memory free.

use std::{collections::VecDeque, ops::Range};

use arrax_base::{
    Result,
    kernel::{Home, Place, Sequence},
};
use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::{
    Allocation, Gpu, Operand,
    api::{
        Handle,
        driver::{CAPTURE_MODE_RELAXED, call},
    },
    gpu::Current,
    is_forked, kernels,
    session::Session,
};

/// The most graphs, and keys that await a second sighting, that a sequence keeps.
const KEPT: usize = 8;
/// A capture costs several runs, so each has to be earned by this many, bar the first few.
const RUNS_PER_CAPTURE: usize = 16;

#[derive(PartialEq)]
struct Key {
    addresses: Vec<u64>,
    allows_tf32: bool,
}

struct Graph {
    gpu: &'static Gpu,
    executable: Handle,
    key: Key,
    scratch: Vec<Range<u64>>,
}

impl Drop for Graph {
    fn drop(&mut self) {
        if !is_forked() {
            let _current = Current::enter(self.gpu.driver, self.gpu.context);
            // SAFETY: nothing else has the graph. If it is running, the driver frees it afterwards.
            unsafe { (self.gpu.driver.api.cuGraphExecDestroy)(self.executable) };
        }
    }
}

#[derive(Default)]
struct History {
    graphs: VecDeque<Graph>,
    sightings: VecDeque<Key>,
    runs: usize,
    captures: usize,
}

pub(crate) fn run(
    session: &mut Session,
    sequence: &Sequence,
    inputs: &[Operand],
    outputs: &[Operand],
) -> Result<()> {
    let mut history = sequence.memo.get(Mutex::<History>::default).lock();
    let addresses = inputs.iter().chain(outputs).map(Operand::first).collect();
    let key = Key { addresses, allows_tf32: crate::allows_tf32() };
    let queue = |session: &mut Session| one_by_one(session, sequence, inputs, outputs);
    history.runs += 1;

    let is_ready = |graph: &Graph| graph.key == key && session.gpu.heap.are_free(&graph.scratch);
    let known = history.graphs.iter().position(is_ready);
    let graph = match known.and_then(|position| history.graphs.remove(position)) {
        Some(graph) => graph,
        None if history.sightings.contains(&key)
            && history.captures < KEPT + history.runs / RUNS_PER_CAPTURE =>
        {
            history.captures += 1;
            // Nothing runs during a capture, so after a failure the kernels can still be queued.
            let Ok(graph) = capture(session, key, queue) else { return queue(session) };
            graph
        }
        None => {
            history.sightings.truncate(KEPT - 1);
            history.sightings.push_front(key);
            return queue(session);
        }
    };
    // SAFETY: the graph's operands are the caller's. Its scratch memory was free while this `Session`
    // held the GPU, so whoever takes that next queues their work later.
    let launched =
        unsafe { call!(session.driver(), cuGraphLaunch(graph.executable, session.stream)) };
    history.graphs.truncate(KEPT - 1);
    history.graphs.push_front(graph);
    launched
}

fn capture(
    session: &mut Session,
    key: Key,
    queue: impl FnOnce(&mut Session) -> Result<()>,
) -> Result<Graph> {
    let (gpu, driver) = (session.gpu, session.driver());
    // SAFETY: the stream is idle. The relaxed mode lets this thread and others allocate meanwhile.
    unsafe { call!(driver, cuStreamBeginCapture_v2(gpu.capture_stream, CAPTURE_MODE_RELAXED)) }?;
    (session.stream, session.scratch_log) = (gpu.capture_stream, Some(Vec::new()));
    let queued = queue(session);
    session.stream = gpu.stream;
    let mut scratch = session.scratch_log.take().unwrap_or_default();
    scratch.sort_unstable_by_key(|bytes| (bytes.start, bytes.end));
    scratch.dedup_by(|next, merged| {
        let overlaps = next.start < merged.end;
        merged.end = if overlaps { merged.end.max(next.end) } else { merged.end };
        overlaps
    });

    let [mut graph, mut executable] = [Handle::NULL; 2];
    // SAFETY: the pointers are to live variables, and an executable does not need its graph.
    unsafe {
        call!(driver, cuStreamEndCapture(gpu.capture_stream, &raw mut graph))?;
        let built = queued.and_then(|()| {
            call!(driver, cuGraphInstantiateWithFlags(&raw mut executable, graph, 0))
        });
        (driver.api.cuGraphDestroy)(graph);
        built.map(|()| Graph { gpu, executable, key, scratch })
    }
}

/// Each local has memory from its first use to its last.
fn one_by_one(
    session: &mut Session,
    sequence: &Sequence,
    inputs: &[Operand],
    outputs: &[Operand],
) -> Result<()> {
    let mut locals: Vec<Option<Allocation>> = sequence.locals.iter().map(|_| None).collect();
    for call in &sequence.calls {
        let mut operand = |place: &Place| {
            let address = match place.home {
                Home::Input(position) => inputs[position].first(),
                Home::Output(position) => outputs[position].first(),
                Home::Local(position) => match &mut locals[position] {
                    Some(memory) => memory.address(),
                    slot => slot.insert(session.scratch(sequence.locals[position])?).address(),
                },
            };
            Ok(Operand { address, dtype: place.dtype, layout: place.layout.clone() })
        };
        let operands = call.inputs.iter().chain(&call.outputs).map(&mut operand);
        let operands: SmallVec<[_; 8]> = operands.collect::<Result<_>>()?;
        let (read, written) = operands.split_at(call.inputs.len());
        kernels::run(session, call.kernel.as_kernel(), read, written)?;
        call.spent.iter().for_each(|&position| locals[position] = None);
    }
    Ok(())
}
