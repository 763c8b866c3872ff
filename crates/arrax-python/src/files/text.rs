//! Tables as text, with the options that `arrax.numpy._text` has settled.

use std::cell::RefCell;

use arrax::{
    Error, ErrorKind, Scalar,
    io::text::{self, ColumnRule, Converter, Delimiter, Missing, Parser, ReadOptions},
};
use pyo3::{exceptions::PyValueError, prelude::*, types::PyString};

use super::{Object, stream::name_of};
use crate::{dtype, error::OrRaise, ndarray::NdArray, value};

/// The attributes of `_text.Options`.
#[derive(FromPyObject)]
pub struct Options<'py> {
    dtype: Option<Object<'py>>,
    delimiter: Option<Separator>,
    comments: Vec<String>,
    quote: Option<char>,
    skip_rows: usize,
    skip_footer: usize,
    max_rows: Option<usize>,
    columns: Option<Vec<isize>>,
    shared: Rule<'py>,
    rules: Vec<(isize, Rule<'py>)>,
    allows_missing: bool,
    is_loose: bool,
    strip: bool,
    skips_ragged_rows: bool,
    ndmin: usize,
}

#[derive(FromPyObject)]
enum Separator {
    Text(String),
    Width(usize),
    Widths(Vec<usize>),
}

/// The attributes of `_text.Rule`.
#[derive(FromPyObject)]
struct Rule<'py> {
    converter: Option<Object<'py>>,
    markers: Vec<String>,
    #[pyo3(from_py_with = optional_number)]
    fill: Option<Scalar>,
}

fn optional_number(object: &Object<'_>) -> PyResult<Option<Scalar>> {
    (!object.is_none()).then(|| number(object)).transpose()
}

fn number(object: &Object<'_>) -> PyResult<Scalar> {
    match value::from_object(object)? {
        arrax::table::Value::Scalar(number) => Ok(number),
        other => other.to_array(None).and_then(|array| array.to_scalar()).or_raise(),
    }
}

/// Calls a converter, whose `ValueError` says that the field is no number.
fn convert(function: &Object<'_>, field: &str) -> arrax::Result<Scalar> {
    let py = function.py();
    function.call1((field,)).and_then(|result| number(&result)).map_err(|raised| {
        if !raised.is_instance_of::<PyValueError>(py) {
            return Error::other(raised);
        }
        Error::new(ErrorKind::Value, format_args!("{}", raised.value(py))).caused_by(raised)
    })
}

fn borrowed(strings: &[String]) -> Vec<&str> {
    strings.iter().map(String::as_str).collect()
}

/// The table in pieces of whole lines, and the numbers of the lines that were left out as ragged.
#[pyfunction]
pub fn parse_text<'py>(
    pieces: &Object<'py>,
    origin: &Object<'py>,
    options: Options<'py>,
) -> PyResult<(Bound<'py, NdArray>, Vec<usize>)> {
    let given = || std::iter::once(&options.shared).chain(options.rules.iter().map(|it| &it.1));
    let markers: Vec<_> = given().map(|rule| borrowed(&rule.markers)).collect();
    let functions = given().map(|rule| rule.converter.as_ref());
    let converters: Vec<_> = functions
        .map(|function| function.map(|function| move |field: &str| convert(function, field)))
        .collect();
    let converter = |at: usize| converters[at].as_ref().map(|call| call as Converter<'_>);
    let rules = options.rules.iter().zip(1..).map(|((column, rule), at)| ColumnRule {
        column: *column,
        converter: converter(at),
        markers: &markers[at],
        fill: rule.fill,
    });
    let missing =
        Missing { markers: &markers[0], fill: options.shared.fill, is_loose: options.is_loose };
    let ragged = RefCell::new(Vec::new());
    let note_ragged = |line| ragged.borrow_mut().push(line);
    let options = ReadOptions {
        dtype: options.dtype.as_ref().map(dtype::from_object).transpose()?,
        delimiter: match &options.delimiter {
            None => Delimiter::Whitespace,
            Some(Separator::Text(text)) => Delimiter::Text(text),
            Some(Separator::Width(width)) => Delimiter::Width(*width),
            Some(Separator::Widths(widths)) => Delimiter::Widths(widths),
        },
        comments: &borrowed(&options.comments),
        quote: options.quote,
        skip_rows: options.skip_rows,
        skip_footer: options.skip_footer,
        max_rows: options.max_rows,
        columns: options.columns.as_deref(),
        converter: converter(0),
        rules: &rules.collect::<Vec<_>>(),
        missing: options.allows_missing.then_some(missing),
        strip: options.strip,
        on_ragged_row: options.skips_ragged_rows.then_some(&note_ragged),
        ndmin: options.ndmin,
    };

    let name = name_of(origin)?;
    let in_file = |error: Error| error.in_file(&name);
    let (mut parser, mut pieces) = (Parser::new(&options).or_raise()?, pieces.try_iter()?);
    while !parser.is_done()
        && let Some(piece) = pieces.next()
    {
        parser.feed(piece?.cast::<PyString>()?.to_str()?).map_err(in_file).or_raise()?;
    }
    let table = parser.finish().map_err(in_file).or_raise()?;
    Ok((NdArray::wrap(origin.py(), table, &[])?, ragged.take()))
}

/// Calls `emit` with each piece of an array's text.
#[pyfunction]
pub fn format_text(
    array: &NdArray,
    emit: &Object<'_>,
    formats: Vec<String>,
    marks: [String; 5],
) -> PyResult<()> {
    let [delimiter, newline, header, footer, comments] = marks.each_ref().map(String::as_str);
    let formats = &borrowed(&formats);
    let options = text::WriteOptions { formats, delimiter, newline, header, footer, comments };
    let mut emit = |text: &str| emit.call1((text,)).map(drop).map_err(Error::other);
    text::format(&array.array, &options, &mut emit).or_raise()
}
