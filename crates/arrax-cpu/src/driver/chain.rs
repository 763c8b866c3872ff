//! Runs neighbouring steps of float arithmetic with the running value in registers.
//!
//! A loop for each step would store every result and load it again, and would read one operand
//! from memory at a time. A chain takes a few vectors through all its steps before the next few.

use arrax_base::{
    DType,
    kernel::{Binary, Unary},
};
use fearless_simd::{Simd, SimdFloat, f32x4, f64x2};
use smallvec::SmallVec;

use super::{
    Pitch, Plane, Tile,
    program::{Action, Place, Program, Span, Step, Value},
};
use crate::isa::vectorized;

/// As many vectors as leave registers for the operands.
const VECTORS: usize = 14;

/// What happens to the running value `v`, given an operand `x`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Link {
    Load,
    Store,
    Add,
    Multiply,
    /// `v - x`.
    Subtract,
    /// `x - v`.
    SubtractFrom,
    /// `v / x`.
    Divide,
    /// `x / v`.
    DivideInto,
    Square,
    Negate,
    Sqrt,
}

impl Link {
    pub(super) fn of_unary(function: Unary) -> Option<Self> {
        match function {
            Unary::Negative => Some(Self::Negate),
            Unary::Sqrt => Some(Self::Sqrt),
            _ => None,
        }
    }

    pub(super) fn of_binary(function: Binary) -> Option<Self> {
        match function {
            Binary::Add => Some(Self::Add),
            Binary::Subtract => Some(Self::Subtract),
            Binary::Multiply => Some(Self::Multiply),
            Binary::Divide => Some(Self::Divide),
            _ => None,
        }
    }

    /// The same function with the running value on the right.
    fn reversed(self) -> Self {
        match self {
            Self::Subtract => Self::SubtractFrom,
            Self::Divide => Self::DivideInto,
            commutative => commutative,
        }
    }
}

pub(super) struct Chain {
    dtype: DType,
    pub links: Vec<(Link, Value)>,
}

/// Replaces each run of arithmetic steps with a chain.
pub(super) fn join_steps(program: &mut Program) {
    let form =
        |step: &Step| Some((step.arithmetic?.1, step.span)).filter(|_| step.span != Span::ONE);
    let continues = |a: &Step, b: &Step| form(a).is_some() && form(a) == form(b);
    if !program.steps.windows(2).any(|pair| continues(&pair[0], &pair[1])) {
        return;
    }
    let (steps, mut done) = (std::mem::take(&mut program.steps), 0);
    for run in steps.chunk_by(continues) {
        let (mut step, later) = (run[run.len() - 1], &steps[done..]);
        if let (Some((dtype, _)), 2..) = (form(&step), run.len()) {
            step.action = Action::Chain(program.chains.len() as u32);
            program.chains.push(Chain { dtype, links: links(later, run.len(), program.result) });
        }
        program.steps.push(step);
        done += run.len();
    }
    let is_buffer = |value: &Value| matches!(value.place, Place::Buffer(_));
    let is_chain = |step: &Step| matches!(step.action, Action::Chain(_));
    if program.steps.iter().all(is_chain)
        && !program.chains.iter().flat_map(|chain| &chain.links).any(|(_, value)| is_buffer(value))
    {
        program.scratch_bytes = 0;
    }
}

/// The links for the first `count` steps. The others decide which results have to be stored.
fn links(steps: &[Step], count: usize, result: Value) -> Vec<(Link, Value)> {
    let (mut links, mut held) = (Vec::new(), None);
    for (position, step) in steps[..count].iter().enumerate() {
        let (Some((link, _)), [a, b, _]) = (step.arithmetic, step.reads) else { continue };
        let (link, operand) = if held != Some(a.place) && held == Some(b.place) {
            (link.reversed(), a)
        } else {
            links.extend((held != Some(a.place)).then_some((Link::Load, a)));
            (link, b)
        };
        let nothing = Value { place: Place::Target, pitch: Pitch::default() };
        links.push(match link {
            Link::Multiply if a.place == b.place => (Link::Square, nothing),
            Link::Negate | Link::Sqrt => (link, nothing),
            _ => (link, operand),
        });
        held = Some(step.writes.place);
        if is_read_from_memory(&steps[position..], position + 1 < count, result) {
            links.push((Link::Store, step.writes));
        }
    }
    links
}

/// Whether the first step's result is needed other than as the running value of the next.
fn is_read_from_memory(steps: &[Step], is_continued: bool, result: Value) -> bool {
    let place = steps[0].writes.place;
    for (distance, step) in steps.iter().enumerate().skip(1) {
        let reads = step.reads.map(|read| read.place == place);
        let takes_it_twice = reads[0]
            && reads[1]
            && matches!(step.arithmetic, Some((Link::Add | Link::Subtract | Link::Divide, _)));
        if takes_it_twice || (reads.contains(&true) && !(is_continued && distance == 1)) {
            return true;
        }
        if step.writes.place == place {
            return false;
        }
    }
    place == result.place
}

impl Chain {
    /// Runs the links on a tile.
    ///
    /// # Safety
    ///
    /// Each plane must be valid for the tile, with rows that are contiguous or one element.
    pub(super) unsafe fn run(&self, locate: &impl Fn(&Value) -> Plane, mut tile: Tile) {
        let mut links: SmallVec<[_; 16]> =
            self.links.iter().map(|(link, value)| (*link, locate(value))).collect();
        if links.iter().all(|(_, plane)| plane.pitch.is_flat(tile.cols)) {
            tile = Tile::row(tile.len());
        }
        // SAFETY: the caller vouches for the planes.
        unsafe { run_links(&mut links, self.dtype == DType::Float32, tile) }
    }
}

unsafe fn run_links(links: &mut [(Link, Plane)], is_single: bool, tile: Tile) {
    #[inline(always)]
    unsafe fn run<S: Simd>(simd: S, links: &mut [(Link, Plane)], is_single: bool, tile: Tile) {
        // SAFETY: the caller vouches for the planes, which hold elements of this type.
        unsafe {
            match is_single {
                true => run_rows::<S, S::f32s, f32x4<S>>(simd, links, tile),
                false => run_rows::<S, S::f64s, f64x2<S>>(simd, links, tile),
            }
        }
    }
    // SAFETY: the contract is the same.
    vectorized!(move simd => unsafe { run(simd, links, is_single, tile) })
}

/// A row ends in narrower and narrower pieces, the last of which use one lane of a `Narrow`.
#[inline(always)]
unsafe fn run_rows<S: Simd, Wide: SimdFloat<S>, Narrow: SimdFloat<S>>(
    simd: S,
    links: &mut [(Link, Plane)],
    tile: Tile,
) {
    for _ in 0..tile.rows {
        // SAFETY: each call stops at the end of the row.
        unsafe {
            let at = run_pieces::<S, Wide, VECTORS, false>(simd, links, 0..tile.cols);
            let at = run_pieces::<S, Wide, 8, false>(simd, links, at..tile.cols);
            let at = run_pieces::<S, Wide, 4, false>(simd, links, at..tile.cols);
            let at = run_pieces::<S, Wide, 2, false>(simd, links, at..tile.cols);
            let at = run_pieces::<S, Narrow, 1, false>(simd, links, at..tile.cols);
            run_pieces::<S, Narrow, 1, true>(simd, links, at..tile.cols);
        }
        links.iter_mut().for_each(|(_, plane)| plane.start = plane.row(1));
    }
}

/// Takes pieces of `N` vectors through the links while they fit, and says where they end.
#[inline(always)]
unsafe fn run_pieces<S: Simd, V: SimdFloat<S>, const N: usize, const ONE_LANE: bool>(
    simd: S,
    links: &[(Link, Plane)],
    cols: std::ops::Range<usize>,
) -> usize {
    let (mut at, width) = (cols.start, if ONE_LANE { 1 } else { N * V::LEN });
    let mut running = [V::splat(simd, V::Element::default()); N];
    while cols.end - at >= width {
        for &(link, plane) in links {
            let start = plane.start.cast::<V::Element>();
            let first = start.wrapping_add(at);
            macro_rules! update {
                (|$v:pat_param| $value:expr) => {
                    for slot in &mut running {
                        let $v = *slot;
                        *slot = $value;
                    }
                };
                (|$v:pat_param, $x:ident| $value:expr) => {
                    if ONE_LANE || plane.pitch.col == 0 {
                        let element = if plane.pitch.col == 0 { start } else { first };
                        // SAFETY: the plane has this element.
                        let $x = V::splat(simd, unsafe { element.read() });
                        update!(|$v| $value);
                    } else {
                        for (vector, slot) in running.iter_mut().enumerate() {
                            // SAFETY: the row is contiguous, and the piece lies within it.
                            let $x = unsafe { first.cast::<V>().add(vector).read_unaligned() };
                            let $v = *slot;
                            *slot = $value;
                        }
                    }
                };
            }
            match link {
                Link::Load => update!(|_, x| x),
                Link::Add => update!(|v, x| v + x),
                Link::Multiply => update!(|v, x| v * x),
                Link::Subtract => update!(|v, x| v - x),
                Link::SubtractFrom => update!(|v, x| x - v),
                Link::Divide => update!(|v, x| v / x),
                Link::DivideInto => update!(|v, x| x / v),
                Link::Square => update!(|v| v * v),
                Link::Negate => update!(|v| -v),
                Link::Sqrt => update!(|v| v.sqrt()),
                // SAFETY: the plane has this element.
                Link::Store if ONE_LANE => unsafe { first.write(running[0][0]) },
                Link::Store => {
                    for (vector, &value) in running.iter().enumerate() {
                        // SAFETY: a plane that is stored to has contiguous rows.
                        unsafe { first.cast::<V>().add(vector).write_unaligned(value) };
                    }
                }
            }
        }
        at += width;
    }
    at
}
