//! The optimizers' updates, which change their states.

use arrax::table::IntoValue;

use super::{Operator, forward, several};

const SCALING: &str = "wd=0, rescale_grad=1, clip_gradient=-1";
const ADAM: &str = "beta1=0.9, beta2=0.999, epsilon=1e-8";

pub fn rows() -> Vec<Operator> {
    let update = |name: &str, states: &str, before: &str, after: &str| {
        let signature = format!("{name}(weight, grad{states}; lr, {before}{SCALING}{after})");
        forward(&signature, &format!("npx.{}", name.trim_start_matches("_sparse_")))
    };
    let (lazy, clipped) = (", lazy_update=True", ", clip_weights=-1");
    vec![
        update("sgd_update", "", "", lazy),
        update("sgd_mom_update", ", mut mom", "momentum=0, ", lazy),
        update("nag_mom_update", ", mut mom", "momentum=0, ", ""),
        update("adam_update", ", mut mean, mut var", &format!("{ADAM}, "), lazy),
        update("_sparse_adagrad_update", ", mut history", "epsilon=1e-7, ", ""),
        update("rmsprop_update", ", mut n", "gamma1=0.95, epsilon=1e-8, ", clipped),
        update(
            "rmspropalex_update",
            ", mut n, mut g, mut delta",
            "gamma1=0.95, gamma2=0.9, epsilon=1e-8, ",
            clipped,
        ),
        several(
            &format!(
                "_adamw_update(weight, grad, mut mean, mut var, rescale_grad; lr, {ADAM}, wd=0, \
                 eta, clip_gradient=-1)"
            ),
            |c| {
                let rescale = c[4].reshape([0_usize; 0])?.into_value();
                let extras = [("rescale_grad", rescale), ("out", c.out.cloned().into_value())];
                c.with_inputs(&c.inputs[..4]).forward_with("npx.adamw_update", &[], &extras)
            },
        ),
    ]
}
