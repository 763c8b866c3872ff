//! Every loop exists, and gives an element the same result wherever and however it is run.

use arrax_base::Scalar;

use super::*;
use crate::{isa::on_each_isa, loops::select};

/// More than two blocks, and a tail that needs each width of loop.
const LEN: usize = 2048 + 128 + 32 + 15;
const UNTOUCHED: u8 = 0xaa;

/// Elements one place past an aligned address, between margins that no loop may write to.
#[derive(Clone)]
struct Run {
    words: Vec<u128>,
    dtype: DType,
}

impl Run {
    fn blank(dtype: DType) -> Self {
        Self { words: vec![u128::from_ne_bytes([UNTOUCHED; 16]); LEN + 2], dtype }
    }

    /// Ordinary values throughout the first block, and special ones among them after it.
    fn sample(dtype: DType, seed: usize) -> Self {
        let (mut run, special) = (Self::blank(dtype), special_values());
        let part = |i: usize, bits: u64| match (bits >> 32) as usize % (8 * special.len()) {
            choice if i > 1100 && choice < special.len() => special[choice],
            choice => choice as f64 / 37.0 + 0.01,
        };
        for i in 0..LEN {
            let bits = scrambled(seed * LEN + i);
            let value = if dtype.is_inexact() {
                Scalar::Complex(num_complex::c64(part(i, bits), part(i, bits << 20)))
            } else {
                Scalar::Int((bits as i64 >> (i % 64)).into())
            };
            // SAFETY: the run holds `LEN` elements.
            unsafe { run.at(i).copy_from(value.to_bytes(dtype).as_ptr(), dtype.size()) };
        }
        run
    }

    fn at(&mut self, i: usize) -> *mut u8 {
        let offset = self.dtype.alignment() + i * self.dtype.size();
        self.words.as_mut_ptr().cast::<u8>().wrapping_add(offset)
    }

    /// Whether the margins agree, and the elements do but for which NaN they hold.
    fn matches(&self, other: &Self) -> bool {
        let part = self.dtype.real();
        let [ours, theirs] =
            [self, other].map(|run| bytemuck::cast_slice::<_, u8>(&run.words).chunks(part.size()));
        let is_nan = |bytes| Scalar::from_bytes(bytes, part).to_f64().is_nan();
        self.words == other.words || ours.zip(theirs).all(|(a, b)| a == b || is_nan(a) && is_nan(b))
    }
}

/// Checks a loop over whole runs, and in place, against a loop for one element at a time.
fn check<const N: usize>(
    name: &str,
    mut inputs: [Run; N],
    result: DType,
    whole: impl Fn([*mut u8; N], *mut u8, usize),
    single: impl Fn(&mut [Run; N], usize, *mut u8),
) {
    let (mut expected, mut found) = (Run::blank(result), Run::blank(result));
    (0..LEN).for_each(|i| single(&mut inputs, i, expected.at(i)));
    for len in [0, LEN] {
        whole(inputs.each_mut().map(|input| input.at(0)), found.at(0), len);
    }
    assert!(found.matches(&expected), "{name}");
    for reused in (0..N).filter(|&i| inputs[i].dtype.size() == result.size()) {
        let mut inputs = inputs.clone();
        if inputs[reused].dtype.alignment() == result.alignment() {
            let starts = inputs.each_mut().map(|input| input.at(0));
            whole(starts, starts[reused], LEN);
            assert!(expected.matches(&inputs[reused]), "{name} into operand {reused}");
        }
    }
}

fn check_unary(name: &str, function: UnaryLoop, from: DType, to: DType) {
    // SAFETY: `check` passes runs of these dtypes that hold `len` elements.
    let call = |[x]: [*mut u8; 1], out, len| unsafe { function(x, out, len) };
    check(name, [Run::sample(from, 0)], to, call, |[x], i, out| call([x.at(i)], out, 1));
}

#[test]
fn unary_loops_keep_the_contract() {
    on_each_isa(|| {
        for &function in Unary::ALL {
            for dtype in computed_dtypes().filter(|&dtype| function.domain().has(dtype)) {
                check_unary(
                    &format!("{function:?} of {dtype}"),
                    unary(function, dtype),
                    dtype,
                    function.result(dtype),
                );
            }
        }
    });
}

#[test]
fn casts_keep_the_contract() {
    let (sources, targets) = pairs(&DType::ALL);
    on_each_isa(|| {
        for (&from, &to) in sources.iter().zip(&targets) {
            check_unary(&format!("{from} to {to}"), cast(from, to), from, to);
        }
    });
}

#[test]
fn binary_loops_keep_the_contract() {
    fn check_pairing(function: Binary, dtype: DType, pairing: Pairing, steps: [usize; 2]) {
        let (paired, plain) =
            (binary(function, dtype, pairing), binary(function, dtype, Pairing::Runs));
        let whole = |starts: [*mut u8; 2], out: *mut u8, len| {
            // A scalar must not be the output, so it is read from a copy.
            // SAFETY: `check` passes runs of this dtype that hold `len` elements and a margin.
            unsafe {
                let copies = starts.map(|start| start.cast::<u128>().read_unaligned());
                let [a, b] = [0, 1].map(|i| {
                    if steps[i] == 0 {
                        (&raw const copies[i]).cast()
                    } else {
                        starts[i].cast_const()
                    }
                });
                paired(a, b, out, len);
            }
        };
        let name = format!("{function:?} of {dtype} with {pairing:?}");
        let inputs = [1, 2].map(|seed| Run::sample(dtype, seed));
        check(&name, inputs, function.result(dtype), whole, |[a, b], i, out| {
            // SAFETY: each address is that of an element.
            unsafe { plain(a.at(i * steps[0]), b.at(i * steps[1]), out, 1) }
        });
    }
    on_each_isa(|| {
        for &function in Binary::ALL {
            for dtype in computed_dtypes().filter(|&dtype| function.domain().has(dtype)) {
                check_pairing(function, dtype, Pairing::Runs, [1, 1]);
                check_pairing(function, dtype, Pairing::ScalarLeft, [0, 1]);
                check_pairing(function, dtype, Pairing::ScalarRight, [1, 0]);
            }
        }
    });
}

#[test]
fn selection_takes_any_byte_but_zero_as_true() {
    on_each_isa(|| {
        for dtype in DType::ALL {
            let inputs =
                [Run::sample(DType::UInt8, 0), Run::sample(dtype, 1), Run::sample(dtype, 2)];
            // SAFETY: `check` passes runs of these dtypes that hold `len` elements.
            let whole = |[mask, a, b]: [*mut u8; 3], out, len| unsafe {
                select(dtype.size())(mask, a, b, out, len)
            };
            // SAFETY: each address is that of an element.
            check(dtype.name(), inputs, dtype, whole, |[mask, a, b], i, out| unsafe {
                out.copy_from(if *mask.at(i) != 0 { a.at(i) } else { b.at(i) }, dtype.size());
            });
        }
    });
}
