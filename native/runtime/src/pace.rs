//! Learns how fast a kernel runs, so that a launch over pinned arrays can be cut into short slices.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

const SLICE: Duration = Duration::from_millis(15);
/// A kernel whose smallest slice would take this many times as long works on copies.
const OVERRUN: u64 = 3;
/// The cost of a work-item may depend on its index, so a short slice is trusted only so far.
const MAX_GROWTH: u64 = 8;
/// For each thread: the fewest work-items that keep it busy, and how many an unknown kernel starts with.
const LEAST_ITEMS: u64 = 128;
const FIRST_ITEMS: u64 = 1024;

pub(crate) struct Pace {
    items_per_slice: AtomicU64,
    threads: u64,
}

impl Pace {
    pub fn new(threads: u32) -> Pace {
        let threads = u64::from(threads.max(1));
        Pace { items_per_slice: AtomicU64::new(threads * FIRST_ITEMS), threads }
    }

    /// How many steps of `items_per_step` work-items the next slice takes.
    pub fn steps(&self, items_per_step: u64) -> u64 {
        let items = self.items_per_slice.load(Ordering::Relaxed).next_multiple_of(self.threads * LEAST_ITEMS);
        items.div_ceil(items_per_step.max(1)).max(1)
    }

    /// Whether a launch of this size can be cut short enough.
    pub fn allows_pinning(&self, steps: u64, items_per_step: u64) -> bool {
        let smallest = items_per_step.max(self.threads * LEAST_ITEMS).min(items_per_step.saturating_mul(steps));
        smallest <= self.items_per_slice.load(Ordering::Relaxed).saturating_mul(OVERRUN)
    }

    pub fn record(&self, items: u64, took: Duration) {
        let known = self.items_per_slice.load(Ordering::Relaxed);
        let measured = (items as f64 * SLICE.div_duration_f64(took)) as u64;
        // A small launch is mostly overhead, which says nothing against a larger slice.
        let floor = if took > SLICE { 0 } else { known };
        let next = measured.min(items.saturating_mul(MAX_GROWTH)).max(floor).min(1 << 48);
        if next != known {
            self.items_per_slice.store(next, Ordering::Relaxed);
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
            for _ in 0..10 {
                let items = pace.steps(1);
                pace.record(items, Duration::from_nanos(items * nanos_per_item));
            }
            let took = Duration::from_nanos(pace.steps(1) * nanos_per_item);
            assert!(took > SLICE / 2 && took < SLICE * 3 / 2, "{took:?} at {nanos_per_item} ns");
            assert!(pace.allows_pinning(1 << 30, 1));
        }
    }

    #[test]
    fn a_kernel_that_cannot_be_cut_short_is_not_pinned() {
        let pace = Pace::new(4);
        pace.record(8, Duration::from_secs(1));
        assert!(!pace.allows_pinning(8, 1));
    }
}
