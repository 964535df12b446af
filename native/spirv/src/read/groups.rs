//! What a group or sub-group does together: votes, broadcasts, reductions, scans, shuffles and copies.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{BuiltIn, GroupOperation, Op as Spv};
use zonda_ir::{BinaryOp, Conversion, Op, Scope, Space, Type, Value};

use super::formula::formula;
use super::formula::operations::*;
use super::function::{KernelReader, Parts};
use super::functions::bits_of;
use super::memory::Access;
use super::operands::Operands;
use super::{Result, unsupported};

/// No engine has larger groups.
const MAX_GROUP_SIZE: u32 = 1024;

/// The work-items of a group or sub-group.
#[derive(Clone, Copy)]
struct Team {
    scope: Scope,
    /// This work-item's number among them, and how many they are, as `I32`s.
    number: Value,
    size: Value,
}

impl KernelReader<'_, '_> {
    pub(super) fn group(&mut self, inst: &Instruction) -> Result<Option<Parts>> {
        let op = match inst.opcode() {
            Spv::GroupIAdd => Add,
            Spv::GroupFAdd => FAdd,
            Spv::GroupSMin => SMin,
            Spv::GroupSMax => SMax,
            Spv::GroupUMin => UMin,
            Spv::GroupUMax => UMax,
            Spv::GroupFMin => FMin,
            Spv::GroupFMax => FMax,
            Spv::GroupAll => And,
            Spv::GroupAny => Or,
            Spv::GroupBroadcast => return self.broadcast(inst).map(Some),
            Spv::GroupAsyncCopy => return self.copy_together(inst).map(Some),
            Spv::GroupWaitEvents => {
                let scope = self.team(inst)?.scope;
                self.builder.push(Op::Barrier(scope), Type::Void);
                return Ok(Some(Parts::new()));
            }
            Spv::SubgroupShuffleINTEL
            | Spv::SubgroupShuffleXorINTEL
            | Spv::SubgroupShuffleUpINTEL
            | Spv::SubgroupShuffleDownINTEL => return self.shuffles(inst).map(Some),
            _ => return Ok(None),
        };
        let (operation, value) = match inst.operands.get(1) {
            Some(&Operand::GroupOperation(operation)) => (operation, inst.id(2)?),
            _ => (GroupOperation::Reduce, inst.id(1)?),
        };
        let team = self.team(inst)?;
        let mut results = Parts::new();
        for part in self.parts(value)? {
            self.charge(64)?;
            let (ty, part) = (self.builder.ty(part), self.widen_half(part));
            let (sum, b) = (self.scan(team, op, part), &mut self.builder);
            let result = match operation {
                GroupOperation::InclusiveScan => sum,
                GroupOperation::Reduce => {
                    let last = formula!(b, (Sub {team.size} 1));
                    self.exchange(team.scope, team.number, sum, last)
                }
                GroupOperation::ExclusiveScan => {
                    let before = formula!(b, (SMax (Sub {team.number} 1) 0));
                    let (before, b) = (self.exchange(team.scope, team.number, sum, before), &mut self.builder);
                    let highest = (ty.mask() >> 1) as i64;
                    let neutral = match op {
                        FMin | FMax => b.float(b.ty(sum), if op == FMin { f64::INFINITY } else { f64::NEG_INFINITY }),
                        SMin | SMax => b.int(ty, if op == SMin { highest } else { !highest }),
                        _ => b.int(b.ty(sum), -i64::from(op == UMin)),
                    };
                    formula!(b, (If (Eq {team.number} 0) neutral before))
                }
                _ => return unsupported(format!("the group operation {operation:?}")),
            };
            results.push(self.resize_float(result, ty, None));
        }
        Ok(Some(results))
    }

    fn small_builtin(&mut self, builtin: BuiltIn, axis: u8) -> Result<Value> {
        let value = self.builtin(builtin, axis)?;
        Ok(self.builder.resize(value, Type::I32, false))
    }

    /// From the scope that is the first operand.
    fn team(&mut self, inst: &Instruction) -> Result<Team> {
        let scope = self.scope(inst.id(0)?)?;
        let (number, size) = match scope {
            Scope::SubGroup => (BuiltIn::SubgroupLocalInvocationId, self.builtin(BuiltIn::SubgroupSize, 0)?),
            Scope::Group => (BuiltIn::LocalInvocationIndex, self.group_items()?),
            Scope::Device => return unsupported(format!("Op{} across work-groups", inst.class.opname)),
        };
        Ok(Team { scope, number: self.small_builtin(number, 0)?, size: self.builder.resize(size, Type::I32, false) })
    }

    /// `value`, as the work-item numbered `from` has it.
    fn exchange(&mut self, scope: Scope, own: Value, value: Value, from: Value) -> Value {
        let (ty, b) = (self.builder.ty(value), &mut self.builder);
        let word = match ty {
            Type::Bool => formula!(b, (If value 1 {b.int(Type::I32, 0)})),
            _ if ty.bits() < 32 => {
                let bits = bits_of(b, value);
                b.resize(bits, Type::I32, false)
            }
            _ => value,
        };
        let taken = if scope == Scope::SubGroup {
            b.push(Op::Shuffle { value: word, lane: from }, b.ty(word))
        } else {
            let board =
                *self.board.get_or_insert_with(|| b.kernel.reserve("group_board", Space::Local, 8 * MAX_GROUP_SIZE, 8));
            let from = formula!(b, (And from {i64::from(MAX_GROUP_SIZE) - 1}));
            let [own, from] = [own, from].map(|index| b.offset(board, index, b.ty(word).bytes()));
            b.store(own, word);
            b.push(Op::Barrier(scope), Type::Void);
            let taken = b.load(b.ty(word), from);
            b.push(Op::Barrier(scope), Type::Void);
            taken
        };
        match Type::int_of_width(ty.bits()) {
            None => formula!(b, (Ne taken 0)),
            Some(narrow) if ty.bits() < 32 => {
                let bits = b.resize(taken, narrow, false);
                b.convert(Conversion::Bitcast, bits, ty)
            }
            Some(_) => taken,
        }
    }

    /// Combines the values of the work-items up to this one, over distances that double.
    fn scan(&mut self, team: Team, op: BinaryOp, value: Value) -> Value {
        let b = &mut self.builder;
        let first = [b.int(Type::I32, 1), value];
        let ((header, state), body, exit) = (b.block_taking(&first), b.kernel.add_block(), b.kernel.add_block());
        let (distance, sum) = (state[0], state[1]);
        b.jump(header, &first);
        b.block = header;
        let more = formula!(b, (ULt distance {team.size}));
        b.branch(more, body, exit);
        b.block = body;
        let from = formula!(b, (SMax (Sub {team.number} distance) 0));
        let (other, b) = (self.exchange(team.scope, team.number, sum, from), &mut self.builder);
        let next = [formula!(b, (Shl distance 1)), formula!(b, (If (ULt {team.number} distance) sum (op other sum)))];
        b.jump(header, &next);
        b.block = exit;
        sum
    }

    fn broadcast(&mut self, inst: &Instruction) -> Result<Parts> {
        let (team, mut from) = (self.team(inst)?, self.builder.int(Type::I32, 0));
        for (axis, position) in (0..3).zip(self.parts(inst.id(2)?)?).rev() {
            let (extent, b) = (self.small_builtin(BuiltIn::WorkgroupSize, axis)?, &mut self.builder);
            from = formula!(b, (Add (Mul from extent) {b.resize(position, Type::I32, false)}));
        }
        Ok(self
            .parts(inst.id(1)?)?
            .into_iter()
            .map(|part| self.exchange(team.scope, team.number, part, from))
            .collect())
    }

    /// Shifts up and down take from a second value where they pass the end of the sub-group.
    fn shuffles(&mut self, inst: &Instruction) -> Result<Parts> {
        let own = self.small_builtin(BuiltIn::SubgroupLocalInvocationId, 0)?;
        let size = self.small_builtin(BuiltIn::SubgroupMaxSize, 0)?;
        let shifts = matches!(inst.opcode(), Spv::SubgroupShuffleUpINTEL | Spv::SubgroupShuffleDownINTEL);
        let (given, b) = (self.scalar(inst.id(1 + usize::from(shifts))?)?, &mut self.builder);
        let from = match inst.opcode() {
            Spv::SubgroupShuffleXorINTEL => formula!(b, (Xor own given)),
            Spv::SubgroupShuffleDownINTEL => formula!(b, (Add own given)),
            Spv::SubgroupShuffleUpINTEL => formula!(b, (Sub (Add own size) given)),
            _ => given,
        };
        let lane = if shifts { formula!(b, (And from (Sub size 1))) } else { from };
        let mut take = |id| -> Result<Parts> {
            Ok(self.parts(id)?.into_iter().map(|part| self.exchange(Scope::SubGroup, own, part, lane)).collect())
        };
        let lower = take(inst.id(0)?)?;
        if !shifts {
            return Ok(lower);
        }
        let (upper, b) = (take(inst.id(1)?)?, &mut self.builder);
        Ok(lower.into_iter().zip(upper).map(|(lower, upper)| formula!(b, (If (ULt from size) lower upper))).collect())
    }

    /// The copy is done at once, so waiting for its event is a barrier. The stride is that of the global side.
    fn copy_together(&mut self, inst: &Instruction) -> Result<Parts> {
        let (team, target, source) = (self.team(inst)?, self.value(inst.id(1)?)?, self.scalar(inst.id(2)?)?);
        let (count, stride) = (self.scalar(inst.id(3)?)?, self.scalar(inst.id(4)?)?);
        let element = self.module.types.pointee(target.ty)?;
        let layout = self.module.types.get(element)?;
        let b = &mut self.builder;
        let [first, step, count, stride] =
            [team.number, team.size, count, stride].map(|it| b.resize(it, Type::I64, false));
        let ((header, state), body, exit) = (b.block_taking(&[first]), b.kernel.add_block(), b.kernel.add_block());
        b.jump(header, &[first]);
        b.block = header;
        let (at, size) = (state[0], b.int(Type::I64, layout.size as i64));
        let more = formula!(b, (ULt at count));
        b.branch(more, body, exit);
        b.block = body;
        let [to, from] = [target.parts[0], source].map(|base| {
            let index = if b.ty(base) == Type::Ptr(Space::Local) { at } else { formula!(b, (Mul at stride)) };
            b.offset(base, index, layout.size as u32)
        });
        self.copy(to, from, size, Access { align: layout.align, volatile: false });
        let next = self.builder.binary(Add, at, step);
        self.builder.jump(header, &[next]);
        self.builder.block = exit;
        self.zero(inst.ty()?)
    }
}
