//! Threads that share arrays, with no interpreter's lock to keep them apart.

use std::{cell::Cell, sync::Barrier, thread};

use arrax::{Interruption, Result, prelude::*, sparse::SType, transform::while_loop};

const THREADS: usize = 8;
const ROUNDS: usize = 150;
const CALLS: f64 = (THREADS * ROUNDS) as f64;

type Task<'a> = &'a (dyn Fn() -> Result<()> + Sync);

/// Shares the tasks among threads that start together and repeat them.
fn race(tasks: &[Task<'_>]) -> Result<()> {
    let barrier = Barrier::new(THREADS);
    thread::scope(|scope| {
        let start = |task: &Task<'_>| {
            barrier.wait();
            (0..ROUNDS).try_for_each(|_| task())
        };
        let tasks = tasks.iter().cycle().take(THREADS);
        let threads: Vec<_> = tasks.map(|task| scope.spawn(move || start(task))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("no task panics"))
    })
}

#[test]
fn no_update_is_lost() -> Result<()> {
    let (x, weight, both) = (array![0.0, 0.0], array![1.0, 1.0], array![0_i64, 1]);
    weight.attach_grad(GradReq::Write)?;
    let count = jit(|x: &Array| x.add_assign(1));
    race(&[
        &|| x.add_assign(1),
        &|| count.call(&x),
        &|| ufunc::at("add", &x, s![&both], 1),
        &|| ufunc::at("add", &x, s![..], 1),
        &|| add_with(flip(&x, 0)?, 1).out(&x).run().map(drop),
        &|| x.get(s![..])?.add_assign(1),
        &|| count.call(&x),
        &|| x.add_assign(1),
    ])?;
    assert_eq!(x, array![CALLS, CALLS]);

    race(&[&|| autograd::record(|| x.add_assign(&weight)), &|| x.add_assign(1)])?;
    assert_eq!(x, array![2.0 * CALLS, 2.0 * CALLS]);
    x.backward()?;
    assert_eq!(weight.grad(), Some(array![CALLS / 2.0, CALLS / 2.0]));
    Ok(())
}

#[test]
fn gradients_add_up() -> Result<()> {
    for stype in [SType::Default, SType::RowSparse] {
        let (table, rows) = (array![[1.0], [1.0]], [array![0_i64], array![1_i64]]);
        table.attach_grad_as(GradReq::Add, stype)?;
        let step = |row: &Array| autograd::record(|| square(table.get(s![row])?))?.backward();
        let jitted = jit(step);
        let [first, second] = &rows;
        race(&[&|| step(first), &|| step(second), &|| jitted.call(first), &|| {
            jitted.call(second)
        }])?;
        assert_eq!(table.grad().expect("it is a variable").to_vec::<f64>()?, [CALLS; 2]);
    }
    Ok(())
}

#[test]
fn the_interrupt_hook_stops_an_endless_loop() -> Result<()> {
    thread_local!(static IS_STOPPED: Cell<bool> = const { Cell::new(false) });
    arrax::set_interrupt_hook(|| match IS_STOPPED.take() {
        true => Err(Interruption("enough".into())),
        false => Ok(()),
    });
    let count_to = jit(|end: &Array| {
        while_loop(|count| not_equal(count, end), |count| count + 1, &array![0.0], None)
    });
    IS_STOPPED.set(true);
    assert!(Interruption::is_cause_of(&count_to.call(&array![-1.0]).unwrap_err()));
    assert_eq!(count_to.call(&array![3.0])?, array![3.0]);
    Ok(())
}
