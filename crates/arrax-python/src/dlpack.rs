//! DLPack, through which memory is shared with other array libraries in both directions.

use arrax::{Array, DType, Device, Kind, sparse::SType};
use dlpark::{
    DlpackFlags, Managed, ManagedTensorBase,
    ffi::{
        DLDataType, DLDataTypeCode, DLDevice, DLDeviceType, DLManagedTensor,
        DLManagedTensorVersioned, DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION,
    },
    metadata::Dynamic,
    python::ImportedDlpack,
};
use pyo3::{
    exceptions::{PyBufferError, PyTypeError, PyValueError},
    prelude::*,
    types::PyDict,
};

use crate::{buffer::SPARSE_FAULT, error::OrRaise, ndarray::NdArray, value};

type Object<'py> = Bound<'py, PyAny>;

fn refusal(fault: impl ToString) -> PyErr {
    PyBufferError::new_err(fault.to_string())
}

fn data_type(dtype: DType) -> DLDataType {
    let code = match dtype.kind() {
        Kind::Bool => DLDataTypeCode::BOOL,
        Kind::Unsigned => DLDataTypeCode::UINT,
        Kind::Signed => DLDataTypeCode::INT,
        Kind::Float if dtype == DType::BFloat16 => DLDataTypeCode::BFLOAT,
        Kind::Float => DLDataTypeCode::FLOAT,
        Kind::Complex => DLDataTypeCode::COMPLEX,
    };
    DLDataType::scalar(code, 8 * dtype.size() as u8)
}

/// Refuses memory that the CPU cannot read.
fn check_host(device: (u32, i32)) -> PyResult<()> {
    match DLDeviceType(device.0) {
        DLDeviceType::CPU | DLDeviceType::CUDAHOST => Ok(()),
        _ => Err(refusal(format!(
            "memory on DLPack device {device:?} cannot be shared; ask for a copy with device=\"cpu\""
        ))),
    }
}

/// A descriptor that keeps the array's memory valid. `IS_COPIED` is for an array nobody else has.
fn export<M: ManagedTensorBase>(array: &Array, flags: DlpackFlags) -> PyResult<Managed<M>> {
    let loan = Box::new(array.lend().or_raise()?);
    let (first, layout) = (loan.as_ptr(), array.layout());
    let described = Dynamic::new(layout.shape(), layout.strides()).prepare_as::<M>();
    let mut tensor = described.map_err(refusal)?.initialize(loan);
    tensor.set_data(first.cast()).set_device(DLDevice::CPU).set_dtype(data_type(array.dtype()));
    // SAFETY: the descriptor has the array's own address, layout and dtype, and holds the loan that
    // keeps those valid until its deleter runs.
    Ok(unsafe {
        tensor.set_flags_unchecked(flags);
        tensor.finish()
    })
}

#[pymethods]
impl NdArray {
    /// A DLPack capsule that shares the array's memory, or holds a copy if `copy` is true.
    #[pyo3(signature = (*, stream=None, max_version=None, dl_device=None, copy=None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<Object<'py>>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(u32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Object<'py>> {
        let own = self.__dlpack_device__()?;
        if let Some(wanted) = dl_device.filter(|&wanted| wanted != own) {
            return Err(refusal(format!("the array is on DLPack device {own:?}, not {wanted:?}")));
        }
        if let Some(stream) = stream {
            return Err(PyValueError::new_err(format!(
                "the CPU has no stream {stream}; pass None"
            )));
        }
        let is_copied = copy == Some(true);
        let array = match is_copied {
            true => self.array.tostype(SType::Default).or_raise()?,
            false if self.array.is_sparse() => {
                return Err(refusal(format!("the array {SPARSE_FAULT}")));
            }
            false => self.array.clone(),
        };
        let mut flags = DlpackFlags::empty();
        if max_version.is_some_and(|(major, _)| major >= DLPACK_MAJOR_VERSION) {
            flags.set(DlpackFlags::IS_COPIED, is_copied);
            flags.set(DlpackFlags::READ_ONLY, !array.is_writable());
            export::<DLManagedTensorVersioned>(&array, flags)?.into_pyobject(py)
        } else if array.is_writable() {
            export::<DLManagedTensor>(&array, flags)?.into_pyobject(py)
        } else {
            Err(refusal("the array is read-only, which DLPack cannot say before version 1.0"))
        }
    }

    /// DLPack's codes for the kind and the number of the array's device.
    fn __dlpack_device__(&self) -> PyResult<(u32, i32)> {
        match self.array.device() {
            host if host.is_host() => Ok(DLDevice::CPU.into()),
            other => Err(refusal(format!("an array on device {other} cannot be shared"))),
        }
    }
}

/// Asks the producer itself: DLPack's C interface skips PyTorch's checks for lazy conjugates.
fn request_capsule<'py>(
    producer: &Object<'py>,
    to_host: bool,
    copy: Option<bool>,
) -> PyResult<Object<'py>> {
    let (py, method) = (producer.py(), producer.getattr("__dlpack__")?);
    let options = PyDict::new(py);
    options.set_item("max_version", (DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION))?;
    options.set_item("copy", copy)?;
    if let Err(elsewhere) = check_host(producer.call_method0("__dlpack_device__")?.extract()?) {
        if !to_host {
            return Err(elsewhere);
        }
        options.set_item("dl_device", <(u32, i32)>::from(DLDevice::CPU))?;
    }
    match method.call((), Some(&options)) {
        // Producers from before DLPack 1.0 take none of these options, and never copy.
        Err(error) if error.is_instance_of::<PyTypeError>(py) => method.call0(),
        capsule => capsule,
    }
}

fn adopt(imported: ImportedDlpack) -> PyResult<Array> {
    let tensor = imported.validate().map_err(refusal)?;
    check_host(tensor.device().into())?;
    let dtype = DType::ALL.into_iter().find(|&dtype| data_type(dtype).matches(tensor.dtype()));
    let dtype = dtype.ok_or_else(|| {
        let DLDataType { code, bits, lanes } = tensor.dtype();
        refusal(format!("no dtype has DLPack's code {}, {bits} bits and {lanes} lanes", code.0))
    })?;
    if tensor.data_ptr().is_null() && tensor.num_elements() > 0 {
        return Err(refusal("the tensor has elements but no memory"));
    }
    let shape: Vec<_> = tensor.shape().iter().map(|&extent| extent as usize).collect();
    let strides = tensor.strides_or_compact().map_err(refusal)?;
    let strides: Vec<_> = strides.iter().map(|&stride| stride as isize).collect();
    let first =
        tensor.data_ptr().cast::<u8>().cast_mut().wrapping_add(tensor.byte_offset() as usize);
    // A capsule without a version cannot say that it is read-only, so it may be.
    let is_writable = matches!(imported, ImportedDlpack::Versioned(_))
        && !imported.flags().contains(DlpackFlags::READ_ONLY);
    // SAFETY: a producer keeps what it describes valid until its deleter runs, on any thread.
    unsafe { Array::from_foreign(first, &shape, &strides, dtype, is_writable, imported) }
        .map_err(refusal)
}

/// An array over the memory of any object that has `__dlpack__`, such as a PyTorch tensor.
///
/// `copy` true always copies, and false never does. The memory stays valid while either side lives.
#[pyfunction]
#[pyo3(signature = (x, /, *, device=None, copy=None))]
fn from_dlpack<'py>(
    x: &Object<'py>,
    device: Option<&Object<'py>>,
    copy: Option<bool>,
) -> PyResult<Bound<'py, NdArray>> {
    let device: Option<Device> = device.map(value::extract).transpose()?;
    let (array, is_copied) = match x.cast::<NdArray>() {
        Ok(own) => (own.get().array.clone(), false),
        Err(_) => {
            let capsule = request_capsule(x, device.is_some(), copy)?;
            let imported = dlpark::python::from_dlpack(capsule.as_borrowed(), None, None)?;
            let is_copied = imported.flags().contains(DlpackFlags::IS_COPIED);
            (adopt(imported)?, is_copied)
        }
    };
    let copy = copy.filter(|&copy| !(copy && is_copied));
    let placed = arrax::asarray_with(&array, None).maybe_device(device).maybe_copy(copy).run();
    NdArray::wrap(x.py(), placed.or_raise()?, &[])
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(from_dlpack, module)?)
}
