//! The one pool of worker threads, for scenarios, an audit's cases and a report's pages.
//!
//! Workers take items in order, so put first what should start first. Most of our work waits for a
//! child process, which is why a caller may ask for far more workers than there are cores.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

use anyhow::{Context, Result};

/// Does `work` on each item, `workers` at a time, and hands each result to `on_result` on this thread.
/// An error from `on_result` ends the work that has not begun.
pub fn for_each<'a, Item: Sync, Done: Send>(
    items: &'a [Item],
    workers: usize,
    work: impl Fn(&'a Item) -> Done + Sync,
    mut on_result: impl FnMut(usize, Done) -> Result<()>,
) -> Result<()> {
    let next = AtomicUsize::new(0);
    let take_items = |results: mpsc::Sender<(usize, Done)>| loop {
        let index = next.fetch_add(1, Ordering::Relaxed);
        let Some(item) = items.get(index) else { return };
        if results.send((index, work(item))).is_err() {
            return;
        }
    };
    thread::scope(|scope| {
        let (sender, results) = mpsc::channel();
        for sender in std::iter::repeat_n(sender, workers.min(items.len())) {
            let worker = thread::Builder::new().spawn_scoped(scope, || take_items(sender));
            worker.context(
                "this machine would start no more threads; raise its limit, or lower --jobs",
            )?;
        }
        results
            .into_iter()
            .try_for_each(|(index, done)| on_result(index, done))
    })
}

/// `items.iter().map(work)` on all cores, in the same order.
pub fn in_parallel<'a, Item: Sync, Done: Send>(
    items: &'a [Item],
    work: impl Fn(&'a Item) -> Done + Sync,
) -> Vec<Done> {
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let mut results: Vec<_> = items.iter().map(|_| None).collect();
    // Where no thread can be had, this one does what is left.
    let _ = for_each(items, cores, &work, |index, done| {
        results[index] = Some(done);
        Ok(())
    });
    results
        .into_iter()
        .zip(items)
        .map(|(done, item)| done.unwrap_or_else(|| work(item)))
        .collect()
}
