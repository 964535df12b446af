//! Host and shared memory that a kernel finds through a table, and has no flag for.
//!
//! The host may use such memory at any time, so it cannot be protected as [device memory](super::residency) is. Instead,
//! while the kernel runs, its addresses in the kernel's arguments lead nowhere.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use zonda_engine::MemoryKind;
use zonda_ze_sys::{ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST, ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED};

use crate::work::Launch;

/// No system maps the first page.
const NOWHERE: usize = 0xbad;
/// Of each argument, so that the cost does not grow with the memory.
const SEARCHED_BYTES: usize = 16 << 10;

/// By their starts.
static ALLOCATIONS: Mutex<BTreeMap<usize, Allocation>> = Mutex::new(BTreeMap::new());

struct Allocation {
    end: usize,
    kind: MemoryKind,
    resident: bool,
}

fn holder(all: &mut BTreeMap<usize, Allocation>, address: usize) -> Option<&mut Allocation> {
    all.range_mut(..=address).next_back().map(|found| found.1).filter(|allocation| address < allocation.end)
}

pub fn add(start: usize, bytes: usize, kind: MemoryKind) {
    ALLOCATIONS.lock().insert(start, Allocation { end: start + bytes, kind, resident: false });
}

pub fn remove(start: usize) {
    ALLOCATIONS.lock().remove(&start);
}

pub fn set_resident(address: usize, resident: bool) {
    holder(&mut ALLOCATIONS.lock(), address).into_iter().for_each(|allocation| allocation.resident = resident);
}

/// The launch's arguments are open.
pub fn withholding<T>(launch: &Launch, run: impl FnOnce() -> T) -> T {
    if !launch.follows_addresses {
        return run();
    }
    let mut all = ALLOCATIONS.lock();
    let arguments = Vec::from_iter(launch.pointers().filter_map(|start| Some(start..holder(&mut all, start)?.end)));
    let is_withheld = |allocation: &mut Allocation| {
        let flag = match allocation.kind {
            MemoryKind::Device => return false,
            MemoryKind::Host => ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST,
            MemoryKind::Shared => ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED,
        };
        let is_argument = arguments.iter().any(|argument| argument.end == allocation.end);
        launch.indirect_access & flag == 0 && !allocation.resident && !is_argument
    };
    let words = arguments.iter().flat_map(|argument| {
        (argument.start.div_ceil(8)..argument.end.min(argument.start + SEARCHED_BYTES) / 8).map(|word| 8 * word)
    });
    // SAFETY: each word is aligned, and lies in an argument, which the client keeps until the launch is done.
    let words = words.map(|address| unsafe { AtomicUsize::from_ptr(address as *mut usize) });
    let withheld = words.filter(|word| holder(&mut all, word.load(Relaxed)).is_some_and(is_withheld));
    let hidden = Vec::from_iter(withheld.map(|word| (word, word.swap(NOWHERE, Relaxed))));
    drop(all);
    let outcome = run();
    hidden.into_iter().for_each(|(word, address)| _ = word.compare_exchange(NOWHERE, address, Relaxed, Relaxed));
    outcome
}
