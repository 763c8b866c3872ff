//! Convolutional layers.

use arrax_base::{
    Shape, Tuple,
    kernel::{Convolution, Factor, Kernel, Sliding},
};

use super::{Arrangement, Frame, ImageLayout, joined};
use crate::{
    Array, Ints, Operand, Result,
    array::Meta,
    autodiff::{Batch, Pullback, Tangents},
    dispatch::{Outputs, Primitive},
    ensure, error, op,
    ops::{elementwise::Rule, npx::linear::chosen_bias},
    table::keywords,
};

keywords! {
    /// A hint of how hard to search for a fast algorithm.
    pub enum Tuning {
        /// No search.
        Off = "off",
        /// Among those that fit the workspace.
        LimitedWorkspace = "limited_workspace",
        /// Among all.
        Fastest = "fastest",
    }
}

/// A convolutional layer: slides each filter over the images, unflipped, and adds its bias.
///
/// `data` has shape `(batch, channels, space..)`, with 1 to 3 axes of space, and `weight` has shape
/// `(num_filter, channels / num_group, kernel..)`. A `layout` that ends in `C` moves the second
/// axis of both, and of the result, to the end. Each of `num_group` groups of filters sees its own
/// share of the channels.
///
/// `stride` is the distance between windows, `dilate` that between a filter's taps, and `pad` the
/// zeros on each side: a number for each axis, or one for all. `kernel`, `num_filter` and `no_bias`
/// follow from the arrays, and are checked if given. `workspace`, `cudnn_tune` and `cudnn_off` are
/// hints, which never change what is computed.
///
/// Wide layers of 3 by 3 in `float32` or less use Winograd's algorithm. Its errors are relative to
/// the neighbouring results.
///
/// ```
/// # use arrax::prelude::*;
/// let (signal, filter) = (array![[[1.0, 2.0, 4.0]]], array![[[-1.0, 1.0]]]);
/// assert_eq!(npx::convolution(&signal, &filter, None)?, array![[[1.0, 2.0]]]);
/// let padded = npx::convolution_with(&signal, &filter, None).pad(1).stride(3).run()?;
/// assert_eq!(padded, array![[[1.0, -4.0]]]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn convolution(
    data: &Array,
    weight: &Array,
    #[default] bias: Option<&Array>,
    #[option] kernel: Option<Ints>,
    #[option] stride: Option<Ints>,
    #[option] dilate: Option<Ints>,
    #[option] pad: Option<Ints>,
    #[option] num_filter: Option<usize>,
    #[option(1_usize)] num_group: usize,
    #[option] workspace: Option<usize>,
    #[option] no_bias: Option<bool>,
    #[option] cudnn_tune: Option<Tuning>,
    #[option(false)] cudnn_off: bool,
    #[option] layout: Option<ImageLayout>,
) -> Result<Array> {
    _ = (workspace, cudnn_tune, cudnn_off);
    let layer = Layer::new(data, weight, chosen_bias(bias, no_bias)?, layout)?;
    let axes = layer.axes(kernel, stride, dilate, pad)?;
    let (&[_, channels, ..], &[filters, each, ..]) = (layer.data.shape(), layer.weight.shape())
    else {
        unreachable!("a layer's arrays have three axes or more")
    };
    ensure!(
        num_group > 0
            && filters.is_multiple_of(num_group)
            && each.checked_mul(num_group) == Some(channels),
        Value,
        "weights of shape {} do not fit {channels} channels with `num_group` {num_group}",
        Tuple(weight.shape())
    );
    let places = layer.spans(&axes).enumerate().map(|(axis, (extent, span))| {
        let Sliding { stride, pad, .. } = axes[axis];
        let padded = extent + 2 * i128::from(pad);
        ensure!(
            span <= padded,
            Value,
            "a filter that spans {span} does not fit {padded} padded positions, along axis {axis} of space"
        );
        Ok((padded - span) / i128::from(stride) + 1)
    });
    let spec = Convolution { unknown: Factor::Responses, groups: num_group, axes };
    layer.run(spec, filters, num_filter, places)
}

/// The transpose of [`convolution`]: each input adds a scaled filter to the result.
///
/// `weight` has shape `(channels, num_filter / num_group, kernel..)`. Along each axis the result
/// has `(extent - 1) * stride + (kernel - 1) * dilate + 1 - 2 * pad + adj` positions, where `adj`
/// is below `stride`. `target_shape` gives those extents in place of `pad` and `adj`, which it
/// overrides. The other arguments are those of [`convolution`].
#[op]
pub fn deconvolution(
    data: &Array,
    weight: &Array,
    #[default] bias: Option<&Array>,
    #[option] kernel: Option<Ints>,
    #[option] stride: Option<Ints>,
    #[option] dilate: Option<Ints>,
    #[option] pad: Option<Ints>,
    #[option] adj: Option<Ints>,
    #[option] target_shape: Option<Ints>,
    #[option] num_filter: Option<usize>,
    #[option(1_usize)] num_group: usize,
    #[option] workspace: Option<usize>,
    #[option] no_bias: Option<bool>,
    #[option] cudnn_tune: Option<Tuning>,
    #[option(false)] cudnn_off: bool,
    #[option] layout: Option<ImageLayout>,
) -> Result<Array> {
    _ = (workspace, cudnn_tune, cudnn_off);
    let layer = Layer::new(data, weight, chosen_bias(bias, no_bias)?, layout)?;
    let mut axes = layer.axes(kernel, stride, dilate, pad)?;
    let mut adj = layer.arrangement.each_axis("adj", adj.as_ref(), 0)?;
    let target = layer.arrangement.each_axis("target_shape", target_shape.as_ref(), 0)?;
    let channels = layer.data.shape()[1];
    ensure!(
        num_group > 0 && channels.is_multiple_of(num_group) && layer.weight.shape()[0] == channels,
        Value,
        "weights of shape {} do not fit {channels} channels with `num_group` {num_group}",
        Tuple(weight.shape())
    );
    let mut extents = Vec::new();
    for (axis, (extent, span)) in layer.spans(&axes).enumerate().collect::<Vec<_>>() {
        let Sliding { stride, pad, .. } = &mut axes[axis];
        ensure!(
            extent > 0,
            Value,
            "axis {axis} of space is empty in shape {}",
            Tuple(data.shape())
        );
        let full = (extent - 1) * i128::from(*stride) + span;
        if target != [0; 3] {
            let surplus = i32::try_from(full - i128::from(target[axis])).ok();
            let surplus = surplus.and_then(|surplus| u32::try_from(surplus).ok()).ok_or_else(|| {
                error!(Value, "`target_shape` asks for {} of the {full} positions along axis {axis} of space", target[axis])
            })?;
            (*pad, adj[axis]) = (surplus.div_ceil(2), surplus % 2);
        }
        let extent = full - 2 * i128::from(*pad) + i128::from(adj[axis]);
        ensure!(
            adj[axis] < *stride && extent > 0,
            Value,
            "a `pad` of {pad} and an `adj` of {} do not suit {full} positions at a stride of {stride}, along axis {axis} of space",
            adj[axis]
        );
        extents.push(Ok(extent));
    }
    let spec = Convolution { unknown: Factor::Images, groups: num_group, axes };
    layer.run(
        spec,
        layer.weight.shape()[1].saturating_mul(num_group),
        num_filter,
        extents.into_iter(),
    )
}

/// The arrays of a layer in one dtype, with channels as the second axis.
struct Layer {
    arrangement: Arrangement,
    data: Array,
    weight: Array,
    bias: Option<Array>,
}

impl Layer {
    fn new(
        data: &Array,
        weight: &Array,
        bias: Option<&Array>,
        layout: Option<ImageLayout>,
    ) -> Result<Self> {
        let arrangement = Arrangement::new(data, layout)?;
        ensure!(
            weight.ndim() == data.ndim(),
            Value,
            "weights of shape {} do not have the axes of data of shape {}",
            Tuple(weight.shape()),
            Tuple(data.shape())
        );
        let all: Vec<_> = [data, weight].into_iter().chain(bias).map(Operand::from).collect();
        let dtype = Rule::FLOAT.resolve(&all)?;
        Ok(Self {
            arrangement,
            data: arrangement.to_inner(data.cast(dtype)?),
            weight: arrangement.to_inner(weight.cast(dtype)?),
            bias: bias.map(|bias| bias.cast(dtype)).transpose()?,
        })
    }

    fn axes(
        &self,
        kernel: Option<Ints>,
        stride: Option<Ints>,
        dilate: Option<Ints>,
        pad: Option<Ints>,
    ) -> Result<[Sliding; 3]> {
        let each = |name, given: &Option<Ints>, least| {
            self.arrangement.each_axis(name, given.as_ref(), least)
        };
        let (taps, stated) = (&self.weight.shape()[2..], each("kernel", &kernel, 1)?);
        ensure!(!taps.contains(&0), Value, "filters of shape {} are empty", Tuple(taps));
        if let Some(kernel) = kernel.filter(|kernel| !kernel.is_empty()) {
            ensure!(
                taps.iter().zip(stated).all(|(&taps, stated)| taps == stated as usize),
                Value,
                "`kernel` is {}, but the filters have shape {}",
                Tuple(&kernel),
                Tuple(taps)
            );
        }
        let (stride, dilation, pad) =
            (each("stride", &stride, 1)?, each("dilate", &dilate, 1)?, each("pad", &pad, 0)?);
        Ok([0, 1, 2].map(|axis| Sliding {
            stride: stride[axis],
            dilation: dilation[axis],
            pad: pad[axis],
        }))
    }

    /// For each axis of space, the extent of the data and the positions that a filter spans.
    fn spans(&self, axes: &[Sliding; 3]) -> impl Iterator<Item = (i128, i128)> {
        let sizes = self.data.shape()[2..].iter().zip(&self.weight.shape()[2..]);
        sizes.zip(*axes).map(|((&extent, &taps), axis)| {
            (extent as i128, (taps as i128 - 1) * i128::from(axis.dilation) + 1)
        })
    }

    fn run(
        &self,
        spec: Convolution,
        filters: usize,
        num_filter: Option<usize>,
        space: impl Iterator<Item = Result<i128>>,
    ) -> Result<Array> {
        if let Some(stated) = num_filter {
            ensure!(
                stated == filters,
                Value,
                "`num_filter` is {stated}, but the weights have {filters}"
            );
        }
        if let Some(bias) = &self.bias {
            ensure!(
                bias.shape() == [filters],
                Value,
                "a bias of shape {} does not match {filters} filters",
                Tuple(bias.shape())
            );
        }
        let mut shape = Shape::from_slice(&[self.data.shape()[0], filters]);
        for extent in space {
            shape.push(extent?.try_into().unwrap_or(usize::MAX));
        }
        let inputs: Vec<_> = [&self.data, &self.weight].into_iter().chain(&self.bias).collect();
        let result =
            Convolve { spec, frame: self.arrangement.result(shape, &self.data) }.apply(&inputs)?;
        Ok(self.arrangement.to_outer(result))
    }
}

/// One of the three kernels of a convolution. Its shapes are checked by the layer, and rules only
/// change which of them is sought.
#[derive(Clone)]
struct Convolve {
    spec: Convolution,
    frame: Frame,
}

/// The factors that the kernel for `unknown` reads, in order.
fn known(unknown: Factor) -> [Factor; 2] {
    match unknown {
        Factor::Responses => [Factor::Images, Factor::Filters],
        Factor::Images => [Factor::Responses, Factor::Filters],
        Factor::Filters => [Factor::Images, Factor::Responses],
    }
}

impl Primitive for Convolve {
    fn infer(&self, inputs: &[&Array]) -> Result<Outputs<Meta>> {
        Ok([self.frame.meta(inputs[0])?].into())
    }

    fn kernel(&self) -> Kernel<'_> {
        Kernel::Convolution(self.spec)
    }

    fn pullback(&self, wanted: &[bool]) -> Pullback {
        let spec = self.spec;
        Pullback::each(move |back, input| {
            let grad = back.grad();
            if input == 2 {
                return grad.sum((0..grad.ndim()).filter(|&axis| axis != 1).collect::<Vec<_>>());
            }
            let (unknown, other) = (known(spec.unknown)[input], back.input(1 - input)?);
            let inputs =
                known(unknown).map(|factor| if factor == spec.unknown { grad } else { &other });
            Self { spec: Convolution { unknown, ..spec }, frame: Frame::of(back.meta(input)) }
                .apply(&inputs)
        })
        .reading((0..2).filter(|input| wanted[1 - input]))
    }

    fn pushforward(&self, call: &Tangents<'_>) -> Result<Outputs<Option<Array>>> {
        let unbiased =
            Tangents { inputs: &call.inputs[..2], tangents: &call.tangents[..2], ..*call };
        let product = unbiased.multilinear(self)?.swap_remove(0);
        let Some(Some(bias)) = call.tangents.get(2) else { return Ok([product].into()) };
        let bias = bias.clone().along(1, self.frame.shape.len());
        let tangent = match product {
            Some(product) => (product + bias)?,
            None => bias.expand(&self.frame.shape)?.copy()?,
        };
        Ok([Some(tangent)].into())
    }

    /// Members that share their filters are more images. Otherwise they are more groups.
    fn batch(&self, batch: &Batch<'_>) -> Result<Outputs<Array>> {
        if batch.size == 0 {
            let model = batch.inputs[0];
            let empty = Meta::new(&batch.shape(&self.frame.shape), model.dtype(), model.device())?;
            return Ok([Array::zeroed(empty)?].into());
        }
        let (unknown, count) = (self.spec.unknown, batch.inputs.len());
        let shares = unknown != Factor::Filters && !(1..count).any(|input| batch.is_batched(input));
        let axis = |factor| usize::from(!shares && factor != Factor::Filters);
        let input = |at: usize| match known(unknown).get(at) {
            _ if shares && at > 0 => Ok(batch.inputs[at].clone()),
            Some(&factor) => joined(batch, at, axis(factor)),
            None => joined(batch, at, 0),
        };
        let inputs = (0..count).map(input).collect::<Result<Vec<_>>>()?;
        let groups = self.spec.groups.saturating_mul(if shares { 1 } else { batch.size });
        let all = Self {
            spec: Convolution { groups, ..self.spec },
            frame: self.frame.widened(axis(unknown), batch.size),
        };
        let result = all.apply(&inputs.iter().collect::<Vec<_>>())?;
        Ok([self.frame.split(&result, axis(unknown), batch.size)?].into())
    }
}
