//! The optimizers' updates, each of which goes through its arrays once.

mod step;

use self::step::{Step, Terms};
use crate::{Array, Destination, Operand, Result, op, ops::elementwise::Term};

/// Defines updates from their states, their own parameters and a rule.
macro_rules! updates {
    ($(
        $(#[doc = $doc:literal])+
        fn $name:ident([$($state:ident),*], lr $(= $lr:literal)? $(, $parameter:ident = $default:expr)*)
        |$step:ident, $new:ident| $rule:block
    )+) => {$(
        $(#[doc = $doc])+
        ///
        /// It changes the states, and gives the new weight in `out`, which may be `weight` itself.
        /// `g` is the gradient times `rescale_grad`, and `clip` limits it to `clip_gradient` unless
        /// that is negative. For a row-sparse gradient `lazy_update` leaves other rows as they are.
        #[op]
        pub fn $name(
            weight: &Array,
            grad: &Array,
            $($state: Destination<'_>,)*
            $(#[default($lr)])? lr: Operand<'_>,
            $(#[option($default)] $parameter: f64,)*
            #[option(0.0)] wd: Operand<'_>,
            #[option(1.0)] rescale_grad: Operand<'_>,
            #[option(-1.0)] clip_gradient: f64,
            #[option(true)] lazy_update: bool,
            #[option] out: Option<&Array>,
        ) -> Result<Array> {
            let (lr, wd, rescale_grad) = (&lr, &wd, &rescale_grad);
            let step = Step { weight, grad, lr, wd, rescale_grad, clip_gradient, is_lazy: lazy_update, out };
            step.take([$($state),*], |$step, [$($state),*], $new| $rule)
        }
    )+};
}

updates! {
    /// Gradient descent: `weight - lr * (clip(g) + wd * weight)`.
    fn sgd_update([], lr) |step, new| {
        step.write(new, |t| descent(t) + t.weight())
    }

    /// Descent with momentum: `mom = momentum * mom - lr * (clip(g) + wd * weight)` is added.
    fn sgd_mom_update([mom], lr, momentum = 0.0) |step, new| {
        step.write(mom, |t| descent(t) + t.of(mom) * momentum)?;
        step.write(new, |t| t.weight() + t.of(mom))
    }

    /// Nesterov's descent: as [`sgd_mom_update`], but the step is what `mom` would next become.
    fn nag_mom_update([mom], lr, momentum = 0.0) |step, new| {
        step.write(mom, |t| descent(t) + t.of(mom) * momentum)?;
        step.write(new, |t| descent(t) + t.of(mom) * momentum + t.weight())
    }

    /// Adam, on `clip(g + wd * weight)`: `weight - lr * mean / (√var + epsilon)`. The caller corrects
    /// `lr` for the bias of the two averages.
    fn adam_update([mean, var], lr, beta1 = 0.9, beta2 = 0.999, epsilon = 1e-8) |step, new| {
        step.write(mean, |t| average(t.of(mean), penalised(t), beta1))?;
        step.write(var, |t| average(t.of(var), penalised(t).square(), beta2))?;
        step.write(new, |t| t.weight() - t.of(mean) / (t.of(var).sqrt() + epsilon) * t.lr())
    }

    /// Adam on `clip(g)`, with its decay apart: `weight - eta * (lr * mean / (√var + epsilon) + wd *
    /// weight)`.
    fn adamw_update([mean, var], lr, beta1 = 0.9, beta2 = 0.999, epsilon = 1e-8, eta = 1.0) |step, new| {
        step.write(mean, |t| average(t.of(mean), t.clipped(t.grad()), beta1))?;
        step.write(var, |t| average(t.of(var), t.clipped(t.grad()).square(), beta2))?;
        step.write(new, |t| {
            t.decayed(t.of(mean) / (t.of(var).sqrt() + epsilon) * t.lr()) * -eta + t.weight()
        })
    }

    /// AdaGrad: `history` sums `clip(g)²`, and the weight loses `lr * (clip(g) / √(history + epsilon)
    /// + wd * weight)`.
    fn adagrad_update([history], lr, epsilon = 1e-7) |step, new| {
        step.write(history, |t| t.clipped(t.grad()).square() + t.of(history))?;
        step.write(new, |t| {
            let scaled = t.clipped(t.grad()) / (t.of(history) + epsilon).sqrt();
            t.weight() - t.decayed(scaled) * t.lr()
        })
    }

    /// RMSProp, on `clip(g + wd * weight)`: the step is `lr` times that over `√(n + epsilon)`, where
    /// `n` averages its square. The weight is limited to `clip_weights` unless that is negative.
    fn rmsprop_update([n], lr, gamma1 = 0.95, epsilon = 1e-8, clip_weights = -1.0) |step, new| {
        step.write(n, |t| average(t.of(n), penalised(t).square(), gamma1))?;
        step.write(new, |t| {
            let change = penalised(t) / (t.of(n) + epsilon).sqrt() * t.lr();
            limited(t.weight() - change, clip_weights)
        })
    }

    /// Graves's RMSProp: as [`rmsprop_update`], but `n` is centred by the average `g`, and the step
    /// `delta` has a momentum of `gamma2`.
    fn rmspropalex_update(
        [n, g, delta], lr, gamma1 = 0.95, gamma2 = 0.9, epsilon = 1e-8, clip_weights = -1.0
    ) |step, new| {
        step.write(n, |t| average(t.of(n), penalised(t).square(), gamma1))?;
        step.write(g, |t| average(t.of(g), penalised(t), gamma1))?;
        step.write(delta, |t| {
            // Rounding can take the variance of a steady gradient below zero.
            let variance = (t.of(n) - t.of(g).square()).relu();
            t.of(delta) * gamma2 - penalised(t) / (variance + epsilon).sqrt() * t.lr()
        })?;
        step.write(new, |t| limited(t.weight() + t.of(delta), clip_weights))
    }

    /// AdaDelta: `clip(g)` is scaled by `√(acc_delta + epsilon) / √(acc_g + epsilon)`, the averages of
    /// the squared steps and gradients, and the weight loses `lr` times that and `wd * weight`.
    fn adadelta_update([acc_g, acc_delta], lr = 1.0, rho = 0.9, epsilon = 1e-5) |step, new| {
        step.write(acc_g, |t| average(t.of(acc_g), t.clipped(t.grad()).square(), rho))?;
        let delta = &crate::empty_like(acc_delta)?;
        step.write(delta, |t| {
            ((t.of(acc_delta) + epsilon) / (t.of(acc_g) + epsilon)).sqrt() * t.clipped(t.grad())
        })?;
        step.write(acc_delta, |t| average(t.of(acc_delta), t.of(delta).square(), rho))?;
        step.write(new, |t| t.weight() - t.decayed(t.of(delta) * t.lr()))
    }
}

/// The step of plain gradient descent.
fn descent<'e>(terms: &Terms<'e, '_>) -> Term<'e> {
    terms.decayed(terms.clipped(terms.grad())) * -terms.lr()
}

/// The gradient of the loss together with the weight's penalty.
fn penalised<'e>(terms: &Terms<'e, '_>) -> Term<'e> {
    terms.clipped(terms.decayed(terms.grad()))
}

fn average<'e>(old: Term<'e>, new: Term<'e>, kept: f64) -> Term<'e> {
    let fresh = new * (1.0 - kept);
    old * kept + fresh
}

/// The value within `limit` of zero, unless that is negative.
fn limited(value: Term<'_>, limit: f64) -> Term<'_> {
    if limit >= 0.0 { value.max(-limit).min(limit) } else { value }
}
