//! Times one call, and keeps enough of its answer to compare.

use std::{
    hint::black_box,
    time::{Duration, Instant},
};

use anyhow::Result;
use serde::{Deserialize, Serialize};

const ROUND: Duration = Duration::from_millis(25);
/// Calls are timed in batches at least this long, beside which reading the clock costs nothing.
const BATCH: Duration = Duration::from_millis(1);
const SAMPLES: usize = 1000;
const TOLERANCE: f32 = 2e-3;

/// What a library's call returns.
pub trait Answer {
    /// The elements, in row-major order.
    fn values(&self) -> Result<Vec<f32>>;
}

impl<T: Answer> Answer for Vec<T> {
    fn values(&self) -> Result<Vec<f32>> {
        Ok(self.iter().map(T::values).collect::<Result<Vec<_>>>()?.concat())
    }
}

#[derive(Deserialize, Serialize)]
pub struct Measurement {
    /// For one call, in the fastest batch. It includes freeing the result.
    pub seconds: f64,
    length: usize,
    samples: Vec<f32>,
}

impl Measurement {
    pub fn agrees_with(&self, other: &Self) -> bool {
        let scale = other.samples.iter().map(|x| x.abs()).sum::<f32>() / other.samples.len() as f32;
        let is_close = |(a, b): (&f32, &f32)| (a - b).abs() <= TOLERANCE * (b.abs() + scale);
        self.length == other.length && self.samples.iter().zip(&other.samples).all(is_close)
    }
}

pub fn measure<T: Answer, E>(call: impl Fn() -> Result<T, E>) -> Result<Option<Measurement>>
where
    anyhow::Error: From<E>,
{
    let values = call()?.values()?;
    let samples = (0..SAMPLES).map(|i| values[i * (values.len() - 1) / (SAMPLES - 1)]).collect();

    let (start, mut repeats, mut batches, mut seconds) = (Instant::now(), 1, 0, f64::INFINITY);
    while batches < 2 || start.elapsed() < ROUND {
        let before = Instant::now();
        for _ in 0..repeats {
            black_box(black_box(&call)()?);
        }
        let elapsed = before.elapsed();
        if elapsed < BATCH {
            repeats *= 2;
        } else {
            seconds = seconds.min(elapsed.as_secs_f64() / f64::from(repeats));
            batches += 1;
        }
    }
    Ok(Some(Measurement { seconds, length: values.len(), samples }))
}
