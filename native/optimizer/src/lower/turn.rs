//! A loop that counts up by one, as a function from the number of a turn and what that is given to what it hands on.

use rustc_hash::FxHashSet;
use zonda_ir::analysis::{Analyses, Counted};
use zonda_ir::{BinaryOp, Block, Builder, Copier, Kernel, Predicate, Terminator, Value};

use super::straight::{Run, Step, Straight};

pub struct Counting {
    pub header: Block,
    pub counted: Counted,
    pub params: Vec<Value>,
    /// For each parameter: what every turn adds to it, if that is all that happens to it. The others are *carried*.
    pub steps: Vec<Option<Value>>,
}

impl Counting {
    /// `outer` says what stands for the values from before the loop.
    pub fn of(analyses: &Analyses, index: usize, outer: &Copier) -> Option<Counting> {
        let (kernel, cycle, inductions) =
            (analyses.kernel, &analyses.loops().all[index], &analyses.inductions()[index]);
        let counted = inductions.counted.filter(|it| kernel.as_const(it.counter.step) == Some(1))?;
        let step = |&param: &Value| {
            let induction = inductions.all.iter().find(|it| it.param == param && it.op == BinaryOp::Add)?;
            cycle.values(kernel).all(|value| value != induction.step).then(|| outer.value(induction.step))
        };
        let (header, params) = (cycle.header, kernel[cycle.header].params.clone());
        // The header runs once more than the rest does.
        kernel[header].insts.iter().all(|&inst| !kernel[inst].op.has_effect()).then(|| Counting {
            header,
            counted: Counted { end: outer.value(counted.end), ..counted },
            steps: params.iter().map(step).collect(),
            params,
        })
    }

    /// The places of the carried parameters.
    pub fn carried(&self) -> impl Iterator<Item = usize> {
        (0..self.params.len()).filter(|&place| self.steps[place].is_none())
    }

    /// What the number of turns follows from.
    pub fn limits(&self, initial: &[Value]) -> [Value; 2] {
        [initial[self.counted.counter.place], self.counted.end]
    }

    /// How many turns there are, as an unsigned number.
    pub fn count(&self, ir: &mut Builder, outer: &Copier, initial: &[Value]) -> Value {
        let (start, end) = (initial[self.counted.counter.place], outer.value(self.counted.end));
        let (runs, span) = (ir.compare(self.counted.predicate, start, end), ir.binary(BinaryOp::Sub, end, start));
        let span = ir.binary_imm(BinaryOp::Add, span, (self.counted.predicate == Predicate::SLe).into());
        let none = ir.int(ir.ty(span), 0);
        ir.select(runs, span, none)
    }

    /// The parameters after this many turns, with the carried ones left as they were at first.
    pub fn after(&self, ir: &mut Builder, outer: &Copier, initial: &[Value], turns: Value) -> Vec<Value> {
        let advance = |(&first, step): (&Value, &Option<Value>)| {
            let Some(step) = *step else { return first };
            let turns = ir.resize(turns, ir.ty(first), false);
            let added = ir.binary(BinaryOp::Mul, turns, outer.value(step));
            ir.binary(BinaryOp::Add, first, added)
        };
        initial.iter().zip(&self.steps).map(advance).collect()
    }

    /// What copies the code of the turn that has this number.
    pub fn at(&self, ir: &mut Builder, outer: &Copier, initial: &[Value], turn: Value) -> Copier {
        let mut copier = outer.clone();
        copier.values.extend(self.params.iter().copied().zip(self.after(ir, outer, initial, turn)));
        copier
    }

    /// The parameters once all turns are done, given the carried ones.
    pub fn ended(&self, ir: &mut Builder, outer: &Copier, initial: &[Value], carried: &[Value]) -> Vec<Value> {
        let count = self.count(ir, outer, initial);
        let mut all = self.after(ir, outer, initial, count);
        self.carried().zip(carried).for_each(|(place, &value)| all[place] = value);
        all
    }

    /// Sends the edges that enter the loop to a new block. Gives that, and its parameters.
    pub fn intercept(&self, kernel: &mut Kernel, inside: &[Block]) -> (Block, Vec<Value>) {
        let (block, initial) = Builder::new(kernel, self.header).block_taking(&self.params);
        for from in kernel.block_ids().filter(|from| !inside.contains(from)) {
            let edges = kernel[from].terminator.edges_mut().iter_mut();
            edges.filter(|edge| edge.target == self.header).for_each(|edge| edge.target = block);
        }
        (block, initial)
    }

    /// Settles the test of the header, or of a copy of it.
    pub fn settle(&self, kernel: &mut Kernel, header: Block, goes_on: bool) {
        let side = if goes_on { self.counted.inside } else { 1 - self.counted.inside };
        kernel[header].terminator = Terminator::Jump(kernel[header].terminator.edges()[side].clone());
    }
}

/// Of a loop that has none inside it.
pub struct Turn {
    pub counting: Counting,
    pub steps: Vec<Step>,
    /// Each carried parameter, with what it becomes.
    pub carried: Vec<[Value; 2]>,
    /// The values that depend on those.
    pub serial: FxHashSet<Value>,
    /// The step that stands for each of the loop's instructions.
    pub copies: Copier,
}

impl Turn {
    /// As for [`Straight::of`].
    pub fn of((analyses, kernel): (&Analyses, &mut Kernel), index: usize, outer: &Copier) -> Option<Turn> {
        let (cycle, counting) = (&analyses.loops().all[index], Counting::of(analyses, index, outer)?);
        let ends = (Some(counting.counted.inside), cycle.header);
        let Straight { steps, results, copies } = Straight::of((analyses, kernel), &cycle.blocks, ends, outer.clone())?;
        let carried = Vec::from_iter(counting.carried().map(|place| [counting.params[place], results[place]]));
        let serial = dependents(kernel, &steps, carried.iter().map(|pair| pair[0]));
        Some(Turn { counting, steps, carried, serial, copies })
    }

    pub fn is_serial(&self, step: Step) -> bool {
        self.serial.contains(&step.value())
    }

    /// Writes some of its steps, with the carried values at the start of `state`, and gives what those become.
    pub fn take(&self, ir: &mut Builder, run: &mut Run, steps: &[Step], state: &[Value]) -> Vec<Value> {
        self.take_by(run, state, |run| steps.iter().for_each(|&step| run.write(ir, step)))
    }

    /// The same, for steps that `write` writes.
    pub fn take_by(&self, run: &mut Run, state: &[Value], write: impl FnOnce(&mut Run)) -> Vec<Value> {
        self.carried.iter().zip(state).for_each(|(pair, &value)| run.set(pair[0], value));
        write(run);
        self.carried.iter().map(|pair| run.value(pair[1])).collect()
    }

    /// The carried ones among the header's arguments.
    pub fn state(&self, arguments: &[Value]) -> Vec<Value> {
        self.counting.carried().map(|place| arguments[place]).collect()
    }
}

/// Some values, and the instructions among the steps that depend on them.
pub fn dependents(kernel: &Kernel, steps: &[Step], sources: impl IntoIterator<Item = Value>) -> FxHashSet<Value> {
    let mut found = FxHashSet::from_iter(sources);
    for &step in steps {
        if step.inputs(kernel).any(|input| found.contains(&input)) {
            found.insert(step.value());
        }
    }
    found
}

/// The steps that lead to some values, but for those that `is_given` and what only they need.
pub fn leading_to(kernel: &Kernel, steps: &[Step], wanted: &[Value], is_given: impl Fn(Value) -> bool) -> Vec<Step> {
    let (mut wanted, mut found) = (FxHashSet::from_iter(wanted.iter().copied()), Vec::new());
    for &step in steps.iter().rev().filter(|step| matches!(step, Step::Inst { .. })) {
        if wanted.contains(&step.value()) && !is_given(step.value()) {
            wanted.extend(step.inputs(kernel));
            found.push(step);
        }
    }
    found.reverse();
    found
}

/// The loop's blocks and the throws that it leaves for, in order; unless it has another way out than its header.
pub fn with_throws(analyses: &Analyses, index: usize) -> Option<Vec<Block>> {
    let (cfg, mut blocks, mut next) = (&analyses.cfg, analyses.loops().all[index].blocks.clone(), 1);
    while let Some(&block) = blocks.get(next) {
        for &successor in cfg.successors(block) {
            if !blocks.contains(&successor) {
                blocks.push(Some(successor).filter(|&successor| analyses.must_throw(successor))?);
            }
        }
        next += 1;
    }
    blocks.sort_by_key(|&block| cfg.position(block));
    Some(blocks)
}

/// The indices of the loops that have none inside them.
pub fn innermost<'a>(analyses: &'a Analyses) -> impl Iterator<Item = usize> + 'a {
    let loops = analyses.loops();
    (0..loops.all.len()).filter(|&index| loops.is_innermost(index))
}

/// Runs `turn` for each number from `first` up to an unsigned `end`, over some state, and gives the last state.
pub fn repeat(
    ir: &mut Builder,
    [first, end]: [Value; 2],
    state: &[Value],
    turn: impl FnOnce(&mut Builder, Value, &[Value]) -> Vec<Value>,
) -> Vec<Value> {
    let has_more = |ir: &mut Builder, all: &[Value]| ir.compare(Predicate::ULt, all[0], end);
    let mut all = ir.loop_while(&[&[first], state].concat(), has_more, |ir, all| {
        let mut next = turn(ir, all[0], &all[1..]);
        next.insert(0, ir.binary_imm(BinaryOp::Add, all[0], 1));
        next
    });
    all.split_off(1)
}
