//! `faer` allocates a buffer for each thread at its first product, and aborts if it cannot. So a
//! thread does one small product while there is known to be room, before it is given any work.

use std::cell::Cell;

use arrax_base::{Result, error};
use arrax_lapack::{MatMut, MatRef, Threads};
use parking_lot::Mutex;

use crate::{Operand, memory::check_room, pool};

/// Products of matrices with no longer side than this need no buffer.
const UNPACKED_SIDE: usize = 16;

/// The threads for factorisations of these operands. The caller is prepared, if they need that.
pub(crate) fn threads_for(operands: &[Operand<'_>]) -> Result<Threads> {
    let is_large = |operand: &Operand<'_>| {
        operand.layout.shape().iter().rev().take(2).any(|&side| side > UNPACKED_SIDE)
    };
    if operands.iter().any(is_large) { prepare().and(Ok(for_each)) } else { Ok(pool::for_each) }
}

/// As [`pool::for_each`], but the caller does the tasks of threads that cannot be prepared.
pub(crate) fn for_each(count: usize, task: &(dyn Fn(usize) + Sync)) {
    if count == 1 {
        return task(0);
    }
    let left = Mutex::new(Vec::new());
    pool::for_each(count, &|index| match prepare() {
        Ok(()) => task(index),
        Err(_) => left.lock().push(index),
    });
    left.into_inner().into_iter().for_each(task);
}

fn prepare() -> Result<()> {
    const SIDE: usize = 4 * UNPACKED_SIDE;
    thread_local!(static IS_PREPARED: Cell<bool> = const { Cell::new(false) });
    // Threads that asked together would count on the same room.
    static TURN: Mutex<()> = Mutex::new(());
    if IS_PREPARED.get() {
        return Ok(());
    }
    let _turn = TURN.lock();
    let (ones, mut solution) = (vec![1.0; SIDE * SIDE], vec![0.0; SIDE * SIDE]);
    let ones = MatRef::from_column_major_slice(&ones, SIDE, SIDE);
    check_room(2 * last_cache_bytes())?;
    arrax_lapack::real(|count, task| (0..count).for_each(task))
        .solve_lower(ones, ones, MatMut::from_column_major_slice_mut(&mut solution, SIDE, SIDE))
        .map_err(|_| error!(Memory, "cannot allocate the working memory of a factorisation"))?;
    IS_PREPARED.set(true);
    Ok(())
}

/// An estimate from above of all the last-level caches together. The buffer is twice as large.
fn last_cache_bytes() -> usize {
    let of_all_cores = (4 << 20) * std::thread::available_parallelism().map_or(1, usize::from);
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the call only reads a setting.
    let of_one_chip = unsafe { libc::sysconf(libc::_SC_LEVEL3_CACHE_SIZE) }.max(0) as usize;
    #[cfg(not(all(target_os = "linux", target_env = "gnu")))]
    let of_one_chip = 0;
    of_all_cores.max(of_one_chip)
}
