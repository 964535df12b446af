//! Finds `a[k] = a[k] op v` in a marked loop, where `k` is the same in every iteration.

use rustc_hash::{FxHashMap, FxHashSet};
use zonda_ir::{BinaryOp, Block, Builder, Kernel, Op, Predicate, Space, Type, Value};

use super::marked::depends;
use super::{Phase, is_access};

const MAX_REDUCTIONS: usize = 4;
const MAX_DEPTH: usize = 12;

/// In the order of their codes, from 1.
const OPERATIONS: [&[BinaryOp]; 7] = {
    use BinaryOp::*;
    [&[Add, FAdd], &[Mul, FMul], &[SMin, FMin, Minimum], &[SMax, FMax, Maximum], &[And], &[Or], &[Xor]]
};
const TYPES: [Type; 4] = [Type::I32, Type::I64, Type::F32, Type::F64];

pub struct Reduction {
    op: BinaryOp,
    ty: Type,
    pointer: Value,
    accesses: Vec<Value>,
}

impl Reduction {
    pub fn code(&self) -> i64 {
        let operation = OPERATIONS.iter().position(|ops| ops.contains(&self.op)).unwrap_or_default();
        (4 * (operation + 1) + TYPES.iter().position(|&ty| ty == self.ty).unwrap_or_default()) as i64
    }

    pub fn identity(&self) -> u64 {
        self.op.identity(self.ty).unwrap_or_default()
    }

    /// Makes the loop update a private variable instead of memory. Sets it to the identity, and gives its address.
    pub fn make_private(&self, ir: &mut Builder) -> Value {
        let variable = ir.kernel.reserve("part", Space::Private, self.ty.bytes(), self.ty.bytes());
        let identity = ir.kernel.constant(self.ty, self.identity());
        self.accesses.iter().for_each(|&access| *ir.kernel[access].op.operands_mut()[0] = variable);
        ir.store(variable, identity);
        variable
    }

    /// What the private variable holds, as a word of the record.
    pub fn part(&self, ir: &mut Builder, variable: Value) -> Value {
        let value = ir.load(self.ty, variable);
        to_word(ir, value)
    }

    /// Combines the total at `slot` with what is in memory. The loop's values start at `first`.
    pub fn fold(&self, ir: &mut Builder, slot: Value, first: usize) {
        let (total, identity) = (ir.load(self.ty, slot), ir.kernel.constant(self.ty, self.identity()));
        // The address has been checked only if an iteration has used it.
        let [bits, unused] = [total, identity].map(|value| to_word(ir, value));
        let used = ir.compare(Predicate::Ne, bits, unused);
        ir.if_then(used, &[], |ir| {
            let pointer = recompute(ir, self.pointer, first);
            let old = ir.load(self.ty, pointer);
            let new = ir.binary(self.op, old, total);
            ir.store(pointer, new);
            Vec::new()
        });
    }
}

fn is_same(kernel: &Kernel, a: Value, b: Value, depth: usize) -> bool {
    let (mut first, second) = (kernel[a].op.clone(), &kernel[b].op);
    a == b
        || depth > 0 && first.is_pure() && !first.is_leaf() && kernel.ty(a) == kernel.ty(b) && {
            let same =
                |(own, other): (&mut Value, Value)| is_same(kernel, std::mem::replace(own, other), other, depth - 1);
            let alike = first.operands_mut().into_iter().zip(second.operands()).all(same);
            alike && first == *second
        }
}

/// The value that a bit cast has been made from; memory segments hold floats as integers.
fn uncast(kernel: &Kernel, value: Value) -> Value {
    if let Op::Convert(zonda_ir::Conversion::Bitcast, inner) = kernel[value].op { inner } else { value }
}

/// The instructions and the branches that make use of each value. A branch is `None`.
fn live_users(kernel: &Kernel, first: usize) -> FxHashMap<Value, Vec<Option<Value>>> {
    let mut users = FxHashMap::<_, Vec<_>>::default();
    let mut pending: Vec<_> = (first as u32..kernel.value_count() as u32)
        .map(Value)
        .filter(|&value| kernel[value].op.has_effect())
        .map(|inst| (inst, None))
        .collect();
    pending.extend(kernel.blocks.iter().flat_map(|block| block.terminator.operands()).map(|operand| (operand, None)));
    while let Some((value, user)) = pending.pop() {
        let known = users.entry(value).or_default();
        known.push(user);
        if known.len() == 1 && value.index() >= first {
            pending.extend(kernel[value].op.operands().into_iter().map(|operand| (operand, Some(value))));
        }
    }
    users
}

/// The reduction that these accesses of one address make, if each load goes only into one update.
fn reduction(kernel: &Kernel, accesses: Vec<Value>, users: &FxHashMap<Value, Vec<Option<Value>>>) -> Option<Reduction> {
    let (loads, mut unmatched): (Vec<_>, Vec<Value>) =
        accesses.iter().partition(|&&access| matches!(kernel[access].op, Op::Load { .. }));
    let only_user = |value: Value| if let [user] = users.get(&value)?[..] { user } else { None };
    let past_cast = |value: Value| only_user(value).filter(|&user| uncast(kernel, user) == value).unwrap_or(value);
    let update = |&load: &Value| {
        let mut combined = only_user(past_cast(load))?;
        let Op::Binary(op, ..) = kernel[combined].op else { return None };
        // As in `a[k] + x + y`.
        let goes_on = |&next: &Value| matches!(kernel[next].op, Op::Binary(other, ..) if other == op);
        while let Some(next) = only_user(combined).filter(goes_on) {
            combined = next;
        }
        let store = only_user(past_cast(combined))?;
        unmatched.remove(unmatched.iter().position(|&other| other == store)?);
        Some((op, kernel.ty(combined)))
    };
    let updates = loads.iter().map(update).collect::<Option<Vec<_>>>()?;
    let (op, ty) = *updates.first()?;
    let fits = unmatched.is_empty()
        && updates.iter().all(|&other| other == (op, ty))
        && TYPES.contains(&ty)
        && OPERATIONS.concat().contains(&op);
    Some(Reduction { op, ty, pointer: kernel[loads[0]].op.pointer()?, accesses }).filter(|_| fits)
}

/// Whether, on some path from `entry`, memory is read after it has been written. `ignored` accesses do not count.
fn reads_after_writing(kernel: &Kernel, entry: Block, ignored: impl Fn(Value) -> bool) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![(entry, false)]);
    while let Some((block, mut written)) = pending.pop() {
        for &inst in kernel[block].insts.iter().filter(|&&inst| is_access(kernel, inst) && !ignored(inst)) {
            written |= !matches!(kernel[inst].op, Op::Load { .. });
            if written && kernel.ty(inst) != Type::Void {
                return true;
            }
        }
        let next = kernel[block].terminator.edges().iter().map(|edge| (edge.target, written));
        pending.extend(next.filter(|&state| seen.insert(state)));
    }
    false
}

impl Phase {
    /// `None` if the nest that has just been translated reads and writes one address in any other way.
    pub(super) fn find_reductions(&self, kernel: &Kernel) -> Option<Vec<Reduction>> {
        let outer = &self.stage.loops[0];
        let first = outer.values.start;
        let varies = |value: Value| value.index() >= first && !kernel[value].op.is_pure();
        let (loads, writes) = Phase::accesses(kernel, first);
        let fixed = |access: &Value| {
            kernel[*access]
                .op
                .pointer()
                .filter(|&pointer| !depends(kernel, pointer, first, varies))
                .map(|pointer| (*access, pointer))
        };
        let mut stores: Vec<_> =
            writes.iter().filter(|&&write| kernel.ty(write) == Type::Void).filter_map(fixed).collect();
        let mut loads: Vec<_> = loads.iter().filter(|_| !stores.is_empty()).filter_map(fixed).collect();
        let (users, mut reductions) = (live_users(kernel, first), Vec::new());
        while let Some(&(_, pointer)) = stores.first() {
            let take = |all: &mut Vec<(Value, Value)>| -> Vec<_> {
                all.extract_if(.., |access| is_same(kernel, access.1, pointer, MAX_DEPTH))
                    .map(|access| access.0)
                    .collect()
            };
            let (read, written) = (take(&mut loads), take(&mut stores));
            // Stores alone are a race that the annotation allows.
            if !read.is_empty() {
                reductions.push(reduction(kernel, [read, written].concat(), &users)?);
            }
        }
        // Each reduction is a pass of its own, and only the last pass writes.
        let is_reduced = |access| reductions.iter().any(|reduction| reduction.accesses.contains(&access));
        let inside = kernel[outer.test].terminator.edges()[1].target;
        let misses_writes = reductions.len() > 1 && reads_after_writing(kernel, inside, is_reduced);
        (reductions.len() <= MAX_REDUCTIONS && !misses_writes).then_some(reductions)
    }
}

/// Computes a pure value again, from the values below `first`.
fn recompute(ir: &mut Builder, value: Value, first: usize) -> Value {
    if value.index() < first {
        return value;
    }
    let (mut op, ty) = (ir.kernel[value].op.clone(), ir.ty(value));
    op.operands_mut().into_iter().for_each(|operand| *operand = recompute(ir, *operand, first));
    ir.push(op, ty)
}

fn to_word(ir: &mut Builder, value: Value) -> Value {
    let bits =
        ir.convert(zonda_ir::Conversion::Bitcast, value, if ir.ty(value).bits() == 64 { Type::I64 } else { Type::I32 });
    ir.resize(bits, Type::I64, false)
}
