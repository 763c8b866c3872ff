use arrax_base::{
    Layout, Shape, Strides,
    layout::{byte_count, list_of},
};

use crate::{Array, DType, Device, Order, Result};

/// All that there is to an array but its data.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Meta {
    pub layout: Layout,
    pub dtype: DType,
    pub device: Device,
}

impl Meta {
    /// A row-major array, if its size is within the limits.
    #[inline(always)]
    pub fn new(shape: &[usize], dtype: DType, device: Device) -> Result<Self> {
        match small_row_major(shape) {
            Some(layout) => Ok(Self { layout, dtype, device }),
            None => Self::ordered(shape, 0..shape.len(), dtype, device),
        }
    }

    /// An array whose axes lie in `order`, the slowest first.
    pub fn ordered(
        shape: &[usize],
        order: impl DoubleEndedIterator<Item = usize>,
        dtype: DType,
        device: Device,
    ) -> Result<Self> {
        byte_count(shape, dtype)?;
        Ok(Self { layout: Layout::dense(list_of(shape), order), dtype, device })
    }

    /// An array whose axes lie in the order of those of `models`, which broadcast to `shape`.
    #[inline(always)]
    pub fn like(models: &[&Array], shape: &[usize], dtype: DType, device: Device) -> Result<Self> {
        if shape.len() < 2 || models.iter().all(|model| model.layout().is_contiguous()) {
            return Self::new(shape, dtype, device);
        }
        Self::ordered_like(models, shape, dtype, device)
    }

    fn ordered_like(
        models: &[&Array],
        shape: &[usize],
        dtype: DType,
        device: Device,
    ) -> Result<Self> {
        Self::ordered(shape, Order::K.axes(shape.len(), models).into_iter(), dtype, device)
    }

    pub fn of(array: &Array) -> Self {
        Self { layout: array.layout().clone(), dtype: array.dtype(), device: array.device() }
    }

    pub fn shape(&self) -> &[usize] {
        self.layout.shape()
    }

    /// The same strides at the start of a storage.
    pub fn rebased(&self) -> Self {
        let offset = self.layout.offset() - self.layout.span().start;
        Self { layout: self.layout.clone().with_offset(offset), ..*self }
    }

    /// The bytes that a storage needs.
    #[inline(always)]
    pub(super) fn bytes(&self) -> usize {
        self.layout.span().end.saturating_mul(self.dtype.size())
    }
}

/// The layout of a shape that is plainly within the limits, in one pass and with no call.
#[inline(always)]
fn small_row_major(shape: &[usize]) -> Option<Layout> {
    let (mut extents, mut strides, mut size) = ([0; 4], [0; 4], 1_u32);
    for axis in (0..extents.get(..shape.len())?.len()).rev() {
        (extents[axis], strides[axis]) = (shape[axis], size as isize);
        size = size.checked_mul(shape[axis].max(1).try_into().ok()?)?;
    }
    let rank = shape.len();
    Some(Layout::new(
        Shape::from_buf_and_len(extents, rank),
        Strides::from_buf_and_len(strides, rank),
        0,
    ))
}
