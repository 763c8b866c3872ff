//! Reshaping, with the codes that stand for extents of the input.

use arrax::{Array, Result};
use arrax_base::{Tuple, ensure, error};

use super::{Call, Operator, forward, single};

pub fn rows() -> Vec<Operator> {
    vec![
        single(
            "Reshape|reshape(data; shape=(), reverse=False, target_shape=(), keep_highest=False)",
            classic,
        ),
        single("_npx_reshape|_npi_reshape(a; newshape, reverse=False, order=C)", |c| {
            c.word("order", &["C"])?;
            reshape(&c[0], c.list("newshape")?, c.get("reverse")?, Code::numpy)
        }),
        forward("_np_reshape(a; newshape as shape, order=C)", "np.reshape"),
        forward(
            "reshape_like|_npx_reshape_like(lhs, rhs; lhs_begin=None, lhs_end=None, \
             rhs_begin=None, rhs_end=None)",
            "npx.reshape_like",
        ),
        forward("Flatten|flatten|_npx_batch_flatten(data)", "npx.batch_flatten"),
    ]
}

enum Code {
    /// An extent, or -1 for the one that the size implies.
    Extent(isize),
    Keep,
    KeepRest,
    /// Drops an axis of extent 1.
    Skip,
    /// The product of two extents.
    Merge,
    /// Parts an extent into the next two numbers.
    Split,
}

impl Code {
    fn classic(number: isize) -> Self {
        match number {
            0 => Self::Keep,
            -2 => Self::KeepRest,
            -3 => Self::Merge,
            -4 => Self::Split,
            extent => Self::Extent(extent),
        }
    }

    fn numpy(number: isize) -> Self {
        match number {
            -2 => Self::Keep,
            -3 => Self::Skip,
            -4 => Self::KeepRest,
            -5 => Self::Merge,
            -6 => Self::Split,
            extent => Self::Extent(extent),
        }
    }
}

fn classic(call: &Call<'_>) -> Result<Array> {
    let (shape, target) = (call.list("shape")?, call.list::<isize>("target_shape")?);
    if !shape.is_empty() || target.is_empty() {
        return reshape(&call[0], shape, call.get("reverse")?, Code::classic);
    }
    // In the oldest graphs 0 is the extent to infer.
    let mut shape: Vec<_> =
        target.iter().map(|&extent| if extent == 0 { -1 } else { extent }).collect();
    if call.get("keep_highest")? {
        shape[0] = 0;
    }
    reshape(&call[0], shape, false, Code::classic)
}

fn reshape(
    data: &Array,
    codes: Vec<isize>,
    reverse: bool,
    code: fn(isize) -> Code,
) -> Result<Array> {
    let in_order = |mut list: Vec<isize>| {
        if reverse {
            list.reverse();
        }
        list
    };
    let extents = in_order(data.shape().iter().map(|&extent| extent as isize).collect());
    let shape = resolve(&extents, &in_order(codes.clone()), code).ok_or_else(|| {
        error!(Value, "the codes {} do not fit shape {}", Tuple(&codes), Tuple(data.shape()))
    })?;
    ensure!(
        shape.iter().all(|&extent| extent >= -1),
        Value,
        "{} has an unknown code",
        Tuple(&codes)
    );
    data.reshape(in_order(shape))
}

fn resolve(extents: &[isize], codes: &[isize], code: fn(isize) -> Code) -> Option<Vec<isize>> {
    let (mut extents, mut codes, mut shape) =
        (extents.iter().copied(), codes.iter().copied(), Vec::new());
    while let Some(number) = codes.next() {
        match code(number) {
            Code::Extent(extent) => {
                extents.next();
                shape.push(extent);
            }
            Code::Keep => shape.push(extents.next()?),
            Code::KeepRest => shape.extend(extents.by_ref()),
            Code::Skip => _ = extents.next().filter(|&extent| extent == 1)?,
            Code::Merge => shape.push(extents.next()?.checked_mul(extents.next()?)?),
            Code::Split => {
                let whole = extents.next()?;
                let (outer, inner) = match (codes.next()?, codes.next()?) {
                    (-1, inner) => (whole.checked_div(inner)?, inner),
                    (outer, -1) => (outer, whole.checked_div(outer)?),
                    parts => parts,
                };
                (outer >= 0 && inner >= 0 && outer.checked_mul(inner)? == whole).then_some(())?;
                shape.extend([outer, inner]);
            }
        }
    }
    Some(shape)
}
