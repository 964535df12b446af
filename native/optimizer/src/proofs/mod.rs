//! What can be worked out about a launch from its counts and scalars, before it runs: which checks cannot fail, which
//! bytes it reads and writes, and how long it may take.

mod apart;
mod claims;
mod coverage;
mod effort;
mod forms;
mod interval;
mod pointers;
mod ranges;
mod tape;

use std::cell::LazyCell;
use std::ops::Range;

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};
use zonda_ir::analysis::{Analyses, Cfg};
use zonda_ir::{AtomicOp, BinaryOp, Block, Kernel, Op, Type, Value};
use zonda_kernel::{Access, Effort, Extent, ParallelLoop, Parameter, Target, Updates};

pub use self::apart::Apartness;
use self::claims::Claim;
pub use self::claims::apply;
use self::coverage::Slopes;
use self::effort::Estimator;
pub use self::effort::GUESSED_TURNS;
use self::interval::Interval;
pub use self::pointers::{Origin, Origins};
use self::ranges::Ranges;
use self::tape::{Bounds, Results, Step, Tape};
use crate::Bits;

/// The most stores that are tested for filling a range.
const MAX_FILLS: usize = 16;

/// What one launch does.
#[derive(Clone, Debug)]
pub struct Summary {
    /// The claims that hold.
    pub proved: Bits,
    /// For each binding.
    pub accesses: SmallVec<[Access; 8]>,
    pub effort: Effort,
}

/// Loads or stores at some offsets into a binding.
#[derive(PartialEq)]
struct Touch {
    binding: usize,
    offsets: Bounds,
    size: u32,
    reads: bool,
    updates: Updates,
    /// Of a store that every iteration makes.
    slopes: Option<Slopes>,
}

#[derive(Default)]
pub struct Prover {
    tape: Tape,
    /// Each claim's function, the claim, and the `Bool` that says whether it holds.
    claims: Vec<(usize, Claim, Bounds)>,
    touches: Vec<Touch>,
    estimator: Estimator,
    /// For each binding that is a table: what is done with the buffers whose addresses it holds.
    pub indirect: Vec<Access>,
}

impl Prover {
    /// Of an optimised loop, whose body has these analyses.
    pub fn new(parallel: &ParallelLoop, body: &Analyses, target: &Target) -> Prover {
        let mut prover = Prover { indirect: vec![Access::default(); parallel.bindings], ..Prover::default() };
        let (mut tape, combiner) = (Tape::default(), parallel.combiner.as_ref().map(|it| Analyses::new(&it.kernel)));
        for (index, (function, analyses)) in parallel.functions().zip([body].into_iter().chain(&combiner)).enumerate() {
            let mut ranges = Ranges::new(&mut tape, function, analyses);
            for (claim, holds) in claims::find(&mut ranges) {
                if ranges.tape.fixed(holds).is_none_or(is_true) {
                    prover.claims.push((index, claim, holds));
                }
            }
            prover.add_touches(&mut ranges, index == 0);
            prover.estimator.add(&mut ranges, &target.capabilities);
        }
        let Prover { claims, touches, estimator, .. } = &mut prover;
        let touched = touches
            .iter_mut()
            .flat_map(|touch| std::iter::once(&mut touch.offsets).chain(touch.slopes.iter_mut().flatten()));
        tape.finish(claims.iter_mut().map(|claim| &mut claim.2).chain(touched).chain(estimator.bounds_mut()).collect());
        Prover { tape, ..prover }
    }

    /// Only a body runs once for each index, and so can be known to fill a range.
    fn add_touches(&mut self, ranges: &mut Ranges, is_body: bool) {
        let (analyses, origins) = (ranges.analyses, Origins::new(ranges.function));
        let (kernel, anywhere) = (analyses.kernel, ranges.tape.constant(Interval::all(Type::I64)));
        let (mut stores, used) = (0, LazyCell::new(|| used_values(kernel, &analyses.cfg)));
        for (block, inst) in analyses.instructions() {
            let (op, Some(pointer)) = (&kernel[inst].op, kernel[inst].op.pointer()) else { continue };
            let (reads, updates) = (!matches!(op, Op::Store { .. }), updates_of(op, || used.contains(&inst)));
            let size = kernel.ty(kernel.held(inst)).bytes();
            for origin in origins.of(pointer) {
                if origin.indirect {
                    self.indirect[origin.binding].include(&access(Access::ANYWHERE, reads, updates));
                    continue;
                }
                let offsets = offsets(ranges, pointer, block);
                stores += usize::from(!reads);
                let fills = is_body
                    && !reads
                    && offsets.is_some()
                    && stores <= MAX_FILLS
                    && coverage::is_certain(analyses, block);
                let slopes = fills.then(|| coverage::slopes(ranges, pointer, block, 0)).flatten();
                let touch = Touch {
                    binding: origin.binding,
                    offsets: offsets.unwrap_or(anywhere),
                    size,
                    reads,
                    updates,
                    slopes,
                };
                if !self.touches.iter().rev().take(64).any(|known| *known == touch) {
                    self.touches.push(touch);
                }
            }
        }
    }

    /// The claims about one function that are among `proved`.
    pub fn proved(&self, function: usize, proved: &Bits) -> impl Iterator<Item = Claim> {
        let claims = self.claims.iter().enumerate();
        claims.filter(move |(index, claim)| claim.0 == function && proved.contains(*index)).map(|(_, claim)| claim.1)
    }

    pub fn summarize(&self, scalars: &[u64], extent: Extent) -> Summary {
        let mut results = Results::default();
        self.tape.run(scalars, extent, &mut results);
        let (accesses, effort) = (smallvec![Access::default(); self.indirect.len()], self.estimator.estimate(&results));
        let mut summary = Summary { proved: Bits::default(), accesses, effort };
        for (index, _) in self.claims.iter().enumerate().filter(|(_, claim)| is_true(results[claim.2])) {
            summary.proved.insert(index);
        }
        for touch in &self.touches {
            summary.accesses[touch.binding].include(&access(touch.bytes(&results), touch.reads, touch.updates));
        }
        for (touch, slopes) in self.touches.iter().filter_map(|touch| Some((touch, touch.slopes?))) {
            let filled = coverage::filled_bytes(slopes, touch.size, &results, extent);
            let access = &mut summary.accesses[touch.binding];
            // The bounds are wider than the slopes make them if anything could overflow.
            access.written_fully |= results[touch.offsets].low >= 0
                && touch.bytes(&results) == access.written
                && filled == Some(access.written.end - access.written.start);
        }
        summary
    }
}

impl Touch {
    fn bytes(&self, results: &Results) -> Range<u64> {
        let offsets = results[self.offsets];
        if offsets.is_empty() || offsets.high < 0 {
            0..0
        } else {
            offsets.low.max(0) as u64..offsets.high as u64 + u64::from(self.size)
        }
    }
}

fn access(bytes: Range<u64>, reads: bool, updates: Updates) -> Access {
    let [read, written] = [reads, updates != Updates::None].map(|does| if does { bytes.clone() } else { 0..0 });
    Access { read, written, written_fully: false, updates }
}

/// How an instruction that takes a pointer writes through it.
fn updates_of(op: &Op, result_is_used: impl FnOnce() -> bool) -> Updates {
    match op {
        Op::Load { .. } => Updates::None,
        Op::Store { .. } => Updates::Stores,
        _ if result_is_used() => Updates::Ordered,
        &Op::Atomic { op, .. } if op != AtomicOp::Exchange => Updates::Only(op),
        _ => Updates::Ordered,
    }
}

pub fn used_values(kernel: &Kernel, cfg: &Cfg) -> FxHashSet<Value> {
    let operands = |&block: &Block| {
        let insts = kernel[block].insts.iter();
        insts.flat_map(|&inst| kernel[inst].op.operands()).chain(kernel[block].terminator.operands())
    };
    cfg.order().iter().flat_map(operands).collect()
}

/// A claim about code that nothing reaches is true as well.
fn is_true(holds: Interval) -> bool {
    holds.is_empty() || holds.low == 1
}

/// How many bytes past the address of a binding a pointer is.
fn offsets(ranges: &mut Ranges, pointer: Value, block: Block) -> Option<Bounds> {
    let Op::Offset { base, index, stride } = ranges.function.kernel[pointer].op else {
        let is_binding = matches!(ranges.function.parameter_of(pointer), Some(Parameter::Address(_)));
        return is_binding.then(|| ranges.tape.constant(Interval::point(0)));
    };
    let base = offsets(ranges, base, block)?;
    let factors = [ranges.of(index, block), ranges.tape.constant(Interval::point(stride.into()))];
    let scaled = ranges.tape.add(Step::Binary(BinaryOp::Mul, factors, Type::I64));
    let at_start = ranges.tape.fixed(base) == Some(Interval::point(0));
    Some(if at_start { scaled } else { ranges.tape.add(Step::Binary(BinaryOp::Add, [base, scaled], Type::I64)) })
}
