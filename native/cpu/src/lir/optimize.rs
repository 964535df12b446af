//! Cleans up after the vectoriser, which computes each thing where it is used: shares equal values, moves them out of
//! loops, and drops what is unused.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use zonda_ir::analysis::{Cfg, Dominators, Loops};
use zonda_ir::{BinaryOp, Block, Conversion, Predicate, Type, UnaryOp};

use super::{Exit, Function, Inst, Op, Ty, Var};

/// A branch that is decided may make a parameter trivial, and that may decide another branch.
const MAX_ROUNDS: usize = 4;

/// Gives the graph as it then is.
pub(super) fn run(function: &mut Function, mut cfg: Cfg, mut dominators: Dominators) -> (Cfg, Dominators) {
    for _ in 0..MAX_ROUNDS {
        let mut aliases = Aliases((0..function.var_count() as u32).map(Var).collect());
        while find_trivial_params(function, &cfg, &mut aliases) {}
        number_values(function, &cfg, &dominators, &mut aliases);
        remove_dead_code(function, &cfg);
        if !decide_branches(function, &cfg, &dominators) {
            break;
        }
        cfg = function.cfg();
        dominators = Dominators::new(&cfg);
    }
    (cfg, dominators)
}

/// Removes the branches on constants, and on conditions that an earlier branch has tested.
fn decide_branches(function: &mut Function, cfg: &Cfg, dominators: &Dominators) -> bool {
    let mut tested: FxHashMap<Var, Vec<[Block; 2]>> = FxHashMap::default();
    let mut changed = false;
    for &block in cfg.order() {
        let Exit::Branch(condition, targets) = function[block].exit else { continue };
        let earlier = tested.entry(condition).or_default();
        let known = earlier.iter().find_map(|sides| sides.iter().position(|&side| dominators.dominates(side, block)));
        match function.as_bits(condition).map(|bit| usize::from(bit == 0)).or(known) {
            Some(side) => {
                function[block].exit = Exit::Jump(targets[side], Vec::new());
                changed = true;
            }
            None => earlier.push(targets),
        }
    }
    changed
}

/// For each value, one that equals it.
struct Aliases(Vec<Var>);

impl Aliases {
    fn resolve(&self, mut var: Var) -> Var {
        while let Some(&next) = self.0.get(var.index()).filter(|&&next| next != var) {
            var = next;
        }
        var
    }
}

fn find_trivial_params(function: &Function, cfg: &Cfg, aliases: &mut Aliases) -> bool {
    let mut found = false;
    for &block in cfg.order() {
        for (position, &param) in function[block].params.iter().enumerate() {
            let args = cfg.predecessors(block).iter().map(|&from| function[from].exit.operands()[position]);
            let mut others = args.map(|arg| aliases.resolve(arg)).filter(|&arg| arg != param);
            if let Some(only) = others.next().filter(|&first| others.all(|other| other == first))
                && aliases.resolve(param) == param
            {
                aliases.0[param.index()] = only;
                found = true;
            }
        }
    }
    found
}

/// Gives a value that equals `op`, or leaves `op` in a cheaper form.
fn fold(function: &mut Function, op: &mut Op, ty: Ty, definitions: &[Option<Op>]) -> Option<Var> {
    let definition = |var: Var| definitions.get(var.index()).copied().flatten();
    match *op {
        Op::Splat(a) => function.as_bits(a).map(|bits| function.bits(ty, bits)),
        Op::Bits(a) => match definition(a) {
            Some(Op::Mask(bits)) => Some(bits),
            _ => function.as_bits(a).map(|set| function.bits(ty, set * function.all_lanes())),
        },
        Op::Any(a) => {
            if let Some(Op::Mask(bits)) = definition(a) {
                *op = Op::Compare(Predicate::Ne, bits, function.bits(Ty::scalar(Type::I64), 0));
            }
            function.as_bits(a).map(|set| function.bits(ty, set))
        }
        Op::Binary(op @ (BinaryOp::And | BinaryOp::Or), a, b) if ty.lane == Type::Bool => {
            let (bit, known, other) =
                function.as_bits(a).map(|bit| (bit, a, b)).or(function.as_bits(b).map(|bit| (bit, b, a)))?;
            Some(if (bit == 0) == (op == BinaryOp::Or) { other } else { known })
        }
        Op::Select(_, a, b) if a == b => Some(a),
        Op::Select(condition, a, b) => function.as_bits(condition).map(|bit| if bit == 0 { b } else { a }),
        Op::Compare(predicate @ (Predicate::Eq | Predicate::Ne), a, b) => {
            let equal = a == b || function.as_bits(a)? == function.as_bits(b)?;
            Some(function.bits(ty, (equal == (predicate == Predicate::Eq)).into()))
        }
        Op::Unary(UnaryOp::Not, a) if let Some(bits) = function.as_bits(a) => Some(function.bits(ty, !bits)),
        Op::Convert(Conversion::SExt, a) => {
            function.as_bits(a).map(|bits| function.bits(ty, Type::I32.signed(bits) as u64))
        }
        Op::Convert(Conversion::Bitcast, a) => match definition(a) {
            Some(Op::Convert(Conversion::Bitcast, original)) => Some(original),
            _ => function.as_bits(a).map(|bits| function.bits(ty, bits)),
        },
        Op::Unary(UnaryOp::Not, a) => {
            match definition(a)? {
                Op::Unary(UnaryOp::Not, original) => return Some(original),
                Op::Compare(predicate, a, b) if !function.ty(a).vector => *op = opposite(predicate, a, b)?,
                // AVX2 makes these by negating their opposites.
                Op::Compare(predicate @ (Predicate::Ne | Predicate::SLe | Predicate::ULe), a, b) => {
                    *op = opposite(predicate, a, b)?
                }
                _ => {}
            }
            None
        }
        _ => None,
    }
}

fn opposite(predicate: Predicate, a: Var, b: Var) -> Option<Op> {
    let (predicate, a, b) = crate::vectorize::negate(predicate, a, b)?;
    Some(Op::Compare(predicate, a, b))
}

fn number_values(function: &mut Function, cfg: &Cfg, dominators: &Dominators, aliases: &mut Aliases) {
    let loops = Loops::new(cfg, dominators);
    let entries = FxHashSet::from_iter(loops.all.iter().filter_map(|cycle| dominators.parent(cycle.header)));
    let mut homes: Vec<Option<Block>> = vec![None; function.var_count()];
    let mut definitions: Vec<Option<Op>> = vec![None; function.var_count()];
    let mut known: FxHashMap<(Op, Ty), SmallVec<[Var; 1]>> = FxHashMap::default();
    for &block in cfg.order() {
        function[block].params.iter().for_each(|param| homes[param.index()] = Some(block));
        let cold = function[block].cold;
        for Inst { result, mut op } in std::mem::take(&mut function[block].insts) {
            op.operands_mut().into_iter().for_each(|operand| *operand = aliases.resolve(*operand));
            let ty = function.ty(result);
            let mut home = block;
            if op.is_pure() {
                let folded = fold(function, &mut op, ty, &definitions);
                let mut around = loops.innermost(block).filter(|_| !cold);
                let operand_homes: SmallVec<[Block; 4]> =
                    op.operands().iter().filter_map(|operand| *homes.get(operand.index())?).collect();
                while let Some(index) = around.filter(|&i| !operand_homes.iter().any(|&at| loops.contains(i, at))) {
                    home = dominators.parent(loops.all[index].header).unwrap_or(home);
                    around = loops.all[index].parent;
                }
                // Each loop has its own splat. One that a later loop has no room for would be spilled in every turn.
                let is_own = matches!(op, Op::Splat(_)) && entries.contains(&home);
                let equal = folded.or_else(|| {
                    // Cold code computes its own, so that hot code holds no register for it.
                    let at_hand = |at: Block| {
                        dominators.dominates(at, block) && (!cold || function[at].cold) && (!is_own || at == home)
                    };
                    known.get(&(op, ty))?.iter().rev().copied().find(|var| homes[var.index()].is_some_and(at_hand))
                });
                if let Some(equal) = equal {
                    aliases.0[result.index()] = equal;
                    continue;
                }
                known.entry((op, ty)).or_default().push(result);
            }
            (homes[result.index()], definitions[result.index()]) = (Some(home), Some(op));
            function[home].insts.push(Inst { result, op });
        }
        function[block].exit.operands_mut().iter_mut().for_each(|operand| *operand = aliases.resolve(*operand));
    }
}

pub(super) fn remove_dead_code(function: &mut Function, cfg: &Cfg) {
    let mut needs: Vec<SmallVec<[Var; 4]>> = vec![SmallVec::new(); function.var_count()];
    let mut pending = Vec::new();
    for &block in cfg.order() {
        for inst in &function[block].insts {
            needs[inst.result.index()] = inst.op.operands();
            pending.extend(inst.op.has_effect().then_some(inst.result));
        }
        match &function[block].exit {
            Exit::Jump(target, args) => {
                function[*target].params.iter().zip(args).for_each(|(param, &arg)| needs[param.index()].push(arg));
            }
            exit => pending.extend(exit.operands()),
        }
    }
    let mut live = vec![false; function.var_count()];
    while let Some(var) = pending.pop() {
        if !std::mem::replace(&mut live[var.index()], true) {
            pending.extend(&needs[var.index()]);
        }
    }

    for &block in cfg.order() {
        function[block].insts.retain(|inst| live[inst.result.index()]);
        if let Exit::Jump(target, args) = &function[block].exit {
            let kept = function[*target].params.iter().zip(args).filter(|(param, _)| live[param.index()]);
            function[block].exit = Exit::Jump(*target, kept.map(|(_, &arg)| arg).collect());
        }
    }
    function.blocks.iter_mut().for_each(|block| block.params.retain(|param| live[param.index()]));
}
