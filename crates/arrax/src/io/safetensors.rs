//! Safetensors: the length of a JSON header, the header, and the elements with no gaps.

use std::{cmp::Reverse, io::Write};

use safetensors::{
    Dtype,
    tensor::{Metadata, TensorInfo},
};
use serde_json::{Map, Value};

use super::{
    Named, Source,
    block::{self, Block},
    check_dense, check_json_size,
    reader::{Entry, Part, Stored},
    source::check_room,
};
use crate::{DType, Error, Result, ensure, error};

/// The format's own limit.
const MAX_HEADER_BYTES: u64 = 100_000_000;

/// The key of the header that holds notes, and no array.
const NOTES: &str = "__metadata__";

const DTYPES: [(DType, Dtype); 14] = [
    (DType::Bool, Dtype::BOOL),
    (DType::Int8, Dtype::I8),
    (DType::Int16, Dtype::I16),
    (DType::Int32, Dtype::I32),
    (DType::Int64, Dtype::I64),
    (DType::UInt8, Dtype::U8),
    (DType::UInt16, Dtype::U16),
    (DType::UInt32, Dtype::U32),
    (DType::UInt64, Dtype::U64),
    (DType::Float16, Dtype::F16),
    (DType::BFloat16, Dtype::BF16),
    (DType::Float32, Dtype::F32),
    (DType::Float64, Dtype::F64),
    (DType::Complex64, Dtype::C64),
];

/// Lists the arrays in the order of the header, and moves to the end of their elements.
pub(super) fn entries(source: &mut Source<'_>) -> Result<Vec<Entry>> {
    let size = u64::from_le_bytes(source.word("the length of the header")?);
    check_header_size(size)?;
    let corrupt = |fault| error!(Value, "corrupt safetensors header: {fault}");
    let text = source.bytes(size, "the header")?;
    check_json_size(&text)?;
    let header: Map<_, _> = serde_json::from_slice(&text).map_err(corrupt)?;
    let names: Vec<_> = header.keys().cloned().collect();
    // This checks that shapes and offsets agree, and that the arrays have no gaps or overlaps.
    let metadata: Metadata = serde_json::from_value(header.into()).map_err(corrupt)?;

    let (start, bytes) = (source.position(), metadata.data_len() as u64);
    check_room(source.remaining(), bytes, "the data")?;
    source.check_ends_at(start + bytes)?;
    source.go_to(start + bytes)?;
    let infos = names.into_iter().filter_map(|name| Some((metadata.info(&name)?, name)));
    infos.map(|(info, name)| entry(name, info, start)).collect()
}

fn entry(name: String, info: &TensorInfo, start: u64) -> Result<Entry> {
    let known = DTYPES.iter().find(|(_, theirs)| *theirs == info.dtype);
    let block = known
        .ok_or_else(|| error!(Value, "dtype {} is not supported", info.dtype))
        .and_then(|&(dtype, _)| Block::new(&info.shape, dtype))
        .map_err(|error| error.at(format_args!("array {name:?}")))?;
    Ok(Entry { name, stored: Stored::Dense(Part::At(block, start + info.data_offsets.0 as u64)) })
}

/// The header keeps the order of the names. The widest elements come first, so all are aligned.
pub(super) fn write(stream: &mut dyn Write, arrays: &Named) -> Result<()> {
    ensure!(!arrays.contains_key(NOTES), Value, "safetensors reserves the name {NOTES:?}");
    let mut header: Map<_, _> = arrays.keys().map(|name| (name.clone(), Value::Null)).collect();
    let mut by_width: Vec<_> = arrays.iter().collect();
    by_width.sort_by_key(|(_, array)| Reverse(array.dtype().size()));
    let mut end = 0_usize;
    for &(name, array) in &by_width {
        let at_name = |error: Error| error.at(format_args!("array {name:?}"));
        check_dense(array, "safetensors").map_err(at_name)?;
        let known = DTYPES.iter().find(|(ours, _)| *ours == array.dtype());
        let &(_, dtype) =
            known.ok_or_else(|| at_name(error!(Type, "safetensors has no {}", array.dtype())))?;
        let start = end;
        end = end.saturating_add(array.size() * array.dtype().size());
        let info = TensorInfo { dtype, shape: array.shape().into(), data_offsets: (start, end) };
        header[name] = serde_json::json!(info);
    }
    let mut header = Value::from(header).to_string().into_bytes();
    header.resize(header.len().next_multiple_of(8), b' ');
    check_header_size(header.len() as u64)?;
    check_json_size(&header)?;
    stream.write_all(&(header.len() as u64).to_le_bytes())?;
    stream.write_all(&header)?;
    by_width.into_iter().try_for_each(|(_, array)| block::write(stream, array))
}

fn check_header_size(size: u64) -> Result<()> {
    ensure!(
        size <= MAX_HEADER_BYTES,
        Value,
        "a safetensors header has {MAX_HEADER_BYTES} bytes at most, not {size}"
    );
    Ok(())
}
