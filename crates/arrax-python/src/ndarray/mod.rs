//! The `ndarray` class. Most of its methods come from the operator table.

mod arithmetic;
mod attributes;
mod indexing;
mod numbers;
mod sorting;
mod sparse;
mod state;

use std::sync::Mutex;

use arrax::{
    Array, Ints, Order,
    jit::trace,
    table::{Register, Value},
};
use pyo3::prelude::*;

use crate::{
    dtype,
    error::OrRaise,
    function::{Method, binding},
    mxnet::Style,
    value::{self, Sources},
};

/// An n-dimensional array with NumPy's meaning, that gradients can flow through.
///
/// Make one with `array`, `asarray`, `zeros` or another function of `arrax.numpy`.
#[pyclass(frozen, subclass, weakref, sequence, module = "arrax.numpy", name = "ndarray")]
pub struct NdArray {
    pub array: Array,
    /// Where the array is kept, if it was made while a function was traced.
    pub register: Option<Register>,
    /// The object that this is a view of, where one is known.
    base: Option<Py<NdArray>>,
    /// The object for the gradient buffer, which stays the same as long as the buffer does.
    pub grad: Mutex<Option<Py<NdArray>>>,
    pub style: Style,
}

impl NdArray {
    /// The object for an array: the source that it is, or else a new one.
    #[inline(always)]
    pub fn wrap<'py>(
        py: Python<'py>,
        array: Array,
        sources: Sources<'_, 'py>,
    ) -> PyResult<Bound<'py, Self>> {
        if let Some(same) = sources.iter().find(|source| source.get().array.is(&array)) {
            return Ok((*same).to_owned());
        }
        crate::reserve::check()?;
        let base = match (array.base(), sources) {
            (None, _) => None,
            (Some(base), [source]) => Self::object_for(*source, base),
            (Some(base), _) => sources.iter().find_map(|source| Self::object_for(*source, base)),
        };
        Bound::new(py, Self { base, ..array.into() })
    }

    pub fn traced(py: Python<'_>, array: Array, register: Register) -> PyResult<Bound<'_, Self>> {
        Bound::new(py, Self { register: Some(register), ..array.into() })
    }

    /// The same array, for an object of another class.
    pub fn restyled(&self, py: Python<'_>, style: Style) -> Self {
        let base = self.base.as_ref().map(|base| base.clone_ref(py));
        Self { register: self.register, base, style, ..self.array.clone().into() }
    }

    /// Fills an empty slot with [`Self::value`], without the detour of a copy through the stack.
    #[inline(always)]
    pub fn put_in(&self, slot: &mut Option<Value>) {
        match self.register {
            None => *slot = Some(Value::Array(self.array.clone())),
            Some(_) => *slot = Some(self.value()),
        }
    }

    /// The array as an argument.
    #[inline]
    pub fn value(&self) -> Value {
        self.register
            .filter(|_| trace::is_active())
            .map_or_else(|| Value::Array(self.array.clone()), Value::Register)
    }

    #[inline(always)]
    fn object_for(source: Borrowed<'_, '_, Self>, base: &Array) -> Option<Py<Self>> {
        if source.get().array.is(base) {
            return Some(source.to_owned().unbind());
        }
        source
            .get()
            .base
            .as_ref()
            .filter(|object| object.get().array.is(base))
            .map(|object| object.clone_ref(source.py()))
    }
}

impl From<Array> for NdArray {
    #[inline(always)]
    fn from(array: Array) -> Self {
        Self { array, register: None, base: None, grad: Mutex::new(None), style: Style::Plain }
    }
}

#[pymethods]
impl NdArray {
    #[new]
    #[pyo3(signature = (shape, dtype=None, *, order=None))]
    fn new(
        shape: &Bound<'_, PyAny>,
        dtype: Option<&Bound<'_, PyAny>>,
        order: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let (shape, dtype) = (value::extract::<Ints>(shape)?, dtype.map(dtype::from_object));
        let order = order.map_or(Ok(Order::C), value::extract)?;
        let array = arrax::empty_with(shape, dtype.transpose()?).order(order).run().or_raise()?;
        Ok(array.into())
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<NdArray>()?;
    state::register(module)?;
    let class = module.py().get_type::<NdArray>();
    for binding in binding::all().iter().filter(|binding| binding.operator.is_method) {
        // A method that NumPy gives other arguments than its function is written by hand.
        if !class.hasattr(binding.operator.name)? {
            class.setattr(binding.operator.name, Method(binding))?;
        }
    }
    arithmetic::name_in_place_operators(&class)
}
