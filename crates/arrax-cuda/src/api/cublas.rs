//! cuBLAS, as `cublas_api.h` and `library_types.h` declare it.

use std::{
    ffi::{c_char, c_int, c_void},
    sync::LazyLock,
};

use arrax_base::{DType, Result, bail};

use super::{Handle, functions};

const STATUS_ALLOC_FAILED: c_int = 3;
pub(crate) const GEMM_DEFAULT: c_int = -1;
pub(crate) const MATH_DISALLOW_REDUCED_PRECISION_REDUCTION: c_int = 16;
pub(crate) const COMPUTE_32F: c_int = 68;
pub(crate) const COMPUTE_64F: c_int = 70;
pub(crate) const COMPUTE_32F_FAST_TF32: c_int = 77;

/// The `cudaDataType` of an inexact dtype.
pub(crate) fn data_type(dtype: DType) -> Option<c_int> {
    Some(match dtype {
        DType::Float32 => 0,
        DType::Float64 => 1,
        DType::Float16 => 2,
        DType::Complex64 => 4,
        DType::Complex128 => 5,
        DType::BFloat16 => 14,
        _ => return None,
    })
}

functions! {
    Cublas {
        cublasGetStatusString(c_int) -> *const c_char;
        cublasCreate_v2(*mut Handle);
        cublasSetStream_v2(Handle, Handle);
        cublasSetWorkspace_v2(Handle, u64, usize);
        cublasSetMathMode(Handle, c_int);
        cublasGemmEx(
            Handle, c_int, c_int, c_int, c_int, c_int,
            *const c_void, u64, c_int, c_int, u64, c_int, c_int,
            *const c_void, u64, c_int, c_int,
            c_int, c_int
        );
        cublasGemmStridedBatchedEx(
            Handle, c_int, c_int, c_int, c_int, c_int,
            *const c_void, u64, c_int, c_int, i64, u64, c_int, c_int, i64,
            *const c_void, u64, c_int, c_int, i64,
            c_int, c_int, c_int
        );
    }
}

pub(crate) fn get() -> Result<&'static Cublas> {
    static CUBLAS: LazyLock<Result<Cublas>> = LazyLock::new(|| {
        Cublas::new(super::find("cuBLAS", "cublas", |major| format!("libcublas.so.{major}"))?)
    });
    CUBLAS.as_ref().map_err(Clone::clone)
}

impl Cublas {
    pub fn check(&self, status: c_int) -> Result<()> {
        // SAFETY: the library gives a static string.
        let description = || unsafe { super::text((self.cublasGetStatusString)(status)) };
        match status {
            0 => Ok(()),
            STATUS_ALLOC_FAILED => bail!(Memory, "cuBLAS failed: {}", description()),
            _ => bail!(Runtime, "cuBLAS failed: {} (error {status})", description()),
        }
    }
}

/// The number 1 or 0 as cuBLAS and cuDNN take a factor: real or complex, in the precision that
/// `dtype` is computed in.
pub(crate) fn factor(is_one: bool, dtype: DType) -> *const c_void {
    #[repr(C, align(16))]
    struct Aligned<T>([T; 2]);
    static SINGLE: Aligned<f32> = Aligned([1.0, 0.0]);
    static DOUBLE: Aligned<f64> = Aligned([1.0, 0.0]);
    static ZERO: Aligned<f64> = Aligned([0.0; 2]);
    match (is_one, dtype.real()) {
        (false, _) => ZERO.0.as_ptr().cast(),
        (true, DType::Float64) => DOUBLE.0.as_ptr().cast(),
        (true, _) => SINGLE.0.as_ptr().cast(),
    }
}
