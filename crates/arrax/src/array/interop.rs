//! Sharing memory with other libraries, in both directions.

use arrax_base::{Layout, Shape, Strides, Tuple, layout::byte_count};

use super::storage::Storage;
use crate::{Array, DType, Device, Result, ensure, error, jit::recorder};

/// Keeps an array's memory valid for code outside arrax.
///
/// Writes through a loan are not recorded for gradients. While one lasts, values that a backward
/// pass will need are copied when they are recorded.
pub struct Loan {
    array: Array,
    first: usize,
}

impl Loan {
    /// The shape, strides and dtype of what is lent.
    pub fn array(&self) -> &Array {
        &self.array
    }

    /// The address of the element whose indices are all zero.
    pub fn as_ptr(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.first)
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        await_other_libraries(self.array.device());
        self.array.storage().watchers.end_loan();
    }
}

/// Memory that changes hands may be reused at once, while work on any stream still uses it.
fn await_other_libraries(device: Device) {
    if let Ok(Some(gpu)) = device.gpu() {
        // A GPU that has failed says so again at its next use.
        _ = gpu.wait_for_every_stream();
    }
}

/// Keeps another library's memory on a device.
struct Borrowed<T> {
    device: Device,
    _owner: T,
}

impl<T> Drop for Borrowed<T> {
    fn drop(&mut self) {
        await_other_libraries(self.device);
    }
}

impl Array {
    /// Whether an operation on the array would be recorded, or seen by another transform.
    /// Code outside arrax that computes with such an array cuts its gradient.
    pub fn is_transformed(&self) -> bool {
        match self.stored() {
            Some(parts) => parts.values.is_transformed(),
            None => crate::dispatch::is_transformed(&[self]),
        }
    }

    /// Lends the array's memory, which never moves and must be the host's.
    pub fn lend(&self) -> Result<Loan> {
        let device = self.device();
        let is_gpu = matches!(device, Device::Cuda(_));
        ensure!(!is_gpu, Type, "the host cannot reach memory on {device}; copy to the CPU first");
        self.lend_on_its_device()
    }

    /// As [`Self::lend`], on any device. On a GPU, work on the memory may still be queued.
    pub fn lend_on_its_device(&self) -> Result<Loan> {
        recorder::check_inactive()?;
        let first =
            self.storage().data()?.wrapping_add(self.layout().offset() * self.dtype().size());
        self.storage().watchers.start_loan();
        let loan = Loan { array: self.untracked(), first: first.expose_provenance() };
        self.storage().note_outside_values();
        self.settle_all()?;
        Ok(loan)
    }

    /// An array over host memory that `owner` keeps valid. `first` is the element whose indices
    /// are all zero, and `strides` count elements.
    ///
    /// # Safety
    ///
    /// Until `owner` is dropped, on any thread, every element must be initialised and readable,
    /// and writable too if `is_writable`. Nothing else may write to one while a kernel uses it.
    pub unsafe fn from_foreign(
        first: *mut u8,
        shape: &[usize],
        strides: &[isize],
        dtype: DType,
        is_writable: bool,
        owner: impl Send + Sync + 'static,
    ) -> Result<Self> {
        // SAFETY: the contract is the same.
        unsafe {
            Self::from_foreign_on(Device::Cpu, first, shape, strides, dtype, is_writable, owner)
        }
    }

    /// As [`Self::from_foreign`], for memory on any device.
    ///
    /// # Safety
    ///
    /// As there. On a GPU, other work on the memory must be in order with [its stream](crate::Gpu).
    pub unsafe fn from_foreign_on(
        device: Device,
        first: *mut u8,
        shape: &[usize],
        strides: &[isize],
        dtype: DType,
        is_writable: bool,
        owner: impl Send + Sync + 'static,
    ) -> Result<Self> {
        device.gpu()?;
        let is_empty = byte_count(shape, dtype)? == 0;
        ensure!(
            is_empty || first.addr().is_multiple_of(dtype.alignment()),
            Value,
            "address {first:?} is not aligned for {dtype}"
        );
        let layout = if is_empty {
            Layout::contiguous(Shape::from_slice(shape))
        } else {
            layout_from_lowest(shape, strides, dtype).ok_or_else(|| {
                error!(Value, "strides {} do not fit shape {}", Tuple(strides), Tuple(shape))
            })?
        };
        let data = first.wrapping_sub(layout.offset() * dtype.size());
        // A recorded function may have made this memory, and its plan would not make it afresh.
        let is_writable = is_writable && !layout.may_repeat_elements() && !recorder::is_active();
        let owner = Box::new(Borrowed { device, _owner: owner });
        let storage = Storage::foreign(device, data, layout.span().end * dtype.size(), owner);
        Ok(Self::owning(storage, layout, dtype, is_writable))
    }
}

/// The layout whose lowest element is at position 0, unless its span overflows.
fn layout_from_lowest(shape: &[usize], strides: &[isize], dtype: DType) -> Option<Layout> {
    let (mut below, mut span) = (0_usize, 1_usize);
    for (&extent, &stride) in shape.iter().zip(strides) {
        let reach = (extent - 1).checked_mul(stride.unsigned_abs())?;
        span = span.checked_add(reach)?;
        below += if stride < 0 { reach } else { 0 };
    }
    isize::try_from(span.checked_mul(dtype.size())?).ok()?;
    let layout = || Layout::new(Shape::from_slice(shape), Strides::from_slice(strides), below);
    (shape.len() == strides.len()).then(layout)
}
