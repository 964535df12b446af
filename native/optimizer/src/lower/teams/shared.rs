//! Finds whether the members of a team can share the turns of a loop.

use rustc_hash::FxHashMap;
use zonda_ir::analysis::{Analyses, Polynomials, Steps};
use zonda_ir::{BinaryOp, Block, Kernel, Op, Predicate, Type, Value};

use super::folds::Folds;
use crate::lower::memory::Memory;
use crate::lower::straight::Step;
use crate::lower::turn::{Turn, leading_to, with_throws};

/// Each member runs the serial steps of the whole team's turns, so they must be few.
const MAX_RELAYED: usize = 8;

pub struct Shared {
    pub turn: Turn,
    /// With the throws that it leaves for.
    pub blocks: Vec<Block>,
    /// Without these, what is carried is *relayed* from member to member, in the order of the turns.
    pub folds: Option<Folds>,
    /// The steps that are left once the checks of `ends` are made.
    pub steps: Vec<Step>,
    /// The checks that hold in every turn if they do in the first and the last, with what leads to them.
    pub ends: Vec<Step>,
    /// What those compare, which goes up by one in each turn and must not wrap; and whether it is signed.
    pub rising: Vec<(Value, bool)>,
    /// The pointers that move to a neighbouring element in each turn.
    pub walking: Vec<Value>,
    /// Whether others move too.
    pub leaps: bool,
}

/// How much each value of a turn grows until the next.
struct Growth(FxHashMap<Value, Option<i64>>);

impl Growth {
    fn of(&self, value: Value) -> Option<i64> {
        self.0.get(&value).copied().unwrap_or(Some(0))
    }

    /// How many bytes a pointer moves, forwards or backwards.
    fn distance(&self, kernel: &Kernel, pointer: Value) -> Option<i64> {
        match kernel[pointer].op {
            Op::Offset { base, index, stride } if self.of(base) == Some(0) && self.of(index) == Some(-1) => {
                Some(stride.into())
            }
            _ => self.of(pointer)?.checked_abs(),
        }
    }

    /// Whether an access of so many bytes goes to another element in each turn, as down a column. Every turn makes it, so its
    /// index does not wrap round.
    fn leaps(&self, kernel: &Kernel, (pointer, bytes): (Value, i64), is_nonzero: impl Fn(Value) -> bool) -> bool {
        let Op::Offset { base, index, stride } = kernel[pointer].op else { return false };
        let terms = &Polynomials::default().of(kernel, index).terms;
        let moving = Vec::from_iter(terms.iter().filter(|term| term.0.iter().any(|&it| self.of(it) != Some(0))));
        let counts = |value: Value| matches!(self.of(value), Some(1 | -1));
        let moves = match moving[..] {
            [(factors, coefficient)] => match factors[..] {
                [only] => counts(only),
                [a, b] => coefficient.abs() == 1 && (counts(a) && is_nonzero(b) || counts(b) && is_nonzero(a)),
                _ => false,
            },
            _ => false,
        };
        moves && self.of(base) == Some(0) && bytes <= stride.into() && kernel.ty(index) == Type::I32
    }

    /// Whether a condition that holds in two turns holds between them, as long as what it adds to `rising` does not wrap.
    fn is_convex(&self, kernel: &Kernel, condition: Value, ty: Type, rising: &mut Vec<(Value, bool)>) -> bool {
        use Predicate::*;
        match kernel[condition].op {
            _ if self.of(condition) == Some(0) => true,
            Op::Binary(BinaryOp::And, a, b) => [a, b].into_iter().all(|it| self.is_convex(kernel, it, ty, rising)),
            // Each of these fails somewhere if its operand wraps.
            Op::Compare(predicate, a, b)
                if kernel.ty(a) == ty
                    && (matches!(predicate, SLt | ULt) || predicate == SLe && kernel.as_const(a) == Some(0)) =>
            {
                let moving = match [a, b].map(|value| self.of(value)) {
                    [Some(1), Some(0)] => a,
                    [Some(0), Some(1)] => b,
                    _ => return false,
                };
                rising.push((moving, predicate != ULt));
                true
            }
            _ => false,
        }
    }

    /// Whether a condition tests something that counts. Later turns' accesses may have been proved safe from that.
    fn tests_a_counter(&self, kernel: &Kernel, condition: Value) -> bool {
        kernel[condition].op.operands().into_iter().any(|operand| match kernel.ty(operand) {
            Type::Bool => self.of(operand).is_none() && self.tests_a_counter(kernel, operand),
            _ => self.of(operand).is_some_and(|step| step != 0),
        })
    }
}

impl Shared {
    pub fn of(
        (analyses, index): (&Analyses, usize),
        (kernel, turn): (&Kernel, Turn),
        memory: &Memory,
        regroups_floats: bool,
        is_nonzero: impl Fn(Value) -> bool,
    ) -> Option<Shared> {
        let (counting, ty) = (&turn.counting, kernel.ty(turn.counting.counted.end));
        let constant = |step: &Option<Value>| step.and_then(|by| Some(kernel.ty(by).signed(kernel.as_const(by)?)));
        let mut growth = Growth(counting.params.iter().copied().zip(counting.steps.iter().map(constant)).collect());
        let (mut steps, mut convex, mut rising, mut has_checks) = (Vec::new(), Vec::new(), Vec::new(), false);
        for &step in &turn.steps {
            let (value, op) = (step.value(), &kernel[step.value()].op);
            if let Step::Check(_) = step {
                let mut own = Vec::new();
                if growth.is_convex(kernel, value, ty, &mut own) {
                    rising.extend(own);
                    convex.push(value);
                    continue;
                }
                has_checks = true;
                if growth.tests_a_counter(kernel, value) {
                    return None;
                }
            } else {
                let is_fixed = step.inputs(kernel).all(|input| growth.of(input) == Some(0));
                let is_steady = || op.pointer().is_some_and(|pointer| memory.is_steady(pointer));
                let grown = match step {
                    _ if op.is_cheap() => Steps::combine(kernel, op, |operand| growth.of(operand))
                        .filter(|&by| by == 0 || kernel.ty(value).bits() >= 32 && !kernel.ty(value).is_float()),
                    _ => {
                        (is_fixed && !has_checks && (op.is_pure() || step.is_load(kernel) && is_steady())).then_some(0)
                    }
                };
                growth.0.insert(value, grown);
            }
            steps.push(step);
        }
        let leading = Vec::from_iter(leading_to(kernel, &steps, &convex, |_| false).into_iter().map(Step::value));
        let is_of_ends = |step: &Step| {
            if let Step::Check(it) = step { convex.contains(it) } else { leading.contains(&step.value()) }
        };
        let ends = turn.steps.iter().copied().filter(is_of_ends).collect();

        let is_access = |step: &&Step| step.is_load(kernel) || step.is_store(kernel);
        let placed = |step: &Step| {
            Some((kernel[step.value()].op.pointer()?, i64::from(kernel.ty(kernel.held(step.value())).bytes())))
        };
        let accesses = Vec::from_iter(steps.iter().filter(is_access).filter_map(placed));
        let distance = |pointer: Value| growth.distance(kernel, pointer);
        let is_apart = |step: Step, store @ (pointer, bytes): (Value, i64)| {
            let is_certain = matches!(step, Step::Inst { guard, .. } if kernel.as_const(guard) == Some(1));
            (distance(pointer).is_some_and(|by| by >= bytes) || is_certain && growth.leaps(kernel, store, &is_nonzero))
                && accesses.iter().all(|&other| other == store || !memory.may_meet(pointer, other.0))
        };
        let is_sound = |(place, &step): (usize, &Step)| match step {
            _ if step.is_pure(kernel) => true,
            // A relay puts a serial store off until after the turn's other steps.
            _ if step.is_store(kernel) => {
                let is_last = |own| !steps[place + 1..].iter().filter(is_access).filter_map(placed).any(|it| it == own);
                !has_checks
                    && placed(&step).is_some_and(|own| is_apart(step, own) && (!turn.is_serial(step) || is_last(own)))
            }
            _ => !turn.is_serial(step) && (step.is_load(kernel) || matches!(step, Step::Check(_))),
        };
        let can_pass = |pair: &[Value; 2]| matches!(kernel.ty(pair[0]), Type::I32 | Type::I64 | Type::F32 | Type::F64);
        if !steps.iter().enumerate().all(is_sound) || !turn.carried.iter().all(can_pass) {
            return None;
        }
        let stores_state = steps.iter().any(|&step| step.is_store(kernel) && turn.is_serial(step));
        let folds = Folds::of(kernel, &turn, regroups_floats).filter(|_| !stores_state);
        let nexts = Vec::from_iter(turn.carried.iter().map(|pair| pair[1]));
        let relayed = leading_to(kernel, &steps, &nexts, |value| !turn.serial.contains(&value));
        if folds.is_none()
            && (relayed.len() > MAX_RELAYED || relayed.iter().any(|it| !kernel[it.value()].op.is_cheap()))
        {
            return None;
        }
        let walking = accesses.iter().filter(|it| distance(it.0) == Some(it.1)).map(|it| it.0).collect();
        let leaps = accesses.iter().any(|it| distance(it.0).is_none_or(|by| by != 0 && by != it.1));
        Some(Shared { leaps, blocks: with_throws(analyses, index)?, turn, folds, steps, ends, rising, walking })
    }

    pub fn has_stores(&self, kernel: &Kernel) -> bool {
        self.steps.iter().any(|step| step.is_store(kernel))
    }

    /// Besides those of its ends.
    pub fn has_checks(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Check(_)))
    }
}
