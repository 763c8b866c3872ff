//! Collects the kernels that a function launches, instead of running them.
//!
//! While a recorder is active, new arrays get no memory. It lies beneath every transform level,
//! so it sees a backward pass or a batch as it sees anything else.

mod constant;

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    sync::{Arc, Weak},
};

use arrax_base::{
    Layout,
    kernel::{Draw, Expr, Kernel, StoredKernel},
};

pub(crate) use self::constant::constant_value;
use super::{
    results::Ownership,
    scoped::replacing,
    step::{Access, Action, Buffer, Deferred, Graph, Role, Step},
    trace,
};
use crate::{
    Array, DType, Interruption, Result, Scalar,
    array::{
        Meta,
        snapshot::Watchers,
        storage::{Origin, Storage},
    },
    autodiff::{Restore, level::Moment},
    bail,
    dispatch::observe::{self, Observer},
    ensure, error,
    random::Generator,
    transform::checkpoint,
    transform::context,
};

thread_local!(static ACTIVE: RefCell<Option<Recorder>> = const { RefCell::new(None) });
thread_local!(static HAS_MET_SPARSE: Cell<bool> = const { Cell::new(false) });

struct Recorder {
    graph: Graph,
    began: Moment,
    /// The buffer that holds each storage's current contents. A weak handle reserves its address.
    current: HashMap<*const Storage, (Weak<Storage>, usize)>,
    captured: Vec<Array>,
    /// Puts back what recorded writes do to the cells of captured arrays.
    restores: HashMap<usize, Restore>,
    /// Snapshots of outside memory that are taken here, which must not mix with those outside.
    watchers: HashMap<*const Storage, (Weak<Storage>, Arc<Watchers>)>,
    /// The arguments that stand for numbers, by position. Reading one ties the plan to its value.
    numbers: HashMap<usize, Array>,
    pinned: Vec<usize>,
    draws: u64,
    is_recomputing: bool,
    _observer: Observer,
}

/// Whether kernels on this thread are being recorded.
#[inline]
pub(crate) fn is_active() -> bool {
    observe::any() && ACTIVE.with_borrow(Option::is_some)
}

#[inline]
fn with_active<R>(work: impl FnOnce(&mut Recorder) -> R) -> Option<R> {
    observe::any().then(|| ACTIVE.with_borrow_mut(|active| active.as_mut().map(work))).flatten()
}

/// What a function did with arrays like some arguments.
pub(super) struct Recording {
    pub graph: Graph,
    /// All the bytes of each storage from outside that it touched.
    pub captured: Vec<Array>,
    /// The results, without data.
    pub results: Vec<Array>,
    pub ownership: Ownership,
    /// The arguments whose values it depends on.
    pub pinned: Vec<usize>,
}

/// Calls `function` on stand-ins for the arguments.
pub(super) fn record<T>(
    arguments: &[Array],
    function: impl FnOnce(&[Array]) -> Result<(Vec<Array>, T)>,
) -> Result<(Recording, T)> {
    let mut recorder = Recorder {
        graph: Graph::default(),
        began: Moment::tick(),
        current: HashMap::new(),
        captured: Vec::new(),
        restores: HashMap::new(),
        watchers: HashMap::new(),
        numbers: HashMap::new(),
        pinned: Vec::new(),
        draws: 0,
        is_recomputing: false,
        _observer: Observer::new(),
    };
    let mut stand_ins = Vec::new();
    for (position, argument) in arguments.iter().enumerate() {
        let stand_in = argument.stand_in(Meta::of(argument).rebased());
        recorder.add_buffer(stand_in.shared_storage(), Role::Argument(position));
        if argument.is_weak() {
            recorder.numbers.insert(position, argument.clone());
        }
        stand_ins.push(stand_in);
    }
    let (outcome, recorder) =
        replacing(&ACTIVE, Some(recorder), || checkpoint::unlogged(|| function(&stand_ins)));
    let (results, extra) = outcome?;
    let mut recorder = recorder.expect("the recorder is put back by whatever sets it aside");
    recorder.graph.results = results.iter().map(|result| recorder.read(result)).collect();
    let ownership = Ownership::new(&results, &stand_ins, |owner| recorder.read(owner));
    let Recorder { graph, captured, pinned, .. } = recorder;
    let results = results.iter().map(|result| result.stand_in(Meta::of(result))).collect();
    Ok((Recording { graph, captured, results, ownership, pinned }, extra))
}

/// Notes a kernel if there is a recorder, and says whether there is.
pub(crate) fn note(kernel: Kernel<'_>, inputs: &[&Array], outputs: &[Array]) -> Result<bool> {
    if !is_active() {
        return Ok(false);
    }
    ensure!(
        !trace::is_active(),
        Runtime,
        "this operation{} cannot be traced by jit",
        observe::location()
    );
    with_active(|recorder| {
        let inputs = inputs.iter().map(|input| recorder.read(input)).collect();
        let replaces = !matches!(kernel, Kernel::Scatter { .. });
        let outputs = outputs.iter().map(|output| recorder.write(output, replaces)).collect();
        recorder.push(Action::Kernel(kernel.into()), inputs, outputs);
    });
    Ok(true)
}

/// Has `action` run at this point of every call, on the real arrays.
pub(crate) fn defer(
    description: String,
    inputs: &[Array],
    outputs: &[Array],
    action: Deferred,
) -> Result<()> {
    for output in outputs {
        output.settle()?;
    }
    with_active(|recorder| {
        let [inputs, outputs] = [inputs, outputs]
            .map(|arrays| arrays.iter().map(|array| recorder.read(array)).collect());
        recorder.push(Action::Deferred(description, action), inputs, outputs);
    });
    outputs.iter().for_each(|output| output.storage().note_outside_values());
    Ok(())
}

/// Refuses to hand out memory, which a plan would not read or write again.
pub(crate) fn check_inactive() -> Result<()> {
    if is_active() { Err(unreadable()) } else { Ok(()) }
}

/// Stops a recording that has come to a sparse array. The sizes of its parts depend on values and
/// change with writes, so no plan could hold them.
pub(crate) fn decline_sparse() -> Result<()> {
    if is_active() {
        HAS_MET_SPARSE.set(true);
        bail!(Runtime, "a function that uses sparse arrays is not fused");
    }
    Ok(())
}

/// What `compile` gives, or nothing if it came to a sparse array, even if that error was caught.
pub(super) fn unless_sparse<T>(compile: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
    let outer = HAS_MET_SPARSE.replace(false);
    let compiled = compile();
    let is_interrupted = compiled.as_ref().is_err_and(Interruption::is_cause_of);
    if HAS_MET_SPARSE.replace(outer) && !is_interrupted { Ok(None) } else { compiled.map(Some) }
}

/// Whether an array comes from outside the function that is being recorded.
pub(crate) fn is_captured(array: &Array) -> bool {
    with_active(|recorder| array.storage().born < recorder.began).unwrap_or(false)
}

/// Keeps an owner's place on the tape from being changed for good by a write that is only recorded.
pub(crate) fn protect(owner: &Array) {
    if is_captured(owner) {
        let new = || Restore::new(owner);
        with_active(|recorder| _ = recorder.restores.entry(owner.identity()).or_insert_with(new));
    }
}

/// A token for a draw that each call will take from the generator, if there is a recorder.
pub(crate) fn draw(generator: &Generator) -> Option<Draw> {
    with_active(|recorder| {
        recorder.push(Action::Draw(generator.clone()), Vec::new(), Vec::new());
        recorder.draws += 1;
        Draw { key: 0, number: recorder.draws - 1 }
    })
}

/// Marks the kernels of `work` as repeated on purpose.
pub(crate) fn recomputing<R>(work: impl FnOnce() -> R) -> R {
    let earlier = with_active(|recorder| std::mem::replace(&mut recorder.is_recomputing, true));
    let result = work();
    with_active(|recorder| recorder.is_recomputing = earlier.unwrap_or(false));
    result
}

/// The snapshots that were taken under this recorder, if there is one, of memory that is real or
/// belongs to a recorder further out.
#[inline]
pub(crate) fn watchers(storage: &Arc<Storage>) -> Option<Arc<Watchers>> {
    with_active(|recorder| {
        (storage.has_data() || storage.born < recorder.began).then(|| {
            let entry = recorder.watchers.entry(Arc::as_ptr(storage));
            entry.or_insert_with(|| (Arc::downgrade(storage), Arc::default())).1.clone()
        })
    })
    .flatten()
}

/// Runs `work` on real arrays, although a recorder may be active.
pub(crate) fn suspended<R>(work: impl FnOnce() -> R) -> R {
    if is_active() { replacing(&ACTIVE, None, work).0 } else { work() }
}

#[cold]
fn unreadable() -> crate::Error {
    error!(
        Runtime,
        "an array's values are needed{}, but under jit they are not known. To branch or loop on \
         them use npx.cond, npx.while_loop or where; in place of a shape that depends on them, \
         such as a mask's, use where; or do this outside the jitted function",
        observe::location()
    )
}

impl Recorder {
    fn push(&mut self, action: Action, inputs: Vec<Access>, outputs: Vec<Access>) {
        let (operator, is_recomputation) = (context::operator(), self.is_recomputing);
        self.graph.steps.push(Step { action, inputs, outputs, operator, is_recomputation });
    }

    fn add_buffer(&mut self, storage: &Arc<Storage>, role: Role) -> usize {
        let buffer = self.graph.buffers.len();
        let (bytes, device) = (storage.bytes, storage.device());
        self.graph.buffers.push(Buffer { role, bytes, device, widest: DType::UInt8 });
        self.current.insert(Arc::as_ptr(storage), (Arc::downgrade(storage), buffer));
        buffer
    }

    fn read(&mut self, array: &Array) -> Access {
        if array.is_sparse() {
            HAS_MET_SPARSE.set(true);
        }
        let (storage, dtype) = (array.shared_storage(), array.dtype());
        let known = self.current.get(&Arc::as_ptr(storage)).map(|&(_, buffer)| buffer);
        let buffer = known.unwrap_or_else(|| {
            let is_new = storage.born >= self.began && storage.origin() != Origin::Foreign;
            let role = match is_new {
                true if storage.has_data() => Role::Constant(array.all_bytes()),
                true if storage.holds_values() => Role::Local,
                _ => {
                    self.captured.push(array.all_bytes());
                    Role::Captured(self.captured.len() - 1)
                }
            };
            let is_zeroed = matches!(role, Role::Local) && storage.origin() == Origin::Zeros;
            let buffer = self.add_buffer(storage, role);
            if is_zeroed {
                let (mut zero, layout) = (
                    Expr::default(),
                    Layout::contiguous([storage.bytes / dtype.size()][..].into()),
                );
                zero.constant(Scalar::Int(0), dtype);
                self.push(
                    Action::Kernel(StoredKernel::Map(zero)),
                    Vec::new(),
                    vec![Access { buffer, dtype, layout }],
                );
            }
            buffer
        });
        let widest = &mut self.graph.buffers[buffer].widest;
        *widest = std::cmp::max_by_key(*widest, dtype, |dtype| dtype.size());
        Access { buffer, dtype, layout: array.layout().clone() }
    }

    /// Replacing all of a local starts a new buffer, so that most are written only once.
    fn write(&mut self, array: &Array, replaces: bool) -> Access {
        let mut access = self.read(array);
        let buffer = &self.graph.buffers[access.buffer];
        if replaces && !buffer.is_external() && access.covers(buffer) {
            access.buffer = self.add_buffer(array.shared_storage(), Role::Local);
        }
        access
    }
}
