//! A thread's atomic additions, gathered so that it need not lock, or fight for, a cache line for each.
//!
//! The table is direct-mapped by address. An addition that finds another address in its entry first pays that one in.

use std::mem::offset_of;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use zonda_ir::{AtomicOp, BinaryOp, Conversion, Predicate, Type};

use crate::abi::field;
use crate::lir::{Access, Builder, Ty, Var};

const ENTRIES: usize = 4096;

/// Set in the tag of a 64-bit number, whose address is even.
const LONG: u64 = 1;

#[repr(C)]
#[derive(Clone, Copy)]
struct Entry {
    /// The address, or zero.
    tag: u64,
    sum: u64,
}

#[repr(C)]
pub(crate) struct Tally {
    entries: [Entry; ENTRIES],
    /// The byte offsets of the entries that have a tag.
    used: [u64; ENTRIES],
    used_count: u64,
}

impl Tally {
    pub fn new() -> Box<Tally> {
        // SAFETY: zero is a value of every field.
        unsafe { Box::new_zeroed().assume_init() }
    }

    /// Makes the additions, and leaves the tally empty.
    ///
    /// # Safety
    /// The memory that the kernel added to is still valid.
    pub unsafe fn settle(&mut self) {
        for &offset in &self.used[..std::mem::take(&mut self.used_count) as usize] {
            let entry = &mut self.entries[offset as usize / size_of::<Entry>()];
            let address = entry.tag & !LONG;
            // SAFETY: the kernel gave this address, which is aligned, to an atomic of this size.
            unsafe {
                match std::mem::take(&mut entry.tag) & LONG {
                    0 => _ = AtomicU32::from_ptr(address as *mut u32).fetch_add(entry.sum as u32, Relaxed),
                    _ => _ = AtomicU64::from_ptr(address as *mut u64).fetch_add(entry.sum, Relaxed),
                }
            }
        }
    }
}

/// Builds the code that adds the scalar `value` to the number at `address`.
pub(crate) fn add(b: &mut Builder, address: Var, value: Var) {
    use BinaryOp::*;
    let (long, lane) = (Ty::scalar(Type::I64), b.ty(value).lane);
    let (table, tag) = (b.field(Type::I64, field!(tally)), b.binary_imm(Or, address, (lane == Type::I64).into()));
    let spread = b.binary_imm(Mul, address, (size_of::<Entry>() / lane.bytes() as usize) as i64);
    let offset = b.binary_imm(And, spread, ((ENTRIES - 1) * size_of::<Entry>()) as i64);
    let at = |field: usize| Access { index: Some(offset), ..Access::at(table, field as u32, 8) };
    let (tag_place, sum_place) = (at(offset_of!(Entry, tag)), at(offset_of!(Entry, sum)));
    let (found, sum) = (b.load(tag_place, long), b.load(sum_place, long));
    let hit = b.compare(Predicate::Eq, found, tag);
    let sum = b.usually(
        &[hit],
        |_| sum,
        |b| {
            let (is_free, join) = (b.compare_imm(Predicate::Eq, found, 0), b.add_next());
            let [free, taken] = b.branch(is_free);
            b.block = free;
            let count_place = Access::at(table, offset_of!(Tally, used_count) as u32, 8);
            let count = b.load(count_place, long);
            b.store(
                Access { index: Some(count), scale: 8, ..Access::at(table, offset_of!(Tally, used) as u32, 8) },
                offset,
            );
            let count = b.binary_imm(Add, count, 1);
            b.store(count_place, count);
            b.jump(join);

            b.block = taken;
            let (owner, kind) = (b.binary_imm(And, found, !LONG as i64), b.binary_imm(And, found, LONG as i64));
            let is_long = b.compare_imm(Predicate::Ne, kind, 0);
            for (side, lane) in b.branch(is_long).into_iter().zip([Type::I64, Type::I32]) {
                b.block = side;
                let sum = b.convert(Conversion::Trunc, sum, lane);
                b.atomic(AtomicOp::Add, owner, sum, true);
                b.jump(join);
            }
            b.block = join;
            b.store(tag_place, tag);
            b.int(Type::I64, 0)
        },
    );
    let value = b.convert(Conversion::ZExt, value, Type::I64);
    let sum = b.binary(Add, sum, value);
    b.store(sum_place, sum);
}
