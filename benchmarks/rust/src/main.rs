//! Races arrax against ndarray and candle on the same work, and checks that the answers agree.
//!
//! Run `cargo run --release` in this folder, whose `.cargo` lets the peers use the whole processor.
//! Each timing has a process of its own, so that no spinning thread pool steals a core.

mod libraries;
mod measure;
mod workloads;

use std::{
    env,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};

use crate::{
    libraries::Library,
    measure::Measurement,
    workloads::{Inputs, Operator, Size},
};

/// The peers take every result from here, and the system's allocator would cost them page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const ROUNDS: usize = 3;

/// Races arrax against ndarray and candle. Speed is the best peer's time over arrax's.
#[derive(Parser)]
struct Options {
    /// By default, all.
    operators: Vec<Operator>,
    #[arg(long, value_delimiter = ',', default_value = "small,medium,large")]
    sizes: Vec<Size>,
    #[arg(long, value_delimiter = ',', default_value = "ndarray,ndarray-rayon,candle")]
    peers: Vec<Library>,
    /// Fail under this geometric mean of speed.
    #[arg(long, default_value_t = 1.0)]
    mean: f64,
    /// Fail if any speed is under this.
    #[arg(long, default_value_t = 0.0)]
    worst: f64,
    /// Time one library in this process.
    #[arg(long, hide = true)]
    serve: Option<Library>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    if let Some(library) = options.serve {
        let (operator, size) = (options.operators[0], options.sizes[0]);
        let measurement = library.run(operator, &Inputs::new(operator, size))?;
        return Ok(serde_json::to_writer(std::io::stdout(), &measurement)?);
    }

    let libraries = [&options.peers[..], &[Library::Arrax]].concat();
    let titles: String = libraries.iter().map(|library| format!("{:>15}", name(library))).collect();
    println!("{:22}{titles}   speed", "");
    let chosen =
        |operator: &&_| options.operators.is_empty() || options.operators.contains(operator);
    let mut speeds = Vec::new();
    for &size in &options.sizes {
        for &operator in Operator::value_variants().iter().filter(chosen) {
            speeds.extend(race(&libraries, operator, size)?);
        }
    }

    let mean = (speeds.iter().map(|speed| speed.ln()).sum::<f64>() / speeds.len() as f64).exp();
    let worst = speeds.iter().copied().fold(f64::INFINITY, f64::min);
    println!("{} ran and agree; mean speed {mean:.2}, worst {worst:.2}", speeds.len());
    ensure!(mean >= options.mean, "the mean speed is under {}", options.mean);
    ensure!(worst >= options.worst, "the worst speed is under {}", options.worst);
    Ok(())
}

/// Prints one row, and gives the speed of the last library if any other has the operator.
fn race(libraries: &[Library], operator: Operator, size: Size) -> Result<Option<f64>> {
    let label = format!("{} {}", name(&size), name(&operator));
    let mut best = vec![f64::INFINITY; libraries.len()];
    for _ in 0..ROUNDS {
        let round = libraries.iter().map(|&library| time_apart(library, operator, size));
        let round = round.collect::<Result<Vec<_>>>()?;
        let ours = round.last().and_then(Option::as_ref).context("arrax has every operator")?;
        for ((library, best), measurement) in libraries.iter().zip(&mut best).zip(&round) {
            let Some(theirs) = measurement else { continue };
            ensure!(ours.agrees_with(theirs), "{label}: {} has another answer", name(library));
            *best = best.min(theirs.seconds);
        }
    }
    let cells: String = best.iter().map(|&seconds| format!("{:>15}", show(seconds))).collect();
    let ours = best.pop().context("arrax is in every race")?;
    let speed = best.into_iter().filter(|seconds| seconds.is_finite()).reduce(f64::min);
    let speed = speed.map(|theirs| theirs / ours);
    println!("{label:22}{cells}   {}", speed.map_or("-".into(), |speed| format!("{speed:.2}")));
    Ok(speed)
}

fn time_apart(library: Library, operator: Operator, size: Size) -> Result<Option<Measurement>> {
    let threads = arrax::thread_count().to_string();
    let output = Command::new(env::current_exe()?)
        .args([&name(&operator), "--sizes", &name(&size), "--serve", &name(&library)])
        // The peers would count physical cores only.
        .envs([("RAYON_NUM_THREADS", &threads), ("MATMUL_NUM_THREADS", &threads)])
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(output.status.success(), "{} failed at {}", name(&library), name(&operator));
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// What the command line calls a choice.
fn name(choice: &impl ValueEnum) -> String {
    choice.to_possible_value().expect("no choice is skipped").get_name().into()
}

fn show(seconds: f64) -> String {
    match seconds {
        f64::INFINITY => "-".into(),
        ..1e-6 => format!("{:.1} ns", seconds * 1e9),
        ..1e-3 => format!("{:.1} us", seconds * 1e6),
        _ => format!("{:.1} ms", seconds * 1e3),
    }
}
