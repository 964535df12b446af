//! One kernel's text: its declarations, registers and control flow.
//!
//! A value lives in a predicate, or in an untyped register of 32 or 64 bits. Above a narrower value's bits the
//! register holds anything.

use std::fmt::{self, Display, Write};

use rustc_hash::FxHashMap;
use zonda_ir::analysis::{Aliases, Cfg, Vectors, find_vectors};
use zonda_ir::{ArgumentKind, Block, Builtin, Edge, Kernel, Op, Space, Terminator, Type, Value};

use super::{LAUNCH_LOCAL, blocks, bulk};

/// Appends one instruction.
macro_rules! emit {
    ($function:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $function.line(&line)
    }};
}
pub(super) use emit;

#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    Register(Type, usize),
    Constant(Type, u64),
}

impl Operand {
    pub fn ty(self) -> Type {
        match self {
            Operand::Register(ty, _) | Operand::Constant(ty, _) => ty,
        }
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Operand::Register(Type::Bool, number) => write!(f, "%p{number}"),
            Operand::Register(ty, number) => write!(f, "%{}{number}", if ty.bits() == 64 { 'd' } else { 'r' }),
            Operand::Constant(Type::F32, bits) => write!(f, "0f{bits:08X}"),
            Operand::Constant(Type::F64, bits) => write!(f, "0d{bits:016X}"),
            Operand::Constant(_, bits) if bits < 1 << 16 => write!(f, "{bits}"),
            Operand::Constant(_, bits) => write!(f, "{bits:#x}"),
        }
    }
}

/// The width of the register that holds a `ty`.
pub fn width(ty: Type) -> u32 {
    ty.bits().max(32)
}

/// The suffix of an instruction that only moves a `ty`.
pub fn moved(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "pred",
        Type::F32 => "f32",
        Type::F64 => "f64",
        _ if ty.bits() == 64 => "b64",
        _ => "b32",
    }
}

/// Hidden behind a permutation that changes nothing: CUDA 13.0 takes it for 0.0 in a choice between it and 1 or -1.
const MINUS_ZERO: (Type, u64) = (Type::F32, 1 << 31);

pub struct Function<'k> {
    pub kernel: &'k Kernel,
    pub aliases: Aliases,
    /// The target's compute capability.
    pub sm: u32,
    /// The registers that each product of matrices has filled.
    pub matrix_sums: FxHashMap<Value, Vec<Operand>>,
    /// From [`blocks::sums_in_place`].
    pub in_place: FxHashMap<Value, Value>,
    pub sources: Vec<bulk::Source>,
    /// From [`blocks::lay_out`].
    places: Vec<u32>,
    symbol: &'k str,
    body: String,
    registers: usize,
}

impl<'k> Function<'k> {
    pub fn write(kernel: &'k Kernel, symbol: &'k str, sm: u32) -> String {
        let cfg = Cfg::new(kernel);
        let aliases = Aliases::new(kernel, &cfg);
        let vectors = find_vectors(kernel, &cfg, &aliases);
        let (matrix_sums, body) = Default::default();
        let (places, in_place) = (blocks::lay_out(kernel), blocks::sums_in_place(kernel, &cfg));
        let mut function = Function {
            kernel,
            aliases,
            sm,
            matrix_sums,
            in_place,
            sources: bulk::sources(kernel),
            places,
            symbol,
            body,
            registers: kernel.value_count(),
        };
        let leaves = kernel.used_leaves(&cfg);
        leaves.iter().for_each(|&leaf| function.leaf(leaf));
        for (position, &block) in cfg.order().iter().enumerate() {
            function.block(block, cfg.order().get(position + 1).copied(), &vectors);
        }
        let mut text = String::new();
        let _ = function.assemble(&mut text, &leaves);
        text
    }

    fn assemble(&self, text: &mut String, leaves: &[Value]) -> fmt::Result {
        let (kernel, symbol, mut variables) = (self.kernel, self.symbol, String::new());
        for &leaf in leaves {
            let Op::Address(id) = kernel[leaf].op else { continue };
            let variable = &kernel[id];
            let declared = format!(".align {} .b8 {symbol}_v{}[{}]", variable.align, id.0, variable.size.max(1));
            match variable.space {
                Space::Local if !self.places.is_empty() => Ok(()),
                Space::Local => writeln!(variables, "  .shared {declared};"),
                Space::Private => writeln!(variables, "  .local {declared};"),
                _ if variable.contents.is_empty() => writeln!(text, ".global {declared};"),
                // The constant bank is slow when work-items read different addresses.
                _ => {
                    let bytes: Vec<_> = variable.contents.iter().map(u8::to_string).collect();
                    writeln!(text, ".global {declared} = {{{}}};", bytes.join(","))
                }
            }?;
        }
        write!(text, "\n.visible .entry {symbol}(")?;
        for (index, argument) in kernel.arguments.iter().enumerate() {
            text.push_str(if index == 0 { "\n" } else { ",\n" });
            match argument.kind {
                ArgumentKind::Bytes { size, align } => write!(text, "  .param .align {align} .b8 a{index}[{size}]"),
                kind => write!(text, "  .param .b{} a{index}", 8 * kind.size()),
            }?;
        }
        for map in 0..self.sources.len() {
            let (align, bytes) = (bulk::MAP_ALIGN, bulk::MAP_BYTES);
            write!(text, ",\n  .param .align {align} .b8 map{map}[{bytes}],\n  .param .b32 has_map{map}")?;
        }
        writeln!(text, ")")?;
        if let Some([x, y, z]) = kernel.group_size {
            writeln!(text, ".reqntid {x}, {y}, {z}")?;
        }
        let (count, body) = (self.registers + 1, &self.body);
        writeln!(text, "{{\n  .reg .pred %p<{count}>;\n  .reg .b32 %r<{count}>;\n  .reg .b64 %d<{count}>;")?;
        writeln!(text, "  .reg .b16 %half;\n{variables}{body}}}")
    }

    pub fn line(&mut self, instruction: &str) {
        let _ = writeln!(self.body, "  {instruction};");
    }

    pub fn temporary(&mut self, ty: Type) -> Operand {
        self.registers += 1;
        Operand::Register(ty, self.registers)
    }

    /// The register that holds a value, or a number's bits.
    pub fn operand(&self, value: Value) -> Operand {
        let ty = self.kernel.ty(value);
        match self.kernel.as_const(value) {
            Some(bits) if ty != Type::Bool && (ty, bits) != MINUS_ZERO => Operand::Constant(ty, bits),
            _ => Operand::Register(ty, self.in_place.get(&value).unwrap_or(&value).index()),
        }
    }

    /// For the places where PTX takes no constant.
    pub fn register(&mut self, value: Value) -> Operand {
        let source = self.operand(value);
        if matches!(source, Operand::Register(..)) { source } else { self.copy(source) }
    }

    pub fn assign(&mut self, to: Operand, source: Operand) {
        if to != source {
            emit!(self, "mov.{} {to}, {source}", moved(source.ty()));
        }
    }

    fn copy(&mut self, source: Operand) -> Operand {
        let copy = self.temporary(source.ty());
        self.assign(copy, source);
        copy
    }

    fn leaf(&mut self, leaf: Value) {
        let (to, ty) = (self.operand(leaf), self.kernel.ty(leaf));
        match self.kernel[leaf].op {
            Op::Const(bit) if ty == Type::Bool => emit!(self, "setp.ne.b32 {to}, {bit}, 0"),
            Op::Const(bits) if (ty, bits) == MINUS_ZERO => emit!(self, "prmt.b32 {to}, {bits:#x}, 0, 0x3210"),
            Op::Address(variable) if ty == Type::Ptr(Space::Local) && !self.places.is_empty() => {
                emit!(self, "mov.u64 {to}, {LAUNCH_LOCAL}+{}", self.places[variable.index()]);
            }
            Op::Address(variable) => emit!(self, "mov.u64 {to}, {}_v{}", self.symbol, variable.0),
            Op::Argument { index, offset } => {
                emit!(self, "ld.param.b{} {to}, [a{index}+{offset}]", ty.bits());
                if ty == Type::Ptr(Space::Local) {
                    let start = self.temporary(ty);
                    emit!(self, "mov.u64 {start}, {LAUNCH_LOCAL}+{}", self.places.last().unwrap_or(&0));
                    emit!(self, "add.u64 {to}, {to}, {start}");
                }
            }
            Op::Builtin(builtin, axis) => self.builtin(to, builtin, ['x', 'y', 'z'][usize::from(axis)]),
            _ => {}
        }
    }

    fn builtin(&mut self, to: Operand, builtin: Builtin, axis: char) {
        let mut read = |ty, special: &str| {
            let narrow = self.temporary(Type::I32);
            emit!(self, "mov.u32 {narrow}, {special}");
            let register = self.temporary(ty);
            emit!(self, "cvt.u{}.u32 {register}, {narrow}", width(ty));
            register
        };
        let (ty, bits) = (to.ty(), width(to.ty()));
        let special = match builtin {
            Builtin::GlobalId => {
                let [group, size, local] = ["ctaid", "ntid", "tid"].map(|name| read(ty, &format!("%{name}.{axis}")));
                return emit!(self, "mad.lo.u{bits} {to}, {group}, {size}, {local}");
            }
            Builtin::LocalId => format!("%tid.{axis}"),
            Builtin::GroupId => format!("%ctaid.{axis}"),
            Builtin::GroupSize => format!("%ntid.{axis}"),
            Builtin::GroupCount => format!("%nctaid.{axis}"),
            Builtin::SubGroupLane => "%laneid".to_owned(),
            Builtin::SubGroupSize => "32".to_owned(),
        };
        let value = read(ty, &special);
        emit!(self, "mov.b{bits} {to}, {value}");
    }

    fn block(&mut self, block: Block, next: Option<Block>, vectors: &Vectors) {
        let (kernel, mut location) = (self.kernel, None);
        let _ = writeln!(self.body, "b{}:", block.0);
        for &inst in &kernel[block].insts {
            if let Some(now) = kernel[inst].location.filter(|&now| location.replace(now) != Some(now)) {
                let _ = writeln!(self.body, "  // {}:{}", kernel.files[now.file as usize].escape_default(), now.line);
            }
            match vectors.get(&inst) {
                Some(members) => self.access(members),
                None if kernel[inst].op.is_pure() && !matches!(kernel[inst].op, Op::Special(..)) => self.compute(inst),
                None => self.perform(inst),
            }
        }
        match &kernel[block].terminator {
            Terminator::Return => self.line("ret"),
            Terminator::Yield(_) | Terminator::Throw { .. } => unreachable!("SPIR-V has no such terminator"),
            Terminator::Jump(edge) => self.follow(edge, next),
            Terminator::Branch(condition, [then, otherwise]) => {
                let condition = self.operand(*condition);
                if otherwise.args.is_empty() {
                    emit!(self, "@!{condition} bra b{}", otherwise.target.0);
                    self.follow(then, next);
                } else if then.args.is_empty() {
                    emit!(self, "@{condition} bra b{}", then.target.0);
                    self.follow(otherwise, next);
                } else {
                    emit!(self, "@!{condition} bra else{}", block.0);
                    self.follow(then, None);
                    let _ = writeln!(self.body, "else{}:", block.0);
                    self.follow(otherwise, next);
                }
            }
        }
    }

    fn follow(&mut self, edge: &Edge, next: Option<Block>) {
        let params = &self.kernel[edge.target].params;
        // An argument that is itself a parameter may be overwritten before its turn.
        let saved = |&arg: &Value| match self.kernel[arg].op {
            Op::Param => self.copy(self.operand(arg)),
            _ => self.operand(arg),
        };
        let sources: Vec<_> = edge.args.iter().map(saved).collect();
        for (&param, source) in params.iter().zip(sources) {
            self.assign(self.operand(param), source);
        }
        if next != Some(edge.target) {
            emit!(self, "bra b{}", edge.target.0);
        }
    }
}
