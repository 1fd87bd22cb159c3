//! Lets a caller stop long work, as Ctrl-C should.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use crate::{Error, Result};

/// Asking may be costly (Python must take its lock), so short calls never ask.
const ASK_EVERY: Duration = Duration::from_millis(100);

struct Watcher {
    should_stop: fn() -> bool,
    last_asked: Instant,
}

thread_local! {
    static WATCHER: RefCell<Option<Watcher>> = const { RefCell::new(None) };
}

/// Runs `work`, asking `should_stop` about ten times a second, always on the calling thread.
///
/// When the answer is yes, the call in progress returns [`Error::Interrupted`].
pub fn watch<T>(should_stop: fn() -> bool, work: impl FnOnce() -> T) -> T {
    let outer = WATCHER.replace(Some(Watcher { should_stop, last_asked: Instant::now() }));
    let result = work();
    WATCHER.set(outer);
    result
}

/// Fails if this thread is watched and should stop. Long loops call it between steps.
pub fn check() -> Result<()> {
    let due = WATCHER.with_borrow_mut(|watcher| {
        let watcher = watcher.as_mut().filter(|w| w.last_asked.elapsed() >= ASK_EVERY)?;
        watcher.last_asked = Instant::now();
        Some(watcher.should_stop)
    });
    if due.is_some_and(|should_stop| should_stop()) { Err(Error::Interrupted) } else { Ok(()) }
}
