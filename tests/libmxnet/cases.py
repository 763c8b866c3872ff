"""Calls whose results on MXNet 1.9.1 are kept in expected.jsonl.

After a change run `python -m libmxnet.record PATH/TO/MXNET/libmxnet.so` in tests/.
"""

from typing import NamedTuple

import numpy as np


class Case(NamedTuple):
    name: str
    inputs: tuple
    parameters: dict
    variables: int

    def __str__(self):
        inputs = [f"{array.dtype.name}{list(array.shape)}" for array in self.inputs]
        parameters = [f"{key}={value}" for key, value in self.parameters.items()]
        return " ".join([self.name, *inputs, *parameters])


CASES = []


def case(names, *inputs, variables=None, **parameters):
    """A case for each name. Gradients are taken for the first `variables` inputs, or for all."""
    count = len(inputs) if variables is None else variables
    CASES.extend(Case(name, inputs, parameters, count) for name in names.split())


def fixed(names, *inputs, **parameters):
    case(names, *inputs, variables=0, **parameters)


def f(*shape, seed=0):
    """Distinct floats between -2 and 2."""
    return np.random.RandomState(seed + len(shape)).uniform(-2, 2, shape).astype("float32")


def unit(*shape, seed=0):
    return np.abs(f(*shape, seed=seed)) * np.float32(0.4) + np.float32(0.1)


def floats(values):
    return np.array(values, "float32")


def ints(values):
    return np.array(values, "int32")


def with_prefixes(names, *prefixes):
    return " ".join(prefix + name for name in names.split() for prefix in prefixes)


def with_suffix(names, suffix):
    return " ".join(name + suffix for name in names.split())


V, W, P, Q, M, T = f(3), f(3, seed=5), unit(3), unit(3, seed=5), f(2, 3), f(2, 3, 2)
HALVES, TRUTHS = floats([-2.5, -1.5, -0.4, 0.5, 1.5, 2.7]), floats([0, 2, 0, -1])
IMAGES, LENGTHS = f(2, 2, 3, 4), floats([2, 1, 2])

# Functions of one element
SMOOTH = """arccos arcsin arcsinh arctan arctanh cbrt cos cosh degrees exp expm1 log log10 log1p
log2 negative radians reciprocal sin sinh sqrt square tan tanh"""
case(with_prefixes(SMOOTH, "", "_npi_") + " rsqrt rcbrt erf erfinv gamma gammaln", P)
case("arccosh _npi_arccosh", P + 1)
case("abs _npi_absolute relu sigmoid softsign hard_sigmoid _copy _contrib_div_sqrt_dim", V)
fixed(with_prefixes("ceil fix floor sign trunc", "", "_npi_") + " round rint", HALVES)
fixed("logical_not _npi_logical_not zeros_like ones_like shape_array size_array BlockGrad", TRUTHS)
fixed("_npi_rint _npi_around", V)
fixed(with_prefixes("isfinite isinf isnan isneginf isposinf", "_npi_"), floats([1, np.inf]))
fixed("_npi_nan_to_num", floats([1, np.inf]), posinf=9)
fixed("_npi_bitwise_not", ints([0, 5]))
case("smooth_l1", V, scalar=1.5)
case("clip", V, a_min=-1, a_max=0.5)
fixed("clip", ints([1, 5]), a_min=2.0, a_max=4.0)
case("Cast", V, dtype="float64")

# Functions of two
case("elemwise_add elemwise_sub elemwise_mul elemwise_div _maximum _minimum _hypot add_n", V, W)
case("_power _mod", P, Q)
case(with_prefixes("add sub mul div maximum minimum hypot", "broadcast_"), M, W)
case(with_prefixes("add subtract multiply true_divide arctan2 hypot", "_npi_"), M, W)
case("broadcast_power _npi_power", unit(2, 3), W)
fixed("broadcast_mod _npi_mod _npi_copysign _npi_ldexp", M, floats([1, -2, 3]))
TESTS = (
    "equal not_equal greater greater_equal lesser lesser_equal logical_and logical_or logical_xor"
)
NUMPY_TESTS = with_prefixes("equal not_equal greater greater_equal less less_equal", "_npi_")
fixed(with_prefixes(TESTS, "_", "broadcast_") + " " + NUMPY_TESTS, TRUTHS, floats([0, 1, 3, 0]))
fixed(with_suffix(with_prefixes(TESTS, "_") + " " + NUMPY_TESTS, "_scalar"), TRUTHS, scalar=2.0)
BITS = with_prefixes("bitwise_and bitwise_or bitwise_xor lcm", "_npi_")
fixed(BITS + " elemwise_div", ints([6, -9]), ints([4, 2]))
WITH_NUMBER = with_prefixes(
    "plus minus rminus mul div rdiv power rpower maximum minimum hypot", "_"
)
WITH_NUMBER += " " + with_prefixes("add subtract multiply true_divide power", "_npi_")
WITH_NUMBER += " " + with_prefixes("subtract true_divide power", "_npi_r")
case(with_suffix(WITH_NUMBER, "_scalar"), P, scalar=0.4, is_int=False)
STEPPED = "_mod _rmod " + with_prefixes("mod arctan2 copysign ldexp", "_npi_", "_npi_r")
fixed(with_suffix(STEPPED, "_scalar"), floats([3, -2]), scalar=2.0)
fixed(
    with_suffix(BITS + " _plus _div _npi_multiply _npi_true_divide", "_scalar"),
    ints([7, -7]),
    scalar=2.0,
)
fixed("_npi_add _npi_true_divide", ints([1, 2, 3]), V)

# Reductions and sorting
REDUCTIONS = "sum mean prod nansum nanprod max min"
case(REDUCTIONS + " norm", M)
case(REDUCTIONS, T, axis=1, exclude=True, keepdims=True)
case("_np_sum _np_prod _np_max _np_min _npi_mean sum", T, axis=(0, 2), keepdims=True)
fixed("_npi_std _npi_var", M, axis=(1,), ddof=1)
fixed("_npi_mean", ints([1, 2]))
fixed("_np_all _np_any", TRUTHS > 0)
case("norm", M, ord=1, axis=1)
fixed("_npi_norm", M, flag=-2, keepdims=True)
for flag in [-1, 0, 1, 2]:
    fixed("_npi_norm", M, ord=2.0, axis=(0, 1), flag=flag)
fixed("_npi_norm", M, ord=1.0, axis=(1,))
fixed("moments", T, axes=(0, 2))
case("_np_cumsum _npi_diff", M, axis=1)
fixed("argmax argmin _npi_argmax _npi_argmin", M, axis=0)
fixed("argmax", V)
fixed("dot", V, W)
fixed("argmax_channel _npi_argmax argsort sort topk", M)
fixed("argsort sort", M, axis=0, is_ascend=False)
fixed("topk", M, k=2, ret_typ="both")
fixed("_npi_unique", TRUTHS, return_counts=True)

# New arrays
fixed("_zeros _ones _npi_zeros _npi_ones", shape="(2)", dtype="int32", ctx="cpu(0)")
fixed("_full", shape=(2,), value=2.5)
fixed("_npi_full_like", V, fill_value=3)
fixed("_eye _npi_eye", N=2, M=3, k=1)
fixed("_eye", N=2)
fixed("_arange", start=1.0, stop=3.0, step=0.5, repeat=2)
fixed("_npi_arange", start=0.0, stop=5.0, step=2.0, dtype="int32")
fixed("_linspace _npi_logspace", start=0.0, stop=1.0, num=3, endpoint=False)
fixed("_npi_indices", dimensions=(2, 1))
fixed("_npi_blackman _npi_hamming _npi_hanning", M=4)
fixed("_contrib_arange_like", M, axis=1, start=2)

# Shapes
for shape in [(0, -1), (-2, 1), (-3, 2), (0, -4, 1, -1, 0), (-1, 0)]:
    fixed("Reshape", T, shape=shape)
fixed("Reshape", T, shape=(-1, 0), reverse=True)
fixed("Reshape", T, target_shape=(0, 3))
for shape in [(-2, -1), (-5, -2), (-6, 1, -1, -4), (-1, 4)]:
    fixed("_npx_reshape", T, newshape=shape)
fixed("_npx_reshape", f(2, 1, 3), newshape=(-2, -3, -1))
case("_np_reshape", M, newshape=(-1, 2))
case("reshape_like", M, f(3, 2), variables=1)
case("Flatten transpose _np_transpose", T)
case("transpose _np_transpose", T, axes=(0, 2, 1))
case("SwapAxis", T, dim1=0, dim2=1)
case("_np_moveaxis", T, source=0, destination=2)
case("expand_dims reverse _npi_flip", M, axis=1)
case("squeeze _np_squeeze", f(1, 3, 1))
fixed("_npi_rot90", M, k=1, axes=(0, 1))
case("_np_roll", M, shift=1, axis=1)
case("tile", V, reps=(2, 1))
case("repeat", M, repeats=2, axis=0)
case("broadcast_to", f(1, 3), shape=(2, 0))
case("_npi_broadcast_to", V, shape=(2, 3))
case("broadcast_axis", f(1, 3), axis=0, size=2)
case("broadcast_like", f(1, 3), M, variables=1)
case("Concat", M, M * 2, num_args=2)
case("Concat _rnn_param_concat", V, W, dim=0, num_args=2)
case("_npi_concatenate stack", M, M * 2, axis=1, num_args=2)
case(with_prefixes("column_stack dstack hstack vstack", "_npi_"), V, W, num_args=2)
fixed("SliceChannel", M, num_outputs=3, squeeze_axis=True)
fixed("_split_v2", M, indices=(0, 2), axis=1)
fixed("_split_v2", M, indices=(), sections=2, axis=0)
for mode in ["constant", "edge", "reflect"]:
    case("Pad", f(1, 1, 2, 3), mode=mode, pad_width=(0, 0, 0, 0, 1, 0, 0, 2))
fixed("_npi_pad", M, pad_width=((1, 0), (0, 1)), mode="constant", constant_value=7)
fixed("depth_to_space space_to_depth", f(1, 4, 2, 2), block_size=2)
case("diag _np_diag _np_diagflat", V, k=1)
case("diag _npi_tril", M, k=1)
case("_np_diagonal _np_trace", M, offset=1)

# Indexing
case("slice", T, begin=(None, 2), end=(1, None), step=(1, -1))
case("slice_axis", M, axis=1, begin=1, end=None)
case("slice_like", M, f(1, 2), variables=1, axes=(1,))
fixed("_slice_assign", M, f(1, 2), begin=(0, 1), end=(1, 3))
fixed("_slice_assign_scalar", M, begin=(1,), end=(2,), scalar=9)
case("take", M, floats([1, 5]), variables=1)
case("take", M, floats([[-1], [4]]), variables=1, axis=1, mode="wrap")
case("pick", M, floats([2, 0]), variables=1, keepdims=True)
fixed("batch_take", M, ints([2, 0]))
fixed("one_hot", floats([2, 0]), depth=3, on_value=5, off_value=-1, dtype="int32")
case("gather_nd", M, floats([[1, 0], [2, 2]]), variables=1)
case("scatter_nd", V, floats([[1, 0, 1], [2, 2, 0]]), variables=1, shape=(2, 3))
fixed("_contrib_boolean_mask", M, ints([0, 1]))
fixed("_npx_nonzero", TRUTHS)
fixed("_npx_nonzero", floats(1))
fixed("where", floats([0, 1]), M, M * 2)
fixed("where _npi_where", floats([0, 1, 0]), V, W)
fixed("_npi_where_lscalar _npi_where_rscalar", floats([0, 1, 0]), V, scalar=7)
fixed("_npi_where_scalar2", TRUTHS, x=1.5, y=2)
SEQUENCES = "SequenceMask SequenceLast SequenceReverse"
case(SEQUENCES, T, LENGTHS, variables=1, use_sequence_length=True)
case("SequenceMask SequenceLast", T, LENGTHS[:2], variables=1, use_sequence_length=True, axis=1)
fixed("SequenceLast SequenceReverse", T)

# Linear algebra
S = floats([[2, 0.5], [0.5, 1]])
L = np.tril(S)
case("dot _np_dot _npi_matmul _linalg_gemm2", M, f(3, 2))
case("dot", T, f(2, 2), transpose_a=True)
case("dot", M, T.reshape(2, 2, 3), transpose_b=True)
case("batch_dot", T, T * 2, transpose_a=True)
case("_npi_tensordot_int_axes", M, V, axes=1)
case("_npi_tensordot", M, T, a_axes_summed=(1,), b_axes_summed=(1,))
case("_npi_einsum", M, V, subscripts="ij,j->i", num_args=2)
case("_linalg_inverse _linalg_det _linalg_extractdiag _linalg_sumlogdiag _linalg_syrk", S)
fixed("_linalg_slogdet _linalg_potrf", S)
fixed("_linalg_potri", L)
case("_npi_solve", S, M)
case("_linalg_gemm", M, M * 2, S, transpose_b=True, alpha=2, beta=3)
fixed("_linalg_trmm _linalg_trsm", L, M, alpha=2)
fixed("_linalg_trmm _linalg_trsm", L, f(3, 2), rightside=True, transpose=True)

# Layers
C2 = (unit(2), f(2))
case("FullyConnected", T, f(2, 6), f(2), num_hidden=2)
case("FullyConnected", T, f(3, 2), num_hidden=3, no_bias=True, flatten=False)
WINDOW = {"kernel": (2, 2), "stride": (2, 1), "pad": (1, 0)}
case("Convolution", IMAGES, f(2, 1, 2, 2), f(2), num_filter=2, num_group=2, **WINDOW)
case("Deconvolution", f(1, 2, 2, 2), f(2, 1, 2, 2), num_filter=1, adj=(1, 0), **WINDOW)
for kind in ["max", "avg", "sum"]:
    case("Pooling", f(1, 1, 3, 4), pool_type=kind, **WINDOW)
case("Pooling", f(1, 1, 3, 4), kernel=(2, 2), stride=(2, 2), pooling_convention="full")
case("Pooling", unit(1, 2, 3), pool_type="lp", p_value=2, global_pool=True)
for kind in ["relu", "sigmoid", "tanh", "softrelu", "softsign"]:
    case("Activation", V, act_type=kind)
for kind in ["leaky", "elu", "gelu"]:
    case("LeakyReLU", V, act_type=kind)
fixed("LeakyReLU", V, act_type="selu")  # MXNet's gradient is wrong below 0.
case("LeakyReLU", M, P, act_type="prelu")
case("Dropout", V, p=0)
fixed("Embedding", floats([[1], [0]]), M, input_dim=2, output_dim=3)
case("BatchNorm", f(3, 2, 2), *C2, f(2), unit(2), variables=3, fix_gamma=False, momentum=0.8)
fixed("BatchNorm", f(3, 2, 2), *C2, f(2), unit(2), use_global_stats=True, fix_gamma=False)
case("LayerNorm", M, P, V)
case("InstanceNorm", f(1, 2, 3), *C2)
case("GroupNorm", f(1, 4, 2), *C2, num_groups=2)
for mode in ["instance", "channel", "spatial"]:
    case("L2Normalization", T, mode=mode)
case("LRN", f(1, 4, 1, 2), nsize=3, alpha=0.5)
for mode, gates in [("rnn_tanh", 1), ("gru", 3), ("lstm", 4)]:
    states = [f(1, 3, 1)] * (2 if mode == "lstm" else 1)
    sizes = {"state_size": 1, "num_layers": 1, "state_outputs": True}
    fixed("RNN", T, f(5 * gates), *states, mode=mode, **sizes)
case("softmax log_softmax softmin SoftmaxActivation", M)
fixed("softmax log_softmax _np_squeeze", floats(3), axis=0)
case("softmax", M, axis=0, temperature=2)
case("softmax", M, ints([2, 3]), variables=1, use_length=True)
case("UpSampling", f(1, 1, 1, 2), scale=2, sample_type="nearest", num_args=1)
BILINEAR = {"scale": 2, "sample_type": "bilinear", "num_filter": 1, "num_args": 2}
fixed("UpSampling", f(1, 1, 1, 2), f(1, 1, 4, 4), **BILINEAR)

# Output layers
LABELS = floats([2, 0])
case("SoftmaxOutput softmax_cross_entropy", M, LABELS, variables=1)
case("SoftmaxOutput", M, unit(2, 3), variables=1, grad_scale=2)
case("SoftmaxOutput", M, LABELS, variables=1, normalization="batch", smooth_alpha=0.1)
for normalization in ["null", "batch", "valid"]:
    options = {"normalization": normalization, "use_ignore": True, "variables": 1}
    case("SoftmaxOutput", T, floats([[2, -1], [0, 1]]), multi_output=True, **options)
    case("SoftmaxOutput", T, floats([[1, -1, 0], [0, 1, 1]]), preserve_shape=True, **options)
    case("MakeLoss", M, normalization=normalization, grad_scale=2)
case(with_suffix("Linear Logistic MAE", "RegressionOutput"), M, unit(2, 3), variables=1)
case("make_loss", V)

# Optimizers
STEP = {"lr": 0.1, "wd": 0.01, "rescale_grad": 0.5, "clip_gradient": 0.6}
fixed("sgd_update", V, W, **STEP)
fixed("sgd_mom_update nag_mom_update", V, W, P, momentum=0.9, **STEP)
fixed("rmsprop_update", V, W, P, **STEP)
fixed("adam_update", V, W, P, Q, **STEP)
fixed("rmspropalex_update", V, W, P + 1, Q, V * 2, **STEP)
# With any other factor MXNet writes over the gradient.
fixed("_adamw_update", V, W, P, Q, floats([1]), lr=0.1, wd=0.01, eta=0.9)

# Images and detection
# MXNet's flip loses the middle of an odd width.
PICTURE = np.arange(24, dtype="uint8").reshape(2, 4, 3) * np.uint8(9)
fixed("_image_to_tensor _image_flip_left_right _image_flip_top_bottom", PICTURE)
fixed("_image_normalize", f(3, 1, 2), mean=(0.1, 0.2, 0.3), std=(1, 2, 4))
fixed("_image_crop", PICTURE, x=1, y=0, width=2, height=1)
fixed("_image_resize", f(2, 2, 3), size=(4, 2))
fixed("_image_adjust_lighting", f(1, 2, 3), alpha=(0.1, 0.2, 0.3))
fixed("_image_random_brightness", f(1, 2, 3), min_factor=0.5, max_factor=0.5)
ANCHORS = floats([[[0, 0, 0.5, 0.5], [0.1, 0, 0.6, 0.5], [0.5, 0.5, 1, 1]]])
fixed("_contrib_MultiBoxPrior", f(1, 1, 1, 2), sizes="[0.5, 0.2]", ratios="[1.0, 2.0]")
fixed("_contrib_MultiBoxTarget", ANCHORS, floats([[[1, 0, 0.1, 0.5, 0.5]]]), unit(1, 3, 3))
fixed("_contrib_MultiBoxDetection", unit(1, 2, 3), f(1, 12), ANCHORS, nms_threshold=0.99)
fixed("_contrib_box_iou", ANCHORS[0], ANCHORS[0, :2])
fixed("_contrib_box_nms", np.concatenate([unit(1, 3, 2), ANCHORS], 2))
fixed("ROIPooling", IMAGES, floats([[1, 0, 0, 3, 2]]), pooled_size=(2, 2), spatial_scale=1)
