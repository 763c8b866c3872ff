# Generated from the operator table by `python -m arrax._ops.stubs`.
import builtins
from collections.abc import Sequence
from typing import Any, Literal

from arrax import _core, _typing
from arrax._core import ndarray
from arrax._devices import Device
from arrax._typing import ArrayLike, DTypeLike

__all__ = [
    "activation",
    "adadelta_update",
    "adagrad_update",
    "adam_update",
    "adamw_update",
    "allow_tf32",
    "arange_like",
    "attention",
    "batch_dot",
    "batch_flatten",
    "batch_norm",
    "boolean_mask",
    "box_iou",
    "box_nms",
    "broadcast_like",
    "convolution",
    "cpu",
    "cpu_pinned",
    "current_context",
    "current_device",
    "deconvolution",
    "digamma",
    "dropout",
    "embedding",
    "empty_cache",
    "erf",
    "erfc",
    "erfinv",
    "flatten",
    "fully_connected",
    "gamma",
    "gammaln",
    "gather_nd",
    "gelu",
    "gpu",
    "gpu_memory_info",
    "group_norm",
    "index_add",
    "index_update",
    "instance_norm",
    "istft",
    "layer_norm",
    "leaky_relu",
    "log_softmax",
    "logsumexp",
    "masked_log_softmax",
    "masked_softmax",
    "multibox_detection",
    "multibox_prior",
    "multibox_target",
    "nag_mom_update",
    "normalize",
    "num_gpus",
    "one_hot",
    "pick",
    "pooling",
    "relu",
    "reshape_like",
    "rmsprop_update",
    "rmspropalex_update",
    "rnn",
    "roi_pooling",
    "scatter_nd",
    "sequence_mask",
    "sgd_mom_update",
    "sgd_update",
    "shape_array",
    "sigmoid",
    "smooth_l1",
    "softmax",
    "stft",
    "topk",
    "view_as_complex",
    "view_as_real",
    "waitall",
    "xlogy",
]

def activation(data: ArrayLike, act_type: Literal["relu", "sigmoid", "log_sigmoid", "tanh", "softrelu", "softplus", "softsign", "silu", "swish", "mish", "gelu"] = 'relu', out: ArrayLike | None = None) -> ndarray:
    r"""Applies the function that `act_type` names to each element.
    """

def adadelta_update(weight: ArrayLike, grad: ArrayLike, acc_g: ndarray, acc_delta: ndarray, lr: ArrayLike = 1.0, rho: float = 0.9, epsilon: float = 1e-05, wd: ArrayLike = 0.0, rescale_grad: ArrayLike = 1.0, clip_gradient: float = -1.0, lazy_update: bool = True, out: ArrayLike | None = None) -> ndarray:
    r"""AdaDelta: `clip(g)` is scaled by `√(acc_delta + epsilon) / √(acc_g + epsilon)`, the averages of
    the squared steps and gradients, and the weight loses `lr` times that and `wd * weight`.

    It changes the states, and gives the new weight in `out`, which may be `weight` itself.
    `g` is the gradient times `rescale_grad`, and `clip` limits it to `clip_gradient` unless
    that is negative. For a row-sparse gradient `lazy_update` leaves other rows as they are.
    """

def adagrad_update(weight: ArrayLike, grad: ArrayLike, history: ndarray, lr: ArrayLike, epsilon: float = 1e-07, wd: ArrayLike = 0.0, rescale_grad: ArrayLike = 1.0, clip_gradient: float = -1.0, lazy_update: bool = True, out: ArrayLike | None = None) -> ndarray:
    r"""AdaGrad: `history` sums `clip(g)²`, and the weight loses `lr * (clip(g) / √(history + epsilon)
    + wd * weight)`.

    It changes the states, and gives the new weight in `out`, which may be `weight` itself.
    `g` is the gradient times `rescale_grad`, and `clip` limits it to `clip_gradient` unless
    that is negative. For a row-sparse gradient `lazy_update` leaves other rows as they are.
    """

def adam_update(weight: ArrayLike, grad: ArrayLike, mean: ndarray, var: ndarray, lr: ArrayLike, beta1: float = 0.9, beta2: float = 0.999, epsilon: float = 1e-08, wd: ArrayLike = 0.0, rescale_grad: ArrayLike = 1.0, clip_gradient: float = -1.0, lazy_update: bool = True, out: ArrayLike | None = None) -> ndarray:
    r"""Adam, on `clip(g + wd * weight)`: `weight - lr * mean / (√var + epsilon)`. The caller corrects
    `lr` for the bias of the two averages.

    It changes the states, and gives the new weight in `out`, which may be `weight` itself.
    `g` is the gradient times `rescale_grad`, and `clip` limits it to `clip_gradient` unless
    that is negative. For a row-sparse gradient `lazy_update` leaves other rows as they are.
    """

def adamw_update(weight: ArrayLike, grad: ArrayLike, mean: ndarray, var: ndarray, lr: ArrayLike, beta1: float = 0.9, beta2: float = 0.999, epsilon: float = 1e-08, eta: float = 1.0, wd: ArrayLike = 0.0, rescale_grad: ArrayLike = 1.0, clip_gradient: float = -1.0, lazy_update: bool = True, out: ArrayLike | None = None) -> ndarray:
    r"""Adam on `clip(g)`, with its decay apart: `weight - eta * (lr * mean / (√var + epsilon) + wd *
    weight)`.

    It changes the states, and gives the new weight in `out`, which may be `weight` itself.
    `g` is the gradient times `rescale_grad`, and `clip` limits it to `clip_gradient` unless
    that is negative. For a row-sparse gradient `lazy_update` leaves other rows as they are.
    """

def allow_tf32(allowed: bool = True) -> bool:
    r"""Lets GPUs round the factors of `float32` matrix products and convolutions to TF32, or forbids it.

    TF32 has 10 bits of fraction and runs on tensor cores. It is forbidden until it is asked for.
    The setting holds for the whole process, and the earlier one is returned.
    """

def arange_like(data: ArrayLike, start: complex = 0, step: complex = 1, repeat: int = 1, device: str | None = None, axis: int | None = None, *, ctx: str | None = None) -> ndarray:
    r"""Numbers from `start`, `step` apart and each `repeat` times, in the shape and the dtype of
    `data`. With an `axis` they are a vector as long as that axis.
    """

def attention(query: ArrayLike, key: ArrayLike, value: ArrayLike, mask: ArrayLike | None = None, causal: bool = False, scale: float | None = None, *, attn_mask: ArrayLike | None = None, is_causal: bool = False) -> ndarray:
    r"""`softmax(query @ key.T * scale + mask) @ value` over the last two axes; the others broadcast.

    The scores exist only a block at a time, in the gradient too. `scale` is by default one over the
    square root of a query's length. A boolean `mask` says which keys each query may see, and any
    other is added to the scores. With `causal`, query `i` sees keys `0` to `i`. A query that sees
    no key gets zeros.
    """

def batch_dot(a: ArrayLike, b: ArrayLike, transpose_a: bool = False, transpose_b: bool = False) -> ndarray:
    r"""The matrix product of each pair from two stacks, either of which may be transposed first.
    """

def batch_flatten(x: ArrayLike) -> ndarray:
    r"""The array as a matrix, with all axes but the first merged.
    """

def batch_norm(data: ArrayLike, gamma: ArrayLike | None, beta: ArrayLike | None, moving_mean: ndarray, moving_var: ndarray, eps: float = 0.001, momentum: float = 0.9, fix_gamma: bool = True, use_global_stats: bool = False, output_mean_var: bool = False, axis: int = 1, cudnn_off: bool | None = None) -> Any:
    r"""Gives each channel along `axis` a mean of `beta` and a standard deviation of `gamma`.

    In training mode it uses the statistics of the batch, and moves the running ones towards them:
    they keep a share of `momentum`, and the variance is the biased one. Otherwise, or with
    `use_global_stats`, it uses the running ones. **`fix_gamma`, the default, takes `gamma` as 1.**

    `output_mean_var` adds the mean and the reciprocal of the standard deviation, as constants.
    `cudnn_off` is a hint that changes nothing.
    """

def boolean_mask(data: ArrayLike, index: ArrayLike, axis: int = 0) -> ndarray:
    r"""The layers along an axis for which the vector `index` is not zero.
    """

def box_iou(lhs: ArrayLike, rhs: ArrayLike, format: Literal["corner", "center"] = 'corner') -> ndarray:
    r"""The intersection over the union of each box of `lhs` with each box of `rhs`.

    The result has the leading axes of `lhs`, and then those of `rhs`.
    """

def box_nms(data: ArrayLike, overlap_thresh: float = 0.5, valid_thresh: float = 0.0, topk: int = -1, coord_start: int = 2, score_index: int = 1, id_index: int = -1, background_id: int = -1, force_suppress: bool = False, in_format: Literal["corner", "center"] = 'corner', out_format: Literal["corner", "center"] = 'corner') -> ndarray:
    r"""Non-maximum suppression: the rows that survive, by falling score, and then rows of -1.

    The last two axes of `data` list detections, each with a score at `score_index`, a box from
    `coord_start` on and, unless `id_index` is negative, a class there. The candidates are the best
    `topk`, or all, of those that score above `valid_thresh` and are not of the class
    `background_id`. A candidate is dropped if its intersection over union with a better survivor
    exceeds `overlap_thresh`, and they are of one class or `force_suppress` is set.
    """

def broadcast_like(lhs: ArrayLike, rhs: ArrayLike, lhs_axes: int | Sequence[int] | None = None, rhs_axes: int | Sequence[int] | None = None) -> ndarray:
    r"""A read-only view of `lhs` that repeats its axes of extent 1 to the extents of `rhs`.

    Each of `lhs_axes` takes the extent of its partner in `rhs_axes`, and the other axes stay as
    they are. With no axes, or empty lists, the result has the shape of `rhs`.
    """

def convolution(data: ArrayLike, weight: ArrayLike, bias: ArrayLike | None = None, kernel: int | Sequence[int] | None = None, stride: int | Sequence[int] | None = None, dilate: int | Sequence[int] | None = None, pad: int | Sequence[int] | None = None, num_filter: int | None = None, num_group: int = 1, workspace: int | None = None, no_bias: bool | None = None, cudnn_tune: Literal["off", "limited_workspace", "fastest"] | None = None, cudnn_off: bool = False, layout: Literal["NCW", "NCHW", "NCDHW", "NWC", "NHWC", "NDHWC"] | None = None) -> ndarray:
    r"""A convolutional layer: slides each filter over the images, unflipped, and adds its bias.

    `data` has shape `(batch, channels, space..)`, with 1 to 3 axes of space, and `weight` has shape
    `(num_filter, channels / num_group, kernel..)`. A `layout` that ends in `C` moves the second
    axis of both, and of the result, to the end. Each of `num_group` groups of filters sees its own
    share of the channels.

    `stride` is the distance between windows, `dilate` that between a filter's taps, and `pad` the
    zeros on each side: a number for each axis, or one for all. `kernel`, `num_filter` and `no_bias`
    follow from the arrays, and are checked if given. `workspace`, `cudnn_tune` and `cudnn_off` are
    hints, which never change what is computed.

    Wide layers of 3 by 3 in `float32` or less use Winograd's algorithm. Its errors are relative to
    the neighbouring results.
    """

def cpu(device_id: int = 0) -> Device:
    r"""The CPU. Other numbers than 0 give other names for it, to try a program for several devices on.
    """

def cpu_pinned(device_id: int = 0) -> Device:
    r"""Page-locked host memory. The same memory serves every GPU, whichever `device_id` names.
    """

def current_device() -> Device:
    r"""The device that new arrays go to on this thread, unless another is named.
    """

def deconvolution(data: ArrayLike, weight: ArrayLike, bias: ArrayLike | None = None, kernel: int | Sequence[int] | None = None, stride: int | Sequence[int] | None = None, dilate: int | Sequence[int] | None = None, pad: int | Sequence[int] | None = None, adj: int | Sequence[int] | None = None, target_shape: int | Sequence[int] | None = None, num_filter: int | None = None, num_group: int = 1, workspace: int | None = None, no_bias: bool | None = None, cudnn_tune: Literal["off", "limited_workspace", "fastest"] | None = None, cudnn_off: bool = False, layout: Literal["NCW", "NCHW", "NCDHW", "NWC", "NHWC", "NDHWC"] | None = None) -> ndarray:
    r"""The transpose of `convolution`: each input adds a scaled filter to the result.

    `weight` has shape `(channels, num_filter / num_group, kernel..)`. Along each axis the result
    has `(extent - 1) * stride + (kernel - 1) * dilate + 1 - 2 * pad + adj` positions, where `adj`
    is below `stride`. `target_shape` gives those extents in place of `pad` and `adj`, which it
    overrides. The other arguments are those of `convolution`.
    """

def digamma(data: ArrayLike, out: ArrayLike | None = None) -> ndarray:
    r"""The derivative of `gammaln`. It is NaN for negative integers.
    """

def dropout(data: ArrayLike, p: float = 0.5, mode: Literal["training", "always"] = 'training', axes: int | Sequence[int] | None = None, cudnn_off: bool | None = None) -> ndarray:
    r"""Zeroes each element with probability `p`, and scales the others so that the mean is kept.

    Elements share their fate along `axes`. Outside training it gives a copy, unless `mode` says
    otherwise. `cudnn_off` is a hint that changes nothing.
    """

def embedding(data: ArrayLike, weight: ArrayLike, input_dim: int | None = None, output_dim: int | None = None, dtype: DTypeLike | None = None, sparse_grad: bool = False) -> ndarray:
    r"""The row of `weight` for each token, along a new last axis. A token that is negative, or past the
    last row, is an error.

    `input_dim`, `output_dim` and `dtype` follow from `weight`, and are checked if given. The
    gradient costs only the rows that were used if `weight` has a row-sparse gradient buffer. That
    alone decides, so `sparse_grad` is a hint that changes nothing.
    """

def empty_cache(device: str | None = None, *, ctx: str | None = None) -> None:
    r"""Hands back the memory that a device has cached for reuse, for other programs to have.
    """

def erf(data: ArrayLike, out: ArrayLike | None = None) -> ndarray:
    r"""The error function: `2 / √π` times the integral of `exp(-t²)` from 0 to each element.
    """

def erfc(data: ArrayLike, out: ArrayLike | None = None) -> ndarray:
    r"""`1 - erf(x)`, which is accurate where that would cancel.
    """

def erfinv(data: ArrayLike, out: ArrayLike | None = None) -> ndarray:
    r"""The inverse of `erf`, which is infinite at -1 and 1, and NaN beyond them.
    """

def flatten(data: ArrayLike, start_axis: int = 0, end_axis: int = -1, *, start_dim: int = 0, end_dim: int = -1) -> ndarray:
    r"""The array with its axes from `start_axis` to `end_axis`, both included, merged into one.
    """

def fully_connected(x: ArrayLike, weight: ArrayLike, bias: ArrayLike | None = None, num_hidden: int | None = None, no_bias: bool | None = None, flatten: bool = True) -> ndarray:
    r"""A dense layer: `x @ weight.T + bias`, where `weight` has a row for each output.

    With `flatten` all axes of `x` but the first are its inputs; without, only the last is.
    `num_hidden` and `no_bias` follow from the arrays, and are checked if given.
    """

def gamma(data: ArrayLike, out: ArrayLike | None = None) -> ndarray:
    r"""The gamma function, which is `(x - 1)!` for positive integers and NaN for negative ones.
    """

def gammaln(data: ArrayLike, out: ArrayLike | None = None) -> ndarray:
    r"""The logarithm of the absolute value of `gamma`, which is finite where that would overflow.
    """

def gather_nd(data: ArrayLike, indices: ArrayLike) -> ndarray:
    r"""`data[indices[0], indices[1], ...]`. Negative indices count from the end.
    """

def gelu(data: ArrayLike, approximate: Literal["none", "erf", "tanh", "sigmoid"] = 'none', out: ArrayLike | None = None, *, approximation: Literal["none", "erf", "tanh", "sigmoid"] = 'none') -> ndarray:
    r"""Each element times the probability that a standard normal number is less than it.

    In `float64` the tiny results for negative elements are accurate too. In the narrower floats,
    which networks use, the error is a few ULP of the element, for twice the speed.
    """

def gpu(device_id: int = 0) -> Device:
    r"""An NVIDIA GPU. Whether it exists is found out when an array is put on it.
    """

def gpu_memory_info(device_id: int = 0) -> tuple[int, int]:
    r"""The bytes of a GPU's memory that are free, and all of them. What is cached for reuse is not free.
    """

def group_norm(data: ArrayLike, gamma: ArrayLike | None = None, beta: ArrayLike | None = None, num_groups: int = 1, eps: float = 1e-05, output_mean_var: bool = False) -> Any:
    r"""Normalises each sample over each of `num_groups` equal runs of channels, which lie along axis 1.

    `gamma` and `beta` have an element for each channel, or for each group. `output_mean_var` adds
    the mean and the standard deviation of each sample's groups, as constants.
    """

def index_add(a: ArrayLike, ind: ArrayLike, val: ArrayLike) -> ndarray:
    r"""A copy of `a` with `val` added at each column of `ind`, once for each time that it is listed.

    A vector `ind` lists indices of the first axis. `val` broadcasts to what is indexed.
    """

def index_update(a: ArrayLike, ind: ArrayLike, val: ArrayLike) -> ndarray:
    r"""As `index_add`, but `val` replaces the elements. Of repeated indices the last wins.
    """

def instance_norm(data: ArrayLike, gamma: ArrayLike | None = None, beta: ArrayLike | None = None, eps: float = 0.001) -> ndarray:
    r"""Normalises each channel, along axis 1, of each sample over the axes that follow.
    """

def istft(input: ArrayLike, n_fft: int, hop_length: int | None = None, win_length: int | None = None, window: ArrayLike | None = None, center: bool = True, normalized: bool = False, onesided: bool | None = None, length: int | None = None, return_complex: bool = False) -> ndarray:
    r"""The inverse of `stft`. For spectra that no signal has, a real window gives the best fit.

    `length` cuts it short or pads it with zeros. The windows must leave no element uncovered.
    """

def layer_norm(data: ArrayLike, gamma: ArrayLike | None = None, beta: ArrayLike | None = None, axis: int = -1, eps: float = 1e-05, output_mean_var: bool = False) -> Any:
    r"""Gives each lane along `axis` a mean of 0 and a variance of 1, then multiplies it by `gamma` and
    adds `beta`. `output_mean_var` adds the mean and the standard deviation, as constants.
    """

def leaky_relu(data: ArrayLike, gamma: ArrayLike | None = None, act_type: Literal["leaky", "prelu", "rrelu", "elu", "selu", "gelu"] = 'leaky', slope: float = 0.25, lower_bound: float = 0.125, upper_bound: float = 0.334, out: ArrayLike | None = None) -> ndarray:
    r"""A `relu` that lets something of the negative elements through, as `act_type` says.
    """

def log_softmax(data: ArrayLike, axis: int = -1, length: ArrayLike | None = None, temperature: float | None = None, use_length: bool | None = None, dtype: DTypeLike | None = None) -> ndarray:
    r"""The logarithm of `softmax`, which is accurate where that would underflow.

    `length` has the shape of the other axes, and says how many elements of each lane take
    part, unless `use_length` is false. The data is first divided by `temperature`.
    """

def logsumexp(data: ArrayLike, axis: int | Sequence[int] | None = None, keepdims: bool = False) -> ndarray:
    r"""The logarithm of the sum of `exp(x)` over some axes, or all, without overflow on the way.
    """

def masked_log_softmax(data: ArrayLike, mask: ArrayLike, axis: int = -1, temperature: float = 1.0, normalize: bool = True) -> ndarray:
    r"""`log_softmax` of the elements where `mask` is not zero. The others get minus infinity.

    The mask broadcasts to the data, which is first divided by `temperature`. The result is
    computed without overflow even where `normalize` does not ask for that.
    """

def masked_softmax(data: ArrayLike, mask: ArrayLike, axis: int = -1, temperature: float = 1.0, normalize: bool = True) -> ndarray:
    r"""`softmax` of the elements where `mask` is not zero. The others get 0.

    The mask broadcasts to the data, which is first divided by `temperature`. The result is
    computed without overflow even where `normalize` does not ask for that.
    """

def multibox_detection(cls_prob: ArrayLike, loc_pred: ArrayLike, anchor: ArrayLike, clip: bool = True, threshold: float = 0.01, background_id: int = 0, nms_threshold: float = 0.5, force_suppress: bool = False, variances: Sequence[float] = [0.1, 0.1, 0.2, 0.2], nms_topk: int = -1) -> ndarray:
    r"""A detector's output as rows of a class, its probability and a box: shape `(batch, anchors, 6)`.

    `cls_prob` has shape `(batch, classes, anchors)`, and `loc_pred` has the offsets that
    `multibox_target` asks for. Each anchor takes its likeliest class, counted without
    `background_id`, and `clip` confines its box to the unit square. Anchors whose probability is
    below `threshold` come last, as rows of -1.

    If `nms_threshold` is above 0 and at most 1, the others are ordered by probability. Those after
    the first `nms_topk`, if that is above 0, get class -1. So do those that overlap an earlier
    survivor by `nms_threshold` or more, if the two are of one class or `force_suppress` is set.
    """

def multibox_prior(data: ArrayLike, sizes: Sequence[float] = [1.0], ratios: Sequence[float] = [1.0], clip: bool = False, steps: Sequence[float] = [-1.0, -1.0], offsets: Sequence[float] = [0.5, 0.5]) -> ndarray:
    r"""Anchor boxes around each pixel of images of shape `(batch, channels, height, width)`.

    A pixel has a box for each of `sizes` with the first of `ratios`, and then one for each further
    ratio of width to height with the first size. Its centre is its row and column plus `offsets`,
    times `steps`, which unless they are above 0 spread the pixels over the unit square. `clip`
    confines the boxes to that square. The result has shape `(1, boxes, 4)`.
    """

def multibox_target(anchor: ArrayLike, label: ArrayLike, cls_pred: ArrayLike, overlap_threshold: float = 0.5, ignore_label: float = -1.0, negative_mining_ratio: float = -1.0, negative_mining_thresh: float = 0.5, minimum_negative_samples: int = 0, variances: Sequence[float] = [0.1, 0.1, 0.2, 0.2]) -> tuple[ndarray, ndarray, ndarray]:
    r"""What a detector should predict: the offsets of boxes, a mask for those, and classes.

    `anchor` has shape `(1, anchors, 4)` and `cls_pred` has shape `(batch, classes, anchors)`, with
    the background as class 0. `label` has a row for each object of each image: its class, counted
    without the background, and its box. The first class of -1 ends an image's rows, and any other
    that `cls_pred` lacks is an error.

    Objects and anchors are paired greedily by overlap, and each anchor that is left takes the
    object that it overlaps most, if that is by more than an `overlap_threshold` above 0. Such an
    anchor gets its object's class plus 1, ones in the mask, and offsets of its centre and of the
    logarithms of its sides, divided by `variances`. The others get class 0. If
    `negative_mining_ratio` is above 0, only that many for each anchor with an object do, or
    `minimum_negative_samples`: those least predicted as background, among the ones whose overlaps
    are below `negative_mining_thresh`. The rest, and all in an image without objects, get
    `ignore_label`. The shapes are `(batch, 4 * anchors)`, twice, and `(batch, anchors)`.
    """

def nag_mom_update(weight: ArrayLike, grad: ArrayLike, mom: ndarray, lr: ArrayLike, momentum: float = 0.0, wd: ArrayLike = 0.0, rescale_grad: ArrayLike = 1.0, clip_gradient: float = -1.0, lazy_update: bool = True, out: ArrayLike | None = None) -> ndarray:
    r"""Nesterov's descent: as `sgd_mom_update`, but the step is what `mom` would next become.

    It changes the states, and gives the new weight in `out`, which may be `weight` itself.
    `g` is the gradient times `rescale_grad`, and `clip` limits it to `clip_gradient` unless
    that is negative. For a row-sparse gradient `lazy_update` leaves other rows as they are.
    """

def normalize(data: ArrayLike, p: float = 2.0, axis: int | Sequence[int] | None = 1, eps: float = 1e-12) -> ndarray:
    r"""Divides by the `p`-norm over some axes, or by `eps` where the norm is less than that.
    """

def num_gpus() -> int:
    r"""The number of NVIDIA GPUs that can be used: 0 without a driver.
    """

def one_hot(data: ArrayLike, depth: int, on_value: complex = 1.0, off_value: complex = 0.0, dtype: DTypeLike = 'float32') -> ndarray:
    r"""For each label, a new last axis of `depth` elements with `on_value` at the label's position.
    A label that is negative, or not below `depth`, is an error.
    """

def pick(data: ArrayLike, index: ArrayLike, axis: int | None = -1, mode: Literal["raise", "wrap", "clip"] = 'raise', keepdims: bool = False) -> ndarray:
    r"""From each lane along an axis, the element that `index` names.

    `index` has the shape of the other axes. One that is negative or too large is an error unless
    `mode` says otherwise. `keepdims` leaves the axis in the result, with extent 1.
    """

def pooling(data: ArrayLike, kernel: int | Sequence[int] | None = None, pool_type: Literal["max", "avg", "sum", "lp"] = 'max', global_pool: bool = False, cudnn_off: bool = False, pooling_convention: Literal["valid", "full", "same"] = 'valid', stride: int | Sequence[int] | None = None, pad: int | Sequence[int] | None = None, p_value: int | None = None, count_include_pad: bool | None = None, layout: Literal["NCW", "NCHW", "NCDHW", "NWC", "NHWC", "NDHWC"] | None = None) -> ndarray:
    r"""Combines the elements in each window of `kernel` positions, channel by channel.

    `data`, `layout`, `stride` and `pad` are as for `convolution`(super::convolution), so the
    stride is 1 unless it is given. With `global_pool` the one window is the whole image, whatever
    the other arguments say. Padding is never the maximum, and counts towards a mean unless
    `count_include_pad` is false. `p_value` is the power for `"lp"`. `cudnn_off` is a hint, which
    never changes what is computed.

    The gradient of a maximum goes to the first element that attains it. A window that lies wholly
    outside the image has the maximum minus infinity, and otherwise gives 0.
    """

def relu(data: ArrayLike, out: ArrayLike | None = None) -> ndarray:
    r"""The positive part of each element. The gradient at 0 is 0.
    """

def reshape_like(lhs: ArrayLike, rhs: ArrayLike, lhs_begin: int | None = None, lhs_end: int | None = None, rhs_begin: int | None = None, rhs_end: int | None = None) -> ndarray:
    r"""`lhs` with its axes from `lhs_begin` to `lhs_end` replaced by those of `rhs` from `rhs_begin` to
    `rhs_end`. Negative bounds count from the end, and by default all axes are meant.
    """

def rmsprop_update(weight: ArrayLike, grad: ArrayLike, n: ndarray, lr: ArrayLike, gamma1: float = 0.95, epsilon: float = 1e-08, clip_weights: float = -1.0, wd: ArrayLike = 0.0, rescale_grad: ArrayLike = 1.0, clip_gradient: float = -1.0, lazy_update: bool = True, out: ArrayLike | None = None) -> ndarray:
    r"""RMSProp, on `clip(g + wd * weight)`: the step is `lr` times that over `√(n + epsilon)`, where
    `n` averages its square. The weight is limited to `clip_weights` unless that is negative.

    It changes the states, and gives the new weight in `out`, which may be `weight` itself.
    `g` is the gradient times `rescale_grad`, and `clip` limits it to `clip_gradient` unless
    that is negative. For a row-sparse gradient `lazy_update` leaves other rows as they are.
    """

def rmspropalex_update(weight: ArrayLike, grad: ArrayLike, n: ndarray, g: ndarray, delta: ndarray, lr: ArrayLike, gamma1: float = 0.95, gamma2: float = 0.9, epsilon: float = 1e-08, clip_weights: float = -1.0, wd: ArrayLike = 0.0, rescale_grad: ArrayLike = 1.0, clip_gradient: float = -1.0, lazy_update: bool = True, out: ArrayLike | None = None) -> ndarray:
    r"""Graves's RMSProp: as `rmsprop_update`, but `n` is centred by the average `g`, and the step
    `delta` has a momentum of `gamma2`.

    It changes the states, and gives the new weight in `out`, which may be `weight` itself.
    `g` is the gradient times `rescale_grad`, and `clip` limits it to `clip_gradient` unless
    that is negative. For a row-sparse gradient `lazy_update` leaves other rows as they are.
    """

def rnn(data: ArrayLike, parameters: ArrayLike, state: ArrayLike, state_cell: ArrayLike | None = None, sequence_length: ArrayLike | None = None, mode: Literal["rnn_relu", "rnn_tanh", "lstm", "gru"] | None = None, state_size: int | None = None, num_layers: int | None = None, bidirectional: bool = False, state_outputs: bool = False, p: float = 0.0, use_sequence_length: bool | None = None, projection_size: int | None = None, lstm_state_clip_min: float | None = None, lstm_state_clip_max: float | None = None, lstm_state_clip_nan: bool = False) -> Any:
    r"""Runs recurrent layers over `data` of shape `(steps, batch, features)`.

    `state`, and `state_cell` for an LSTM, have shape `(layers * directions, batch, size)`.
    `parameters` is one vector: for each layer and direction the weights of the input, of the state
    and of any projection, and then in the same order the biases of the input and of the state.
    `state_size`, `num_layers` and `projection_size` follow from the states, and are checked if given.

    It gives the last layer's outputs, and with `state_outputs` the final states too. Each sequence
    stops at its `sequence_length`, past which its outputs are zero. `p` is the dropout between
    layers. The bounds clip an LSTM's cell, whose NaN becomes the lower one with `lstm_state_clip_nan`.
    """

def roi_pooling(data: ArrayLike, rois: ArrayLike, pooled_size: int | Sequence[int], spatial_scale: float) -> ndarray:
    r"""The maxima over a grid of `pooled_size` bins in each region of interest.

    `data` has shape `(batch, channels, height, width)`. Each row of `rois` is the index of an image
    and then a region's left, top, right and bottom pixel, which are multiplied by `spatial_scale`
    and rounded. The result has shape `(regions, channels, pooled_size..)`, and is 0 in a bin that
    lies outside the image. An index out of range is an error. The regions get no gradient.
    """

def scatter_nd(data: ArrayLike, indices: ArrayLike, shape: int | Sequence[int]) -> ndarray:
    r"""Zeros of `shape`, with `data` where `gather_nd` reads. Of repeated indices the last wins.
    """

def sequence_mask(data: ArrayLike, sequence_length: ArrayLike | None = None, use_sequence_length: bool | None = None, value: complex = 0.0, axis: int = 0) -> ndarray:
    r"""A copy of a batch of sequences with `value` at every step past each one's length.

    Steps run along `axis`, which is 0 or 1, and the batch along the other of the two. Nothing is
    masked without `sequence_length`, or if `use_sequence_length` is false.
    """

def sgd_mom_update(weight: ArrayLike, grad: ArrayLike, mom: ndarray, lr: ArrayLike, momentum: float = 0.0, wd: ArrayLike = 0.0, rescale_grad: ArrayLike = 1.0, clip_gradient: float = -1.0, lazy_update: bool = True, out: ArrayLike | None = None) -> ndarray:
    r"""Descent with momentum: `mom = momentum * mom - lr * (clip(g) + wd * weight)` is added.

    It changes the states, and gives the new weight in `out`, which may be `weight` itself.
    `g` is the gradient times `rescale_grad`, and `clip` limits it to `clip_gradient` unless
    that is negative. For a row-sparse gradient `lazy_update` leaves other rows as they are.
    """

def sgd_update(weight: ArrayLike, grad: ArrayLike, lr: ArrayLike, wd: ArrayLike = 0.0, rescale_grad: ArrayLike = 1.0, clip_gradient: float = -1.0, lazy_update: bool = True, out: ArrayLike | None = None) -> ndarray:
    r"""Gradient descent: `weight - lr * (clip(g) + wd * weight)`.

    It changes the states, and gives the new weight in `out`, which may be `weight` itself.
    `g` is the gradient times `rescale_grad`, and `clip` limits it to `clip_gradient` unless
    that is negative. For a row-sparse gradient `lazy_update` leaves other rows as they are.
    """

def shape_array(data: ArrayLike) -> ndarray:
    r"""The extents of an array, as an `int64` vector.
    """

def sigmoid(data: ArrayLike, out: ArrayLike | None = None) -> ndarray:
    r"""`1 / (1 + exp(-x))` of each element.
    """

def smooth_l1(data: ArrayLike, scalar: float = 1.0, out: ArrayLike | None = None) -> ndarray:
    r"""`(scalar * x)² / 2` within `1 / scalar²` of zero, and beyond that the lines that continue it.
    """

def softmax(data: ArrayLike, axis: int = -1, length: ArrayLike | None = None, temperature: float | None = None, use_length: bool | None = None, dtype: DTypeLike | None = None) -> ndarray:
    r"""`exp(x)` over its sum along an axis. It is finite however large the elements are.

    `length` has the shape of the other axes, and says how many elements of each lane take
    part, unless `use_length` is false. The data is first divided by `temperature`.
    """

def stft(input: ArrayLike, n_fft: int, hop_length: int | None = None, win_length: int | None = None, window: ArrayLike | None = None, center: bool = True, pad_mode: Literal["reflect", "constant", "replicate", "circular"] = 'reflect', normalized: bool = False, onesided: bool | None = None, return_complex: bool | None = None) -> ndarray:
    r"""The spectra of frames of `n_fft` elements that start `hop_length` apart along the last axis,
    with shape `(.., frequencies, frames)`.

    Each frame is multiplied by `window`, which has `win_length` elements and lies in its middle.
    With `center` the signal is first extended by half a frame at both ends. `normalized` divides by
    `sqrt(n_fft)`. `onesided` leaves out negative frequencies, which is the default for real input.
    Without `return_complex`, the two parts lie along a further axis.
    """

def topk(data: ArrayLike, axis: int | None = -1, k: int = 1, ret_typ: Literal["indices", "value", "mask", "both"] = 'indices', is_ascend: bool = False, dtype: DTypeLike = 'int64') -> Any:
    r"""The `k` greatest elements along an axis, or with `is_ascend` the least, in order.

    NaN is greatest, and of equal elements the first is chosen. A `k` below 1 means all. Positions
    have `dtype`.
    """

def view_as_complex(input: ArrayLike) -> ndarray:
    r"""Complex numbers from the real and imaginary parts along a last axis of 2.

    The result is a view if the parts lie side by side and no transform follows them, and otherwise
    a read-only copy, so that no write is lost.
    """

def view_as_real(input: ArrayLike) -> ndarray:
    r"""A view of complex numbers as real ones, with the two parts along a new last axis.
    """

def waitall() -> None:
    r"""Waits for all work that has been queued on any device. The CPU queues none.
    """

def xlogy(x: ArrayLike, y: ArrayLike, out: ArrayLike | None = None) -> ndarray:
    r"""`x * log(y)`, but 0 where `x` is 0, unless `y` is NaN.
    """

current_context = current_device
