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

/// The device that DLPack's codes name, if arrax has it.
fn device_of(codes: (u32, i32)) -> PyResult<Device> {
    match (DLDeviceType(codes.0), codes.1.try_into()) {
        (DLDeviceType::CPU | DLDeviceType::CUDAHOST, _) => Ok(Device::Cpu),
        (DLDeviceType::CUDA, Ok(number)) => Ok(Device::Cuda(number)),
        _ => Err(refusal(format!(
            "memory on DLPack device {codes:?} cannot be shared; ask for a copy with device=\"cpu\""
        ))),
    }
}

fn codes_of(device: Device) -> PyResult<DLDevice> {
    match device {
        host if host.is_host() => Ok(DLDevice::CPU),
        Device::Cuda(number) => {
            Ok(DLDevice { device_type: DLDeviceType::CUDA, device_id: number.into() })
        }
        other => Err(refusal(format!("an array on device {other} cannot be shared"))),
    }
}

/// Makes the consumer's stream wait for the work that has been queued on a device.
fn hand_over(device: Device, stream: Option<isize>) -> PyResult<()> {
    const DEFAULT_STREAM: isize = 1;
    let (gpu, stream) = match (device.gpu().or_raise()?, stream) {
        (None, None) | (Some(_), Some(-1)) => return Ok(()),
        (Some(gpu), None | Some(1..)) => (gpu, stream.unwrap_or(DEFAULT_STREAM)),
        (_, Some(stream)) => {
            return Err(PyValueError::new_err(format!(
                "{device} has no stream {stream}; pass None"
            )));
        }
    };
    // SAFETY: the protocol has the consumer pass a stream of that GPU.
    unsafe { gpu.hand_over(stream as usize) }.or_raise()
}

/// A descriptor that keeps the array's memory valid. `IS_COPIED` is for an array nobody else has.
fn export<M: ManagedTensorBase>(
    array: &Array,
    flags: DlpackFlags,
    stream: Option<isize>,
) -> PyResult<Managed<M>> {
    let device = codes_of(array.device())?;
    // Lending may queue copies of saved values, which have to come before the consumer's writes.
    let loan = Box::new(array.lend_on_its_device().or_raise()?);
    hand_over(array.device(), stream)?;
    let (first, layout) = (loan.as_ptr(), array.layout());
    let described = Dynamic::new(layout.shape(), layout.strides()).prepare_as::<M>();
    let mut tensor = described.map_err(refusal)?.initialize(loan);
    tensor.set_data(first.cast()).set_device(device).set_dtype(data_type(array.dtype()));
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
        stream: Option<isize>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(u32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Object<'py>> {
        let own = self.__dlpack_device__()?;
        let wanted = dl_device.filter(|&wanted| wanted != own);
        let elsewhere = wanted.map(|wanted| {
            let is_reachable = |device: &Device| device.gpu().is_ok() && copy != Some(false);
            device_of(wanted).ok().filter(is_reachable).ok_or_else(|| {
                refusal(format!("the array is on DLPack device {own:?}, not {wanted:?}"))
            })
        });
        let is_copied = copy == Some(true) || wanted.is_some();
        let array = match elsewhere.transpose()? {
            Some(device) if device != self.array.device() => self.array.to_device(device),
            _ if is_copied => self.array.tostype(SType::Default),
            _ if self.array.is_sparse() => {
                return Err(refusal(format!("the array {SPARSE_FAULT}")));
            }
            _ => Ok(self.array.clone()),
        };
        let array = array.or_raise()?;
        let mut flags = DlpackFlags::empty();
        if max_version.is_some_and(|(major, _)| major >= DLPACK_MAJOR_VERSION) {
            flags.set(DlpackFlags::IS_COPIED, is_copied);
            flags.set(DlpackFlags::READ_ONLY, !array.is_writable());
            export::<DLManagedTensorVersioned>(&array, flags, stream)?.into_pyobject(py)
        } else if array.is_writable() {
            export::<DLManagedTensor>(&array, flags, stream)?.into_pyobject(py)
        } else {
            Err(refusal("the array is read-only, which DLPack cannot say before version 1.0"))
        }
    }

    /// DLPack's codes for the kind and the number of the array's device.
    fn __dlpack_device__(&self) -> PyResult<(u32, i32)> {
        codes_of(self.array.device()).map(Into::into)
    }
}

/// Asks the producer itself: DLPack's C interface skips PyTorch's checks for lazy conjugates.
fn request_capsule<'py>(
    producer: &Object<'py>,
    wanted: Option<Device>,
    copy: Option<bool>,
) -> PyResult<Object<'py>> {
    let (py, method) = (producer.py(), producer.getattr("__dlpack__")?);
    let options = PyDict::new(py);
    options.set_item("max_version", (DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION))?;
    options.set_item("copy", copy)?;
    let oldest_options = PyDict::new(py);
    let codes = producer.call_method0("__dlpack_device__")?.extract()?;
    let explain =
        |why| refusal(format!("memory on DLPack device {codes:?} cannot be shared: {why}"));
    match device_of(codes).and_then(|own| own.gpu().map_err(explain)) {
        Ok(None) => {}
        Ok(Some(gpu)) => oldest_options.set_item("stream", gpu.stream())?,
        Err(unreachable) if wanted.is_none() => return Err(unreachable),
        Err(_) => options.set_item("dl_device", <(u32, i32)>::from(DLDevice::CPU))?,
    }
    options.update(oldest_options.as_mapping())?;
    match method.call((), Some(&options)) {
        // Producers from before DLPack 1.0 take only a stream, and never copy.
        Err(error) if error.is_instance_of::<PyTypeError>(py) => {
            method.call((), Some(&oldest_options))
        }
        capsule => capsule,
    }
}

fn adopt(imported: ImportedDlpack) -> PyResult<Array> {
    let tensor = imported.validate().map_err(refusal)?;
    let device = device_of(tensor.device().into())?;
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
    unsafe { Array::from_foreign_on(device, first, &shape, &strides, dtype, is_writable, imported) }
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
            let capsule = request_capsule(x, device, copy)?;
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
