use arrax_base::{DType, Layout};

/// A strided array in a GPU's memory, as a kernel sees it.
#[derive(Clone, Debug)]
pub struct Operand {
    /// The address of position 0 of the layout, a multiple of the size of an element.
    pub address: u64,
    /// The dtype of the elements. A boolean is a byte, and any but zero is true.
    pub dtype: DType,
    /// Where the elements lie.
    pub layout: Layout,
}

impl Operand {
    /// The address of the element whose indices are all zero.
    pub(crate) fn first(&self) -> u64 {
        self.address + (self.layout.offset() * self.dtype.size()) as u64
    }

    pub(crate) fn shape(&self) -> &[usize] {
        self.layout.shape()
    }

    /// The bytes between neighbours along an axis.
    pub(crate) fn stride(&self, axis: usize) -> i64 {
        self.broadcast_stride(self.layout.rank(), axis)
    }

    /// As [`Self::stride`], once broadcast to `rank` axes.
    pub(crate) fn broadcast_stride(&self, rank: usize, axis: usize) -> i64 {
        (self.layout.broadcast_stride(rank, axis) as i64).wrapping_mul(self.dtype.size() as i64)
    }

    /// Other elements of the same memory.
    pub(crate) fn view(&self, change: impl FnOnce(Layout) -> Layout) -> Self {
        Self { layout: change(self.layout.clone()), ..*self }
    }
}

/// The name of a dtype in `types.cuh`.
pub(crate) fn type_name(dtype: DType) -> &'static str {
    match dtype {
        DType::Bool => "bool",
        DType::Int8 => "i8",
        DType::Int16 => "i16",
        DType::Int32 => "i32",
        DType::Int64 => "i64",
        DType::UInt8 => "u8",
        DType::UInt16 => "u16",
        DType::UInt32 => "u32",
        DType::UInt64 => "u64",
        DType::Float16 => "f16",
        DType::BFloat16 => "bf16",
        DType::Float32 => "f32",
        DType::Float64 => "f64",
        DType::Complex64 => "c64",
        DType::Complex128 => "c128",
    }
}
