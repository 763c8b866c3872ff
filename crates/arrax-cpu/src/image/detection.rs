//! The searches and the greedy choices of object detection.

use std::ops::Range;

use arrax_base::{DType, Result, kernel::Detection};

use super::{in_runs, runs_for, threads_for};
use crate::Operand;

/// Runs [`Kernel::Detection`](arrax_base::kernel::Kernel::Detection).
///
/// # Safety
///
/// As for [`run`](crate::run).
pub(crate) unsafe fn run(
    step: Detection,
    inputs: &[Operand<'_>],
    output: &Operand<'_>,
) -> Result<()> {
    if output.layout.size() == 0 {
        return Ok(());
    }
    let threads = threads_for(16.0 * output.layout.size() as f64);
    in_runs(output.layout.shape()[0], runs_for(threads), &|rows| {
        for row in rows {
            // SAFETY: the caller vouches for the operands, and each row of the output is apart.
            unsafe {
                match step {
                    Detection::RegionArgmax => region_argmax(&inputs[0], &inputs[1], output, row),
                    Detection::Pair { above } => pair(&inputs[0], above, output, row),
                    Detection::Suppress { above } => {
                        suppress(&inputs[0], &inputs[1], above, output, row)
                    }
                }
            }
        }
        Ok(())
    })
}

#[inline(always)]
fn at<T, const N: usize>(operand: &Operand<'_>, index: [usize; N]) -> *mut T {
    let strides = &operand.layout.strides()[..N];
    let offset: isize = (0..N).map(|axis| index[axis] as isize * strides[axis]).sum();
    operand.first().cast::<T>().wrapping_offset(offset)
}

/// An element of a `float32` or `float64` operand, which must exist.
#[inline(always)]
unsafe fn number<const N: usize>(operand: &Operand<'_>, index: [usize; N]) -> f64 {
    // SAFETY: the caller vouches for the element.
    unsafe {
        match operand.dtype {
            DType::Float32 => f64::from(*at::<f32, N>(operand, index)),
            _ => *at::<f64, N>(operand, index),
        }
    }
}

unsafe fn region_argmax(
    images: &Operand<'_>,
    regions: &Operand<'_>,
    output: &Operand<'_>,
    region: usize,
) {
    let &[count, channels, height, width] = images.layout.shape() else {
        unreachable!("the images have four axes")
    };
    // SAFETY: a region has five numbers, and only what exists of it is read.
    unsafe {
        let [image, top, bottom, left, right] =
            [0, 1, 2, 3, 4].map(|field| *at::<i64, 2>(regions, [region, field]));
        let within = |range: Range<i64>, extent: usize| {
            range.start.max(0) as usize..range.end.clamp(0, extent as i64) as usize
        };
        let rows =
            if (0..count as i64).contains(&image) { within(top..bottom, height) } else { 0..0 };
        let columns = within(left..right, width);
        for channel in 0..channels {
            let (mut peak, mut position) = (0.0_f64, -1);
            for row in rows.clone() {
                for column in columns.clone() {
                    let key = number(images, [image as usize, channel, row, column]);
                    if position < 0 || key > peak || (key.is_nan() && !peak.is_nan()) {
                        (peak, position) = (key, (row * width + column) as i64);
                    }
                }
            }
            *at(output, [region, channel]) = position;
        }
    }
}

/// Each column remembers its best free row, and looks again only when that is taken.
unsafe fn pair(scores: &Operand<'_>, above: f64, output: &Operand<'_>, matrix: usize) {
    let &[_, rows, columns] = scores.layout.shape() else {
        unreachable!("the scores have three axes")
    };
    let partner = |row| at::<i64, 2>(output, [matrix, row]);
    // SAFETY: the indices are within the shapes, and the output is filled before it is read.
    unsafe {
        (0..rows).for_each(|row| *partner(row) = -1);
        let best_of = |column| {
            let free = (0..rows).filter(|&row| *partner(row) < 0);
            let scored = free.map(|row| (number(scores, [matrix, row, column]), row, column));
            scored.filter(|&(score, ..)| score > above).reduce(better)
        };
        let mut offers: Vec<_> = (0..columns).filter_map(best_of).collect();
        while let Some((_, row, column)) = offers.iter().copied().reduce(better) {
            *partner(row) = column as i64;
            let others = offers.into_iter().filter(|offer| offer.2 != column);
            offers = others
                .filter_map(|offer| if offer.1 == row { best_of(offer.2) } else { Some(offer) })
                .collect();
        }
    }
}

/// Of two scores with their rows and columns, the greater, or else the earlier.
fn better(a: (f64, usize, usize), b: (f64, usize, usize)) -> (f64, usize, usize) {
    if b.0 > a.0 || (b.0 == a.0 && (b.1, b.2) < (a.1, a.2)) { b } else { a }
}

unsafe fn suppress(
    boxes: &Operand<'_>,
    classes: &Operand<'_>,
    above: f64,
    output: &Operand<'_>,
    list: usize,
) {
    let mut kept = Vec::new();
    for index in 0..output.layout.shape()[1] {
        // SAFETY: the indices are within the shapes.
        unsafe {
            let class = number(classes, [list, index]);
            let corners = [0, 1, 2, 3].map(|field| number(boxes, [list, index, field]));
            let hides =
                |&(other, earlier): &(f64, _)| other == class && overlap(earlier, corners) > above;
            let is_kept = !class.is_nan() && !kept.iter().any(hides);
            kept.extend(is_kept.then_some((class, corners)));
            *at(output, [list, index]) = is_kept;
        }
    }
}

/// The intersection of two boxes over their union, or zero if that has no area.
fn overlap(a: [f64; 4], b: [f64; 4]) -> f64 {
    let shared = |axis: usize| (a[axis + 2].min(b[axis + 2]) - a[axis].max(b[axis])).max(0.0);
    let area = |[left, top, right, bottom]: [f64; 4]| (right - left) * (bottom - top);
    let intersection = shared(0) * shared(1);
    let union = area(a) + area(b) - intersection;
    if union > 0.0 { intersection / union } else { 0.0 }
}
