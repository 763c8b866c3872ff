//! Runs kernels on GPUs, and moves bytes to and from them.

use arrax_base::kernel::{Expr, Kernel};
use arrax_cuda::Gpu;
use smallvec::SmallVec;

use super::launch::{blocking, execute, with_locks};
use crate::{
    Array, Device, Result,
    array::{Meta, storage::Storage},
};

/// An address in the memory of a GPU, or else of the host.
#[derive(Clone, Copy)]
struct Location {
    gpu: Option<&'static Gpu>,
    address: usize,
}

impl Location {
    fn new(storage: &Storage, byte: usize) -> Result<Self> {
        let address = storage.data()?.expose_provenance() + byte;
        Ok(Self { gpu: storage.device().gpu()?, address })
    }

    /// # Safety
    ///
    /// Both must have that many bytes, which nothing else may write to, and must not overlap.
    unsafe fn copy_from(self, source: Self, bytes: usize) -> Result<()> {
        let [to, from] = [self, source].map(|own| own.address);
        let host = std::ptr::with_exposed_provenance_mut::<u8>;
        // SAFETY: the contract is the same.
        unsafe {
            match (self.gpu, source.gpu) {
                _ if bytes == 0 => {}
                (Some(gpu), None) => gpu.upload(to as u64, host(from), bytes)?,
                (None, Some(gpu)) => gpu.download(host(to), from as u64, bytes)?,
                (Some(gpu), Some(peer)) => {
                    gpu.copy_from_peer(to as u64, (peer, from as u64), bytes)?
                }
                (None, None) => host(to).copy_from_nonoverlapping(host(from), bytes),
            }
        }
        Ok(())
    }
}

/// Copies all that lies from an array's lowest element to its highest. The other has its strides.
///
/// # Safety
///
/// The storages must be locked, or new, and distinct.
unsafe fn copy_span(source: &Array, target: &Array) -> Result<()> {
    let size = source.dtype().size();
    let lowest = |array: &Array| Location::new(array.storage(), array.layout().span().start * size);
    // SAFETY: each layout lies within its storage.
    unsafe { lowest(target)?.copy_from(lowest(source)?, source.layout().span().len() * size) }
}

/// Runs [`Kernel::Transfer`].
pub(super) fn transfer(source: &Array, outputs: &[Array], is_shared: bool) -> Result<()> {
    let (target, dtype) = (&outputs[0], source.dtype());
    let lies_alike =
        |(own, other): ((usize, isize), (usize, isize))| own.0 == 1 || own.1 == other.1;
    if source.layout().axes().zip(target.layout().axes()).all(lies_alike) {
        let written = if is_shared { outputs } else { &[] };
        // SAFETY: the storages are locked, and on different devices.
        let copy = || unsafe { copy_span(source, target) };
        return blocking(|| with_locks(&[source], written, copy));
    }
    let packed = [Array::uninit(Meta { device: source.device(), ..Meta::of(target).rebased() })?];
    execute(Kernel::Map(&Expr::conversion(dtype, dtype)), &[source], &packed, false)?;
    transfer(&packed[0], outputs, is_shared)
}

/// Queues a kernel. Even that can take long, for a compiler or a check of indices.
pub(super) fn run(
    gpu: &'static Gpu,
    kernel: Kernel<'_>,
    inputs: &[&Array],
    outputs: &[Array],
    is_shared: bool,
) -> Result<()> {
    let written = if is_shared { outputs } else { &[] };
    if !arrax_cuda::is_native(kernel) {
        return through_host(kernel, inputs, outputs, written);
    }
    let operand = |array: &Array| {
        let (address, layout) = (array.storage().data()?.addr() as u64, array.layout().clone());
        Ok(arrax_cuda::Operand { address, dtype: array.dtype(), layout })
    };
    let operands = inputs.iter().copied().chain(outputs).map(operand);
    let operands: SmallVec<[_; 4]> = operands.collect::<Result<_>>()?;
    let (read, filled) = operands.split_at(inputs.len());
    // SAFETY: as for the CPU. The locks need last only while the kernel is queued, since every later
    // use of the memory is queued behind it.
    blocking(|| with_locks(inputs, written, || unsafe { gpu.run(kernel, read, filled) }))
}

/// Runs any kernel on copies of its operands. It may read its outputs, or leave gaps in them.
fn through_host(
    kernel: Kernel<'_>,
    inputs: &[&Array],
    outputs: &[Array],
    written: &[Array],
) -> Result<()> {
    let all = || inputs.iter().copied().chain(outputs);
    let on_host = |array| Array::uninit(Meta { device: Device::Cpu, ..Meta::of(array).rebased() });
    let copies: Vec<_> = all().map(on_host).collect::<Result<_>>()?;
    let operands: Vec<_> = copies.iter().map(Array::operand).collect();
    let (read, filled) = operands.split_at(inputs.len());
    // SAFETY: the copies are new and have the operands' layouts, and the operands are locked.
    let work = || unsafe {
        all().zip(&copies).try_for_each(|(array, copy)| copy_span(array, copy))?;
        arrax_cpu::run(kernel, read, filled)?;
        outputs.iter().zip(&copies[inputs.len()..]).try_for_each(|(own, copy)| copy_span(copy, own))
    };
    blocking(|| with_locks(inputs, written, work))
}
