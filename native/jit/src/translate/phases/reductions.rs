//! Finds `a[k] = a[k] op v` in a marked loop, where `k` is the same in every iteration.

use rustc_hash::FxHashMap;
use zonda_ir::eval::float_bits;
use zonda_ir::{BinaryOp, Block, Builder, Kernel, Op, Predicate, Space, Type, Value, VariableData, passes};

use super::marked::depends;
use super::{Mode, to_word, word};
use crate::translate::intrinsics::exact_extreme;
use crate::translate::{Result, Translator, invalid};

const MAX_REDUCTIONS: usize = 4;
const MAX_DEPTH: usize = 12;

/// In the order of their codes, from 1.
const OPERATIONS: [&[BinaryOp]; 7] = {
    use BinaryOp::*;
    [&[Add, FAdd], &[Mul, FMul], &[SMin, FMin], &[SMax, FMax], &[And], &[Or], &[Xor]]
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
        match self.op {
            BinaryOp::FAdd => float_bits(self.ty, -0.0),
            BinaryOp::FMul => float_bits(self.ty, 1.0),
            BinaryOp::FMin => float_bits(self.ty, f64::INFINITY),
            BinaryOp::FMax => float_bits(self.ty, f64::NEG_INFINITY),
            BinaryOp::Mul => 1,
            BinaryOp::SMin => self.ty.mask() >> 1,
            BinaryOp::SMax => (self.ty.mask() >> 1) + 1,
            BinaryOp::And => self.ty.mask(),
            _ => 0,
        }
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
    let (loads, stores): (Vec<_>, Vec<_>) =
        accesses.iter().partition(|&&access| matches!(kernel[access].op, Op::Load { .. }));
    let only_user = |value: Value| if let [user] = users.get(&value)?[..] { user } else { None };
    let past_cast = |value: Value| only_user(value).filter(|&user| uncast(kernel, user) == value).unwrap_or(value);
    let update = |&load: &Value| {
        let combined = only_user(past_cast(load))?;
        let Op::Binary(op, ..) = kernel[combined].op else { return None };
        only_user(past_cast(combined)).filter(|store| stores.contains(store)).map(|_| (op, kernel.ty(combined)))
    };
    let updates = loads.iter().map(update).collect::<Option<Vec<_>>>()?;
    let (op, ty) = *updates.first()?;
    let fits = updates.len() == stores.len()
        && updates.iter().all(|&other| other == (op, ty))
        && TYPES.contains(&ty)
        && OPERATIONS.concat().contains(&op);
    Some(Reduction { op, ty, pointer: kernel[loads[0]].op.pointer()?, accesses }).filter(|_| fits)
}

impl Translator<'_, '_> {
    /// `None` if the loop that starts with the value `first` reads and writes one address in any other way.
    pub(super) fn find_reductions(&mut self, first: usize) -> Result<Option<Vec<Reduction>>> {
        let (kernel, Some(phase)) = (&self.entry.kernel, &self.phase) else { return invalid() };
        let varies =
            |value: Value| phase.indices.contains(&value) || value.index() >= first && !kernel[value].op.is_pure();
        let (loads, writes) = phase.accesses(kernel, first);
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
                let Some(found) = reduction(kernel, [read, written].concat(), &users) else { return Ok(None) };
                reductions.push(found);
            }
        }
        Ok(Some(reductions).filter(|found| found.len() <= MAX_REDUCTIONS))
    }

    /// Moves the reductions into private variables. `after` is the block that follows the loop.
    pub(super) fn use_reductions(&mut self, reductions: &[Reduction], after: Block) -> Result<Block> {
        let (kernel, Some(phase)) = (&mut self.entry.kernel, &mut self.phase) else { return invalid() };
        let mut ir = Builder::new(kernel, after);
        for (index, reduction) in reductions.iter().enumerate() {
            let size = reduction.ty.bytes();
            let variable = ir.kernel.add_variable(VariableData {
                name: "part".into(),
                space: Space::Private,
                size,
                align: size,
                contents: Vec::new(),
            });
            reduction.accesses.iter().for_each(|&access| *ir.kernel[access].op.operands_mut()[0] = variable);
            let identity = ir.kernel.constant(reduction.ty, reduction.identity());
            if index == phase.target.1 && phase.runs(Mode::Iteration) {
                phase.result = Some((variable, identity));
            } else if index == phase.target.1 && phase.runs(Mode::Fold) {
                let slot = phase.word(&mut ir, phase.target.0, word::TOTAL);
                let total = ir.load(reduction.ty, slot);
                // The address has been checked only if an iteration has used it.
                let [bits, unused] = [total, identity].map(|value| to_word(&mut ir, value));
                let used = ir.compare(Predicate::Ne, bits, unused);
                ir.if_then(used, &[], |ir| {
                    let pointer = recompute(ir, reduction.pointer, phase.nest[0].1);
                    let old = ir.load(reduction.ty, pointer);
                    let new = ir.binary(reduction.op, old, total);
                    self.extremes.extend(matches!(reduction.op, BinaryOp::FMin | BinaryOp::FMax).then_some(new));
                    ir.store(pointer, new);
                    phase.fold_store = ir.kernel[ir.block].insts.last().copied();
                    Vec::new()
                });
            }
        }
        Ok(ir.block)
    }

    /// In a phase, Java's minimum and maximum of floats are first one instruction each, so that they can be recognised.
    pub(super) fn expand_extremes(&mut self) {
        let extremes = std::mem::take(&mut self.extremes);
        passes::rewrite(&mut self.entry.kernel, |ir, inst| match ir.kernel[inst].op {
            Op::Binary(op @ (BinaryOp::FMin | BinaryOp::FMax), a, b) if extremes.contains(&inst) => {
                Some(exact_extreme(ir, op == BinaryOp::FMax, a, b))
            }
            _ => None,
        });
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
