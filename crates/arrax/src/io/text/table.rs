//! Lines in, an array out.

use std::collections::VecDeque;

use super::{
    ReadOptions,
    column::{Cell, Column, common_dtype},
    number,
    split::{Row, Splitter},
};
use crate::{Array, DType, Error, Result, Scalar, array::wrap_index, ensure, error};

/// A byte order mark, and what it becomes when UTF-8 is decoded as Latin-1.
const MARKS: [&str; 2] = ["\u{feff}", "\u{ef}\u{bb}\u{bf}"];

/// Reads a table from text that arrives in pieces.
pub struct Parser<'a> {
    splitter: Splitter<'a>,
    lines: usize,
    row: Row,
    /// The latest rows, which are the footer if no more come.
    held: VecDeque<Row>,
    table: Table<'a>,
}

struct Table<'a> {
    options: &'a ReadOptions<'a>,
    columns: Vec<Column<'a>>,
    /// The line and the width of the first row.
    first: Option<(usize, usize)>,
    rows: usize,
    /// The elements, if the dtype is given.
    bytes: Vec<u8>,
    /// The cells, if the dtype is to be inferred from them.
    cells: Vec<Option<Scalar>>,
    has_number: bool,
    /// The refusal of the first word with a digit in it, in case nothing else is a number either.
    suspect: Option<Error>,
}

impl<'a> Parser<'a> {
    /// A parser at the start of a file, if the options make sense.
    pub fn new(options: &'a ReadOptions<'a>) -> Result<Self> {
        options.check()?;
        let table = Table {
            options,
            columns: Vec::new(),
            first: None,
            rows: 0,
            bytes: Vec::new(),
            cells: Vec::new(),
            has_number: false,
            suspect: None,
        };
        let splitter = Splitter::new(options);
        Ok(Self { splitter, lines: 0, row: Row::default(), held: VecDeque::new(), table })
    }

    /// The number of lines taken so far.
    pub fn lines(&self) -> usize {
        self.lines
    }

    /// Whether `max_rows` rows have been read, so that further text would be ignored.
    pub fn is_done(&self) -> bool {
        let options = self.table.options;
        Some(self.table.rows) == options.max_rows && self.lines >= options.skip_rows
    }

    /// Takes one or more whole lines. They end with LF, CRLF or CR, which the last may lack.
    pub fn feed(&mut self, text: &str) -> Result<()> {
        for line in text.strip_suffix('\n').unwrap_or(text).split('\n') {
            for line in line.trim_end_matches('\r').split('\r') {
                if self.is_done() {
                    return Ok(());
                }
                self.take_line(line)?;
            }
        }
        Ok(())
    }

    /// The table.
    pub fn finish(self) -> Result<Array> {
        ensure!(
            !self.splitter.is_in_quotes(),
            Value,
            "line {}: a quote is opened and never closed",
            self.row.line
        );
        self.table.finish()
    }

    fn take_line(&mut self, line: &str) -> Result<()> {
        let options = self.table.options;
        self.lines += 1;
        if self.lines <= options.skip_rows {
            return Ok(());
        }
        if !self.splitter.is_in_quotes() {
            self.row.restart(self.lines);
        }
        // Files that were joined have marks in the middle.
        let line = MARKS.iter().find_map(|mark| line.strip_prefix(mark)).unwrap_or(line);
        self.splitter.split(line, &mut self.row);
        if self.splitter.is_in_quotes() || self.row.len() == 0 || self.is_empty_row() {
            return Ok(());
        }
        if options.skip_footer == 0 {
            return self.table.add(&self.row);
        }
        self.held.push_back(self.row.clone());
        let is_in_body = self.held.len() > options.skip_footer;
        self.held.pop_front_if(|_| is_in_body).map_or(Ok(()), |row| self.table.add(&row))
    }

    /// Spreadsheets write an empty row as delimiters alone. It is data if anything could fill it.
    fn is_empty_row(&self) -> bool {
        let ReadOptions { missing, converter, rules, .. } = self.table.options;
        missing.is_none() && converter.is_none() && rules.is_empty() && self.row.is_blank()
    }
}

impl Table<'_> {
    fn add(&mut self, row: &Row) -> Result<()> {
        if self.first.is_none() {
            self.first = Some((row.line, row.len()));
            self.columns = Column::all(self.options, row.len())
                .map_err(|error| error.at(format_args!("line {}", row.line)))?;
        }
        if let Err(error) = self.check_width(row) {
            return self.options.on_ragged_row.map(|report| report(row.line)).ok_or(error);
        }
        for column in 0..self.columns.len() {
            let position = self.columns[column].position;
            let position = wrap_index(position, row.len()).expect("the width was checked");
            let locate =
                |error: Error| error.at(format_args!("line {}, column {}", row.line, position + 1));
            self.add_field(column, row.field(position), locate).map_err(locate)?;
        }
        self.rows += 1;
        Ok(())
    }

    fn check_width(&self, row: &Row) -> Result<()> {
        let (line, count) = (row.line, row.len());
        if self.options.columns.is_none() {
            let (first_line, width) = self.first.unwrap_or((line, count));
            ensure!(
                count == width,
                Value,
                "line {line}: the number of columns changed from {width} in line {first_line} to \
                 {count}; check `delimiter`, skip titles and footers, or give `usecols`"
            );
            return Ok(());
        }
        let mut positions = self.columns.iter().map(|column| column.position);
        positions.find(|&position| wrap_index(position, count).is_none()).map_or(Ok(()), |index| {
            Err(error!(Value, "line {line}: column index {index} is not among its {count} columns"))
        })
    }

    #[inline]
    fn add_field(
        &mut self,
        column: usize,
        field: &str,
        locate: impl Fn(Error) -> Error,
    ) -> Result<()> {
        let column = &self.columns[column];
        let cell = column.read(field, self.options)?;
        let value = match cell {
            Cell::Number(value) => Some(value),
            Cell::Missing | Cell::Word => None,
        };
        self.has_number |= value.is_some();
        let Some(dtype) = self.options.dtype else {
            self.cells.push(value);
            return Ok(());
        };
        if matches!(cell, Cell::Word) && self.suspect.is_none() && hides_numbers(field) {
            self.suspect = Some(locate(number::refusal(field, dtype)));
        }
        number::push(&mut self.bytes, value.map_or_else(|| column.fill(dtype), Ok)?, dtype)
    }

    fn finish(mut self) -> Result<Array> {
        if let Some(error) = self.suspect.take().filter(|_| !self.has_number) {
            return Err(error);
        }
        let dtype = self.options.dtype.map_or_else(|| self.settle_dtype(), Ok)?;
        let width = match (self.options.columns, self.first) {
            (Some(columns), _) => columns.len(),
            (None, first) => first.map_or(1, |(_, width)| width),
        };
        let mut shape = vec![self.rows, width];
        if self.options.ndmin < 2 {
            shape.retain(|&extent| extent != 1);
            shape.resize(shape.len().max(self.options.ndmin), 1);
        }
        Array::from_bytes(&self.bytes, &shape, dtype)
    }

    /// Infers the dtype, and turns the cells into elements of it.
    fn settle_dtype(&mut self) -> Result<DType> {
        let dtype = common_dtype(&self.cells, self.columns.len())?;
        for (cell, column) in self.cells.iter().zip(self.columns.iter().cycle()) {
            number::push(&mut self.bytes, cell.map_or_else(|| column.fill(dtype), Ok)?, dtype)?;
        }
        Ok(dtype)
    }
}

/// Whether a word may be a whole row that was not split, for want of the right delimiter.
fn hides_numbers(word: &str) -> bool {
    word.split([',', ';', '\t', '|', ' ']).any(|part| part.parse::<f64>().is_ok_and(f64::is_finite))
}
