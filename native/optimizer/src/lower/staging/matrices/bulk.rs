//! Factors that lie in a plain matrix, from which the device copies a whole block by itself.

use zonda_ir::{BinaryOp, BlockCopy, Builder, Predicate, Space, Special, Type, Value};

use super::Factors;
use crate::lower::staging::frame::Frame;

const SIGNAL_BYTES: u32 = 8;

pub struct Bulk {
    copy: BlockCopy,
    source: Vec<Value>,
    /// The first line of the group's block, and its plane.
    line: Value,
    plane: Value,
    /// One for each buffer. It tells when that has been filled.
    signals: Value,
    buffers: u32,
    /// Whether the device takes this launch's matrix.
    pub is_possible: Value,
}

impl Bulk {
    /// The group must pass a barrier before it first waits.
    pub fn new(
        ir: &mut Builder,
        (frame, factors, side): (&Frame, &Factors, usize),
        copy: BlockCopy,
        count: Value,
        buffers: u32,
    ) -> Bulk {
        let (axis, first) = (1 - side, Vec::from_iter(frame.bounds.iter().map(|bounds| bounds[0])));
        let address = |ir: &mut Builder, indices: &[Value], turn| {
            let (entered, turn) = (frame.staging.enter(ir, indices, false), ir.int(ir.ty(count), turn));
            factors.address(ir, frame.staging, side, &entered, turn)
        };
        let start = address(ir, &first, 0);
        let distance = |ir: &mut Builder, to| {
            let [to, from] = [to, start].map(|pointer| ir.bits(pointer));
            ir.binary(BinaryOp::Sub, to, from)
        };
        // The distance between neighbours along an axis, how many there are, and which of them this group starts at.
        let along = |ir: &mut Builder, axis: usize| {
            let ([from, end], mut next) = (frame.bounds[axis], first.clone());
            let (extent, last) = (ir.binary(BinaryOp::Sub, end, from), ir.binary_imm(BinaryOp::Sub, end, 1));
            let second = ir.binary_imm(BinaryOp::Add, from, 1);
            next[axis] = ir.binary(BinaryOp::UMin, second, last);
            let neighbour = address(ir, &next, 0);
            [
                distance(ir, neighbour),
                ir.resize(extent, Type::I64, false),
                ir.binary(BinaryOp::Sub, frame.corner[axis], from),
            ]
        };

        let ([line_pitch, lines, line], turns) = (along(ir, axis), ir.resize(count, Type::I64, false));
        let second_turn = address(ir, &first, 1);
        let [width, height, pitch] =
            if copy.across { [lines, turns, distance(ir, second_turn)] } else { [turns, lines, line_pitch] };
        let only = [ir.int(Type::I64, 0), ir.int(Type::I64, 1), ir.int(Type::I32, 0)];
        let [plane_pitch, planes, plane] = if first.len() > 2 { along(ir, 2) } else { only };
        // A whole batch may share one matrix.
        let is_shared = ir.compare_imm(Predicate::Eq, plane_pitch, 0);
        let (planes, plane) = (ir.select(is_shared, only[1], planes), ir.select(is_shared, only[2], plane));

        let source = vec![start, pitch, plane_pitch, width, height, planes];
        let signals = ir.kernel.reserve("signals", Space::Local, buffers * SIGNAL_BYTES, SIGNAL_BYTES);
        for buffer in 0..buffers {
            let signal = ir.offset_bytes(signals, (buffer * SIGNAL_BYTES).into());
            ir.special(Special::PrepareSignal, &[signal]);
        }
        let is_possible = ir.special(Special::CanCopyBlocks(copy), &source)[0];
        Bulk { copy, source, line, plane, signals, buffers, is_possible }
    }

    fn signal(&self, ir: &mut Builder, round: Value) -> Value {
        let number = ir.binary_imm(BinaryOp::URem, round, self.buffers.into());
        ir.offset(self.signals, number, SIGNAL_BYTES)
    }

    pub fn send_for(&self, ir: &mut Builder, round: Value, buffer: Value) {
        let (signal, round) = (self.signal(ir, round), ir.resize(round, Type::I32, false));
        let turn = ir.binary_imm(BinaryOp::Mul, round, self.copy.width().into());
        let [column, row] = if self.copy.across { [self.line, turn] } else { [turn, self.line] };
        let operands = [&self.source[..], &[buffer, signal, column, row, self.plane]].concat();
        ir.special(Special::CopyBlock(self.copy), &operands);
    }

    pub fn wait_for(&self, ir: &mut Builder, round: Value) {
        ir.if_then(self.is_possible, &[], |ir| {
            let (signal, round) = (self.signal(ir, round), ir.resize(round, Type::I32, false));
            let earlier = ir.binary_imm(BinaryOp::UDiv, round, self.buffers.into());
            let parity = ir.binary_imm(BinaryOp::And, earlier, 1);
            ir.special(Special::AwaitSignal, &[signal, parity]);
            Vec::new()
        });
    }
}
