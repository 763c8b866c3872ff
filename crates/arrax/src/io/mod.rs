//! Arrays in files: `.npy`, `.npz`, safetensors, MXNet's array files, raw bytes and [`text`].
//!
//! ```
//! use arrax::{io, prelude::*};
//!
//! # let folder = tempfile::tempdir()?;
//! let path = folder.path().join("model.safetensors");
//! io::save(&path, [("weight", array![[1.0, 2.0]]), ("step", array![7])])?;
//! assert_eq!(io::load(&path)?.into_named()["weight"], array![[1.0, 2.0]]);
//! # Ok::<(), arrax::Error>(())
//! ```
//!
//! A file is recognised by its first bytes, and what it claims is checked against its length
//! before memory is taken for it. A [`Reader`] lists a file, and reads or maps single arrays.
//! Whatever writes to a path goes through a [`Replacement`].

mod block;
mod contents;
mod json;
mod mapping;
mod mxnet;
mod npy;
mod npz;
mod raw;
mod reader;
mod replacement;
mod safetensors;
mod source;
mod sparse;
pub mod text;

use std::{io::Write, path::Path};

pub use self::{
    contents::{Contents, Named},
    json::check_json_size,
    mapping::{MapMode, Mapping},
    raw::{RawElements, fromfile, fromfile_text, tofile},
    reader::{Description, Reader},
    replacement::{Replacement, write_atomically},
    source::Source,
};
use crate::{Array, Result, bail, table::keywords};

const _: () = assert!(cfg!(target_endian = "little"), "elements are written as they lie in memory");

keywords! {
    /// A way to keep arrays in a file.
    pub enum Format {
        /// NumPy's file of one dense array.
        Npy = "npy",
        /// NumPy's zip archive of `.npy` files, with sparse arrays as MXNet 2.0 lays them out.
        Npz = "npz",
        /// The same, deflated.
        NpzCompressed = "npz-compressed",
        /// Named dense arrays after a JSON header.
        Safetensors = "safetensors",
        /// MXNet's list of arrays, for its classic mode unless a shape needs the other.
        MxNet = "mxnet",
        /// The same for MXNet's NumPy mode, which `npx.set_np()` turns on there.
        MxNetNumpy = "mxnet-numpy",
    }
}

impl Format {
    /// What [`save`] writes: `.npz` and `.safetensors` by extension, and otherwise MXNet's format.
    pub fn for_path(path: impl AsRef<Path>) -> Self {
        match path.as_ref().extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("npz") => Self::Npz,
            Some("safetensors") => Self::Safetensors,
            _ => Self::MxNet,
        }
    }
}

/// All the arrays of a file in any [`Format`].
pub fn load(path: impl AsRef<Path>) -> Result<Contents> {
    Reader::open(path)?.read_all()
}

/// Saves an array, a list or named arrays, in the format that [the path](Format::for_path) implies.
pub fn save(path: impl AsRef<Path>, contents: impl Into<Contents>) -> Result<()> {
    save_as(&path, contents, Format::for_path(&path))
}

/// Saves in a given format. A failure leaves what was at the path as it was.
pub fn save_as(
    path: impl AsRef<Path>,
    contents: impl Into<Contents>,
    format: Format,
) -> Result<()> {
    let contents = contents.into();
    write_atomically(path, |file| match format {
        Format::Npz | Format::NpzCompressed if file.get_ref().metadata()?.is_file() => {
            npz::write_seeking(file, &contents.into_named(), format)
        }
        _ => write(file, contents, format),
    })
}

/// Writes to a stream, which is never sought in.
pub fn write(mut stream: impl Write, contents: impl Into<Contents>, format: Format) -> Result<()> {
    write_contents(&mut stream, contents.into(), format)
}

fn write_contents(stream: &mut dyn Write, contents: Contents, format: Format) -> Result<()> {
    match format {
        Format::Npy => npy::write(stream, &contents.into_array()?),
        Format::Npz | Format::NpzCompressed => npz::write(stream, &contents.into_named(), format),
        Format::Safetensors => safetensors::write(stream, &contents.into_named()),
        Format::MxNet | Format::MxNetNumpy => mxnet::write(stream, &contents, format),
    }
}

/// Refuses a sparse array, for a format that would turn it into a dense one.
fn check_dense(array: &Array, format: &str) -> Result<()> {
    if let Some(sparse) = sparse::Sparse::of(array)? {
        bail!(
            Type,
            "{format} cannot hold a {} array; use .npz or MXNet's format, or make it dense with \
             tostype(\"default\")",
            sparse.stype
        );
    }
    Ok(())
}
