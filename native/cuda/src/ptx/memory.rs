//! The instructions that touch memory, or other work-items.

use zonda_ir::{AtomicOp, Op, Scope, Space, Type, Value};

use super::function::{Function, Operand, emit};

pub fn state_space(ty: Type) -> &'static str {
    match ty.space() {
        Some(Space::Global | Space::Constant) => ".global",
        Some(Space::Local) => ".shared",
        Some(Space::Private) => ".local",
        _ => "",
    }
}

impl Function<'_> {
    pub fn perform(&mut self, inst: Value) {
        let (kernel, to, ty) = (self.kernel, self.operand(inst), self.kernel.ty(inst));
        match kernel[inst].op {
            Op::Atomic { op, pointer, value } => {
                let operation = match op {
                    AtomicOp::Exchange => "exch.b",
                    AtomicOp::Add => "add.u",
                    AtomicOp::And => "and.b",
                    AtomicOp::Or => "or.b",
                    AtomicOp::Xor => "xor.b",
                    AtomicOp::SMin => "min.s",
                    AtomicOp::SMax => "max.s",
                    AtomicOp::UMin => "min.u",
                    AtomicOp::UMax => "max.u",
                    AtomicOp::FAdd => "add.f",
                    _ => unreachable!("SPIR-V has no atomic {op}"),
                };
                let ((space, address), value) = (self.address(pointer), self.register(value));
                emit!(self, "atom{space}.{operation}{} {to}, {address}, {value}", ty.bits());
            }
            Op::CompareSwap { pointer, expected, new } => {
                let ((space, address), expected, new) =
                    (self.address(pointer), self.operand(expected), self.operand(new));
                emit!(self, "atom{space}.cas.b{} {to}, {address}, {expected}, {new}", ty.bits());
            }
            Op::Fence(Scope::Device) => self.line("membar.gl"),
            Op::Fence(_) => self.line("membar.cta"),
            Op::Barrier(Scope::SubGroup) => self.line("bar.warp.sync 0xffffffff"),
            Op::Barrier(_) => self.line("bar.sync 0"),
            Op::Shuffle { value, lane } => {
                let (value, lane) = (self.register(value), self.operand(lane));
                self.shuffle(to, value, lane);
            }
            Op::MatrixMultiply(..) => self.multiply_matrices(inst),
            Op::Special(special, ref operands) => self.special(inst, special, operands),
            Op::MatrixSum(product, index) => self.assign(to, self.matrix_sums[&product][usize::from(index)]),
            _ => self.access(&[inst]),
        }
    }

    /// Loads or stores neighbours with one instruction.
    pub fn access(&mut self, members: &[Value]) {
        let kernel = self.kernel;
        let Some(&(Op::Load { pointer, volatile, .. } | Op::Store { pointer, volatile, .. })) =
            members.first().map(|&first| &kernel[first].op)
        else {
            return;
        };
        let registers: Vec<_> = members.iter().map(|&inst| self.register(kernel.held(inst)).to_string()).collect();
        let bits = kernel.ty(kernel.held(members[0])).bits();
        let (shape, data) = match &registers[..] {
            [only] => (format!(".b{bits}"), only.clone()),
            all => (format!(".v{}.b{bits}", all.len()), format!("{{{}}}", all.join(", "))),
        };
        let (space, address) = self.address(pointer);
        let order = if volatile && kernel.ty(pointer) != Type::Ptr(Space::Private) { ".volatile" } else { "" };
        if kernel.ty(members[0]) == Type::Void {
            emit!(self, "st{order}{space}{shape} {address}, {data}");
        } else if !volatile && space == ".global" && self.aliases.is_read_only(kernel, pointer) {
            emit!(self, "ld.global.nc{shape} {data}, {address}");
        } else {
            emit!(self, "ld{order}{space}{shape} {data}, {address}");
        }
    }

    /// The state space, and the operand.
    pub fn address(&mut self, pointer: Value) -> (&'static str, String) {
        let (root, offset) = self.kernel.split_offset(pointer);
        let (base, offset) = i32::try_from(offset).map_or((pointer, 0), |offset| (root, offset));
        (state_space(self.kernel.ty(pointer)), format!("[{}+{offset}]", self.register(base)))
    }

    fn shuffle(&mut self, to: Operand, value: Operand, lane: Operand) {
        let [low, high] = [(); 2].map(|()| self.temporary(Type::I32));
        match to.ty().bits() {
            1 => {
                emit!(self, "selp.b32 {low}, 1, 0, {value}");
                self.shuffle(high, low, lane);
                emit!(self, "setp.ne.b32 {to}, {high}, 0");
            }
            64 => {
                emit!(self, "mov.b64 {{{low}, {high}}}, {value}");
                [low, high].into_iter().for_each(|half| self.shuffle(half, half, lane));
                emit!(self, "mov.b64 {to}, {{{low}, {high}}}");
            }
            _ => emit!(self, "shfl.sync.idx.b32 {to}, {value}, {lane}, 31, 0xffffffff"),
        }
    }
}
