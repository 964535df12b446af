//! Appends variables, blocks and control flow to a function.

use zonda_ir::eval::float_bits;
use zonda_ir::{Block, Predicate, Type};

use super::{BlockData, Constant, Exit, Function, Inst, Op, Ty, Var};
use crate::isa::Generator;

pub(crate) struct Builder {
    pub function: Function,
    /// Where instructions go.
    pub block: Block,
    pub generator: Generator,
}

impl Builder {
    pub fn new(generator: Generator, width: u32) -> Builder {
        let function = Function {
            width,
            blocks: Vec::new(),
            vars: Vec::new(),
            patterns: Vec::new(),
            constants: Default::default(),
        };
        let mut builder = Builder { function, block: Function::ENTRY, generator };
        builder.add_block(false);
        builder
    }

    pub fn ty(&self, var: Var) -> Ty {
        self.function.ty(var)
    }

    pub fn width(&self) -> u32 {
        self.function.width
    }

    pub fn var(&mut self, ty: Ty) -> Var {
        self.function.add_var(ty)
    }

    /// A new variable that starts as `value`.
    pub fn var_from(&mut self, value: Var) -> Var {
        self.emit(Op::Copy(value), self.ty(value))
    }

    pub fn int(&mut self, lane: Type, value: i64) -> Var {
        self.function.bits(Ty::scalar(lane), value as u64)
    }

    pub fn float(&mut self, lane: Type, value: f64) -> Var {
        self.function.bits(Ty::scalar(lane), float_bits(lane, value))
    }

    pub fn steps(&mut self, lane: Type, stride: i64) -> Var {
        self.function.constant(Ty::vector(lane), Constant::Steps(stride))
    }

    pub fn scratch(&mut self) -> Var {
        self.function.constant(Ty::scalar(Type::I64), Constant::Scratch)
    }

    pub fn field(&mut self, lane: Type, offset: u32) -> Var {
        self.emit(Op::Field(offset), Ty::scalar(lane))
    }

    pub fn emit(&mut self, op: Op, ty: Ty) -> Var {
        let result = self.var(ty);
        self.function[self.block].insts.push(Inst { result, op });
        result
    }

    pub fn effect(&mut self, op: Op) {
        self.emit(op, Ty::scalar(Type::Void));
    }

    /// A scalar is given to every lane of a vector.
    pub fn assign(&mut self, var: Var, value: Var) {
        let value = if self.ty(var).vector { self.splat(value) } else { value };
        debug_assert_eq!(self.ty(var), self.ty(value));
        self.function[self.block].insts.push(Inst { result: var, op: Op::Copy(value) });
    }

    /// Also says that the old value is no longer needed.
    pub fn clear(&mut self, var: Var) {
        let zero = self.function.bits(self.ty(var), 0);
        self.assign(var, zero);
    }

    /// Leaves a vector as it is.
    pub fn splat(&mut self, value: Var) -> Var {
        let ty = Ty::vector(self.ty(value).lane);
        match self.function.as_bits(value) {
            _ if self.ty(value).vector => value,
            Some(bits) => self.function.bits(ty, bits),
            None => self.emit(Op::Splat(value), ty),
        }
    }

    pub fn bits(&mut self, mask: Var) -> Var {
        self.emit(Op::Bits(mask), Ty::scalar(Type::I64))
    }

    pub fn mask(&mut self, bits: Var) -> Var {
        self.emit(Op::Mask(bits), Ty::MASK)
    }

    pub fn any(&mut self, mask: Var) -> Var {
        self.emit(Op::Any(mask), Ty::scalar(Type::Bool))
    }

    pub fn all(&mut self, mask: Var) -> Var {
        let bits = self.bits(mask);
        self.compare_imm(Predicate::Eq, bits, self.function.all_lanes() as i64)
    }

    pub fn is_cold(&self) -> bool {
        self.function[self.block].cold
    }

    pub fn add_block(&mut self, cold: bool) -> Block {
        self.function.blocks.push(BlockData { params: Vec::new(), insts: Vec::new(), exit: Exit::Return(0), cold });
        Block(self.function.blocks.len() as u32 - 1)
    }

    /// A block that is as cold as the current one.
    pub fn add_next(&mut self) -> Block {
        self.add_block(self.is_cold())
    }

    /// Ends the current block.
    pub fn jump(&mut self, target: Block) {
        self.function[self.block].exit = Exit::Jump(target, Vec::new());
    }

    /// Ends the current block, and goes on in `target`.
    pub fn enter(&mut self, target: Block) {
        self.jump(target);
        self.block = target;
    }

    /// Ends the current block. Gives the new blocks for true and for false.
    pub fn branch(&mut self, condition: Var) -> [Block; 2] {
        let targets = [self.add_next(), self.add_next()];
        self.function[self.block].exit = Exit::Branch(condition, targets);
        targets
    }

    /// Goes to `target` where `condition` is `when`, and on in a new block elsewhere.
    pub fn leave_if(&mut self, condition: Var, when: bool, target: Block) {
        let targets = self.branch(condition);
        self.block = targets[usize::from(!when)];
        self.function[self.block].cold |= self.function[target].cold;
        self.jump(target);
        self.block = targets[usize::from(when)];
    }

    /// Runs what `usual` builds where all of `conditions` hold, and elsewhere what `rare` builds. Gives their value.
    pub fn usually(
        &mut self,
        conditions: &[Var],
        usual: impl FnOnce(&mut Builder) -> Var,
        rare: impl FnOnce(&mut Builder) -> Var,
    ) -> Var {
        let (otherwise, join) = (self.add_block(true), self.add_next());
        conditions.iter().for_each(|&condition| self.leave_if(condition, false, otherwise));
        let value = usual(self);
        let result = self.var_from(value);
        self.jump(join);
        self.block = otherwise;
        let value = rare(self);
        self.assign(result, value);
        self.enter(join);
        result
    }

    /// What a closure gives that has no value to give.
    pub fn nothing(&mut self) -> Var {
        self.int(Type::Void, 0)
    }
}
