//! Tells whether a change of a truth value can only set it, only clear it or only toggle it, by trying every case.

use rustc_hash::{FxHashMap, FxHashSet};
use zonda_ir::eval::evaluate;
use zonda_ir::{AtomicOp, Block, Kernel, Op, Terminator, Value};

/// How many values besides the old one may decide the new.
const MAX_INPUTS: usize = 10;

/// Code without loops or effects, which leads from the loads of an element to its store.
pub(super) struct Change<'a> {
    pub kernel: &'a Kernel,
    pub first: Block,
    pub last: Block,
    pub loads: &'a [Value],
    pub stored: Value,
    /// Whether the new value may be the old one. The element may then be a byte that goes on holding more than a truth.
    pub keeps: bool,
    /// What depends on the loads.
    pub dependents: &'a FxHashSet<Value>,
}

impl Change<'_> {
    pub fn kind(&self) -> Option<AtomicOp> {
        let (mut inputs, mut kinds, mut bits) = (Vec::new(), Vec::new(), 0);
        while bits < 1 << inputs.len() {
            let mut run = |old| Case { change: self, inputs: &mut inputs, bits, old, known: Default::default() }.run();
            let (of_false, of_true) = (run(0)?, run(1)?);
            for old in (2..=u8::MAX.into()).filter(|_| self.keeps) {
                run(old).filter(|&new| new == of_true || (new, of_true) == (Some(old), Some(1)))?;
            }
            match (of_false, of_true) {
                (None, _) | (_, None) | (Some(0), Some(1)) => {}
                (Some(1), Some(1)) => kinds.push(AtomicOp::Or),
                (Some(0), Some(0)) => kinds.push(AtomicOp::And),
                (Some(1), Some(0)) => kinds.push(AtomicOp::Xor),
                _ => return None,
            }
            bits += 1;
        }
        only_kind(kinds)
    }
}

/// The kind that all the cases have. Code that never changes its element counts as an "or" with nothing.
pub(super) fn only_kind(mut kinds: Vec<AtomicOp>) -> Option<AtomicOp> {
    kinds.dedup();
    (kinds.len() <= 1).then(|| kinds.pop().unwrap_or(AtomicOp::Or))
}

struct Case<'a> {
    change: &'a Change<'a>,
    /// In the order in which the cases first needed them. Each has one of `bits`.
    inputs: &'a mut Vec<Value>,
    bits: u64,
    old: u64,
    known: FxHashMap<Value, u64>,
}

impl Case<'_> {
    /// The inner `None` is for a case that does not reach the store.
    fn run(mut self) -> Option<Option<u64>> {
        let (&Change { kernel, first, last, stored, .. }, mut passed) = (self.change, FxHashSet::default());
        let mut block = first;
        while block != last {
            let edge = match &kernel[block].terminator {
                _ if !passed.insert(block) => return Some(None),
                Terminator::Jump(edge) => edge,
                Terminator::Branch(test, edges) => &edges[usize::from(self.value(*test)? == 0)],
                _ => return Some(None),
            };
            for (&param, &argument) in kernel[edge.target].params.iter().zip(&edge.args) {
                if self.change.dependents.contains(&param) {
                    let bits = self.value(argument)?;
                    self.known.insert(param, bits);
                }
            }
            block = edge.target;
        }
        self.value(stored).map(Some)
    }

    fn value(&mut self, value: Value) -> Option<u64> {
        let Change { kernel, loads, dependents, .. } = *self.change;
        let op = &kernel[value].op;
        let bits = match *op {
            _ if let Some(&bits) = self.known.get(&value) => bits,
            _ if loads.contains(&value) => self.old,
            Op::Const(bits) => bits,
            _ if dependents.contains(&value) => {
                let operands = op.operands().into_iter().map(|it| Some((it, self.value(it)?)));
                let operands = operands.collect::<Option<FxHashMap<_, _>>>()?;
                evaluate(kernel, op, kernel.ty(value), |it| operands.get(&it).copied())?
            }
            _ => {
                let place = self.inputs.iter().position(|&it| it == value).unwrap_or(self.inputs.len());
                self.inputs.extend((place == self.inputs.len()).then_some(value));
                (place < MAX_INPUTS).then_some(self.bits >> place & 1)?
            }
        };
        self.known.insert(value, bits);
        Some(bits)
    }
}
