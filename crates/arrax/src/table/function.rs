use std::{any::Any, fmt, sync::Arc};

use super::{FromValue, IntoValue, Value};
use crate::{Array, Result, transform::context::Operating};

type Body = dyn Fn(&[Value]) -> Result<Vec<Value>> + Send + Sync;

/// A function as a value: what a transform takes from a dynamic front, or gives to it.
#[derive(Clone)]
pub struct Function {
    body: Arc<Body>,
    /// Whether it calls operators through the table, where a trace sees them.
    pub(crate) is_traceable: bool,
    subject: Option<Arc<dyn Any + Send + Sync>>,
}

impl Function {
    /// Wraps a closure.
    pub fn new(body: impl Fn(&[Value]) -> Result<Vec<Value>> + Send + Sync + 'static) -> Self {
        Self { body: Arc::new(body), is_traceable: true, subject: None }
    }

    /// Wraps a method, which a trace lists as one call. The trace's reader can ask for the
    /// [`subject`](Self::subject).
    pub fn of_method<T: Any + Send + Sync>(
        subject: T,
        method: fn(&T, &[Array]) -> Result<Vec<Array>>,
    ) -> Self {
        let subject = Arc::new(subject);
        Self { subject: Some(subject.clone()), ..Self::of_arrays(move |x| method(&subject, x)) }
    }

    /// What the function is a method of, if that is a `T`.
    pub fn subject<T: Any>(&self) -> Option<&T> {
        self.subject.as_ref()?.downcast_ref()
    }

    pub(crate) fn of_arrays(
        body: impl Fn(&[Array]) -> Result<Vec<Array>> + Send + Sync + 'static,
    ) -> Self {
        let body = move |arguments: &[Value]| Ok(Value::of_arrays(&body(&arrays(arguments)?)?));
        Self { body: Arc::new(body), is_traceable: false, subject: None }
    }

    pub(crate) fn call(&self, arguments: &[Value]) -> Result<Vec<Value>> {
        let _in_user_code = Operating::leave();
        (self.body)(arguments)
    }

    pub(crate) fn on_arrays(&self, arguments: &[Array]) -> Result<Vec<Array>> {
        self.to_arrays(&Value::of_arrays(arguments))
    }

    pub(crate) fn to_arrays(&self, arguments: &[Value]) -> Result<Vec<Array>> {
        arrays(&self.call(arguments)?)
    }
}

fn arrays(values: &[Value]) -> Result<Vec<Array>> {
    values.iter().map(|value| value.to_array(None)).collect()
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Function")
    }
}

impl<'a> FromValue<'a> for &'a Function {
    fn from_value(value: &'a mut Value) -> Result<Self> {
        match value {
            Value::Function(function) => Ok(function),
            other => Err(other.is_not("a function")),
        }
    }

    fn hint() -> String {
        "Any".into()
    }
}

impl IntoValue for Function {
    fn into_value(self) -> Value {
        Value::Function(self)
    }

    fn hint() -> String {
        "Any".into()
    }
}
