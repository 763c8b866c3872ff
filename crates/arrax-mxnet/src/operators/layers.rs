//! The layers of neural networks.

use arrax::{Array, Result, npx, stride_tricks::sliding_window_view, table::IntoValue};
use arrax_base::{Tuple, ensure};

use super::{Call, Operator, call::only, elementwise::floating, forward, single};

const SOFTMAX: &str = "axis=-1, temperature=None, dtype=None, use_length=False";
const BATCH_NORM: &str = "(data, gamma, beta, mut moving_mean, mut moving_var; eps=0.001, \
                          momentum=0.9, fix_gamma=True, use_global_stats=False, \
                          output_mean_var=False, axis=1, cudnn_off=False, min_calib_range=None, \
                          max_calib_range=None)";
const TUNING: &str = "cudnn_tune=None, cudnn_off=False, layout=None";

pub fn rows() -> Vec<Operator> {
    let with_statistics = |c: &Call<'_>| Ok(if c.get("output_mean_var")? { 3 } else { 1 });
    vec![
        forward(
            "FullyConnected|_npx_fully_connected(data, weight, bias if not no_bias; num_hidden, \
             no_bias=False, flatten=True)",
            "npx.fully_connected",
        ),
        forward(
            &format!(
                "Convolution|_npx_convolution|Convolution_v1(data, weight, bias if not no_bias; \
                 kernel, stride=(), dilate=(), pad=(), num_filter, num_group=1, workspace=1024, \
                 no_bias=False, {TUNING})"
            ),
            "npx.convolution",
        ),
        forward(
            &format!(
                "Deconvolution|_npx_deconvolution(data, weight, bias if not no_bias; kernel, \
                 stride=(), dilate=(), pad=(), adj=(), target_shape=(), num_filter, num_group=1, \
                 workspace=512, no_bias=True, {TUNING})"
            ),
            "npx.deconvolution",
        ),
        forward(
            "Pooling|_npx_pooling|Pooling_v1(data; kernel=(), pool_type=max, global_pool=False, \
             cudnn_off=False, pooling_convention=valid, stride=(), pad=(), p_value=None, \
             count_include_pad=None, layout=None)",
            "npx.pooling",
        ),
        forward("Activation|_npx_activation(data; act_type)", "npx.activation"),
        forward(
            "LeakyReLU|_npx_leaky_relu(data, gamma if act_type=prelu; act_type=leaky, slope=0.25, \
             lower_bound=0.125, upper_bound=0.334)",
            "npx.leaky_relu",
        ),
        forward(
            "Dropout|_npx_dropout(data; p=0.5, mode=training, axes=(), cudnn_off=False)",
            "npx.dropout",
        ),
        forward(
            "Embedding|_npx_embedding(data, weight; input_dim, output_dim, dtype=None, \
             sparse_grad=False)",
            "npx.embedding",
        ),
        forward(
            &format!("BatchNorm|_npx_batch_norm|BatchNorm_v1|CuDNNBatchNorm{BATCH_NORM}"),
            "npx.batch_norm",
        )
        .giving(with_statistics),
        single(&format!("_contrib_BatchNormWithReLU{BATCH_NORM}"), |c| {
            npx::relu(&c.forward("npx.batch_norm", &[])?)
        }),
        forward(
            "LayerNorm|_npx_layer_norm(data, gamma, beta; axis=-1, eps=1e-5, \
             output_mean_var=False)",
            "npx.layer_norm",
        )
        .giving(with_statistics),
        forward(
            "GroupNorm|_npx_group_norm(data, gamma, beta; num_groups=1, eps=1e-5, \
             output_mean_var=False)",
            "npx.group_norm",
        )
        .giving(with_statistics),
        forward(
            "InstanceNorm|_npx_instance_norm(data, gamma, beta; eps=0.001)",
            "npx.instance_norm",
        ),
        single("L2Normalization(data; eps=1e-10, mode=instance)", l2_normalization),
        single("LRN(data; alpha=0.0001, beta=0.75, knorm=2, nsize)", local_response),
        forward(
            "RNN|_npx_rnn(data, parameters, state, state_cell if mode=lstm, sequence_length if \
             use_sequence_length; state_size, num_layers, bidirectional=False, mode, p=0, \
             state_outputs=False, projection_size=None, lstm_state_clip_min=None, \
             lstm_state_clip_max=None, lstm_state_clip_nan=False, use_sequence_length=False)",
            "npx.rnn",
        )
        .giving(|c| match (c.get("state_outputs")?, c.text("mode")?) {
            (false, _) => Ok(1),
            (true, "lstm") => Ok(3),
            (true, _) => Ok(2),
        }),
        single(&format!("softmax|_npx_softmax(data, length if use_length; {SOFTMAX})"), |c| {
            softmax(c, "npx.softmax")
        }),
        single(&format!("log_softmax|_npx_log_softmax(data; {SOFTMAX})"), |c| {
            softmax(c, "npx.log_softmax")
        }),
        single(&format!("softmin(data; {SOFTMAX})"), |c| {
            c.with_inputs(&[arrax::negative(floating(&c[0])?)?]).forward("npx.softmax", &[])
        }),
        single("SoftmaxActivation(data; mode=instance)", |c| {
            match c.word("mode", &["instance", "channel"])? {
                "channel" => npx::softmax(&c[0], 1),
                _ => npx::softmax(&npx::batch_flatten(&c[0])?, 1)?.reshape(c[0].shape()),
            }
        }),
        single(
            "UpSampling(*data; scale, num_filter=0, sample_type, multi_input_mode=concat, \
             num_args=None, workspace=512)",
            upsampling,
        ),
    ]
}

/// An array without axes counts as one lane.
fn softmax(call: &Call<'_>, target: &str) -> Result<Array> {
    if call[0].ndim() > 0 {
        return call.forward(target, &[]);
    }
    let inputs = [&[call[0].reshape(1)?], &call.inputs[1..]].concat();
    call.with_inputs(&inputs).forward(target, &[])?.squeeze(0)
}

fn l2_normalization(call: &Call<'_>) -> Result<Array> {
    let data = floating(&call[0])?;
    let axes = match call.word("mode", &["instance", "channel", "spatial"])? {
        "instance" => 1..data.ndim(),
        "channel" => 1..2,
        _ => 2..data.ndim(),
    };
    let squares = arrax::square(&data)?.sum_with(axes.collect::<Vec<_>>()).keepdims(true).run()?;
    data / arrax::sqrt((squares + call.get::<f64>("eps")?)?)?
}

/// Divides by a power of the sum of squares over `nsize` neighbouring channels.
fn local_response(call: &Call<'_>) -> Result<Array> {
    let (data, size) = (floating(&call[0])?, call.get::<usize>("nsize")?);
    ensure!(size % 2 == 1, Value, "`nsize` must be odd, not {size}");
    let channels = data.shape()[data.axis(1)?];
    let squares = arrax::square(&data)?;
    let reach = (size / 2).min(channels);
    let mut widths = vec![vec![0, 0]; data.ndim()];
    widths[1] = vec![reach, reach];
    let padded = super::call::apply("np.pad", [squares.into_value(), widths.into_value()])?;
    let sums = sliding_window_view(&padded, 2 * reach + 1, 1)?.sum(-1)?;
    let scales =
        ((sums * (call.get::<f64>("alpha")? / size as f64))? + call.get::<f64>("knorm")?)?;
    data * arrax::power(scales, -call.get::<f64>("beta")?)?
}

fn upsampling(call: &Call<'_>) -> Result<Array> {
    let scale = call.get::<usize>("scale")?;
    ensure!(scale > 0, Value, "`scale` must be positive");
    let is_bilinear = call.word("sample_type", &["nearest", "bilinear"])? == "bilinear";
    let images = if is_bilinear { &call.inputs[..call.inputs.len().min(1)] } else { call.inputs };
    let shapes: Vec<_> = images.iter().map(|image| Tuple(image.shape()).to_string()).collect();
    let are_images = !images.is_empty() && images.iter().all(|image| image.ndim() == 4);
    ensure!(are_images, Value, "the data must have 4 axes, not shapes {shapes:?}");
    if is_bilinear {
        let extras = [
            ("stride", vec![scale; 2].into_value()),
            ("pad", vec![scale / 2; 2].into_value()),
            ("num_group", call[0].shape()[1].into_value()),
        ];
        let handled = ["scale", "num_filter", "sample_type", "multi_input_mode"];
        return only(call.forward_with("npx.deconvolution", &handled, &extras)?);
    }
    let height = call[0].shape()[2].saturating_mul(scale);
    let enlarged = images.iter().map(|image| {
        let factor = height / image.shape()[2].max(1);
        image.repeat(factor, 2)?.repeat(factor, 3)
    });
    let enlarged = enlarged.collect::<Result<Vec<_>>>()?;
    match (call.word("multi_input_mode", &["concat", "sum"])?, enlarged.len()) {
        (_, 1) => only(enlarged),
        ("sum", _) => arrax::stack(enlarged, 0)?.sum(0),
        _ => arrax::concatenate(enlarged, 1),
    }
}
