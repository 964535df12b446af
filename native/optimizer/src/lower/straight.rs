//! Code that has no loops, as one list of steps. A branch becomes a condition on each step, and a join a selection.
//! Several copies of such a list can be written step by step, so that their loads are under way together.

use rustc_hash::FxHashMap;
use zonda_ir::analysis::Analyses;
use zonda_ir::{BinaryOp, Block, Builder, Copier, Kernel, Op, Terminator, Type, UnaryOp, Value};

/// Longer code is not worth copying.
const MAX_STEPS: usize = 400;

#[derive(Clone, Copy)]
pub enum Step {
    /// It is wanted only where the guard holds.
    Inst { inst: Value, guard: Value },
    /// The code throws unless this holds.
    Check(Value),
}

pub struct Straight {
    pub steps: Vec<Step>,
    /// What the block after them is given.
    pub results: Vec<Value>,
    /// What stands for each value of the blocks.
    pub copies: Copier,
}

impl Straight {
    /// `kernel` is a copy of the one that `analyses` has, and gets the steps, in a block that nothing reaches. The blocks
    /// are in order, and lead only to each other, to `end` and to throws. The first takes its `inside` edge, if one is given.
    pub fn of(
        (analyses, kernel): (&Analyses, &mut Kernel),
        blocks: &[Block],
        (inside, end): (Option<usize>, Block),
        mut copies: Copier,
    ) -> Option<Straight> {
        let (original, scratch) = (analyses.kernel, kernel.add_block());
        let (mut ir, mut steps) = (Builder::new(kernel, scratch), Vec::new());
        let (mut guards, mut arrivals) =
            (FxHashMap::default(), FxHashMap::<Block, Vec<(Value, Vec<Value>)>>::default());
        let (always, mut listed) = (ir.bool(true), 0);
        let mut list = |ir: &Builder, steps: &mut Vec<Step>, guard: Value| {
            let new = &ir.kernel[scratch].insts[std::mem::replace(&mut listed, ir.kernel[scratch].insts.len())..];
            steps.extend(new.iter().map(|&inst| Step::Inst { inst, guard }));
        };
        for (place, &block) in blocks.iter().enumerate() {
            let mut guard = always;
            if place > 0 {
                let arrived = arrivals.remove(&block)?;
                let parent = analyses.dominators().parent(block).filter(|&it| analyses.joins().of(it) == Some(block));
                guard = parent.and_then(|parent| guards.get(&parent).copied()).unwrap_or_else(|| {
                    arrived.iter().fold(ir.bool(false), |any, way| ir.binary(BinaryOp::Or, any, way.0))
                });
                copies.values.extend(original[block].params.iter().copied().zip(join(&mut ir, arrived)));
                list(&ir, &mut steps, always);
            }
            guards.insert(block, guard);
            original[block].insts.iter().for_each(|&inst| _ = copies.inst(&mut ir, inst));
            list(&ir, &mut steps, guard);

            let (mut ways, mut check) = (Vec::new(), None);
            match (copies.terminator(&original[block].terminator), inside.filter(|_| place == 0)) {
                (Terminator::Jump(edge), _) => ways.push((guard, edge)),
                (Terminator::Branch(_, edges), Some(side)) => ways.push((guard, edges[side].clone())),
                (Terminator::Branch(test, edges), None) => {
                    let holds = [test, ir.unary(UnaryOp::Not, test)];
                    if let Some(failing) = analyses.failing_side(block) {
                        let skipped = ir.unary(UnaryOp::Not, guard);
                        check = Some(ir.binary(BinaryOp::Or, skipped, holds[1 - failing]));
                        ways.push((guard, edges[1 - failing].clone()));
                    } else {
                        ways.extend(holds.map(|holds| ir.binary(BinaryOp::And, guard, holds)).into_iter().zip(edges));
                    }
                }
                _ => return None,
            }
            list(&ir, &mut steps, always);
            steps.extend(check.map(Step::Check));
            for (condition, edge) in ways {
                if edge.target != end && !blocks[place + 1..].contains(&edge.target) || steps.len() > MAX_STEPS {
                    return None;
                }
                arrivals.entry(edge.target).or_default().push((condition, edge.args));
            }
        }
        let results = join(&mut ir, arrivals.remove(&end)?);
        list(&ir, &mut steps, always);
        Some(Straight { steps, results, copies })
    }
}

/// The arguments of whichever way is taken.
fn join(ir: &mut Builder, ways: Vec<(Value, Vec<Value>)>) -> Vec<Value> {
    let argument = |place: usize| {
        // The value that most ways bring needs no condition.
        let values = || ways.iter().map(|way| way.1[place]);
        let usual =
            values().max_by_key(|&value| values().filter(|&other| other == value).count()).unwrap_or(ways[0].1[place]);
        ways.iter()
            .filter(|way| way.1[place] != usual)
            .fold(usual, |others, way| ir.select(way.0, way.1[place], others))
    };
    (0..ways[0].1.len()).map(argument).collect()
}

impl Step {
    /// The instruction, or the condition that is checked.
    pub fn value(self) -> Value {
        let (Step::Inst { inst: value, .. } | Step::Check(value)) = self;
        value
    }

    /// What must be known before it runs.
    pub fn inputs(self, kernel: &Kernel) -> impl Iterator<Item = Value> + use<> {
        let (operands, guard) = match self {
            Step::Inst { inst, guard } => {
                (kernel[inst].op.operands(), Some(guard).filter(|_| !kernel[inst].op.is_cheap()))
            }
            Step::Check(condition) => (Default::default(), Some(condition)),
        };
        operands.into_iter().chain(guard)
    }

    pub fn is_pure(self, kernel: &Kernel) -> bool {
        matches!(self, Step::Inst { inst, .. } if kernel[inst].op.is_pure())
    }

    pub fn is_load(self, kernel: &Kernel) -> bool {
        matches!(self, Step::Inst { inst, .. } if matches!(kernel[inst].op, Op::Load { volatile: false, .. }))
    }

    pub fn is_store(self, kernel: &Kernel) -> bool {
        matches!(self, Step::Inst { inst, .. } if matches!(kernel[inst].op, Op::Store { volatile: false, .. }))
    }
}

/// One copy of some steps, as it is being written.
#[derive(Clone)]
pub struct Run {
    pub copier: Copier,
    /// Whether it is wanted, and has passed its checks so far. If not, it touches no memory.
    pub alive: Value,
}

impl Run {
    pub fn new(ir: &mut Builder, copier: Copier) -> Run {
        Run { copier, alive: ir.bool(true) }
    }

    pub fn value(&self, value: Value) -> Value {
        self.copier.value(value)
    }

    pub fn set(&mut self, value: Value, copy: Value) {
        self.copier.values.insert(value, copy);
    }

    pub fn write(&mut self, ir: &mut Builder, step: Step) {
        let Step::Inst { inst, guard } = step else {
            self.alive = ir.binary(BinaryOp::And, self.alive, self.value(step.value()));
            return;
        };
        if ir.kernel[inst].op.is_cheap() {
            self.copier.inst(ir, inst);
            return;
        }
        let wanted = ir.binary(BinaryOp::And, self.alive, self.value(guard));
        let copy = only_if(ir, wanted, ir.ty(inst), |ir| self.copier.inst(ir, inst));
        self.set(inst, copy);
    }
}

/// Gives the value that `build` makes where a condition holds, and zero elsewhere.
pub fn only_if(ir: &mut Builder, condition: Value, ty: Type, build: impl FnOnce(&mut Builder) -> Value) -> Value {
    if ir.kernel.as_const(condition) == Some(1) {
        return build(ir);
    }
    let zero = Vec::from_iter((ty != Type::Void).then(|| ir.kernel.constant(ty, 0)));
    let values = ir.if_then(condition, &zero, |ir| Vec::from_iter(Some(build(ir)).filter(|_| ty != Type::Void)));
    values.first().copied().unwrap_or(condition)
}
