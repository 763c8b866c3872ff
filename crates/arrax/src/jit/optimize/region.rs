//! Accesses to one buffer as boxes in a common grid, so that they can be compared and cut.

use std::ops::RangeInclusive;

use arrax_base::Layout;
use smallvec::SmallVec;

use super::remap::Affine;

/// The strides of a buffer's axes, the slowest first. Each is a multiple of the next.
pub(super) struct Grid(Vec<isize>);

/// The elements of an access, along each axis of a grid.
pub(super) struct Region(SmallVec<[Side; 4]>);

#[derive(Clone, Copy)]
struct Side {
    /// The coordinates at the access's first and last index.
    first: isize,
    last: isize,
    /// The axis of the access that moves along it, if one does.
    axis: Option<usize>,
}

impl Side {
    fn range(self) -> RangeInclusive<isize> {
        self.first.min(self.last)..=self.first.max(self.last)
    }

    fn direction(self) -> isize {
        (self.last - self.first).signum()
    }
}

impl Grid {
    /// The grid with an axis for each stride of some layouts, if they make one.
    pub fn of<'a>(layouts: impl Iterator<Item = &'a Layout>) -> Option<Self> {
        let moves = |&(extent, stride): &(usize, isize)| extent > 1 && stride != 0;
        let axes = layouts.flat_map(|layout| layout.axes().filter(moves));
        let mut strides: Vec<_> = axes.map(|(_, stride)| stride.abs()).chain([1]).collect();
        strides.sort_unstable_by(|a, b| b.cmp(a));
        strides.dedup();
        strides.windows(2).all(|pair| pair[0] % pair[1] == 0).then_some(Self(strides))
    }

    /// The box that a layout fills once it is broadcast to `space`, unless it wraps round an axis.
    pub fn region(&self, layout: &Layout, space: &[usize]) -> Option<Region> {
        let Affine { mut offset, strides } = Affine::of(layout, space.len());
        let mut side = |&stride: &isize| {
            let first = offset / stride;
            offset %= stride;
            Side { first, last: first, axis: None }
        };
        let mut sides: SmallVec<[_; 4]> = self.0.iter().map(&mut side).collect();
        for (axis, (&extent, &stride)) in space.iter().zip(&strides).enumerate() {
            if extent > 1 && stride != 0 {
                let along = self.0.iter().position(|&own| own == stride.abs())?;
                let radix = if along == 0 { isize::MAX } else { self.0[along - 1] / self.0[along] };
                let side = &mut sides[along];
                side.last += stride.signum() * (extent as isize - 1);
                (side.axis.replace(axis).is_none() && (0..radix).contains(&side.last))
                    .then_some(())?;
            }
        }
        Some(Region(sides))
    }
}

impl Region {
    pub fn overlaps(&self, other: &Self) -> bool {
        let mut ranges = self.0.iter().zip(&other.0).map(|(a, b)| (a.range(), b.range()));
        ranges.all(|(a, b)| a.start() <= b.end() && b.start() <= a.end())
    }

    /// Where this crosses the slowest border of a region that it overlaps: an axis of its own, and
    /// the first index on the far side. There is no such place if it lies within that region.
    pub fn crossing(&self, other: &Self) -> Option<(usize, usize)> {
        self.0.iter().zip(&other.0).find_map(|(&own, other)| {
            let (range, other) = (own.range(), other.range());
            // The coordinate just above the border.
            let above = match () {
                () if range.start() < other.start() => *other.start(),
                () if range.end() > other.end() => other.end() + 1,
                () => return None,
            };
            let index = if own.direction() > 0 { above - own.first } else { own.first + 1 - above };
            Some((own.axis?, index as usize))
        })
    }

    /// A function of the index of a region that holds this one, as one of this region's `rank` axes.
    pub fn restate(&self, rank: usize, holder: &Self, function: &Affine) -> Affine {
        let mut restated = Affine { offset: function.offset, strides: vec![0; rank].into() };
        for (own, outer) in self.0.iter().zip(&holder.0) {
            let slope = outer.axis.map_or(0, |axis| function.strides[axis] * outer.direction());
            restated.offset += (own.first - outer.first) * slope;
            if let Some(axis) = own.axis {
                restated.strides[axis] = own.direction() * slope;
            }
        }
        restated
    }
}
