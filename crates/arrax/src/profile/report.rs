//! A finished profile, as a table and as a Chrome trace.

use std::{
    cmp::Reverse,
    fmt,
    io::{self, Write},
    path::Path,
    time::{Duration, Instant},
};

use indexmap::IndexMap;
use serde_json::json;

use super::Task;
use crate::{Result, io::write_atomically};

/// One run of a task.
#[derive(Clone, Debug)]
pub(super) struct Event {
    pub task: Task,
    pub began: Instant,
    pub duration: Duration,
    /// The part of the duration that other events took.
    pub nested: Duration,
    pub allocated_bytes: usize,
    /// The most that the profile's arrays held at once during the event.
    pub live_bytes: usize,
}

/// What a [`Profiler`](super::Profiler) found. It displays as a table.
#[derive(Clone, Debug)]
pub struct Profile {
    pub(super) began: Instant,
    pub(super) elapsed: Duration,
    pub(super) events: Vec<Event>,
}

/// All the calls of one operator.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Row {
    /// An operator as in `matmul`, its share of backward passes as in `matmul (gradient)`, or a
    /// kind of kernel in jitted functions as in `matmul (jit)`.
    pub name: String,
    /// The number of calls.
    pub calls: usize,
    /// Their time, without that of the other rows that ran inside them.
    pub time: Duration,
    /// The bytes of the arrays that they made, temporary ones included.
    pub allocated_bytes: usize,
}

impl Profile {
    /// A row for each operator, the slowest first.
    pub fn rows(&self) -> Vec<Row> {
        let mut rows = IndexMap::<Task, Row>::new();
        for event in &self.events {
            let named = || Row { name: event.task.to_string(), ..Row::default() };
            let row = rows.entry(event.task).or_insert_with(named);
            row.calls += 1;
            row.time += event.duration.saturating_sub(event.nested);
            row.allocated_bytes += event.allocated_bytes;
        }
        let mut rows: Vec<_> = rows.into_values().collect();
        rows.sort_by_key(|row| Reverse(row.time));
        rows
    }

    /// The time from start to finish, whether in operators or not.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }

    /// The most bytes that the arrays made during the profile held at once.
    pub fn peak_bytes(&self) -> usize {
        self.events.iter().map(|event| event.live_bytes).max().unwrap_or(0)
    }

    /// Saves every call, and the memory in use, in the JSON that Perfetto and Chrome display.
    pub fn save_chrome_trace(&self, path: impl AsRef<Path>) -> Result<()> {
        let microseconds = |time: Duration| time.as_nanos() as f64 / 1e3;
        let entries = self.events.iter().flat_map(|event| {
            let start = microseconds(event.began - self.began);
            let call = json!({
                "name": event.task.to_string(), "ph": "X", "pid": 0, "tid": 0,
                "ts": start, "dur": microseconds(event.duration),
                "args": { "allocated_bytes": event.allocated_bytes },
            });
            let memory = json!({
                "name": "memory", "ph": "C", "pid": 0,
                "ts": start, "args": { "bytes": event.live_bytes },
            });
            [call, memory]
        });
        write_atomically(path, |file| {
            file.write_all(br#"{"traceEvents":["#)?;
            for (position, entry) in entries.enumerate() {
                file.write_all(if position == 0 { b"\n" } else { b",\n" })?;
                serde_json::to_writer(&mut *file, &entry).map_err(io::Error::from)?;
            }
            Ok(file.write_all(b"\n]}\n")?)
        })
    }
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Operator(name) => f.write_str(name),
            Self::Gradient(name) => write!(f, "{name} (gradient)"),
            Self::Fused(name) => write!(f, "{name} (jit)"),
        }
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.rows();
        let width = rows.iter().map(|row| row.name.len()).fold("operator".len(), usize::max);
        let milliseconds = |time: Duration| time.as_secs_f64() * 1e3;
        let share = |time: Duration| 100.0 * time.div_duration_f64(self.elapsed);
        let megabytes = |bytes: usize| bytes as f64 / 1e6;
        writeln!(f, "{:width$}    calls         ms      %   MB allocated", "operator")?;
        for Row { name, calls, time, allocated_bytes } in &rows {
            let (ms, percent, mb) =
                (milliseconds(*time), share(*time), megabytes(*allocated_bytes));
            writeln!(f, "{name:width$} {calls:8} {ms:10.3} {percent:6.1} {mb:14.3}")?;
        }
        write!(
            f,
            "{:.3} ms in all, {:.1}% of it in operators; new arrays held {:.3} MB at most",
            milliseconds(self.elapsed),
            share(rows.iter().map(|row| row.time).sum()),
            megabytes(self.peak_bytes())
        )
    }
}
