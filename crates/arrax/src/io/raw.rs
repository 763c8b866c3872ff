//! Elements with no header: their bytes, or text with one separator between them.

use std::io::{BufRead, BufReader, Write};

use super::{
    Source,
    block::{self, Block},
    text::number,
};
use crate::{Array, DType, Result, ensure};

/// Which of a file's bytes [`fromfile`] reads, and as what.
#[derive(Clone, Copy, Debug)]
pub struct RawElements {
    /// The type of the elements.
    pub dtype: DType,
    /// Whether their most significant byte comes first.
    pub is_big_endian: bool,
    /// The most elements to read.
    pub count: Option<usize>,
    /// The bytes to skip first.
    pub offset: u64,
}

impl From<DType> for RawElements {
    fn from(dtype: DType) -> Self {
        Self { dtype, is_big_endian: false, count: None, offset: 0 }
    }
}

/// A vector of the whole elements that come next in a source.
pub fn fromfile(source: &mut Source<'_>, elements: impl Into<RawElements>) -> Result<Array> {
    let RawElements { dtype, is_big_endian, count, offset } = elements.into();
    let mut read = || {
        let available = source.remaining();
        ensure!(offset <= available, Value, "offset {offset} is past the {available} bytes left");
        source.go_to(source.position() + offset)?;
        let held = usize::try_from(source.remaining() / dtype.size() as u64).unwrap_or(usize::MAX);
        let block = Block::new(&[count.unwrap_or(held).min(held)], dtype)?;
        Block { is_big_endian, ..block }.read(|bytes| source.fill(bytes))
    };
    read().map_err(|error| error.in_file(&source.name))
}

/// A vector of the numbers that come next in a source, up to `count` of them.
///
/// White space around a separator is ignored, and a separator of white space stands for any.
pub fn fromfile_text(
    source: &mut Source<'_>,
    dtype: DType,
    count: Option<usize>,
    separator: &str,
) -> Result<Array> {
    let mut read = || {
        let mut text = BufReader::new(&mut *source);
        let (mut bytes, mut item, mut found) = (Vec::new(), Vec::new(), 0);
        while Some(found) != count && next_item(&mut text, separator.trim().as_bytes(), &mut item)?
        {
            let item = String::from_utf8_lossy(&item);
            let value = number::parse(item.trim_start_matches('\u{feff}'), dtype)
                .map_err(|error| error.at(format_args!("item {}", found + 1)))?;
            number::push(&mut bytes, value, dtype)?;
            found += 1;
        }
        let unread = text.buffer().len() as u64;
        source.go_to(source.position() - unread)?;
        Array::from_bytes(&bytes, &[found], dtype)
    };
    read().map_err(|error| error.in_file(&source.name))
}

/// Takes an item with its separator and the white space after that, unless the text has ended.
fn next_item(text: &mut impl BufRead, separator: &[u8], item: &mut Vec<u8>) -> Result<bool> {
    item.clear();
    let mut is_complete = false;
    while let Some(&byte) = text.fill_buf()?.first() {
        if is_complete && !byte.is_ascii_whitespace() {
            break;
        }
        text.consume(1);
        if byte.is_ascii_whitespace() && (item.is_empty() || is_complete || separator.is_empty()) {
            is_complete |= !item.is_empty();
            continue;
        }
        item.push(byte);
        if !separator.is_empty() && item.ends_with(separator) {
            item.truncate(item.len() - separator.len());
            is_complete = true;
        }
    }
    Ok(is_complete || !item.is_empty())
}

/// Writes the bytes of the elements in row-major order, and nothing about shape or dtype.
pub fn tofile(mut stream: impl Write, array: &Array) -> Result<()> {
    super::check_dense(array, "a file of raw elements")?;
    block::write(&mut stream, array)
}
