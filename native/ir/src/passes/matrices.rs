//! The portable form of [`Op::MatrixMultiply`], for an engine that lacks its unit: shuffles and plain arithmetic.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::rewrite;
use crate::{
    BinaryOp, Builder, Builtin, Conversion, Kernel, MatrixElement, MatrixProduct, MatrixUnit, Op, Predicate, Type,
    Value,
};

/// `is_kept` says which of them the engine has.
pub fn expand_matrix_products(kernel: &mut Kernel, is_kept: impl Fn(MatrixProduct) -> bool) -> bool {
    let (mut sums, mut fetched) = (FxHashMap::<Value, Vec<Value>>::default(), Fetched::default());
    rewrite(kernel, |ir, inst| match ir.kernel[inst].op.clone() {
        Op::MatrixMultiply(product, operands) if !is_kept(product) => {
            Some(sums.entry(inst).or_insert(multiply(ir, product, &operands, &mut fetched))[0])
        }
        Op::MatrixSum(product, index) => Some(sums.get(&product)?[usize::from(index)]),
        _ => None,
    })
}

/// The registers that have come from other lanes, by block, register and lane. A fragment is used for several products.
type Fetched = FxHashMap<(crate::Block, Value, Vec<u32>), Value>;

fn multiply(ir: &mut Builder, product: MatrixProduct, operands: &[Value], fetched: &mut Fetched) -> Vec<Value> {
    let ([left, right, sums], unit) = (product.split(operands), product.unit);
    let bytes = (0..MatrixUnit::LINE_BYTES).step_by(product.elements[0].bytes() as usize);
    let add_products = |(sum, &first): (u32, &Value)| {
        bytes.clone().fold(first, |total, byte| {
            let factors = [(0, left), (1, right)].map(|(side, fragment)| {
                let start = byte - byte % unit.register(side).bytes();
                let holders =
                    (0..unit.lanes()).map(|lane| holder(unit, side, [unit.place_of_sum(lane, sum)[side], start]));
                let (lanes, registers): (Vec<_>, Vec<_>) = holders.unzip();
                let word = choose(ir, &registers, |ir, register| fetch(ir, fragment[register], lanes.clone(), fetched));
                let lowered = ir.binary_imm(BinaryOp::LShr, word, (8 * (byte - start)).into());
                widen(ir, product.elements[side], lowered)
            });
            add_product(ir, total, factors)
        })
    };
    (0..).zip(sums).map(add_products).collect()
}

pub(super) fn add_product(ir: &mut Builder, total: Value, [a, b]: [Value; 2]) -> Value {
    let (times, plus) =
        if ir.ty(total).is_float() { (BinaryOp::FMul, BinaryOp::FAdd) } else { (BinaryOp::Mul, BinaryOp::Add) };
    let term = ir.binary(times, a, b);
    ir.binary(plus, total, term)
}

/// The lane and the register that have a part of a line.
fn holder(unit: MatrixUnit, side: usize, place: [u32; 2]) -> (u32, u32) {
    let mut all = (0..unit.lanes()).flat_map(|lane| (0..unit.registers(side)).map(move |register| (lane, register)));
    all.find(|&(lane, register)| unit.place(side, lane, register) == place).expect("each part has a register")
}

/// Gives each lane the word of the register at its place in `registers`.
fn choose(ir: &mut Builder, registers: &[u32], mut word: impl FnMut(&mut Builder, usize) -> Value) -> Value {
    let first = word(ir, registers[0] as usize);
    let others = BTreeSet::from_iter(registers.iter().copied().filter(|&register| register != registers[0]));
    others.into_iter().fold(first, |chosen, register| {
        let lane = ir.builtin(Builtin::SubGroupLane, 0, Type::I32);
        let own = ir.by_bits(lane, registers.len() as u32, |lane| registers[lane as usize]);
        let (is_own, other) = (ir.compare_imm(Predicate::Eq, own, register.into()), word(ir, register as usize));
        ir.select(is_own, other, chosen)
    })
}

/// As an `I32`. Each lane takes it from the one at its place in `lanes`.
fn fetch(ir: &mut Builder, register: Value, lanes: Vec<u32>, fetched: &mut Fetched) -> Value {
    *fetched.entry((ir.block, register, lanes.clone())).or_insert_with(|| {
        let value = ir.resize(register, Type::I32, false);
        if lanes.iter().copied().eq(0..lanes.len() as u32) {
            return value;
        }
        let own = ir.builtin(Builtin::SubGroupLane, 0, Type::I32);
        let lane = ir.by_bits(own, lanes.len() as u32, |lane| lanes[lane as usize]);
        ir.push(Op::Shuffle { value, lane }, Type::I32)
    })
}

/// The element in the low bits of a word, as the type of its sums.
pub(super) fn widen(ir: &mut Builder, element: MatrixElement, word: Value) -> Value {
    match element {
        MatrixElement::I8 | MatrixElement::U8 => {
            let byte = ir.resize(word, Type::I8, false);
            ir.resize(byte, Type::I32, element == MatrixElement::I8)
        }
        MatrixElement::F16 => {
            let bits = ir.resize(word, Type::I16, false);
            let half = ir.convert(Conversion::Bitcast, bits, Type::F16);
            ir.convert(Conversion::FResize, half, Type::F32)
        }
        MatrixElement::Bf16 | MatrixElement::Tf32 => {
            let bits = ir.binary_imm(BinaryOp::Shl, word, 32 - 8 * i64::from(element.bytes()));
            ir.convert(Conversion::Bitcast, bits, Type::F32)
        }
    }
}
