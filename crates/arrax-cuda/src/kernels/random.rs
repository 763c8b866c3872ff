//! The packed distributions, from the same stream of bits as on the CPU.

use arrax_base::{
    Result,
    kernel::{Distribution, Draw},
};

use crate::{
    Operand,
    operand::type_name,
    session::{Session, THREADS, Words},
    space::{Column, Walk},
};

const PHILOX_BLOCK_BYTES: usize = 16;

pub(super) fn run(
    session: &mut Session,
    distribution: Distribution,
    draw: Draw,
    inputs: &[Operand],
    output: &Operand,
) -> Result<()> {
    let (shape, count, mut words) = (output.shape(), output.layout.size(), Words::default());
    words.push(draw.key).push(draw.number);
    if distribution == Distribution::Integer {
        let columns = [output, &inputs[0], &inputs[1]].map(|own| Column::of(own, shape.len()));
        let walk = Walk::new(shape, 0..shape.len(), &columns);
        let blocks = walk.write_elements(&mut words, walk.capacity(), &columns);
        return session.launch(format_args!("RandomIntegers<{}>", walk.capacity()), &words, blocks);
    }
    words.push(output.first()).push(count);
    if let Distribution::SmallInteger { least, count: choices } = distribution {
        words.push(least as u64).push(u64::from(choices));
        let blocks = count.div_ceil(THREADS * PHILOX_BLOCK_BYTES / size_of::<u32>());
        let bits = 8 * output.dtype.size();
        return session.launch(format_args!("RandomSmallIntegers<u{bits}>"), &words, blocks);
    }
    words.push(distribution == Distribution::OpenUniform);
    let (dtype, is_normal) = (type_name(output.dtype), distribution == Distribution::Normal);
    let blocks = count.div_ceil(THREADS * PHILOX_BLOCK_BYTES / output.dtype.size());
    session.launch(format_args!("RandomFloats<{dtype}, {is_normal}>"), &words, blocks)
}
