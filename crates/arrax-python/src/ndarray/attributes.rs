//! What describes an array, and the methods whose arguments are not those of their functions.

use arrax::jit::trace;
use pyo3::{
    IntoPyObjectExt,
    prelude::*,
    types::{PyDict, PyTuple},
};

use super::{NdArray, arithmetic::unary};
use crate::{
    dtype,
    error::OrRaise,
    function::binding::{Binding, operator},
    value,
};

type Object<'py> = Bound<'py, PyAny>;

/// Calls an operator whose second argument is a tuple that the method also takes spread out.
fn call_gathering<'py>(
    binding: &Binding,
    array: &Bound<'py, NdArray>,
    args: &Bound<'py, PyTuple>,
    kwargs: Option<&Bound<'py, PyDict>>,
) -> PyResult<Object<'py>> {
    let call = |objects: &[Borrowed<'_, 'py, PyAny>]| {
        binding.call_as(array.get().style, args.py(), objects, kwargs)
    };
    let array = array.as_any().as_borrowed();
    match args.len() {
        0 => call(&[array]),
        1 => call(&[array, args.get_borrowed_item(0)?]),
        _ => call(&[array, args.as_any().as_borrowed()]),
    }
}

#[pymethods]
impl NdArray {
    /// The extent of each axis.
    #[getter]
    fn shape<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        match trace::is_active() {
            true => operator!(internal::shape).call_on([slf.as_any()]),
            false => PyTuple::new(slf.py(), slf.get().array.shape()).map(Bound::into_any),
        }
    }

    /// The number of axes.
    #[getter]
    fn ndim(&self) -> usize {
        self.array.ndim()
    }

    /// The number of elements.
    #[getter]
    fn size<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        match trace::is_active() {
            true => operator!(internal::size).call_on([slf.as_any()]),
            false => slf.get().array.size().into_bound_py_any(slf.py()),
        }
    }

    /// The type of the elements.
    #[getter]
    fn dtype<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        dtype::to_object(py, self.array.dtype())
    }

    /// The device that holds the elements.
    #[getter]
    fn device<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        value::from_device(py, self.array.device())
    }

    /// The bytes in one element.
    #[getter]
    fn itemsize(&self) -> usize {
        self.array.dtype().size()
    }

    /// The bytes in all elements.
    #[getter]
    fn nbytes<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        Self::size(slf)?.mul(slf.get().itemsize())
    }

    /// The bytes from an element to its neighbour along each axis.
    #[getter]
    fn strides<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        operator!(internal::strides).call_on([slf.as_any()])
    }

    /// The array that this one is a view of, or None.
    #[getter]
    fn base<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, Self>>> {
        let base = match &self.base {
            Some(base) => Some(base.bind(py).clone()),
            None => self.array.base().map(|base| Self::wrap(py, base.clone(), &[])).transpose()?,
        };
        base.map(|base| self.style.dress_array(base)).transpose()
    }

    /// A view with the axes reversed.
    #[getter(T)]
    fn reversed<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        unary(operator!("transpose"), slf)
    }

    /// A view with the last two axes exchanged.
    #[getter(mT)]
    fn matrix_transposed<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        unary(operator!("matrix_transpose"), slf)
    }

    /// The real parts, which can be written to.
    #[getter]
    fn real<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        unary(operator!("real"), slf)
    }

    #[setter]
    fn set_real(slf: &Bound<'_, Self>, values: &Object<'_>) -> PyResult<()> {
        Self::real(slf)?.set_item(slf.py().Ellipsis(), values)
    }

    /// The imaginary parts, which can be written to if the array is complex.
    #[getter]
    fn imag<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        unary(operator!("imag"), slf)
    }

    #[setter]
    fn set_imag(slf: &Bound<'_, Self>, values: &Object<'_>) -> PyResult<()> {
        Self::imag(slf)?.set_item(slf.py().Ellipsis(), values)
    }

    /// `numpy.reshape`, with the shape as a tuple or as separate extents.
    #[pyo3(signature = (*shape, **options))]
    fn reshape<'py>(
        slf: &Bound<'py, Self>,
        shape: &Bound<'py, PyTuple>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Object<'py>> {
        call_gathering(operator!("reshape"), slf, shape, options)
    }

    /// `numpy.transpose`, with the axes as a tuple or one by one.
    #[pyo3(signature = (*axes, **options))]
    fn transpose<'py>(
        slf: &Bound<'py, Self>,
        axes: &Bound<'py, PyTuple>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Object<'py>> {
        call_gathering(operator!("transpose"), slf, axes, options)
    }

    /// Waits until no other thread, and no work on a GPU, is writing to the array.
    fn wait_to_read(&self, py: Python<'_>) -> PyResult<()> {
        py.detach(|| self.array.wait_to_read()).or_raise()
    }

    /// Waits until no other thread, and no work on a GPU, is reading from or writing to the array.
    fn wait_to_write(&self, py: Python<'_>) -> PyResult<()> {
        py.detach(|| self.array.wait_to_write()).or_raise()
    }
}
