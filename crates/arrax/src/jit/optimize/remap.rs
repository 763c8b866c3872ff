//! Follows a view of a map's result back to the map's inputs.

use arrax_base::{Layout, Strides};

/// A function of an index: `offset + Σ index[axis] * strides[axis]`.
#[derive(Clone)]
pub(super) struct Affine {
    pub offset: isize,
    pub strides: Strides,
}

impl Affine {
    /// The positions of a layout, once it is broadcast to `rank` axes.
    pub fn of(layout: &Layout, rank: usize) -> Self {
        let strides = (0..rank).map(|axis| layout.broadcast_stride(rank, axis)).collect();
        Self { offset: layout.offset() as isize, strides }
    }

    /// The layout with these positions over `shape`, in which repeated axes have extent 1.
    pub fn to_layout(&self, shape: &[usize]) -> Layout {
        Layout::new(shape.into(), self.strides.clone(), self.offset as usize).without_repeats()
    }
}

/// Restates functions of a producer's index as functions of a consumer's.
///
/// The producer filled a buffer in the layout `filled`. The consumer reads it through `view`, over
/// `shape`. There is no answer if the view runs across axes that some function treats differently.
pub(super) fn through(
    filled: &Layout,
    functions: &[Affine],
    view: &Layout,
    shape: &[usize],
) -> Option<Vec<Affine>> {
    let digits = digits(filled, functions)?;
    let split =
        |position: isize| digits.iter().map(move |digit| position / digit.weight % digit.extent);
    let view = Affine::of(view, shape.len());
    let first: Vec<_> = split(view.offset).collect();
    let (mut lowest, mut highest) = (first.clone(), first.clone());
    let value = |function: &Affine, index: &[isize]| {
        digits.iter().zip(index).map(|(digit, at)| at * function.strides[digit.axis]).sum::<isize>()
    };

    let start = |function: &Affine| Affine {
        offset: function.offset + value(function, &first),
        strides: Strides::new(),
    };
    let mut restated: Vec<_> = functions.iter().map(start).collect();
    for (&extent, &stride) in shape.iter().zip(&view.strides) {
        let next = view.offset + if extent > 1 { stride } else { 0 };
        let step: Vec<_> = split(next).zip(&first).map(|(next, first)| next - first).collect();
        for ((low, high), step) in lowest.iter_mut().zip(&mut highest).zip(&step) {
            *if *step < 0 { low } else { high } += step * (extent as isize - 1);
        }
        for (own, function) in restated.iter_mut().zip(functions) {
            own.strides.push(value(function, &step));
        }
    }
    // With no carry from one digit to the next, the producer's index is affine in the consumer's.
    let stays_within = lowest.iter().all(|&low| low >= 0)
        && digits.iter().zip(highest).all(|(digit, high)| high < digit.extent);
    stays_within.then_some(restated)
}

/// A digit of a position in the buffer: one axis, or several that every function runs straight
/// across.
struct Digit {
    /// The fastest of its axes.
    axis: usize,
    weight: isize,
    extent: isize,
}

fn digits(filled: &Layout, functions: &[Affine]) -> Option<Vec<Digit>> {
    let mut axes: Vec<_> = (0..filled.rank()).filter(|&axis| filled.shape()[axis] > 1).collect();
    axes.sort_unstable_by_key(|&axis| filled.strides()[axis]);
    let mut digits = Vec::<Digit>::new();
    for axis in axes {
        let (extent, weight) = (filled.shape()[axis] as isize, filled.strides()[axis]);
        let continues = |last: &Digit| {
            functions.iter().all(|f| f.strides[axis] == f.strides[last.axis] * last.extent)
        };
        match digits.last_mut() {
            _ if weight <= 0 => return None,
            Some(last) if continues(last) => last.extent *= extent,
            _ => digits.push(Digit { axis, weight, extent }),
        }
    }
    Some(digits)
}
