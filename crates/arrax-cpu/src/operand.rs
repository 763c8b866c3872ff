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

impl Operand<'_> {
    /// The address of the element whose indices are all zero.
    #[inline]
    pub(crate) fn first(&self) -> *mut u8 {
        self.data.wrapping_add(self.layout.offset() * self.dtype.size())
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
