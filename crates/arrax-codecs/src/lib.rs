//! Decodes JPEG, PNG and BMP files to 8-bit pixels. This crate knows nothing of arrays.

mod exif;
mod formats;

pub use exif::Orientation;

/// The most pixels that an image may have, as many as 16384 by 16384.
pub const MAX_PIXELS: usize = 1 << 28;

/// The shares of red, green and blue in grey, from ITU-R BT.601.
pub const LUMA: [f64; 3] = [0.299, 0.587, 0.114];

/// Why a file could not be decoded.
pub type Fault = Box<dyn std::error::Error + Send + Sync>;

/// The channels to decode to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Channels {
    Grey,
    Rgb,
    Bgr,
}

/// Pixels as the file stores them, row by row.
#[derive(Debug)]
pub struct Picture {
    /// The height, the width and the number of channels.
    pub shape: [usize; 3],
    /// One byte for each channel of each pixel.
    pub samples: Vec<u8>,
    /// What turns the picture upright.
    pub orientation: Orientation,
}

/// Decodes a file, whose content tells its format. Alpha is dropped.
pub fn decode(file: &[u8], channels: Channels) -> Result<Picture, Fault> {
    let picture = match file {
        [0xff, 0xd8, ..] => formats::jpeg(file, channels)?,
        [0x89, b'P', b'N', b'G', ..] => formats::png(file)?,
        [b'B', b'M', ..] => formats::bmp(file)?,
        [] => return Err("it is empty".into()),
        _ => {
            let start = file[..file.len().min(12)].escape_ascii();
            return Err(format!("it starts with \"{start}\", unlike JPEG, PNG and BMP").into());
        }
    };
    Ok(picture.with_channels(channels))
}

impl Picture {
    /// From grey or RGB, each with or without alpha.
    fn with_channels(self, channels: Channels) -> Self {
        let [height, width, stored] = self.shape;
        let samples = match (channels, stored) {
            (Channels::Grey, 1) | (Channels::Rgb, 3) => return self,
            (Channels::Grey, 2) => self.each_pixel(|pixel| [pixel[0]]),
            (Channels::Grey, _) => self.each_pixel(|pixel| [grey(pixel)]),
            (_, 1 | 2) => self.each_pixel(|pixel| [pixel[0]; 3]),
            (Channels::Rgb, _) => self.each_pixel(|pixel| [pixel[0], pixel[1], pixel[2]]),
            (Channels::Bgr, _) => self.each_pixel(|pixel| [pixel[2], pixel[1], pixel[0]]),
        };
        let count = if channels == Channels::Grey { 1 } else { 3 };
        Self { shape: [height, width, count], samples, ..self }
    }

    fn each_pixel<const N: usize>(&self, convert: impl Fn(&[u8]) -> [u8; N]) -> Vec<u8> {
        self.samples.chunks_exact(self.shape[2]).map(convert).collect::<Vec<_>>().into_flattened()
    }
}

fn grey(pixel: &[u8]) -> u8 {
    let level: f64 = LUMA.iter().zip(pixel).map(|(share, &level)| share * f64::from(level)).sum();
    (level + 0.5) as u8
}
