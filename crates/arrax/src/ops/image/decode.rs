//! Image files to arrays.

use std::path::Path;

use arrax_base::Tuple;
use arrax_codecs::{Channels, Picture};

use crate::{Array, DType, Error, ErrorKind, Result, bail, dispatch, ensure, flip, op};

/// The upright `uint8` RGB image in a JPEG, PNG or BMP file. [`imdecode`] has the options.
pub fn imread(path: impl AsRef<Path>) -> Result<Array> {
    let read = || decode(&std::fs::read(&path)?, Channels::Rgb);
    read().map_err(|error| error.in_file(path.as_ref()))
}

/// The `uint8` image in the bytes of a JPEG, PNG or BMP file, turned as its EXIF data asks.
///
/// `flag` 0 gives one grey channel. 1 gives red, green and blue, or without `to_rgb` the reverse.
/// Alpha is dropped, and 16-bit levels keep their high byte. The limit is 2^28 pixels.
#[op]
pub fn imdecode(
    buf: &Array,
    #[option(1_isize)] flag: isize,
    #[option(true)] to_rgb: bool,
) -> Result<Array> {
    ensure!(
        buf.dtype() == DType::UInt8 && buf.ndim() == 1,
        Type,
        "expected a vector of uint8, not {} with shape {}",
        buf.dtype(),
        Tuple(buf.shape())
    );
    let channels = match (flag, to_rgb) {
        (0, _) => Channels::Grey,
        (1, true) => Channels::Rgb,
        (1, false) => Channels::Bgr,
        _ => bail!(Value, "`flag` is 0 for grey or 1 for colour, not {flag}"),
    };
    decode(&buf.to_bytes()?, channels)
}

fn decode(file: &[u8], channels: Channels) -> Result<Array> {
    let Picture { shape, samples, orientation } =
        dispatch::blocking(|| arrax_codecs::decode(file, channels)).map_err(|fault| {
            let is_short = fault.is::<std::collections::TryReserveError>();
            let kind = if is_short { ErrorKind::Memory } else { ErrorKind::Value };
            Error::new(
                kind,
                format_args!("the image cannot be decoded: {}", fault.to_string().trim_end()),
            )
        })?;
    let mut image = Array::from_bytes(&samples, &shape, DType::UInt8)?;
    if orientation == Default::default() {
        return Ok(image);
    }
    if orientation.transposes {
        image = image.permute([1, 0, 2]);
    }
    for (axis, flips) in [(0, orientation.flips_rows), (1, orientation.flips_columns)] {
        if flips {
            image = flip(&image, axis)?;
        }
    }
    image.copy()
}
