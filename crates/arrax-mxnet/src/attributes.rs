//! MXNet's operator parameters, which are all strings.

use std::collections::BTreeMap;

use arrax::{
    Error, Result, Scalar,
    table::{FromValue, Value},
};
use arrax_base::{ensure, error};

/// The longest value that is read, in bytes.
const MAX_LENGTH: usize = 1 << 20;
/// How deeply tuples may nest.
const MAX_DEPTH: usize = 8;

/// The parameters of one call, spelled as Python, Java or a graph file writes them.
///
/// ```
/// # use arrax_mxnet::Attributes;
/// let attributes = Attributes::from([("kernel", "(3, 3)"), ("eps", "1.0E-5"), ("axis", "None")]);
/// assert_eq!(attributes.get("kernel")?, Some(vec![3_usize, 3]));
/// assert_eq!(attributes.get("eps")?, Some(1e-5));
/// assert_eq!(attributes.get::<isize>("axis")?, None);
/// # Ok::<(), arrax::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attributes(BTreeMap<String, String>);

impl Attributes {
    /// Sets a parameter.
    pub fn insert(&mut self, key: impl Into<String>, text: impl Into<String>) {
        self.0.insert(key.into(), text.into());
    }

    /// Takes a parameter out.
    pub fn remove(&mut self, key: &str) -> Option<String> {
        self.0.remove(key)
    }

    /// A parameter as it was written.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    /// A parameter's value, unless it is absent or `None`.
    pub fn get<T: for<'a> FromValue<'a>>(&self, key: &str) -> Result<Option<T>> {
        self.text(key).map_or(Ok(None), |text| read(key, text))
    }

    /// The keys in order, each with its text.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, text)| (key.as_str(), text.as_str()))
    }
}

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for Attributes {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(key, text)| (key.into(), text.into())).collect())
    }
}

impl<K: Into<String>, V: Into<String>, const N: usize> From<[(K, V); N]> for Attributes {
    fn from(pairs: [(K, V); N]) -> Self {
        pairs.into_iter().collect()
    }
}

/// The text of the parameter `key` as a `T`.
pub(crate) fn read<T: for<'a> FromValue<'a>>(key: &str, text: &str) -> Result<T> {
    T::from_value(&mut parse(key, text)?).map_err(|fault| in_parameter(key, fault))
}

/// The value that the text of the parameter `key` spells.
pub(crate) fn parse(key: &str, text: &str) -> Result<Value> {
    let length = text.len();
    ensure!(length <= MAX_LENGTH, Value, "`{key}` has {length} bytes, of at most {MAX_LENGTH}");
    match (key, text.trim()) {
        ("ctx", "" | "None") => Ok(Value::None),
        ("ctx", context) => crate::dialect::device(context).map(Value::Device),
        // Java's name for it.
        ("dtype", "boolean") => Ok(Value::DType(arrax::DType::Bool)),
        (_, text) => value(text, 0),
    }
    .map_err(|fault| in_parameter(key, fault))
}

fn in_parameter(key: &str, fault: Error) -> Error {
    fault.at(format_args!("parameter `{key}`"))
}

fn value(text: &str, depth: usize) -> Result<Value> {
    let Some(rest) = text.strip_prefix(['(', '[']) else { return Ok(atom(text)) };
    ensure!(depth < MAX_DEPTH, Value, "tuples nest more than {MAX_DEPTH} deep");
    let inside = rest.strip_suffix([')', ']']);
    let inside = inside.ok_or_else(|| error!(Value, "the tuple {text:.40} is not closed"))?.trim();
    let mut open = 0;
    let is_separator = |character| {
        open += i32::from(matches!(character, '(' | '['));
        open -= i32::from(matches!(character, ')' | ']'));
        character == ',' && open == 0
    };
    let items = inside.split_terminator(is_separator).map(|item| value(item.trim(), depth + 1));
    items.collect::<Result<_>>().map(Value::Tuple)
}

fn atom(text: &str) -> Value {
    // Graphs that Python 2 saved mark long integers.
    let integer = || text.strip_suffix('L').unwrap_or(text).parse().map(Scalar::Int);
    match text {
        "None" => Value::None,
        "True" | "true" => Value::Scalar(true.into()),
        "False" | "false" => Value::Scalar(false.into()),
        _ => match integer().or_else(|_| text.parse().map(Scalar::Float)) {
            Ok(number) => Value::Scalar(number),
            Err(_) => Value::Text(text.trim_matches('\'').to_owned().into()),
        },
    }
}
