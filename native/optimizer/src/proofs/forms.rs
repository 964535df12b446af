//! An address as sums of multiples of variables, whose factors and bounds a launch's numbers give.

use smallvec::{SmallVec, smallvec};
use zonda_ir::analysis::is_invariant;
use zonda_ir::{BinaryOp, Block, Conversion, Op, Predicate, Type, Value};
use zonda_kernel::{ParallelLoop, Parameter};

use super::interval::Interval;
use super::ranges::Ranges;
use super::tape::{Bounds, Results, Step};

const MAX_DEPTH: usize = 16;
const MAX_TERMS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub struct Term {
    /// For a loop's counter, it stands for the number of turns so far.
    pub variable: Value,
    pub factor: Bounds,
    pub range: Bounds,
}

#[derive(Clone, PartialEq)]
pub struct Sum {
    pub constant: Bounds,
    pub terms: SmallVec<[Term; 3]>,
}

#[derive(Clone, PartialEq)]
pub struct Form {
    /// The offset in the buffer, in bytes. For a row, its place in its table follows, and then that of the array which
    /// holds it, and so on. Two addresses are the same only if each of these is.
    pub levels: Vec<Sum>,
    /// The sums that stand for ints, and are right only if they do not overflow.
    pub ints: Vec<Sum>,
}

impl Sum {
    pub fn bounds_mut(&mut self) -> impl Iterator<Item = &mut Bounds> {
        self.terms.iter_mut().flat_map(|term| [&mut term.factor, &mut term.range]).chain([&mut self.constant])
    }

    pub fn fits_an_int(&self, results: &Results) -> bool {
        let add = |sum: Interval, term: &Term| {
            let product = results[term.range].binary(BinaryOp::Mul, results[term.factor], Type::I64);
            sum.binary(BinaryOp::Add, product, Type::I64)
        };
        let all = self.terms.iter().fold(results[self.constant], add);
        all.low >= i32::MIN.into() && all.high <= i32::MAX.into()
    }
}

pub struct Former<'r, 't, 'a> {
    ranges: &'r mut Ranges<'t, 'a>,
    parallel: &'r ParallelLoop,
    block: Block,
    ints: Vec<Sum>,
}

impl<'r, 't, 'a> Former<'r, 't, 'a> {
    /// Of a pointer, as seen in a block.
    pub fn form(
        ranges: &'r mut Ranges<'t, 'a>,
        parallel: &'r ParallelLoop,
        pointer: Value,
        block: Block,
    ) -> Option<Form> {
        let (mut former, mut levels) = (Former { ranges, parallel, block, ints: Vec::new() }, Vec::new());
        let mut next = Some(pointer);
        while let Some(pointer) = next {
            let (sum, base) = former.offset(pointer)?;
            levels.push(sum);
            next = former.outer_place(base, levels.last_mut()?)?;
        }
        Some(Form { levels, ints: former.ints })
    }

    /// The address in a table that says which row or which array `base` and `sum` are in, if they are in any.
    fn outer_place(&mut self, base: Value, sum: &mut Sum) -> Option<Option<Value>> {
        let kernel = self.ranges.analyses.kernel;
        match (&kernel[base].op, self.ranges.function.parameter_of(base)) {
            (_, Some(Parameter::Address(binding))) if self.parallel.nested_tables.contains(&binding) => {
                let is_loaded = |term: &&Term| matches!(kernel[term.variable].op, Op::Load { .. });
                let [first_row] = Vec::from_iter(sum.terms.iter().filter(is_loaded).map(|it| it.variable))[..] else {
                    return None;
                };
                sum.terms.retain(|term| term.variable != first_row);
                // A row's number is within its table, and so cannot overflow.
                self.ints.retain(|int| int.terms.iter().all(|term| term.variable != first_row));
                Some(kernel[first_row].op.pointer())
            }
            (_, Some(Parameter::Address(_))) => {
                let mut starts = sum.terms.iter().map(|term| term.variable).filter(|&it| self.is_row_start(it));
                let (Some(start), None) = (starts.next(), starts.next()) else { return Some(None) };
                // What is left is the index within the row.
                self.ints.iter_mut().chain([sum]).for_each(|it| it.terms.retain(|term| term.variable != start));
                Some(kernel[start].op.pointer())
            }
            (&Op::Convert(Conversion::Bitcast, address), _) => kernel[address].op.pointer().map(Some),
            _ => None,
        }
    }

    fn is_row_start(&self, value: Value) -> bool {
        let kernel = self.ranges.analyses.kernel;
        let Op::Load { mut pointer, .. } = kernel[value].op else { return false };
        while let Op::Offset { base, .. } = kernel[pointer].op {
            pointer = base;
        }
        let parameter = self.ranges.function.parameter_of(pointer);
        self.parallel.row_starts.iter().any(|&binding| parameter == Some(Parameter::Address(binding)))
    }

    /// How far a pointer is from the one that it is reckoned from, and that one.
    fn offset(&mut self, mut pointer: Value) -> Option<(Sum, Value)> {
        let mut sum = self.number(0);
        while let Op::Offset { base, index, stride } = self.ranges.analyses.kernel[pointer].op {
            let (index, stride) = (self.widened(index, 0)?, self.point(stride.into()));
            let bytes = self.times(index, stride);
            (sum, pointer) = (self.plus(sum, bytes)?, base);
        }
        Some((sum, pointer))
    }

    fn point(&mut self, number: i64) -> Bounds {
        self.ranges.tape.constant(Interval::point(number))
    }

    fn number(&mut self, number: i64) -> Sum {
        Sum { constant: self.point(number), terms: SmallVec::new() }
    }

    fn step(&mut self, op: BinaryOp, a: Bounds, b: Bounds) -> Bounds {
        let neutral = match op {
            BinaryOp::Add | BinaryOp::Sub => 0,
            BinaryOp::Mul | BinaryOp::SDiv => 1,
            _ => i64::MIN,
        };
        let neutral = Some(Interval::point(neutral));
        match [a, b].map(|operand| self.ranges.tape.fixed(operand) == neutral) {
            [true, _] if op.is_commutative() => b,
            [_, true] => a,
            _ => self.ranges.tape.add(Step::Binary(op, [a, b], Type::I64)),
        }
    }

    fn times(&mut self, mut sum: Sum, factor: Bounds) -> Sum {
        sum.constant = self.step(BinaryOp::Mul, sum.constant, factor);
        sum.terms.iter_mut().for_each(|term| term.factor = self.step(BinaryOp::Mul, term.factor, factor));
        sum
    }

    fn plus(&mut self, mut sum: Sum, other: Sum) -> Option<Sum> {
        sum.constant = self.step(BinaryOp::Add, sum.constant, other.constant);
        for term in other.terms {
            match sum.terms.iter_mut().find(|known| known.variable == term.variable) {
                Some(known) => known.factor = self.step(BinaryOp::Add, known.factor, term.factor),
                None => sum.terms.push(term),
            }
        }
        (sum.terms.len() <= MAX_TERMS).then_some(sum)
    }

    fn widened(&mut self, value: Value, depth: usize) -> Option<Sum> {
        let sum = self.sum(value, depth)?;
        if self.ranges.analyses.kernel.ty(value) == Type::I32 && !self.ints.contains(&sum) {
            self.ints.push(sum.clone());
        }
        Some(sum)
    }

    fn sum(&mut self, value: Value, depth: usize) -> Option<Sum> {
        let (kernel, block, depth) = (self.ranges.analyses.kernel, self.block, depth + 1);
        let is_fixed = |value| is_invariant(kernel, value);
        match kernel[value].op {
            _ if is_fixed(value) => Some(Sum { constant: self.ranges.of(value, block), terms: SmallVec::new() }),
            _ if depth == MAX_DEPTH => None,
            Op::Convert(Conversion::SExt, a) if kernel.ty(a) == Type::I32 => self.widened(a, depth),
            Op::Convert(Conversion::Trunc, a) if kernel.ty(value) == Type::I32 => self.sum(a, depth),
            Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, b) => {
                let (a, b, sign) = (self.sum(a, depth)?, self.sum(b, depth)?, if op == BinaryOp::Add { 1 } else { -1 });
                let sign = self.point(sign);
                let b = self.times(b, sign);
                self.plus(a, b)
            }
            Op::Binary(BinaryOp::Mul, a, b) if is_fixed(a) || is_fixed(b) => {
                let (varying, fixed) = if is_fixed(a) { (b, a) } else { (a, b) };
                let (sum, factor) = (self.sum(varying, depth)?, self.ranges.of(fixed, block));
                Some(self.times(sum, factor))
            }
            Op::Binary(BinaryOp::Shl, a, bits) if is_fixed(bits) => {
                let operands = [self.point(1), self.ranges.of(bits, block)];
                let factor = self.ranges.tape.add(Step::Binary(BinaryOp::Shl, operands, Type::I64));
                self.sum(a, depth).map(|sum| self.times(sum, factor))
            }
            Op::Param if let Some(sum) = self.counter(value, depth) => Some(sum),
            _ => {
                let term = Term { variable: value, factor: self.point(1), range: self.ranges.of(value, block) };
                Some(Sum { terms: smallvec![term], ..self.number(0) })
            }
        }
    }

    /// A counter that starts elsewhere in each iteration is its start and a number of steps.
    fn counter(&mut self, param: Value, depth: usize) -> Option<Sum> {
        let (analyses, block) = (self.ranges.analyses, self.block);
        let (kernel, loops) = (analyses.kernel, analyses.loops());
        let mut counted = analyses.inductions().iter().enumerate().filter_map(|(at, it)| Some((at, it.counted?)));
        let (index, counted) = counted.find(|(_, counted)| counted.counter.param == param)?;
        let header = loops.all[index].header;
        let entries = analyses.cfg.predecessors(header).iter().filter(|&&from| !loops.contains(index, from));
        let edges = entries.flat_map(|&from| kernel[from].terminator.edges()).filter(|edge| edge.target == header);
        let [first] = Vec::from_iter(edges.map(|edge| edge.args[counted.counter.place]))[..] else { return None };
        let is_inside = loops.contains(index, block) && block != header;
        if is_invariant(kernel, first) || !is_invariant(kernel, counted.counter.step) || !is_inside {
            return None;
        }

        let (start, step) = (self.sum(first, depth)?, self.ranges.of(counted.counter.step, block));
        let [now, then] = [param, first].map(|value| self.ranges.of(value, block));
        let (moved, zero) = (self.step(BinaryOp::Sub, now, then), self.point(0));
        let mut turns = self.step(BinaryOp::SDiv, moved, step);
        turns = self.ranges.tape.add(Step::Given(Predicate::SLe, true, [turns, zero]));
        let ends = match kernel[counted.end].op {
            Op::Binary(BinaryOp::SMin, a, b) => vec![a, b],
            _ => vec![counted.end],
        };
        // An end that is a fixed distance from the start bounds the turns far better than their two ranges do.
        for end in ends.into_iter().filter(|_| counted.predicate == Predicate::SLt) {
            if let Some(end) = self.sum(end, depth).filter(|end| end.terms == start.terms) {
                let (distance, less) = (self.step(BinaryOp::Sub, end.constant, start.constant), self.point(-1));
                let reach = self.step(BinaryOp::Add, distance, less);
                let last = self.step(BinaryOp::SDiv, reach, step);
                let last = self.step(BinaryOp::SMax, last, zero);
                turns = self.ranges.tape.add(Step::Given(Predicate::SLe, false, [turns, last]));
            }
        }
        let steps = Sum { constant: zero, terms: smallvec![Term { variable: param, factor: step, range: turns }] };
        self.plus(start, steps)
    }
}
