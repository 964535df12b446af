//! Learns how fast a kernel runs, so that a launch over pinned arrays can be cut into short slices.
//!
//! Work is counted in the compiler's estimates of instructions, which follow the bounds of the kernel's loops.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

const SLICE: Duration = Duration::from_millis(15);
/// A kernel whose smallest slice would take this many times as long works on copies.
const OVERRUN: u64 = 3;
/// The cost of a work-item may depend on its index, so a short slice is trusted only so far.
const MAX_GROWTH: u64 = 8;
/// For each thread: the fewest work-items that keep it busy, and the work that an unknown kernel starts with.
const LEAST_ITEMS: u64 = 128;
const FIRST_WORK: u64 = 1 << 22;

pub(crate) struct Pace {
    work_per_slice: AtomicU64,
    measured: AtomicBool,
    threads: u64,
}

impl Pace {
    pub fn new(threads: u32) -> Pace {
        let threads = u64::from(threads.max(1));
        Pace { work_per_slice: AtomicU64::new(threads * FIRST_WORK), measured: AtomicBool::new(false), threads }
    }

    pub fn is_measured(&self) -> bool {
        self.measured.load(Relaxed)
    }

    /// How many of a launch's work-items the next slice takes, if a slice can be short enough. It has `least` or more.
    pub fn items(&self, instructions: u64, least: u64, total: u64) -> Option<u64> {
        let fitting = self.work_per_slice.load(Relaxed) / instructions.max(1);
        let smallest = least.max(self.threads * LEAST_ITEMS).min(total);
        (smallest <= fitting * OVERRUN).then_some(fitting.max(smallest))
    }

    pub fn record(&self, work: u64, took: Duration) {
        let known = self.work_per_slice.load(Relaxed);
        let measured = (work as f64 * SLICE.div_duration_f64(took)) as u64;
        // A small launch is mostly overhead, which says nothing against a larger slice.
        let floor = if took > SLICE { 0 } else { known };
        let next = measured.min(work.saturating_mul(MAX_GROWTH)).max(floor).min(1 << 60);
        if next != known || !self.is_measured() {
            self.work_per_slice.store(next, Relaxed);
            self.measured.store(true, Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slices_settle_near_the_target() {
        for nanos_per_item in [1, 40, 5_000] {
            let pace = Pace::new(4);
            let items = || pace.items(20, 1, 1 << 40).unwrap();
            for _ in 0..10 {
                pace.record(20 * items(), Duration::from_nanos(items() * nanos_per_item));
            }
            let took = Duration::from_nanos(items() * nanos_per_item);
            assert!(took > SLICE / 2 && took < SLICE * 3 / 2, "{took:?} at {nanos_per_item} ns");
        }
    }

    #[test]
    fn a_kernel_that_cannot_be_cut_short_is_not_pinned() {
        let pace = Pace::new(4);
        assert_eq!(pace.items(1 << 40, 1, 8), None);
        pace.record(8 * 20, Duration::from_secs(1));
        assert_eq!(pace.items(20, 1, 8), None);
    }
}
