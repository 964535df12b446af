//! A method's basic blocks, loops and live variables.

use std::ops::Range;

use fixedbitset::FixedBitSet;

use super::code::{Handler, Instruction};
use super::{Invocation, Name, malformed};
use crate::CompileError;

pub struct Flow {
    pub blocks: Vec<BasicBlock>,
    /// The blocks in no loop, and the headers of the outermost loops, each before its successors.
    pub body: Vec<usize>,
}

pub struct BasicBlock {
    pub instructions: Range<usize>,
    pub successors: Vec<usize>,
    /// The first blocks of the handlers that cover it.
    pub handlers: Vec<usize>,
    may_throw: bool,
    /// Of a handler's first block: whether the exception is never looked at.
    pub ignores_exception: bool,
    /// The local variables that may be read before they are next written.
    pub live: FixedBitSet,
    /// The loop that this block is the header of.
    pub cycle: Option<Cycle>,
    /// Whether every path from it ends in a `throw`, with no loop and no other handlers on the way.
    pub must_throw: bool,
    /// The call whose result it throws or returns.
    pub last_call: Option<usize>,
    pub ending: Option<Ending>,
}

pub struct Cycle {
    /// As [`Flow::body`], without the header.
    pub body: Vec<usize>,
    pub blocks: FixedBitSet,
    /// The local variables that the loop writes.
    pub assigned: FixedBitSet,
}

/// Every path from a block ends by making an object of this class, and throwing or returning it at once.
#[derive(Clone, PartialEq)]
pub struct Ending {
    pub class: Name,
    pub thrown: bool,
    /// The constructor's call.
    pub at: usize,
}

impl BasicBlock {
    /// Its successors, and the blocks that an exception in it may lead to.
    fn next(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.successors.iter().chain(self.handlers.iter().filter(|_| self.may_throw)).copied()
    }
}

impl Flow {
    pub fn new(code: &[Instruction], handlers: &[Handler], locals: usize) -> Result<Flow, CompileError> {
        let mut flow = Flow { blocks: split(code, handlers, locals)?, body: Vec::new() };
        let order = flow.reverse_post_order();
        flow.find_live(code);
        flow.find_cycles(code, locals, &order)?;
        for &block in order.iter().rev() {
            let BasicBlock { instructions, successors, handlers, .. } = &flow.blocks[block];
            if successors.iter().any(|&next| flow.blocks[next].handlers != *handlers) {
                continue;
            }
            flow.blocks[block].must_throw = match successors[..] {
                [] => code[instructions.end - 1] == Instruction::Throw,
                _ => successors.iter().all(|&next| flow.blocks[next].must_throw),
            };
            flow.blocks[block].ending = flow.ending(code, block);
        }
        Ok(flow)
    }

    /// The block that starts with this instruction.
    pub fn block_at(&self, instruction: usize) -> usize {
        self.blocks.partition_point(|block| block.instructions.start < instruction)
    }

    /// The first instructions of the code that only an exception could lead to, whether its handlers are known or not.
    pub fn handler_starts(&self) -> Vec<usize> {
        let reached = FixedBitSet::from_iter(self.blocks.iter().flat_map(|block| &block.successors).copied());
        let others = self.blocks.iter().enumerate().skip(1).filter(|(index, _)| !reached.contains(*index));
        others.map(|(_, block)| block.instructions.start).collect()
    }

    fn reverse_post_order(&self) -> Vec<usize> {
        let mut seen = FixedBitSet::with_capacity(self.blocks.len());
        seen.insert(0);
        let mut order = Vec::new();
        let mut path = vec![(0, self.blocks[0].next())];
        while let Some((block, successors)) = path.last_mut() {
            match successors.next_back() {
                Some(next) if !seen.put(next) => path.push((next, self.blocks[next].next())),
                Some(_) => {}
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }

    fn find_live(&mut self, code: &[Instruction]) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for index in (0..self.blocks.len()).rev() {
                let block = &self.blocks[index];
                let mut live = FixedBitSet::with_capacity(block.live.len());
                block.successors.iter().for_each(|&next| live.union_with(&self.blocks[next].live));
                let mut caught = FixedBitSet::with_capacity(block.live.len());
                block.handlers.iter().for_each(|&handler| caught.union_with(&self.blocks[handler].live));
                let mut is_dead_store = false;
                for instruction in code[block.instructions.clone()].iter().rev() {
                    is_dead_store = matches!(*instruction, Instruction::Store(slot) if !live[slot] && !caught[slot]);
                    match *instruction {
                        Instruction::Store(slot) => live.remove(slot),
                        Instruction::Load(slot) | Instruction::Increment(slot, _) => live.insert(slot),
                        _ => {}
                    }
                }
                live.union_with(&caught);
                changed |= live != block.live;
                self.blocks[index].ignores_exception = is_dead_store;
                self.blocks[index].live = live;
            }
        }
    }

    fn find_cycles(&mut self, code: &[Instruction], locals: usize, order: &[usize]) -> Result<(), CompileError> {
        let count = self.blocks.len();
        let mut position = vec![0; count];
        let mut predecessors = vec![Vec::new(); count];
        for (place, &block) in order.iter().enumerate() {
            position[block] = place;
            self.blocks[block].next().for_each(|next| predecessors[next].push(block));
        }
        // Inner loops come later in the order, and so take their blocks first.
        let mut taken = FixedBitSet::with_capacity(count);
        for &header in order.iter().rev() {
            let mut pending = predecessors[header].clone();
            pending.retain(|&from| position[from] >= position[header]);
            if pending.is_empty() {
                continue;
            }
            let mut blocks = FixedBitSet::with_capacity(count);
            blocks.insert(header);
            while let Some(block) = pending.pop() {
                if position[block] < position[header] {
                    return Err(CompileError::unsupported(
                        "a loop has more than one way in",
                        "coroutines cannot run in a kernel",
                    ));
                }
                if !blocks.put(block) {
                    pending.extend(&predecessors[block]);
                }
            }
            let mut assigned = FixedBitSet::with_capacity(locals);
            for instruction in blocks.ones().flat_map(|block| &code[self.blocks[block].instructions.clone()]) {
                if let Instruction::Store(slot) | Instruction::Increment(slot, _) = *instruction {
                    assigned.insert(slot);
                }
            }
            let body = order.iter().copied().filter(|&block| block != header && blocks[block] && !taken.put(block));
            self.blocks[header].cycle = Some(Cycle { body: body.collect(), blocks, assigned });
        }
        self.body = order.iter().copied().filter(|&block| !taken[block]).collect();
        Ok(())
    }

    fn ending(&self, code: &[Instruction], block: usize) -> Option<Ending> {
        let BasicBlock { instructions, successors, .. } = &self.blocks[block];
        if let Some((&first, others)) = successors.split_first() {
            let ending = &self.blocks[first].ending;
            return ending.clone().filter(|_| others.iter().all(|&other| self.blocks[other].ending == *ending));
        }
        let (at, thrown) = (self.blocks[block].last_call?, code[instructions.end - 1] == Instruction::Throw);
        match &code[at] {
            Instruction::Invoke(Invocation::Special, method) if &*method.name == "<init>" => {
                Some(Ending { class: method.class.clone(), thrown, at })
            }
            _ => None,
        }
    }
}

fn last_call(code: &[Instruction], instructions: Range<usize>) -> Option<usize> {
    let (Instruction::Throw | Instruction::Return { value: true }) = code[instructions.end - 1] else { return None };
    // A cast, or a coverage probe, may stand between the call and the end.
    let at = instructions.rev().skip(1).find(|&at| match code[at] {
        Instruction::Cast(_) | Instruction::StoreElement | Instruction::Constant(_) => false,
        Instruction::Load(_) => !matches!(code.get(at + 3), Some(Instruction::StoreElement)),
        _ => true,
    })?;
    matches!(code[at], Instruction::Invoke(..)).then_some(at)
}

/// Where the instruction at `at` goes on to, if it ends a block.
fn targets(instruction: &Instruction, at: usize) -> Option<Vec<usize>> {
    Some(match instruction {
        Instruction::If(_, _, target) => vec![at + 1, *target],
        Instruction::Goto(target) => vec![*target],
        Instruction::Switch(cases, default) => cases.iter().map(|case| case.1).chain([*default]).collect(),
        Instruction::Return { .. } | Instruction::Throw | Instruction::Unsupported(_) => Vec::new(),
        _ => return None,
    })
}

fn split(code: &[Instruction], handlers: &[Handler], locals: usize) -> Result<Vec<BasicBlock>, super::Unreadable> {
    let mut starts = vec![0, code.len()];
    starts.extend(handlers.iter().flat_map(|handler| [handler.covered.start, handler.covered.end, handler.start]));
    for (at, instruction) in code.iter().enumerate() {
        if let Instruction::Load(slot) | Instruction::Store(slot) | Instruction::Increment(slot, _) = *instruction
            && slot >= locals
        {
            return Err(malformed("a local variable is out of range"));
        }
        starts.extend(targets(instruction, at).into_iter().flat_map(|targets| targets.into_iter().chain([at + 1])));
    }
    starts.sort_unstable();
    starts.dedup();
    let block = |bounds: &[usize]| {
        let last = bounds[1] - 1;
        let next = targets(&code[last], last).unwrap_or_else(|| vec![last + 1]);
        let block_at = |target: usize| starts.partition_point(|&start| start < target);
        let covering = handlers.iter().filter(|handler| handler.covered.contains(&last));
        BasicBlock {
            instructions: bounds[0]..bounds[1],
            successors: next.into_iter().map(block_at).collect(),
            handlers: covering.map(|handler| block_at(handler.start)).collect(),
            may_throw: code[bounds[0]..bounds[1]].iter().any(Instruction::may_throw),
            ignores_exception: false,
            live: FixedBitSet::with_capacity(locals),
            cycle: None,
            must_throw: false,
            last_call: last_call(code, bounds[0]..bounds[1]),
            ending: None,
        }
    };
    let blocks: Vec<_> = starts.windows(2).map(block).collect();
    let mut next = blocks.iter().flat_map(|block| block.successors.iter().chain(&block.handlers));
    if blocks.is_empty() || next.any(|&next| next >= blocks.len()) {
        return Err(malformed("a method runs past its end"));
    }
    Ok(blocks)
}
