//! What the examples share: Fashion-MNIST, the loop over its batches, and the report.

use std::{
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use arrax::prelude::*;
use flate2::read::GzDecoder;
use indicatif::{ProgressBar, ProgressStyle};

const DEBIAN: &str = "/usr/share/datasets/fashion-mnist";
const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/data");

#[derive(clap::Args)]
#[group(id = "training")]
pub struct Options {
    /// The folder with the four IDX files, gzipped or not
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// Passes over the training set
    #[arg(long, default_value_t = 8)]
    pub epochs: usize,
    /// Seeds the weights and the shuffling
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl Options {
    /// Sets the seed, and reads the training set and the test set.
    pub fn start(&self) -> Result<(Split, Split)> {
        random::seed(self.seed)?;
        let folder = self.data.clone().unwrap_or_else(default_folder);
        Ok((load(&folder, "train")?, load(&folder, "t10k")?))
    }
}

/// Rows of 784 pixels from 0 to 1, and a class for each.
pub struct Split {
    images: Array,
    labels: Array,
}

impl Split {
    /// Calls `step`, which gives its loss, with each shuffled batch and the share of steps to come.
    pub fn train(
        &self,
        epochs: usize,
        batch: usize,
        mut step: impl FnMut(&Array, &Array, f64) -> arrax::Result<Array>,
    ) -> Result<()> {
        let count = self.labels.size();
        let steps = epochs * count.div_ceil(batch);
        let style = ProgressStyle::with_template("{bar:40} {percent:>3}% {elapsed} {msg}")?;
        let progress = ProgressBar::new(steps as u64).with_style(style);
        for epoch in 1..=epochs {
            let order = random::permutation(count)?;
            for start in (0..count).step_by(batch) {
                let rows = order.get(s![start..start + batch])?;
                let (images, labels) = (self.images.get(s![&rows])?, self.labels.get(s![&rows])?);
                let loss = step(&images, &labels, 1.0 - progress.position() as f64 / steps as f64)?;
                progress.set_message(format!("epoch {epoch}, loss {:.3}", loss.item::<f32>()?));
                progress.inc(1);
            }
        }
        progress.finish();
        Ok(())
    }

    /// Prints how often the greatest of the logits is the label's.
    pub fn report(&self, logits: impl Fn(&Array) -> arrax::Result<Array>) -> Result<()> {
        let guesses = logits(&self.images)?.argmax(1)?;
        let accuracy: f64 = equal(guesses, &self.labels)?.mean(..)?.item()?;
        println!("Test accuracy: {:.2}% of {} images", 100.0 * accuracy, self.labels.size());
        Ok(())
    }
}

/// The full set if Debian's package is installed, and otherwise the sample.
fn default_folder() -> PathBuf {
    if Path::new(DEBIAN).is_dir() {
        return DEBIAN.into();
    }
    println!(
        "Using the repository's sample of 2,000 images, so accuracy will be low. For the full set, \
         pass --data DIR or install Debian's dataset-fashion-mnist."
    );
    SAMPLE.into()
}

fn load(folder: &Path, split: &str) -> Result<Split> {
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
