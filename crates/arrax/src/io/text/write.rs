//! An array as lines of text.

use arrax_base::Tuple;

use super::printf::Template;
use crate::{
    Array, Result, Scalar, bail, ensure,
    io::{block::for_each_piece, check_dense},
};

/// The arguments of NumPy's `savetxt`.
#[derive(Clone, Debug)]
pub struct WriteOptions<'a> {
    /// Python's `%` formats: one for every number, one for each column, or one for a whole row,
    /// which has its own delimiters. A complex column takes two conversions.
    pub formats: &'a [&'a str],
    /// What parts the columns.
    pub delimiter: &'a str,
    /// What ends each row.
    pub newline: &'a str,
    /// Lines before the rows.
    pub header: &'a str,
    /// Lines after the rows.
    pub footer: &'a str,
    /// What starts each line of the header and the footer.
    pub comments: &'a str,
}

impl Default for WriteOptions<'_> {
    fn default() -> Self {
        let formats = &["%.18e"];
        Self { formats, delimiter: " ", newline: "\n", header: "", footer: "", comments: "# " }
    }
}

/// Hands over the text of a matrix, or of a vector as one column, in pieces of whole rows.
pub fn format(
    array: &Array,
    options: &WriteOptions<'_>,
    emit: &mut dyn FnMut(&str) -> Result<()>,
) -> Result<()> {
    check_dense(array, "text")?;
    let (rows, columns) = match *array.shape() {
        [rows] => (rows, 1),
        [rows, columns] => (rows, columns),
        _ => bail!(Value, "expected a 1D or 2D array, not shape {}", Tuple(array.shape())),
    };
    let (is_complex, dtype) = (array.dtype().is_complex(), array.dtype().real());
    // Without rows, there may be more columns than a template could have.
    let Template { conversions, tail } = match rows {
        0 => Template::parse("")?,
        _ => row_template(options, columns, is_complex)?,
    };
    let end_of_row = tail + options.newline;

    let mut text = remark(options.header, options);
    if columns == 0 {
        emit(&std::mem::take(&mut text))?;
        (0..rows).try_for_each(|_| emit(&end_of_row))?;
    }
    let mut next = 0;
    for_each_piece(array, &mut |bytes| {
        let mut whole_rows = 0;
        for number in bytes.chunks_exact(dtype.size()) {
            let (lead, conversion) = &conversions[next];
            text += lead;
            let start = text.len();
            conversion.write(&mut text, Scalar::from_bytes(number, dtype), dtype)?;
            if is_complex && lead.ends_with('+') && text[start..].starts_with(['-', '+']) {
                text.remove(start - 1);
            }
            next += 1;
            if next == conversions.len() {
                text += &end_of_row;
                (next, whole_rows) = (0, text.len());
            }
        }
        emit(text.drain(..whole_rows).as_str())
    })?;
    emit(&(text + &remark(options.footer, options)))
}

fn row_template(options: &WriteOptions<'_>, columns: usize, is_complex: bool) -> Result<Template> {
    let (formats, wanted) = (options.formats, columns * if is_complex { 2 } else { 1 });
    // Each number of a row has a format, a conversion and its text.
    crate::array::check_room(wanted, 256)?;
    let formats = match formats {
        [one] if Template::parse(one)?.conversions.len() == 1 => {
            vec![if is_complex { format!(" ({one}+{one}j)") } else { one.to_string() }; columns]
        }
        _ => formats.iter().map(|format| format.to_string()).collect(),
    };
    let template = Template::parse(&formats.join(&options.delimiter.replace('%', "%%")))?;
    let count = template.conversions.len();
    ensure!(
        count == wanted,
        Value,
        "a row has {wanted} numbers, but the format {:?} has {count} conversions",
        options.formats
    );
    Ok(template)
}

/// A header or a footer as comment lines.
fn remark(text: &str, options: &WriteOptions<'_>) -> String {
    let WriteOptions { comments, newline, .. } = options;
    match text {
        "" => String::new(),
        _ => format!("{comments}{}{newline}", text.replace('\n', &format!("\n{comments}"))),
    }
}
