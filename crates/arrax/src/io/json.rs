//! A bound on the memory that a JSON document takes once it is parsed.

use crate::{Result, ensure};

/// A value can be two bytes in a file, and is about a hundred in memory.
const MAX_VALUES: usize = 1 << 22;

/// Refuses a document of more than 2^22 values, without parsing it.
pub fn check_json_size(text: &[u8]) -> Result<()> {
    let (mut values, mut is_quoted, mut is_escaped) = (0, false, false);
    for &byte in text {
        is_quoted ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        values += usize::from(!is_quoted && matches!(byte, b',' | b'[' | b'{'));
        ensure!(values <= MAX_VALUES, Value, "the JSON has more than {MAX_VALUES} values");
    }
    Ok(())
}
