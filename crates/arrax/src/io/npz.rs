//! NumPy's zip archive of `.npy` members.
//!
//! A sparse array is the members `data`, `indices`, `indptr` (for CSR), `shape` and `format` in a
//! folder of its name, as in MXNet 2.0.

use std::{
    collections::HashMap,
    io::{self, Read, Seek, SeekFrom, Write},
};

use zip::{
    CompressionMethod, ZipArchive, ZipWriter, read::ZipFile, result::ZipError,
    write::SimpleFileOptions,
};

use super::{
    Format, Named, Source,
    block::{Block, PIECE_BYTES},
    npy,
    reader::{Entry, Part, Stored},
    source::{read_part, resolve},
    sparse::Sparse,
};
use crate::{Array, Error, ErrorKind, MAX_RANK, Result, bail, ensure, error, sparse::SType};

pub(super) const FIRST_MEMBER: &[u8] = b"PK\x03\x04";
pub(super) const DIRECTORY_END: &[u8] = b"PK\x05\x06";

/// The end of the directory is this near the end of the file, even after the longest comment.
const TRAILER_BYTES: u64 = 22 + u16::MAX as u64;

/// Deflate spends at least two bits on a run of 258 bytes.
const MAX_DEFLATE_RATIO: u64 = 1032;

const SUFFIX: &str = ".npy";

pub(super) struct Archive<'a> {
    zip: ZipArchive<Source<'a>>,
    max_header_size: usize,
}

type Member<'z, 'a> = ZipFile<'z, Source<'a>>;

impl<'a> Archive<'a> {
    pub fn new(mut source: Source<'a>) -> Result<Self> {
        // Without this, all of a file that was cut short would be searched for its directory.
        source.go_to(source.position() + source.remaining().saturating_sub(TRAILER_BYTES))?;
        ensure!(
            source.peek(TRAILER_BYTES)?.windows(4).rev().any(|word| word == DIRECTORY_END),
            Value,
            "cut short or corrupt: the zip archive does not end with its directory"
        );
        let max_header_size = source.max_header_size;
        let mut zip = ZipArchive::new(source).map_err(from_zip)?;
        ensure!(!zip.has_duplicate_names(), Value, "two members of the archive have one name");
        ensure!(
            !zip.has_overlapping_files().map_err(from_zip)?,
            Value,
            "corrupt: members of the archive overlap, or claim more bytes than it has"
        );
        Ok(Self { zip, max_header_size })
    }

    /// Lists the members. No array's header is read yet, so one that we refuse hides no other.
    pub fn entries(&mut self) -> Result<Vec<Entry>> {
        let names = self.zip.file_names().map(|name| name.map(String::from).map_err(from_zip));
        let names = names.collect::<Result<Vec<_>>>()?;
        let members: HashMap<_, _> = names.iter().map(String::as_str).zip(0..).collect();
        let mut entries = Vec::new();
        for (member, name) in names.iter().enumerate() {
            let at_name = |error: Error| error.at(format_args!("member {name:?}"));
            entries.push(self.entry(member, name).map_err(at_name)?);
        }
        for (member, name) in names.iter().enumerate() {
            let Some(folder) = name.strip_suffix("/format.npy") else { continue };
            let find = |part: &str| members.get(&*format!("{folder}/{part}{SUFFIX}")).copied();
            let at_name = |error: Error| error.at(format_args!("array {folder:?}"));
            if let Some((sparse, used)) = self.sparse(member, find).map_err(at_name)? {
                used.into_iter().for_each(|member| entries[member] = None);
                let stored = Stored::Sparse(sparse);
                entries[member] = Some(Entry { name: folder.into(), stored });
            }
        }
        Ok(entries.into_iter().flatten().collect())
    }

    fn entry(&mut self, member: usize, name: &str) -> Result<Option<Entry>> {
        let (name, stored) = match name.strip_suffix(SUFFIX) {
            Some(name) => (name, Stored::Dense(Part::Member(member))),
            None if name.ends_with('/') => return Ok(None),
            None if self.start_of(member, npy::MAGIC.len())? == npy::MAGIC => {
                (name, Stored::Dense(Part::Member(member)))
            }
            None => (name, Stored::Attachment(member)),
        };
        Ok(Some(Entry { name: name.into(), stored }))
    }

    /// The sparse array that a `format` member stands for, if any, and the members that make it up.
    fn sparse(
        &mut self,
        format: usize,
        find: impl Fn(&str) -> Option<usize>,
    ) -> Result<Option<(Sparse<Part>, Vec<usize>)>> {
        // MXNet's header for the name is malformed, so only the text after it counts.
        let text = self.start_of(format, 1024)?;
        let is_named = |stype: &SType| text.ends_with(stype.to_string().as_bytes());
        let stype = [SType::Csr, SType::RowSparse].into_iter().find(is_named);
        let Some(stype) = stype.filter(|_| self.block(format).is_err()) else { return Ok(None) };

        let mut used = Vec::new();
        let mut member = |part: &str| {
            let found = find(part).inspect(|&member| used.push(member));
            found.ok_or_else(|| error!(Value, "corrupt: the {stype} array has no {part}"))
        };
        let shape = member("shape")?;
        let data = Part::Member(member("data")?);
        let indices = Part::Member(member("indices")?);
        let indptr =
            (stype == SType::Csr).then(|| member("indptr").map(Part::Member)).transpose()?;
        let shape = self.shape(shape)?;
        Ok(Some((Sparse { stype, shape, data, indices, indptr }, used)))
    }

    fn shape(&mut self, member: usize) -> Result<Vec<usize>> {
        let (block, _) = self.block(member)?;
        ensure!(
            block.dtype.is_integer() && matches!(block.shape[..], [..=MAX_RANK]),
            Value,
            "corrupt: the shape is not a short list of integers"
        );
        let extents = self.read(member)?.to_vec::<i64>()?;
        let shape: Option<_> = extents.iter().map(|&extent| extent.try_into().ok()).collect();
        shape.ok_or_else(|| error!(Value, "corrupt: the shape {extents:?} is negative"))
    }

    /// A member's header, and where in the file its elements lie unless they are compressed.
    pub fn block(&mut self, member: usize) -> Result<(Block, Option<u64>)> {
        let (member, block) = self.open_array(member)?;
        let start = member.data_start().filter(|_| is_stored(&member));
        let offset = start.map(|start| start + member.size() - block.bytes);
        Ok((block, offset))
    }

    pub fn read(&mut self, member: usize) -> Result<Array> {
        let (mut member, block) = self.open_array(member)?;
        block.read(|bytes| {
            let mut pieces = bytes.chunks_mut(PIECE_BYTES);
            pieces.try_for_each(|piece| member.read_exact(piece)).map_err(from_member)?;
            check_end(&mut member)
        })
    }

    pub fn bytes(&mut self, member: usize) -> Result<Vec<u8>> {
        let mut member = self.open(member)?;
        let size = member.size();
        let bytes = read_part(&mut member, size, size, "the member")?;
        check_end(&mut member).map(|()| bytes)
    }

    fn start_of(&mut self, member: usize, count: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open(member)?.take(count as u64).read_to_end(&mut bytes).map_err(from_member)?;
        Ok(bytes)
    }

    fn open(&mut self, member: usize) -> Result<Member<'_, 'a>> {
        let member = self.zip.by_index(member).map_err(from_zip)?;
        let method = member.compression();
        ensure!(
            matches!(method, CompressionMethod::Stored | CompressionMethod::Deflated),
            Value,
            "the member's compression is {method}, but NumPy stores members or deflates them"
        );
        let (size, held) = (member.size(), member.compressed_size());
        ensure!(
            if is_stored(&member) { size == held } else { size / MAX_DEFLATE_RATIO <= held },
            Value,
            "corrupt: the member claims {size} bytes, which its {held} cannot hold"
        );
        Ok(member)
    }

    /// A member that is positioned at its elements, which are all that is left of it.
    fn open_array(&mut self, member: usize) -> Result<(Member<'_, 'a>, Block)> {
        let max_size = self.max_header_size;
        let mut member = self.open(member)?;
        let size = member.size();
        let (block, header) = npy::read_header(&mut member, size, max_size)?;
        let surplus = size - header - block.bytes;
        ensure!(surplus == 0, Value, "corrupt: {surplus} bytes follow the elements");
        Ok((member, block))
    }
}

fn is_stored(member: &Member<'_, '_>) -> bool {
    member.compression() == CompressionMethod::Stored
}

/// The checksum is compared when a read finds the end.
fn check_end(member: &mut Member<'_, '_>) -> Result<()> {
    let surplus = member.read(&mut [0]).map_err(from_member)?;
    ensure!(surplus == 0, Value, "corrupt: the member is longer than it claims");
    Ok(())
}

fn from_member(error: io::Error) -> Error {
    let error = Error::from(error);
    if error.kind() == ErrorKind::Value { error.at("cut short or corrupt") } else { error }
}

fn from_zip(error: ZipError) -> Error {
    match error {
        ZipError::Io(error) => from_member(error),
        other => error!(Value, "{other}"),
    }
}

/// Writes an archive whose members are each followed by their size and checksum.
pub(super) fn write(stream: &mut dyn Write, arrays: &Named, format: Format) -> Result<()> {
    write_members(ZipWriter::new_stream(Fused::new(stream)), arrays, format)
}

/// Goes back to put sizes and checksums before the members, where simple readers look for them.
pub(super) fn write_seeking(
    file: &mut (impl Write + Seek),
    arrays: &Named,
    format: Format,
) -> Result<()> {
    write_members(ZipWriter::new(Fused::new(file)), arrays, format)
}

fn write_members(
    mut zip: ZipWriter<impl Write + Seek>,
    arrays: &Named,
    format: Format,
) -> Result<()> {
    arrays.keys().try_for_each(|name| check_name(name))?;
    let options = match format {
        Format::NpzCompressed => SimpleFileOptions::default(),
        _ => SimpleFileOptions::default()
            .compression_method(CompressionMethod::Stored)
            .with_alignment(npy::ALIGNMENT as u16),
    };
    let start = |zip: &mut ZipWriter<_>, name: &str, bytes: usize| {
        // Half the limit of 32-bit sizes leaves room for the header and for what does not deflate.
        let options = options.large_file(bytes > i32::MAX as usize);
        zip.start_file(format!("{name}{SUFFIX}"), options).map_err(from_zip)
    };
    let add = |zip: &mut ZipWriter<_>, name: &str, array: &Array| {
        start(zip, name, array.size() * array.dtype().size())?;
        npy::write(zip, array)
    };
    for (name, array) in arrays {
        let Some(sparse) = Sparse::of(array)? else {
            add(&mut zip, name, array)?;
            continue;
        };
        let stype = sparse.stype.to_string();
        start(&mut zip, &format!("{name}/format"), 0)?;
        zip.write_all(&npy::header(&format!("|S{}", stype.len()), false, &[]))?;
        zip.write_all(stype.as_bytes())?;
        let extents: Vec<_> = sparse.shape.iter().map(|&extent| extent as i64).collect();
        let shape = Array::from_slice(&extents, &[extents.len()])?;
        let parts = [Some(shape), Some(sparse.data), Some(sparse.indices), sparse.indptr];
        for (part, array) in ["shape", "data", "indices", "indptr"].into_iter().zip(parts) {
            array.map_or(Ok(()), |array| add(&mut zip, &format!("{name}/{part}"), &array))?;
        }
    }
    zip.finish().map(drop).map_err(from_zip)
}

fn check_name(name: &str) -> Result<()> {
    const MAX_BYTES: usize = u16::MAX as usize - "/indices.npy".len();
    if name.len() > MAX_BYTES {
        bail!(Value, "a name in .npz has {MAX_BYTES} bytes at most, not {}", name.len());
    }
    ensure!(!name.contains('\0'), Value, "NumPy would cut the name {name:?} short at its NUL");
    Ok(())
}

/// A stream that takes no notice of anything after its first failure.
///
/// A `ZipWriter` that is dropped tries to finish, and prints to standard error if it cannot.
struct Fused<W> {
    stream: Option<W>,
    position: u64,
    len: u64,
}

impl<W> Fused<W> {
    fn new(stream: W) -> Self {
        Self { stream: Some(stream), position: 0, len: 0 }
    }

    fn attempt(&mut self, action: impl FnOnce(&mut W) -> io::Result<()>) -> io::Result<()> {
        self.stream.as_mut().map_or(Ok(()), action).inspect_err(|_| self.stream = None)
    }
}

impl<W: Write> Write for Fused<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|stream| stream.write_all(bytes))?;
        self.position += bytes.len() as u64;
        self.len = self.len.max(self.position);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(W::flush)
    }
}

impl<W: Seek> Seek for Fused<W> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let target = resolve(target, self.position, self.len)?;
        let step = target as i64 - self.position as i64;
        if step != 0 {
            self.attempt(|stream| stream.seek_relative(step))?;
        }
        self.position = target;
        Ok(target)
    }
}
