//! Trains a 784-256-10 network on Fashion-MNIST, and prints its accuracy on the test set.

mod common;

use arrax::{Result, nn::cross_entropy, prelude::*};
use clap::Parser;

const BATCH: usize = 128;
const PEAK_RATE: f64 = 0.1;
const MOMENTUM: f64 = 0.9;

/// Trains a 784-256-10 network on Fashion-MNIST.
#[derive(Parser)]
struct Options {
    #[command(flatten)]
    training: common::Options,
}

/// The weight and the bias of a dense layer.
fn layer(inputs: usize, outputs: usize) -> Result<[Array; 2]> {
    let weight = random::normal(0, (1.0 / inputs as f64).sqrt(), [outputs, inputs])?;
    Ok([weight.astype(DType::Float32)?, zeros(outputs, DType::Float32)?])
}

fn predict([w1, b1, w2, b2]: &[Array; 4], images: &Array) -> Result<Array> {
    let hidden = npx::relu(&npx::fully_connected(images, w1, b1)?)?;
    npx::fully_connected(&hidden, w2, b2)
}

fn main() -> anyhow::Result<()> {
    let options = Options::parse().training;
    let (training, test) = options.start()?;
    let ([w1, b1], [w2, b2]) = (layer(784, 256)?, layer(256, 10)?);
    let parameters = [w1, b1, w2, b2];
    let velocities = parameters.iter().map(zeros_like).collect::<Result<Vec<_>>>()?;
    parameters.iter().try_for_each(|parameter| parameter.attach_grad(GradReq::Write))?;

    // Gradient descent with momentum, at a rate that falls to zero.
    training.train(options.epochs, BATCH, |images, labels, share_left| {
        let loss = autograd::record(|| cross_entropy(&predict(&parameters, images)?, labels))?;
        loss.backward()?;
        for (parameter, velocity) in parameters.iter().zip(&velocities) {
            velocity.mul_assign(MOMENTUM)?;
            velocity.add_assign(parameter.grad().expect("a gradient was attached"))?;
            parameter.sub_assign((velocity * (PEAK_RATE * share_left))?)?;
        }
        Ok(loss)
    })?;
    test.report(|images| predict(&parameters, images))
}
