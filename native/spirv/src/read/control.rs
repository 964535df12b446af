//! Calls, blocks and branches.

use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{Decoration, FunctionParameterAttribute, LinkageType, Op as Spv, Word};
use rustc_hash::FxHashMap;
use zonda_ir::{Block, Edge, MatrixProduct, Predicate, Value};

use super::function::{KernelReader, Parts, Typed};
use super::operands::Operands;
use super::{Result, malformed, unsupported};
use crate::RARE_ODDS;
use crate::matrices;

/// One inlined copy of a function.
struct Frame<'m> {
    /// The blocks that its first block reaches.
    blocks: FxHashMap<Word, (Block, &'m dr::Block)>,
    /// Their labels, each after those of its dominators. Not all compilers keep to that order.
    order: Vec<Word>,
    /// What each phi takes from each predecessor. A handler may have hundreds of both.
    incoming: FxHashMap<(Word, Word), Word>,
    /// Where it returns to.
    after: Block,
}

fn phis(block: &dr::Block) -> impl Iterator<Item = &Instruction> {
    let leading =
        block.instructions.iter().take_while(|inst| matches!(inst.opcode(), Spv::Phi | Spv::Line | Spv::NoLine));
    leading.filter(|inst| inst.opcode() == Spv::Phi)
}

fn targets(block: &dr::Block) -> Vec<Word> {
    match block.instructions.last() {
        Some(last) if last.opcode() == Spv::Branch => last.ids(0),
        Some(last) if matches!(last.opcode(), Spv::BranchConditional | Spv::Switch) => last.ids(1),
        _ => Vec::new(),
    }
}

impl<'m> KernelReader<'m, '_> {
    pub(super) fn function(&self, id: Word) -> Result<&'m dr::Function> {
        match self.module.functions.get(&id) {
            Some(function) if function.blocks.is_empty() => {
                unsupported(format!("{} is in another module", self.module.name(id).unwrap_or("a function")))
            }
            Some(function) => Ok(function),
            None => malformed(format!("%{id} is not a function")),
        }
    }

    pub(super) fn call(&mut self, inst: &Instruction) -> Result<Parts> {
        let function = inst.id(0)?;
        let mut arguments = inst.ids(1).into_iter().map(|id| self.value(id)).collect::<Result<Vec<_>>>()?;
        if let Some(name) = self.imported_name(function) {
            let operands = Vec::from_iter(arguments.iter().flat_map(|argument| argument.parts.iter().copied()));
            if let Some(product) = MatrixProduct::all().find(|&product| matrices::symbol(product) == name) {
                return Ok(self.builder.multiply_matrices(product, &operands).into());
            }
            if let Some(special) = name.strip_prefix(matrices::SPECIAL_PREFIX).and_then(|name| name.parse().ok()) {
                return Ok(self.builder.special(special, &operands).into());
            }
        }
        for (argument, parameter) in arguments.iter_mut().zip(&self.function(function)?.parameters) {
            if self.has_attribute(parameter.result()?, FunctionParameterAttribute::ByVal) {
                let copy = self.load(argument, None)?;
                *argument = self.spill(parameter.result()?, argument.ty, &copy)?;
            }
        }
        self.inline(function, arguments)
    }

    fn imported_name(&self, function: Word) -> Option<String> {
        let mut linkage = self.module.decorations(function, Decoration::LinkageAttributes);
        let [Operand::LiteralString(name), Operand::LinkageType(LinkageType::Import)] = linkage.next()? else {
            return None;
        };
        Some(name.clone())
    }

    pub(super) fn inline(&mut self, id: Word, arguments: Vec<Typed>) -> Result<Parts> {
        let function = self.function(id)?;
        if arguments.len() != function.parameters.len() {
            return malformed(format!("a call passes {} arguments for {}", arguments.len(), function.parameters.len()));
        }
        let callers = std::mem::take(&mut self.locals);
        let result = self.nested(id, |reader| reader.body(function, arguments));
        self.locals = callers;
        result
    }

    fn add_params(&mut self, block: Block, ty: Word) -> Result<Parts> {
        Ok(self.module.types.parts(ty)?.into_iter().map(|(_, ty)| self.builder.kernel.add_param(block, ty)).collect())
    }

    fn body(&mut self, function: &'m dr::Function, arguments: Vec<Typed>) -> Result<Parts> {
        for (parameter, argument) in function.parameters.iter().zip(arguments) {
            self.define(parameter, argument.parts)?;
        }
        let frame = self.frame(function)?;
        let Some(definition) = &function.def else { return malformed("a function has no OpFunction") };
        let result = self.add_params(frame.after, definition.ty()?)?;
        for (position, &label) in frame.order.iter().enumerate() {
            let (block, source) = frame.blocks[&label];
            if position == 0 {
                self.builder.jump(block, &[]);
            }
            self.builder.block = block;
            self.charge(source.instructions.len())?;
            let Some((last, others)) = source.instructions.split_last() else { return malformed("an empty block") };
            for inst in others.iter().filter(|inst| inst.opcode() != Spv::Phi) {
                let parts = self.compute(inst)?;
                self.define(inst, parts)?;
            }
            self.terminator(&frame, label, last)?;
        }
        self.builder.block = frame.after;
        Ok(result)
    }

    fn frame(&mut self, function: &'m dr::Function) -> Result<Frame<'m>> {
        self.charge(function.blocks.len())?;
        let sources: FxHashMap<_, _> = function.blocks.iter().filter_map(|b| Some((b.label_id()?, b))).collect();
        let (blocks, order, incoming) = Default::default();
        let mut frame = Frame { blocks, order, incoming, after: self.builder.kernel.add_block() };
        let mut pending = Vec::from_iter(function.blocks[0].label_id());
        while let Some(label) = pending.pop() {
            if frame.blocks.contains_key(&label) {
                continue;
            }
            let Some(&source) = sources.get(&label) else { return malformed(format!("%{label} is not a block")) };
            let block = self.builder.kernel.add_block();
            for phi in phis(source) {
                let params = self.add_params(block, phi.ty()?)?;
                self.define(phi, params)?;
                self.charge(phi.operands.len() / 16)?;
                for pair in phi.ids(0).chunks_exact(2) {
                    frame.incoming.entry((phi.result()?, pair[1])).or_insert(pair[0]);
                }
            }
            frame.blocks.insert(label, (block, source));
            frame.order.push(label);
            pending.extend(targets(source).into_iter().rev());
        }
        Ok(frame)
    }

    fn edge(&mut self, frame: &Frame<'_>, from: Word, to: Word) -> Result<Edge> {
        let Some(&(target, source)) = frame.blocks.get(&to) else { return malformed(format!("%{to} is not a block")) };
        let mut args = Vec::new();
        for phi in phis(source) {
            let incoming = frame.incoming.get(&(phi.result()?, from)).copied();
            args.extend(self.parts(incoming.map_or_else(|| phi.lacks("a value for one of its predecessors"), Ok)?)?);
        }
        self.charge(args.len())?;
        Ok(Edge { target, args, rare: false })
    }

    fn terminator(&mut self, frame: &Frame<'_>, label: Word, inst: &Instruction) -> Result<()> {
        match inst.opcode() {
            Spv::Branch => {
                let edge = self.edge(frame, label, inst.id(0)?)?;
                self.builder.jump(edge.target, &edge.args);
            }
            Spv::BranchConditional => {
                let condition = self.scalar(inst.id(0)?)?;
                let mut then = self.edge(frame, label, inst.id(1)?)?;
                let mut otherwise = self.edge(frame, label, inst.id(2)?)?;
                if let Ok(&[first, second]) = inst.literals(3).as_deref() {
                    then.rare = first.saturating_mul(RARE_ODDS.into()) <= second && first < second;
                    otherwise.rare = second.saturating_mul(RARE_ODDS.into()) <= first && second < first;
                }
                self.builder.branch(condition, then, otherwise);
            }
            Spv::Switch => {
                let (selector, default) = (self.scalar(inst.id(0)?)?, self.edge(frame, label, inst.id(1)?)?);
                let mask = self.builder.ty(selector).mask();
                let case = |at| Ok((inst.literal(at)? & mask, self.edge(frame, label, inst.id(at + 1)?)?));
                let mut cases = (2..inst.operands.len()).step_by(2).map(case).collect::<Result<Vec<_>>>()?;
                cases.sort_by_key(|case| case.0);
                self.switch(selector, &cases, &default);
            }
            Spv::Return => self.builder.jump(frame.after, &[]),
            Spv::ReturnValue => {
                let result = self.parts(inst.id(0)?)?;
                self.builder.jump(frame.after, &result);
            }
            // A new block returns from the kernel, which is as good as anything.
            Spv::Unreachable => {}
            _ => return unsupported(format!("Op{}", inst.class.opname)),
        }
        Ok(())
    }

    /// A binary search over sorted cases.
    fn switch(&mut self, selector: Value, cases: &[(u64, Edge)], default: &Edge) {
        match cases {
            [] => self.builder.jump(default.target, &default.args),
            [(value, edge)] => {
                let equal = self.builder.compare_imm(Predicate::Eq, selector, *value as i64);
                self.builder.branch(equal, edge.clone(), default.clone());
            }
            _ => {
                let (low, high) = cases.split_at(cases.len() / 2);
                let below = self.builder.compare_imm(Predicate::ULt, selector, high[0].0 as i64);
                let blocks = [self.builder.kernel.add_block(), self.builder.kernel.add_block()];
                self.builder.branch(below, blocks[0], blocks[1]);
                for (block, half) in blocks.into_iter().zip([low, high]) {
                    self.builder.block = block;
                    self.switch(selector, half, default);
                }
            }
        }
    }
}
