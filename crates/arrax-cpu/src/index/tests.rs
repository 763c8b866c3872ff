use arrax_base::{
    DType, ErrorKind, Layout, Shape,
    kernel::{Binary, Indexing, Kernel},
    layout::broadcast_into,
};

use crate::{
    isa::on_each_isa,
    sample::{Item, Rng, Sample, broadcast, item, noise, scalar},
};

/// Index arrays into a shape, with the row-major position of each element that they pick.
struct Case {
    shape: Vec<usize>,
    axes: Vec<usize>,
    place: usize,
    indices: Vec<Sample>,
    picked_shape: Vec<usize>,
    picked: Vec<usize>,
}

impl Case {
    fn new(
        rng: &mut Rng,
        shape: Vec<usize>,
        axes: Vec<usize>,
        place: usize,
        index_shape: &[usize],
    ) -> Self {
        let shapes: Vec<_> = axes
            .iter()
            .map(
                |_| if axes.len() == 1 { index_shape.to_vec() } else { narrowed(rng, index_shape) },
            )
            .collect();
        let mut common = Shape::new();
        shapes.iter().for_each(|own| broadcast_into(&mut common, own).unwrap());
        let layout = Layout::contiguous(Shape::from_slice(&shape));
        let (mut offsets, mut indices) = (vec![0; common.iter().product()], Vec::new());
        for (own, &axis) in shapes.iter().zip(&axes) {
            let extent = shape[axis] as i64;
            let values: Vec<_> = (0..own.iter().product())
                .map(|_: usize| rng.below(2 * shape[axis]) as i64 - extent)
                .collect();
            for (offset, at) in offsets.iter_mut().zip(broadcast(own, &common)) {
                *offset += values[at].rem_euclid(extent) as usize * layout.strides()[axis] as usize;
            }
            indices.push(index_array(rng, own, &values));
        }
        let others: Vec<_> = (0..shape.len()).filter(|axis| !axes.contains(axis)).collect();
        let [outer, inner] =
            [&others[..place], &others[place..]].map(|axes| layout.permute(axes.iter().copied()));
        let starts =
            outer.positions().flat_map(|lane| offsets.iter().map(move |offset| lane + offset));
        let subarray: Vec<_> = inner.positions().collect();
        let picked = starts.flat_map(|start| subarray.iter().map(move |at| start + at)).collect();
        let picked_shape = [outer.shape(), &common, inner.shape()].concat();
        Self { shape, axes, place, indices, picked_shape, picked }
    }

    /// Many small cases, and some that take several tasks.
    fn all(rng: &mut Rng) -> Vec<Self> {
        let mut cases = vec![
            Self::new(rng, vec![999], vec![0], 0, &[30_000]),
            Self::new(rng, vec![300, 70], vec![0], 0, &[1200]),
            Self::new(rng, vec![3, 40_000], vec![0], 0, &[2]),
            Self::new(rng, vec![9000, 5], vec![1], 1, &[3]),
            Self::new(rng, vec![50, 60], vec![0, 1], 0, &[40, 700]),
            Self::new(rng, vec![200_000], vec![0], 0, &[9000]),
            Self::new(rng, vec![40, 30, 9], vec![1], 1, &[90]),
            Self::new(rng, vec![7, 5, 9], vec![2], 2, &[3, 600]),
        ];
        for _ in 0..300 {
            let shape = rng.shape(1..5, &[1, 2, 3, 4, 7, 18]);
            let sure = rng.below(shape.len());
            let axes: Vec<_> =
                (0..shape.len()).filter(|&axis| axis == sure || rng.below(3) == 0).collect();
            let (place, index_shape) =
                (rng.below(shape.len() - axes.len() + 1), rng.shape(0..3, &[0, 1, 2, 3, 3, 5, 19]));
            cases.push(Self::new(rng, shape, axes, place, &index_shape));
        }
        cases
    }
}

/// A shape that broadcasts to `shape`.
fn narrowed(rng: &mut Rng, shape: &[usize]) -> Vec<usize> {
    let dropped = if rng.below(4) == 0 { rng.below(shape.len() + 1) } else { 0 };
    shape[dropped..].iter().map(|&extent| rng.pick(&[1, extent, extent, extent])).collect()
}

fn index_array(rng: &mut Rng, shape: &[usize], values: &[i64]) -> Sample {
    let items: Vec<_> = values.iter().map(|&value| item(value, DType::Int64)).collect();
    Sample::new(rng, DType::Int64, shape, &items)
}

#[test]
fn gather_reads_what_the_indices_name() {
    let rng = &mut Rng(1);
    on_each_isa(|| {
        for Case { shape, axes, place, mut indices, picked_shape, picked } in Case::all(rng) {
            let dtype = rng.pick(&DType::ALL);
            let source = noise(rng, dtype, shape.iter().product());
            indices.insert(0, Sample::new(rng, dtype, &shape, &source));
            let kernel = Kernel::Gather(Indexing { axes: &axes, place });
            let got = Sample::output(rng, kernel, &mut indices, dtype, &picked_shape).unwrap();
            assert!(
                got.into_iter().eq(picked.iter().map(|&at| source[at])),
                "{dtype} {shape:?} by {axes:?}"
            );
        }
    });
}

#[test]
fn scatter_makes_every_update_in_order() {
    let rng = &mut Rng(2);
    let dtypes = [&DType::ALL[1..], &[DType::Float32, DType::Float64, DType::Int64]].concat();
    on_each_isa(|| {
        for Case { shape, axes, place, mut indices, picked_shape, picked } in Case::all(rng) {
            let (dtype, combine) =
                (rng.pick(&dtypes), rng.pick(&[None, Some(Binary::Add), Some(Binary::Subtract)]));
            let value_shape = narrowed(rng, &picked_shape);
            let mut draw = |shape: &[usize]| -> Vec<Item> {
                (0..shape.iter().product())
                    .map(|_: usize| item(rng.below(1000) as f64 / 7.0, dtype))
                    .collect()
            };
            let (mut expected, values) = (draw(&shape), draw(&value_shape));
            let mut out = Sample::new(rng, dtype, &shape, &expected);
            for (&at, from) in picked.iter().zip(broadcast(&value_shape, &picked_shape)) {
                let (old, value) = (scalar(expected[at], dtype), scalar(values[from], dtype));
                let sign = if combine == Some(Binary::Add) { 1 } else { -1 };
                expected[at] = match combine {
                    None => values[from],
                    _ if dtype.is_integer() => {
                        item((old.to_i128() + sign * value.to_i128()) as i64, dtype)
                    }
                    _ => item(old.to_f64() + sign as f64 * value.to_f64(), dtype),
                };
            }
            indices.insert(0, Sample::new(rng, dtype, &value_shape, &values));
            out.run(
                Kernel::Scatter { indexing: Indexing { axes: &axes, place }, combine },
                &mut indices,
            )
            .unwrap();
            assert!(out.into_items() == expected, "{combine:?} {dtype} {shape:?} by {axes:?}");
        }
    });
}

#[test]
fn the_first_bad_index_is_named_and_nothing_is_scattered() {
    let rng = &mut Rng(3);
    let (dtype, indexing) = (DType::Int8, Indexing { axes: &[1], place: 1 });
    for bad in [3, -4, i64::MAX, i64::MIN] {
        for (rows, count) in [(2, 2), (0, 2), (1, 70_000)] {
            let mut values = vec![1; count];
            values[count - 2..].copy_from_slice(&[bad, 9]);
            let message = format!("index {bad} is out of bounds for axis 1 with size 3");
            let (shape, listed, old) = ([rows, 3], [rows, count], vec![7; rows * 3]);

            let mut inputs =
                [Sample::new(rng, dtype, &shape, &old), index_array(rng, &[count], &values)];
            let error = Sample::output(rng, Kernel::Gather(indexing), &mut inputs, dtype, &listed)
                .unwrap_err();
            assert_eq!((error.kind(), error.message()), (ErrorKind::Index, &*message));

            let mut out = std::mem::replace(&mut inputs[0], Sample::new(rng, dtype, &[], &[0]));
            let error =
                out.run(Kernel::Scatter { indexing, combine: None }, &mut inputs).unwrap_err();
            assert_eq!((error.message(), out.into_items()), (&*message, old));
        }
    }
}

#[test]
fn masks_select_in_row_major_order() {
    let rng = &mut Rng(4);
    on_each_isa(|| {
        let large = [vec![150_001], vec![301, 3, 101]];
        let small: Vec<_> = (0..300).map(|_| rng.shape(0..3, &[0, 1, 2, 5, 31, 64, 67])).collect();
        for shape in large.into_iter().chain(small) {
            let (dtype, percent, len) =
                (rng.pick(&DType::ALL), rng.pick(&[0, 3, 50, 50, 97, 100]), shape.iter().product());
            let truths: Vec<_> = (0..len)
                .map(|_| if rng.below(100) < percent { rng.pick(&[1, 2, 128, 255]) } else { 0 })
                .collect();
            let chosen: Vec<_> = (0..len).filter(|&at| truths[at] != 0).collect();
            let inner = if len > 10_000 { vec![] } else { rng.shape(0..3, &[0, 1, 1, 2, 2, 3, 9]) };
            let elements = inner.iter().product::<usize>();
            let source = noise(rng, dtype, len * elements);
            let mut inputs = [
                Sample::new(rng, dtype, &[&shape[..], &inner].concat(), &source),
                Sample::new(rng, DType::Bool, &shape, &truths),
            ];

            let mut compress = |count| {
                Sample::output(
                    rng,
                    Kernel::Compress,
                    &mut inputs,
                    dtype,
                    &[&[count], &inner[..]].concat(),
                )
            };
            let expected = chosen.iter().flat_map(|at| &source[at * elements..][..elements]);
            assert!(
                compress(chosen.len()).unwrap().iter().eq(expected),
                "{dtype} {shape:?} {inner:?}"
            );
            assert_eq!(compress(chosen.len() ^ 1).unwrap_err().kind(), ErrorKind::Value);

            let mut nonzero = |count| {
                Sample::output(
                    rng,
                    Kernel::Nonzero,
                    &mut inputs[1..],
                    DType::Int64,
                    &[shape.len(), count],
                )
            };
            let index = |axis: usize, at: usize| {
                (at / shape[axis + 1..].iter().product::<usize>() % shape[axis]) as Item
            };
            let expected =
                (0..shape.len()).flat_map(|axis| chosen.iter().map(move |&at| index(axis, at)));
            assert!(nonzero(chosen.len()).unwrap().into_iter().eq(expected), "{shape:?}");
            assert_eq!(nonzero(chosen.len() ^ 1).unwrap_err().kind(), ErrorKind::Value);
        }
    });
}
