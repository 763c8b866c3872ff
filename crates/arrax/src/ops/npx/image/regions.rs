//! Pooling over regions of interest.

use arrax_base::{Tuple, kernel::Detection};

use super::boxes::Detect;
use crate::{
    Array, DType, Ints, Result,
    array::Meta,
    dispatch::Primitive,
    ensure, error, op,
    ops::{
        create::positions,
        elementwise::{Rule, map},
        index::{Picks, check_range},
    },
};

/// The maxima over a grid of `pooled_size` bins in each region of interest.
///
/// `data` has shape `(batch, channels, height, width)`. Each row of `rois` is the index of an image
/// and then a region's left, top, right and bottom pixel, which are multiplied by `spatial_scale`
/// and rounded. The result has shape `(regions, channels, pooled_size..)`, and is 0 in a bin that
/// lies outside the image. An index out of range is an error. The regions get no gradient.
#[op]
pub fn roi_pooling(
    data: &Array,
    rois: &Array,
    pooled_size: Ints,
    spatial_scale: f64,
) -> Result<Array> {
    let (&[images, channels, height, width], &[count, 5]) = (data.shape(), rois.shape()) else {
        let (data, rois) = (Tuple(data.shape()), Tuple(rois.shape()));
        return Err(error!(
            Value,
            "expected images of four axes and regions in rows of five, not shapes {data} and {rois}"
        ));
    };
    let (&[down @ (1..)] | &[down @ (1..), _], &[.., across @ (1..)]) =
        (&pooled_size[..], &pooled_size[..])
    else {
        return Err(error!(
            Value,
            "`pooled_size` must be a height and a width above 0, not {}",
            Tuple(&pooled_size)
        ));
    };
    ensure!(
        spatial_scale > 0.0 && spatial_scale.is_finite(),
        Value,
        "`spatial_scale` must be finite and above 0, not {spatial_scale}"
    );
    let (dtype, device) = (Rule::FLOAT.resolve(&[data.into()])?, data.device());
    let (data, working) = (data.cast(dtype)?, dtype.computed());
    Rule::FLOAT.resolve(&[rois.into()])?;
    let rois = rois.detach().cast(working)?;
    check_range(&rois.select(1, 0), 0, images, move |stray| {
        error!(Index, "a region is in image {stray}, but there are {images}")
    })?;
    map([&rois], DType::Bool, |[number]| !number.is_finite())?
        .forbid([], |[]| error!(Value, "a region has a corner that is not finite"))?;
    let grid = [count, down as usize, across as usize];
    let shape = [count, channels, grid[1], grid[2]];
    if data.size() == 0 {
        return Array::zeroed(Meta::new(&shape, dtype, device)?);
    }

    let field = |index| rois.select(1, index).along(0, 3);
    // The start of each bin along an axis of the grid, or its end.
    let edges = |axis: usize, is_end: bool| {
        let (bins, extent) =
            (positions(grid[axis], device)?.along(axis, 3), data.shape()[1 + axis]);
        map([&field(3 - axis), &field(5 - axis), &bins], DType::Int64, |[first, last, bin]| {
            let [first, last] = [first, last].map(|pixel| {
                let scaled = pixel * spatial_scale;
                scaled.sign() * (scaled.abs() + 0.5).floor()
            });
            let (size, bin) = ((last - first + 1).max(1) / grid[axis], bin.cast(working));
            let edge =
                first + if is_end { -(-(bin + 1) * size).floor() } else { (bin * size).floor() };
            edge.max(0).min(extent)
        })
    };
    let image = field(0).cast(DType::Int64)?;
    let fields =
        [image.clone(), edges(1, false)?, edges(1, true)?, edges(2, false)?, edges(2, true)?];
    let fields = fields.iter().map(|field| field.expand(&grid)).collect::<Result<Vec<_>>>()?;
    let bins = crate::stack(fields, -1)?.reshape([grid.iter().product(), 5])?;
    let peaks = Detect(Detection::RegionArgmax).apply(&[&data.detach().cast(working)?, &bins])?;
    let peaks = peaks.reshape([count, grid[1], grid[2], channels])?.move_axis(3, 1);

    let indices = [image.insert_axis(3), positions(channels, device)?.along(1, 4), peaks.clone()];
    let planes = data.reshape([images, channels, height * width])?;
    let picked = Picks { axes: (0..3).collect(), place: 0 }.gather(&planes, &indices)?;
    map([&picked, &peaks], dtype, |[picked, peak]| picked.unless(peak.lt(0), 0))
}
