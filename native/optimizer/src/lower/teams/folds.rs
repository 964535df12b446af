//! The values that a loop carries, where each member of a team can work out a part by itself.

use zonda_ir::{BinaryOp, Builder, Conversion, Copier, Kernel, Op, Predicate, Value};

use crate::lower::straight::Run;
use crate::lower::turn::Turn;

const MAX_DEPTH: usize = 8;

/// Places are among the carried values. A member's state has those, and then the `when` of each [`Fold::Best`].
#[derive(Clone)]
pub enum Fold {
    /// A total, whose parts may be combined in any order.
    By(usize, BinaryOp),
    /// Values that are replaced together where a turn beats the first of them, as in a search for a maximum and its
    /// index. Of two members' results, the later wins if it would have in a turn. So this is exact.
    Best {
        places: Vec<usize>,
        /// The comparison, and the turn's candidate in it.
        test: [Value; 2],
        /// The condition that decides, and its outcome that replaces them.
        taken: (Value, bool),
    },
}

pub struct Folds(Vec<Fold>);

impl Folds {
    /// `None` unless all that the loop carries is of these kinds.
    pub fn of(kernel: &Kernel, turn: &Turn, regroups_floats: bool) -> Option<Folds> {
        let mut folds = Vec::new();
        for (place, &[param, next]) in turn.carried.iter().enumerate() {
            let may_regroup = |op: &BinaryOp| regroups_floats || !op.is_float() || op.is_abstract();
            if let Some(Some(op)) = total(kernel, turn, param, next, 0) {
                folds.push(Fold::By(place, Some(op).filter(may_regroup)?));
            } else if let Some((taken, candidate)) = replacement(kernel, turn, [param, next])
                && let Some(test) = comparison(kernel, turn, taken, [param, candidate])
            {
                let follows = |&other: &usize| {
                    other != place && replacement(kernel, turn, turn.carried[other]).is_some_and(|it| it.0 == taken)
                };
                let places = std::iter::once(place).chain((0..turn.carried.len()).filter(follows)).collect();
                folds.push(Fold::Best { places, test: [test, candidate], taken });
            }
        }
        let size = |fold: &Fold| if let Fold::Best { places, .. } = fold { places.len() } else { 1 };
        (folds.iter().map(size).sum::<usize>() == turn.carried.len()).then_some(Folds(folds))
    }

    fn bests(&self) -> impl Iterator<Item = (&[usize], [Value; 2], (Value, bool))> {
        self.0.iter().filter_map(|fold| match *fold {
            Fold::Best { ref places, test, taken } => Some((&places[..], test, taken)),
            Fold::By(..) => None,
        })
    }

    /// A member's first state. `zero` has the type that counts turns.
    pub fn start(&self, ir: &mut Builder, mut state: Vec<Value>, is_first: Value, zero: Value) -> Vec<Value> {
        for fold in &self.0 {
            let &Fold::By(place, op) = fold else { continue };
            let ty = ir.ty(state[place]);
            let identity = ir.kernel.constant(ty, op.identity(ty).unwrap_or_default());
            state[place] = ir.select(is_first, state[place], identity);
        }
        state.extend(self.bests().map(|_| zero));
        state
    }

    /// Each best's `when` after the turn that has this number: one more than the last to replace it.
    pub fn whens(&self, ir: &mut Builder, run: &Run, number: Value, earlier: &[Value]) -> Vec<Value> {
        let now = ir.binary_imm(BinaryOp::Add, number, 1);
        let whens = self.bests().zip(earlier).map(|((.., (test, outcome)), &earlier)| {
            if outcome { ir.select(run.value(test), now, earlier) } else { ir.select(run.value(test), earlier, now) }
        });
        whens.collect()
    }

    /// Gives the same for two states in either order.
    pub fn combine(&self, ir: &mut Builder, turn: &Turn, [own, other]: [&[Value]; 2]) -> Vec<Value> {
        let mut state = own.to_vec();
        for fold in &self.0 {
            if let &Fold::By(place, op) = fold {
                state[place] = ir.binary(op, own[place], other[place]);
            }
        }
        for ((places, [test, candidate], (_, outcome)), when) in self.bests().zip(turn.carried.len()..) {
            let (is_later, best) = (ir.compare(Predicate::ULt, own[when], other[when]), places[0]);
            let mut copier = Copier::default();
            copier.values.insert(turn.carried[best][0], ir.select(is_later, own[best], other[best]));
            copier.values.insert(candidate, ir.select(is_later, other[best], own[best]));
            let holds = copier.inst(ir, test);
            let other_wins = ir.compare(if outcome { Predicate::Eq } else { Predicate::Ne }, is_later, holds);
            places
                .iter()
                .chain([&when])
                .for_each(|&place| state[place] = ir.select(other_wins, other[place], own[place]));
        }
        state
    }
}

/// The one operation, if any, by which `value` comes from the total and from values that nothing carried decides.
fn total(kernel: &Kernel, turn: &Turn, param: Value, value: Value, depth: usize) -> Option<Option<BinaryOp>> {
    use BinaryOp::{Add, FAdd, FSub, Sub};
    let from = |operand| (depth < MAX_DEPTH).then(|| total(kernel, turn, param, operand, depth + 1)).flatten();
    let is_free = |value: Value| !turn.serial.contains(&value);
    let [earlier, own] = match kernel[value].op {
        _ if value == param => return Some(None),
        Op::Binary(Sub, a, b) if is_free(b) => [from(a)?, Some(Add)],
        Op::Binary(FSub, a, b) if is_free(b) => [from(a)?, Some(FAdd)],
        Op::Binary(op, a, b) if op.identity(kernel.ty(value)).is_some() && (is_free(a) || is_free(b)) => {
            [from(if is_free(a) { b } else { a })?, Some(op)]
        }
        Op::Fma(a, b, sum) if is_free(a) && is_free(b) => [from(sum)?, Some(FAdd)],
        Op::Select(test, a, b) if is_free(test) => [from(a)?, from(b)?],
        // A float that has a double added to it is widened first, and narrowed again.
        Op::Convert(Conversion::FResize, a) if kernel.ty(value).bits() >= 32 => [from(a)?, Some(FAdd)],
        _ => return None,
    };
    (earlier.is_none() || own.is_none() || earlier == own).then_some(own.or(earlier))
}

/// For a value that a turn keeps or replaces: the condition and its outcome that replace it, and its replacement.
fn replacement(kernel: &Kernel, turn: &Turn, [param, next]: [Value; 2]) -> Option<((Value, bool), Value)> {
    let Op::Select(test, a, b) = kernel[next].op else { return None };
    let (outcome, new) = [(true, a, b), (false, b, a)].into_iter().find(|it| it.2 == param).map(|it| (it.0, it.1))?;
    (!turn.serial.contains(&new)).then_some(((test, outcome), new))
}

/// The comparison of the best so far with a candidate, which the condition is, or is the one serial part of. It must
/// not take a NaN, which has no place in the order.
fn comparison(
    kernel: &Kernel,
    turn: &Turn,
    (test, outcome): (Value, bool),
    pair @ [best, candidate]: [Value; 2],
) -> Option<Value> {
    use Predicate::*;
    match kernel[test].op {
        Op::Compare(predicate @ (SLt | SLe | ULt | ULe | FLt | FLe), a, b)
            if [a, b] == pair || [a, b] == [candidate, best] =>
        {
            Some(test).filter(|_| outcome || !predicate.is_float())
        }
        Op::Binary(BinaryOp::And, a, b) if outcome && turn.serial.contains(&a) != turn.serial.contains(&b) => {
            comparison(kernel, turn, (if turn.serial.contains(&a) { a } else { b }, true), pair)
        }
        _ => None,
    }
}
