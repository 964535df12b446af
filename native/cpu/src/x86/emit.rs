//! Lays the blocks out and encodes them. The constants come first, and then the code.

use std::fmt::Write;

use iced_x86::Code::{self, *};
use iced_x86::{Encoder, FastFormatter, IcedError, Instruction, MemoryOperand, Register};
use regalloc2::{Allocation, Block, Edit, InstOrEdit, Output};

use super::codes;
use super::machine::{End, GENERAL, Machine, Slot, Step, VECTOR, View};

type Result<T> = std::result::Result<T, IcedError>;

const SCRATCH: Register = Register::RDI;
const SAVED: [Register; 6] = [Register::RBX, Register::RBP, Register::R12, Register::R13, Register::R14, Register::R15];
const LOOP_ALIGN: usize = 32;

/// In the order of [`Flag`](super::machine::Flag).
#[rustfmt::skip]
const JUMPS: [Code; 10] = [
    Je_rel32_64, Jne_rel32_64, Jl_rel32_64, Jge_rel32_64, Jle_rel32_64, Jg_rel32_64, Jb_rel32_64, Jae_rel32_64,
    Jbe_rel32_64, Ja_rel32_64,
];

pub(super) struct Image {
    pub bytes: Vec<u8>,
    pub entry: usize,
    /// The memory that the code uses below its scratch address.
    pub spill_bytes: u32,
}

#[derive(Clone, Copy)]
enum Place {
    Register(Register),
    Memory(MemoryOperand),
    Immediate(i64),
}

struct Emitter<'a> {
    machine: &'a Machine,
    spill_bytes: i64,
    encoder: Encoder,
    position: usize,
    text: Option<&'a mut String>,
    /// Where each jump ends, and the block that it leads to.
    jumps: Vec<(usize, usize)>,
}

pub(super) fn emit(machine: &Machine, output: &Output, text: Option<&mut String>) -> Result<Image> {
    let spill_bytes = (output.num_spillslots as u32 * 8).next_multiple_of(crate::abi::ALIGN);
    let entry = machine.pool.len().next_multiple_of(64);
    let (mut encoder, mut pool) = (Encoder::try_new(64)?, machine.pool.clone());
    pool.resize(entry, 0);
    encoder.set_buffer(pool);
    let mut emitter =
        Emitter { machine, spill_bytes: spill_bytes.into(), encoder, position: entry, text, jumps: Vec::new() };
    let bodies: Vec<_> = (0..machine.blocks.len()).map(|block| emitter.body(output, block)).collect::<Result<_>>()?;

    // A block that only jumps on is left out. One that jumps back stays, lest an empty loop be followed for ever.
    let mut targets: Vec<usize> = (0..bodies.len()).collect();
    for (block, data) in machine.blocks.iter().enumerate().skip(1).rev() {
        if bodies[block].is_empty() && matches!(data.end, End::Jump) {
            let next = targets[data.successors[0].index()];
            if next > block || !bodies[next].is_empty() {
                targets[block] = next;
            }
        }
    }
    let mut order: Vec<_> = (0..bodies.len()).filter(|&block| targets[block] == block).collect();
    order.sort_by_key(|&block| machine.blocks[block].cold);
    let mut starts_loop = vec![false; bodies.len()];
    for &block in order.iter().filter(|&&block| !machine.blocks[block].cold) {
        let successors = machine.blocks[block].successors.iter().map(|next| targets[next.index()]);
        successors.filter(|&next| next <= block).for_each(|header| starts_loop[header] = true);
    }

    SAVED.into_iter().try_for_each(|register| emitter.put(Instruction::with1(Push_r64, register)?))?;
    let mut starts = vec![0; bodies.len()];
    for (at, &block) in order.iter().enumerate() {
        if starts_loop[block] {
            emitter.align();
        }
        starts[block] = emitter.position;
        emitter.note(format_args!("L{block}:"));
        bodies[block].iter().try_for_each(|&instruction| emitter.put(instruction))?;
        let successors: Vec<_> = machine.blocks[block].successors.iter().map(|next| targets[next.index()]).collect();
        emitter.end(machine.blocks[block].end, &successors, order.get(at + 1).copied())?;
    }
    let mut bytes = emitter.encoder.take_buffer();
    for (end, target) in emitter.jumps {
        bytes[end - 4..end].copy_from_slice(&(starts[target].wrapping_sub(end) as u32).to_le_bytes());
    }
    Ok(Image { bytes, entry, spill_bytes })
}

impl Emitter<'_> {
    fn note(&mut self, line: std::fmt::Arguments) {
        if let Some(text) = &mut self.text {
            let _ = writeln!(text, "{line}");
        }
    }

    fn put(&mut self, instruction: Instruction) -> Result<()> {
        if let Some(text) = &mut self.text {
            text.push_str("  ");
            FastFormatter::new().format(&instruction, text);
            text.push('\n');
        }
        self.position += self.encoder.encode(&instruction, self.position as u64)?;
        Ok(())
    }

    fn align(&mut self) {
        const PREFIX: u8 = 0x66;
        const NOP: u8 = 0x90;
        while !self.position.is_multiple_of(LOOP_ALIGN) {
            self.position += 1;
            self.encoder.write_u8(if self.position.is_multiple_of(4) { NOP } else { PREFIX });
        }
    }

    fn jump(&mut self, code: Code, target: usize) -> Result<()> {
        let position = self.position as u64;
        self.position += self.encoder.encode(&Instruction::with_branch(code, position)?, position)?;
        self.jumps.push((self.position, target));
        if self.text.is_some() {
            let name = format!("{code:?}").to_lowercase();
            self.note(format_args!("  {} L{target}", name.trim_end_matches("_rel32_64")));
        }
        Ok(())
    }

    /// `next` is the block that follows in memory.
    fn end(&mut self, end: End, successors: &[usize], next: Option<usize>) -> Result<()> {
        let otherwise = match end {
            End::Jump => successors[0],
            End::Branch(flag) => {
                let swaps = Some(successors[0]) == next
                    || (self.machine.blocks[successors[1]].cold && Some(successors[1]) != next);
                let flag = if swaps { flag.opposite() } else { flag };
                self.jump(JUMPS[flag as usize], successors[usize::from(swaps)])?;
                successors[usize::from(!swaps)]
            }
            End::Return(status) => {
                self.put(Instruction::with2(Mov_r32_imm32, Register::EAX, status)?)?;
                SAVED.into_iter().rev().try_for_each(|register| self.put(Instruction::with1(Pop_r64, register)?))?;
                self.put(Instruction::with(VEX_Vzeroupper))?;
                return self.put(Instruction::with(Retnq));
            }
        };
        if Some(otherwise) == next { Ok(()) } else { self.jump(Jmp_rel32_64, otherwise) }
    }

    fn body(&self, output: &Output, block: usize) -> Result<Vec<Instruction>> {
        let mut body = Vec::new();
        for item in output.block_insts_and_edits(self.machine, Block::new(block)) {
            match item {
                InstOrEdit::Edit(&Edit::Move { from, to }) => body.push(self.transfer(from, to)?),
                InstOrEdit::Inst(inst) => {
                    for step in &self.machine.insts[inst.index()].steps {
                        body.push(self.step(step, output.inst_allocs(inst))?);
                    }
                }
            }
        }
        Ok(body)
    }

    fn register(&self, allocation: Allocation, view: View) -> Register {
        let number = allocation.as_reg().expect("the operand is constrained to a register").hw_enc() as u32;
        let first = match (view, self.machine.evex) {
            // The four old upper bytes lie between the first four low bytes and the rest.
            (View::R8, _) if number >= 4 => Register::AH,
            (View::R8, _) => Register::AL,
            (View::R16, _) => Register::AX,
            (View::R32, _) => Register::EAX,
            (View::R64, _) => Register::RAX,
            (View::Xmm, _) | (View::Half, false) => Register::XMM0,
            (View::Half, true) | (View::Full, false) => Register::YMM0,
            (View::Full, true) => Register::ZMM0,
            (View::K, _) => Register::K0,
        };
        first + number
    }

    fn place(&self, allocation: Allocation, view: View) -> Place {
        match allocation.as_stack() {
            Some(slot) => {
                Place::Memory(MemoryOperand::with_base_displ(SCRATCH, slot.index() as i64 * 8 - self.spill_bytes))
            }
            None => Place::Register(self.register(allocation, view)),
        }
    }

    fn transfer(&self, from: Allocation, to: Allocation) -> Result<Instruction> {
        let class = from.as_reg().or(to.as_reg()).expect("a move involves a register").class();
        let evex = usize::from(self.machine.evex);
        let (codes, view) = match class {
            GENERAL => ([Mov_r64_rm64, Mov_rm64_r64], View::R64),
            VECTOR => ([codes::LOAD[0][evex], codes::STORE[0][evex]], View::Full),
            _ => ([VEX_Kmovw_kr_km16, VEX_Kmovw_m16_kr], View::K),
        };
        build(codes[usize::from(to.is_stack())], &[self.place(to, view), self.place(from, view)])
    }

    fn step(&self, step: &Step, allocations: &[Allocation]) -> Result<Instruction> {
        let register = |(at, view): (u8, View)| self.register(allocations[usize::from(at)], view);
        let place = |slot: &Slot| match *slot {
            Slot::Register(at, view) => self.place(allocations[usize::from(at)], view),
            Slot::Immediate(number) => Place::Immediate(number),
            Slot::Pool { offset, broadcast } => Place::Memory(MemoryOperand {
                is_broadcast: broadcast,
                ..MemoryOperand::with_base_displ(Register::RIP, offset.into())
            }),
            Slot::Memory { base, index, scale, offset } => {
                let base = base.map_or(SCRATCH, |at| register((at, View::R64)));
                let (index, scale) = index.map_or((Register::None, 1), |index| (register(index), scale.into()));
                let size = u32::from(offset != 0);
                Place::Memory(MemoryOperand::with_base_index_scale_displ_size(base, index, scale, offset.into(), size))
            }
        };
        let places: smallvec::SmallVec<[Place; 4]> = step.slots.iter().map(place).collect();
        let mut instruction = build(step.code, &places)?;
        if let Some((mask, zeroes)) = step.mask {
            instruction.set_op_mask(register((mask, View::K)));
            instruction.set_zeroing_masking(zeroes);
        }
        instruction.set_has_lock_prefix(matches!(
            step.code,
            Xadd_rm32_r32 | Xadd_rm64_r64 | Cmpxchg_rm32_r32 | Cmpxchg_rm64_r64
        ));
        Ok(instruction)
    }
}

fn build(code: Code, places: &[Place]) -> Result<Instruction> {
    use Place::{Immediate as I, Memory as M, Register as R};
    match *places {
        [] => Ok(Instruction::with(code)),
        [R(a)] => Instruction::with1(code, a),
        [M(a)] => Instruction::with1(code, a),
        [R(a), R(b)] => Instruction::with2(code, a, b),
        [R(a), M(b)] => Instruction::with2(code, a, b),
        [R(a), I(b)] => Instruction::with2(code, a, b),
        [M(a), R(b)] => Instruction::with2(code, a, b),
        [M(a), I(b)] => Instruction::with2(code, a, b as i32),
        [R(a), R(b), R(c)] => Instruction::with3(code, a, b, c),
        [R(a), R(b), M(c)] => Instruction::with3(code, a, b, c),
        [R(a), R(b), I(c)] => Instruction::with3(code, a, b, c as i32),
        [R(a), M(b), R(c)] => Instruction::with3(code, a, b, c),
        [R(a), M(b), I(c)] => Instruction::with3(code, a, b, c as i32),
        [M(a), R(b), R(c)] => Instruction::with3(code, a, b, c),
        [R(a), R(b), R(c), R(d)] => Instruction::with4(code, a, b, c, d),
        [R(a), R(b), R(c), I(d)] => Instruction::with4(code, a, b, c, d as i32),
        [R(a), R(b), M(c), R(d)] => Instruction::with4(code, a, b, c, d),
        [R(a), R(b), M(c), I(d)] => Instruction::with4(code, a, b, c, d as i32),
        _ => unreachable!("{code:?} has operands in a new order"),
    }
}
