//! Whether two strided arrays share a byte.
//!
//! Counting one array up from its lowest byte and the other down from its highest, they meet
//! exactly when `Σ stride * steps` can cover the distance between those two bytes. That is a
//! bounded knapsack, which the strides of real views make easy.

use smallvec::SmallVec;

use super::Layout;

/// The bytes that an array occupies.
#[derive(Clone, Copy, Debug)]
pub struct Footprint<'a> {
    /// The address of position 0.
    pub address: usize,
    /// The bytes in one element.
    pub item_size: usize,
    /// The positions of the elements.
    pub layout: &'a Layout,
}

/// Guesses that [`Footprint::may_overlap`] makes before it gives up.
const QUICK_EFFORT: usize = 64;

impl Footprint<'_> {
    /// The addresses from the lowest byte to just past the highest.
    #[inline]
    pub fn bytes(&self) -> std::ops::Range<usize> {
        let span = self.layout.span();
        self.address + span.start * self.item_size..self.address + span.end * self.item_size
    }

    /// Whether a byte might belong to both. Never wrongly false, and quick.
    #[inline]
    pub fn may_overlap(&self, other: &Self) -> bool {
        self.overlaps(other, QUICK_EFFORT).unwrap_or(true)
    }

    /// Whether a byte belongs to both, or `None` if `effort` guesses did not settle it.
    #[inline]
    pub fn overlaps(&self, other: &Self, effort: usize) -> Option<bool> {
        let (own, others) = (self.bytes(), other.bytes());
        if own.start.max(others.start) >= own.end.min(others.end) {
            return Some(false);
        }
        let slack = self.item_size + other.item_size - 2;
        Search { slack, effort }.covers(&terms([self, other]), others.end - 1 - own.start)
    }

    /// Whether each index of `target` names the very bytes that it names here, once broadcast.
    pub fn coincides(&self, target: &Self) -> bool {
        let first = |f: &Self| f.address + f.layout.offset() * f.item_size;
        let rank = target.layout.rank();
        let stride = |f: &Self, axis| f.layout.broadcast_stride(rank, axis);
        self.item_size == target.item_size
            && first(self) == first(target)
            && (0..rank).all(|axis| stride(self, axis) == stride(target, axis))
    }
}

/// A stride in bytes that can be taken up to `steps` times.
struct Term {
    stride: usize,
    steps: usize,
}

/// The distinct strides of both arrays, the largest first.
fn terms(footprints: [&Footprint<'_>; 2]) -> SmallVec<[Term; 8]> {
    let mut terms = SmallVec::<[Term; 8]>::new();
    for footprint in footprints {
        for (extent, stride) in footprint.layout.axes().filter(|&(n, s)| n > 1 && s != 0) {
            let stride = stride.unsigned_abs() * footprint.item_size;
            match terms.iter_mut().find(|term| term.stride == stride) {
                Some(term) => term.steps += extent - 1,
                None => terms.push(Term { stride, steps: extent - 1 }),
            }
        }
    }
    terms.sort_unstable_by_key(|term| std::cmp::Reverse(term.stride));
    terms
}

struct Search {
    /// How far short a sum may fall, since elements are wider than a byte.
    slack: usize,
    effort: usize,
}

impl Search {
    fn covers(&mut self, terms: &[Term], distance: usize) -> Option<bool> {
        let Some((term, rest)) = terms.split_first() else { return Some(distance <= self.slack) };
        if distance % terms.iter().map(|term| term.stride).fold(0, gcd) > self.slack {
            return Some(false);
        }
        let reach = self.slack + rest.iter().map(|term| term.stride * term.steps).sum::<usize>();
        let fewest = distance.saturating_sub(reach).div_ceil(term.stride);
        for steps in fewest..=term.steps.min(distance / term.stride) {
            self.effort = self.effort.checked_sub(1)?;
            if self.covers(rest, distance - steps * term.stride)? {
                return Some(true);
            }
        }
        Some(false)
    }
}

fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}
