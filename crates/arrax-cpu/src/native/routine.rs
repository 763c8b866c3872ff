//! Finished code, its cache, and the frame that it is called with.

use std::{cell::RefCell, mem::MaybeUninit, sync::Arc};

use memmap2::{Mmap, MmapMut};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    builder::{Form, Formula},
    emit::{Emitter, HOMES},
    graph::{Graph, Node},
    schedule::Schedule,
};
use crate::driver::{Plane, Tile};

/// The bytes in a vector.
pub(super) const VECTOR: usize = 32;
pub(super) const MAX_OPERANDS: usize = 40;
pub(super) const MAX_CONSTANTS: usize = 240;
const MAX_SLOTS: usize = 256;
const MAX_NODES: usize = 2048;
/// A thread forgets its routines when it has this many.
const MAX_ROUTINES: usize = 1024;

/// What a routine is given, and its working memory.
#[repr(C, align(32))]
pub(super) struct Frame {
    /// Ones in the bytes of a row's last, partial vector.
    pub mask: [u8; VECTOR],
    /// The elements in that vector, of an operand that is too narrow for masked loads and stores.
    pub tail: [u8; VECTOR],
    pub rows: usize,
    pub row_bytes: usize,
    /// Where a whole vector that ends a row would start, or `usize::MAX` if a mask has to do.
    pub last_vector: usize,
    /// The caller's values of the registers that the code borrows.
    pub saved: [MaybeUninit<usize>; HOMES.len()],
    pub operands: [MaybeUninit<Rows>; MAX_OPERANDS],
    pub constants: [MaybeUninit<u64>; MAX_CONSTANTS],
    pub slots: [MaybeUninit<Slot>; MAX_SLOTS],
}

#[repr(C, align(32))]
pub(super) struct Slot([u8; VECTOR]);

#[repr(C)]
pub(super) struct Rows {
    pub start: *mut u8,
    pub pitch: isize,
}

pub(super) struct Routine {
    code: Mmap,
    literals: Vec<u64>,
    lane_bytes: usize,
    spare_rows: usize,
    /// Each operand that is read along the rows, with each that is written.
    may_coincide: Vec<[u8; 2]>,
}

impl Routine {
    /// The code for a formula, unless it is too large or the system allows none to be made.
    pub fn of(formula: &Formula) -> Option<Arc<Self>> {
        thread_local!(static KNOWN: RefCell<FxHashMap<Formula, Option<Arc<Routine>>>> = RefCell::default());
        let find = |known: &RefCell<FxHashMap<_, Option<_>>>| {
            let mut known = known.borrow_mut();
            if let Some(routine) = known.get(formula) {
                return routine.clone();
            }
            if known.len() == MAX_ROUTINES {
                known.clear();
            }
            known.entry(formula.clone()).or_insert(Self::new(formula).map(Arc::new)).clone()
        };
        KNOWN.try_with(find).ok()?
    }

    fn new(formula: &Formula) -> Option<Self> {
        let graph = Some(Graph::new(formula)).filter(|graph| graph.nodes.len() <= MAX_NODES)?;
        let schedule = Schedule::new(formula, &graph);
        let spare_rows =
            Some(schedule.spare_rows).filter(|rows| rows + formula.forms.len() <= MAX_OPERANDS)?;
        let emitted =
            Emitter::emit(formula, &graph, &schedule).filter(|code| code.slots <= MAX_SLOTS)?;
        let mut memory = MmapMut::map_anon(emitted.code.len()).ok()?;
        memory.copy_from_slice(&emitted.code);
        let (code, literals) = (memory.make_exec().ok()?, emitted.literals);
        let read = graph.nodes.iter().filter_map(|node| match *node {
            Node::Read(operand) if formula.forms[usize::from(operand)] == Form::Element => {
                Some(operand)
            }
            _ => None,
        });
        let pairs = |read| graph.writes.iter().map(move |&(written, _)| [read, written]);
        let may_coincide = read.flat_map(pairs).collect();
        Some(Self { code, literals, lane_bytes: formula.lane_bytes, spare_rows, may_coincide })
    }
}

/// A routine with the values of its constants.
pub(crate) struct Compiled {
    pub(super) routine: Arc<Routine>,
    pub(super) constants: SmallVec<[u64; 8]>,
}

impl Compiled {
    /// How many rows of working memory follow the formula's operands, each with a pitch of zero.
    pub(crate) fn spare_rows(&self) -> usize {
        self.routine.spare_rows
    }

    /// Computes the formula on a tile.
    ///
    /// # Safety
    ///
    /// The tile is not empty. There is a plane for each operand and each spare row, which is of the
    /// operand's form and valid for the tile. One that is written overlaps another only by being the
    /// same, and never the result of a fold.
    pub(crate) unsafe fn run(&self, planes: impl IntoIterator<Item = Plane>, tile: Tile) {
        const MASKS: [[u8; VECTOR]; 2] = [[u8::MAX; VECTOR], [0; VECTOR]];
        let Routine { code, literals, lane_bytes, may_coincide, .. } = &*self.routine;
        let row_bytes = tile.cols * lane_bytes;
        let mut frame = MaybeUninit::<Frame>::uninit();
        let frame = frame.as_mut_ptr();
        // SAFETY: the fields lie in the frame, and the builder has bounded both lists. The mask is a
        // vector's length from inside `MASKS`.
        unsafe {
            let mask = MASKS.as_flattened()[VECTOR - row_bytes % VECTOR..].as_ptr();
            ((*frame).mask, (*frame).rows, (*frame).row_bytes) =
                (*mask.cast(), tile.rows, row_bytes);
            (*frame).tail = [0; VECTOR];
            for (number, Plane { start, pitch }) in planes.into_iter().enumerate() {
                (*frame).operands[number] = MaybeUninit::new(Rows { start, pitch: pitch.row });
            }
            // Elements can be computed twice only if that reads the same values.
            let start =
                |operand: u8| (*frame).operands[usize::from(operand)].assume_init_ref().start;
            let is_apart =
                || may_coincide.iter().all(|&[read, written]| start(read) != start(written));
            let overlaps = row_bytes > VECTOR && !row_bytes.is_multiple_of(VECTOR) && is_apart();
            (*frame).last_vector = if overlaps { row_bytes - VECTOR } else { usize::MAX };
            for (number, &bits) in self.constants.iter().enumerate() {
                (*frame).constants[number] = MaybeUninit::new(bits);
            }
        }
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the code was written for this signature and for instructions that the processor
        // has. It touches the frame, the literals, and the tile's part of each plane.
        unsafe {
            type Entry = unsafe extern "sysv64" fn(*mut Frame, *const u64);
            std::mem::transmute::<*const u8, Entry>(code.as_ptr())(frame, literals.as_ptr());
        }
        _ = (code, literals);
    }
}
