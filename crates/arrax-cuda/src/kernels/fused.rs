//! Maps and reductions, whose source is printed from their expressions.

use std::{
    fmt::{self, Write},
    sync::LazyLock,
};

use arrax_base::{
    DType, Result,
    kernel::{Expr, Reduce, Reduction},
};
use smallvec::SmallVec;

use crate::{
    Operand,
    formula::Formula,
    operand::type_name,
    session::{Session, THREADS, Words},
    space::{Column, Groups, Walk, memory_order},
};

const WARP: usize = 32;
/// Enough to fill the largest GPU several times over. It is fixed, so that results are too.
const WANTED_THREADS: usize = 1 << 20;
/// The groups that a thread folds in a row. Few waste its start, and many gather rounding errors.
const GROUPS_PER_THREAD: std::ops::Range<usize> = 4..32;
/// No state of `reduce.cuh` is larger than this many terms, or 8 bytes for each.
const TERMS_PER_STATE: usize = 3;

/// All that the source of a `Map` or a `Reduce` depends on.
#[derive(Hash)]
pub(super) struct Form<'a> {
    pub formula: Formula<'a>,
    /// With the formula that finishes it.
    reduction: Option<(Reduction, Formula<'a>)>,
    width: usize,
    capacity: usize,
}

impl Form<'_> {
    /// Prints its formulas under names that end in `number`, and gives its type.
    fn declare(&self, source: &mut String, number: usize) -> Result<String, fmt::Error> {
        let Self { formula, width, capacity, .. } = self;
        formula.declare(source, &format!("Formula{number}"))?;
        let Some((reduction, finish)) = &self.reduction else {
            return Ok(format!("Map<Formula{number}, {width}, {capacity}>"));
        };
        finish.declare(source, &format!("Finish{number}"))?;
        let term = type_name(formula.dtype());
        let state = match reduction {
            Reduction::Fold(function) => format!("Fold<{term}, op::{function:?}>"),
            Reduction::ArgMax => format!("Arg<{term}, true>"),
            Reduction::ArgMin => format!("Arg<{term}, false>"),
            Reduction::Spread => format!("Spread<{term}>"),
        };
        Ok(format!("Reduce<Formula{number}, {state}, Finish{number}, {width}, {capacity}>"))
    }
}

/// Launches `template` of the types of some forms.
pub(super) fn launch(
    session: &mut Session,
    template: &str,
    forms: &[&Form<'_>],
    words: &Words,
    blocks: usize,
) -> Result<()> {
    let declare = || {
        let mut source = String::new();
        let types = forms.iter().enumerate().map(|(at, form)| form.declare(&mut source, at));
        let types: Result<Vec<_>, _> = types.collect();
        types
            .and_then(|types| write!(source, "using Kernel = {template}<{}>;", types.join(", ")))
            .expect("a string can be written to");
        source
    };
    session.launch_generated(&(template, forms), declare, words, blocks)
}

/// A map or a reduction, cut up for threads.
pub(super) struct Work<'a> {
    pub form: Form<'a>,
    /// The formula's operands, a reduction's position, and the output.
    pub columns: SmallVec<[Column; 4]>,
    groups: Groups,
    /// The axes that a reduction keeps, and whether one of the others is the fastest in memory.
    kept: Option<(Walk, bool)>,
}

/// Gives, as set bits, what else a pipeline adds to the address of an input, or of the output.
pub(super) type Moves<'a> = &'a dyn Fn(Option<usize>) -> i64;

impl<'a> Work<'a> {
    pub fn map(expr: &'a Expr, inputs: &[Operand], output: &Operand, moves: Moves<'_>) -> Self {
        let (formula, shape) = (Formula::new(expr), output.shape());
        let mut columns = formula.columns(inputs, shape.len());
        columns.push(Column::of(output, shape.len()));
        let walk = Walk::new(shape, memory_order(&columns[columns.len() - 1]), &columns);
        let groups = Groups::new(walk, &columns, |at| moves(formula.inputs().nth(at).flatten()));
        let (width, capacity) = (groups.width, groups.rows.capacity());
        let form = Form { formula, reduction: None, width, capacity };
        Self { form, columns, groups, kept: None }
    }

    pub fn reduce(
        reduce: Reduce<'a>,
        inputs: &[Operand],
        output: &Operand,
        moves: Moves<'_>,
    ) -> Self {
        let Reduce { shape, reduction, .. } = reduce;
        let (formula, rank) = (Formula::new(reduce.terms), shape.len());
        let is_reduced = |axis: usize| output.shape()[axis] != shape[axis];
        let has_position = matches!(reduction, Reduction::ArgMax | Reduction::ArgMin);
        let mut columns = formula.columns(inputs, rank);
        columns.push(Column::position(shape, |axis| has_position && is_reduced(axis)));

        // The operand with the most distinct bytes decides the order.
        let bytes = |column: &&Column| {
            let moving = (0..rank).filter(|&axis| column.strides[axis] != 0);
            moving.map(|axis| shape[axis]).fold(column.size, usize::saturating_mul)
        };
        let order = memory_order(columns.iter().rev().max_by_key(bytes).unwrap_or(&columns[0]));
        // One element at a time is stored, so it has no say in how terms are grouped.
        columns.push(Column { size: 0, ..Column::of(output, rank) });
        let axes = |wanted| order.iter().copied().filter(move |&axis| is_reduced(axis) == wanted);
        let fastest = order.iter().rfind(|&&axis| shape[axis] > 1);
        let is_along = fastest.is_some_and(|&axis| is_reduced(axis));

        let kept = Walk::new(shape, axes(false), &columns);
        let groups = Groups::new(Walk::new(shape, axes(true), &columns), &columns, |at| {
            let outer = moves(formula.inputs().nth(at).flatten());
            kept.axes().fold(outer, |bits, (_, strides)| bits | strides[at])
        });
        let total = reduction.result(formula.dtype());
        let finish = Formula::of_one(reduce.finish.unwrap_or_else(|| identity(total)), total);
        let (width, capacity) = (groups.width, groups.rows.capacity().max(kept.capacity()));
        let form = Form { formula, reduction: Some((reduction, finish)), width, capacity };
        Self { form, columns, groups, kept: Some((kept, is_along)) }
    }

    /// The fields for one block to do it all, and the rounds that this takes.
    pub fn write_for_one_block(&self, words: &mut Words) -> usize {
        let teams = self.kept.as_ref().map(|(kept, is_along)| Teams {
            parts: 1,
            ..Teams::new(kept.count(), self.groups.count(), *is_along, THREADS)
        });
        self.write(words, teams.as_ref(), [0; 2])
    }

    /// The fields, with the addresses of the states that a reduction reads and leaves. Gives the blocks.
    fn write(&self, words: &mut Words, teams: Option<&Teams>, states: [u64; 2]) -> usize {
        let Form { formula, reduction, capacity, .. } = &self.form;
        formula.write(words);
        let (Some((_, finish)), Some((kept, _)), Some(teams)) = (reduction, &self.kept, teams)
        else {
            words.push(self.groups.count());
            self.groups.write(words, *capacity);
            return self.groups.count().div_ceil(THREADS);
        };
        finish.write(words);
        kept.write(words, *capacity);
        self.groups.write(words, *capacity);
        let blocks_per_part = kept.count().div_ceil(THREADS / teams.size);
        words
            .push(kept.count())
            .push(teams.groups)
            .push(teams.size.ilog2())
            .push(teams.is_adjacent);
        words.push(teams.parts).divisor(blocks_per_part).extend(states);
        blocks_per_part * teams.parts
    }

    fn launch(&self, session: &mut Session, teams: Option<&Teams>, states: [u64; 2]) -> Result<()> {
        let mut words = Words::default();
        let blocks = self.write(&mut words, teams, states);
        words.extend(self.columns.iter().map(|column| column.first));
        launch(session, "Whole", &[&self.form], &words, blocks)
    }
}

fn identity(dtype: DType) -> &'static Expr {
    static ALL: LazyLock<[Expr; DType::ALL.len()]> =
        LazyLock::new(|| DType::ALL.map(|dtype| Expr::conversion(dtype, dtype)));
    ALL.iter().find(|expr| expr.dtype() == dtype).expect("every dtype is listed")
}

/// How the threads of a reduction share the groups of each output.
struct Teams {
    groups: usize,
    /// The threads in one block that have the same output, a power of two.
    size: usize,
    /// Whether those are neighbours. Otherwise neighbours have neighbouring outputs.
    is_adjacent: bool,
    /// The blocks that have the same outputs.
    parts: usize,
}

impl Teams {
    fn new(outputs: usize, groups: usize, is_adjacent: bool, threads: usize) -> Self {
        let to_fill = threads.div_ceil(outputs).min(groups.div_ceil(GROUPS_PER_THREAD.start));
        let wanted = to_fill.max(groups.div_ceil(GROUPS_PER_THREAD.end));
        // Either way, a warp should read neighbouring memory.
        let size = match is_adjacent {
            true => wanted.clamp(WARP, THREADS),
            false => wanted.min(THREADS / outputs.min(WARP).next_power_of_two()),
        };
        let size = size.next_power_of_two().min(1 << groups.ilog2());
        let parts = wanted.div_ceil(size).min(groups / size);
        Self { groups, size, is_adjacent, parts }
    }
}

pub(super) fn map(
    session: &mut Session,
    expr: &Expr,
    inputs: &[Operand],
    output: &Operand,
) -> Result<()> {
    Work::map(expr, inputs, output, &|_| 0).launch(session, None, [0; 2])
}

pub(super) fn reduce(
    session: &mut Session,
    reduce: Reduce<'_>,
    inputs: &[Operand],
    output: &Operand,
) -> Result<()> {
    let (work, outputs) = (Work::reduce(reduce, inputs, output, &|_| 0), output.layout.size());
    let is_along = work.kept.as_ref().is_some_and(|kept| kept.1);
    let state_bytes = TERMS_PER_STATE * reduce.terms.dtype().size().max(8);
    let (mut teams, mut earlier) =
        (Teams::new(outputs, work.groups.count(), is_along, WANTED_THREADS), None);
    loop {
        let bytes = (teams.parts > 1).then(|| (teams.parts * outputs).saturating_mul(state_bytes));
        let later = bytes.map(|bytes| session.scratch(bytes)).transpose()?;
        let address =
            |states: &Option<crate::Allocation>| states.as_ref().map_or(0, |s| s.address());
        work.launch(session, Some(&teams), [address(&earlier), address(&later)])?;
        if later.is_none() {
            return Ok(());
        }
        // States are few, so another launch would cost more than idle threads do.
        (teams, earlier) = (Teams::new(outputs, teams.parts, outputs < WARP, THREADS), later);
    }
}
