//! Machine instructions on virtual registers, in the form that regalloc2 takes.

use std::ops::Range;

use iced_x86::Code;
use regalloc2::{Block, Inst, InstRange, MachineEnv, Operand, OperandKind, PReg, PRegSet, RegClass, VReg};
use smallvec::SmallVec;

pub(super) const GENERAL: RegClass = RegClass::Int;
/// Scalar floats too.
pub(super) const VECTOR: RegClass = RegClass::Float;
pub(super) const MASK: RegClass = RegClass::Vector;

pub(super) const RAX: PReg = PReg::new(0, GENERAL);
pub(super) const RDX: PReg = PReg::new(2, GENERAL);

/// Every register but the stack pointer, RDI, which holds the scratch address, and K0, which cannot mask.
pub(super) fn registers(evex: bool) -> MachineEnv {
    let set = |class, numbers: Range<usize>| {
        let usable = numbers.filter(|&number| class != GENERAL || !matches!(number, 4 | 7));
        usable.fold(PRegSet::empty(), |set, number| set.with(PReg::new(number, class)))
    };
    MachineEnv {
        preferred_regs_by_class: [set(GENERAL, 0..16), set(VECTOR, 0..if evex { 32 } else { 16 }), set(MASK, 1..8)],
        non_preferred_regs_by_class: [PRegSet::empty(); 3],
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    }
}

/// How much of a register an instruction names.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum View {
    R8,
    R16,
    R32,
    R64,
    Xmm,
    /// Half of a whole vector register.
    Half,
    Full,
    K,
}

/// An operand of a step. The numbers are places in [`Instruction::operands`].
#[derive(Clone, Copy, Debug)]
pub(super) enum Slot {
    /// A register, or its spill slot.
    Register(u8, View),
    /// With no base, the address counts from the scratch memory.
    Memory {
        base: Option<u8>,
        index: Option<(u8, View)>,
        scale: u8,
        offset: i32,
    },
    Pool {
        offset: u32,
        broadcast: bool,
    },
    Immediate(i64),
}

/// One x86 instruction.
#[derive(Clone, Debug)]
pub(super) struct Step {
    pub code: Code,
    pub slots: SmallVec<[Slot; 4]>,
    /// The operand that masks the step, and whether the other lanes become zero.
    pub mask: Option<(u8, bool)>,
}

/// Steps that the register allocator puts nothing between.
#[derive(Clone, Debug, Default)]
pub(super) struct Instruction {
    pub operands: SmallVec<[Operand; 4]>,
    pub steps: SmallVec<[Step; 1]>,
    pub has_effect: bool,
}

/// The conditions of the flags.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Flag {
    Equal,
    NotEqual,
    Less,
    GreaterOrEqual,
    LessOrEqual,
    Greater,
    Below,
    AboveOrEqual,
    BelowOrEqual,
    Above,
}

impl Flag {
    pub fn opposite(self) -> Flag {
        use Flag::*;
        [NotEqual, Equal, GreaterOrEqual, Less, Greater, LessOrEqual, AboveOrEqual, Below, Above, BelowOrEqual]
            [self as usize]
    }

    /// The condition with the operands of the comparison swapped.
    pub fn mirrored(self) -> Flag {
        use Flag::*;
        [Equal, NotEqual, Greater, LessOrEqual, GreaterOrEqual, Less, Above, BelowOrEqual, AboveOrEqual, Below]
            [self as usize]
    }
}

/// What follows the steps of a block's last instruction.
#[derive(Clone, Copy, Debug)]
pub(super) enum End {
    Jump,
    /// To the first successor if the condition holds.
    Branch(Flag),
    Return(u32),
}

pub(super) struct BlockData {
    pub insts: Range<usize>,
    pub end: End,
    pub params: Vec<VReg>,
    pub args: Vec<VReg>,
    pub successors: SmallVec<[Block; 2]>,
    pub predecessors: SmallVec<[Block; 2]>,
    pub cold: bool,
}

#[derive(Default)]
pub(super) struct Machine {
    pub evex: bool,
    /// The entry is first, and the blocks of each loop are together.
    pub blocks: Vec<BlockData>,
    pub insts: Vec<Instruction>,
    /// For each instruction that ends a block, how.
    ends: Vec<Option<End>>,
    pub register_count: usize,
    /// The constants that instructions read.
    pub pool: Vec<u8>,
}

impl Machine {
    pub fn vector_bytes(&self) -> usize {
        if self.evex { 64 } else { 32 }
    }

    /// Drops the instructions whose results are unused. A value's uses come after its definition, but for arguments.
    pub fn finish(&mut self) {
        let mut used = vec![false; self.register_count];
        self.blocks.iter().flat_map(|block| &block.args).for_each(|arg| used[arg.vreg()] = true);
        let mut kept = vec![false; self.insts.len()];
        for (inst, kept) in self.insts.iter().zip(&mut kept).rev() {
            let defines = |operand: &Operand| operand.kind() == OperandKind::Def && used[operand.vreg().vreg()];
            *kept = inst.has_effect || inst.operands.iter().any(defines);
            inst.operands.iter().filter(|_| *kept).for_each(|operand| used[operand.vreg().vreg()] = true);
        }
        for block in &mut self.blocks {
            let start = self.ends.len();
            self.ends.extend(block.insts.clone().filter(|&at| kept[at]).skip(1).map(|_| None));
            self.ends.push(Some(block.end));
            block.insts = start..self.ends.len();
        }
        let mut kept = kept.into_iter();
        self.insts.retain(|_| kept.next() == Some(true));
    }
}

impl regalloc2::Function for Machine {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let insts = &self.blocks[block.index()].insts;
        InstRange::new(Inst::new(insts.start), Inst::new(insts.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].params
    }

    fn is_ret(&self, inst: Inst) -> bool {
        matches!(self.ends[inst.index()], Some(End::Return(_)))
    }

    fn is_branch(&self, inst: Inst) -> bool {
        matches!(self.ends[inst.index()], Some(End::Jump | End::Branch(_)))
    }

    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[VReg] {
        &self.blocks[block.index()].args
    }

    fn inst_operands(&self, inst: Inst) -> &[Operand] {
        &self.insts[inst.index()].operands
    }

    fn inst_clobbers(&self, _: Inst) -> PRegSet {
        PRegSet::empty()
    }

    fn num_vregs(&self) -> usize {
        self.register_count
    }

    /// In units of eight bytes.
    fn spillslot_size(&self, class: RegClass) -> usize {
        if class == VECTOR { self.vector_bytes() / 8 } else { 1 }
    }
}
