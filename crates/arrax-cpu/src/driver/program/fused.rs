//! Lowers a whole expression to one loop of machine code.

use arrax_base::{
    DType,
    kernel::{Binary, Expr},
};
use smallvec::SmallVec;

use super::{FEW_ROWS, Lowering, Pitch, Place, Program, Sink, Source, Span, Tile, Value};
use crate::{
    native::{Builder, Compiled, Form},
    reduce::Direction,
};

/// The code takes rows one by one from this length, and up to the next does so much faster than
/// a precompiled loop.
const LEAST_ROW_BYTES: usize = 64;
const LONG_ROW_BYTES: usize = 1024;

pub(crate) struct Fused {
    pub(in crate::driver) compiled: Compiled,
    pub(in crate::driver) operands: SmallVec<[Value; 8]>,
    /// Whether it folds, so that rows cannot be joined.
    pub(in crate::driver) folds: bool,
}

/// What a program is for.
#[derive(Clone, Copy)]
pub(super) enum Use {
    /// A map of a few tiles.
    Brief,
    /// A map of many tiles, or one that is run many times.
    Lasting,
    Fold(Binary, Direction),
}

impl Program {
    #[inline]
    pub(super) fn fused(
        expr: &Expr,
        sources: &[Source],
        tile: Tile,
        sink: Sink,
        usage: Use,
    ) -> Option<Self> {
        let direction =
            if let Use::Fold(_, direction) = usage { direction } else { Direction::Along };
        let is_worthwhile = expr.nodes().len() >= 2;
        let builder =
            is_worthwhile.then(|| Builder::new(Builder::lane_bytes(expr), direction))??;
        let mut program = Self::empty();
        Lowering::new(&mut program, expr, sources, tile).fuse(builder, sink, usage)?;
        Some(program)
    }
}

impl Lowering<'_> {
    /// Whether short rows are better packed into one run than taken one by one.
    fn joins_rows(&self, sink: Sink) -> bool {
        let is_flat = |pitch: Pitch| pitch.is_flat(self.tile.cols);
        // A row that repeats is packed only once.
        let is_free =
            self.sources.iter().all(|source| source.pitch.row == 0 || is_flat(source.pitch))
                && !matches!(sink, Sink::Target(pitch) if !is_flat(pitch));
        self.needs_one_run(Span::WHOLE)
            && (is_free || self.tile.cols * Builder::lane_bytes(self.expr) < LEAST_ROW_BYTES)
    }

    fn fuse(&mut self, mut builder: Builder, sink: Sink, usage: Use) -> Option<()> {
        let fold = if let Use::Fold(function, _) = usage { Some(function) } else { None };
        let (expr, size) = (self.expr, self.expr.dtype().size());
        let joins_rows = fold.is_none() && self.joins_rows(sink);
        let has_many_rows = match usage {
            Use::Brief => self.tile.rows > FEW_ROWS,
            Use::Lasting => self.tile.rows > 1,
            Use::Fold(..) => false,
        };
        if has_many_rows && !joins_rows && self.tile.cols * size < LONG_ROW_BYTES {
            builder.note_spared_work();
        }
        let suits = |pitch: Pitch, size: usize| {
            [0, size as isize].contains(&pitch.col)
                && (!joins_rows || pitch.is_flat(self.tile.cols))
        };
        let (mut operands, mut span) = (SmallVec::<[Value; 8]>::new(), Span::ONE);
        // The operands that have to be packed, with the size of their elements.
        let mut unsuited = SmallVec::<[(usize, usize); 8]>::new();
        let read = |builder: &mut Builder, position, dtype: DType| {
            let source = self.source(position);
            let is_suited = suits(source.pitch, dtype.size());
            unsuited.extend((!is_suited).then_some((operands.len(), dtype.size())));
            span = span.union(Span::of(source.pitch));
            operands.push(source);
            let form = if is_suited { Form::of(source.pitch) } else { Form::Element };
            let operand = builder.operand(form, dtype)?;
            if is_suited && self.sources[position].is_far {
                builder.fetch_ahead(operand);
            }
            builder.read(operand)
        };
        let mut value = builder.expression(expr, read)?;
        // The steps of an expression that changes along one axis are run along that alone.
        if !span.cols || !(span.rows || self.tile.rows == 1) {
            return None;
        }
        let target = match sink {
            Sink::Target(pitch) if fold.is_some() || (pitch.col != 0 && suits(pitch, size)) => {
                Some(pitch)
            }
            Sink::Target(_) => return None,
            Sink::Rows | Sink::Run => None,
        };
        if let Some(function) = fold {
            value = builder.fold(function, value, expr.dtype())?;
        }
        let output = builder.operand(target.map_or(Form::Element, Form::of), expr.dtype())?;
        if target.is_some() && self.sources.iter().any(|source| source.is_far) {
            builder.fetch_ahead(output);
        }
        builder.write(output, value)?;
        let compiled = builder.compile()?;

        for (position, size) in unsuited {
            let own = if joins_rows { Span::WHOLE } else { Span::of(operands[position].pitch) };
            operands[position] = self.pack(operands[position], own, size, usize::MAX);
        }
        self.program.result = match target {
            Some(pitch) => Value { place: Place::Target, pitch },
            None => self.buffer(Span::WHOLE, size, 0, usize::MAX),
        };
        operands.push(self.program.result);
        self.program.fused = Some(Fused { compiled, operands, folds: fold.is_some() });
        Some(())
    }
}
