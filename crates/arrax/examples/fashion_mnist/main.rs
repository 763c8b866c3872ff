//! Trains a 784-256-10 network on Fashion-MNIST, and prints its accuracy on the test set.

mod data;

use std::path::PathBuf;

use arrax::{Result, prelude::*};
use clap::Parser;
use indicatif::{ProgressBar, ProgressStyle};

const BATCH: usize = 128;
const PEAK_RATE: f64 = 0.1;
const MOMENTUM: f64 = 0.9;

/// Trains a 784-256-10 network on Fashion-MNIST.
#[derive(Parser)]
struct Options {
    /// The folder with the four IDX files, gzipped or not
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// Passes over the training set
    #[arg(long, default_value_t = 8)]
    epochs: usize,
    /// Seeds the weights and the shuffling
    #[arg(long, default_value_t = 0)]
    seed: u64,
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

fn cross_entropy(logits: &Array, labels: &Array) -> Result<Array> {
    let likelihood = npx::pick(&npx::log_softmax(logits, -1)?, labels, -1)?;
    negative(&likelihood.mean(..)?)
}

/// Gradient descent with momentum, at a rate that falls to zero.
fn train(data: &data::Split, epochs: usize, progress: &ProgressBar) -> Result<[Array; 4]> {
    let ([w1, b1], [w2, b2]) = (layer(784, 256)?, layer(256, 10)?);
    let parameters = [w1, b1, w2, b2];
    let velocities = parameters.iter().map(zeros_like).collect::<Result<Vec<_>>>()?;
    parameters.iter().try_for_each(|parameter| parameter.attach_grad(GradReq::Write))?;

    let count = data.labels.size();
    let steps = epochs * count.div_ceil(BATCH);
    progress.set_length(steps as u64);
    for epoch in 1..=epochs {
        let order = random::permutation(count)?;
        for start in (0..count).step_by(BATCH) {
            let batch = order.get(s![start..start + BATCH])?;
            let (images, labels) = (data.images.get(s![&batch])?, data.labels.get(s![&batch])?);
            let loss =
                autograd::record(|| cross_entropy(&predict(&parameters, &images)?, &labels))?;
            loss.backward()?;

            let rate = PEAK_RATE * (1.0 - progress.position() as f64 / steps as f64);
            for (parameter, velocity) in parameters.iter().zip(&velocities) {
                velocity.mul_assign(MOMENTUM)?;
                velocity.add_assign(parameter.grad().expect("a gradient was attached"))?;
                parameter.sub_assign((velocity * rate)?)?;
            }
            progress.set_message(format!("epoch {epoch}, loss {:.3}", loss.item::<f32>()?));
            progress.inc(1);
        }
    }
    progress.finish();
    Ok(parameters)
}

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    let folder = options.data.unwrap_or_else(data::default_folder);
    let (training, test) = (data::load(&folder, "train")?, data::load(&folder, "t10k")?);

    random::seed(options.seed)?;
    let style = ProgressStyle::with_template("{bar:40} {percent:>3}% {elapsed} {msg}")?;
    let parameters = train(&training, options.epochs, &ProgressBar::no_length().with_style(style))?;

    let guesses = predict(&parameters, &test.images)?.argmax(1)?;
    let accuracy: f64 = equal(guesses, &test.labels)?.mean(..)?.item()?;
    println!("Test accuracy: {:.2}% of {} images", 100.0 * accuracy, test.labels.size());
    Ok(())
}
