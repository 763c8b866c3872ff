//! Samplers of counts: by inversion where the mean is small, and otherwise by rejection.

use std::{f64::consts::TAU, sync::LazyLock};

use super::{Sampler, philox::Words};

/// The least mean for which Hörmann's constants hold.
const LARGE_MEAN: f64 = 10.0;

static LOG_FACTORIALS: LazyLock<[f64; 1024]> =
    LazyLock::new(|| std::array::from_fn(|count| libm::lgamma(count as f64 + 1.0)));

/// The logarithm of the Poisson probability of `count`, accurate however large the two are.
///
/// Binomial and hypergeometric probabilities are proportional to products of these.
fn log_poisson(count: f64, mean: f64) -> f64 {
    if let Some(log_factorial) = LOG_FACTORIALS.get(count as usize) {
        return count * mean.ln() - mean - log_factorial;
    }
    let (excess, inverse) = (count - mean, count.recip());
    let stirling_error = inverse * (1.0 / 12.0 - inverse * inverse / 360.0);
    excess - count * (excess / mean).ln_1p() - 0.5 * (TAU * count).ln() - stirling_error
}

/// Walks up from 0, which has probability `first`. `ratio(k)` is that of `k` over that of `k - 1`.
#[inline(always)]
fn invert(words: &mut Words, first: f64, ratio: impl Fn(f64) -> f64) -> u64 {
    loop {
        let (mut rest, mut probability, mut count) = (words.unit(), first, 0_i32);
        while rest > probability && probability > 0.0 {
            (rest, count) = (rest - probability, count + 1);
            probability *= ratio(count.into());
        }
        // Rounding can leave a sliver beyond the last count.
        if probability > 0.0 || count == 0 {
            return count as u64;
        }
    }
}

/// The envelope of Hörmann's transformed rejection with squeeze (1993).
pub(super) struct Envelope {
    centre: f64,
    width: f64,
    tails: f64,
    height: f64,
    /// The share of the height that lies under the distribution, away from the tails.
    squeeze: f64,
}

impl Envelope {
    #[inline(always)]
    fn draw(&self, words: &mut Words, last: f64, log_probability: impl Fn(f64) -> f64) -> u64 {
        loop {
            let (across, up) = (words.unit() - 0.5, words.unit());
            let margin = 0.5 - across.abs();
            let count = (2.0 * self.tails / margin + self.width) * across + self.centre;
            if count < 0.0 || count >= last + 1.0 {
                continue;
            }
            let count = count as i64;
            let level = || up * self.height / (self.tails / (margin * margin) + self.width);
            let is_inside = margin >= 0.07 && up <= self.squeeze;
            if is_inside || level().ln() <= log_probability(count as f64) {
                return count as u64;
            }
        }
    }
}

pub(super) enum Poisson {
    Small { mean: f64, none: f64 },
    Large { mean: f64, envelope: Envelope },
}

impl Sampler<1> for Poisson {
    fn new(parameters: [u64; 1]) -> Self {
        let [mean] = parameters.map(f64::from_bits);
        if !(LARGE_MEAN..i64::MAX as f64).contains(&mean) {
            return Self::Small { mean, none: (-mean).exp() };
        }
        let width = 0.931 + 2.53 * mean.sqrt();
        let envelope = Envelope {
            centre: mean + 0.43,
            width,
            tails: 0.02483 * width - 0.059,
            height: 1.1239 + 1.1328 / (width - 3.4),
            squeeze: 0.9277 - 3.6224 / (width - 2.0),
        };
        Self::Large { mean, envelope }
    }

    #[inline(always)]
    fn draw(&self, words: &mut Words) -> u64 {
        match *self {
            Self::Small { mean, none } => invert(words, none, |count| mean / count),
            Self::Large { mean, ref envelope } => {
                envelope.draw(words, i64::MAX as f64, |count| log_poisson(count, mean))
            }
        }
    }
}

/// Counts the rarer outcome, which has probability `rare`.
pub(super) struct Binomial {
    trials: u64,
    rare: f64,
    counts_failures: bool,
    method: Method,
}

enum Method {
    Inversion { none: f64, odds: f64 },
    Rejection(Envelope),
}

impl Sampler<2> for Binomial {
    #[inline]
    fn new([trials, probability]: [u64; 2]) -> Self {
        let (n, probability) = (trials as f64, f64::from_bits(probability));
        let rare = probability.min(1.0 - probability).max(0.0);
        let method = if n * rare < LARGE_MEAN {
            Method::Inversion { none: (n * (-rare).ln_1p()).exp(), odds: rare / (1.0 - rare) }
        } else {
            let deviation = (n * rare * (1.0 - rare)).sqrt();
            let width = 1.15 + 2.53 * deviation;
            let at_mode = log_binomial(((n + 1.0) * rare).floor(), n, rare).exp();
            Method::Rejection(Envelope {
                centre: n * rare + 0.5,
                width,
                tails: 0.0248 * width + 0.01 * rare - 0.0873,
                height: (2.83 + 5.1 / width) * deviation * at_mode,
                squeeze: 0.92 - 4.2 / width,
            })
        };
        Self { trials, rare, counts_failures: probability > 0.5, method }
    }

    #[inline(always)]
    fn draw(&self, words: &mut Words) -> u64 {
        let n = self.trials as f64;
        let count = match self.method {
            Method::Inversion { none, odds } => invert(words, none, |k| odds * (n - k + 1.0) / k),
            Method::Rejection(ref envelope) => {
                envelope.draw(words, n, |count| log_binomial(count, n, self.rare))
            }
        };
        if self.counts_failures { self.trials.saturating_sub(count) } else { count }
    }
}

/// The logarithm of the binomial probability, less a term that does not depend on `count`.
fn log_binomial(count: f64, trials: f64, probability: f64) -> f64 {
    let mean = trials * probability;
    log_poisson(count, mean) + log_poisson(trials - count, trials - mean)
}

/// Stadlober's ratio of uniforms (1990), which holds for all parameters.
pub(super) struct Hypergeometric {
    good: f64,
    bad: f64,
    taken: f64,
    /// The share of all items that is taken.
    share: f64,
    width: f64,
    log_at_mode: f64,
}

impl Hypergeometric {
    /// The logarithm of the probability, less a term that does not depend on `count`.
    fn log_probability(&self, count: f64) -> f64 {
        if self.good.max(self.bad) < LOG_FACTORIALS.len() as f64 {
            let cells =
                [count, self.good - count, self.taken - count, self.bad - self.taken + count];
            return cells.iter().map(|&cell| -LOG_FACTORIALS[cell as usize]).sum();
        }
        log_binomial(count, self.good, self.share)
            + log_binomial(self.taken - count, self.bad, self.share)
    }
}

impl Sampler<3> for Hypergeometric {
    fn new(parameters: [u64; 3]) -> Self {
        let [good, bad, taken] = parameters.map(|count| count as f64);
        let (total, share) = (good + bad, taken / (good + bad));
        let variance = share * (1.0 - share) * good * bad / (total - 1.0);
        let width = 1.7155277699214135 * (variance + 0.5).sqrt() + 0.8989161620588988;
        let mode = ((taken + 1.0) * (good + 1.0) / (total + 2.0)).floor();
        let sampler = Self { good, bad, taken, share, width, log_at_mode: 0.0 };
        Self { log_at_mode: sampler.log_probability(mode), ..sampler }
    }

    fn draw(&self, words: &mut Words) -> u64 {
        let (first, last) = ((self.taken - self.bad).max(0.0), self.taken.min(self.good));
        if first >= last {
            return last as u64;
        }
        loop {
            let (up, across) = (words.unit(), words.unit() - 0.5);
            let count = (self.good * self.share + 0.5 + self.width * across / up).floor();
            if (first..=last).contains(&count)
                && 2.0 * up.ln() <= self.log_probability(count) - self.log_at_mode
            {
                return count as u64;
            }
        }
    }
}

/// Devroye's rejection from a Pareto distribution, which is cut off where `int64` ends.
pub(super) struct Zipf {
    /// The exponent less 1.
    power: f64,
    /// The Pareto probability of fitting.
    fitting: f64,
    at_one: f64,
}

impl Zipf {
    /// The Pareto probability of the step from `count`, over the Zipf one. It is least at 1.
    fn cover(count: f64, power: f64) -> f64 {
        -count * (-power * count.recip().ln_1p()).exp_m1()
    }
}

impl Sampler<1> for Zipf {
    fn new([exponent]: [u64; 1]) -> Self {
        let power = f64::from_bits(exponent) - 1.0;
        let fitting = -(-power * (i64::MAX as f64).ln()).exp_m1();
        Self { power, fitting, at_one: Self::cover(1.0, power) }
    }

    fn draw(&self, words: &mut Words) -> u64 {
        loop {
            let count = (-(1.0 - self.fitting * words.unit()).ln() / self.power).exp() as i64;
            let up = words.unit();
            if count <= 1 || up * Self::cover(count as f64, self.power) <= self.at_one {
                return count as u64;
            }
        }
    }
}
