//! Chooses instructions: the walk over blocks, the registers of values, and constants.

use iced_x86::Code::{self, *};
use regalloc2::{Operand, OperandKind, PReg, RegClass, VReg};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use zonda_ir::analysis::{Cfg, Dominators, Loops};
use zonda_ir::{Block, Conversion, Type};

use super::codes::{self, Pair};
use super::machine::{BlockData, End, GENERAL, Instruction, MASK, Machine, Slot, Step, VECTOR, View};
use crate::lir::{Constant, Exit, Function, Op, Ty, Var};

/// Allocating more virtual registers would take too long.
const MAX_REGISTERS: usize = 2_000_000;

pub(super) type Parts = SmallVec<[VReg; 4]>;

#[derive(Clone, Copy)]
pub(super) struct Address {
    /// With none, the address counts from the scratch memory.
    pub base: Option<VReg>,
    pub index: Option<(VReg, View)>,
    pub scale: u8,
    pub offset: i32,
}

#[derive(Clone, Copy)]
pub(super) enum Arg {
    Use(VReg, View),
    /// Read from a register or from its spill slot.
    Any(VReg, View),
    /// Written after all inputs are read.
    Def(VReg, View),
    /// Written while inputs are still needed. Later steps may name it again.
    Early(VReg, View),
    /// The first takes the register of the second.
    Tied(VReg, VReg, View),
    Memory(Address),
    Pool {
        offset: u32,
        broadcast: bool,
    },
    Imm(i64),
    /// Masks the step, and says whether the other lanes become zero.
    Under(VReg, bool),
    /// Operands that the instruction does not name.
    FixedUse(VReg, PReg),
    FixedDef(VReg, PReg),
    FixedEarly(VReg, PReg),
}

pub(super) struct Selector<'a> {
    pub function: &'a Function,
    pub machine: Machine,
    pub evex: bool,
    loops: Loops,
    block: Block,
    values: Vec<Parts>,
    /// How and where each value is computed.
    definitions: Vec<Option<(Op, Block)>>,
    /// The innermost loop around each parameter's block.
    param_loops: FxHashMap<Var, usize>,
    pub uses: Vec<u32>,
    /// For a scalar that comes from memory, the same memory in every lane.
    pub broadcasts: FxHashMap<Var, VReg>,
    /// For a register of halves that comes from memory or from floats, their values as floats.
    pub widened: FxHashMap<VReg, VReg>,
    /// For a comparison of 64-bit lanes, the mask of each register of those.
    pub long_masks: FxHashMap<Var, Parts>,
    /// For a vector that has one use, where its registers still are in memory. The use may read them there.
    pub in_memory: FxHashMap<Var, SmallVec<[Address; 4]>>,
    pooled: FxHashMap<Vec<u8>, u32>,
}

/// Reverse post-order, with the blocks of each loop together.
fn block_order(cfg: &Cfg, loops: &Loops) -> Vec<Block> {
    let mut order = cfg.order().to_vec();
    order.sort_by_cached_key(|&block| {
        let mut path: Vec<_> = loops.around(block).map(|index| cfg.position(loops.all[index].header)).collect();
        path.reverse();
        path.push(cfg.position(block));
        path
    });
    order
}

pub(super) fn select(function: &Function, evex: bool) -> Result<Machine, String> {
    let cfg = function.cfg();
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let order = block_order(&cfg, &loops);
    let count = function.var_count();
    let mut selector = Selector {
        function,
        machine: Machine::default(),
        evex,
        loops,
        block: Function::ENTRY,
        values: vec![Parts::new(); count],
        definitions: vec![None; count],
        param_loops: FxHashMap::default(),
        uses: vec![0; count],
        broadcasts: FxHashMap::default(),
        widened: FxHashMap::default(),
        long_masks: FxHashMap::default(),
        in_memory: FxHashMap::default(),
        pooled: FxHashMap::default(),
    };
    selector.machine.evex = evex;
    let mut numbers = vec![regalloc2::Block::invalid(); function.blocks.len()];
    for (number, &block) in order.iter().enumerate() {
        numbers[block.index()] = regalloc2::Block::new(number);
        let data = &function[block];
        let operands = data.insts.iter().flat_map(|inst| inst.op.operands());
        if let Some(index) = selector.loops.innermost(block) {
            selector.param_loops.extend(data.params.iter().map(|&param| (param, index)));
        }
        for var in operands.chain(data.exit.operands().iter().copied()) {
            // A loop's sum is used after the loop only instead of in another turn.
            selector.uses[var.index()] += u32::from(!selector.has_left_its_loop(var, block));
        }
    }
    let numbered = |blocks: &[Block]| blocks.iter().map(|block| numbers[block.index()]).collect();
    for block in order {
        let start = selector.machine.insts.len();
        if cfg.predecessors(block) != [selector.block] {
            selector.in_memory.clear();
        }
        let (params, end, args) = selector.select_block(block);
        if selector.machine.register_count > MAX_REGISTERS {
            return Err("it is too large".to_owned());
        }
        let (successors, predecessors) = (numbered(cfg.successors(block)), numbered(cfg.predecessors(block)));
        let (insts, cold) = (start..selector.machine.insts.len(), function[block].cold);
        selector.machine.blocks.push(BlockData { insts, end, params, args, successors, predecessors, cold });
    }
    selector.machine.finish();
    Ok(selector.machine)
}

impl Selector<'_> {
    fn select_block(&mut self, block: Block) -> (Vec<VReg>, End, Vec<VReg>) {
        let data = &self.function[block];
        self.block = block;
        let mut params = Vec::new();
        for &param in &data.params {
            let ty = self.ty(param);
            self.values[param.index()] = (0..self.part_count(ty)).map(|_| self.fresh(self.class(ty))).collect();
            params.extend(&self.values[param.index()]);
        }
        for inst in &data.insts {
            self.values[inst.result.index()] = self.instruction(inst.op, inst.result);
            self.definitions[inst.result.index()] = Some((inst.op, block));
        }
        let (end, args) = match &data.exit {
            Exit::Branch(condition, _) => (End::Branch(self.test(*condition)), Vec::new()),
            exit => {
                let args = exit.operands().iter().flat_map(|&arg| self.passed(arg)).collect();
                self.machine.insts.push(Instruction::default());
                (if let Exit::Return(status) = exit { End::Return(*status) } else { End::Jump }, args)
            }
        };
        self.keep();
        (params, end, args)
    }

    fn has_left_its_loop(&self, param: Var, block: Block) -> bool {
        self.param_loops.get(&param).is_some_and(|&index| !self.loops.contains(index, block))
    }

    /// The registers of a jump's argument. The allocator gives an argument and its parameter one home, so a vector
    /// that leaves a loop is copied: else a lack of registers further on would spill it in every turn.
    fn passed(&mut self, arg: Var) -> Parts {
        let (parts, ty) = (self.own_parts(arg), self.ty(arg));
        let made_in = self.definitions[arg.index()].and_then(|(_, home)| self.loops.innermost(home));
        let leaves_rarely =
            self.function[self.block].cold && made_in.is_some_and(|it| !self.loops.contains(it, self.block));
        if !(self.has_left_its_loop(arg, self.block) || leaves_rarely) || !ty.vector || self.class(ty) != VECTOR {
            return parts;
        }
        parts.into_iter().map(|part| self.packed(codes::LOAD[0], &[Arg::Any(part, View::Full)])).collect()
    }

    fn instruction(&mut self, op: Op, result: Var) -> Parts {
        let ty = self.ty(result);
        if op.has_effect() && !matches!(op, Op::Prefetch(_)) {
            self.in_memory.clear();
        }
        match op {
            Op::Field(_)
            | Op::Load(_)
            | Op::Prefetch(_)
            | Op::Store(..)
            | Op::AtomicAdd(..)
            | Op::CompareSwap(..)
            | Op::Fence => self.memory(op, result),
            Op::Convert(Conversion::Bitcast, a) if ty.vector => {
                let addresses = self.in_memory.remove(&a).filter(|_| self.uses[result.index()] == 1);
                self.in_memory.extend(addresses.map(|addresses| (result, addresses)));
                self.parts(a)
            }
            _ if ty == Ty::MASK => self.mask_operation(op, result),
            _ if ty.vector => self.vector_operation(op, ty),
            _ => Parts::from_elem(self.scalar_operation(op, ty.lane), 1),
        }
    }

    pub fn ty(&self, var: Var) -> Ty {
        self.function.ty(var)
    }

    pub fn definition(&self, var: Var) -> Option<Op> {
        self.definitions[var.index()].map(|(op, _)| op)
    }

    /// The definition, if repeating it here would not move work into a loop.
    pub fn nearby(&self, var: Var) -> Option<Op> {
        let (op, home) = self.definitions[var.index()]?;
        (self.loops.innermost(home) == self.loops.innermost(self.block)).then_some(op)
    }

    /// Whether the use at hand is probably the last, so that its register may be overwritten with no copy.
    pub fn dies_here(&self, var: Var) -> bool {
        let is_param = self.definition(var).is_none() && self.function.as_constant(var).is_none();
        let is_own = self.nearby(var).is_some_and(|op| !matches!(op, Op::Splat(_)));
        self.uses[var.index()] == 1 && (is_param || is_own)
    }

    /// Neither is a constant.
    pub fn is_older(&self, a: Var, b: Var) -> bool {
        self.values[a.index()][0].vreg() < self.values[b.index()][0].vreg()
    }

    /// The lanes of one register.
    pub fn lanes(&self, lane: Type) -> usize {
        self.machine.vector_bytes() / lane.bytes().max(4) as usize
    }

    pub fn part_count(&self, ty: Ty) -> usize {
        if ty.vector { self.function.width as usize / self.lanes(ty.lane) } else { 1 }
    }

    pub fn class(&self, ty: Ty) -> RegClass {
        match ty {
            Ty::MASK if self.evex => MASK,
            _ if ty.vector || ty.lane.is_float() => VECTOR,
            _ => GENERAL,
        }
    }

    pub fn fresh(&mut self, class: RegClass) -> VReg {
        self.machine.register_count += 1;
        VReg::new(self.machine.register_count - 1, class)
    }

    pub fn pick(&self, pair: Pair) -> Code {
        pair[usize::from(self.evex)]
    }

    /// Starts an instruction.
    pub fn emit(&mut self, code: Code, args: &[Arg]) {
        self.machine.insts.push(Instruction::default());
        self.also(code, args);
    }

    /// Adds a step to the last instruction.
    pub fn also(&mut self, code: Code, args: &[Arg]) {
        let inst = self.machine.insts.last_mut().expect("an instruction was started");
        let operands = &mut inst.operands;
        let mut place = |operand: Operand| {
            let same = |known: &Operand| known.vreg() == operand.vreg() && known.kind() == OperandKind::Def;
            operands.iter().position(same).unwrap_or_else(|| {
                operands.push(operand);
                operands.len() - 1
            }) as u8
        };
        let mut step = Step { code, slots: SmallVec::new(), mask: None };
        for &arg in args {
            step.slots.push(match arg {
                Arg::Use(register, view) => Slot::Register(place(Operand::reg_use(register)), view),
                Arg::Any(register, view) => Slot::Register(place(Operand::any_use(register)), view),
                Arg::Def(register, view) => Slot::Register(place(Operand::reg_def(register)), view),
                Arg::Early(register, view) => Slot::Register(place(Operand::reg_def_at_start(register)), view),
                Arg::Tied(register, input, view) => {
                    let input = place(Operand::reg_use(input));
                    Slot::Register(place(Operand::reg_reuse_def(register, input.into())), view)
                }
                Arg::Memory(Address { base, index, scale, offset }) => {
                    let base = base.map(|base| place(Operand::reg_use(base)));
                    let index = index.map(|(index, view)| (place(Operand::reg_use(index)), view));
                    Slot::Memory { base, index, scale, offset }
                }
                Arg::Pool { offset, broadcast } => Slot::Pool { offset, broadcast },
                Arg::Imm(number) => Slot::Immediate(number),
                Arg::Under(mask, zeroes) => {
                    step.mask = Some((place(Operand::reg_use(mask)), zeroes));
                    continue;
                }
                Arg::FixedUse(register, fixed) | Arg::FixedDef(register, fixed) | Arg::FixedEarly(register, fixed) => {
                    place(match arg {
                        Arg::FixedUse(..) => Operand::reg_fixed_use(register, fixed),
                        Arg::FixedDef(..) => Operand::reg_fixed_def(register, fixed),
                        _ => Operand::reg_fixed_def_at_start(register, fixed),
                    });
                    continue;
                }
            });
        }
        inst.steps.push(step);
    }

    /// Keeps the last instruction, even if its results are unused.
    pub fn keep(&mut self) {
        self.machine.insts.last_mut().expect("an instruction was started").has_effect = true;
    }

    /// An instruction whose first operand is a new register.
    pub fn define(&mut self, code: Code, view: View, inputs: &[Arg]) -> VReg {
        let result = self.fresh(match view {
            View::K => MASK,
            View::Xmm | View::Half | View::Full => VECTOR,
            _ => GENERAL,
        });
        let args: SmallVec<[Arg; 5]> = std::iter::once(Arg::Def(result, view)).chain(inputs.iter().copied()).collect();
        self.emit(code, &args);
        result
    }

    /// An instruction that overwrites its first operand.
    pub fn update(&mut self, code: Code, first: VReg, view: View, inputs: &[Arg]) -> VReg {
        let result = self.fresh(first.class());
        let args: SmallVec<[Arg; 5]> =
            std::iter::once(Arg::Tied(result, first, view)).chain(inputs.iter().copied()).collect();
        self.emit(code, &args);
        result
    }

    /// An instruction that gives a whole vector register.
    pub fn packed(&mut self, pair: Pair, inputs: &[Arg]) -> VReg {
        self.define(self.pick(pair), View::Full, inputs)
    }

    pub fn pool(&mut self, bytes: Vec<u8>, broadcast: bool) -> Arg {
        let pool = &mut self.machine.pool;
        let offset = *self.pooled.entry(bytes).or_insert_with_key(|bytes| {
            pool.resize(pool.len().next_multiple_of(bytes.len()), 0);
            pool.extend(bytes);
            (pool.len() - bytes.len()) as u32
        });
        Arg::Pool { offset, broadcast }
    }

    /// A register's worth of lanes, in memory.
    pub fn pool_lanes(&mut self, lane: Type, bits: impl Fn(usize) -> u64) -> Arg {
        let size = lane.bytes().max(4) as usize;
        let bytes = (0..self.lanes(lane)).flat_map(|at| bits(at).to_le_bytes().into_iter().take(size)).collect();
        self.pool(bytes, false)
    }

    /// The same bits in every lane, as the last operand of an instruction on such lanes.
    pub fn pool_splat(&mut self, lane: Type, bits: u64) -> Arg {
        if self.evex { self.pool(bits.to_le_bytes().to_vec(), true) } else { self.pool_lanes(lane, |_| bits) }
    }

    /// One register of a value, as an operand that may be in memory.
    pub fn source(&mut self, var: Var, part: usize) -> Arg {
        let ty = self.ty(var);
        match self.function.as_constant(var) {
            Some(Constant::Bits(bits)) if ty.vector && ty != Ty::MASK => self.pool_splat(ty.lane, bits),
            Some(Constant::Bits(bits)) if ty.lane.is_float() => self.pool(bits.to_le_bytes().to_vec(), false),
            Some(Constant::Steps(stride)) => {
                let first = part * self.lanes(ty.lane);
                self.pool_lanes(ty.lane, |at| stride.wrapping_mul((first + at) as i64) as u64)
            }
            _ => Arg::Any(self.part(var, part), if ty.vector { View::Full } else { scalar_view(ty.lane) }),
        }
    }

    /// One register of a value. A constant is loaded anew.
    pub fn part(&mut self, var: Var, part: usize) -> VReg {
        let ty = self.ty(var);
        match self.function.as_constant(var) {
            None => self.values[var.index()][part],
            Some(Constant::Scratch) => {
                let scratch = Address { base: None, index: None, scale: 1, offset: 0 };
                self.define(Lea_r64_m, View::R64, &[Arg::Memory(scratch)])
            }
            Some(Constant::Steps(_)) => {
                let source = self.source(var, part);
                self.packed(codes::LOAD[0], &[source])
            }
            Some(Constant::Bits(bits)) if ty == Ty::MASK => self.constant_mask(bits != 0),
            Some(Constant::Bits(bits)) if self.class(ty) == GENERAL => self.constant_integer(bits),
            Some(Constant::Bits(0)) => {
                let zero = self.fresh(VECTOR);
                self.emit(self.pick(codes::CLEAR), &[Arg::Def(zero, View::Xmm); 3]);
                zero
            }
            Some(Constant::Bits(bits)) => {
                let (source, long) = (self.pool(bits.to_le_bytes().to_vec(), false), is_long(ty.lane));
                match ty.vector {
                    true => self.packed(codes::BROADCAST[long], &[source]),
                    false => self.define(self.pick(codes::LOAD_FLOAT[long]), View::Xmm, &[source]),
                }
            }
        }
    }

    pub fn constant_integer(&mut self, bits: u64) -> VReg {
        let (code, view) = if bits >> 32 == 0 { (Mov_r32_imm32, View::R32) } else { (Mov_r64_imm64, View::R64) };
        self.define(code, view, &[Arg::Imm(bits as i64)])
    }

    pub fn one(&mut self, var: Var) -> VReg {
        self.part(var, 0)
    }

    /// The registers of a value. A constant that is the same in each is loaded once.
    pub fn parts(&mut self, var: Var) -> Parts {
        match self.function.as_bits(var) {
            Some(_) => Parts::from_elem(self.one(var), self.part_count(self.ty(var))),
            None => self.own_parts(var),
        }
    }

    fn own_parts(&mut self, var: Var) -> Parts {
        (0..self.part_count(self.ty(var))).map(|part| self.part(var, part)).collect()
    }
}

/// 1 for a 64-bit type, else 0: the index into a table of codes.
pub(super) fn is_long(lane: Type) -> usize {
    usize::from(lane.bits() == 64)
}

pub(super) fn scalar_view(lane: Type) -> View {
    if lane.is_float() { View::Xmm } else { [View::R32, View::R64][is_long(lane)] }
}
