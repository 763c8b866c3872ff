//! Softmax and its logarithm. The greatest logit is subtracted first, so that nothing overflows.

use arrax_base::{
    DType, Layout, Result, Scalar, Shape,
    kernel::{Binary, Expr, NodeId, Reduce, Reduction, Unary},
};

use crate::{
    Operand,
    driver::{
        CACHE_LINE, Frame, Lanes, Pitch, Program, Sink, Source, Tile, Tiling, WIDE_BLOCK_BYTES,
        elements_in, work,
    },
    map::map,
    memory::Scratch,
    reduce::{Direction, Fold, SHORT_LANE, reduce},
};

/// The longest lanes that one tile holds, when they lie along it and across it.
const LONGEST_ALONG: usize = 16 << 10;
const LONGEST_ACROSS: usize = 256;

/// The lanes that are too long for a tile are taken this many at a time, to bound their statistics.
const LONG_LANES_AT_ONCE: usize = 64 << 10;

/// Runs [`Kernel::Softmax`](arrax_base::kernel::Kernel::Softmax), under the contract of [`crate::run`].
pub(crate) unsafe fn softmax(
    axis: usize,
    log: bool,
    input: &Operand<'_>,
    output: &Operand<'_>,
) -> Result<()> {
    if output.layout.size() == 0 {
        return Ok(());
    }
    let (lanes, formulas) =
        (Lanes::new(input, output, axis), Formulas { dtype: output.dtype, log });
    // SAFETY: the contract is the same.
    unsafe {
        match plan_tiles(&lanes, output.dtype.computed()) {
            Some((direction, tiling)) => {
                by_tiles(formulas, &lanes, direction, tiling, output.layout.size())
            }
            None => by_passes(formulas, axis, input, output),
        }
    }
}

/// Tiles that hold whole lanes, unless those are too long.
fn plan_tiles(lanes: &Lanes, dtype: DType) -> Option<(Direction, Tiling)> {
    let (space, line) = (&lanes.space, CACHE_LINE / dtype.size());
    let length = space.extent(lanes.axis);
    let len = elements_in(WIDE_BLOCK_BYTES / 2, &Expr::conversion(dtype, dtype));
    let long = |axis| if Some(axis) == lanes.axis { SHORT_LANE } else { line };
    let cols = space.first_long(space.axes(), long);
    if cols == lanes.axis {
        let rows = space.first_long(lanes.others(), |_| 2);
        let tiling = Tiling::new(space, rows, cols, length, len.max(length));
        (length <= LONGEST_ALONG).then_some((Direction::Along, tiling))
    } else {
        let width = (len / length).max(CACHE_LINE).min(space.extent(cols));
        let tiling = Tiling { rows: lanes.axis, cols, tile: Tile { rows: length, cols: width } };
        (length <= LONGEST_ACROSS).then_some((Direction::Across, tiling))
    }
}

/// The steps of the computation. Those that read a peak take it as input 1, after the logits.
#[derive(Clone, Copy)]
struct Formulas {
    dtype: DType,
    log: bool,
}

impl Formulas {
    fn logits(self, stored: DType) -> Expr {
        Expr::conversion(stored, self.dtype.computed())
    }

    fn shifted(self, stored: DType) -> (Expr, NodeId) {
        let mut expr = self.logits(stored);
        let (logits, peak) = (expr.root(), expr.input(1, self.dtype.computed()));
        let shifted = expr.binary(Binary::Subtract, logits, peak);
        (expr, shifted)
    }

    fn exponentials(self, stored: DType) -> Expr {
        let (mut expr, shifted) = self.shifted(stored);
        expr.unary(Unary::Exp, shifted);
        expr
    }

    /// Goes on from shifted logits or their exponentials, with each lane's norm as input 2.
    fn normalised(self, mut expr: Expr) -> Expr {
        let (values, norm) = (expr.root(), expr.input(2, self.dtype.computed()));
        let function = if self.log { Binary::Subtract } else { Binary::Multiply };
        let result = expr.binary(function, values, norm);
        expr.cast(result, self.dtype);
        expr
    }

    /// A lane's norm from the sum of its exponentials.
    fn norm(self) -> Expr {
        let (dtype, mut expr) = (self.dtype.computed(), Expr::default());
        let total = expr.input(0, dtype);
        if self.log {
            expr.unary(Unary::Log, total);
        } else {
            let one = expr.constant(Scalar::Int(1), dtype);
            expr.binary(Binary::Divide, one, total);
        }
        expr
    }
}

/// Does all the work on each tile while it is in cache, under the contract of [`softmax`].
unsafe fn by_tiles(
    formulas: Formulas,
    lanes: &Lanes,
    direction: Direction,
    tiling: Tiling,
    len: usize,
) -> Result<()> {
    let (dtype, tile) = (formulas.dtype.computed(), tiling.tile);
    let (size, lane_count) = (dtype.size(), direction.lanes_and_terms(tile).0);
    let statistic = Pitch::row(size as isize);
    let per_lane = Source::from(if direction == Direction::Along {
        statistic.transposed()
    } else {
        statistic
    });

    let input = lanes.space.pitch(Lanes::INPUT, &tiling).into();
    let load = Program::new(&formulas.logits(formulas.dtype), &[input], tile, Sink::Rows);
    let exponentials = formulas.exponentials(dtype);
    let cost = 2 * work::cost(&exponentials);
    let exponentials =
        Program::new(&exponentials, &[load.pitch().into(), per_lane], tile, Sink::Rows);
    let norm = Program::new(
        &formulas.norm(),
        &[statistic.into()],
        Tile::row(lane_count),
        Sink::Target(statistic),
    );
    let (values, pitch) = match formulas.log {
        true => (formulas.shifted(dtype).0, load.pitch()),
        false => (formulas.logits(dtype), exponentials.pitch()),
    };
    let (sources, out) =
        ([pitch.into(), per_lane, per_lane], lanes.space.pitch(Lanes::OUTPUT, &tiling));
    let store = Program::new(&formulas.normalised(values), &sources, tile, Sink::Target(out));

    let (greatest, sum) = (Fold::new(Binary::Maximum, dtype), Fold::new(Binary::Add, dtype));
    let groups = lanes.groups(tiling);
    work::share(groups.len(), len.saturating_mul(cost), &|range| {
        let (mut load, mut exponentials) = (Frame::new(&load)?, Frame::new(&exponentials)?);
        let (mut norm, mut store) = (Frame::new(&norm)?, Frame::new(&store)?);
        let statistics = Scratch::<u8>::new(2 * lane_count * size)?;
        let (peaks, norms) =
            (statistics.as_ptr(), statistics.as_ptr().wrapping_add(lane_count * size));
        // SAFETY: the walk stays inside the operands, and gives each tile to one task. Each
        // program reads planes of the pitches that it was made for.
        groups.visit(range, |at, tile| unsafe {
            let logits = load.evaluate(at, tile);
            greatest.tile(logits, tile, direction, peaks);
            let exponentials = exponentials.evaluate(&[logits.start, peaks], tile);
            sum.tile(exponentials, tile, direction, norms);
            norm.write(&[norms], norms, Tile::row(direction.lanes_and_terms(tile).0));
            let values = if formulas.log { logits } else { exponentials };
            store.write(&[values.start, peaks, norms], at[Lanes::OUTPUT], tile);
        });
        Ok(())
    })
}

/// Makes two reductions and a map of lanes of any length, under the contract of [`softmax`].
unsafe fn by_passes(
    formulas: Formulas,
    axis: usize,
    input: &Operand<'_>,
    output: &Operand<'_>,
) -> Result<()> {
    let (shape, dtype) = (output.layout.shape(), formulas.dtype.computed());
    let mut kept = Shape::from_slice(shape);
    kept[axis] = 1;
    let count = kept.iter().product::<usize>();
    let order = input.layout.axis_order();
    if count > LONG_LANES_AT_ONCE
        && let Some(&outer) = order.iter().find(|&&other| kept[other] > 1)
    {
        let middle = kept[outer] / 2;
        return [0..middle, middle..kept[outer]].into_iter().try_for_each(|half| {
            let narrow = |layout: &Layout| layout.clone().narrow(outer, half.start, half.len(), 1);
            let (from, to) = (narrow(input.layout), narrow(output.layout));
            let (input, output) =
                (Operand { layout: &from, ..*input }, Operand { layout: &to, ..*output });
            // SAFETY: these are the same lanes of both operands.
            unsafe { by_passes(formulas, axis, &input, &output) }
        });
    }

    let (layout, bytes) = (&Layout::dense(kept, order.into_iter()), count * dtype.size());
    let statistics = Scratch::<u8>::new(2 * bytes)?;
    let peaks = Operand { data: statistics.as_ptr(), dtype, layout };
    let norms = Operand { data: peaks.data.wrapping_add(bytes), ..peaks };
    let (logits, exponentials) = (formulas.logits(input.dtype), formulas.exponentials(input.dtype));
    let (values, norm) = (
        if formulas.log { formulas.shifted(input.dtype).0 } else { exponentials.clone() },
        formulas.norm(),
    );
    let fold = |terms, function, finish| Reduce {
        shape,
        terms,
        reduction: Reduction::Fold(function),
        finish,
    };
    // SAFETY: the statistics have the layout of a reduction's output, and are written before read.
    unsafe {
        reduce(fold(&logits, Binary::Maximum, None), &[*input], &peaks)?;
        reduce(fold(&exponentials, Binary::Add, Some(&norm)), &[*input, peaks], &norms)?;
        map(&formulas.normalised(values), &[*input, peaks, norms], output)
    }
}
