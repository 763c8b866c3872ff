//! Tables of numbers as text.
//!
//! ```
//! use arrax::{io::text::{self, Delimiter, Missing, ReadOptions}, prelude::*};
//!
//! let csv = ReadOptions { delimiter: Delimiter::Text(","), skip_rows: 1, ..Default::default() };
//! let table = text::parse("\u{feff}x,y\r\n1,\"2.5\"\r\n\r\n3,4\r\n", &csv)?;
//! assert_eq!(table, array![[1.0, 2.5], [3.0, 4.0]]);
//! assert!(text::parse("x,y\n1,\"2,5\"", &csv).unwrap_err().message().starts_with("line 2"));
//!
//! let zero = Missing { fill: Some(0.into()), ..Default::default() };
//! let gaps = ReadOptions { missing: Some(zero), ..csv };
//! assert_eq!(text::parse("x,y\n1,\n,4", &gaps)?, array![[1.0, 0.0], [0.0, 4.0]]);
//! # Ok::<(), arrax::Error>(())
//! ```

mod column;
pub(super) mod number;
mod options;
mod printf;
mod split;
mod table;
mod write;

use std::{
    ffi::OsStr,
    fs::File,
    io::{BufRead, BufReader, Write},
    path::Path,
};

use flate2::{Compression, read::MultiGzDecoder, write::GzEncoder};

pub use self::{
    options::{ColumnRule, Converter, Delimiter, Missing, ReadOptions},
    table::Parser,
    write::{WriteOptions, format},
};
use super::write_atomically;
use crate::{Array, Result, error};

/// The table in a UTF-8 file, which is decompressed if its name ends in `.gz`.
pub fn loadtxt(path: impl AsRef<Path>, options: &ReadOptions<'_>) -> Result<Array> {
    let path = path.as_ref();
    let load = || match File::open(path)? {
        file if is_gzip(path) => read(BufReader::new(MultiGzDecoder::new(file)), options),
        file => read(BufReader::new(file), options),
    };
    load().map_err(|error| error.in_file(path))
}

/// As [`loadtxt`], but fields may be [missing](Missing) even if the options do not say how.
pub fn genfromtxt(path: impl AsRef<Path>, options: &ReadOptions<'_>) -> Result<Array> {
    let missing = Some(options.missing.clone().unwrap_or_default());
    loadtxt(path, &ReadOptions { missing, ..options.clone() })
}

/// The table in a stream of UTF-8. After `max_rows` rows, the stream is left at the next line.
pub fn read(mut stream: impl BufRead, options: &ReadOptions<'_>) -> Result<Array> {
    let (mut parser, mut line) = (Parser::new(options)?, Vec::new());
    while !parser.is_done() && stream.read_until(b'\n', &mut line)? > 0 {
        let at = parser.lines() + 1;
        let text = str::from_utf8(&line).map_err(|fault| error!(Value, "line {at}: {fault}"))?;
        parser.feed(text)?;
        line.clear();
    }
    parser.finish()
}

/// The table in a string.
pub fn parse(text: &str, options: &ReadOptions<'_>) -> Result<Array> {
    let mut parser = Parser::new(options)?;
    parser.feed(text)?;
    parser.finish()
}

/// Saves a matrix, or a vector as one column. The text is compressed if the name ends in `.gz`.
///
/// ```
/// use arrax::{io::text::{self, ReadOptions, WriteOptions}, prelude::*};
///
/// # let folder = tempfile::tempdir()?;
/// let (path, table) = (folder.path().join("table.txt.gz"), array![[1.5, 2.0], [3.0, 4.0]]);
/// text::savetxt(&path, &table, &WriteOptions { formats: &["%g"], ..Default::default() })?;
/// assert_eq!(text::loadtxt(&path, &ReadOptions::default())?, table);
/// # Ok::<(), arrax::Error>(())
/// ```
pub fn savetxt(path: impl AsRef<Path>, array: &Array, options: &WriteOptions<'_>) -> Result<()> {
    let write = |stream: &mut dyn Write| {
        format(array, options, &mut |text| Ok(stream.write_all(text.as_bytes())?))
    };
    write_atomically(&path, |file| {
        if !is_gzip(path.as_ref()) {
            return write(file);
        }
        let mut compressed = GzEncoder::new(file, Compression::default());
        write(&mut compressed)?;
        Ok(compressed.try_finish()?)
    })
}

fn is_gzip(path: &Path) -> bool {
    path.extension() == Some(OsStr::new("gz"))
}
