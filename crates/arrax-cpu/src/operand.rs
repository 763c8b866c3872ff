use std::{mem::MaybeUninit, ptr::NonNull};

use arrax_base::{DType, Layout};

/// A strided array in host memory, as a kernel sees it.
#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    /// The address of position 0 of the layout.
    pub data: *mut u8,
    /// The dtype of the elements. A boolean is a byte, and any but zero is true.
    pub dtype: DType,
    /// Where the elements lie.
    pub layout: &'a Layout,
}

// SAFETY: an operand only describes memory. Every access through it is unsafe by itself.
unsafe impl Send for Operand<'_> {}
// SAFETY: as above.
unsafe impl Sync for Operand<'_> {}

impl<'a> Operand<'a> {
    /// The address of the element whose indices are all zero.
    #[inline]
    pub(crate) fn first(&self) -> *mut u8 {
        self.data.wrapping_add(self.layout.offset() * self.dtype.size())
    }

    /// The bytes of a row-major operand, as items of `T`.
    ///
    /// # Safety
    ///
    /// They must be such items, aligned, and readable for `'a`.
    #[inline]
    pub(crate) unsafe fn as_slice<T>(&self) -> &'a [T] {
        // SAFETY: as the caller promises.
        unsafe { &*self.items() }
    }

    /// The bytes of a row-major operand, as room for items of `T`.
    ///
    /// # Safety
    ///
    /// They must be aligned and writable, and used in no other way while the result lives.
    #[inline]
    pub(crate) unsafe fn as_uninit<T>(&self) -> &'a mut [MaybeUninit<T>] {
        // SAFETY: as the caller promises.
        unsafe { &mut *self.items() }
    }

    #[inline]
    fn items<T>(&self) -> *mut [T] {
        assert!(self.layout.is_contiguous());
        let len = self.layout.size() * self.dtype.size() / size_of::<T>();
        let first = if len == 0 { NonNull::dangling().as_ptr() } else { self.first().cast() };
        std::ptr::slice_from_raw_parts_mut(first, len)
    }

    /// The address of the `index`th place along some axes, the fastest first, and 0 along the rest.
    #[inline]
    pub(crate) fn at_nth(&self, axes: impl Iterator<Item = usize>, mut index: usize) -> *mut u8 {
        let (shape, strides) = (self.layout.shape(), self.layout.strides());
        let mut offset = 0;
        for axis in axes {
            offset += (index % shape[axis]) as isize * strides[axis];
            index /= shape[axis];
        }
        self.first().wrapping_offset(offset * self.dtype.size() as isize)
    }
}
