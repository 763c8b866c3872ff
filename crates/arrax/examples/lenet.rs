//! Trains LeNet on Fashion-MNIST with the layers of `arrax::nn`.

mod common;

use std::path::PathBuf;

use arrax::{
    Result,
    nn::{self, Convolution, Dense, Layer, Optimizer, Rule, Sequential},
    npx::{Activation::Relu, PoolType::Max},
    prelude::*,
};
use clap::Parser;

const BATCH: usize = 64;
const PEAK_RATE: f64 = 0.003;

/// Trains LeNet on Fashion-MNIST.
#[derive(Parser)]
struct Options {
    #[command(flatten)]
    training: common::Options,
    /// Where to save the weights
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
}

fn lenet() -> Result<Sequential> {
    Ok(Sequential::new()
        .then(|pixels: &Array| pixels.reshape([-1, 1, 28, 28]))
        .then(Convolution::new(1, 6, [5, 5])?.pad([2, 2]))
        .then(Relu)
        .then(nn::pooling(Max, [2, 2]))
        .then(Convolution::new(6, 16, [5, 5])?)
        .then(Relu)
        .then(nn::pooling(Max, [2, 2]))
        .then(npx::batch_flatten)
        .then(Dense::new(16 * 5 * 5, 120)?)
        .then(Relu)
        .then(Dense::new(120, 84)?)
        .then(Relu)
        .then(Dense::new(84, 10)?))
}

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    let (training, test) = options.training.start()?;
    let net = lenet()?;
    let mut optimizer = Optimizer::new(net.parameters(), Rule::ADAM, PEAK_RATE)?;

    training.train(options.training.epochs, BATCH, |images, labels, share_left| {
        let loss = autograd::record(|| nn::cross_entropy(&net.forward(images)?, labels))?;
        loss.backward()?;
        optimizer.rate = PEAK_RATE * share_left;
        optimizer.step()?;
        Ok(loss)
    })?;

    test.report(|images| net.forward(images))?;
    Ok(options.save.map_or(Ok(()), |path| net.save(path))?)
}
