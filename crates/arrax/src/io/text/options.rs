//! How a table is to be read.

use crate::{DType, Result, Scalar, bail, ensure};

/// Reads a field in place of the usual rules. An error of kind `Value` says that it is no number.
pub type Converter<'a> = &'a dyn Fn(&str) -> Result<Scalar>;

/// The arguments of NumPy's `loadtxt` and `genfromtxt`.
#[derive(Clone)]
pub struct ReadOptions<'a> {
    /// The dtype of the result, `float64` by default. `None` takes the first of `bool`, `int64`,
    /// `float64` and `complex128` that reads a column, and all columns must agree on it.
    pub dtype: Option<DType>,
    /// What parts the fields of a line.
    pub delimiter: Delimiter<'a>,
    /// Each of these starts a comment that runs to the end of the line. By default, `#`.
    pub comments: &'a [&'a str],
    /// What encloses a field that may hold delimiters, comments and line ends. By default, `"`.
    pub quote: Option<char>,
    /// The lines to skip at the start, blank ones and comments included.
    pub skip_rows: usize,
    /// The rows to leave out at the end. Blank lines and comments are not rows.
    pub skip_footer: usize,
    /// The most rows to read.
    pub max_rows: Option<usize>,
    /// The columns to read, counted from the end if negative. Rows may then differ in length.
    pub columns: Option<&'a [isize]>,
    /// The converter of each column that has none of its own.
    pub converter: Option<Converter<'a>>,
    /// What is particular to single columns.
    pub rules: &'a [ColumnRule<'a>],
    /// How to fill in for missing fields, which are otherwise an error.
    pub missing: Option<Missing<'a>>,
    /// Whether converters get their fields without the white space around them.
    pub strip: bool,
    /// If set, a row with the wrong number of fields is left out, and this gets its line's number.
    pub on_ragged_row: Option<&'a dyn Fn(usize)>,
    /// Axes of extent 1 are dropped down to this rank: 0, 1 or 2.
    pub ndmin: usize,
}

/// What parts the fields of a line.
#[derive(Clone, Copy, Debug, Default)]
pub enum Delimiter<'a> {
    /// Any run of spaces and tabs.
    #[default]
    Whitespace,
    /// Each occurrence of a string.
    Text(&'a str),
    /// Nothing: every field has this many characters.
    Width(usize),
    /// Nothing: the fields have these numbers of characters.
    Widths(&'a [usize]),
}

/// Which fields are missing, and what stands in for them. A field that is a number never is.
#[derive(Clone, Debug)]
pub struct Missing<'a> {
    /// What marks a missing field, besides an empty one.
    pub markers: &'a [&'a str],
    /// By default NaN, or -1 for integers, or false.
    pub fill: Option<Scalar>,
    /// Whether any word counts as missing, as it does by default. A number in another notation,
    /// such as `1,5` or `$3`, never does.
    pub is_loose: bool,
}

/// What holds for one column, besides or in place of what holds for all.
#[derive(Clone, Default)]
pub struct ColumnRule<'a> {
    /// The column's position in the file, counted from the end if negative.
    pub column: isize,
    /// Its converter.
    pub converter: Option<Converter<'a>>,
    /// Further [markers](Missing::markers).
    pub markers: &'a [&'a str],
    /// Its [fill](Missing::fill).
    pub fill: Option<Scalar>,
}

impl Default for ReadOptions<'_> {
    fn default() -> Self {
        Self {
            dtype: Some(DType::Float64),
            delimiter: Delimiter::Whitespace,
            comments: &["#"],
            quote: Some('"'),
            skip_rows: 0,
            skip_footer: 0,
            max_rows: None,
            columns: None,
            converter: None,
            rules: &[],
            missing: None,
            strip: false,
            on_ragged_row: None,
            ndmin: 0,
        }
    }
}

impl Default for Missing<'_> {
    fn default() -> Self {
        Self { markers: &[], fill: None, is_loose: true }
    }
}

impl ReadOptions<'_> {
    pub(super) fn check(&self) -> Result<()> {
        ensure!(self.ndmin <= 2, Value, "`ndmin` must be 0, 1 or 2, not {}", self.ndmin);
        ensure!(
            self.max_rows.is_none() || self.skip_footer == 0,
            Value,
            "`skip_footer` and `max_rows` cannot both be given"
        );
        ensure!(!self.comments.contains(&""), Value, "a comment cannot start with an empty string");
        let quote = self.quote.map(String::from);
        let mut marks = self.comments.to_vec();
        marks.sort_unstable();
        marks.dedup();
        marks.extend(quote.as_deref());
        match self.delimiter {
            Delimiter::Text("") | Delimiter::Width(0) => {
                bail!(Value, "the delimiter cannot be empty")
            }
            Delimiter::Text(delimiter) => marks.push(delimiter),
            Delimiter::Whitespace => marks.extend([" ", "\t"]),
            Delimiter::Width(_) | Delimiter::Widths(_) => {}
        }
        for (position, mark) in marks.iter().enumerate() {
            ensure!(
                !mark.contains(['\r', '\n']) && !marks[..position].contains(mark),
                Type,
                "the delimiter, the quote and comments must differ from each other and from a \
                 newline, which {mark:?} does not"
            );
        }
        Ok(())
    }
}
