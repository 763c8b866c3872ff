//! The buffer protocol, through which memory is shared with NumPy in both directions.

use std::{
    ffi::{CStr, c_int},
    ptr,
};

use arrax::{Array, DType, Device, Loan, s};
use pyo3::{
    buffer::PyUntypedBuffer,
    exceptions::{PyBufferError, PyTypeError},
    ffi, intern,
    prelude::*,
    types::PyBytes,
};

use crate::{dtype, error::OrRaise, ndarray::NdArray};

/// Why a sparse array cannot be lent.
pub const SPARSE_FAULT: &str =
    "is in sparse storage, and has no memory to share; tostype(\"default\") makes a dense copy";

/// Whether NumPy would take the object as an array, without looking at items.
pub fn is_array_like(object: &Bound<'_, PyAny>) -> PyResult<bool> {
    let py = object.py();
    // SAFETY: the pointer is to a live object.
    let has_buffer = unsafe { ffi::PyObject_CheckBuffer(object.as_ptr()) } != 0;
    Ok((has_buffer && !object.is_instance_of::<PyBytes>())
        || object.hasattr(intern!(py, "__array__"))?
        || object.hasattr(intern!(py, "__array_interface__"))?)
}

/// An array over another library's memory.
///
/// Elements that are byte-swapped or unaligned are copied. The copy is read-only, so that a write
/// meant for the original is refused and not lost.
pub fn import(object: &Bound<'_, PyAny>) -> PyResult<Array> {
    let (py, numpy) = (object.py(), dtype::numpy(object.py())?);
    let is_scalar = object.is_instance(numpy.generic.bind(py))?;
    let mut source = object.clone();
    if !object.is_exact_instance(numpy.ndarray.bind(py)) {
        if object.is_instance(numpy.ndarray.bind(py))? && object.hasattr(intern!(py, "mask"))? {
            return Err(PyTypeError::new_err("masked arrays are not supported; fill them first"));
        }
        source = numpy.module.bind(py).call_method1(intern!(py, "asarray"), (object,))?;
    }
    let described = source.getattr(intern!(py, "dtype"))?;
    let dtype = dtype::from_object(&described)
        .or_else(|_| dtype::from_object(&described.call_method1("newbyteorder", ("=",))?))?;

    // PyO3 takes no buffer without axes.
    let is_bare = source.getattr(intern!(py, "ndim"))?.extract::<usize>()? == 0;
    if is_bare {
        source = source.get_item(py.None())?;
    }
    let is_native = described.getattr(intern!(py, "isnative"))?.is_truthy()?;
    let shared = is_native.then(|| PyUntypedBuffer::get(&source)).transpose()?;
    let array = match shared.filter(|buffer| is_aligned(buffer, dtype)) {
        Some(buffer) => adopt(!buffer.readonly(), buffer, dtype)?,
        None => adopt(
            false,
            PyUntypedBuffer::get(&source.call_method1("astype", (dtype.name(),))?)?,
            dtype,
        )?,
    };
    match (is_scalar, is_bare) {
        (true, _) => array.get(s![0]).or_raise(),
        (_, true) => array.squeeze(0).or_raise(),
        _ => Ok(array),
    }
}

fn is_aligned(buffer: &PyUntypedBuffer, dtype: DType) -> bool {
    buffer.buf_ptr().addr().is_multiple_of(dtype.alignment())
        && buffer.strides().iter().all(|stride| stride % dtype.size() as isize == 0)
}

fn adopt(is_writable: bool, buffer: PyUntypedBuffer, dtype: DType) -> PyResult<Array> {
    let strides: Vec<_> =
        buffer.strides().iter().map(|stride| stride / dtype.size() as isize).collect();
    let (first, shape) = (buffer.buf_ptr().cast(), buffer.shape().to_vec());
    // SAFETY: an exporter keeps its memory valid until the buffer is released, which any thread may
    // do. Not writing to it during a call is up to the program, as it is with NumPy.
    unsafe { Array::from_foreign(first, &shape, &strides, dtype, is_writable, buffer) }.or_raise()
}

/// What an exported view points into.
struct Export {
    loan: Loan,
    shape: Vec<isize>,
    strides: Vec<isize>,
}

#[pymethods]
impl NdArray {
    unsafe fn __getbuffer__(
        slf: Bound<'_, Self>,
        view: *mut ffi::Py_buffer,
        flags: c_int,
    ) -> PyResult<()> {
        // SAFETY: Python passes a view to fill, whose object must be null after a failure.
        let view = unsafe { &mut *view };
        view.obj = ptr::null_mut();
        let array = &slf.get().array;
        let asks = |flag: c_int| flags & flag == flag;
        check_request(array, asks)?;

        let item_size = array.dtype().size() as isize;
        let export = Box::leak(Box::new(Export {
            loan: array.lend().or_raise()?,
            shape: array.shape().iter().map(|&extent| extent as isize).collect(),
            strides: array
                .layout()
                .strides()
                .iter()
                .map(|stride| stride.wrapping_mul(item_size))
                .collect(),
        }));
        let if_asked = |flag, list: &mut Vec<isize>| {
            if asks(flag) { list.as_mut_ptr() } else { ptr::null_mut() }
        };
        let format = format(array.dtype()).filter(|_| asks(ffi::PyBUF_FORMAT));
        *view = ffi::Py_buffer {
            buf: export.loan.as_ptr().cast(),
            len: array.size() as isize * item_size,
            itemsize: item_size,
            readonly: (!array.is_writable()).into(),
            ndim: if asks(ffi::PyBUF_ND) { array.ndim() as c_int } else { 1 },
            format: format.map_or(ptr::null_mut(), |format| format.as_ptr().cast_mut()),
            shape: if_asked(ffi::PyBUF_ND, &mut export.shape),
            strides: if_asked(ffi::PyBUF_STRIDES, &mut export.strides),
            suboffsets: ptr::null_mut(),
            internal: ptr::from_mut(export).cast(),
            obj: slf.into_ptr(),
        };
        Ok(())
    }

    unsafe fn __releasebuffer__(&self, view: *mut ffi::Py_buffer) {
        // SAFETY: `__getbuffer__` leaked this box, and Python releases each view once.
        drop(unsafe { Box::from_raw((*view).internal.cast::<Export>()) });
    }

    /// The elements as a NumPy array that shares their memory, unless that is on a GPU.
    /// `bfloat16` is copied to `float32`.
    /// A sparse array gives a dense copy, which is read-only unless `copy` is true.
    #[pyo3(signature = (dtype=None, copy=None))]
    fn __array__<'py>(
        slf: &Bound<'py, Self>,
        dtype: Option<Bound<'py, PyAny>>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, array) = (slf.py(), &slf.get().array);
        let held = if array.dtype() == DType::BFloat16 { DType::Float32 } else { array.dtype() };
        let is_on_gpu = matches!(array.device(), Device::Cuda(_));
        let held = arrax::asarray_with(array.detach(), held)
            .maybe_device(is_on_gpu.then_some(Device::Cpu))
            .maybe_copy(copy.filter(|copy| !copy && (is_on_gpu || held != array.dtype())))
            .run()
            .and_then(
                |held| if copy == Some(false) { Ok(held) } else { read_only_if_sparse(held) },
            );
        let view =
            pyo3::types::PyMemoryView::from(NdArray::wrap(py, held.or_raise()?, &[])?.as_any())?;
        let options =
            pyo3::types::IntoPyDict::into_py_dict([("copy", copy.filter(|_| !is_on_gpu))], py)?;
        dtype::numpy(py)?.module.bind(py).call_method("array", (view, dtype), Some(&options))
    }

    /// A copy of the elements as a NumPy array; `bfloat16` becomes `float32`.
    fn asnumpy<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        Self::__array__(slf, None, Some(true))
    }
}

/// A write to a dense copy would not reach the sparse array, so it is refused.
fn read_only_if_sparse(array: Array) -> arrax::Result<Array> {
    if !array.is_sparse() {
        return Ok(array);
    }
    let dense = array.to_dense()?;
    dense.set_writable(false).map(|()| dense)
}

fn check_request(array: &Array, asks: impl Fn(c_int) -> bool) -> PyResult<()> {
    let (is_c, is_fortran) =
        (array.layout().is_contiguous(), array.layout().is_fortran_contiguous());
    let fault = if array.is_sparse() {
        SPARSE_FAULT
    } else if matches!(array.device(), Device::Cuda(_)) {
        "is on a GPU, where a buffer cannot point"
    } else if asks(ffi::PyBUF_WRITABLE) && !array.is_writable() {
        "is read-only"
    } else if asks(ffi::PyBUF_FORMAT) && format(array.dtype()).is_none() {
        "has dtype bfloat16, which buffers cannot describe"
    } else if !is_c && (asks(ffi::PyBUF_C_CONTIGUOUS) || !asks(ffi::PyBUF_STRIDES)) {
        "is not in row-major order"
    } else if !is_fortran && asks(ffi::PyBUF_F_CONTIGUOUS) {
        "is not in column-major order"
    } else if !is_c && !is_fortran && asks(ffi::PyBUF_ANY_CONTIGUOUS) {
        "is not contiguous"
    } else {
        return Ok(());
    };
    Err(PyBufferError::new_err(format!("the array {fault}")))
}

/// The code of the `struct` module. NumPy's `int64` is a C `long` wherever that is wide enough.
fn format(dtype: DType) -> Option<&'static CStr> {
    let is_long_wide = size_of::<std::ffi::c_long>() == 8;
    Some(match dtype {
        DType::Bool => c"?",
        DType::Int8 => c"b",
        DType::Int16 => c"h",
        DType::Int32 => c"i",
        DType::Int64 => {
            if is_long_wide {
                c"l"
            } else {
                c"q"
            }
        }
        DType::UInt8 => c"B",
        DType::UInt16 => c"H",
        DType::UInt32 => c"I",
        DType::UInt64 => {
            if is_long_wide {
                c"L"
            } else {
                c"Q"
            }
        }
        DType::Float16 => c"e",
        DType::BFloat16 => return None,
        DType::Float32 => c"f",
        DType::Float64 => c"d",
        DType::Complex64 => c"Zf",
        DType::Complex128 => c"Zd",
    })
}
