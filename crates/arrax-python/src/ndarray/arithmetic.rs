//! Python's operators, each of which is a call into the operator table.

// What PyO3 generates for operators that a macro names trips this lint.
#![allow(unsafe_op_in_unsafe_fn)]

use arrax::{Array, DType, jit::trace, table::Value};
use pyo3::{
    intern,
    prelude::*,
    pyclass::CompareOp,
    types::{PyBool, PyFloat, PyInt, PyList, PyTuple, PyType},
};

use super::NdArray;
use crate::{
    dtype,
    function::binding::{Binding, Dialect, FEW_PARAMETERS, operator},
    mxnet::{self, Style},
    traced, value,
};

type Object<'py> = Bound<'py, PyAny>;

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Plain,
    Reflected,
    InPlace,
}

/// Gives `NotImplemented` for an operand that is no kind of number, so that its own method is tried.
fn binary<'py>(
    binding: &Binding,
    array: &Bound<'py, NdArray>,
    other: &Object<'py>,
    form: Form,
) -> PyResult<Object<'py>> {
    let own = array.as_any();
    let operands = if form == Form::Reflected { [other, own] } else { [own, other] };
    let out = (form == Form::InPlace && array.get().is_place()).then_some(array);
    binding
        .try_elementwise(operands, out)
        .unwrap_or_else(|| any_binary(binding, array, other, form))
}

#[inline(never)]
fn any_binary<'py>(
    binding: &Binding,
    array: &Bound<'py, NdArray>,
    other: &Object<'py>,
    form: Form,
) -> PyResult<Object<'py>> {
    match array.get().style.max(Style::of(other)) {
        Style::Plain => binary_in(None, binding, array, other, form),
        style => style.govern(array.py(), || {
            let number = mxnet::as_number(other)?;
            binary_in(
                binding.dialect(style),
                binding,
                array,
                number.as_ref().unwrap_or(other),
                form,
            )
        }),
    }
}

#[inline]
fn binary_in<'py>(
    dialect: Dialect,
    binding: &Binding,
    array: &Bound<'py, NdArray>,
    other: &Object<'py>,
    form: Form,
) -> PyResult<Object<'py>> {
    let py = array.py();
    let is_numeric = |value: &Value| {
        matches!(
            value,
            Value::Array(_)
                | Value::Scalar(_)
                | Value::Register(_)
                | Value::List(_)
                | Value::Tuple(_)
        )
    };
    let (mut slots, own) = ([const { None }; FEW_PARAMETERS], &array.get().array);
    if own.is_weak() && are_counted_booleans(binding, own, other) {
        let count = binary(operator!("multiply"), array, PyInt::new(py, 1).as_any(), Form::Plain)?;
        return binary(binding, count.cast()?, other, form);
    }
    let position = usize::from(form == Form::Reflected);
    if let Ok(other) = other.cast_exact::<NdArray>() {
        other.get().put_in(&mut slots[1 - position]);
    } else if other.is_instance_of::<NdArray>() || !leaves_to(other, binding, array, form)? {
        if form != Form::InPlace && takes_over(other, own)? {
            let ufunc = dtype::numpy(py)?.module.bind(py).getattr(binding.operator.name)?;
            let own = array.as_any();
            return ufunc.call1(if form == Form::Plain { (own, other) } else { (other, own) });
        }
        slots[1 - position] = value::try_from_object(other)?;
    }
    if !slots[1 - position].as_ref().is_some_and(is_numeric) {
        return Ok(py.NotImplemented().into_bound(py));
    }
    array.get().put_in(&mut slots[position]);
    if form == Form::InPlace && array.get().is_place() {
        array.get().put_in(&mut slots[2]);
    }
    let result = binding.invoke(dialect, py, &mut slots, &[array.as_borrowed()])?;
    if own.is_weak() { traced::keep_weak(result, &[other]) } else { Ok(result) }
}

impl NdArray {
    /// A scalar is a value and not a place: `+=` rebinds the name, as it does for a number. MXNet
    /// has no such scalars.
    fn is_place(&self) -> bool {
        !self.array.is_scalar() || self.style != Style::Plain
    }
}

/// Python adds and subtracts its own booleans as integers.
fn are_counted_booleans(binding: &Binding, own: &Array, other: &Object<'_>) -> bool {
    own.dtype() == DType::Bool
        && matches!(binding.operator.name, "add" | "subtract")
        && other.is_instance(&other.py().get_type::<PyBool>()).unwrap_or(false)
}

/// Whether NumPy's ufunc would hand the call to the other operand, as it does to a Dask array.
/// A transform could not follow that, so under one the operand is read as values.
#[inline]
fn takes_over(other: &Object<'_>, own: &Array) -> PyResult<bool> {
    let py = other.py();
    let is_familiar = other.is_instance_of::<PyFloat>()
        || other.is_instance_of::<PyInt>()
        || other.is_instance_of::<NdArray>()
        || other.get_type().is_subclass(dtype::numpy(py)?.ndarray.bind(py))?;
    Ok(!is_familiar
        && other.get_type().hasattr(intern!(py, "__array_ufunc__"))?
        && !own.is_transformed()
        && !trace::is_active())
}

/// Whether NumPy would leave an operator to the other operand.
#[inline]
fn leaves_to(
    other: &Object<'_>,
    binding: &Binding,
    array: &Bound<'_, NdArray>,
    form: Form,
) -> PyResult<bool> {
    if other.is_exact_instance_of::<PyFloat>() || other.is_exact_instance_of::<PyInt>() {
        return Ok(false);
    }
    if other.is_instance_of::<PyList>() || other.is_instance_of::<PyTuple>() {
        // `[0] * count` repeats the list.
        return Ok(array.get().array.is_scalar() && binding.operator.name == "multiply");
    }
    let (py, class) = (other.py(), other.get_type());
    match class.getattr_opt(intern!(py, "__array_ufunc__"))? {
        Some(hook) if hook.is_none() => Ok(true),
        // A container such as a pandas series wants to keep its labels.
        Some(_) if form == Form::Plain => {
            let priority = class.getattr_opt(intern!(py, "__array_priority__"))?;
            // NumPy's own classes have a descriptor here, and priorities below ours.
            let priority = priority
                .filter(|it| it.is_instance_of::<PyInt>() || it.is_instance_of::<PyFloat>());
            priority.map_or(Ok(false), |priority| priority.gt(NdArray::PRIORITY))
        }
        _ => Ok(false),
    }
}

pub(super) fn unary<'py>(binding: &Binding, array: &Bound<'py, NdArray>) -> PyResult<Object<'py>> {
    let operand = [array.as_any().as_borrowed()];
    let result = binding.call_as(array.get().style, array.py(), &operand, None)?;
    if array.get().array.is_weak() { traced::keep_weak(result, &[]) } else { Ok(result) }
}

macro_rules! binary_operators {
    ($($name:literal: $plain:ident, $reflected:ident, $in_place:ident;)+) => {
        #[pymethods]
        impl NdArray {$(
            fn $plain<'py>(slf: &Bound<'py, Self>, other: &Object<'py>) -> PyResult<Object<'py>> {
                binary(operator!($name), slf, other, Form::Plain)
            }

            fn $reflected<'py>(slf: &Bound<'py, Self>, other: &Object<'py>) -> PyResult<Object<'py>> {
                binary(operator!($name), slf, other, Form::Reflected)
            }

            #[pyo3(signature = (other, /))]
            fn $in_place<'py>(slf: &Bound<'py, Self>, other: &Object<'py>) -> PyResult<Object<'py>> {
                binary(operator!($name), slf, other, Form::InPlace)
            }
        )+}

        /// PyO3 makes an in-place slot return its receiver, which a scalar's must not. So these
        /// are written as plain methods, and given their names here.
        pub(super) fn name_in_place_operators(class: &Bound<'_, PyType>) -> PyResult<()> {
            for name in [$(stringify!($in_place),)+ "ipow"] {
                class.setattr(format!("__{name}__"), class.getattr(name)?)?;
                class.delattr(name)?;
            }
            Ok(())
        }
    };
}

binary_operators! {
    "add": __add__, __radd__, iadd;
    "subtract": __sub__, __rsub__, isub;
    "multiply": __mul__, __rmul__, imul;
    "divide": __truediv__, __rtruediv__, itruediv;
    "floor_divide": __floordiv__, __rfloordiv__, ifloordiv;
    "remainder": __mod__, __rmod__, imod;
    "matmul": __matmul__, __rmatmul__, imatmul;
    "bitwise_and": __and__, __rand__, iand;
    "bitwise_or": __or__, __ror__, ior;
    "bitwise_xor": __xor__, __rxor__, ixor;
    "left_shift": __lshift__, __rlshift__, ilshift;
    "right_shift": __rshift__, __rrshift__, irshift;
}

fn power<'py>(
    array: &Bound<'py, NdArray>,
    other: &Object<'py>,
    modulus: Option<&Object<'py>>,
    form: Form,
) -> PyResult<Object<'py>> {
    match modulus {
        Some(_) => Ok(array.py().NotImplemented().into_bound(array.py())),
        None => binary(operator!("power"), array, other, form),
    }
}

fn quotient_and_remainder<'py>(
    array: &Bound<'py, NdArray>,
    other: &Object<'py>,
    form: Form,
) -> PyResult<Object<'py>> {
    let quotient = binary(operator!("floor_divide"), array, other, form)?;
    if quotient.is(array.py().NotImplemented()) {
        return Ok(quotient);
    }
    PyTuple::new(array.py(), [quotient, binary(operator!("remainder"), array, other, form)?])
        .map(Bound::into_any)
}

#[pymethods]
impl NdArray {
    /// Above NumPy's own, so that its operators leave mixed operations to these.
    #[classattr]
    #[pyo3(name = "__array_priority__")]
    const PRIORITY: f64 = 100.0;

    fn __pow__<'py>(
        slf: &Bound<'py, Self>,
        other: &Object<'py>,
        modulus: Option<&Object<'py>>,
    ) -> PyResult<Object<'py>> {
        power(slf, other, modulus, Form::Plain)
    }

    fn __rpow__<'py>(
        slf: &Bound<'py, Self>,
        other: &Object<'py>,
        modulus: Option<&Object<'py>>,
    ) -> PyResult<Object<'py>> {
        power(slf, other, modulus, Form::Reflected)
    }

    #[pyo3(signature = (other, /))]
    fn ipow<'py>(slf: &Bound<'py, Self>, other: &Object<'py>) -> PyResult<Object<'py>> {
        power(slf, other, None, Form::InPlace)
    }

    fn __divmod__<'py>(slf: &Bound<'py, Self>, other: &Object<'py>) -> PyResult<Object<'py>> {
        quotient_and_remainder(slf, other, Form::Plain)
    }

    fn __rdivmod__<'py>(slf: &Bound<'py, Self>, other: &Object<'py>) -> PyResult<Object<'py>> {
        quotient_and_remainder(slf, other, Form::Reflected)
    }

    fn __richcmp__<'py>(
        slf: &Bound<'py, Self>,
        other: &Object<'py>,
        relation: CompareOp,
    ) -> PyResult<Object<'py>> {
        let binding = match relation {
            CompareOp::Lt => operator!("less"),
            CompareOp::Le => operator!("less_equal"),
            CompareOp::Eq => operator!("equal"),
            CompareOp::Ne => operator!("not_equal"),
            CompareOp::Gt => operator!("greater"),
            CompareOp::Ge => operator!("greater_equal"),
        };
        binary(binding, slf, other, Form::Plain)
    }

    fn __contains__(slf: &Bound<'_, Self>, item: &Object<'_>) -> PyResult<bool> {
        match binary(operator!("equal"), slf, item, Form::Plain)?.cast::<Self>() {
            Ok(matches) => unary(operator!("any"), matches)?.is_truthy(),
            Err(_) => Ok(false),
        }
    }

    fn __neg__<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        unary(operator!("negative"), slf)
    }

    fn __pos__<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        unary(operator!("positive"), slf)
    }

    fn __abs__<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        unary(operator!("absolute"), slf)
    }

    fn __invert__<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        unary(operator!("invert"), slf)
    }
}
