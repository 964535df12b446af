//! Writes the text form.

use std::fmt::{self, Display, Formatter};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Cfg;
use crate::eval::float_value;
use crate::{ArgumentKind, Block, Edge, Kernel, Location, MatrixProduct, Module, Op, Space, Terminator, Type, Value};

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.kernels.iter().try_for_each(|kernel| kernel.fmt(f))
    }
}

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut printer = Printer {
            kernel: self,
            cfg: Cfg::new(self),
            arguments: Vec::new(),
            names: FxHashMap::default(),
            taken: FxHashSet::default(),
            numbered: 0,
            location: None,
        };
        printer.header(f)?;
        printer.leaves(f)?;
        for block in printer.cfg.order().to_vec() {
            printer.block(f, block)?;
        }
        writeln!(f, "}}")
    }
}

struct Printer<'k> {
    kernel: &'k Kernel,
    cfg: Cfg,
    arguments: Vec<String>,
    names: FxHashMap<Value, String>,
    taken: FxHashSet<String>,
    numbered: usize,
    location: Option<Location>,
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

fn constant(ty: Type, bits: u64) -> String {
    match ty {
        Type::Bool => (bits != 0).to_string(),
        Type::F32 if float_value(ty, bits).is_finite() => format!("{:?}:{ty}", f32::from_bits(bits as u32)),
        Type::F64 if float_value(ty, bits).is_finite() => format!("{:?}:{ty}", f64::from_bits(bits)),
        _ if ty.is_int() => format!("{}:{ty}", ty.signed(bits)),
        _ => format!("{bits:#x}:{ty}"),
    }
}

impl Printer<'_> {
    /// A name like `hint` that nothing has yet; a number, if there is no hint.
    fn fresh_name(&mut self, hint: &str) -> String {
        let hint = hint.replace(|c: char| !c.is_alphanumeric() && c != '.', "_");
        let mut name = format!("%{hint}");
        while name == "%" || !self.taken.insert(name.clone()) {
            name = format!("%{hint}{}{}", if hint.is_empty() { "" } else { "." }, self.numbered);
            self.numbered += 1;
        }
        name
    }

    fn value(&mut self, value: Value) -> String {
        let kernel = self.kernel;
        let hint = match kernel[value].op {
            Op::Const(bits) => return constant(kernel.ty(value), bits),
            Op::Argument { index, .. } if self.is_whole_argument(value) => {
                return self.arguments[index as usize].clone();
            }
            Op::Address(variable) => &kernel[variable].name,
            _ => kernel.names.get(&value).map_or("", String::as_str),
        };
        if !self.names.contains_key(&value) {
            let name = self.fresh_name(hint);
            self.names.insert(value, name);
        }
        self.names[&value].clone()
    }

    fn values(&mut self, values: &[Value]) -> String {
        values.iter().map(|&value| self.value(value)).collect::<Vec<_>>().join(", ")
    }

    fn is_whole_argument(&self, value: Value) -> bool {
        matches!(self.kernel[value].op, Op::Argument { index, .. } if self.kernel.arguments[index as usize].kind.ty().is_some())
    }

    fn header(&mut self, f: &mut Formatter<'_>) -> fmt::Result {
        let kernel = self.kernel;
        let mut declarations = Vec::new();
        for argument in &kernel.arguments {
            let name = self.fresh_name(&argument.name);
            declarations.push(match argument.kind {
                ArgumentKind::Scalar(ty) => format!("{name}: {ty}"),
                ArgumentKind::Restrict => format!("{name}: restrict"),
                ArgumentKind::Bytes { size, align } => format!("{name}: bytes {size} {align}"),
            });
            self.arguments.push(name);
        }
        write!(f, "kernel {}({})", quoted(&kernel.name), declarations.join(", "))?;
        if kernel.contract {
            write!(f, " contract")?;
        }
        if let Some([x, y, z]) = kernel.group_size {
            write!(f, " group_size {x} {y} {z}")?;
        }
        if let Some(size) = kernel.sub_group_size {
            write!(f, " sub_group_size {size}")?;
        }
        writeln!(f, " {{")
    }

    fn leaves(&mut self, f: &mut Formatter<'_>) -> fmt::Result {
        for leaf in self.kernel.used_leaves(&self.cfg) {
            if self.kernel.as_const(leaf).is_none() && !self.is_whole_argument(leaf) {
                self.inst(f, leaf)?;
            }
        }
        Ok(())
    }

    fn label(&self, block: Block) -> String {
        format!("b{}", self.cfg.position(block).expect("only reached blocks are printed"))
    }

    fn edge(&mut self, edge: &Edge) -> String {
        let label = self.label(edge.target);
        let args = if edge.args.is_empty() { String::new() } else { format!("({})", self.values(&edge.args)) };
        format!("{label}{args}{}", if edge.rare { " rare" } else { "" })
    }

    fn block(&mut self, f: &mut Formatter<'_>, block: Block) -> fmt::Result {
        let (kernel, label) = (self.kernel, self.label(block));
        let params: Vec<_> =
            kernel[block].params.iter().map(|&p| format!("{}: {}", self.value(p), kernel.ty(p))).collect();
        if params.is_empty() { writeln!(f, "{label}:") } else { writeln!(f, "{label}({}):", params.join(", ")) }?;
        for &inst in &kernel[block].insts {
            if let Some(at) = kernel[inst].location.filter(|&at| self.location.replace(at) != Some(at)) {
                writeln!(f, "  at {} {}", quoted(&kernel.files[at.file as usize]), at.line)?;
            }
            self.inst(f, inst)?;
        }
        match &kernel[block].terminator {
            Terminator::Jump(edge) => writeln!(f, "  jump {}", self.edge(edge)),
            Terminator::Branch(condition, [then, otherwise]) => {
                writeln!(f, "  branch {}, {}, {}", self.value(*condition), self.edge(then), self.edge(otherwise))
            }
            Terminator::Return => writeln!(f, "  return"),
            Terminator::Yield(value) => writeln!(f, "  yield {}", self.value(*value)),
            Terminator::Throw { site, details } => writeln!(f, "  throw {site}({})", self.values(details)),
        }
    }

    fn inst(&mut self, f: &mut Formatter<'_>, inst: Value) -> fmt::Result {
        let kernel = self.kernel;
        let (op, ty) = (&kernel[inst].op, kernel.ty(inst));
        write!(f, "  ")?;
        if ty != Type::Void {
            write!(f, "{} = ", self.value(inst))?;
        }
        let operands = self.values(&op.operands());
        let access = |ty: Type, align: u32, volatile: bool| {
            let align = if align == ty.bytes() { String::new() } else { format!(" align {align}") };
            align + if volatile { " volatile" } else { "" }
        };
        match *op {
            Op::Const(_) | Op::Param => write!(f, "{op:?}"),
            Op::Argument { index, offset } => write!(f, "argument {ty} {}, {offset}", self.arguments[index as usize]),
            Op::Index(axis) => write!(f, "index {ty} {axis}"),
            Op::Builtin(builtin, axis) => write!(f, "{builtin} {ty} {axis}"),
            Op::Address(variable) => {
                let data = &kernel[variable];
                write!(f, "{} {} align {}", data.space, data.size, data.align)?;
                let bytes: String = data.contents.iter().map(|byte| format!("{byte:02x}")).collect();
                if data.space == Space::Constant { write!(f, " \"{bytes}\"") } else { Ok(()) }
            }
            Op::Unary(op, _) => write!(f, "{op} {ty} {operands}"),
            Op::Binary(op, ..) => write!(f, "{op} {ty} {operands}"),
            Op::Fma(..) => write!(f, "fma {ty} {operands}"),
            Op::Compare(predicate, ..) => write!(f, "{predicate} {ty} {operands}"),
            Op::Select(..) => write!(f, "select {ty} {operands}"),
            Op::Convert(conversion, _) => write!(f, "{conversion} {ty} {operands}"),
            Op::Math(function, _) => write!(f, "math.{function} {ty} {operands}"),
            Op::Precise(function, _) => write!(f, "precise.{function} {ty} {operands}"),
            Op::Offset { stride, .. } => write!(f, "offset {ty} {operands}, {stride}"),
            Op::Load { align, volatile, .. } => write!(f, "load {ty} {operands}{}", access(ty, align, volatile)),
            Op::Store { value, align, volatile, .. } => {
                write!(f, "store {operands}{}", access(kernel.ty(value), align, volatile))
            }
            Op::Atomic { op, .. } => write!(f, "atomic.{op} {ty} {operands}"),
            Op::CompareSwap { .. } => write!(f, "compare_swap {ty} {operands}"),
            Op::Fence(scope) => write!(f, "fence {scope}"),
            Op::Barrier(scope) => write!(f, "barrier {scope}"),
            Op::Shuffle { .. } => write!(f, "shuffle {ty} {operands}"),
            Op::SubGroupReduce(op, _) => write!(f, "sub_group.{op} {ty} {operands}"),
            Op::MatrixMultiply(MatrixProduct { unit, elements: [left, right] }, _) => {
                write!(f, "matrix.{unit} {ty} {operands} of {left} {right}")
            }
            Op::Special(special, _) if ty == Type::Void => write!(f, "{}", format!("{special} {operands}").trim_end()),
            Op::Special(special, _) => write!(f, "{special} {ty} {operands}"),
            Op::MatrixSum(_, index) => write!(f, "matrix_sum {ty} {operands}, {index}"),
        }?;
        writeln!(f)
    }
}
