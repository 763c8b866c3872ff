//! Conversions to and from the `ndarray` crate.

use arrax::{Complex64, ErrorKind, Result, bf16, prelude::*, sparse::SType};
use ndarray::{Array0, Array1, Array2, Array3, ArrayD, Axis, IxDyn, ShapeBuilder, arr0, arr1};

/// Owned arrays of every kind of layout.
fn layouts() -> Vec<Array3<i32>> {
    let value = |(i, j, k)| (100 * i + 10 * j + k) as i32;
    let cube = || Array3::from_shape_fn((3, 4, 5), value);
    let mut reversed = cube();
    reversed.invert_axis(Axis(1));
    vec![
        cube(),
        reversed,
        Array3::from_shape_fn((3, 4, 5).f(), value),
        cube().permuted_axes([2, 0, 1]),
        cube().slice_move(ndarray::s![1.., ..;-2, 1..;3]),
        cube().slice_move(ndarray::s![1..2, 2..3, 3..4]),
        cube().slice_move(ndarray::s![.., 2..2, ..;-1]),
    ]
}

#[test]
fn every_layout_arrives_owned_or_borrowed() -> Result<()> {
    for theirs in layouts() {
        let elements: Vec<_> = theirs.iter().copied().collect();
        let expected = Array::from_slice(&elements, theirs.shape())?;
        assert_eq!(Array::try_from(&theirs)?, expected);
        assert_eq!(Array::try_from(theirs.view())?, expected);
        assert_eq!(Array::try_from(theirs)?, expected);
    }
    Ok(())
}

#[test]
fn every_layout_goes_back_after_a_write() -> Result<()> {
    for (theirs, original) in layouts().into_iter().zip(layouts()) {
        let ours = Array::try_from(theirs)?;
        ours.add_assign(1)?;
        assert_eq!(Array3::<i32>::try_from(&ours)?, original + 1);
    }
    Ok(())
}

#[test]
fn an_owned_array_is_not_copied_and_outlives_its_handle() -> Result<()> {
    let theirs = arr1(&[1.0, 2.0, 3.0]);
    let address = theirs.as_ptr().addr();
    let view = Array::try_from(theirs)?.get(s![..2])?;
    assert_eq!(view.lend()?.as_ptr().addr(), address);
    assert_eq!(grad(|x: &Array| (x * x)?.sum(..))(&view)?, array![2.0, 4.0]);
    Ok(())
}

#[test]
fn a_borrowed_array_is_copied_under_jit_too() -> Result<()> {
    let shifted = jit(|x: &Array| {
        let row = arr1(&[1.0, 2.0]);
        x + Array::try_from(row.broadcast((2, 2)).unwrap())?
    });
    for _ in 0..2 {
        assert_eq!(shifted.call(&array![[0.0], [10.0]])?, array![[1.0, 2.0], [11.0, 12.0]]);
    }
    Ok(())
}

#[test]
fn other_dtypes_ranks_and_storage_convert() -> Result<()> {
    let number = arr0(Complex64::new(1.0, -2.0));
    assert_eq!(Array0::<Complex64>::try_from(&Array::try_from(&number)?)?, number);
    let flags = Array::try_from(arr1(&[true, false]))?;
    assert_eq!(Array1::<bf16>::try_from(&flags)?, arr1(&[bf16::ONE, bf16::ZERO]));
    let sparse = Array::try_from(Array2::<f32>::eye(3))?.tostype(SType::Csr)?;
    assert_eq!(Array2::<f64>::try_from(&sparse)?, Array2::<f64>::eye(3));
    Ok(())
}

#[test]
fn what_does_not_fit_is_refused() -> Result<()> {
    let ours = array![[0.5]];
    assert_eq!(Array3::<f64>::try_from(&ours).unwrap_err().kind(), ErrorKind::Value);
    assert_eq!(Array2::<f32>::try_from(&ours).unwrap_err().kind(), ErrorKind::Type);
    let deep = ArrayD::<u8>::zeros(IxDyn(&[1; arrax::MAX_RANK + 1]));
    assert_eq!(Array::try_from(&deep).unwrap_err().kind(), ErrorKind::Value);
    assert_eq!(Array::try_from(deep).unwrap_err().kind(), ErrorKind::Value);
    let vast = Array::try_from(arr0(0_u8).broadcast(1 << 60).unwrap());
    assert_eq!(vast.unwrap_err().kind(), ErrorKind::Memory);
    Ok(())
}
