use std::path::Path;

use crate::{
    Array, DType, Result, autograd, ensure, error,
    io::{self, Named},
    npx,
};

/// How a gradient becomes a step. Each is the operator in [`npx`] that has its name.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Rule {
    Sgd {
        momentum: f64,
    },
    Nag {
        momentum: f64,
    },
    Adam {
        beta1: f64,
        beta2: f64,
        epsilon: f64,
    },
    /// Adam, with a weight decay that is apart from the gradient and scaled by the rate.
    AdamW {
        beta1: f64,
        beta2: f64,
        epsilon: f64,
    },
    AdaGrad {
        epsilon: f64,
    },
    RmsProp {
        rho: f64,
        epsilon: f64,
    },
    AdaDelta {
        rho: f64,
        epsilon: f64,
    },
}

#[allow(missing_docs)]
impl Rule {
    pub const SGD: Self = Self::Sgd { momentum: 0.0 };
    pub const ADAM: Self = Self::Adam { beta1: 0.9, beta2: 0.999, epsilon: 1e-8 };
    pub const ADAMW: Self = Self::AdamW { beta1: 0.9, beta2: 0.999, epsilon: 1e-8 };
    pub const ADAGRAD: Self = Self::AdaGrad { epsilon: 1e-7 };
    pub const RMSPROP: Self = Self::RmsProp { rho: 0.9, epsilon: 1e-8 };
    pub const ADADELTA: Self = Self::AdaDelta { rho: 0.9, epsilon: 1e-5 };

    fn states(self) -> usize {
        match self {
            Self::SGD => 0,
            Self::Adam { .. } | Self::AdamW { .. } | Self::AdaDelta { .. } => 2,
            _ => 1,
        }
    }
}

/// Updates some variables from their gradient buffers.
pub struct Optimizer {
    /// The learning rate, which a schedule may set before each step.
    pub rate: f64,
    /// The share of each weight that is added to its gradient.
    pub weight_decay: f64,
    /// The most that an element of a gradient counts for.
    pub clip: Option<f64>,
    rule: Rule,
    /// Each variable with its states.
    parameters: Vec<(Array, Vec<Array>)>,
    steps: Array,
}

impl Optimizer {
    /// An optimizer with no decay or clipping. A variable that is listed twice is updated once.
    pub fn new(parameters: impl IntoIterator<Item = Array>, rule: Rule, rate: f64) -> Result<Self> {
        let mut seen = std::collections::HashSet::new();
        let with_states = |weight: Array| {
            ensure!(weight.grad().is_some(), Value, "call attach_grad on each parameter first");
            let zeros = |_| crate::zeros_like_with(&weight).dtype(weight.dtype().computed()).run();
            let states = (0..rule.states()).map(zeros).collect::<Result<_>>()?;
            Ok((weight, states))
        };
        let distinct = parameters.into_iter().filter(|weight| seen.insert(weight.identity()));
        let parameters = distinct.map(with_states).collect::<Result<_>>()?;
        let steps = crate::zeros_with(1, DType::Int64).device(crate::Device::Cpu).run()?;
        Ok(Self { rate, weight_decay: 0.0, clip: None, rule, parameters, steps })
    }

    /// Takes one step, with the gradients of the last backward pass.
    pub fn step(&mut self) -> Result<()> {
        let count = self.steps.item::<f64>()? + 1.0;
        autograd::pause(|| {
            self.parameters
                .iter()
                .try_for_each(|(weight, states)| self.update(weight, states, count))
        })?;
        self.steps.add_assign(1)
    }

    /// Saves its states and its count of steps.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        io::save(path, self.arrays())
    }

    /// Goes on from where an optimizer of the same rule and variables was saved.
    pub fn load(&mut self, path: impl AsRef<Path>) -> Result<()> {
        super::restore(&self.arrays(), path.as_ref())
    }

    fn arrays(&self) -> Named {
        let states = self.parameters.iter().enumerate().flat_map(|(number, (_, states))| {
            states
                .iter()
                .enumerate()
                .map(move |(at, state)| (format!("{number}.{at}"), state.clone()))
        });
        states.chain([("steps".into(), self.steps.clone())]).collect()
    }

    fn update(&self, weight: &Array, states: &[Array], count: f64) -> Result<()> {
        let grad =
            &weight.grad().ok_or_else(|| error!(Value, "a parameter is no longer a variable"))?;
        let (rate, decay) = (self.rate, self.weight_decay);
        let unbiased = |beta1: f64, beta2: f64| {
            rate * (1.0 - beta2.powf(count)).sqrt() / (1.0 - beta1.powf(count))
        };
        macro_rules! run {
            ($name:ident([$($state:literal),*], $rate:expr, $decay:expr) $(.$option:ident($value:expr))*) => {
                npx::$name(weight, grad, $(&states[$state],)* $rate) $(.$option($value))*
                    .wd($decay).clip_gradient(self.clip.unwrap_or(-1.0)).out(weight).run()
            };
        }
        match self.rule {
            Rule::SGD => run!(sgd_update_with([], rate, decay)),
            Rule::Sgd { momentum } => {
                run!(sgd_mom_update_with([0], rate, decay).momentum(momentum))
            }
            Rule::Nag { momentum } => {
                run!(nag_mom_update_with([0], rate, decay).momentum(momentum))
            }
            Rule::Adam { beta1, beta2, epsilon } => {
                let rate = unbiased(beta1, beta2);
                run!(
                    adam_update_with([0, 1], rate, decay)
                        .beta1(beta1)
                        .beta2(beta2)
                        .epsilon(epsilon)
                )
            }
            Rule::AdamW { beta1, beta2, epsilon } => {
                let (rate, decay) = (unbiased(beta1, beta2), rate * decay);
                run!(
                    adamw_update_with([0, 1], rate, decay)
                        .beta1(beta1)
                        .beta2(beta2)
                        .epsilon(epsilon)
                )
            }
            Rule::AdaGrad { epsilon } => {
                run!(adagrad_update_with([0], rate, decay).epsilon(epsilon))
            }
            Rule::RmsProp { rho, epsilon } => {
                run!(rmsprop_update_with([0], rate, decay).gamma1(rho).epsilon(epsilon))
            }
            Rule::AdaDelta { rho, epsilon } => {
                run!(adadelta_update_with([0, 1], rate, decay).rho(rho).epsilon(epsilon))
            }
        }
        .map(drop)
    }
}
