//! Cutting lines into fields.

use super::{Delimiter, ReadOptions};

/// What spreadsheets put in a cell that has no value. These are fields, although `#` starts them.
const CELL_ERRORS: [&str; 7] = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"];

/// The fields of a row.
#[derive(Clone, Default)]
pub(super) struct Row {
    /// The number of the line that it starts on.
    pub line: usize,
    text: String,
    ends: Vec<usize>,
}

impl Row {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn field(&self, position: usize) -> &str {
        &self.text[position.checked_sub(1).map_or(0, |last| self.ends[last])..self.ends[position]]
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim_start().is_empty()
    }

    pub fn restart(&mut self, line: usize) {
        self.line = line;
        self.text.clear();
        self.ends.clear();
    }

    fn end_field(&mut self, rest: &str) {
        self.text.push_str(rest);
        self.ends.push(self.text.len());
    }
}

pub(super) struct Splitter<'a> {
    delimiter: Delimiter<'a>,
    comments: &'a [&'a str],
    quote: Option<char>,
    /// Whether spaces at the ends of a line are dropped, as `genfromtxt` drops them.
    trims_lines: bool,
    /// The bytes at which a delimiter or a comment may start.
    may_stop: [bool; 256],
    is_in_quotes: bool,
}

impl<'a> Splitter<'a> {
    pub fn new(options: &ReadOptions<'a>) -> Self {
        let ReadOptions { delimiter, comments, quote, .. } = *options;
        let mut may_stop = [false; 256];
        let mut stop_at = |mark: &str| may_stop[usize::from(mark.as_bytes()[0])] = true;
        comments.iter().for_each(|comment| stop_at(comment));
        match delimiter {
            Delimiter::Whitespace => [" ", "\t", "\x0b", "\x0c"].into_iter().for_each(stop_at),
            Delimiter::Text(delimiter) => stop_at(delimiter),
            Delimiter::Width(_) | Delimiter::Widths(_) => {}
        }
        let trims_lines = options.missing.is_some();
        Self { delimiter, comments, quote, trims_lines, may_stop, is_in_quotes: false }
    }

    /// Whether the last line ended inside quotes, so that the next one belongs to the same row.
    pub fn is_in_quotes(&self) -> bool {
        self.is_in_quotes
    }

    /// Adds the fields of a line to a row. A line that is blank or all comment has none.
    pub fn split(&mut self, line: &str, row: &mut Row) {
        match self.delimiter {
            Delimiter::Width(width) => self.split_by_width(line, &[width], true, row),
            Delimiter::Widths(widths) => self.split_by_width(line, widths, false, row),
            _ if self.trims_lines => self.split_at_delimiters(line.trim_matches(' '), row),
            _ => self.split_at_delimiters(line, row),
        }
        if row.len() == 1 && row.is_blank() && !self.is_in_quotes && !self.is_quoted(line) {
            row.restart(row.line);
        }
    }

    fn is_quoted(&self, text: &str) -> bool {
        self.quote.is_some_and(|quote| text.trim_start().starts_with(quote))
    }

    fn split_by_width(&self, line: &str, widths: &[usize], repeats: bool, row: &mut Row) {
        let mut rest = &line[..self.find_stop(line).0];
        if rest.trim().is_empty() {
            return;
        }
        for &width in widths.iter().cycle().take(if repeats { usize::MAX } else { widths.len() }) {
            let end = rest.char_indices().nth(width).map_or(rest.len(), |(end, _)| end);
            row.end_field(&rest[..end]);
            rest = &rest[end..];
            if repeats && rest.is_empty() {
                break;
            }
        }
    }

    fn split_at_delimiters(&mut self, mut rest: &str, row: &mut Row) {
        loop {
            if matches!(self.delimiter, Delimiter::Whitespace) && !self.is_in_quotes {
                rest = rest.trim_start();
                if rest.is_empty() || self.starts_comment(rest.as_bytes()) {
                    return;
                }
            }
            let mut is_after_quotes = false;
            if let Some(quote) = self.quote
                && let Some(inside) = self.enter_quotes(rest, quote)
            {
                let Some(after) = self.read_quoted(inside, quote, row) else { return };
                (rest, is_after_quotes) = (after, true);
            }
            let (end, next) = self.find_stop(rest);
            match &rest[..end] {
                field if !is_after_quotes => row.end_field(field),
                stray if stray.trim().is_empty() => row.end_field(""),
                // Joined without the quote, `"1"2` would pass for a number.
                stray => {
                    row.text.extend(self.quote);
                    row.end_field(stray);
                }
            }
            let Some(next) = next else { return };
            rest = &rest[next..];
        }
    }

    /// The text after the opening quote, if the field has one.
    fn enter_quotes<'t>(&self, field: &'t str, quote: char) -> Option<&'t str> {
        match self.is_in_quotes {
            true => Some(field),
            false if self.may_stop[usize::from(b' ')] => field.strip_prefix(quote),
            false => field.trim_start_matches(' ').strip_prefix(quote),
        }
    }

    /// Copies up to the closing quote and returns what follows, unless the line ends first.
    fn read_quoted<'t>(
        &mut self,
        mut rest: &'t str,
        quote: char,
        row: &mut Row,
    ) -> Option<&'t str> {
        while let Some((inside, after)) = rest.split_once(quote) {
            row.text.push_str(inside);
            let Some(after_double) = after.strip_prefix(quote) else {
                self.is_in_quotes = false;
                return Some(after);
            };
            row.text.push(quote);
            rest = after_double;
        }
        row.text.extend([rest, "\n"]);
        self.is_in_quotes = true;
        None
    }

    /// Where a field ends, and where the next one starts unless the line or a comment ends it.
    fn find_stop(&self, text: &str) -> (usize, Option<usize>) {
        let bytes = text.as_bytes();
        for (at, &byte) in bytes.iter().enumerate() {
            if !self.may_stop[usize::from(byte)] {
                continue;
            }
            let rest = &bytes[at..];
            match self.delimiter {
                _ if self.starts_comment(rest) => return (at, None),
                Delimiter::Text(mark) if starts_with(rest, mark) => {
                    return (at, Some(at + mark.len()));
                }
                Delimiter::Whitespace if matches!(byte, b' ' | b'\t'..=b'\x0c') => {
                    return (at, Some(at + 1));
                }
                _ => {}
            }
        }
        (bytes.len(), None)
    }

    fn starts_comment(&self, text: &[u8]) -> bool {
        let is_cell = |error: &&str| {
            starts_with(text, error)
                && !text.get(error.len()).is_some_and(u8::is_ascii_alphanumeric)
        };
        self.comments.iter().any(|mark| starts_with(text, mark)) && !CELL_ERRORS.iter().any(is_cell)
    }
}

/// Most marks are one byte, for which a call to compare memory would take longer than the field.
fn starts_with(text: &[u8], mark: &str) -> bool {
    text.len() >= mark.len() && text.iter().zip(mark.bytes()).all(|(&found, byte)| found == byte)
}
