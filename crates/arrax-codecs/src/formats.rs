//! Each format's decoder, with the size checked before any pixel is read.

use std::io::Cursor;

use embedded_graphics_core::{image::GetPixel, pixelcolor::Rgb888, prelude::*};
use tinybmp::Bmp;
use zune_jpeg::{
    JpegDecoder,
    zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions},
};

use crate::{Channels, Fault, MAX_PIXELS, Orientation, Picture};

pub fn jpeg(file: &[u8], channels: Channels) -> Result<Picture, Fault> {
    let options = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder =
        JpegDecoder::new_with_options(ZCursor::new(file), options.set_strict_mode(false));
    decoder.decode_headers()?;
    let (space, count) = match (decoder.input_colorspace(), channels) {
        (Some(ColorSpace::Luma), _) | (Some(ColorSpace::YCbCr), Channels::Grey) => {
            (ColorSpace::Luma, 1)
        }
        _ => (ColorSpace::RGB, 3),
    };
    // Padding between headers is common and harmless, but a broken scan would come out as grey.
    decoder.set_options(options.set_strict_mode(true).jpeg_set_out_colorspace(space));
    let mut picture = blank(decoder.dimensions().ok_or("its header is incomplete")?, count)?;
    decoder.decode_into(&mut picture.samples)?;
    picture.orientation = Orientation::of(decoder.exif().map(Vec::as_slice));
    Ok(picture)
}

pub fn png(file: &[u8]) -> Result<Picture, Fault> {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let (width, height) = decoder.read_header_info()?.size();
    let size = (width as usize, height as usize);
    check_size(size)?;
    let mut reader = decoder.read_info()?;
    let mut picture = blank(size, reader.output_color_type().0.samples())?;
    reader.next_frame(&mut picture.samples)?;
    picture.orientation = Orientation::of(reader.info().exif_metadata.as_deref());
    Ok(picture)
}

pub fn bmp(file: &[u8]) -> Result<Picture, Fault> {
    let bitmap = Bmp::<Rgb888>::from_slice(file).map_err(|fault| format!("{fault:?}"))?;
    let (width, height) = (bitmap.size().width as usize, bitmap.size().height as usize);
    let mut picture = blank((width, height), 3)?;
    // The crate's lists of pixels get rows and run lengths wrong, so each pixel is looked up.
    for (row, y) in picture.samples.chunks_exact_mut(3 * width).zip(0..) {
        for (pixel, x) in row.as_chunks_mut().0.iter_mut().zip(0..) {
            let colour = bitmap.pixel(Point::new(x, y)).ok_or("it is a compressed BMP file")?;
            *pixel = [colour.r(), colour.g(), colour.b()];
        }
    }
    Ok(picture)
}

fn check_size((width, height): (usize, usize)) -> Result<(), Fault> {
    if (1..=MAX_PIXELS).contains(&width.saturating_mul(height)) {
        return Ok(());
    }
    Err(format!("it has {width} by {height} pixels, and must have from 1 to {MAX_PIXELS}").into())
}

fn blank(size @ (width, height): (usize, usize), channels: usize) -> Result<Picture, Fault> {
    check_size(size)?;
    // `vec!` would abort if there were no room.
    Vec::<u8>::new().try_reserve_exact(height * width * channels)?;
    // Zeroed memory is not touched, so a file that is cut short costs only what it holds.
    let samples = vec![0; height * width * channels];
    Ok(Picture { shape: [height, width, channels], samples, orientation: Orientation::default() })
}
