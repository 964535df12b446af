//! Lets each work-item run many iterations, and gathers their atomic updates before they reach the buffer.
//!
//! An element that a whole row of iterations updates is summed in a register. A small buffer gets a copy in each group's
//! local memory. Both start at the update's identity, and only what differs from that is handed on. So no address is
//! used that no iteration has checked.

use rustc_hash::FxHashMap;
use zonda_ir::analysis::Analyses;
use zonda_ir::{
    AtomicOp, BinaryOp, Builder, Builtin, Copier, Kernel, Op, Predicate, Scope, Space, Terminator, Type, Value, passes,
};
use zonda_kernel::{Form, Function, Parameter, Spread};

use super::grid;
use crate::pipeline::Launch;
use crate::proofs::{Origin, Origins, used_values};

/// A group's work-items add their totals to this many words of local memory, so that few fight for each.
const WORDS: u32 = 16;
const MAX_TOTALS: usize = 8;

/// What all the atomics on a total or on a copy have in common.
#[derive(Clone, Copy, PartialEq)]
struct Kind {
    op: AtomicOp,
    ty: Type,
}

struct Total {
    kind: Kind,
    pointer: Value,
    /// The instructions that give the pointer, in order.
    address: Vec<Value>,
    atomics: Vec<Value>,
}

struct Copy {
    kind: Kind,
    buffer: Value,
    bytes: u32,
    atomics: Vec<Value>,
}

/// The atomics of a body that can be gathered.
#[derive(Default)]
pub struct Gathering {
    totals: Vec<Total>,
    copies: Vec<Copy>,
    /// Whether some total is another element in each row.
    by_rows: bool,
}

impl Gathering {
    pub fn of(body: &Function, launch: &Launch) -> Option<Gathering> {
        if !launch.facts.shares.gathers || !matches!(launch.target.form, Form::ForEach(_) | Form::ForEachLong) {
            return None;
        }
        let (analyses, origins, kernel) = (Analyses::new(&body.kernel), Origins::new(body), &body.kernel);
        let used = used_values(kernel, &analyses.cfg);
        let mut by_origin = std::collections::BTreeMap::<Origin, Vec<Value>>::new();
        for access in analyses.accesses() {
            origins
                .of(access.base)
                .into_iter()
                .for_each(|origin| by_origin.entry(origin).or_default().push(access.inst));
        }
        let kind_of = |inst: Value| match kernel[inst].op {
            Op::Atomic { op, pointer, .. } if !used.contains(&inst) && origins.of(pointer).len() == 1 => {
                let ty = Some(kernel.ty(inst))
                    .filter(|ty| ty.bits() < 64 || launch.target.capabilities.local_int64_atomics)?;
                op.identity(ty).and(Some(Kind { op, ty }))
            }
            _ => None,
        };
        let is_own = |origin: &Origin| !launch.facts.shared.contains(origin.binding);
        let is_steady = |pointer| {
            let is_unwritten = |origin: &Origin| by_origin[origin].iter().all(|&inst| !kernel[inst].op.has_effect());
            matches!(&origins.of(pointer)[..], [only] if is_own(only) && is_unwritten(only))
        };

        let mut gathering = Gathering::default();
        for (origin, insts) in by_origin.iter().filter(|(origin, _)| is_own(origin)) {
            let Some(kind) = kind_of(insts[0]).filter(|&kind| insts.iter().all(|&it| kind_of(it) == Some(kind))) else {
                continue;
            };
            let mut scattered = Vec::new();
            for (&inst, pointer) in insts.iter().filter_map(|inst| Some((inst, kernel[*inst].op.pointer()?))) {
                let (totals, mut address) = (&mut gathering.totals, Vec::new());
                if let Some(total) = totals.iter_mut().find(|total| total.pointer == pointer) {
                    total.atomics.push(inst);
                } else if totals.len() < MAX_TOTALS && is_same_along_x(kernel, pointer, &is_steady, &mut address) {
                    totals.push(Total { kind, pointer, address, atomics: vec![inst] });
                } else {
                    scattered.push((inst, root_of(kernel, pointer)));
                }
            }
            scattered.retain(|(_, root)| body.parameter_of(*root).is_some());
            // Each of a CPU's threads gathers its own additions of integers, and does so faster.
            let is_needed = !launch.target.capabilities.cpu || kind.op != AtomicOp::Add || kind.ty.bits() < 32;
            let copy = launch.facts.shares.copies.iter().find(|copy| is_needed && copy.0 == origin.binding);
            if let Some((&(_, bytes), &(_, buffer))) = copy.zip(scattered.first()) {
                gathering.copies.push(Copy { kind, buffer, bytes, atomics: scattered.iter().map(|it| it.0).collect() });
            }
        }
        let mut operands =
            gathering.totals.iter().flat_map(|total| &total.address).flat_map(|&inst| kernel[inst].op.operands());
        gathering.by_rows = operands.any(|operand| matches!(kernel[operand].op, Op::Index(_)));
        (!gathering.totals.is_empty() || !gathering.copies.is_empty()).then_some(gathering)
    }

    /// The grid may have any number of groups along each axis. A group is one row of work-items.
    pub fn entry_point(&self, mut entry: Function, form: Form, spread: Spread) -> Function {
        let (ty, bounds) = (form.index_type(), grid::bounds(&mut entry, form));
        let chunk = entry.parameter(Parameter::Chunk, ty, || "chunk".into());
        let kernel = &mut entry.kernel;
        let places = self.redirect(kernel, spread);
        let ends =
            Vec::from_iter(kernel.block_ids().filter(|&block| matches!(kernel[block].terminator, Terminator::Return)));
        let (body, mut indices) = (kernel.vacate_entry(), FxHashMap::default());
        let ends = ends.into_iter().map(|block| if block == Kernel::ENTRY { body } else { block });

        let mut ir = Builder::new(kernel, Kernel::ENTRY);
        self.clear(&mut ir, &places);
        let mut open = Vec::new();
        for axis in (0..form.axes()).rev() {
            let [first, end, step] =
                share(&mut ir, axis, bounds[usize::from(axis)], (spread == Spread::Chunks).then_some(chunk));
            let (header, state) = ir.block_taking(&[first]);
            ir.jump(header, &[first]);
            ir.block = header;
            // Unsigned, since the last step may carry an index past the largest int.
            let (more, inside, after) =
                (ir.compare(Predicate::ULt, state[0], end), ir.kernel.add_block(), ir.kernel.add_block());
            ir.branch(more, inside, after);
            ir.block = inside;
            indices.insert(ir.kernel.leaf(Op::Index(axis), ty), state[0]);
            open.push((header, state[0], step, after));
        }
        ir.jump(body, &[]);
        ir.block = ir.kernel.add_block();
        ends.for_each(|block| ir.kernel[block].terminator = Terminator::Jump(ir.block.into()));
        for (axis, (header, index, step, after)) in (1..).zip(open.into_iter().rev()) {
            let next = ir.binary(BinaryOp::Add, index, step);
            ir.jump(header, &[next]);
            ir.block = after;
            if axis == if self.by_rows { 1 } else { form.axes() } {
                self.hand_on_totals(&mut ir, &places);
            }
        }
        self.hand_on_copies(&mut ir, &places);
        kernel.map_operands(|value| indices.get(&value).copied().unwrap_or(value));
        kernel.name = "gather".into();
        passes::optimize(kernel);
        entry
    }

    /// Makes the variables, and sends the atomics there.
    fn redirect(&self, kernel: &mut Kernel, spread: Spread) -> Places {
        let mut variable = |name: &str, space, size| kernel.reserve(name, space, size, 8);
        let sizes = || self.totals.iter().map(|total| total.kind.ty.bytes());
        let places = Places {
            totals: sizes().map(|bytes| variable("total", Space::Private, bytes)).collect(),
            words: sizes()
                .filter(|_| spread == Spread::Strides)
                .map(|bytes| variable("totals", Space::Local, WORDS * bytes))
                .collect(),
            copies: self.copies.iter().map(|copy| variable("copy", Space::Local, copy.bytes)).collect(),
        };
        passes::rewrite(kernel, |ir, inst| {
            let Op::Atomic { op, pointer, value } = ir.kernel[inst].op else { return None };
            if let Some(total) = self.totals.iter().position(|total| total.atomics.contains(&inst)) {
                let old = ir.load(ir.ty(value), places.totals[total]);
                let new = ir.updated(op, old, value);
                ir.store(places.totals[total], new);
                return Some(old);
            }
            let copy = self.copies.iter().position(|copy| copy.atomics.contains(&inst))?;
            let pointer = rebased(ir, pointer, places.copies[copy]);
            Some(ir.atomic(op, pointer, value))
        });
        places
    }

    fn clear(&self, ir: &mut Builder, places: &Places) {
        self.totals.iter().zip(&places.totals).for_each(|(total, &own)| total.kind.reset(ir, own));
        let words = self.totals.iter().zip(&places.words).map(|(total, &words)| (total.kind, words, WORDS));
        let copies = self.copies.iter().zip(&places.copies).map(|(copy, &local)| (copy.kind, local, copy.length()));
        for (kind, local, length) in words.chain(copies) {
            in_group(ir, length, |ir, index| {
                let element = ir.offset(local, index, kind.ty.bytes());
                kind.reset(ir, element);
            });
        }
        wait_if(ir, !places.words.is_empty() || !places.copies.is_empty());
    }

    fn hand_on_totals(&self, ir: &mut Builder, places: &Places) {
        let own_place = ir.builtin(Builtin::LocalId, 0, Type::I32);
        for (index, (total, &own)) in self.totals.iter().zip(&places.totals).enumerate() {
            let value = total.kind.take(ir, own);
            total.kind.hand_on(ir, value, |ir| match places.words.get(index) {
                Some(&words) => {
                    let word = ir.binary_imm(BinaryOp::And, own_place, (WORDS - 1).into());
                    ir.offset(words, word, total.kind.ty.bytes())
                }
                None => total.address(ir),
            });
        }
        wait_if(ir, !places.words.is_empty());
        let is_first = ir.compare_imm(Predicate::Eq, own_place, 0);
        for (total @ Total { kind, .. }, &words) in self.totals.iter().zip(&places.words) {
            ir.if_then(is_first, &[], |ir| {
                let value = (0..WORDS).fold(kind.identity(ir), |sum, word| {
                    let word = ir.offset_bytes(words, (word * kind.ty.bytes()).into());
                    let part = kind.take(ir, word);
                    ir.updated(kind.op, sum, part)
                });
                kind.hand_on(ir, value, |ir| total.address(ir));
                Vec::new()
            });
        }
        wait_if(ir, !places.words.is_empty() && self.by_rows);
    }

    fn hand_on_copies(&self, ir: &mut Builder, places: &Places) {
        wait_if(ir, !self.copies.is_empty());
        for (copy @ Copy { kind, .. }, &local) in self.copies.iter().zip(&places.copies) {
            in_group(ir, copy.length(), |ir, index| {
                let element = ir.offset(local, index, kind.ty.bytes());
                let value = ir.load(kind.ty, element);
                kind.hand_on(ir, value, |ir| ir.offset(copy.buffer, index, kind.ty.bytes()));
            });
        }
    }
}

/// The variables, in the order of the totals and of the copies. In chunks, each work-item hands its totals on by itself,
/// and there are no words.
struct Places {
    totals: Vec<Value>,
    words: Vec<Value>,
    copies: Vec<Value>,
}

impl Kind {
    fn identity(self, ir: &mut Builder) -> Value {
        ir.kernel.constant(self.ty, self.op.identity(self.ty).unwrap_or_default())
    }

    fn reset(self, ir: &mut Builder, pointer: Value) {
        let identity = self.identity(ir);
        ir.store(pointer, identity);
    }

    fn take(self, ir: &mut Builder, pointer: Value) -> Value {
        let value = ir.load(self.ty, pointer);
        self.reset(ir, pointer);
        value
    }

    fn hand_on(self, ir: &mut Builder, value: Value, pointer: impl FnOnce(&mut Builder) -> Value) {
        let [bits, identity] = [value, self.identity(ir)].map(|value| ir.bits(value));
        let matters = ir.compare(Predicate::Ne, bits, identity);
        ir.if_then(matters, &[], |ir| {
            let pointer = pointer(ir);
            ir.atomic(self.op, pointer, value);
            Vec::new()
        });
    }
}

impl Total {
    fn address(&self, ir: &mut Builder) -> Value {
        let mut copier = Copier::default();
        self.address.iter().for_each(|&inst| _ = copier.inst(ir, inst));
        copier.value(self.pointer)
    }
}

impl Copy {
    fn length(&self) -> u32 {
        self.bytes / self.kind.ty.bytes()
    }
}

/// Also lists the instructions that give the value.
fn is_same_along_x(kernel: &Kernel, value: Value, is_steady: &dyn Fn(Value) -> bool, insts: &mut Vec<Value>) -> bool {
    fn within(
        kernel: &Kernel,
        value: Value,
        is_steady: &dyn Fn(Value) -> bool,
        insts: &mut Vec<Value>,
        depth: u32,
    ) -> bool {
        let op = &kernel[value].op;
        if op.is_leaf() || insts.contains(&value) {
            return !matches!(op, Op::Index(0) | Op::Builtin(..) | Op::Address(_));
        }
        let is_same = (op.is_pure() || matches!(*op, Op::Load { pointer, .. } if is_steady(pointer)))
            && depth > 0
            && op.operands().into_iter().all(|operand| within(kernel, operand, is_steady, insts, depth - 1));
        insts.push(value);
        is_same
    }
    within(kernel, value, is_steady, insts, 16)
}

fn root_of(kernel: &Kernel, pointer: Value) -> Value {
    if let Op::Offset { base, .. } = kernel[pointer].op { root_of(kernel, base) } else { pointer }
}

/// The address that is as far from `root` as `pointer` is from its own.
fn rebased(ir: &mut Builder, pointer: Value, root: Value) -> Value {
    let Op::Offset { base, index, stride } = ir.kernel[pointer].op else { return root };
    let base = rebased(ir, base, root);
    ir.offset(base, index, stride)
}

/// A work-item's first index along an axis, their end, and the step between them.
fn share(ir: &mut Builder, axis: u8, [start, end]: [Value; 2], chunk: Option<Value>) -> [Value; 3] {
    use Builtin::*;
    let ty = ir.ty(start);
    let [local, group, size, groups] = [LocalId, GroupId, GroupSize, GroupCount].map(|it| ir.builtin(it, axis, ty));
    if axis > 0 {
        return [ir.binary(BinaryOp::Add, start, group), end, groups];
    }
    let skipped = ir.binary(BinaryOp::Mul, group, chunk.unwrap_or(size));
    let from = ir.binary(BinaryOp::Add, start, skipped);
    let first = ir.binary(BinaryOp::Add, from, local);
    let Some(chunk) = chunk else { return [first, end, ir.binary(BinaryOp::Mul, size, groups)] };
    let to = ir.binary(BinaryOp::Add, from, chunk);
    [first, ir.binary(BinaryOp::UMin, to, end), size]
}

/// The group's work-items share the indices below `count` between them.
fn in_group(ir: &mut Builder, count: u32, each: impl FnOnce(&mut Builder, Value)) {
    let [own, size] = [Builtin::LocalId, Builtin::GroupSize].map(|builtin| ir.builtin(builtin, 0, Type::I32));
    let has_more = |ir: &mut Builder, state: &[Value]| ir.compare_imm(Predicate::ULt, state[0], count.into());
    ir.loop_while(&[own], has_more, |ir, state| {
        each(ir, state[0]);
        vec![ir.binary(BinaryOp::Add, state[0], size)]
    });
}

fn wait_if(ir: &mut Builder, needed: bool) {
    if needed {
        ir.push(Op::Barrier(Scope::Group), Type::Void);
    }
}
