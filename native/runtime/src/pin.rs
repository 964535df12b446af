//! Pins arrays, and stands aside for the garbage collector.
//!
//! Before JDK 22, G1 cannot collect while any array is pinned. A thread that needs memory waits for a collection,
//! tries again, and after a few tries throws `OutOfMemoryError`. So when pinning or unpinning was slow, which means
//! that the collector ran, a gate keeps every thread from pinning for long enough that the waiting ones get their turn.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use smallvec::SmallVec;

use crate::{HostArray, Result};

/// Longer than a call to pin or unpin takes, and shorter than any collection.
const COLLECTION: Duration = Duration::from_micros(150);
const GAP: Duration = Duration::from_millis(3);
const MAX_RETREATS: usize = 4;

static START: LazyLock<Instant> = LazyLock::new(Instant::now);
/// In nanoseconds since `START`.
static GATE_OPENS: AtomicU64 = AtomicU64::new(0);

/// Gives the time at which the gate was found open.
fn pass_gate() -> Duration {
    loop {
        let now = START.elapsed();
        match Duration::from_nanos(GATE_OPENS.load(Ordering::Relaxed)).checked_sub(now) {
            Some(wait) => std::thread::sleep(wait),
            None => return now,
        }
    }
}

/// Closes the gate if calls on this many arrays, begun at `began`, took as long as a collection.
fn met_collector(began: Duration, arrays: usize) -> bool {
    let now = START.elapsed();
    let met = now - began > COLLECTION + Duration::from_micros(arrays as u64);
    if met {
        GATE_OPENS.fetch_max((now + GAP).as_nanos() as u64, Ordering::Relaxed);
    }
    met
}

#[derive(Default)]
pub(crate) struct Pins<'a>(SmallVec<[(&'a dyn HostArray, *mut u8); 4]>);

impl<'a> Pins<'a> {
    pub fn take(arrays: &[&'a dyn HostArray]) -> Result<Pins<'a>> {
        if arrays.is_empty() {
            return Ok(Pins::default());
        }
        let mut retreats = 0..MAX_RETREATS;
        loop {
            let began = pass_gate();
            let mut pins = Pins::default();
            for &array in arrays {
                pins.0.push((array, array.pin()?));
            }
            if !met_collector(began, arrays.len()) || retreats.next().is_none() {
                return Ok(pins);
            }
        }
    }

    pub fn address(&self, index: usize) -> *mut u8 {
        self.0[index].1
    }
}

impl Drop for Pins<'_> {
    fn drop(&mut self) {
        if self.0.is_empty() {
            return;
        }
        let began = START.elapsed();
        for &(array, address) in self.0.iter().rev() {
            // SAFETY: this is what pinning the array gave, and the addresses go with `self`.
            unsafe { array.unpin(address) };
        }
        met_collector(began, self.0.len());
    }
}
