//! Walks a method's blocks, and follows its branches.

use zonda_ir::{BinaryOp, Block, Predicate, Terminator, Value};
use zonda_kernel::Cause;

use super::join::{Exit, Join};
use super::value::{Java, ObjectId, State};
use super::{Result, Stop, Translator};
use crate::class::code::{Against, Code, Instruction, Relation};
use crate::class::flow::BasicBlock;

/// One inlined run of a method.
pub struct Walk<'c> {
    pub code: &'c Code,
    /// For each block, the paths that wait to go into it. The last is for those that have returned.
    pub waiting: Vec<Vec<Exit>>,
}

/// A point that translation can go back to. What was made since is left where nothing reaches it.
pub struct Checkpoint {
    block: Block,
    instructions: usize,
    waiting: Vec<usize>,
    caught: usize,
    demands: usize,
}

/// Stops the path quietly where it is unreachable.
pub fn end_of_path<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(Stop::Unreachable) => Ok(None),
        Err(stop) => Err(stop),
    }
}

impl Translator<'_, '_> {
    /// Runs a method whose arguments are in the local variables, and gives its result.
    pub(crate) fn run_method(&mut self, code: &Code) -> Result<Java> {
        let mut walk = Walk { code, waiting: vec![Vec::new(); code.flow.blocks.len() + 1] };
        self.go_to(&mut walk, 0);
        self.run_blocks(&mut walk, &code.flow.body)?;
        self.meet(walk.waiting.pop().unwrap_or_default(), self.floor())?;
        Ok(self.state.stack.pop().unwrap_or_default())
    }

    pub(crate) fn run_blocks(&mut self, walk: &mut Walk, blocks: &[usize]) -> Result<()> {
        for &block in blocks {
            if end_of_path(self.meet(std::mem::take(&mut walk.waiting[block]), self.floor()))?.is_some() {
                match &walk.code.flow.blocks[block].cycle {
                    Some(cycle) => self.run_loop(walk, block, cycle)?,
                    None => self.run_block(walk, block)?,
                }
            }
        }
        Ok(())
    }

    /// Goes on from where these paths meet.
    pub(crate) fn meet(&mut self, mut exits: Vec<Exit>, floor: ObjectId) -> Result<()> {
        if exits.len() <= 1 {
            self.resume(exits.pop().ok_or(Stop::Unreachable)?);
            return Ok(());
        }
        let kernel = &mut self.function.kernel;
        let mut join = Join::new(kernel, exits.remove(0), floor);
        for exit in exits {
            join.add(kernel, &mut self.next_object, exit, false);
        }
        join.connect(kernel);
        self.resume(Exit { block: join.block, state: join.state });
        Ok(())
    }

    pub(crate) fn resume(&mut self, exit: Exit) {
        (self.block, self.state) = (exit.block, exit.state);
    }

    pub(crate) fn leave(&mut self) -> Exit {
        Exit { block: self.block, state: std::mem::take(&mut self.state) }
    }

    pub(crate) fn checkpoint(&self, walk: &Walk) -> Checkpoint {
        let instructions = self.kernel()[self.block].insts.len();
        let waiting = walk.waiting.iter().map(Vec::len).collect();
        Checkpoint { block: self.block, instructions, waiting, caught: self.caught.len(), demands: self.demands.len() }
    }

    pub(crate) fn roll_back(&mut self, walk: &mut Walk, to: &Checkpoint) {
        self.truncate(to.block, to.instructions);
        self.caught.truncate(to.caught);
        self.demands.truncate(to.demands);
        walk.waiting.iter_mut().zip(&to.waiting).for_each(|(exits, &length)| exits.truncate(length));
    }

    /// Goes on from where a block had this many instructions.
    pub(crate) fn truncate(&mut self, block: Block, instructions: usize) {
        self.block = block;
        self.function.kernel[block].insts.truncate(instructions);
        self.function.kernel[block].terminator = Terminator::Return;
    }

    pub(crate) fn run_block(&mut self, walk: &mut Walk, block: usize) -> Result<()> {
        let code = walk.code;
        let ending = code.flow.blocks[block].ending.as_ref().filter(|ending| self.is_doomed(ending));
        let checkpoint = ending.map(|_| (self.checkpoint(walk), self.state.objects.clone()));
        let outcome = match (self.run_instructions(walk, block), ending.zip(checkpoint)) {
            // The rare path to a throw does not keep the whole kernel from running.
            (Err(Stop::Refused(refusal)), Some((ending, (checkpoint, objects))))
                if refusal.cause != Cause::Bug && self.may_leave_out() =>
            {
                self.roll_back(walk, &checkpoint);
                self.state.objects = objects;
                self.arrive(ending.at, code.lines[ending.at])?;
                let class = self.find_class(&ending.class)?;
                self.throw_bare(class, &refusal)
            }
            (result, _) => result,
        };
        self.take_caught(walk);
        end_of_path(outcome).map(drop)
    }

    fn run_instructions(&mut self, walk: &mut Walk, block: usize) -> Result<()> {
        let code = walk.code;
        let BasicBlock { ref instructions, ref handlers, must_throw, last_call, .. } = code.flow.blocks[block];
        self.frames.last_mut().into_iter().for_each(|frame| frame.must_throw = must_throw);
        for at in instructions.clone() {
            self.arrive(at, code.lines[at])?;
            if let Some(frame) = self.frames.last_mut().filter(|_| !handlers.is_empty()) {
                frame.locals.clone_from(&self.state.locals);
            }
            // Calls are kept apart from the rest, whose large stack frame they would otherwise hold at each depth.
            match &code.instructions[at] {
                Instruction::Invoke(invocation, member) if self.must_throw() => {
                    let thrown = last_call == Some(at) && code.instructions[instructions.end - 1] == Instruction::Throw;
                    self.invoke_before_throw(walk, *invocation, member, thrown)?;
                }
                Instruction::Invoke(invocation, member) => {
                    let as_float = self.substitute_for_float(*invocation, member, code.instructions.get(at + 1))?;
                    self.invoke(*invocation, as_float.as_ref().unwrap_or(member))?;
                }
                Instruction::If(relation, against, target) => self.branch(walk, *relation, *against, *target)?,
                Instruction::Goto(target) => return self.jump(walk, *target),
                Instruction::Switch(cases, default) => return self.switch(walk, cases, *default),
                Instruction::Return { value } => return self.finish(walk, *value),
                _ => self.execute(code, at)?,
            }
        }
        self.go_to(walk, block + 1);
        Ok(())
    }

    fn go_to(&mut self, walk: &mut Walk, block: usize) {
        let exit = self.leave();
        walk.wait(block, exit);
    }

    fn jump(&mut self, walk: &mut Walk, target: usize) -> Result<()> {
        self.go_to(walk, walk.code.flow.block_at(target));
        Ok(())
    }

    fn finish(&mut self, walk: &mut Walk, value: bool) -> Result<()> {
        let stack = if value { vec![self.pop()?] } else { Vec::new() };
        let Exit { block, state } = self.leave();
        let state = State { locals: Vec::new(), stack, objects: state.objects };
        walk.waiting[walk.code.flow.blocks.len()].push(Exit { block, state });
        Ok(())
    }

    /// Gives a block that is run where `condition` holds, and goes on in one that is run where it does not.
    pub(crate) fn split(&mut self, condition: Value) -> Block {
        let mut ir = self.ir();
        let taken = ir.split(condition);
        self.block = ir.block;
        taken
    }

    fn jump_if(&mut self, walk: &mut Walk, condition: Value, target: usize) -> Result<()> {
        match self.known(condition) {
            Some(0) => {}
            Some(_) => return self.jump(walk, target).and(Err(Stop::Unreachable)),
            None => {
                let exit = Exit { block: self.split(condition), state: self.state.clone() };
                walk.wait(walk.code.flow.block_at(target), exit);
            }
        }
        Ok(())
    }

    fn branch(&mut self, walk: &mut Walk, relation: Relation, against: Against, target: usize) -> Result<()> {
        let top = self.pop()?;
        let condition = match (against, top) {
            (Against::Zero, Java::Number(value)) => self.relate_to_zero(relation, value),
            (Against::Other, Java::Number(b)) => {
                let a = self.pop()?.number()?;
                self.relate(relation, a, b, 0)
            }
            (_, top) => {
                let equal = match against {
                    Against::Zero => {
                        self.refuse_unknown_null(&top.reference()?)?;
                        self.is_null(&top.reference()?)
                    }
                    Against::Other => {
                        let other = self.pop()?.reference()?;
                        self.is_same(&other, &top.reference()?)?
                    }
                };
                if relation == Relation::Equal { equal } else { self.not(equal) }
            }
        };
        self.jump_if(walk, condition, target)
    }

    fn switch(&mut self, walk: &mut Walk, cases: &[(i32, usize)], default: usize) -> Result<()> {
        let key = self.pop()?.number()?;
        let mut cases: Vec<_> = cases.iter().filter(|case| case.1 != default).collect();
        cases.sort_by_key(|case| case.1);
        for shared in cases.chunk_by(|a, b| a.1 == b.1) {
            let mut condition = self.bool(false);
            for case in shared {
                let equal = self.ir().compare_imm(Predicate::Eq, key, case.0.into());
                condition = self.ir().binary(BinaryOp::Or, condition, equal);
            }
            self.jump_if(walk, condition, shared[0].1)?;
        }
        self.jump(walk, default)
    }

    /// Runs `arm` for the one of `options` whose condition holds, and gives what that gave.
    pub(crate) fn fork<T>(
        &mut self,
        mut options: Vec<(Value, T)>,
        arm: &mut dyn FnMut(&mut Self, T) -> Result<Java>,
    ) -> Result<Java> {
        self.prune(&mut options);
        if options.len() <= 1 {
            return arm(self, options.pop().ok_or(Stop::Unreachable)?.1);
        }
        self.function.fork_sites.push(self.location);
        let (locals, stack) = (std::mem::take(&mut self.state.locals), std::mem::take(&mut self.state.stack));
        let (before, floor, last) = (self.state.clone(), self.next_object, options.len() - 1);
        let mut exits = Vec::new();
        for (index, (condition, option)) in options.into_iter().enumerate() {
            let block = if index == last { self.block } else { self.split(condition) };
            let rest = self.block;
            self.resume(Exit { block, state: before.clone() });
            if let Some(result) = end_of_path(arm(self, option))? {
                self.state.stack = vec![result];
                exits.push(self.leave());
            }
            self.block = rest;
        }
        self.meet(exits, floor)?;
        let result = self.pop()?;
        (self.state.locals, self.state.stack) = (locals, stack);
        Ok(result)
    }

    /// The first of `options` whose condition holds. One of them does.
    pub(crate) fn choose(&mut self, mut options: Vec<(Value, Java)>) -> Result<Java> {
        self.prune(&mut options);
        if let Some((&(_, Java::Number(mut chosen)), others)) = options.split_last() {
            for (condition, value) in others.iter().rev() {
                chosen = self.ir().select(*condition, value.number()?, chosen);
            }
            return Ok(chosen.into());
        }
        let objects = std::mem::take(&mut self.state.objects);
        let chosen = self.fork(options, &mut |_, value| Ok(value));
        self.state.objects = objects;
        chosen
    }

    fn prune<T>(&self, options: &mut Vec<(Value, T)>) {
        options.retain(|option| self.known(option.0) != Some(0));
        if let Some(certain) = options.iter().position(|option| self.known(option.0).is_some()) {
            options.truncate(certain + 1);
        }
    }
}

impl Walk<'_> {
    pub(super) fn wait(&mut self, block: usize, mut exit: Exit) {
        let live = &self.code.flow.blocks[block].live;
        let dead = exit.state.locals.iter_mut().enumerate().filter(|&(slot, _)| !live.contains(slot));
        dead.for_each(|(_, value)| *value = Java::Nothing);
        self.waiting[block].push(exit);
    }
}
