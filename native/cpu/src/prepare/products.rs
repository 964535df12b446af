//! Lets a sum take the products that it should skip, with factors of `0` and `-0`, which leave any sum as it is.
//!
//! The choice of `if (inside) sum += a * b` then no longer lies between one addition and the next, and the sums that share
//! a factor and a condition need only one. That suits a processor which cannot mask an addition.

use rustc_hash::{FxHashMap, FxHashSet};
use zonda_ir::BinaryOp::{FAdd, FDiv, FMul, FSub};
use zonda_ir::analysis::Cfg;
use zonda_ir::eval::float_value;
use zonda_ir::{Block, Builder, Kernel, Op, Terminator, Value, passes};

/// `condition ? sum + factors[0] * factors[1] : sum`
struct Term {
    condition: Value,
    sum: Value,
    /// The first is zero where the condition fails.
    factors: [Value; 2],
    is_fused: bool,
}

pub(super) fn add_unconditionally(kernel: &mut Kernel) {
    let cfg = Cfg::new(kernel);
    let zero_unless = FxHashSet::from_iter(cfg.order().iter().flat_map(|&join| guarded_values(kernel, &cfg, join)));
    if zero_unless.is_empty() {
        return;
    }
    let signalling = maybe_signalling(kernel, &cfg);
    let insts = cfg.order().iter().flat_map(|&block| &kernel[block].insts);
    let terms = insts.filter_map(|&inst| Some((inst, term(kernel, inst, &zero_unless)?)));
    let terms = FxHashMap::from_iter(terms.filter(|(_, term)| !signalling.contains(&term.sum)));
    let (mut sharers, choice) = (FxHashMap::<_, u32>::default(), |term: &Term| (term.condition, term.factors[1]));
    terms.values().for_each(|term| *sharers.entry(choice(term)).or_default() += 1);
    passes::rewrite(kernel, |ir, inst| terms.get(&inst).filter(|it| sharers[&choice(it)] > 1).map(|it| it.add(ir)));
}

impl Term {
    fn add(&self, ir: &mut Builder) -> Value {
        let [zeroed, other] = self.factors;
        let nothing = ir.float(ir.ty(other), -0.0);
        let other = ir.select(self.condition, other, nothing);
        if self.is_fused {
            return ir.fma(zeroed, other, self.sum);
        }
        let product = ir.binary(FMul, zeroed, other);
        ir.binary(FAdd, self.sum, product)
    }
}

fn term(kernel: &Kernel, inst: Value, zero_unless: &FxHashSet<(Value, Value)>) -> Option<Term> {
    let Op::Select(condition, added, sum) = kernel[inst].op else { return None };
    let (a, b, is_fused) = match kernel[added].op {
        Op::Fma(a, b, onto) if onto == sum => (a, b, true),
        Op::Binary(FAdd, x, y) if x == sum || y == sum => {
            let Op::Binary(FMul, a, b) = kernel[if x == sum { y } else { x }].op else { return None };
            (a, b, false)
        }
        _ => return None,
    };
    let factors = [[a, b], [b, a]].into_iter().find(|it| zero_unless.contains(&(it[0], condition)))?;
    Some(Term { condition, sum, factors, is_fused })
}

/// The parameters of a block that are zero where a branch has gone straight to it, each with that branch's condition.
fn guarded_values(kernel: &Kernel, cfg: &Cfg, join: Block) -> Vec<(Value, Value)> {
    let &[a, b] = cfg.predecessors(join) else { return Vec::new() };
    let found = [(a, b), (b, a)].into_iter().find_map(|(top, side)| match &kernel[top].terminator {
        Terminator::Branch(condition, [then, otherwise])
            if (then.target, otherwise.target) == (side, join) && cfg.predecessors(side) == [top] =>
        {
            let zeros = kernel[join].params.iter().zip(&otherwise.args).filter(|it| kernel.as_const(*it.1) == Some(0));
            (!cfg.is_back_edge(top, join)).then(|| zeros.map(|(&param, _)| (param, *condition)).collect())
        }
        _ => None,
    });
    found.unwrap_or_default()
}

/// The floats that may be a signalling NaN, whose bits even the addition of `-0` would change.
fn maybe_signalling(kernel: &Kernel, cfg: &Cfg) -> FxHashSet<Value> {
    let mut flows = FxHashMap::<Value, Vec<Value>>::default();
    for edge in cfg.order().iter().flat_map(|&block| kernel[block].terminator.edges()) {
        edge.args
            .iter()
            .zip(&kernel[edge.target].params)
            .for_each(|(&arg, &to)| flows.entry(arg).or_default().push(to));
    }
    let mut pending = Vec::new();
    for value in (0..kernel.value_count() as u32).map(Value).filter(|&value| kernel.ty(value).is_float()) {
        match kernel[value].op {
            Op::Param | Op::Fma(..) | Op::Binary(FAdd | FSub | FMul | FDiv, ..) => {}
            Op::Const(bits) if !float_value(kernel.ty(value), bits).is_nan() => {}
            Op::Select(_, a, b) => [a, b].into_iter().for_each(|from| flows.entry(from).or_default().push(value)),
            _ => pending.push(value),
        }
    }
    let mut found = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if found.insert(value) {
            pending.extend(flows.get(&value).into_iter().flatten());
        }
    }
    found
}
