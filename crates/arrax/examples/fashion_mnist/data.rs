//! Finds and reads the data set.

use std::{
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use arrax::prelude::*;
use flate2::read::GzDecoder;

const DEBIAN: &str = "/usr/share/datasets/fashion-mnist";
const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/data");

/// Rows of 784 pixels from 0 to 1, and a class for each.
pub struct Split {
    pub images: Array,
    pub labels: Array,
}

/// The full set if Debian's package is installed, and otherwise the sample.
pub fn default_folder() -> PathBuf {
    if Path::new(DEBIAN).is_dir() {
        return DEBIAN.into();
    }
    println!(
        "Using the repository's sample of 2,000 images, so accuracy will be low. For the full set, \
         pass --data DIR or install Debian's dataset-fashion-mnist."
    );
    SAMPLE.into()
}

pub fn load(folder: &Path, split: &str) -> Result<Split> {
    let images = read_idx(&folder.join(format!("{split}-images-idx3-ubyte")))?;
    let labels = read_idx(&folder.join(format!("{split}-labels-idx1-ubyte")))?;
    ensure!(
        images.shape() == [labels.size(), 28, 28] && labels.ndim() == 1 && labels.size() > 0,
        "{} has {split} images of shape {:?} for labels of shape {:?}",
        folder.display(),
        images.shape(),
        labels.shape()
    );
    let images = divide_with(images.reshape([-1, 784])?, 255).dtype(DType::Float32).run()?;
    Ok(Split { images, labels })
}

/// Reads a file of bytes in IDX format, or else its gzipped form.
fn read_idx(path: &Path) -> Result<Array> {
    let zipped = path.with_extension("gz");
    if path.is_file() {
        return parse_idx(&fs::read(path)?).with_context(|| format!("reading {}", path.display()));
    }
    let unzip = || {
        let mut bytes = Vec::new();
        GzDecoder::new(File::open(&zipped)?).read_to_end(&mut bytes)?;
        parse_idx(&bytes)
    };
    unzip().with_context(|| format!("reading {}", zipped.display()))
}

fn parse_idx(bytes: &[u8]) -> Result<Array> {
    let rest = bytes.strip_prefix(&[0, 0, 8]).and_then(<[u8]>::split_first);
    let parts = rest.and_then(|(&rank, rest)| rest.split_at_checked(4 * usize::from(rank)));
    let (extents, elements) = parts.context("it has no IDX header for unsigned bytes")?;
    let shape = extents.as_chunks().0.iter().map(|&extent| u32::from_be_bytes(extent) as usize);
    Ok(Array::from_slice(elements, &shape.collect::<Vec<_>>())?)
}
