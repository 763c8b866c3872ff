//! Matches Python's arguments to an operator's parameters.

use std::{
    mem::ManuallyDrop,
    sync::{LazyLock, OnceLock},
};

use arrax::{
    Operand, Scalar,
    table::{self, Operator, Parameter, Value},
};
use arrax_mxnet::dialect;
use pyo3::{
    exceptions::PyTypeError,
    prelude::*,
    types::{PyDict, PyString, PyTuple},
};
use smallvec::SmallVec;

use crate::{
    buffer, dtype,
    error::OrRaise,
    mxnet::{self, Style},
    ndarray::NdArray,
    value,
};

/// Most operators have no more parameters than this, and their calls clear no more slots.
pub const FEW_PARAMETERS: usize = 8;
const MAX_PARAMETERS: usize = 24;

/// An operator, with what is worth working out only once.
pub struct Binding {
    pub operator: &'static Operator,
    pub parameters: Vec<Parameter>,
    roles: Vec<Role>,
    /// The number of parameters without a default.
    required: usize,
    variadic: Option<usize>,
    dialect: OnceLock<Dialect>,
}

/// The operator in MXNet's dialect, if that is how it is being called.
pub type Dialect = Option<&'static dialect::Function>;

/// The few parameters whose meaning decides how an object is read.
#[derive(Clone, Copy)]
enum Role {
    Plain,
    DType,
    Out,
}

pub fn all() -> &'static [Binding] {
    static ALL: LazyLock<Vec<Binding>> =
        LazyLock::new(|| table::operators().map(Binding::new).collect());
    &ALL
}

/// The binding of an operator, looked up once.
macro_rules! operator {
    ($namespace:ident::$name:ident) => {
        operator!(stringify!($namespace), stringify!($name))
    };
    ($name:literal) => {
        operator!("", $name)
    };
    ($namespace:expr, $name:expr) => {{
        use $crate::function::binding::{Binding, find};
        static BINDING: std::sync::LazyLock<&Binding> =
            std::sync::LazyLock::new(|| find($namespace, $name));
        *BINDING
    }};
}
pub(crate) use operator;

/// An operator that is known to exist.
pub fn find(namespace: &str, name: &str) -> &'static Binding {
    let is_it = |binding: &&Binding| {
        binding.operator.name == name && binding.operator.namespace() == namespace
    };
    all().iter().find(is_it).expect("the operators that syntax stands for exist")
}

impl Binding {
    fn new(operator: &'static Operator) -> Self {
        let parameters = (operator.parameters)();
        assert!(parameters.len() <= MAX_PARAMETERS, "{} has too many parameters", operator.name);
        let role = |parameter: &Parameter| match parameter.name {
            "out" => Role::Out,
            _ if (parameter.hint)().starts_with("DTypeLike") => Role::DType,
            _ => Role::Plain,
        };
        let variadic = parameters.iter().position(|parameter| parameter.is_variadic);
        let roles = parameters.iter().map(role).collect();
        let required = parameters.iter().filter(|parameter| parameter.default.is_none()).count();
        Self { operator, roles, parameters, required, variadic, dialect: OnceLock::new() }
    }

    /// The operator as a function or a method of this style has it.
    pub fn dialect(&self, voice: Style) -> Dialect {
        let find = || *self.dialect.get_or_init(|| dialect::function_for(self.operator));
        (voice != Style::Plain).then(find).flatten()
    }

    /// Calls the operator with positional arguments only.
    #[inline]
    pub fn call_on<'py, const N: usize>(
        &self,
        objects: [&Bound<'py, PyAny>; N],
    ) -> PyResult<Bound<'py, PyAny>> {
        self.call(objects[0].py(), &objects.map(Bound::as_borrowed), None)
    }

    /// Calls an elementwise operator by the shortest way, if its operands need no conversion.
    #[inline(always)]
    pub fn try_elementwise<'py, const N: usize>(
        &self,
        objects: [&Bound<'py, PyAny>; N],
        out: Option<&Bound<'py, NdArray>>,
    ) -> Option<PyResult<Bound<'py, PyAny>>> {
        let function = self.operator.elementwise().filter(|_| self.required == N)?;
        // They only borrow, so there is nothing to drop.
        let mut operands = ManuallyDrop::new([const { Operand::Scalar(Scalar::Bool(false)) }; N]);
        for (operand, object) in operands.iter_mut().zip(objects) {
            *operand = value::plain_operand(object)?;
        }
        Some(function(&*operands, out.map(|out| &out.get().array)).or_raise().and_then(|result| {
            match out {
                Some(out) => Ok(out.clone()),
                None => Bound::new(objects[0].py(), NdArray::from(result)),
            }
            .map(Bound::into_any)
        }))
    }

    /// Calls the operator as Python calls a function.
    #[inline]
    pub fn call<'py>(
        &self,
        py: Python<'py>,
        positional: &[Borrowed<'_, 'py, PyAny>],
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        self.call_as(Style::Plain, py, positional, keywords)
    }

    /// As [`Self::call`], for a function or a method of some style. That alone decides whether the
    /// dialect applies, while the arguments have a say in the class of the result.
    pub fn call_as<'py>(
        &self,
        voice: Style,
        py: Python<'py>,
        positional: &[Borrowed<'_, 'py, PyAny>],
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let direct = match (voice, positional, keywords) {
            (Style::Plain, [x], None) => self.try_elementwise([x], None),
            (Style::Plain, [x1, x2], None) => self.try_elementwise([x1, x2], None),
            _ => None,
        };
        if let Some(result) = direct {
            return result;
        }
        match mxnet::is_installed() {
            true => self.call_among_styles(voice, py, positional, keywords),
            false => self.call_with(None, py, positional, keywords),
        }
    }

    fn call_among_styles<'py>(
        &self,
        voice: Style,
        py: Python<'py>,
        positional: &[Borrowed<'_, 'py, PyAny>],
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (dialect, objects) = (self.dialect(voice), || positional.iter().map(|item| &**item));
        let is_elementwise = dialect.is_some() && self.operator.is_ufunc && keywords.is_none();
        if is_elementwise && objects().all(mxnet::is_number) {
            return mxnet::of_numbers(|| self.call_with(None, py, positional, None));
        }
        let named = keywords.into_iter().flatten().map(|(_, object)| Style::of(&object));
        let style = named.fold(voice.max(Style::among(objects())), Style::max);
        style.govern(py, || self.call_with(dialect, py, positional, keywords))
    }

    fn call_with<'py>(
        &self,
        dialect: Dialect,
        py: Python<'py>,
        positional: &[Borrowed<'_, 'py, PyAny>],
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        if self.parameters.len() <= FEW_PARAMETERS {
            self.call_in(&mut [const { None }; FEW_PARAMETERS], dialect, py, positional, keywords)
        } else {
            self.call_in(&mut [const { None }; MAX_PARAMETERS], dialect, py, positional, keywords)
        }
    }

    fn call_in<'py>(
        &self,
        slots: &mut [Option<Value>],
        dialect: Dialect,
        py: Python<'py>,
        positional: &[Borrowed<'_, 'py, PyAny>],
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let convert = |position, object: &Bound<'_, PyAny>| match dialect {
            Some(_) => self.convert(position, mxnet::as_number(object)?.as_ref().unwrap_or(object)),
            None => self.convert(position, object),
        };
        let named = self.variadic.unwrap_or(self.parameters.len()).min(positional.len());
        for (position, object) in positional[..named].iter().enumerate() {
            match object.cast_exact::<NdArray>() {
                Ok(array) if !matches!(self.roles[position], Role::DType) => {
                    array.get().put_in(&mut slots[position])
                }
                _ => slots[position] = Some(convert(position, object)?),
            }
        }
        if let Some(position) = self.variadic {
            let rest = positional[named..].iter().map(|object| convert(position, object));
            slots[position] = Some(Value::Tuple(rest.collect::<PyResult<_>>()?));
        } else if named < positional.len() {
            return Err(
                self.misuse(format!("takes {named} arguments at most, not {}", positional.len()))
            );
        }

        if let (None, &[only]) = (keywords, positional)
            && let Ok(first) = only.cast::<NdArray>()
        {
            return self.invoke(dialect, py, slots, &[first]);
        }
        let keywords = keywords.map_or_else(Vec::new, |keywords| keywords.iter().collect());
        for (keyword, object) in &keywords {
            let keyword = keyword.cast::<PyString>()?.to_str()?;
            let is_it = |parameter: &Parameter| {
                parameter.name == keyword || parameter.alias == Some(keyword)
            };
            let Some(position) = self.parameters.iter().position(is_it) else {
                return Err(self.misuse(format!("there is no argument `{keyword}`")));
            };
            if slots[position].replace(convert(position, object)?).is_some() {
                return Err(self.misuse(format!("the argument `{keyword}` is given twice")));
            }
        }
        let mut sources = SmallVec::<[_; 4]>::new();
        let objects = keywords.iter().map(|(_, object)| object.as_borrowed());
        for object in positional.iter().copied().chain(objects) {
            if let Ok(array) = object.cast::<NdArray>() {
                sources.push(array);
            }
        }
        self.invoke(dialect, py, slots, &sources)
    }

    /// Calls the operator on arguments that have been converted.
    #[inline(always)]
    pub fn invoke<'py>(
        &self,
        dialect: Dialect,
        py: Python<'py>,
        slots: &mut [Option<Value>],
        sources: value::Sources<'_, 'py>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let slots = &mut slots[..self.parameters.len()];
        let result = match dialect {
            Some(function) => function.call_unshared(slots),
            None => self.operator.call(slots),
        };
        match result.or_raise()? {
            Value::Array(array) => NdArray::wrap(py, array, sources).map(Bound::into_any),
            other => value::to_object(py, other, sources),
        }
    }

    #[inline]
    fn convert(&self, position: usize, object: &Bound<'_, PyAny>) -> PyResult<Value> {
        match self.roles[position] {
            Role::DType if !object.is_none() => dtype::from_object(object).map(Value::DType),
            Role::Out if !object.is_none() => self.destination(object),
            _ => value::from_object(object),
        }
        .map_err(|error| self.name_in(error, position, object.py()))
    }

    /// A list would be converted to an array, and the result lost with it.
    fn destination(&self, object: &Bound<'_, PyAny>) -> PyResult<Value> {
        match object.cast::<PyTuple>() {
            Ok(tuple) if tuple.len() == 1 => self.destination(&tuple.get_item(0)?),
            Ok(tuple) => tuple
                .iter()
                .map(|item| self.destination(&item))
                .collect::<PyResult<_>>()
                .map(Value::Tuple),
            _ if object.is_none() || buffer::is_array_like(object)? => value::from_object(object),
            _ => Err(PyTypeError::new_err(format!(
                "expected an array, not an object of {}",
                object.get_type()
            ))),
        }
    }

    #[cold]
    fn name_in(&self, error: PyErr, position: usize, py: Python<'_>) -> PyErr {
        if !error.get_type(py).is(py.get_type::<PyTypeError>()) {
            return error;
        }
        self.misuse(format!("argument `{}`: {}", self.parameters[position].name, error.value(py)))
    }

    #[cold]
    fn misuse(&self, fault: String) -> PyErr {
        PyTypeError::new_err(format!("{}: {fault}", self.operator.name))
    }
}
