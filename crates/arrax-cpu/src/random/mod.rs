//! Random draws. An element's bits depend on its index alone, so threads can split them anywhere.

mod counts;
mod gamma;
mod lanes;
mod packed;
mod philox;

use std::{f64::consts::PI, mem::MaybeUninit};

use arrax_base::{
    DType, Result, Shape,
    kernel::{Distribution, Draw},
};

use self::{
    counts::{Binomial, Hypergeometric, Poisson, Zipf},
    philox::Words,
};
use crate::{Operand, driver::work};

/// How many blocks are made at a time.
const CHUNK: usize = 128;

/// The [work] of one draw from a [`Sampler`].
const SAMPLER_WORK: usize = 2000;

/// # Safety
///
/// As for [`crate::run`].
pub(crate) unsafe fn run(
    distribution: Distribution,
    draw: Draw,
    inputs: &[Operand<'_>],
    output: &Operand<'_>,
) -> Result<()> {
    if output.layout.size() == 0 {
        return Ok(());
    }
    let shape = output.layout.shape();
    let length = shape.last().copied().unwrap_or(1);
    // SAFETY: the caller vouches for the operands, whose dtypes the distribution decides.
    unsafe {
        match distribution {
            Distribution::Uniform | Distribution::OpenUniform | Distribution::Normal => {
                match output.dtype {
                    DType::Float32 => packed::run::<f32>(distribution, draw, output),
                    _ => packed::run::<f64>(distribution, draw, output),
                }
            }
            Distribution::Gamma { log } => share(output, CHUNK, 600, &|first, part| {
                let (mut shapes, mut values) = ([0; CHUNK], [0.0; CHUNK]);
                for (part, first) in part.chunks_mut(CHUNK).zip((first..).step_by(CHUNK)) {
                    let (shapes, values) = (&mut shapes[..part.len()], &mut values[..part.len()]);
                    read(&inputs[0], shape, first, shapes);
                    gamma::fill(draw, log, first, bytemuck::cast_slice(shapes), values);
                    part.write_copy_of_slice(values);
                }
                Ok(())
            }),
            Distribution::Integer => share(output, CHUNK, 150, &|first, part| {
                let (mut lows, mut highs) = ([0; CHUNK], [0; CHUNK]);
                for (part, first) in part.chunks_mut(CHUNK).zip((first..).step_by(CHUNK)) {
                    read(&inputs[0], shape, first, &mut lows[..part.len()]);
                    read(&inputs[1], shape, first, &mut highs[..part.len()]);
                    let span = |at: usize| highs[at].wrapping_sub(lows[at]);
                    philox::integers(draw, first, part.len(), span, |at, offset| {
                        part[at].write(lows[at].wrapping_add(offset));
                    });
                }
                Ok(())
            }),
            Distribution::SmallInteger { least, count } => match output.dtype.size() {
                1 => packed::integers::<i8>(draw, least, count, output),
                2 => packed::integers::<i16>(draw, least, count, output),
                4 => packed::integers::<i32>(draw, least, count, output),
                _ => packed::integers::<i64>(draw, least, count, output),
            },
            Distribution::VonMises => sample::<1, VonMises>(draw, inputs, output),
            Distribution::Poisson => sample::<1, Poisson>(draw, inputs, output),
            Distribution::Binomial => sample::<2, Binomial>(draw, inputs, output),
            Distribution::Hypergeometric => sample::<3, Hypergeometric>(draw, inputs, output),
            Distribution::Zipf => sample::<1, Zipf>(draw, inputs, output),
            Distribution::Multinomial => share(output, length, SAMPLER_WORK, &|first, part| {
                lanes::multinomial(draw, inputs, shape, first, part);
                Ok(())
            }),
            Distribution::Shuffle { population } => share(output, length, 300, &|first, part| {
                lanes::shuffle(draw, population, length, first, part)
            }),
        }
    }
}

/// Cuts the output among threads at multiples of `unit` elements, each of which takes `work`.
///
/// # Safety
///
/// The output must be row-major, as wide as `T`, and for this call alone to touch.
unsafe fn share<T: Send>(
    output: &Operand<'_>,
    unit: usize,
    work: usize,
    fill: &work::Fill<'_, MaybeUninit<T>>,
) -> Result<()> {
    // SAFETY: as the caller promises.
    work::share_slice(unsafe { output.as_uninit() }, unit, work, fill)
}

/// Reads the bits of a parameter for the elements of `shape` from `first` on.
///
/// # Safety
///
/// The input must be valid, have 64-bit elements and broadcast to `shape`, which has the elements.
unsafe fn read(input: &Operand<'_>, shape: &[usize], first: usize, values: &mut [u64]) {
    // SAFETY: each offset below is that of an index within `shape`.
    let at = |offset: isize| unsafe { input.first().cast::<u64>().offset(offset).read() };
    if input.layout.size() == 1 {
        return values.fill(at(0));
    }
    let stride = |axis| input.layout.broadcast_stride(shape.len(), axis);
    let (mut index, mut rest, mut offset) = (Shape::from_slice(shape), first, 0);
    for axis in (0..shape.len()).rev() {
        (index[axis], rest) = (rest % shape[axis], rest / shape[axis]);
        offset += index[axis] as isize * stride(axis);
    }
    for value in values {
        *value = at(offset);
        for axis in (0..shape.len()).rev() {
            (index[axis], offset) = (index[axis] + 1, offset + stride(axis));
            if index[axis] < shape[axis] {
                break;
            }
            (index[axis], offset) = (0, offset - shape[axis] as isize * stride(axis));
        }
    }
}

/// Visits up to [`CHUNK`] elements from `first` on, with the offset and the words of each.
#[inline(always)]
fn each_element(draw: Draw, first: usize, count: usize, mut visit: impl FnMut(usize, &mut Words)) {
    let mut blocks = [[0; 2]; CHUNK];
    philox::consecutive(draw, first, &mut blocks[..count]);
    for (offset, &block) in blocks[..count].iter().enumerate() {
        visit(offset, &mut Words::new(draw, first + offset, block));
    }
}

/// A distribution of `N` parameters that is drawn from one element at a time. Both are raw bits.
trait Sampler<const N: usize> {
    /// Works out what depends on the parameters alone.
    fn new(parameters: [u64; N]) -> Self;

    fn draw(&self, words: &mut Words) -> u64;
}

/// # Safety
///
/// As for [`read`] and [`share`].
unsafe fn sample<const N: usize, S: Sampler<N>>(
    draw: Draw,
    inputs: &[Operand<'_>],
    output: &Operand<'_>,
) -> Result<()> {
    let fill = |first: usize, part: &mut [MaybeUninit<u64>]| {
        let mut columns = [[0; CHUNK]; N];
        for (part, first) in part.chunks_mut(CHUNK).zip((first..).step_by(CHUNK)) {
            for (column, input) in columns.iter_mut().zip(inputs) {
                // SAFETY: the caller vouches for the inputs.
                unsafe { read(input, output.layout.shape(), first, &mut column[..part.len()]) };
            }
            let parameters_at = |at: usize| std::array::from_fn(|column| columns[column][at]);
            let mut parameters = parameters_at(0);
            let mut sampler = S::new(parameters);
            each_element(draw, first, part.len(), |at, words| {
                if (0..N).any(|column| columns[column][at] != parameters[column]) {
                    parameters = parameters_at(at);
                    sampler = S::new(parameters);
                }
                part[at].write(sampler.draw(words));
            });
        }
        Ok(())
    };
    // SAFETY: the caller vouches for the output.
    unsafe { share(output, CHUNK, SAMPLER_WORK, &fill) }
}

/// Best and Fisher's rejection from a wrapped Cauchy distribution, written in the tangent of half
/// the angle so that no concentration is too small or too large for it.
struct VonMises {
    concentration: f64,
    /// The least value of the envelope's denominator.
    floor: f64,
    spread: f64,
}

impl Sampler<1> for VonMises {
    fn new(parameters: [u64; 1]) -> Self {
        let [concentration] = parameters.map(f64::from_bits);
        let floor = 0.5 + 0.25 / (concentration.hypot(0.5) + concentration);
        Self { concentration, floor, spread: (0.5 / (0.5 + concentration / floor)).sqrt() }
    }

    fn draw(&self, words: &mut Words) -> u64 {
        loop {
            let tangent = self.spread * (PI * (words.unit() - 0.5)).tan();
            let square = tangent * tangent;
            let level = self.floor + self.concentration * (2.0 * square / (1.0 + square));
            let up = words.unit();
            if up <= level * (2.0 - level) || up <= level * (1.0 - level).exp() || level.is_nan() {
                return (2.0 * tangent.atan()).to_bits();
            }
        }
    }
}
