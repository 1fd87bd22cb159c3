//! The crate's own thread pool, and the one way in which work is spread over it.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use arc_swap::ArcSwapOption;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Result, ensure, interrupt};

/// A limit above the core count of any common machine.
const MAX_THREADS: usize = 1024;

/// Zero leaves the choice to rayon: `RAYON_NUM_THREADS`, or else every core.
static REQUESTED: AtomicUsize = AtomicUsize::new(0);
/// Lock-free, because a lock held during a `fork` would stay locked in the child.
static POOL: ArcSwapOption<Pool> = ArcSwapOption::const_empty();

thread_local! {
    static IN_TASK: Cell<bool> = const { Cell::new(false) };
}

struct Pool {
    workers: ThreadPool,
    process: u32,
    requested: usize,
}

/// The pool for this process, or `None` where the system grants no threads.
fn pool() -> Option<Arc<Pool>> {
    let (process, requested) = (std::process::id(), REQUESTED.load(Ordering::Relaxed));
    match POOL.load_full() {
        // A forked child has its parent's pool but none of the threads, so it must not join them.
        Some(inherited) if inherited.process != process => std::mem::forget(inherited),
        Some(current) if current.requested == requested => return Some(current),
        _ => {}
    }
    let workers = ThreadPoolBuilder::new().num_threads(requested).build().ok()?;
    let fresh = Arc::new(Pool { workers, process, requested });
    POOL.store(Some(fresh.clone()));
    Some(fresh)
}

/// How many threads a call may use.
pub fn count() -> usize {
    pool().map_or(1, |pool| pool.workers.current_num_threads())
}

/// Sets how many threads later calls may use; zero restores the default.
pub fn set_count(threads: usize) -> Result<()> {
    ensure!(threads <= MAX_THREADS, "at most {MAX_THREADS} threads can be used, got {threads}");
    REQUESTED.store(threads, Ordering::Relaxed);
    Ok(())
}

/// Runs `work` on every task, giving each thread its own `scratch`, and stops at the first error.
///
/// The calling thread takes tasks too, so a single task never waits for the pool, and
/// [`interrupt::check`] runs between tasks. A call from inside a task stays on its thread.
pub fn for_each<Task, Scratch>(
    tasks: impl ExactSizeIterator<Item = Task> + Send,
    scratch: impl Fn() -> Scratch + Sync,
    work: impl Fn(&mut Scratch, Task) -> Result<()> + Sync,
) -> Result<()> {
    let spare_tasks = tasks.len().saturating_sub(1);
    // An error takes the place of the remaining tasks.
    let queue = Mutex::new(Ok(tasks));
    let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
    let next = || lock().as_mut().ok()?.next();
    let drain = || {
        let mut of_thread = None;
        while let Some(task) = next() {
            let done = interrupt::check()
                .and_then(|()| work(of_thread.get_or_insert_with(&scratch), task));
            if let Err(error) = done {
                *lock() = Err(error);
            }
        }
    };
    let drain_as_task = || {
        let outer = IN_TASK.replace(true);
        drain();
        IN_TASK.set(outer);
    };
    match (spare_tasks > 0 && !IN_TASK.get()).then(pool).flatten() {
        Some(pool) => pool.workers.in_place_scope(|scope| {
            for _ in 0..spare_tasks.min(pool.workers.current_num_threads() - 1) {
                scope.spawn(|_| drain_as_task());
            }
            drain_as_task();
        }),
        None => drain(),
    }
    queue.into_inner().unwrap_or_else(PoisonError::into_inner).map(drop)
}

/// The results of `work` on every task, in the tasks' order.
pub fn map<Task, Output: Send>(
    tasks: impl ExactSizeIterator<Item = Task> + Send,
    work: impl Fn(Task) -> Result<Output> + Sync,
) -> Result<Vec<Output>> {
    let mut outputs: Vec<Option<Output>> = (0..tasks.len()).map(|_| None).collect();
    for_each(
        tasks.zip(&mut outputs),
        || (),
        |(), (task, output)| work(task).map(|result| *output = Some(result)),
    )?;
    Ok(outputs.into_iter().flatten().collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;

    #[test]
    fn map_keeps_order_through_nested_calls() {
        let sums = map(0..50usize, |n| Ok(map(0..n, Ok)?.iter().sum::<usize>())).unwrap();
        assert_eq!(sums, (0..50).map(|n| (0..n).sum()).collect::<Vec<usize>>());
    }

    #[test]
    fn an_error_ends_the_work() {
        let result = map(0..1000, |n| if n == 7 { Err(Error::Invalid("7".into())) } else { Ok(n) });
        assert_eq!(result, Err(Error::Invalid("7".into())));
    }

    #[test]
    fn a_watched_call_can_be_stopped() {
        let nap = |_| {
            std::thread::sleep(std::time::Duration::from_millis(5));
            Ok(())
        };
        assert_eq!(interrupt::watch(|| true, || map(0..100_000, nap)), Err(Error::Interrupted));
    }
}
