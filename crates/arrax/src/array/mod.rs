//! The array: a layout and a dtype over shared storage.

mod arithmetic;
mod element;
mod host;
mod interop;
mod meta;
#[cfg(feature = "ndarray")]
mod ndarray;
mod nested;
pub(crate) mod print;
mod room;
pub(crate) mod snapshot;
pub(crate) mod storage;

use std::sync::{
    Arc, Weak,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use arrax_base::{Layout, layout::Footprint};

use self::storage::{Origin, Storage};
pub use self::{interop::Loan, nested::Nested};
pub(crate) use self::{
    meta::Meta,
    room::{check_room, reserve, views},
};
use crate::{DType, Device, Result, autodiff::Cell, ensure, error, jit::recorder, sparse::Parts};

/// An n-dimensional array with NumPy's meaning.
///
/// An `Array` is a handle, like a Python reference: a clone is the same array, and writes need
/// only `&self`. Any thread may read or write it, and each kernel locks what it touches.
/// [`copy`](Self::copy) makes a new array.
///
/// ```
/// # use arrax::prelude::*;
/// let x = array![[1, 2], [3, 4]];
/// let (same, copy) = (x.clone(), x.copy()?);
/// x.set(s![0], 0)?;
/// assert_eq!((same, copy), (array![[0, 0], [3, 4]], array![[1, 2], [3, 4]]));
/// # Ok::<(), arrax::Error>(())
/// ```
#[derive(Clone)]
pub struct Array(Arc<Inner>);

struct Inner {
    layout: Layout,
    dtype: DType,
    is_writable: bool,
    /// Set while the program forbids writes that the memory would allow.
    is_frozen: AtomicBool,
    is_scalar: bool,
    /// Whether it is a view of a scalar, or of such a view.
    is_of_scalar: bool,
    /// Whether it stands for a Python float, and promotes as one.
    is_weak: bool,
    storage: Arc<Storage>,
    /// The array that this is a view of, whose cell it shares until it gets one of its own.
    base: Option<Array>,
    cell: Cell,
}

/// A handle that does not keep its array alive.
pub(crate) struct WeakArray(Weak<Inner>);

impl WeakArray {
    pub(crate) fn upgrade(&self) -> Option<Array> {
        self.0.upgrade().map(Array)
    }
}

impl Array {
    /// The extent of each axis.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        self.0.layout.shape()
    }

    /// The number of axes.
    #[inline]
    pub fn ndim(&self) -> usize {
        self.0.layout.rank()
    }

    /// The number of elements.
    #[inline]
    pub fn size(&self) -> usize {
        self.0.layout.size()
    }

    /// The type of the elements.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.0.dtype
    }

    /// Where the elements live.
    #[inline]
    pub fn device(&self) -> Device {
        self.0.storage.device()
    }

    /// Where the elements lie in storage.
    #[inline]
    pub fn layout(&self) -> &Layout {
        &self.0.layout
    }

    /// False for broadcast views and for read-only memory from elsewhere.
    #[inline]
    pub fn is_writable(&self) -> bool {
        self.0.is_writable && !self.0.is_frozen.load(Relaxed)
    }

    /// Forbids writes through this array and views that are taken of it later, or allows them again.
    pub fn set_writable(&self, is_writable: bool) -> Result<()> {
        ensure!(
            self.0.is_writable || !is_writable,
            Value,
            "the array was read-only from the start"
        );
        self.0.is_frozen.store(!is_writable, Relaxed);
        self.storage().note_redefinition();
        Ok(())
    }

    /// Whether NumPy would have a scalar here: a full reduction, or an element that was read.
    #[inline]
    pub fn is_scalar(&self) -> bool {
        self.0.is_scalar
    }

    /// Whether a write to this view would change a scalar.
    #[inline]
    pub(crate) fn exposes_scalar(&self) -> bool {
        self.0.is_of_scalar && !self.0.is_scalar && self.0.is_writable
    }

    /// Whether the array stands for a number that has no dtype of its own, as a float does that is
    /// passed to a jitted function in Python.
    #[inline]
    pub fn is_weak(&self) -> bool {
        self.0.is_weak
    }

    /// For a weak array, a number that promotes as it does.
    #[inline]
    pub fn weak_zero(&self) -> Option<crate::Scalar> {
        self.is_weak()
            .then(|| crate::Scalar::from_bytes(&[0; 16][..self.dtype().size()], self.dtype()))
    }

    /// The array that this one is a view of.
    #[inline]
    pub fn base(&self) -> Option<&Self> {
        self.0.base.as_ref()
    }

    /// Whether both handles are the same array.
    #[inline]
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// A number that no other living array has.
    pub(crate) fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// Checks an axis, which counts from the end if negative.
    #[inline]
    pub fn axis(&self, axis: isize) -> Result<usize> {
        normalize_axis(axis, self.ndim())
    }

    /// Waits until no kernel is writing to the array.
    pub fn wait_to_read(&self) -> Result<()> {
        drop(self.0.storage.lock.read());
        self.device().wait()
    }

    /// Waits until no kernel is reading from or writing to the array.
    pub fn wait_to_write(&self) -> Result<()> {
        drop(self.0.storage.lock.write());
        self.device().wait()
    }

    /// A new array whose elements are unspecified until a kernel fills them.
    #[inline(always)]
    pub(crate) fn uninit(meta: Meta) -> Result<Self> {
        let storage = Storage::allocate(meta.device, meta.bytes(), Origin::Unset)?;
        Ok(Self::owning(storage, meta.layout, meta.dtype, true))
    }

    /// A new array of zeros.
    pub(crate) fn zeroed(meta: Meta) -> Result<Self> {
        let storage = Storage::allocate(meta.device, meta.bytes(), Origin::Zeros)?;
        Ok(Self::owning(storage, meta.layout, meta.dtype, true))
    }

    /// An array that stands for values which its cell holds, and has none of its own.
    pub(crate) fn placeholder(meta: Meta, is_writable: bool) -> Self {
        Self::owning(Storage::absent(meta.device), meta.layout, meta.dtype, is_writable)
    }

    /// A new array over sparse storage.
    pub(crate) fn over_parts(meta: Meta, parts: Parts) -> Self {
        Self::owning(Storage::sparse(parts, meta.bytes()), meta.layout, meta.dtype, true)
    }

    #[inline(always)]
    fn owning(storage: Arc<Storage>, layout: Layout, dtype: DType, is_writable: bool) -> Self {
        Self::from_parts(storage, None, Cell::default(), layout, dtype, is_writable, false)
    }

    #[inline(always)]
    fn from_parts(
        storage: Arc<Storage>,
        base: Option<Self>,
        cell: Cell,
        layout: Layout,
        dtype: DType,
        is_writable: bool,
        is_of_scalar: bool,
    ) -> Self {
        Self(shared(|| Inner {
            layout,
            dtype,
            is_writable,
            is_frozen: false.into(),
            is_scalar: false,
            is_of_scalar,
            is_weak: false,
            storage,
            base,
            cell,
        }))
    }

    /// The same memory under a new identity, which no transform knows anything about.
    pub(crate) fn untracked(&self) -> Self {
        self.untracked_as(self.layout().clone(), self.dtype(), self.is_writable())
    }

    /// An array over some of the same storage that is nobody's view.
    pub(crate) fn untracked_as(&self, layout: Layout, dtype: DType, is_writable: bool) -> Self {
        Self::owning(self.0.storage.clone(), layout, dtype, is_writable)
    }

    /// A view. The layout must name only elements of this array's owner, each at most once.
    #[inline(always)]
    pub(crate) fn view(&self, layout: Layout) -> Self {
        self.view_as(layout, self.dtype(), self.is_writable())
    }

    /// A view that may name an element twice, and is then read-only.
    pub(crate) fn repeating_view(&self, layout: Layout) -> Self {
        let is_writable = self.is_writable() && !layout.may_repeat_elements();
        self.view_as(layout, self.dtype(), is_writable)
    }

    /// A view whose layout counts in elements of `dtype`.
    #[inline(always)]
    pub(crate) fn view_as(&self, layout: Layout, dtype: DType, is_writable: bool) -> Self {
        let (storage, owner) = (self.0.storage.clone(), self.owner());
        let (base, cell) = (Some(owner.clone()), Cell::for_view_of(&owner.0.cell));
        let is_of_scalar = self.0.is_scalar | self.0.is_of_scalar;
        Self::from_parts(storage, base, cell, layout, dtype, is_writable, is_of_scalar)
    }

    /// Another layout of all the same elements, which costs no view if nobody else has the array.
    #[inline]
    pub(crate) fn into_layout(mut self, layout: Layout) -> Self {
        match Arc::get_mut(&mut self.0) {
            Some(inner) if inner.cell.is_empty() => {
                (inner.layout, inner.is_scalar) = (layout, false);
                self
            }
            _ => self.view(layout),
        }
    }

    /// The array itself if nothing else can reach its memory, and otherwise a copy.
    pub(crate) fn into_exclusive(self) -> Result<Self> {
        let chain = || std::iter::successors(Some(&self), |array| array.base());
        let is_alone = |array: &Self| Arc::strong_count(&array.0) == 1 && array.cell().is_empty();
        let is_exclusive = chain().all(is_alone)
            && Arc::strong_count(&self.0.storage) == chain().count()
            && self.is_writable()
            && self.storage().origin() != Origin::Foreign;
        if is_exclusive { Ok(self) } else { self.copy() }
    }

    /// Marks a new result as a scalar if it has no axes.
    #[inline]
    pub(crate) fn into_scalar(mut self) -> Self {
        if self.ndim() == 0
            && let Some(inner) = Arc::get_mut(&mut self.0)
        {
            inner.is_scalar = true;
        }
        self
    }

    /// Marks a new array as standing for a number.
    pub(crate) fn into_weak(mut self) -> Self {
        if let Some(inner) = Arc::get_mut(&mut self.0) {
            (inner.is_scalar, inner.is_weak) = (true, true);
        }
        self
    }

    /// The same value with a dtype of its own.
    #[inline]
    pub(crate) fn into_strong(self) -> Self {
        if self.is_weak() { self.view(self.layout().clone()) } else { self }
    }

    /// Marks a new array as a scalar, or a number, if `model` is one.
    pub(crate) fn flagged_like(self, model: &Self) -> Self {
        match (model.is_weak(), model.is_scalar()) {
            (true, _) => self.into_weak(),
            (_, true) => self.into_scalar(),
            _ => self,
        }
    }

    /// An array with this one's flags, whose memory each call of a plan will provide.
    pub(crate) fn stand_in(&self, meta: Meta) -> Self {
        let storage = Storage::traced(meta.device, meta.bytes(), Origin::Values);
        Self::owning(storage, meta.layout, meta.dtype, self.is_writable()).flagged_like(self)
    }

    /// Every byte of the storage.
    pub(crate) fn all_bytes(&self) -> Self {
        let layout = Layout::contiguous([self.storage().bytes][..].into());
        self.untracked_as(layout, DType::UInt8, true)
    }

    #[inline]
    pub(crate) fn shared_storage(&self) -> &Arc<Storage> {
        &self.0.storage
    }

    /// The array whose cell holds what transforms know about these elements.
    #[inline]
    pub(crate) fn owner(&self) -> &Self {
        match &self.0.base {
            Some(base) if !self.0.cell.is_independent() => base,
            _ => self,
        }
    }

    /// This array's own cell, which is in use only if it is its own [owner](Self::owner).
    #[inline]
    pub(crate) fn cell(&self) -> &Cell {
        &self.0.cell
    }

    #[inline]
    pub(crate) fn storage(&self) -> &Storage {
        &self.0.storage
    }

    pub(crate) fn downgrade(&self) -> WeakArray {
        WeakArray(Arc::downgrade(&self.0))
    }

    #[inline]
    pub(crate) fn footprint(&self) -> Footprint<'_> {
        let address = self.storage().pointer().addr();
        Footprint { address, item_size: self.dtype().size(), layout: self.layout() }
    }

    #[inline]
    pub(crate) fn check_writable(&self) -> Result<()> {
        if self.is_writable() {
            return Ok(());
        }
        ensure!(
            self.storage().origin() != Origin::Foreign || !recorder::is_active(),
            Value,
            "the destination is another library's memory, and read-only here. Under jit, write to \
             a copy, or call asarray on it outside the function"
        );
        Err(error!(Value, "the destination is read-only"))
    }
}

/// As `Arc::new`, but allocating first lets the value be built in place, not copied from the stack.
#[inline(always)]
fn shared<T>(value: impl FnOnce() -> T) -> Arc<T> {
    let place = Arc::<T>::new_uninit();
    // SAFETY: nothing else can reach the place, which is written before it is taken as a `T`.
    unsafe {
        Arc::as_ptr(&place).cast_mut().cast::<T>().write(value());
        place.assume_init()
    }
}

/// Checks an axis of an array with `rank` axes.
#[inline]
pub(crate) fn normalize_axis(axis: isize, rank: usize) -> Result<usize> {
    wrap_index(axis, rank).ok_or_else(|| {
        error!(Axis, "axis {axis} is out of bounds for an array of dimension {rank}")
    })
}

/// An index that counts from the end if negative, unless it is out of range.
#[inline]
pub(crate) fn wrap_index(index: isize, extent: usize) -> Option<usize> {
    let wrapped = if index < 0 { extent.wrapping_add_signed(index) } else { index as usize };
    (wrapped < extent).then_some(wrapped)
}
