//! Gives accesses whose indices differ by a constant one address to count from. Equal loads then become one, and a
//! device's compiler sees which are neighbours.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use zonda_ir::analysis::{Analyses, Factors, Polynomial, Polynomials};
use zonda_ir::{BinaryOp, Builder, Conversion, Kernel, Op, Type, Value, passes};
use zonda_kernel::{Function, ParallelLoop, Parameter};

use super::tiles::predicates::guarded_pointer;

/// An index that is used is not far below zero, so one this much smaller has not wrapped round.
const MAX_DISTANCE: i64 = 1 << 20;

/// The base, the stride, and the index less its constant.
type Family = (Value, u32, Vec<(Factors, i64)>);

pub fn share(kernel: &mut Kernel) {
    let analyses = Analyses::new(kernel);
    let (mut polynomials, mut families) =
        (Polynomials::default(), FxHashMap::<Family, Vec<(Value, Rc<Polynomial>)>>::default());
    for (_, inst) in analyses.instructions() {
        if let Some((pointer, _)) = addressed(kernel, inst)
            && let Op::Offset { base, index, stride } = kernel[pointer].op
        {
            let index = polynomials.of(kernel, index);
            families.entry((base, stride, index.terms.clone())).or_default().push((pointer, index));
        }
    }
    let mut anchors = FxHashMap::default();
    for ((.., terms), members) in families {
        let least = members.iter().map(|member| member.1.constant).min().unwrap_or(0);
        if !terms.is_empty() && members.iter().any(|member| member.0 != members[0].0) {
            let near = members.into_iter().filter(|member| member.1.constant.abs_diff(least) < MAX_DISTANCE as u64);
            anchors.extend(near.map(|(pointer, index)| (pointer, (index, least))));
        }
    }
    if anchors.is_empty() {
        return;
    }

    let depths = loop_depths(&analyses);
    let mut built = FxHashMap::default();
    passes::rewrite(kernel, |ir, inst| {
        // The pointer itself stays, since it may have other uses, where its index could be anything.
        let (pointer, place) = addressed(ir.kernel, inst)?;
        let ((polynomial, least), &Op::Offset { base, index, stride }) =
            (anchors.get(&pointer)?, &ir.kernel[pointer].op)
        else {
            return None;
        };
        let anchor = *built.entry((ir.block, base, stride, &polynomial.terms)).or_insert_with(|| {
            let index = sum(ir, ir.ty(index), &polynomial.terms, *least, &depths);
            ir.offset(base, index, stride)
        });
        let near = ir.offset_bytes(anchor, (polynomial.constant - least) * i64::from(stride));
        *ir.kernel[inst].op.operands_mut()[place] = near;
        None
    });
}

/// The pointer that an instruction uses, and its place among the operands.
fn addressed(kernel: &Kernel, inst: Value) -> Option<(Value, usize)> {
    guarded_pointer(kernel, inst).or(kernel[inst].op.pointer().map(|pointer| (pointer, 0)))
}

fn loop_depths(analyses: &Analyses) -> Vec<u8> {
    let mut depths = vec![0u8; analyses.kernel.value_count()];
    for value in analyses.loops().all.iter().flat_map(|cycle| cycle.values(analyses.kernel)) {
        depths[value.index()] = depths[value.index()].saturating_add(1);
    }
    depths
}

/// What changes least often is added first, so that it can leave the loops.
fn sum(ir: &mut Builder<'_>, ty: Type, terms: &[(Factors, i64)], constant: i64, depths: &[u8]) -> Value {
    let depth = |factor: &Value| depths[factor.index()];
    let mut terms = terms.to_vec();
    terms.sort_by_key(|(factors, _)| (factors.iter().map(depth).max(), usize::MAX - factors.len()));
    let mut total = ir.int(ty, constant);
    for (mut factors, coefficient) in terms {
        factors.sort_by_key(depth);
        let start = ir.int(ty, coefficient);
        let product = factors.into_iter().fold(start, |product, factor| ir.binary(BinaryOp::Mul, product, factor));
        total = ir.binary(BinaryOp::Add, total, product);
    }
    total
}

/// Scalars that keep their values from one run of a plan to the next.
pub struct Strides {
    /// Those that addresses are made from.
    pub all: Vec<u32>,
    /// Those that a loop's counter is multiplied by, to say where a store goes.
    pub leaps: Vec<u32>,
}

impl Strides {
    pub fn of(parallel: &ParallelLoop, body: &Analyses) -> Strides {
        let (kernel, stride) = (body.kernel, |value| {
            scalar_of(&parallel.body, value).filter(|it| !parallel.changeable_scalars.contains(it))
        });
        let stores = body.accesses().iter().filter(|it| kernel[it.inst].op.has_effect());
        let products =
            stores.flat_map(|it| &it.index.terms).filter(|term| term.0.iter().any(|&it| kernel[it].op == Op::Param));
        let leaps = products.flat_map(|term| term.0.iter().copied()).filter_map(stride).collect();
        Strides { all: feeding_addresses(body).into_iter().filter_map(stride).collect(), leaps }
    }
}

/// The scalar that a value is, or is the low half of.
pub fn scalar_of(body: &Function, value: Value) -> Option<u32> {
    match (body.parameter_of(value), &body.kernel[value].op) {
        (Some(Parameter::Scalar(index)), _) => Some(index),
        (_, &Op::Convert(Conversion::Trunc, whole)) if body.kernel.ty(value) == Type::I32 => scalar_of(body, whole),
        _ => None,
    }
}

/// The values that addresses are sums, products and clamps of.
pub fn feeding_addresses(analyses: &Analyses) -> FxHashSet<Value> {
    use BinaryOp::{Add, Mul, SMax, SMin, Shl, Sub};
    let (kernel, insts) = (analyses.kernel, analyses.instructions());
    let (mut pending, mut found) =
        (Vec::from_iter(insts.filter_map(|(_, inst)| kernel[inst].op.pointer())), FxHashSet::default());
    while let Some(value) = pending.pop() {
        match kernel[value].op {
            _ if !found.insert(value) => {}
            Op::Binary(Add | Sub | Mul | Shl | SMin | SMax, a, b)
            | Op::Select(_, a, b)
            | Op::Offset { base: a, index: b, .. } => {
                pending.extend([a, b]);
            }
            Op::Convert(_, a) => pending.push(a),
            _ => {}
        }
    }
    found
}
