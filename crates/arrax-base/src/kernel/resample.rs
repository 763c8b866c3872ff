//! Resizing images, and the weights with which every device does it.

use std::f64::consts::PI;

/// A way to find the pixels of a resized image. Each follows OpenCV's of the same name: pixel
/// centres are aligned, and the border is repeated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    /// The pixel under the new one's top left corner.
    Nearest,
    /// Bilinear, over 2 by 2 pixels.
    Linear,
    /// Bicubic, over 4 by 4 pixels.
    Cubic,
    /// The mean over the new pixel's area, if neither side grows.
    Area,
    /// A windowed sinc, over 8 by 8 pixels.
    Lanczos,
}

/// A resizing of `(.., height, width, channels)` to the height and width of the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resample {
    /// How pixels are weighted.
    pub filter: Filter,
    /// Whether to apply, in its place, the transpose of the resizing from the output to the input.
    pub transposed: bool,
}

/// A banded matrix: each new pixel along an axis is a weighted sum of `count` neighbouring old ones.
#[derive(Clone, Debug)]
pub struct Taps {
    /// The width of the band, at least 1.
    pub count: usize,
    /// The first old pixel for each new one. The band stays within the image.
    pub starts: Vec<usize>,
    /// `count` weights for each new pixel.
    pub weights: Vec<f64>,
}

/// An element of the matrix. Those with the same place add up.
#[derive(Clone, Copy)]
struct Entry {
    new: usize,
    old: usize,
    weight: f64,
}

impl Resample {
    /// The taps down the height and across the width. No extent may be zero.
    pub fn taps(self, input: [usize; 2], output: [usize; 2]) -> [Taps; 2] {
        let (from, to) = if self.transposed { (output, input) } else { (input, output) };
        let shrinks = to[0] <= from[0] && to[1] <= from[1];
        [0, 1].map(|axis| {
            let mut entries = self.filter.entries(from[axis], to[axis], shrinks);
            if self.transposed {
                entries.iter_mut().for_each(|entry| std::mem::swap(&mut entry.new, &mut entry.old));
            }
            Taps::of(&entries, input[axis], output[axis])
        })
    }
}

impl Filter {
    fn entries(self, from: usize, to: usize, shrinks: bool) -> Vec<Entry> {
        let growth = to as f64 / from as f64;
        // Not `from / to`: where an edge falls on a whole number, this rounds as OpenCV does.
        let step = 1.0 / growth;
        let mut entries = Vec::with_capacity(2 * to);
        for new in 0..to {
            let first = entries.len();
            let mut add = |old: f64, weight: f64| {
                entries.push(Entry { new, old: (old as usize).min(from - 1), weight });
            };
            let left = new as f64 * step;
            let mut around = |radius: i64, curve: fn(f64) -> f64| {
                // The centre is an exact fraction, so that weights are as precise far from the edge.
                let (centre, unit) = (((2 * new + 1) * from) as i64 - to as i64, 2 * to as i64);
                for old in (1 - radius..=radius).map(|offset| centre.div_euclid(unit) + offset) {
                    add(old as f64, curve((old * unit - centre).abs() as f64 / unit as f64));
                }
            };
            match self {
                Self::Linear => around(1, |distance| 1.0 - distance),
                Self::Cubic => around(2, cubic),
                Self::Lanczos => around(4, |distance| sinc(distance) * sinc(distance / 4.0)),
                Self::Nearest => add(left, 1.0),
                Self::Area if shrinks => {
                    let right = left + step;
                    for old in (left as usize..right.ceil() as usize).map(|old| old as f64) {
                        add(old, right.min(old + 1.0) - left.max(old));
                    }
                }
                Self::Area => {
                    let old = left.floor();
                    let overhang = ((new + 1) as f64 - (old + 1.0) * growth).max(0.0).fract();
                    add(old, 1.0 - overhang);
                    add(old + 1.0, overhang);
                }
            }
            let total: f64 = entries[first..].iter().map(|entry| entry.weight).sum();
            entries[first..].iter_mut().for_each(|entry| entry.weight /= total);
        }
        entries
    }
}

/// Keys' cubic convolution kernel, up to a distance of 2.
fn cubic(distance: f64) -> f64 {
    const SLOPE_AT_ONE: f64 = -0.75;
    match distance <= 1.0 {
        true => ((SLOPE_AT_ONE + 2.0) * distance - (SLOPE_AT_ONE + 3.0)) * distance.powi(2) + 1.0,
        false => SLOPE_AT_ONE * (distance - 1.0) * (distance - 2.0).powi(2),
    }
}

fn sinc(x: f64) -> f64 {
    if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) }
}

impl Taps {
    fn of(entries: &[Entry], from: usize, to: usize) -> Self {
        let mut starts = vec![from; to];
        entries.iter().for_each(|entry| starts[entry.new] = starts[entry.new].min(entry.old));
        let count = entries.iter().map(|entry| entry.old - starts[entry.new] + 1).fold(1, Ord::max);
        // A pixel without entries takes the band of the next, so that the starts never fall.
        let mut latest = from - count;
        for start in starts.iter_mut().rev() {
            latest = latest.min(*start);
            *start = latest;
        }
        let mut weights = vec![0.0; to * count];
        for &Entry { new, old, weight } in entries {
            weights[new * count + old - starts[new]] += weight;
        }
        Self { count, starts, weights }
    }
}
