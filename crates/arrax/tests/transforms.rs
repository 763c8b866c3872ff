//! The transforms, through the public interface.

use std::cell::Cell;

use arrax::{
    ErrorKind, Result,
    autograd::DetectNan,
    prelude::*,
    transform::{CustomOp, Forward, cond, custom, foreach, while_loop},
};

fn number(value: f64) -> Result<Array> {
    Array::from_slice(&[value], &[])
}

/// `x[0]² x[1]`, by way of a write to a view.
fn monomial(x: &Array) -> Result<Array> {
    let factors = x.copy()?;
    factors.set(s![..1], &square(x.get(s![..1])?)?)?;
    factors.prod(..)
}

#[test]
fn derivatives_agree_in_every_mode() -> Result<()> {
    let (x, slope) = (array![3.0, 5.0], array![30.0, 9.0]);
    assert_eq!(grad(monomial)(&x)?, slope);
    assert_eq!(grad(checkpoint(monomial))(&x)?, slope);
    assert_eq!(jit(grad(monomial)).call(&x)?, slope);
    assert_eq!(hessian(monomial)(&x)?, array![[10.0, 6.0], [6.0, 0.0]]);
    assert_eq!(jvp(monomial, &x, &array![1.0, -1.0])?, (number(45.0)?, number(21.0)?));

    let mirrored = |x: &Array| x * x.get(s![..;-1])?;
    assert_eq!(jacobian(mirrored)(&x)?, array![[5.0, 3.0], [5.0, 3.0]]);
    let (output, pullback) = vjp(mirrored, &x)?;
    x.fill(0)?;
    assert_eq!((output, pullback(&array![1.0, 1.0])?), (array![15.0, 15.0], array![10.0, 6.0]));
    Ok(())
}

#[test]
fn vmap_gives_a_gradient_for_each_pair_of_rows() -> Result<()> {
    let gradients = vmap(grad(|(a, b): &(Array, Array)| (a * b)?.sum(..)));
    let (a, b) = (array![[1.0, 2.0], [3.0, 4.0]], array![[5.0, 6.0], [7.0, 8.0]]);
    assert_eq!(gradients(&(a.clone(), b.clone()))?, (b, a));
    Ok(())
}

#[test]
fn jit_records_once_and_replays_writes() -> Result<()> {
    let (total, runs) = (array![0.0, 0.0], Cell::new(0));
    let accumulate = jit(|x: &Array| {
        runs.set(runs.get() + 1);
        total.add_assign(&(x * 2.0)?)?;
        Ok(total.clone())
    });
    accumulate.call(&array![1.0, 2.0])?;
    assert!(accumulate.call(&array![3.0, 4.0])?.is(&total));
    assert_eq!((&total, runs.get()), (&array![8.0, 12.0], 1));
    Ok(())
}

#[test]
fn recording_follows_a_write_to_the_result_of_jit() -> Result<()> {
    let (w, buffer) = (array![3.0], jit(|x: &Array| x * 2.0).call(&array![1.0, 2.0])?);
    w.attach_grad(GradReq::Write)?;
    let loss = autograd::record(|| {
        buffer.set(s![1..], &w)?;
        square(&buffer)?.sum(..)
    })?;
    loss.backward()?;
    assert_eq!(w.grad(), Some(array![6.0]));
    Ok(())
}

#[test]
fn cond_is_jitted_batched_and_differentiated() -> Result<()> {
    let root_or_square = |x: &Array| cond(&greater(x, 0)?, || sqrt(x), || square(x));
    let jitted = jit(root_or_square);
    assert_eq!(jitted.call(&number(4.0)?)?, number(2.0)?);
    assert_eq!(jitted.call(&number(-3.0)?)?, number(9.0)?);
    assert_eq!(vmap(grad(root_or_square))(&array![4.0, -3.0])?, array![0.25, -6.0]);
    Ok(())
}

#[test]
fn loops_carry_their_state() -> Result<()> {
    let past_ten = |x: &Array| while_loop(|x| less(x, 10), |x| x * 2.0, x, Some(8));
    assert_eq!(jit(past_ten).call(&number(3.0)?)?, number(12.0)?);
    assert_eq!(jit(vmap(grad(past_ten))).call(&array![1.0, 11.0])?, array![16.0, 1.0]);

    let step = |(product, row): &(Array, Array)| Ok(((product * row)?, product.clone()));
    let (last, earlier) = foreach(step, number(1.0)?, array![2.0, 3.0, 4.0])?;
    assert_eq!((last, earlier), (number(24.0)?, array![1.0, 2.0, 6.0]));

    let grow = |(state, row): &(Vec<Array>, Array)| Ok((vec![row.clone(); state.len() + 1], ()));
    assert_eq!(foreach(grow, Vec::new(), array![1.0]).unwrap_err().kind(), ErrorKind::Type);
    Ok(())
}

/// Squares, and claims half of the true slope.
struct HalfSlope;

impl CustomOp for HalfSlope {
    fn forward(&self, inputs: &[Array]) -> Result<Forward> {
        Ok(Forward { outputs: vec![square(&inputs[0])?], saved: inputs.to_vec() })
    }

    fn backward(&self, saved: &[Array], grads: &[Array]) -> Result<Vec<Array>> {
        Ok(vec![(&saved[0] * &grads[0])?])
    }
}

#[test]
fn custom_rule_holds_under_other_transforms() -> Result<()> {
    let total = |x: &Array| custom(HalfSlope, std::slice::from_ref(x))?[0].sum(..);
    let x = array![2.0, 3.0];
    assert_eq!(jit(vmap(grad(total))).call(&x)?, x);
    assert_eq!(jvp(total, &x, &array![1.0, 1.0])?.1, number(5.0)?);
    assert_eq!(hessian(total)(&x)?, array![[1.0, 0.0], [0.0, 1.0]]);
    Ok(())
}

#[test]
fn errors_name_the_operator_and_the_values() -> Result<()> {
    let pick = jit(|(x, at): &(Array, Array)| take(x, at, 0));
    let error = pick.call(&(array![1.0, 2.0], array![7])).unwrap_err();
    assert_eq!(error.to_string(), "take: index 7 is out of bounds for axis 0 with size 2");

    let _search = DetectNan::start();
    let error = grad(|x: &Array| sqrt(x)? * 0.0)(&number(0.0)?).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::FloatingPoint);
    assert!(error.message().contains("the gradient of `sqrt`"), "{error}");
    Ok(())
}

#[test]
fn a_plan_serves_only_its_own_nesting() -> Result<()> {
    let first_total = jit(|(first, _): &(Vec<Array>, Vec<Array>)| {
        first.iter().try_fold(number(0.0)?, |a, b| a + b)
    });
    let (a, b, c) = (number(1.0)?, number(2.0)?, number(4.0)?);
    assert_eq!(first_total.call(&(vec![a.clone()], vec![b.clone(), c.clone()]))?, a);
    assert_eq!(first_total.call(&(vec![a, b], vec![c]))?, number(3.0)?);
    Ok(())
}
