//! The arrays of a file in any format, listed first and read on demand.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use super::{
    Contents, Format, MapMode, Mapping, Source,
    block::Block,
    contents::default_name,
    mxnet, npy,
    npz::{self, Archive},
    safetensors,
    sparse::Sparse,
};
use crate::{Array, DType, Result, bail, ensure, error, jit::recorder, sparse::SType};

/// An open file of arrays.
///
/// ```
/// use arrax::{io::{self, Reader}, prelude::*};
///
/// # let folder = tempfile::tempdir()?;
/// let path = folder.path().join("data.npz");
/// io::save(&path, [("images", zeros([100, 784], None)?), ("labels", array![3, 1])])?;
/// let mut reader = Reader::open(&path)?;
/// assert!(reader.names().eq(["images", "labels"]));
/// assert_eq!(reader.describe(0)?.shape, [100, 784]);
/// assert_eq!(reader.read(1)?, array![3, 1]);
/// # Ok::<(), arrax::Error>(())
/// ```
pub struct Reader<'a> {
    store: Store<'a>,
    index: Index,
    name: PathBuf,
}

/// What a file says about an array.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Description {
    pub shape: Vec<usize>,
    pub dtype: DType,
    pub stype: SType,
}

pub(super) struct Index {
    pub format: Format,
    pub entries: Vec<Entry>,
    pub has_names: bool,
}

pub(super) struct Entry {
    pub name: String,
    pub stored: Stored,
}

pub(super) enum Stored {
    Dense(Part),
    Sparse(Sparse<Part>),
    /// A member of an archive that is not an array.
    Attachment(usize),
}

/// Where a dense array, or one of those that make up a sparse one, is to be found.
pub(super) enum Part {
    At(Block, u64),
    Member(usize),
}

struct Store<'a> {
    container: Container<'a>,
    mapping: Option<Mapping>,
}

enum Container<'a> {
    Plain { source: Source<'a>, end: u64 },
    Zip(Archive<'a>),
}

impl<'a> Reader<'a> {
    /// Opens the file at a path.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(Source::open(path)?)
    }

    /// Recognises the format and lists the arrays, without reading their elements.
    pub fn new(source: Source<'a>) -> Result<Self> {
        let name = source.name.clone();
        let listed = recorder::suspended(|| Store::list(source));
        let (store, index) = listed.map_err(|error| error.in_file(&name))?;
        Ok(Self { store, index, name })
    }

    /// The format. Any archive is [`Format::Npz`], since each member is compressed or not.
    pub fn format(&self) -> Format {
        self.index.format
    }

    /// The name at each position. Arrays without one are `arr_0`, `arr_1` and so on.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.index.entries.iter().map(|entry| &*entry.name)
    }

    /// The file's memory, if its source was [mapped](Source::map).
    pub fn mapping(&self) -> Option<&Mapping> {
        self.store.mapping.as_ref()
    }

    /// The shape and the types of the array at a position.
    pub fn describe(&mut self, position: usize) -> Result<Description> {
        self.visit(position, |store, stored| match stored {
            Stored::Dense(part) => {
                let (Block { shape, dtype, .. }, _) = store.block(part)?;
                Ok(Description { shape: shape.to_vec(), dtype, stype: SType::Default })
            }
            Stored::Sparse(Sparse { stype, shape, data, .. }) => {
                let dtype = store.block(data)?.0.dtype;
                Ok(Description { shape: shape.clone(), dtype, stype: *stype })
            }
            Stored::Attachment(_) => Err(not_an_array()),
        })
    }

    /// The array at a position.
    ///
    /// From a mapped source it shares the file's memory, unless its elements are compressed,
    /// byte-swapped, unaligned or sparse. Those are read, and refused for [`MapMode::Write`].
    pub fn read(&mut self, position: usize) -> Result<Array> {
        self.visit(position, |store, stored| match stored {
            Stored::Dense(part) => store.map_or_read(part),
            Stored::Sparse(sparse) => {
                ensure!(!store.is_for_writing(), Value, "sparse arrays cannot be mapped to write");
                recorder::suspended(|| sparse.try_map(|part| store.read(part))?.assemble())
            }
            Stored::Attachment(_) => Err(not_an_array()),
        })
    }

    /// The bytes at a position, if it is that of a member of an archive that is not an array.
    pub fn read_attachment(&mut self, position: usize) -> Result<Option<Vec<u8>>> {
        self.visit(position, |store, stored| match stored {
            Stored::Attachment(member) => store.archive().bytes(*member).map(Some),
            _ => Ok(None),
        })
    }

    /// Every array. A stream is left just after them, unless they are in an archive.
    pub fn read_all(&mut self) -> Result<Contents> {
        let positions = 0..self.index.entries.len();
        // A fault in the last header should not cost the reading of all that comes before it.
        positions.clone().try_for_each(|position| self.describe(position).map(drop))?;
        let arrays = positions.map(|position| self.read(position));
        let mut arrays = arrays.collect::<Result<Vec<_>>>()?;
        if let Container::Plain { source, end } = &mut self.store.container {
            source.go_to(*end).map_err(|error| error.in_file(&self.name))?;
        }
        Ok(match self.index.format {
            Format::Npy => Contents::One(arrays.remove(0)),
            _ if self.index.has_names => self.names().zip(arrays).collect(),
            _ => Contents::List(arrays),
        })
    }

    fn visit<R>(
        &mut self,
        position: usize,
        work: impl FnOnce(&mut Store<'a>, &Stored) -> Result<R>,
    ) -> Result<R> {
        let Index { format, entries, .. } = &self.index;
        let outcome = match entries.get(position) {
            Some(entry) if *format == Format::Npy => work(&mut self.store, &entry.stored),
            Some(Entry { name, stored }) => work(&mut self.store, stored)
                .map_err(|error| error.at(format_args!("array {name:?}"))),
            None => Err(error!(Index, "there is no array {position} among {}", entries.len())),
        };
        outcome.map_err(|error| error.in_file(&self.name))
    }
}

fn not_an_array() -> crate::Error {
    error!(Value, "the member is not a .npy array; pickles, such as PyTorch's, are never loaded")
}

impl<'a> Store<'a> {
    fn list(mut source: Source<'a>) -> Result<(Self, Index)> {
        let mapping = source.mapping.clone();
        let named = |format, entries| Index { format, entries, has_names: true };
        let plain = |source: Source<'a>| Container::Plain { end: source.position(), source };
        let (index, container) = match recognise(&source.peek(9)?)? {
            Format::Npy => (npy_index(&mut source)?, plain(source)),
            Format::MxNet | Format::MxNetNumpy => (mxnet::index(&mut source)?, plain(source)),
            Format::Safetensors => {
                (named(Format::Safetensors, safetensors::entries(&mut source)?), plain(source))
            }
            Format::Npz | Format::NpzCompressed => {
                let mut archive = Archive::new(source)?;
                (named(Format::Npz, archive.entries()?), Container::Zip(archive))
            }
        };
        let mut seen = HashSet::new();
        if let Some(Entry { name, .. }) = index.entries.iter().find(|it| !seen.insert(&it.name)) {
            bail!(Value, "two arrays are named {name:?}");
        }
        let store = Self { container, mapping };
        ensure!(
            !store.is_for_writing() || index.format != Format::Npz,
            Value,
            "a .npz archive cannot be mapped for writing, since its checksums would go wrong"
        );
        Ok((store, index))
    }

    fn is_for_writing(&self) -> bool {
        self.mapping.as_ref().is_some_and(|mapping| mapping.mode() == MapMode::Write)
    }

    fn archive(&mut self) -> &mut Archive<'a> {
        let Container::Zip(archive) = &mut self.container else {
            unreachable!("only an archive lists members")
        };
        archive
    }

    /// How a part is laid out, and where in the file unless it is compressed.
    fn block(&mut self, part: &Part) -> Result<(Block, Option<u64>)> {
        match part {
            Part::At(block, offset) => Ok((block.clone(), Some(*offset))),
            Part::Member(member) => self.archive().block(*member),
        }
    }

    fn read(&mut self, part: &Part) -> Result<Array> {
        match (part, &mut self.container) {
            (Part::At(block, offset), Container::Plain { source, .. }) => {
                source.go_to(*offset)?;
                block.read(|bytes| source.fill(bytes))
            }
            (Part::Member(member), Container::Zip(archive)) => archive.read(*member),
            _ => unreachable!("an archive lists members, and other files offsets"),
        }
    }

    fn map_or_read(&mut self, part: &Part) -> Result<Array> {
        let Some(mapping) = self.mapping.clone() else { return self.read(part) };
        if let (block, Some(offset)) = self.block(part)?
            && let Some(array) = mapping.array(&block, offset)?
        {
            return Ok(array);
        }
        let copy = self.read(part)?;
        copy.set_writable(mapping.mode() != MapMode::Read).map(|()| copy)
    }
}

fn npy_index(source: &mut Source<'_>) -> Result<Index> {
    let (available, max_size) = (source.remaining(), source.max_header_size);
    let (block, _) = npy::read_header(source, available, max_size)?;
    let offset = source.position();
    source.go_to(offset + block.bytes)?;
    let entry = Entry { name: default_name(0), stored: Stored::Dense(Part::At(block, offset)) };
    Ok(Index { format: Format::Npy, entries: vec![entry], has_names: false })
}

/// The format of a file that starts with these 9 bytes, or has no more than these.
fn recognise(start: &[u8]) -> Result<Format> {
    let has = |magic: &[u8]| start.iter().zip(magic).all(|(found, wanted)| found == wanted);
    Ok(match start {
        [] => bail!(EndOfFile, "there is no data left to read"),
        _ if has(npy::MAGIC) => Format::Npy,
        _ if has(npz::FIRST_MEMBER) || has(npz::DIRECTORY_END) => Format::Npz,
        // A header of 274 bytes has MXNet's magic number for its length.
        [_, _, _, _, _, _, _, _, b'{'] => Format::Safetensors,
        _ if has(mxnet::MAGIC) => Format::MxNet,
        [0x80, 2..=5, ..] => bail!(Value, "it is a pickle, and pickles are never loaded"),
        _ => bail!(
            Value,
            "not a .npy, .npz, safetensors or MXNet file: it starts with \"{}\"",
            start.escape_ascii()
        ),
    })
}
