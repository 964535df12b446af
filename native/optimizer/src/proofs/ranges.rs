//! Puts the bounds of a kernel's integers on a tape, in terms of a launch's counts and scalars.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use zonda_ir::analysis::{Analyses, Induction};
use zonda_ir::{BinaryOp, Block, Builtin, Conversion, Kernel, Op, Predicate, Terminator, Type, UnaryOp, Value};
use zonda_kernel::{Function, Parameter};

use super::interval::Interval;
use super::tape::{Bounds, Step, Tape};

/// How deep an expression is followed, and how many bounds are worked out for one kernel.
const MAX_DEPTH: usize = 40;
const MAX_BOUNDS: usize = 20_000;

/// What a branch has shown of a value, in a block and all that it dominates.
#[derive(Clone, Copy)]
struct Guard {
    from: Block,
    within: Block,
    predicate: Predicate,
    swapped: bool,
    other: Value,
}

pub struct Ranges<'t, 'a> {
    pub tape: &'t mut Tape,
    pub function: &'a Function,
    pub analyses: &'a Analyses<'a>,
    guards: FxHashMap<Value, SmallVec<[Guard; 2]>>,
    /// The block of each parameter, and its place among that block's.
    params: FxHashMap<Value, (Block, usize)>,
    known: FxHashMap<(Value, Option<Block>), Bounds>,
    depth: usize,
}

impl<'t, 'a> Ranges<'t, 'a> {
    /// What follows from passing a check is left out, which keeps the tape short.
    pub fn new(tape: &'t mut Tape, function: &'a Function, analyses: &'a Analyses<'a>) -> Self {
        let (kernel, cfg) = (analyses.kernel, &analyses.cfg);
        let (guards, params, known) = Default::default();
        let mut ranges = Ranges { tape, function, analyses, guards, params, known, depth: 0 };
        for &block in cfg.order() {
            ranges
                .params
                .extend(kernel[block].params.iter().enumerate().map(|(index, &param)| (param, (block, index))));
            if let [from] = *cfg.predecessors(block)
                && let Terminator::Branch(condition, ref edges) = kernel[from].terminator
                && analyses.failing_side(from).is_none()
            {
                for (value, predicate, swapped, other) in relations(kernel, condition, edges[0].target == block) {
                    ranges.guards.entry(value).or_default().push(Guard {
                        from,
                        within: block,
                        predicate,
                        swapped,
                        other,
                    });
                }
            }
        }
        ranges
    }

    fn all(&mut self, ty: Type) -> Bounds {
        self.tape.constant(Interval::all(ty))
    }

    /// The bounds of an integer or a `Bool`, as seen in a block.
    pub fn of(&mut self, value: Value, block: Block) -> Bounds {
        if let Some(&bounds) = self.known.get(&(value, Some(block))) {
            return bounds;
        }
        if self.depth == MAX_DEPTH || self.known.len() > MAX_BOUNDS {
            return self.all(self.analyses.kernel.ty(value));
        }
        self.depth += 1;
        let own = self.computed(value, block);
        let bounds = self.guarded(own, value, block);
        self.depth -= 1;
        self.known.insert((value, Some(block)), bounds);
        bounds
    }

    fn guarded(&mut self, mut bounds: Bounds, value: Value, block: Block) -> Bounds {
        for guard in self.guards.get(&value).cloned().unwrap_or_default() {
            if self.analyses.dominators().dominates(guard.within, block) {
                let other = self.of(guard.other, guard.from);
                bounds = self.tape.add(Step::Given(guard.predicate, guard.swapped, [bounds, other]));
            }
        }
        bounds
    }

    fn computed(&mut self, value: Value, block: Block) -> Bounds {
        let kernel = self.analyses.kernel;
        let ty = kernel.ty(value);
        let is_counted = |value: Value| kernel.ty(value).is_int() || kernel.ty(value) == Type::Bool;
        let step = match kernel[value].op {
            Op::Const(bits) => {
                Step::Fixed(Interval::point(if ty == Type::Bool { bits as i64 } else { ty.signed(bits) }))
            }
            Op::Argument { .. } | Op::Builtin(..) => return self.leaf(value),
            Op::Param => return self.param(value),
            Op::Index(axis) => return self.below(Step::Count(axis.into())),
            Op::Binary(op, a, b) if let Some(most) = self.most_of_low_bits(op, a, b) => {
                let whole = Step::Binary(op, [self.of(a, block), self.of(b, block)], ty);
                let [whole, high, low] =
                    [whole, Step::Fixed(Interval::point(most)), Step::Fixed(Interval::point(-most))]
                        .map(|step| self.tape.add(step));
                Step::Binary(BinaryOp::SMax, [self.tape.add(Step::Binary(BinaryOp::SMin, [whole, high], ty)), low], ty)
            }
            Op::Binary(op, a, b) => Step::Binary(op, [self.of(a, block), self.of(b, block)], ty),
            Op::Unary(UnaryOp::Not, a) => {
                let ones = self.tape.constant(Interval::point(if ty == Type::Bool { 1 } else { -1 }));
                Step::Binary(BinaryOp::Sub, [ones, self.of(a, block)], ty)
            }
            Op::Unary(..) => Step::Fixed(Interval::new(0, ty.bits().into())),
            Op::Compare(predicate, a, b) if is_counted(a) => {
                Step::Compare(predicate, [self.of(a, block), self.of(b, block)])
            }
            Op::Select(condition, a, b) => {
                let [then, otherwise] =
                    [(a, true), (b, false)].map(|(side, holds)| self.assuming(side, condition, holds, block));
                Step::Select([self.of(condition, block), then, otherwise])
            }
            Op::Convert(Conversion::SExt | Conversion::Trunc, a) => Step::Resize(self.of(a, block), ty, None),
            Op::Convert(Conversion::ZExt, a) => Step::Resize(self.of(a, block), ty, Some(kernel.ty(a))),
            _ => return self.all(ty),
        };
        self.tape.add(step)
    }

    /// The largest size of a masked value, or of its remainder by a power of two, if its low zeros lessen that.
    fn most_of_low_bits(&self, op: BinaryOp, value: Value, constant: Value) -> Option<i64> {
        let kernel = self.analyses.kernel;
        let mask = match (op, kernel.ty(constant).signed(kernel.as_const(constant)?)) {
            (BinaryOp::And, mask @ 1..) => mask,
            (BinaryOp::SRem, divisor @ 1..) if divisor.count_ones() == 1 => divisor - 1,
            _ => return None,
        };
        Some(mask & -1 << self.low_zeros(value, 6).min(63)).filter(|&most| most < mask)
    }

    /// How many of an integer's lowest bits are surely zero.
    fn low_zeros(&self, value: Value, depth: u32) -> u32 {
        let (kernel, of) = (self.analyses.kernel, |value| self.low_zeros(value, depth - 1));
        match kernel[value].op {
            Op::Const(bits) => bits.trailing_zeros(),
            _ if depth == 0 => 0,
            Op::Binary(BinaryOp::Add | BinaryOp::Sub, a, b) => of(a).min(of(b)),
            Op::Binary(BinaryOp::Mul, a, b) => of(a) + of(b),
            Op::Binary(BinaryOp::Shl, a, by) if let Some(by) = kernel.as_const(by) => {
                of(a) + by as u32 % kernel.ty(a).bits()
            }
            Op::Param
                if let Some(&(header, index)) = self.params.get(&value)
                    && let Some(Induction { op: BinaryOp::Add, step, .. }) = self.induction(header, value) =>
            {
                let cfg = &self.analyses.cfg;
                let entries = cfg.predecessors(header).iter().filter(|&&from| !cfg.is_back_edge(from, header));
                let edges = entries.flat_map(|&from| kernel[from].terminator.edges());
                edges.filter(|edge| edge.target == header).map(|edge| of(edge.args[index])).fold(of(step), u32::min)
            }
            _ => 0,
        }
    }

    fn assuming(&mut self, value: Value, condition: Value, holds: bool, block: Block) -> Bounds {
        let bounds = self.of(value, block);
        self.given(bounds, value, condition, holds, block)
    }

    fn given(&mut self, mut bounds: Bounds, value: Value, condition: Value, holds: bool, block: Block) -> Bounds {
        let about =
            relations(self.analyses.kernel, condition, holds).into_iter().filter(|relation| relation.0 == value);
        for (_, predicate, swapped, other) in about {
            let other = self.of(other, block);
            bounds = self.tape.add(Step::Given(predicate, swapped, [bounds, other]));
        }
        bounds
    }

    /// `bounds`, narrowed by what is known of a value on the way from one block to the next.
    fn along(&mut self, bounds: Bounds, value: Value, from: Block, side: usize) -> Bounds {
        match self.analyses.kernel[from].terminator.condition() {
            Some(condition) => self.given(bounds, value, condition, side == 0, from),
            None => bounds,
        }
    }

    /// From 0 up to a count.
    pub fn below(&mut self, count: Step) -> Bounds {
        let operands = [self.tape.constant(Interval::new(0, i64::MAX)), self.tape.add(count)];
        self.tape.add(Step::Given(Predicate::SLt, false, operands))
    }

    fn leaf(&mut self, value: Value) -> Bounds {
        let kernel = self.analyses.kernel;
        let ty = kernel.ty(value);
        match (self.function.parameter_of(value), &kernel[value].op, kernel.group_size) {
            (Some(Parameter::Scalar(index)), ..) => self.tape.add(Step::Scalar(index, ty)),
            (Some(Parameter::Count(axis)), ..) => self.tape.add(Step::Count(axis.into())),
            (_, &Op::Builtin(Builtin::LocalId, axis), Some(size)) => {
                self.tape.constant(Interval::new(0, i64::from(size[usize::from(axis)]) - 1))
            }
            _ => self.all(ty),
        }
    }

    fn param(&mut self, param: Value) -> Bounds {
        if let Some(&bounds) = self.known.get(&(param, None)) {
            return bounds;
        }
        let (kernel, (block, index)) = (self.analyses.kernel, self.params[&param]);
        let all = self.all(kernel.ty(param));
        // Bounds that depend on themselves are worked out knowing nothing of themselves.
        self.known.insert((param, None), all);
        let (mut bounds, mut rounds) = (self.tape.constant(Interval::EMPTY), Vec::new());
        for &from in self.analyses.cfg.predecessors(block) {
            for (side, edge) in
                kernel[from].terminator.edges().iter().enumerate().filter(|(_, edge)| edge.target == block)
            {
                if self.analyses.cfg.is_back_edge(from, block) {
                    rounds.push((from, side, edge.args[index]));
                } else {
                    let passed = self.of(edge.args[index], from);
                    let passed = self.along(passed, edge.args[index], from, side);
                    bounds = self.tape.add(Step::Hull([bounds, passed]));
                }
            }
        }
        bounds = match rounds[..] {
            [] => bounds,
            [(latch, side, next)] if let Some(Induction { op, step, .. }) = self.induction(block, param) => {
                let [before, after] = [param, next].map(|value| {
                    let guarded = self.guarded(all, value, latch);
                    self.along(guarded, value, latch, side)
                });
                let step = self.of(step, latch);
                self.tape.add(Step::Iterate(op, [bounds, step, before, after], kernel.ty(param)))
            }
            _ => all,
        };
        self.known.insert((param, None), bounds);
        bounds
    }

    fn induction(&self, header: Block, param: Value) -> Option<Induction> {
        let inductions = &self.analyses.inductions()[self.analyses.loops().innermost(header)?];
        inductions.all.iter().find(|induction| induction.param == param).copied()
    }
}

/// What follows for integers from a condition's value: each is a value, a relation, whether the value is on the right
/// of it, and the other side.
fn relations(kernel: &Kernel, condition: Value, holds: bool) -> Vec<(Value, Predicate, bool, Value)> {
    use Predicate::*;
    const MAX_TERMS: usize = 32;
    let (mut found, mut pending) = (Vec::new(), vec![(condition, holds)]);
    for _ in 0..MAX_TERMS {
        let Some((condition, holds)) = pending.pop() else { break };
        match (&kernel[condition].op, holds) {
            (&Op::Binary(BinaryOp::And, a, b), true) | (&Op::Binary(BinaryOp::Or, a, b), false) => {
                pending.extend([(a, holds), (b, holds)]);
            }
            (&Op::Unary(UnaryOp::Not, inner), _) => pending.push((inner, !holds)),
            (&Op::Compare(predicate, a, b), _) if kernel.ty(a).is_int() => {
                let (predicate, a, b) = match predicate {
                    _ if holds => (predicate, a, b),
                    Eq => (Ne, a, b),
                    Ne => (Eq, a, b),
                    SLt => (SLe, b, a),
                    SLe => (SLt, b, a),
                    ULt => (ULe, b, a),
                    _ => (ULt, b, a),
                };
                let sides = [(a, predicate, false, b), (b, predicate, true, a)];
                found.extend(sides.into_iter().filter(|side| {
                    !kernel[side.0].op.is_leaf() || matches!(kernel[side.0].op, Op::Index(_) | Op::Builtin(..))
                }));
            }
            _ => {}
        }
    }
    found
}
