//! NumPy's file of one array: a Python literal that describes it, and then its elements.

use std::io::{Read, Write};

use arrax_base::Tuple;

use super::{
    block::{self, Block},
    check_dense,
    source::read_part,
};
use crate::{Array, DType, Error, Kind, Result, bail, ensure, error};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

/// Elements start at a multiple of this, so that they can be mapped.
pub(super) const ALIGNMENT: usize = 64;

/// NumPy has no `bfloat16`. `ml_dtypes` and JAX save it as two opaque bytes, which NumPy can load.
const BFLOAT16: &str = "<V2";
const MXNET_BFLOAT16: &str = "<b2";

/// Reads the header from a stream with `available` bytes left, and says how long it was.
pub(super) fn read_header(
    stream: &mut dyn Read,
    available: u64,
    max_size: usize,
) -> Result<(Block, u64)> {
    let mut used = 0;
    let mut next = |count: u64, what| {
        let bytes = read_part(stream, available - used, count, what)?;
        used += count;
        Ok::<_, Error>(bytes)
    };
    let start = next(8, "the start of the header")?;
    let width = match start.strip_prefix(MAGIC) {
        Some([1, 0]) => 2,
        Some([2 | 3, 0]) => 4,
        Some([major, minor]) => bail!(Value, "version {major}.{minor} of .npy is not known"),
        _ => bail!(Value, "corrupt: it does not start as a .npy file does"),
    };
    let digits = next(width, "the length of the header")?.into_iter();
    let size = digits.rfold(0, |size, digit| size << 8 | u64::from(digit));
    ensure!(
        size <= max_size as u64,
        Value,
        "the header claims {size} bytes, and `max_header_size` is {max_size}"
    );
    let block = parse(&String::from_utf8_lossy(&next(size, "the header")?))?;
    block.check_within(available - used)?;
    Ok((block, used))
}

fn parse(text: &str) -> Result<Block> {
    let Some((descr, is_fortran, shape)) = Literal(text).header() else {
        let shown: String = text.trim_end().chars().take(120).collect();
        bail!(Value, "corrupt: the header {shown:?} does not describe an array");
    };
    let dtype = dtype(descr)?;
    let is_big_endian = descr.starts_with('>') && dtype.size() > 1;
    Ok(Block { is_fortran, is_big_endian, ..Block::new(&shape, dtype)? })
}

fn dtype(descr: &str) -> Result<DType> {
    match descr.strip_prefix(['<', '>', '|', '=']).unwrap_or(descr) {
        _ if descr == BFLOAT16 || descr == MXNET_BFLOAT16 => Ok(DType::BFloat16),
        "?" => Ok(DType::Bool),
        "[" => bail!(Value, "it holds records, and structured dtypes are not supported"),
        code if code.starts_with('O') => {
            bail!(Value, "it holds pickled objects, which are never loaded, even with allow_pickle")
        }
        code => code.parse().map_err(|_| {
            error!(Value, "dtype {descr:?} is not supported: arrays hold booleans and numbers")
        }),
    }
}

/// What is left of a header. Only the forms that a header needs are read, and nothing is evaluated.
struct Literal<'a>(&'a str);

impl<'a> Literal<'a> {
    /// The type string, or `[` for a list of fields; whether in Fortran order; and the shape.
    fn header(mut self) -> Option<(&'a str, bool, Vec<usize>)> {
        let (mut descr, mut is_fortran, mut shape) = (None, None, None);
        self.sequence("{", "}", |this| match (this.string()?, this.eat(":")?) {
            ("descr", ()) if this.eat("[").is_some() => {
                (descr, is_fortran, shape, this.0) = (Some("["), Some(false), Some(vec![]), "}");
                Some(())
            }
            ("descr", ()) => set_once(&mut descr, this.string()?),
            ("fortran_order", ()) => set_once(&mut is_fortran, this.boolean()?),
            ("shape", ()) => set_once(&mut shape, this.shape()?),
            _ => None,
        })?;
        self.0.trim().is_empty().then_some((descr?, is_fortran?, shape?))
    }

    fn eat(&mut self, token: &str) -> Option<()> {
        self.0 = self.0.trim_start().strip_prefix(token)?;
        Some(())
    }

    fn sequence(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Option<()>,
    ) -> Option<()> {
        self.eat(open)?;
        while self.eat(close).is_none() {
            item(self)?;
            if self.eat(",").is_none() {
                return self.eat(close);
            }
        }
        Some(())
    }

    fn string(&mut self) -> Option<&'a str> {
        let quote = ["'", "\""].into_iter().find(|quote| self.eat(quote).is_some())?;
        let string;
        (string, self.0) = self.0.split_once(quote)?;
        Some(string)
    }

    fn boolean(&mut self) -> Option<bool> {
        self.eat("True").map(|()| true).or_else(|| self.eat("False").map(|()| false))
    }

    fn shape(&mut self) -> Option<Vec<usize>> {
        let mut shape = Vec::new();
        self.sequence("(", ")", |this| {
            let (text, digits) = (this.0.trim_start(), |c: char| c.is_ascii_digit());
            this.0 = text.trim_start_matches(digits);
            shape.push(text[..text.len() - this.0.len()].parse().ok()?);
            // Python 2 marked its long integers.
            this.eat("L");
            Some(())
        })?;
        Some(shape)
    }
}

fn set_once<T>(slot: &mut Option<T>, value: T) -> Option<()> {
    slot.replace(value).is_none().then_some(())
}

/// Writes an array in Fortran order if it lies so, and otherwise in row-major order.
pub(super) fn write(stream: &mut dyn Write, array: &Array) -> Result<()> {
    check_dense(array, "a .npy file")?;
    let is_fortran = !array.layout().is_contiguous() && array.layout().is_fortran_contiguous();
    stream.write_all(&header(&descr(array.dtype()), is_fortran, array.shape()))?;
    block::write(stream, &if is_fortran { array.t() } else { array.clone() })
}

fn descr(dtype: DType) -> String {
    let code = match dtype.kind() {
        _ if dtype == DType::BFloat16 => return BFLOAT16.into(),
        Kind::Bool => 'b',
        Kind::Unsigned => 'u',
        Kind::Signed => 'i',
        Kind::Float => 'f',
        Kind::Complex => 'c',
    };
    format!("{}{code}{}", if dtype.size() == 1 { '|' } else { '<' }, dtype.size())
}

/// A header of version 1.0, whose 16-bit length is enough for any shape.
pub(super) fn header(descr: &str, is_fortran: bool, shape: &[usize]) -> Vec<u8> {
    const PRELUDE: usize = MAGIC.len() + 4;
    let order = if is_fortran { "True" } else { "False" };
    let literal =
        format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': {}, }}", Tuple(shape));
    let size = (PRELUDE + literal.len() + 1).next_multiple_of(ALIGNMENT) - PRELUDE;
    let padded = format!("{literal:0$}\n", size - 1);
    [MAGIC, &[1, 0], &(size as u16).to_le_bytes(), padded.as_bytes()].concat()
}
