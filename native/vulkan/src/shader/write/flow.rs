//! Choices and loops.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{LoopControl, Op as Spv, SelectionControl, Word};
use zonda_ir::{self as ir, Type, Value};
use zonda_spirv::sections::ids;

use super::{Block, Writer};
use crate::shader::structure::Step;

impl Writer<'_> {
    pub(super) fn body(&mut self, steps: &[Step]) {
        let [prologue, first] = [(); 2].map(|()| self.out.id());
        let word = self.ty(Type::I32);
        self.next = self.variable(word);
        self.start(prologue);
        self.jump(first);
        self.start(first);
        let entry = self.word(ir::Kernel::ENTRY.0);
        self.perform(Spv::Store, ids(&[self.next, entry]));
        self.steps(steps, 0);
        self.end(Spv::Return, vec![]);
    }

    fn start(&mut self, label: Word) {
        self.current = self.blocks.len();
        self.blocks.push(Block { label, body: Vec::new(), ending: Vec::new() });
    }

    fn end(&mut self, op: Spv, operands: Vec<Operand>) {
        self.blocks[self.current].ending.push(Instruction::new(op, None, None, operands));
    }

    /// Unless the block has ended with a break.
    fn jump(&mut self, label: Word) {
        if self.blocks[self.current].ending.is_empty() {
            self.end(Spv::Branch, ids(&[label]));
        }
    }

    /// `exit` is where a break leads.
    fn steps(&mut self, steps: &[Step], exit: Word) {
        let kernel = self.kernel;
        for step in steps {
            match *step {
                Step::Run(block) => {
                    for &parameter in &kernel[block].params {
                        let variable = self.parameter(parameter);
                        let id = self.emit(Spv::Load, kernel.ty(parameter), &[variable]);
                        self.define(parameter, id);
                    }
                    kernel[block].insts.iter().for_each(|&inst| self.inst(inst));
                }
                Step::Follow(block, side) => {
                    let edge = &kernel[block].terminator.edges()[side];
                    for (&parameter, &argument) in kernel[edge.target].params.iter().zip(&edge.args) {
                        let operands = [self.parameter(parameter), self.get(argument)];
                        self.perform(Spv::Store, ids(&operands));
                    }
                    let target = self.word(edge.target.0);
                    self.perform(Spv::Store, ids(&[self.next, target]));
                }
                Step::Branch(block, [ref then, ref otherwise]) => {
                    let terminator = &kernel[block].terminator;
                    let condition = self.get(terminator.own_operands()[0]);
                    self.choice(condition, terminator.edges().iter().any(|edge| edge.rare), [then, otherwise], exit);
                }
                Step::When(ref blocks, ref then) => {
                    let condition = self.is_next(blocks);
                    self.choice(condition, false, [then, &[]], exit);
                }
                Step::BreakUnless(ref blocks) => {
                    let condition = self.is_next(blocks);
                    self.choice(condition, false, [&[], &[Step::Break]], exit);
                }
                Step::Break => self.jump(exit),
                Step::Loop(ref entries, ref body) => self.repeat(entries, body),
            }
        }
    }

    fn parameter(&mut self, parameter: Value) -> Word {
        let variable = self.parameters.get(&parameter).copied().unwrap_or_else(|| self.variable_for(parameter));
        self.parameters.insert(parameter, variable);
        variable
    }

    fn is_next(&mut self, blocks: &[ir::Block]) -> Word {
        let next = self.emit(Spv::Load, Type::I32, &[self.next]);
        let tests = Vec::from_iter(blocks.iter().map(|block| {
            let number = self.word(block.0);
            self.emit(Spv::IEqual, Type::Bool, &[next, number])
        }));
        let any = tests.into_iter().reduce(|any, test| self.emit(Spv::LogicalOr, Type::Bool, &[any, test]));
        any.unwrap_or_else(|| self.constant(Type::Bool, 0))
    }

    fn choice(&mut self, condition: Word, is_lopsided: bool, arms: [&[Step]; 2], exit: Word) {
        let merge = self.out.id();
        let labels = arms.map(|arm| if arm.is_empty() { merge } else { self.out.id() });
        let control = if is_lopsided { SelectionControl::DONT_FLATTEN } else { SelectionControl::NONE };
        self.end(Spv::SelectionMerge, vec![Operand::IdRef(merge), control.into()]);
        self.end(Spv::BranchConditional, ids(&[condition, labels[0], labels[1]]));
        for (arm, label) in arms.into_iter().zip(labels).filter(|(arm, _)| !arm.is_empty()) {
            self.inner(label, arm, exit, merge);
        }
        self.start(merge);
    }

    fn repeat(&mut self, entries: &[ir::Block], body: &[Step]) {
        let [header, first, again, exit] = [(); 4].map(|()| self.out.id());
        self.jump(header);
        self.start(header);
        self.end(Spv::LoopMerge, vec![Operand::IdRef(exit), Operand::IdRef(again), LoopControl::NONE.into()]);
        self.end(Spv::Branch, ids(&[first]));
        if self.target.old_software {
            // Such a driver also overwrites what a work-item loaded in its last turn while its neighbours go on. Only
            // what is carried from turn to turn is safe, so every break goes round and leaves at the top.
            let rest = self.out.id();
            self.start(first);
            let stays = self.is_next(entries);
            self.choice(stays, false, [&[], &[Step::Break]], exit);
            self.jump(rest);
            self.inner(rest, body, again, again);
        } else {
            self.inner(first, body, exit, again);
        }
        self.start(again);
        self.jump(header);
        self.start(exit);
    }

    /// Steps whose values are not seen after them.
    fn inner(&mut self, label: Word, steps: &[Step], exit: Word, after: Word) {
        let outer = std::mem::replace(&mut self.scope, self.is_open.len());
        self.is_open.push(true);
        self.start(label);
        self.steps(steps, exit);
        self.jump(after);
        self.is_open[self.scope] = false;
        self.scope = outer;
    }
}
