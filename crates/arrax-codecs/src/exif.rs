//! The one EXIF tag that changes pixels. The rest is not read, since it is often malformed.

const ORIENTATION_TAG: u16 = 0x0112;
const ENTRY_BYTES: usize = 12;

/// The steps that turn stored pixels upright, in the order of the fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Orientation {
    /// Rows become columns.
    pub transposes: bool,
    /// The top row becomes the bottom one.
    pub flips_rows: bool,
    /// The left column becomes the right one.
    pub flips_columns: bool,
}

impl Orientation {
    /// What a block of EXIF data says. Without a readable tag the picture is upright.
    pub(crate) fn of(exif: Option<&[u8]>) -> Self {
        let code = exif.and_then(code).unwrap_or(1);
        Self {
            transposes: matches!(code, 5..=8),
            flips_rows: matches!(code, 3 | 4 | 7 | 8),
            flips_columns: matches!(code, 2 | 3 | 6 | 7),
        }
    }
}

/// The tag's value in the first directory of a TIFF structure.
fn code(tiff: &[u8]) -> Option<u16> {
    let is_little = tiff.starts_with(b"II");
    let read_short = if is_little { u16::from_le_bytes } else { u16::from_be_bytes };
    let read_long = if is_little { u32::from_le_bytes } else { u32::from_be_bytes };
    let short = |at: usize| Some(read_short(*tiff.get(at..)?.first_chunk()?));

    let directory = read_long(*tiff.get(4..)?.first_chunk()?) as usize;
    let mut entries = (0..short(directory)?.into()).map(|n: usize| directory + 2 + n * ENTRY_BYTES);
    short(entries.find(|&entry| short(entry) == Some(ORIENTATION_TAG))? + 8)
}
