//! A *note* says which bytes an iteration has read and is going to store to. A write that reaches them strikes it out.
//!
//! From its low end, a note has a bit for each byte of an aligned cell of eight, a link, and the number of that cell.

use zonda_ir::{BinaryOp, Builder, Conversion, Kernel, Predicate, Space, Type, Value};

use crate::translate::stack::Stack;

const BYTES: i64 = 0xff;
const LINK_SHIFT: i64 = 8;
/// It has room for any place on the stack.
const LINK: i64 = 0xfff << LINK_SHIFT;
const CELL_SHIFT: i64 = 20;
const BUCKET_BITS: i64 = 5;

#[derive(Clone, Copy)]
pub struct Note {
    pub variable: Value,
}

fn note_of(ir: &mut Builder, pointer: Value, bytes: u32) -> Value {
    let address = ir.convert(Conversion::Bitcast, pointer, Type::I64);
    let (cell, first) = (ir.binary_imm(BinaryOp::LShr, address, 3), ir.binary_imm(BinaryOp::And, address, 7));
    let run = ir.int(Type::I64, (1 << bytes) - 1);
    let (cell, run) = (ir.binary_imm(BinaryOp::Shl, cell, CELL_SHIFT), ir.binary(BinaryOp::Shl, run, first));
    let run = ir.binary_imm(BinaryOp::And, run, BYTES);
    ir.binary(BinaryOp::Or, cell, run)
}

/// Without the bytes that the note of a write has.
fn after_write(ir: &mut Builder, note: Value, written: Value) -> Value {
    let [own, other] = [note, written].map(|it| ir.binary_imm(BinaryOp::LShr, it, CELL_SHIFT));
    let (meets, bytes) = (ir.compare(Predicate::Eq, own, other), ir.binary_imm(BinaryOp::And, written, BYTES));
    let shared = ir.binary(BinaryOp::And, note, bytes);
    let left = ir.binary(BinaryOp::Xor, note, shared);
    ir.select(meets, left, note)
}

fn link_of(ir: &mut Builder, note: Value) -> Value {
    let link = ir.binary_imm(BinaryOp::And, note, LINK);
    let link = ir.binary_imm(BinaryOp::LShr, link, LINK_SHIFT);
    ir.resize(link, Type::I32, false)
}

impl Note {
    pub fn new(kernel: &mut Kernel) -> Note {
        Note { variable: kernel.reserve("note", Space::Private, 8, 8) }
    }

    /// With no load, it is struck out from the start.
    pub fn start(self, ir: &mut Builder, load: Option<Value>) {
        let note = match load {
            Some(load) => note_of(ir, ir.kernel[load].op.operands()[0], ir.ty(load).bytes()),
            None => ir.int(Type::I64, 0),
        };
        ir.store(self.variable, note);
    }

    pub fn strike_out(self, ir: &mut Builder, pointer: Value, bytes: u32) {
        let (note, written) = (ir.load(Type::I64, self.variable), note_of(ir, pointer, bytes));
        let left = after_write(ir, note, written);
        ir.store(self.variable, left);
    }

    /// What is at a pointer now, if the note is its own and stands; and else `first`. The optimiser knows this choice by
    /// its test of the load's address.
    pub fn settle(self, ir: &mut Builder, pointer: Value, first: Value) -> Value {
        let (note, whole) = (ir.load(Type::I64, self.variable), note_of(ir, pointer, ir.ty(first).bytes()));
        let (stands, now) = (ir.compare(Predicate::Eq, note, whole), ir.load(ir.ty(first), pointer));
        ir.select(stands, now, first)
    }
}

/// A hash table of the notes that wait on the stack. Each links to the one before it in its bucket, or to 0.
#[derive(Clone, Copy)]
pub struct Index {
    stack: Stack,
    buckets: Value,
}

impl Index {
    pub fn new(ir: &mut Builder, stack: Stack) -> Index {
        let (buckets, none) = (ir.kernel.reserve("notes", Space::Private, 4 << BUCKET_BITS, 4), ir.int(Type::I32, 0));
        for number in 0..1 << BUCKET_BITS {
            let bucket = ir.offset_bytes(buckets, 4 * number);
            ir.store(bucket, none);
        }
        Index { stack, buckets }
    }

    fn bucket(self, ir: &mut Builder, note: Value) -> Value {
        let cell = ir.binary_imm(BinaryOp::LShr, note, CELL_SHIFT);
        let cell = ir.resize(cell, Type::I32, false);
        let mixed = ir.binary_imm(BinaryOp::Mul, cell, 0x61c8_8647);
        let number = ir.binary_imm(BinaryOp::LShr, mixed, 32 - BUCKET_BITS);
        ir.offset(self.buckets, number, 4)
    }

    /// Before a call, which puts these on the stack first, each as its low word and then its high one.
    pub fn enter(self, ir: &mut Builder, notes: &[Note]) {
        for (own, number) in notes.iter().zip(0..) {
            let (note, top) = (ir.load(Type::I64, own.variable), ir.load(Type::I32, self.stack.top));
            let (bucket, place) = (self.bucket(ir, note), ir.binary_imm(BinaryOp::Add, top, 2 * number));
            let link = ir.load(Type::I32, bucket);
            let link = ir.resize(link, Type::I64, false);
            let link = ir.binary_imm(BinaryOp::Shl, link, LINK_SHIFT);
            let linked = ir.binary(BinaryOp::Or, note, link);
            ir.store(own.variable, linked);
            ir.store(bucket, place);
        }
    }

    /// After the call, which has given them back.
    pub fn leave(self, ir: &mut Builder, notes: &[Note]) {
        for own in notes.iter().rev() {
            let linked = ir.load(Type::I64, own.variable);
            let (bucket, link) = (self.bucket(ir, linked), link_of(ir, linked));
            let note = ir.binary_imm(BinaryOp::And, linked, !LINK);
            ir.store(bucket, link);
            ir.store(own.variable, note);
        }
    }

    pub fn strike_out(self, ir: &mut Builder, pointer: Value, bytes: u32) {
        let written = note_of(ir, pointer, bytes);
        let bucket = self.bucket(ir, written);
        let latest = ir.load(Type::I32, bucket);
        let strike = |ir: &mut Builder, place: &[Value]| {
            let words = [0, 1].map(|offset| self.stack.word(ir, place[0], offset));
            let [low, high] = words.map(|word| {
                let half = ir.load(Type::I32, word);
                ir.resize(half, Type::I64, false)
            });
            let high = ir.binary_imm(BinaryOp::Shl, high, 32);
            let note = ir.binary(BinaryOp::Or, low, high);
            let left = after_write(ir, note, written);
            let left = ir.resize(left, Type::I32, false);
            ir.store(words[0], left);
            vec![link_of(ir, note)]
        };
        ir.loop_while(&[latest], |ir, place| ir.compare_imm(Predicate::Ne, place[0], 0), strike);
    }
}
