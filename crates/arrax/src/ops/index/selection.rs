//! Resolves an index against an array, and reads or writes what it selects.

use arrax_base::{
    Layout, Tuple,
    layout::{check_rank, list_of},
};
use smallvec::SmallVec;

use super::{
    BasicIndex, Picks,
    gather::looked_up,
    key::Index,
    mask::{self, true_indices},
};
use crate::{
    Array, Data, Operand, Result,
    array::wrap_index,
    bail,
    dispatch::{Write, is_transformed},
    ensure, error,
    jit::{recorder, trace},
    ops::elementwise::Formula,
    table::named,
};

/// The axes that are picked from, and an array of positions for each.
type IntegerIndices = (Picks, SmallVec<[Array; 2]>);

impl Array {
    /// `self[index]`: a view, unless the index has an array in it or names a single element.
    pub fn get(&self, index: &[Index]) -> Result<Self> {
        named("getitem", || {
            if let Some(picked) = BasicIndex::of(self, index).and_then(|mut basic| basic.get()) {
                return Ok(picked);
            }
            let selection = Selection::new(self, index)?;
            if selection.is_element
                && selection.arrays.is_empty()
                && !is_transformed(&[self])
                && self.storage().is_on_host()
                && (!recorder::is_active() || trace::is_active())
            {
                return Ok(self.element_at(selection.layout.offset()));
            }
            if selection.arrays.is_empty() {
                let view = self.view(selection.layout);
                return if selection.is_element {
                    Ok(view.copy()?.into_scalar())
                } else {
                    Ok(view)
                };
            }
            let view = self.part(selection.layout);
            match &selection.arrays[..] {
                [(0, mask)] if mask.dtype().is_bool() && selection.place == 0 => {
                    mask::selected(&view, mask)
                }
                [(0, indices)]
                    if indices.ndim() > 0
                        && selection.place == 0
                        && let Some(rows) = looked_up(&view, indices)? =>
                {
                    Ok(rows)
                }
                arrays => {
                    let (picks, indices) = integer_indices(arrays, selection.place)?;
                    let picked = picks.gather(&view, &indices)?;
                    Ok(if selection.is_element { picked.into_scalar() } else { picked })
                }
            }
        })
    }

    /// `self[index] = values`, which broadcast and are cast. Of repeated indices the last wins.
    pub fn set<'a>(&self, index: &[Index], values: impl Into<Data<'a>>) -> Result<()> {
        let values = values.into();
        if let Data::Operand(value) = &values
            && index.iter().all(|item| matches!(item, Index::At(_)))
            && BasicIndex::of(self, index).and_then(|basic| basic.set(value)).is_some()
        {
            return Ok(());
        }
        named("setitem", || self.set_selection(Selection::new(self, index)?, &values))
    }

    fn set_selection(&self, selection: Selection, values: &Data<'_>) -> Result<()> {
        let (view, dtype) = (self.part(selection.layout), self.dtype());
        let values = match values {
            Data::Operand(Operand::Array(array)) if !self.device().is_host() => {
                array.brought_to(self)?.into()
            }
            Data::Operand(operand) => operand.into(),
            nested => Operand::from(nested.to_array_beside(self)?),
        };
        match &selection.arrays[..] {
            [] => view.assign(values),
            [(axis, mask)] if mask.dtype().is_bool() && values.shape().is_empty() => {
                let mask = (axis + mask.ndim()..view.ndim())
                    .fold(mask.clone(), |mask, _| mask.insert_axis(mask.ndim()));
                let formula = Formula::default();
                let value = formula.operand(&values, dtype)?.stored_as(dtype);
                formula
                    .evaluate_into(formula.input(&mask).select(value, formula.stored(&view)), &view)
            }
            arrays => {
                let (picks, indices) = integer_indices(arrays, selection.place)?;
                picks.write(
                    Write::Scatter,
                    &view,
                    &values.to_array(dtype, self.device())?,
                    &indices,
                )
            }
        }
    }

    /// What is left of an index once its integers and slices are applied, for updates in place.
    pub(crate) fn picks(&self, index: &[Index]) -> Result<(Self, Option<IntegerIndices>)> {
        let Selection { layout, arrays, place, .. } = Selection::new(self, index)?;
        let picks = (!arrays.is_empty()).then(|| integer_indices(&arrays, place)).transpose()?;
        Ok((self.part(layout), picks))
    }

    /// A view that no user sees, so that the array itself will do for the whole.
    #[inline]
    fn part(&self, layout: Layout) -> Self {
        if layout == *self.layout() && self.ndim() > 0 { self.clone() } else { self.view(layout) }
    }
}

/// An index, split into the view that its basic items make and the arrays that then pick from it.
struct Selection {
    layout: Layout,
    /// Each array, after the first axis of the view that it applies to.
    arrays: SmallVec<[(usize, Array); 2]>,
    /// Where in the result the shape of the arrays goes.
    place: usize,
    /// Whether there is one integer for each axis and nothing else.
    is_element: bool,
}

impl Selection {
    #[inline(always)]
    fn new(array: &Array, index: &[Index]) -> Result<Self> {
        let source = array.layout();
        let spare = spare_axes(index, source.rank())?;
        let mut shape = list_of(source.shape());
        let mut strides = list_of(source.strides());
        let (mut offset, mut arrays, mut run) = (0_isize, SmallVec::new(), Run::default());
        // The next axis of the view, and the one of the source that it came from.
        let (mut axis, mut source_axis) = (0, 0);
        for item in index {
            let position = single_position(item)?;
            run.note(position.is_some() || matches!(item, Index::Array(_)), axis);
            match item {
                _ if let Some(position) = position => {
                    let extent = shape.remove(axis);
                    let at = wrap_index(position, extent).ok_or_else(|| {
                        error!(Index, "index {position} is out of bounds for axis {source_axis} with size {extent}")
                    })?;
                    offset += at as isize * strides.remove(axis);
                }
                Index::Slice(slice) => {
                    let (extent, stride) = (&mut shape[axis], &mut strides[axis]);
                    let (start, count) = slice.resolve(*extent)?;
                    offset += start as isize * *stride;
                    (*extent, *stride) =
                        (count, if count > 1 { *stride * slice.step } else { *stride });
                    axis += 1;
                }
                Index::Ellipsis => (axis, source_axis) = (axis + spare, source_axis + spare),
                Index::Array(picker) if axes_used(item) > 0 => {
                    check_picker(picker, source.shape(), source_axis)?;
                    if picker.dtype().is_bool() {
                        // An axis along which the mask is empty may be of any extent.
                        shape[axis..][..picker.ndim()].copy_from_slice(picker.shape());
                    }
                    arrays.push((axis, picker.brought_to(array)?));
                    axis += axes_used(item);
                }
                // A new axis, which a lone boolean then keeps or empties.
                _ => {
                    if let Index::Array(flag) = item {
                        arrays.push((axis, flag.brought_to(array)?.insert_axis(0)));
                    }
                    shape.insert(axis, 1);
                    strides.insert(axis, 0);
                    axis += 1;
                }
            }
            source_axis += axes_used(item);
        }
        check_rank(shape.len()).map_err(|limit| error!(Index, "{}", limit.message()))?;

        let is_integer = |item: &Index| match item {
            Index::Array(picker) => picker.ndim() == 0 && !picker.dtype().is_bool(),
            other => matches!(other, Index::At(_)),
        };
        let is_element = spare == 0 && index.iter().all(is_integer);
        // An empty view keeps its offset, which might otherwise leave the storage.
        let offset =
            source.offset().wrapping_add_signed(if shape.contains(&0) { 0 } else { offset });
        Ok(Self {
            layout: Layout::new(shape, strides, offset),
            arrays,
            place: run.place(),
            is_element,
        })
    }
}

/// NumPy leaves the shape of the index arrays where they stood if they, and any integers, stood
/// side by side. Otherwise it goes first.
#[derive(Default)]
enum Run {
    #[default]
    NotBegun,
    Open(usize),
    Closed(usize),
    Broken,
}

impl Run {
    fn note(&mut self, is_picking: bool, axis: usize) {
        *self = match (&*self, is_picking) {
            (Self::NotBegun, true) => Self::Open(axis),
            (Self::Open(place), false) => Self::Closed(*place),
            (Self::Closed(_), true) => Self::Broken,
            _ => return,
        };
    }

    fn place(&self) -> usize {
        if let Self::Open(place) | Self::Closed(place) = *self { place } else { 0 }
    }
}

/// The position that an integer names. A scalar result, such as that of `argmax`, counts as one.
fn single_position(item: &Index) -> Result<Option<isize>> {
    match item {
        Index::At(position) => Ok(Some(*position)),
        Index::Array(x) if x.is_scalar() && x.dtype().is_integer() && x.storage().has_data() => {
            Ok(Some(x.to_scalar()?.to_i128().try_into().unwrap_or(isize::MAX)))
        }
        _ => Ok(None),
    }
}

fn axes_used(item: &Index) -> usize {
    match item {
        Index::NewAxis | Index::Ellipsis => 0,
        Index::Array(mask) if mask.dtype().is_bool() => mask.ndim(),
        _ => 1,
    }
}

/// The number of axes that no item names.
fn spare_axes(index: &[Index], rank: usize) -> Result<usize> {
    let ellipses = index.iter().filter(|item| matches!(item, Index::Ellipsis)).count();
    ensure!(ellipses <= 1, Index, "an index can have one ellipsis, not {ellipses}");
    let used: usize = index.iter().map(axes_used).sum();
    rank.checked_sub(used)
        .ok_or_else(|| error!(Index, "too many indices: {used} for an array of dimension {rank}"))
}

fn check_picker(picker: &Array, shape: &[usize], axis: usize) -> Result<()> {
    let fits = |(&own, &extent): (&usize, &usize)| own == extent || own == 0;
    match picker.dtype() {
        dtype if dtype.is_inexact() => {
            bail!(Index, "an index array must hold integers or booleans, not {dtype}")
        }
        dtype if dtype.is_bool() && !picker.shape().iter().zip(&shape[axis..]).all(fits) => bail!(
            Index,
            "a mask of shape {} does not match shape {} from axis {axis}",
            Tuple(picker.shape()),
            Tuple(shape)
        ),
        _ => Ok(()),
    }
}

/// Turns masks into the positions of their true elements, and everything into `int64`.
fn integer_indices(arrays: &[(usize, Array)], place: usize) -> Result<IntegerIndices> {
    let (mut picks, mut indices) = (Picks { axes: Default::default(), place }, SmallVec::new());
    for (axis, picker) in arrays {
        if picker.dtype().is_bool() {
            picks.axes.extend(*axis..axis + picker.ndim());
            indices.extend(true_indices(picker)?);
        } else {
            picks.axes.push(*axis);
            indices.push(picker.to_indices()?);
        }
    }
    Ok((picks, indices))
}
