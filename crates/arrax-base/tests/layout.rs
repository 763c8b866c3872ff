//! Layout arithmetic against lists of positions, on seeded random views.

use std::collections::HashSet;

use arrax_base::{Layout, Slice, layout::Footprint};
use proptest::{prelude::*, sample::Index, test_runner::RngSeed};

/// What `range(extent)[start:stop:step]` lists, found by walking.
fn walk(slice: Slice, extent: usize) -> Vec<usize> {
    let wrap = |at: isize| if at < 0 { at + extent as isize } else { at };
    let (start, stop) = (slice.start.map(wrap), slice.stop.map(wrap));
    let mut all: Vec<_> = (0..extent as isize).collect();
    if slice.step > 0 {
        all.retain(|&at| {
            start.is_none_or(|start| at >= start) && stop.is_none_or(|stop| at < stop)
        });
    } else {
        all.retain(|&at| {
            start.is_none_or(|start| at <= start) && stop.is_none_or(|stop| at > stop)
        });
        all.reverse();
    }
    all.into_iter().step_by(slice.step.unsigned_abs()).map(|at| at as usize).collect()
}

fn slices() -> impl Strategy<Value = Slice> {
    let bound = || prop::option::weighted(0.4, -8_isize..8);
    let step = prop::sample::select(vec![1, 1, 2, 3, -1, -2]);
    (bound(), bound(), step).prop_map(|(start, stop, step)| Slice { start, stop, step })
}

/// Sliced and permuted views of a block of 4 by 5 by 6.
fn views() -> impl Strategy<Value = Layout> {
    ([slices(), slices(), slices()], Just(vec![0, 1, 2]).prop_shuffle()).prop_map(
        |(slices, order)| {
            let narrow = |layout: Layout, (axis, slice): (usize, Slice)| {
                let (start, count) = slice.resolve(layout.shape()[axis]).unwrap();
                layout.narrow(axis, start, count, slice.step)
            };
            let block = Layout::contiguous([4, 5, 6][..].into());
            slices.into_iter().enumerate().fold(block, narrow).permute(order)
        },
    )
}

fn positions(layout: &Layout) -> Vec<usize> {
    layout.positions().collect()
}

fn bytes(footprint: Footprint<'_>) -> HashSet<usize> {
    let first = |position| footprint.address + position * footprint.item_size;
    footprint.layout.positions().flat_map(|at| first(at)..first(at + 1)).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_slice_names_what_walking_does(slice in slices(), extent in 0_usize..7) {
        let (start, count) = slice.resolve(extent).unwrap();
        let line = Layout::contiguous([extent][..].into()).narrow(0, start, count, slice.step);
        prop_assert_eq!(positions(&line), walk(slice, extent));
    }

    #[test]
    fn span_and_contiguity_describe_the_positions(view in views()) {
        let all = positions(&view);
        let bounds = all.iter().min().zip(all.iter().max());
        prop_assert_eq!(view.span().len(), bounds.map_or(0, |(low, high)| high - low + 1));
        prop_assert_eq!(view.is_contiguous(), all.windows(2).all(|pair| pair[0] + 1 == pair[1]));
        prop_assert!(!view.may_repeat_elements());
    }

    #[test]
    fn reshape_gives_a_view_exactly_when_one_exists(view in views(), cut: Index) {
        let (all, size) = (positions(&view), view.size());
        if size == 0 {
            prop_assert!(view.reshape(&[3, 0]).is_some());
            return Ok(());
        }
        let divisors: Vec<_> = (1..=size).filter(|rows| size % rows == 0).collect();
        let (rows, columns) = (*cut.get(&divisors), size / cut.get(&divisors));
        let gap = |steps: usize| all.get(steps).map_or(0, |&at| at as isize - all[0] as isize);
        let affine = Layout::new([rows, columns][..].into(), [gap(columns), gap(1)][..].into(), all[0]);
        let reshaped = view.reshape(&[rows, 1, columns]).as_ref().map(positions);
        prop_assert_eq!(reshaped, (positions(&affine) == all).then_some(all));
    }

    #[test]
    fn overlap_is_exact(a in views(), b in views(), shift in 0_usize..24, wide: bool) {
        let a = Footprint { address: 64, item_size: 4, layout: &a };
        let b = Footprint { address: 64 + shift, item_size: if wide { 8 } else { 4 }, layout: &b };
        let shares = !bytes(a).is_disjoint(&bytes(b));
        prop_assert_eq!(a.overlaps(&b, usize::MAX), Some(shares));
        prop_assert!(a.may_overlap(&b) || !shares);
    }

    #[test]
    fn axis_order_sorts_strides(view in views()) {
        let ordered = view.permute(view.axis_order());
        let moving = ordered.axes().filter(|&(extent, _)| extent != 1);
        prop_assert!(moving.map(|(_, stride)| std::cmp::Reverse(stride.abs())).is_sorted() || view.size() == 0);
    }
}
