//! Lowers a whole expression to one loop of machine code.

use arrax_base::{
    DType,
    kernel::{Binary, Expr},
};
use smallvec::SmallVec;

use super::{Lowering, Pitch, Place, Program, Sink, Source, Span, Tile, Value};
use crate::{
    native::{Builder, Compiled, Form},
    reduce::Direction,
};

/// Smaller tiles do not repay looking for their code.
const LEAST_TILE: usize = 128;

pub(crate) struct Fused {
    pub(in crate::driver) compiled: Compiled,
    pub(in crate::driver) operands: SmallVec<[Value; 8]>,
    /// Whether it folds, so that rows cannot be joined.
    pub(in crate::driver) folds: bool,
}

impl Program {
    #[inline]
    pub(super) fn fused(
        expr: &Expr,
        sources: &[Source],
        tile: Tile,
        sink: Sink,
        fold: Option<(Binary, Direction)>,
    ) -> Option<Self> {
        let direction = fold.map_or(Direction::Along, |(_, direction)| direction);
        let is_worthwhile = tile.len() >= LEAST_TILE && expr.nodes().len() >= 2;
        let builder =
            is_worthwhile.then(|| Builder::new(Builder::lane_bytes(expr), direction))??;
        let mut program = Self::empty();
        Lowering::new(&mut program, expr, sources, tile).fuse(
            builder,
            sink,
            fold.map(|fold| fold.0),
        )?;
        Some(program)
    }
}

impl Lowering<'_> {
    fn fuse(&mut self, mut builder: Builder, sink: Sink, fold: Option<Binary>) -> Option<()> {
        let (expr, size) = (self.expr, self.expr.dtype().size());
        // Short rows are joined into one run, unless each has to be folded.
        let joins_rows = fold.is_none() && self.needs_one_run(Span::WHOLE);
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
