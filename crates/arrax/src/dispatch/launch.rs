//! Hands kernels to devices. This is the only place where storage is locked for one.

use std::sync::OnceLock;

use arrax_base::kernel::{Expr, Kernel, Layer};
use arrax_cpu::Operand;
use smallvec::SmallVec;

use super::{Claim, fork, gpu, interrupt, observe};
use crate::{
    Array, Device, Result,
    array::{
        Meta,
        storage::{Origin, Storage},
    },
    autodiff::gate,
    ensure,
    jit::recorder,
    profile, sparse,
    transform::{checkpoint, nan},
};

/// Kernels that touch this many elements run through the [`Blocking`] hook.
pub(super) const LARGE_WORK: usize = 1 << 14;

/// Runs work that may take long. It must call its argument once, on the same thread.
pub type Blocking = fn(&mut (dyn FnMut() + Send));

static BLOCKING: OnceLock<Blocking> = OnceLock::new();

/// Sets, once, a hook around every large kernel, in which an interpreter can release its lock.
///
/// No lock of arrax is held when the hook is entered or when the work returns to it.
pub fn set_blocking_hook(hook: Blocking) {
    // Now, while the interpreter's lock keeps a fork from racing with it.
    fork::install_handlers();
    BLOCKING.get_or_init(|| hook);
}

/// Runs work that may take long, and that uses no array, through the [`Blocking`] hook.
pub(crate) fn blocking<R: Send>(mut work: impl FnMut() -> R + Send) -> R {
    let Some(hook) = BLOCKING.get() else { return work() };
    let mut outcome = None;
    hook(&mut || outcome = Some(work()));
    outcome.expect("the hook calls its argument")
}

/// Runs a kernel into new arrays that nothing else can see yet.
#[inline(always)]
pub(crate) fn launch(kernel: Kernel<'_>, inputs: &[&Array], outputs: &[Array]) -> Result<()> {
    run(kernel, inputs, outputs, false)
}

/// Runs a kernel into an existing array, as if it read all of its inputs first.
pub(crate) fn launch_into(kernel: Kernel<'_>, inputs: &[&Array], target: &Array) -> Result<()> {
    target.check_writable()?;
    gate::check_write(target)?;
    let is_clobbered = |input: &Array| {
        let is_foreign = |array: &Array| array.storage().origin() == Origin::Foreign;
        let is_same = std::ptr::eq(input.storage(), target.storage());
        if !is_same && !is_foreign(input) && !is_foreign(target) {
            return false;
        }
        let (read, written) = (input.footprint(), target.footprint());
        let is_in_place = || matches!(kernel, Kernel::Map(_)) && read.coincides(&written);
        // Traced memory has no address, and overlaps only itself.
        let has_address = input.storage().has_data() && target.storage().has_data();
        (has_address || is_same) && !is_in_place() && read.may_overlap(&written)
    };
    if let Some(position) = inputs.iter().position(|input| is_clobbered(input)) {
        let _claim = Claim::on(target);
        let copy = duplicate(inputs[position])?;
        let mut inputs = inputs.to_vec();
        inputs[position] = &copy;
        return launch_into(kernel, &inputs, target);
    }
    launch_unchecked(kernel, inputs, std::slice::from_ref(target))
}

/// Runs a kernel into existing arrays that are known to be writable and clear of its inputs.
pub(crate) fn launch_unchecked(
    kernel: Kernel<'_>,
    inputs: &[&Array],
    outputs: &[Array],
) -> Result<()> {
    for output in outputs {
        output.settle()?;
        output.storage().note_write();
    }
    run(kernel, inputs, outputs, true)
}

/// A copy that no transform sees, in which repeated elements are stored once.
pub(crate) fn duplicate(array: &Array) -> Result<Array> {
    let (dtype, distinct) = (array.dtype(), array.view(array.layout().clone().without_repeats()));
    let copy = [Array::uninit(Meta::like(&[&distinct], distinct.shape(), dtype, array.device())?)?];
    launch(Kernel::Map(&Expr::conversion(dtype, dtype)), &[&distinct], &copy)?;
    let [copy] = copy;
    let layout = copy.layout().broadcast_to(array.shape())?;
    Ok(copy.into_layout(layout))
}

#[inline(always)]
fn run(kernel: Kernel<'_>, inputs: &[&Array], outputs: &[Array], is_shared: bool) -> Result<()> {
    let is_plain = !observe::any()
        && !matches!(kernel, Kernel::Transfer)
        && inputs.iter().all(|input| input.storage().is_on_host())
        && outputs.iter().all(|output| output.storage().is_on_host());
    if is_plain {
        run_on_host(kernel, inputs, outputs, is_shared)
    } else {
        route(kernel, inputs, outputs, is_shared)
    }
}

#[inline(never)]
fn route(kernel: Kernel<'_>, inputs: &[&Array], outputs: &[Array], is_shared: bool) -> Result<()> {
    if sparse::any(inputs) {
        return sparse::with_dense(inputs, &|inputs| run(kernel, inputs, outputs, is_shared));
    }
    let device = outputs[0].device();
    for other in inputs.iter().map(|input| input.device()) {
        ensure!(
            other.mixes_with(device) || matches!(kernel, Kernel::Transfer),
            Value,
            "the arrays are on different devices, {device} and {other}"
        );
    }
    if device == Device::Meta {
        return Ok(());
    }
    if !observe::any() {
        return execute(kernel, inputs, outputs, is_shared);
    }
    checkpoint::note(kernel, inputs, outputs)?;
    if recorder::note(kernel, inputs, outputs)? {
        return Ok(());
    }
    nan::watch(kernel, inputs, outputs, || execute(kernel, inputs, outputs, is_shared))?;
    if profile::is_active() { device.wait() } else { Ok(()) }
}

pub(super) fn execute(
    kernel: Kernel<'_>,
    inputs: &[&Array],
    outputs: &[Array],
    is_shared: bool,
) -> Result<()> {
    if let Kernel::Transfer = kernel {
        interrupt::check()?;
        return gpu::transfer(inputs[0], outputs, is_shared);
    } else if let Some(gpu) = outputs[0].device().gpu()? {
        interrupt::count_kernel()?;
        return gpu::run(gpu, kernel, inputs, outputs, is_shared);
    }
    inputs.iter().copied().chain(outputs).try_for_each(|array| array.storage().data().map(drop))?;
    run_on_host(kernel, inputs, outputs, is_shared)
}

/// Every array must have its data on the host.
fn run_on_host(
    kernel: Kernel<'_>,
    inputs: &[&Array],
    outputs: &[Array],
    is_shared: bool,
) -> Result<()> {
    let operands: &[Operand<'_>] = match (inputs, outputs) {
        ([], [output]) => &[output.operand()],
        ([a], [output]) => &[a.operand(), output.operand()],
        ([a, b], [output]) => &[a.operand(), b.operand(), output.operand()],
        _ => {
            &inputs.iter().copied().chain(outputs).map(Array::operand).collect::<SmallVec<[_; 8]>>()
        }
    };
    let work = match kernel {
        Kernel::Map(_) => outputs[0].size(),
        _ => {
            let sizes = operands.iter().map(|operand| operand.layout.size());
            sizes.fold(kernel_work(kernel, inputs, outputs), usize::max)
        }
    };
    let (read, written) = operands.split_at(inputs.len());
    let execute = || {
        with_locks(inputs, if is_shared { outputs } else { &[] }, || {
            // SAFETY: each layout lies within its storage, which the arrays keep alive. The locks
            // keep other threads out, and `launch_into` has ruled out overlap. Shapes and dtypes
            // are as the kernel needs them, by the shape rule of the operator that chose it.
            unsafe { arrax_cpu::run(kernel, read, written) }
        })
    };
    if work >= LARGE_WORK {
        interrupt::check()?;
        return blocking(execute);
    }
    interrupt::count_kernel()?;
    execute()
}

impl Array {
    #[inline(always)]
    pub(super) fn operand(&self) -> Operand<'_> {
        Operand { data: self.storage().pointer(), dtype: self.dtype(), layout: self.layout() }
    }
}

/// The work of a kernel that does much more than touch each operand once.
#[inline]
fn kernel_work(kernel: Kernel<'_>, inputs: &[&Array], outputs: &[Array]) -> usize {
    match kernel {
        Kernel::Reduce(reduce) => reduce.shape.iter().product(),
        Kernel::Correlate { .. } => outputs[0].size().saturating_mul(inputs[1].size() / 16),
        Kernel::Convolution(_) => outputs[0].size().saturating_mul(inputs[1].size() / 16),
        Kernel::Linalg(_) => inputs[0].size().saturating_mul(16),
        Kernel::Pipeline(_) | Kernel::Layer(Layer::Attention { .. } | Layer::Recurrence(_)) => {
            LARGE_WORK
        }
        Kernel::Sequence(sequence) => {
            sequence.locals.iter().sum::<usize>() + sequence.calls.len() * (LARGE_WORK / 64)
        }
        Kernel::Matmul => {
            outputs[0].size().saturating_mul(inputs[0].shape()[inputs[0].ndim() - 1] / 16)
        }
        _ => 0,
    }
}

/// Runs `work` with the storages locked. Threads cannot deadlock: one that has to wait for a lock
/// takes them all in order of address, each once.
#[inline(always)]
pub(crate) fn with_locks<R>(read: &[&Array], written: &[Array], work: impl FnOnce() -> R) -> R {
    if written.len() <= 1 && read.len() <= 3 {
        let _running = fork::Running::enter();
        let target = written.first().map(Array::storage);
        let try_read = |at: usize| match read.get(at).map(|array| array.storage()) {
            Some(own) if !target.is_some_and(|target| std::ptr::eq(own, target)) => {
                own.lock.try_read().map(Some)
            }
            _ => Some(None),
        };
        if let Some(_writer) = target.map_or(Some(None), |own| own.lock.try_write().map(Some))
            && let Some(_first) = try_read(0)
            && let Some(_second) = try_read(1)
            && let Some(_third) = try_read(2)
            && !target.is_some_and(|own| own.claimant.is_another_thread())
        {
            return work();
        }
    }
    with_ordered_locks(read, written, work)
}

#[inline(never)]
fn with_ordered_locks<R>(read: &[&Array], written: &[Array], work: impl FnOnce() -> R) -> R {
    let mut wanted = SmallVec::<[(&Storage, bool); 4]>::new();
    written.iter().for_each(|array| wanted.push((array.storage(), true)));
    read.iter().for_each(|array| wanted.push((array.storage(), false)));
    wanted.sort_unstable_by_key(|&(storage, writes)| (std::ptr::from_ref(storage), !writes));
    wanted.dedup_by_key(|(storage, _)| std::ptr::from_ref(*storage));
    let mut claim = None;
    loop {
        let running = fork::Running::enter();
        let (mut readers, mut writers) = (SmallVec::<[_; 4]>::new(), SmallVec::<[_; 1]>::new());
        for &(storage, writes) in &wanted {
            if writes {
                writers.push(storage.lock.write())
            } else {
                readers.push(storage.lock.read())
            }
        }
        let is_claimed = |array: &&Array| array.storage().claimant.is_another_thread();
        let Some(claimed) = written.iter().find(is_claimed) else { return work() };
        // It waits for its own turn at the claim, with nothing held that the claimant may need.
        drop((readers, writers, running, claim.take()));
        claim = Some(Claim::on(claimed));
    }
}
