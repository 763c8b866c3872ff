//! Extents that hold for every size of the inputs.

use std::ops::Mul;

use arrax::table::Register;

/// An axis of a traced array. Earlier arrays come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Axis {
    pub array: Register,
    pub index: usize,
}

/// A number times the extents of some free axes.
#[derive(Clone, PartialEq)]
pub struct Extent {
    pub factor: usize,
    /// In order.
    pub axes: Vec<Axis>,
}

impl Extent {
    /// Becomes a free axis of its own once its array has a register. No empty array is exported,
    /// which leaves zero to mean this, and to spread through products.
    pub const UNKNOWN: Self = Self::of(0);
    pub const ONE: Self = Self::of(1);

    pub const fn of(factor: usize) -> Self {
        Self { factor, axes: Vec::new() }
    }

    pub fn free(axis: Axis) -> Self {
        Self { factor: 1, axes: vec![axis] }
    }

    pub fn product<'a>(extents: impl IntoIterator<Item = &'a Self>) -> Self {
        extents.into_iter().fold(Self::ONE, |product, extent| &product * extent)
    }

    pub fn is_known(&self) -> bool {
        self.factor > 0
    }

    /// Whether the two are sure to be equal.
    pub fn is(&self, other: &Self) -> bool {
        self.is_known() && self == other
    }

    pub fn constant(&self) -> Option<usize> {
        (self.is_known() && self.axes.is_empty()).then_some(self.factor)
    }

    /// The axis whose extent this is, if it is no more than that.
    pub fn axis(&self) -> Option<Axis> {
        (self.factor == 1 && self.axes.len() == 1).then(|| self.axes[0])
    }

    /// The quotient, which is unknown unless it is exact at every size.
    pub fn over(&self, divisor: &Self) -> Self {
        let mut axes = self.axes.clone();
        let mut cancel = |axis| axes.binary_search(axis).map(|at| axes.remove(at)).is_ok();
        let is_exact = self.is_known()
            && self.factor.is_multiple_of(divisor.factor)
            && divisor.axes.iter().all(&mut cancel);
        if is_exact { Self { factor: self.factor / divisor.factor, axes } } else { Self::UNKNOWN }
    }

    /// The extent of a function of this one, which gives `example` for the example's.
    pub fn changed_to(&self, example: usize) -> Self {
        self.constant().map_or(Self::UNKNOWN, |_| Self::of(example))
    }
}

impl Mul for &Extent {
    type Output = Extent;

    fn mul(self, other: Self) -> Extent {
        let Some(factor @ 1..) = self.factor.checked_mul(other.factor) else {
            return Extent::UNKNOWN;
        };
        let mut axes = [&self.axes[..], &other.axes].concat();
        axes.sort();
        Extent { factor, axes }
    }
}

/// The shape that two shapes broadcast to.
pub fn broadcast(a: &[Extent], b: &[Extent]) -> Vec<Extent> {
    let (long, short) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    let (leading, shared) = long.split_at(long.len() - short.len());
    let meet = |(a, b): (&Extent, &Extent)| match (a.constant(), b.constant()) {
        (Some(1), _) | (_, Some(2..)) => b.clone(),
        (Some(_), _) | (_, Some(_)) => a.clone(),
        // Either may turn out to be 1.
        _ if a != b => Extent::UNKNOWN,
        _ => a.clone(),
    };
    leading.iter().cloned().chain(shared.iter().zip(short).map(meet)).collect()
}
