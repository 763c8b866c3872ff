use arrax_base::{
    Complex64, DType, Layout, Shape,
    kernel::{Kernel, Sort},
};

use super::{
    key::Bounds,
    machine::{Machine, VectorKey},
    quick::{Goal, Quick},
};
use crate::{
    isa::on_each_isa,
    sample::{Item, Rng, Sample, item, noise, scalar},
};

/// Compares as NumPy orders: by which parts are NaN, and then by the others.
type Rank = (bool, bool, i128, f64, f64);

fn rank(item: Item, dtype: DType) -> Rank {
    let value = scalar(item, dtype);
    if !dtype.is_inexact() {
        return (false, false, value.to_i128(), 0.0, 0.0);
    }
    let (Complex64 { re, im }, number) =
        (value.to_complex(), |part: f64| if part.is_nan() { 0.0 } else { part });
    (re.is_nan(), im.is_nan(), 0, number(re), number(im))
}

fn stable_order(ranks: &[Rank], descending: bool) -> Vec<usize> {
    let mut order: Vec<_> = (0..ranks.len()).collect();
    order.sort_by(|&a, &b| {
        let ordering = ranks[a].partial_cmp(&ranks[b]).unwrap();
        if descending { ordering.reverse() } else { ordering }
    });
    order
}

const PATTERNS: usize = 10;

fn pattern(rng: &mut Rng, which: usize, dtype: DType, len: usize) -> Vec<Item> {
    const SPECIAL: [f64; 8] =
        [0.0, -0.0, f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1.0, -1.0];
    let (bits, top) = (noise(rng, dtype, len), 1 << (8 * dtype.size() - 1));
    let number = |value: usize| item(value as i64, dtype);
    let element = |at: usize| match which {
        0 => bits[at],
        1 => number(at),
        2 => number(len - at),
        3 => number(at.min(len - at)),
        4 => number(at % 17),
        5 => bits[rng.below(len.min(3))],
        6 => item(rng.below(len / 9 + 1) as i64 - 5, dtype),
        7 => item(Complex64::new(rng.pick(&SPECIAL), rng.pick(&SPECIAL)), dtype),
        8 => rng.pick(&[0, 1, top - 1, top, top + 1, top + (top - 1)]),
        // Clusters that only their last bits tell apart.
        _ => bits[rng.below(len.min(4))] ^ bits[at] & 0xff,
    };
    (0..len).map(element).collect()
}

/// The row-major positions of each lane.
fn lanes(shape: &[usize], axis: usize) -> Vec<Vec<usize>> {
    let layout = Layout::contiguous(Shape::from_slice(shape)).move_axis(axis, shape.len() - 1);
    layout.positions().collect::<Vec<_>>().chunks(shape[axis].max(1)).map(<[_]>::to_vec).collect()
}

/// Checks a sort, a short sort and a partition of one array, as values and as positions.
fn check(rng: &mut Rng, dtype: DType, shape: &[usize], axis: usize, which: usize) {
    let (items, len, descending) =
        (pattern(rng, which, dtype, shape.iter().product()), shape[axis], rng.flip());
    let input = &mut [Sample::new(rng, dtype, shape, &items)];
    let short = rng.below(len + 1) / rng.pick(&[1, 130, 130]);
    let ranks: Vec<_> = (0..len).filter(|_| rng.below(len) < 2).collect();
    let lanes_in: Vec<Vec<_>> =
        lanes(shape, axis).iter().map(|lane| lane.iter().map(|&at| items[at]).collect()).collect();
    let ranked = |items: &[Item]| items.iter().map(|&item| rank(item, dtype)).collect::<Vec<_>>();
    let sorted_bits = |items: &[Item]| {
        let mut items = items.to_vec();
        items.sort_unstable();
        items
    };
    let mut run = |kernel, positions, kept| {
        let mut shape = shape.to_vec();
        shape[axis] = kept;
        let out = Sample::output(
            rng,
            kernel,
            input,
            if positions { DType::Int64 } else { dtype },
            &shape,
        )
        .unwrap();
        lanes(&shape, axis)
            .iter()
            .map(|lane| lane.iter().map(|&at| out[at]).collect())
            .collect::<Vec<Vec<_>>>()
    };
    let case =
        format!("{dtype} {shape:?} along {axis}, pattern {which}, first {short}, ranks {ranks:?}");
    let orders: Vec<_> =
        lanes_in.iter().map(|lane| stable_order(&ranked(lane), descending)).collect();

    for positions in [false, true] {
        for kept in [len, short] {
            let out = run(Kernel::Sort(Sort { axis, descending, positions }), positions, kept);
            for ((got, lane), order) in out.iter().zip(&lanes_in).zip(&orders) {
                if positions {
                    assert!(
                        got.iter().map(|&at| at as usize).eq(order[..kept].iter().copied()),
                        "{case}"
                    );
                } else {
                    assert!(
                        ranked(got)
                            .into_iter()
                            .eq(order[..kept].iter().map(|&at| rank(lane[at], dtype))),
                        "{case}"
                    );
                    assert!(kept < len || sorted_bits(got) == sorted_bits(lane), "{case}");
                }
            }
        }
        let out = run(Kernel::Partition { axis, ranks: &ranks, positions }, positions, len);
        for (mut got, lane) in out.into_iter().zip(&lanes_in) {
            if positions {
                assert!(sorted_bits(&got).into_iter().eq(0..len as Item), "{case}");
                got.iter_mut().for_each(|at| *at = lane[*at as usize]);
            }
            assert!(sorted_bits(&got) == sorted_bits(lane), "{case}");
            let got = ranked(&got);
            for &at in &ranks {
                assert!(
                    got[..at].iter().all(|x| x <= &got[at])
                        && got[at..].iter().all(|x| x >= &got[at]),
                    "{case}"
                );
            }
        }
    }
}

#[test]
fn lanes_of_every_dtype_and_pattern_are_ordered() {
    let rng = &mut Rng(1);
    on_each_isa(|| {
        for dtype in DType::ALL {
            for which in 0..PATTERNS {
                let len = rng.pick(&[40, 300, 1500, 5000]);
                let mut shape = rng.shape(0..if len > 300 { 1 } else { 3 }, &[1, 2, 3]);
                let axis = rng.below(shape.len() + 1);
                shape.insert(axis, len - rng.below(41));
                check(rng, dtype, &shape, axis, which);
            }
        }
    });
}

#[test]
fn long_lanes_and_many_lanes_are_ordered_on_threads() {
    use DType::*;
    let rng = &mut Rng(2);
    for (dtype, which) in
        [(Float32, 0), (Float64, 9), (Int64, 6), (Int32, 5), (Int16, 3), (Complex128, 7)]
    {
        check(rng, dtype, &[70_001], 0, which);
    }
    check(rng, Float32, &[90, 300], 1, 0);
    check(rng, Float32, &[90, 300], 0, 0);
    check(rng, Float64, &[3, 0], 0, 0);
}

#[test]
fn short_lanes_are_ordered_side_by_side() {
    let rng = &mut Rng(5);
    on_each_isa(|| {
        for dtype in DType::ALL {
            for which in 0..PATTERNS {
                let (mut shape, axis) = (vec![1 + rng.below(40), 1 + rng.below(3)], rng.below(3));
                shape.insert(axis, 1 + rng.below(26));
                check(rng, dtype, &shape, axis, which);
            }
        }
    });
}

#[test]
fn a_partition_is_the_same_on_one_thread() {
    let partition = || {
        let (rng, dtype, shape) = (&mut Rng(6), DType::Float32, [100_000]);
        let items = noise(rng, dtype, shape[0]);
        let input = &mut [Sample::new(rng, dtype, &shape, &items)];
        let kernel = Kernel::Partition { axis: 0, ranks: &[9, 40_000], positions: false };
        Sample::output(rng, kernel, input, dtype, &shape).unwrap()
    };
    let expected = partition();
    // A task has no threads to share its own work with.
    crate::pool::for_each(2, &|_| assert!(partition() == expected));
}

#[test]
fn searches_count_the_elements_that_come_before() {
    let rng = &mut Rng(3);
    for dtype in DType::ALL {
        for which in 0..PATTERNS {
            let (len, shape) = (rng.pick(&[0, 1, 2, 37, 900]), rng.shape(0..3, &[0, 1, 5, 5, 50]));
            let items = pattern(rng, which, dtype, len + shape.iter().product::<usize>());
            let ranks: Vec<_> = items.iter().map(|&item| rank(item, dtype)).collect();
            let order = stable_order(&ranks[..len], false);
            let sorted: Vec<_> = order.iter().map(|&at| items[at]).collect();
            let inputs = &mut [
                Sample::new(rng, dtype, &[len], &sorted),
                Sample::new(rng, dtype, &shape, &items[len..]),
            ];
            for right in [false, true] {
                let got = Sample::output(
                    rng,
                    Kernel::SearchSorted { right },
                    inputs,
                    DType::Int64,
                    &shape,
                )
                .unwrap();
                let place = |value: &Rank| {
                    order.partition_point(|&at| ranks[at] < *value || right && ranks[at] == *value)
                        as Item
                };
                assert!(
                    got.into_iter().eq(ranks[len..].iter().map(place)),
                    "{dtype}, pattern {which}"
                );
            }
        }
    }
}

fn check_machine<K: VectorKey>(machine: &dyn Machine<K>) {
    let rng = &mut Rng(4);
    for len in (0..300).chain((2040..2200).step_by(3)).chain([20_000]) {
        let shift = rng.pick(&[0, 0, 56, 62]);
        let mut keys: Vec<_> = (0..len).map(|_| K::truncate(rng.bits() as i64 >> shift)).collect();
        let mut expected = keys.clone();
        expected.sort_unstable();
        Quick { machine, goal: Goal::prefix(len), ignored: 0 }
            .arrange(&mut keys, Bounds { low: K::MIN, high: K::MAX });
        assert!(keys == expected, "{len} keys");
    }
}

#[test]
fn each_machine_sorts_every_length() {
    on_each_isa(|| {
        check_machine(&*i32::machine());
        check_machine(&*i64::machine());
    });
}

#[cfg(target_arch = "x86_64")]
#[test]
fn the_widest_vectors_sort_on_any_processor() {
    use fearless_simd::{Level, i32x16, i64x8};

    use super::machine::Vectors;

    let simd = Level::new().as_sse2().unwrap();
    check_machine(&Vectors::<_, i32x16<_>>::new(simd));
    check_machine(&Vectors::<_, i64x8<_>>::new(simd));
}
