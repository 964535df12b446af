//! Device memory that can be touched only while a command that is entitled to it runs. Any other access is a real fault.
//!
//! A launch is entitled to its arguments, to what has been made resident, and to all device memory if its kernel has the
//! flag for indirect access.
//!
//! Changing the protection of memory takes time for each page. So where a command has opened a great deal, that stays
//! open for a while, and the changes take a small share of the time however much memory there is.

use std::collections::BTreeMap;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use region::Protection;
use smallvec::{SmallVec, smallvec};
use zonda_engine::{Error, Result};
use zonda_ze_sys::ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE;

use crate::work::Command;

/// By the address that was handed out.
static BLOCKS: Mutex<BTreeMap<usize, Block>> = Mutex::new(BTreeMap::new());

static NEXT_ID: AtomicU64 = AtomicU64::new(0);
/// What commands that are done have left open, and until when.
static LINGERING: Mutex<Vec<(Instant, Arc<Opened>)>> = Mutex::new(Vec::new());

/// A block costs as much as this many pages do.
const BLOCK_COST: u32 = 100;
/// What costs less than this many pages is closed at once.
const LEAST_LINGERING_COST: u32 = 1 << 13;
/// For each page. It is some thirty times what opening and closing takes.
const LINGERING_TIME: Duration = Duration::from_micros(2);

struct Block {
    pages: region::Allocation,
    /// Unlike its address, no later block has it.
    id: u64,
    /// The commands that are entitled to it now.
    users: usize,
    resident: bool,
}

// SAFETY: a mapping belongs to no thread.
unsafe impl Send for Block {}

impl Block {
    fn change(&mut self, change: impl FnOnce(&mut Block)) {
        let is_open = |block: &Block| block.users > 0 || block.resident;
        let was_open = is_open(self);
        change(self);
        if is_open(self) != was_open {
            let protection = if was_open { Protection::NONE } else { Protection::READ_WRITE };
            // SAFETY: the pages are ours, and no command is using them.
            if let Err(error) = unsafe { region::protect(self.pages.as_ptr::<u8>(), self.pages.len(), protection) } {
                tracing::warn!("cannot change the protection of device memory: {error}");
            }
        }
    }
}

fn holder(blocks: &mut BTreeMap<usize, Block>, address: usize) -> Option<(usize, &mut Block)> {
    let (&start, block) = blocks.range_mut(..=address).next_back()?;
    (address < block.pages.as_ptr_range::<u8>().end.addr()).then_some((start, block))
}

pub fn allocate(bytes: usize, align: usize) -> Result<NonNull<u8>> {
    let slack = if align > region::page::size() { align } else { 0 };
    let mut pages =
        region::alloc(bytes.saturating_add(slack), Protection::NONE).map_err(|_| Error::OutOfDeviceMemory)?;
    let start = pages.as_mut_ptr::<u8>();
    let pointer = start.wrapping_add(start.align_offset(align));
    BLOCKS.lock().insert(
        pointer.addr(),
        Block { pages, id: NEXT_ID.fetch_add(1, Ordering::Relaxed), users: 0, resident: false },
    );
    NonNull::new(pointer).ok_or(Error::OutOfDeviceMemory)
}

pub fn free(pointer: NonNull<u8>) {
    BLOCKS.lock().remove(&pointer.addr().get());
}

pub fn set_resident(address: usize, resident: bool) {
    if let Some((_, block)) = holder(&mut BLOCKS.lock(), address) {
        block.change(|block| block.resident = resident);
    }
}

/// Addresses in the memory that a command is entitled to; or `None`, for all.
fn entitlement(command: &Command) -> Option<SmallVec<[usize; 8]>> {
    Some(match *command {
        Command::Launch(ref launch) if launch.indirect_access & ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE == 0 => {
            launch.pointers().collect()
        }
        Command::Copy { to, from, .. } => smallvec![to, from],
        Command::CopyBox { to, from, .. } => smallvec![to.start, from.start],
        Command::Fill { to, .. } | Command::Timestamp { to } => smallvec![to],
        Command::Launch(_) | Command::Callback(_) | Command::Replay { .. } => return None,
        Command::Barrier | Command::Prefetch { .. } | Command::Reset(_) | Command::List(_) => SmallVec::new(),
    })
}

/// Keeps memory open for as long as it lives.
struct Opened {
    blocks: Vec<(usize, u64)>,
    /// Of the blocks that were closed before.
    cost: u32,
    /// If it is all the memory: the id of the next block to be allocated.
    all_before: Option<u64>,
}

/// Runs a command with its memory open.
pub fn with_memory_of<T>(command: &Command, run: impl FnOnce() -> T) -> T {
    let (entitled, now) = (entitlement(command), Instant::now());
    let mut lingering = LINGERING.lock();
    lingering.retain(|(until, _)| *until > now);
    let is_all = |opened: &&Arc<Opened>| opened.all_before == Some(NEXT_ID.load(Ordering::Relaxed));
    let shared = lingering.iter().map(|(_, opened)| opened).find(is_all).cloned();
    let opened = shared.unwrap_or_else(|| {
        let opened = Arc::new(open(entitled));
        if opened.cost >= LEAST_LINGERING_COST {
            lingering.push((now + LINGERING_TIME * opened.cost, opened.clone()));
        }
        opened
    });
    drop(lingering);
    let outcome = run();
    drop(opened);
    outcome
}

fn open(entitled: Option<SmallVec<[usize; 8]>>) -> Opened {
    let (mut blocks, mut cost) = (BLOCKS.lock(), 0u32);
    let all_before = entitled.is_none().then(|| NEXT_ID.load(Ordering::Relaxed));
    let addresses = entitled.unwrap_or_else(|| blocks.keys().copied().collect());
    let open = |address| {
        let (start, block) = holder(&mut blocks, address)?;
        if block.users == 0 {
            cost = cost.saturating_add(BLOCK_COST + (block.pages.len() / region::page::size()) as u32);
        }
        block.change(|block| block.users += 1);
        Some((start, block.id))
    };
    let blocks = addresses.into_iter().filter_map(open).collect();
    Opened { blocks, cost, all_before }
}

impl Drop for Opened {
    /// Memory that the command did not really use may have been freed meanwhile, and its address used again.
    fn drop(&mut self) {
        let mut blocks = BLOCKS.lock();
        for (start, id) in &self.blocks {
            if let Some(block) = blocks.get_mut(start).filter(|block| block.id == *id) {
                block.change(|block| block.users -= 1);
            }
        }
    }
}
