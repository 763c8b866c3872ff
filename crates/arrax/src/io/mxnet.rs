//! MXNet's list of arrays: a count, a record for each array, and then no names or all of them.
//!
//! All is little-endian and unpadded. A record has these fields, those in brackets if sparse:
//!
//! | First word | Then |
//! |---|---|
//! | `V3`, `V2` | storage type, (values' shape), shape, device, dtype, (dtype and shape of each index array), values, (index arrays) |
//! | `V1` | shape, device, dtype, values |
//! | the rank | 32-bit extents, device, dtype, values |

use std::io::Write;

use arrax_base::layout::check_rank;

use super::{
    Contents, Format, Source,
    block::{self, Block},
    contents::default_name,
    reader::{Entry, Index, Part, Stored},
    source::check_room,
    sparse::Sparse,
};
use crate::{Array, DType, Result, bail, ensure, error, sparse::SType};

pub(super) const MAGIC: &[u8] = &0x112_u64.to_le_bytes();

const V1: u32 = 0xF993_FAC8;
const V2: u32 = 0xF993_FAC9;
/// As `V2`, but with NumPy's shapes: no axes are a scalar, and an extent of 0 is not "unknown".
const V3: u32 = 0xF993_FACA;

/// A record can be 4 bytes in a file, and is some hundreds in memory.
const MAX_ARRAYS: u64 = 1 << 20;

/// The device type and the index that we write.
const CPU: [i32; 2] = [1, 0];

/// By code.
const STYPES: [SType; 3] = [SType::Default, SType::RowSparse, SType::Csr];

/// By code. MXNet 1.x lacks those from `Int16` to `UInt64`.
const DTYPES: [DType; 13] = {
    use DType::*;
    [
        Float32, Float64, Float16, UInt8, Int32, Int8, Int64, Bool, Int16, UInt16, UInt32, UInt64,
        BFloat16,
    ]
};

/// Walks the whole file, stepping over the elements.
pub(super) fn index(source: &mut Source<'_>) -> Result<Index> {
    source.word::<16>("the header")?;
    let count = u64::from_le_bytes(source.word("the count of arrays")?);
    check_room(source.remaining(), count.saturating_mul(4), &format!("a list of {count} arrays"))?;
    check_count(count)?;
    let (mut entries, mut format) = (Vec::new(), Format::MxNet);
    for position in 0..count as usize {
        let mut record = Record { source, version: 0 };
        let stored = record.read().map_err(|error| error.at(format_args!("array {position}")))?;
        if record.version == V3 {
            format = Format::MxNetNumpy;
        }
        entries.push(Entry { name: default_name(position), stored });
    }
    let names = u64::from_le_bytes(source.word("the count of names")?);
    ensure!(names == 0 || names == count, Value, "corrupt: {count} arrays have {names} names");
    for entry in &mut entries[..names as usize] {
        let size = u64::from_le_bytes(source.word("the length of a name")?);
        entry.name = String::from_utf8(source.bytes(size, "a name")?)
            .map_err(|fault| error!(Value, "corrupt: a name is not text: {fault}"))?;
    }
    source.check_ends_at(source.position())?;
    Ok(Index { format, entries, has_names: names != 0 })
}

fn check_count(count: u64) -> Result<()> {
    ensure!(
        count <= MAX_ARRAYS,
        Value,
        "an MXNet file has {MAX_ARRAYS} arrays at most, not {count}"
    );
    Ok(())
}

struct Record<'s, 'a> {
    source: &'s mut Source<'a>,
    version: u32,
}

impl Record<'_, '_> {
    fn read(&mut self) -> Result<Stored> {
        self.version = self.int("the version")? as u32;
        let code = if matches!(self.version, V2 | V3) { self.int("the storage type")? } else { 0 };
        let stype = STYPES.get(code as usize).copied();
        let is_sparse = stype.is_some_and(|stype| stype != SType::Default);
        let values_shape = if is_sparse { self.shape()? } else { None };
        // A placeholder for no array ends here. An empty vector keeps its place in the list.
        let Some(shape) = self.shape()? else {
            return self.part(&[0], DType::Float32).map(Stored::Dense);
        };
        let stype = stype.ok_or_else(|| error!(Value, "corrupt: unknown storage type {code}"))?;
        self.source.word::<8>("the device")?;
        let dtype = self.dtype()?;
        if !is_sparse {
            return self.part(&shape, dtype).map(Stored::Dense);
        }

        let indptr = (stype == SType::Csr).then(|| self.index_vector()).transpose()?;
        let (count, index_dtype) = self.index_vector()?;
        // MXNet writes the values' shape before it waits for them, so the count there may be stale.
        let mut values_shape = values_shape.unwrap_or_default();
        values_shape.splice(..values_shape.len().min(1), [count]);
        let data = self.part(&values_shape, dtype)?;
        let indptr = indptr.map(|(count, dtype)| self.part(&[count], dtype)).transpose()?;
        let indices = self.part(&[count], index_dtype)?;
        Ok(Stored::Sparse(Sparse { stype, shape, data, indices, indptr }))
    }

    fn int(&mut self, what: &str) -> Result<i32> {
        self.source.word(what).map(i32::from_le_bytes)
    }

    fn dtype(&mut self) -> Result<DType> {
        let code = self.int("the dtype")?;
        let dtype = DTYPES.get(code as usize).copied();
        dtype.ok_or_else(|| error!(Value, "corrupt: unknown dtype {code}"))
    }

    /// A shape, unless the version takes it for an unknown one.
    fn shape(&mut self) -> Result<Option<Vec<usize>>> {
        let is_oldest = !matches!(self.version, V1 | V2 | V3);
        let rank = if is_oldest { self.version as i32 } else { self.int("the rank")? };
        if (rank == -1 && !is_oldest) || (rank == 0 && self.version != V3) {
            return Ok(None);
        }
        check_rank(rank as u32 as usize).map_err(|error| error.at("corrupt"))?;
        let extents = (0..rank).map(|_| {
            let extent = match is_oldest {
                true => u32::from_le_bytes(self.source.word("the shape")?).into(),
                false => i64::from_le_bytes(self.source.word("the shape")?),
            };
            extent.try_into().map_err(|_| error!(Value, "corrupt: an extent is {extent}"))
        });
        extents.collect::<Result<_>>().map(Some)
    }

    fn index_vector(&mut self) -> Result<(usize, DType)> {
        let dtype = self.dtype()?;
        match self.shape()?.as_deref() {
            Some(&[count]) if dtype.is_integer() => Ok((count, dtype)),
            _ => bail!(Value, "corrupt: an index array is not a vector of integers"),
        }
    }

    /// Notes where the next elements are, and steps over them.
    fn part(&mut self, shape: &[usize], dtype: DType) -> Result<Part> {
        let (block, offset) = (Block::new(shape, dtype)?, self.source.position());
        block.check_within(self.source.remaining())?;
        self.source.go_to(offset + block.bytes)?;
        Ok(Part::At(block, offset))
    }
}

pub(super) fn write(stream: &mut dyn Write, contents: &Contents, format: Format) -> Result<()> {
    let arrays = contents.clone().into_list();
    check_count(arrays.len() as u64)?;
    let names = match contents {
        Contents::Named(named) => named.keys().collect(),
        _ => Vec::new(),
    };
    let version = dense_version(&arrays, format);
    let records = arrays.iter().map(|array| record(array, version)).collect::<Result<Vec<_>>>()?;

    let count = |count: usize| (count as u64).to_le_bytes();
    stream.write_all(&[MAGIC, &count(0), &count(records.len())].concat())?;
    for (fields, parts) in records {
        stream.write_all(&fields.0)?;
        parts.iter().try_for_each(|part| block::write(stream, part))?;
    }
    stream.write_all(&count(names.len()))?;
    for name in names {
        stream.write_all(&count(name.len()))?;
        stream.write_all(name.as_bytes())?;
    }
    Ok(())
}

/// MXNet's Python reads `V3` only in NumPy mode, and `V2`, which sparse arrays need, only outside
/// it. So a file keeps to `V2`, for the default mode, unless a shape would mean something else.
fn dense_version(arrays: &[Array], format: Format) -> u32 {
    let has_scalar = arrays.iter().any(|array| array.ndim() == 0);
    let has_empty = arrays.iter().any(|array| array.size() == 0);
    let has_sparse = arrays.iter().any(|array| array.stype() != SType::Default);
    if format == Format::MxNetNumpy || has_scalar || (has_empty && !has_sparse) { V3 } else { V2 }
}

/// The fields of an array's record, and the arrays whose elements follow them.
fn record(array: &Array, dense_version: u32) -> Result<(Fields, Vec<Array>)> {
    let mut fields = Fields(Vec::new());
    let Some(Sparse { stype, shape, data, indices, indptr }) = Sparse::of(array)? else {
        fields.ints([dense_version as i32, 0]).shape(array.shape()).ints(CPU).dtype(array)?;
        return Ok((fields, vec![array.clone()]));
    };
    let code = STYPES.iter().position(|&known| known == stype).expect("all are listed");
    fields
        .ints([V2 as i32, code as i32])
        .shape(data.shape())
        .shape(&shape)
        .ints(CPU)
        .dtype(&data)?;
    let mut parts = vec![data];
    for index in indptr.into_iter().chain([indices]) {
        // MXNet's operators take no other indices.
        let index = index.cast(DType::Int64)?;
        fields.dtype(&index)?.shape(index.shape());
        parts.push(index);
    }
    Ok((fields, parts))
}

struct Fields(Vec<u8>);

impl Fields {
    fn ints<const N: usize>(&mut self, ints: [i32; N]) -> &mut Self {
        self.0.extend(ints.into_iter().flat_map(i32::to_le_bytes));
        self
    }

    fn shape(&mut self, shape: &[usize]) -> &mut Self {
        self.ints([shape.len() as i32]);
        self.0.extend(shape.iter().flat_map(|&extent| (extent as i64).to_le_bytes()));
        self
    }

    fn dtype(&mut self, array: &Array) -> Result<&mut Self> {
        match DTYPES.iter().position(|&dtype| dtype == array.dtype()) {
            Some(code) => Ok(self.ints([code as i32])),
            None => bail!(Type, "MXNet's format has no {}; save as .npz", array.dtype()),
        }
    }
}
