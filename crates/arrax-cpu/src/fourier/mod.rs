//! Fourier transforms along one axis. Lanes are shared among threads, and those that are not dense
//! go through buffers, several at a time so that whole cache lines move.

mod cache;
mod complex;
mod real;

use arrax_base::{DType, Result, kernel::Fourier, layout::AxisList};
use num_complex::Complex;

use self::cache::{Form, Plan};
use crate::{
    Operand,
    driver::{CACHE_LINE, Pitch, Plane, Tile, copy, work},
    math::Float,
    memory::{Scratch, prefetch},
};

/// `f32` or `f64`.
trait Real: rustfft::FftNum + Float + bytemuck::Pod {}

impl Real for f32 {}
impl Real for f64 {}

/// The lanes that are moved together, unless they are so long that they would leave the cache.
const GROUP: usize = 16;
const GROUP_BYTES: usize = 512 << 10;

/// The longest lane that is fetched while the one before it is transformed.
const FETCHED_BYTES: usize = 32 << 10;

/// The work of transforming one lane.
fn cost<T>(length: usize) -> usize {
    length.saturating_mul(size_of::<T>() * (length.ilog2() as usize + 4) / 2)
}

/// # Safety
///
/// As for [`crate::run`].
pub(crate) unsafe fn run(
    fourier: Fourier,
    input: &Operand<'_>,
    output: &Operand<'_>,
) -> Result<()> {
    if output.layout.size() == 0 {
        return Ok(());
    }
    // SAFETY: the contract is the same, and the operands have this precision.
    unsafe {
        match output.dtype.real() {
            DType::Float32 => transform::<f32>(fourier, input, output),
            _ => transform::<f64>(fourier, input, output),
        }
    }
}

/// # Safety
///
/// As for [`run`], with elements of `T` or pairs of them. The output is not empty.
unsafe fn transform<T: Real>(
    Fourier { axis, length, inverse, scale }: Fourier,
    input: &Operand<'_>,
    output: &Operand<'_>,
) -> Result<()> {
    let shape = output.layout.shape();
    let (form, consumed) = match (input.dtype.is_complex(), output.dtype.is_complex()) {
        (false, _) => (Form::FromReal, length),
        (_, false) => (Form::ToReal, length / 2 + 1),
        _ => (Form::Complex { inverse }, length),
    };
    let plan = cache::plan::<T>(form, length)?;

    let mut others: AxisList = (0..shape.len()).filter(|&at| at != axis && shape[at] > 1).collect();
    others.sort_by_key(|&at| output.layout.strides()[at].unsigned_abs());
    let (across, outer) =
        others.split_first().map_or((None, &[][..]), |(&at, rest)| (Some(at), rest));
    let source = Side::new(input, axis, across, consumed);
    let target = Side::new(output, axis, across, shape[axis]);
    let abreast = across.map_or(1, |at| shape[at]);
    let group = (GROUP_BYTES / size_of::<Complex<T>>() / length).clamp(1, GROUP.min(abreast));
    let lanes = output.layout.size() / shape[axis];
    let groups_abreast = abreast.div_ceil(group);

    work::share(
        lanes / abreast * groups_abreast,
        lanes.saturating_mul(cost::<T>(length)),
        &|groups| {
            let buffers = [source.buffer::<T>(group)?, target.buffer::<T>(group)?];
            let scratch = Scratch::<Complex<T>>::new(plan.scratch_length())?;
            for index in groups {
                let (rest, first) = (index / groups_abreast, index % groups_abreast * group);
                let count = group.min(abreast - first);
                let (from, to) =
                    (source.plane(outer, rest, first), target.plane(outer, rest, first));
                let staged_from =
                    buffers[0].as_ref().map_or(from, |buffer| source.plane_in(buffer));
                let staged_to = buffers[1].as_ref().map_or(to, |buffer| target.plane_in(buffer));
                // SAFETY: the planes hold `count` lanes, and no other group has those of the output.
                // The staged lanes are dense and of full length, and the scratch is this task's own.
                unsafe {
                    if !source.is_dense() {
                        source.load::<T>(from, staged_from, count);
                    }
                    for lane in 0..count {
                        source.fetch_lane(from, lane + 1);
                        target.fetch_lane(to, lane + 1);
                        plan.apply(
                            std::slice::from_raw_parts(
                                staged_from.element(lane, 0),
                                source.reals::<T>(),
                            ),
                            floats(staged_to.element(lane, 0), target.reals::<T>()),
                            floats(scratch.as_ptr(), plan.scratch_length()),
                            T::of(scale),
                        )?;
                    }
                    if !target.is_dense() {
                        move_lanes::<T>(
                            target.size,
                            staged_to,
                            to,
                            Tile { rows: count, cols: target.needed },
                        );
                    }
                }
            }
            Ok(())
        },
    )
}

/// Copies lanes, which are the rows of the tile, between an array and a buffer.
///
/// Where the array has them side by side they advance together, and are fetched ahead. Lane by lane
/// a stride of a power of two would evict each cache line before its next use.
///
/// # Safety
///
/// As for [`copy`].
unsafe fn move_lanes<T: Real>(size: usize, from: Plane, to: Plane, tile: Tile) {
    const AHEAD: usize = 4;
    let is_abreast = |plane: &Plane| plane.pitch.row == size as isize && tile.rows > 1;
    let Some(array) =
        [from, to].into_iter().find(is_abreast).filter(|_| size == size_of::<Complex<T>>())
    else {
        // SAFETY: the contract is the same.
        return unsafe { copy(size, from, to, tile) };
    };
    for at in 0..tile.cols {
        fetch(array.element(0, at + AHEAD), tile.rows * size);
        for lane in 0..tile.rows {
            // SAFETY: the element lies within the tile, and has this size.
            unsafe {
                to.element::<Complex<T>>(lane, at)
                    .copy_from_nonoverlapping(from.element(lane, at), 1)
            };
        }
    }
}

#[inline(always)]
fn fetch(start: *const u8, bytes: usize) {
    (0..bytes).step_by(CACHE_LINE).for_each(|offset| prefetch(start.wrapping_add(offset)));
}

/// Floats for a transform to write, whatever the memory holds now: `rustfft` takes no other kind.
///
/// # Safety
///
/// The memory must be valid, aligned and exclusive for `'a`, and be written before it is read.
unsafe fn floats<'a, T>(start: *mut T, count: usize) -> &'a mut [T] {
    // SAFETY: the caller vouches for the memory.
    unsafe { std::slice::from_raw_parts_mut(start, count) }
}

/// The lanes of the input or of the output.
struct Side<'a> {
    operand: &'a Operand<'a>,
    /// The bytes of an element.
    size: usize,
    /// From lane to lane, and along a lane.
    pitch: Pitch,
    /// The elements of a lane that the operand has, and that a plan takes or gives.
    present: usize,
    needed: usize,
}

impl<'a> Side<'a> {
    fn new(operand: &'a Operand<'a>, axis: usize, across: Option<usize>, needed: usize) -> Self {
        let size = operand.dtype.size();
        let bytes = |axis: usize| operand.layout.strides()[axis].wrapping_mul(size as isize);
        let pitch = Pitch { row: across.map_or(0, bytes), col: bytes(axis) };
        Self { operand, size, pitch, present: needed.min(operand.layout.shape()[axis]), needed }
    }

    /// Whether a plan can use the lanes where they are.
    fn is_dense(&self) -> bool {
        self.present == self.needed && self.pitch.col == self.size as isize
    }

    /// A transform jumps about in its lane, which the processor cannot foresee.
    fn fetch_lane(&self, plane: Plane, lane: usize) {
        let bytes = self.needed * self.size;
        if self.is_dense() && bytes <= FETCHED_BYTES {
            fetch(plane.row(lane), bytes);
        }
    }

    fn reals<T>(&self) -> usize {
        self.needed * self.size / size_of::<T>()
    }

    /// The lanes from `first` on, at the `index`th place among the `outer` axes.
    fn plane(&self, outer: &[usize], index: usize, first: usize) -> Plane {
        self.pitch.at(self.operand.at_nth(outer.iter().copied(), index)).offset(first, 0)
    }

    /// Rows of a power of two would compete for the same few places in the cache.
    fn buffer_row(&self) -> usize {
        self.needed * self.size + CACHE_LINE
    }

    fn buffer<T: Real>(&self, lanes: usize) -> Result<Option<Scratch<T>>> {
        let reals = lanes * self.buffer_row() / size_of::<T>();
        (!self.is_dense()).then(|| Scratch::new(reals)).transpose()
    }

    fn plane_in<T: Real>(&self, buffer: &Scratch<T>) -> Plane {
        Pitch { row: self.buffer_row() as isize, col: self.size as isize }
            .at(buffer.as_ptr().cast())
    }

    /// Copies lanes into a buffer, cut short or padded with zeros.
    ///
    /// # Safety
    ///
    /// The planes must be this side's own and its buffer's, with `count` lanes.
    unsafe fn load<T: Real>(&self, from: Plane, to: Plane, count: usize) {
        let padding = (self.needed - self.present) * self.size;
        // SAFETY: a lane of the operand has `present` elements, and one of the buffer `needed`.
        unsafe {
            if self.present > 0 {
                move_lanes::<T>(self.size, from, to, Tile { rows: count, cols: self.present });
            }
            (0..count)
                .for_each(|lane| to.element::<u8>(lane, self.present).write_bytes(0, padding));
        }
    }
}

impl<T: Real> Plan<T> {
    fn scratch_length(&self) -> usize {
        match self {
            Self::Complex(plan) => plan.scratch_length(),
            Self::FromReal(plan) | Self::ToReal(plan) => plan.scratch_length(),
        }
    }

    /// Transforms one lane. A complex number is two elements.
    fn apply(&self, from: &[T], to: &mut [T], scratch: &mut [Complex<T>], scale: T) -> Result<()> {
        use bytemuck::{cast_slice, cast_slice_mut};
        match self {
            Self::Complex(plan) => plan.apply(cast_slice(from), cast_slice_mut(to), scratch, scale),
            Self::FromReal(plan) => plan.forward(from, cast_slice_mut(to), scratch, scale),
            Self::ToReal(plan) => plan.inverse(cast_slice(from), to, scratch, scale),
        }
    }
}
