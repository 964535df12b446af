//! Runs a kernel that computes one value.

#![allow(dead_code, reason = "each test uses a part")]

pub mod numbers;

use zonda_ir::eval::evaluate;
use zonda_ir::{Kernel, Op, Terminator, Value};

/// The bits of the first value that the kernel stores. It may load only from its one table of longs.
pub fn stored(kernel: &Kernel, arguments: &[u64]) -> u64 {
    stored_by(kernel, arguments, |inst, get| {
        evaluate(kernel, &kernel[inst].op, kernel.ty(inst), |it| Some(get(it))).unwrap()
    })
}

/// The same, where `compute` gives each instruction's result from the values before it.
pub fn stored_by(
    kernel: &Kernel,
    arguments: &[u64],
    mut compute: impl FnMut(Value, &dyn Fn(Value) -> u64) -> u64,
) -> u64 {
    let mut values = vec![0; kernel.value_count()];
    let get = |values: &[u64], value: Value| match kernel[value].op {
        Op::Const(bits) => bits,
        Op::Argument { index, .. } => arguments[index as usize],
        _ => values[value.index()],
    };
    let mut block = Kernel::ENTRY;
    loop {
        for &inst in &kernel[block].insts {
            values[inst.index()] = match kernel[inst].op {
                Op::Store { value, .. } => return get(&values, value),
                Op::Load { pointer, .. } => {
                    let bytes = &kernel.variables[0].contents[get(&values, pointer) as usize..];
                    u64::from_le_bytes(*bytes.first_chunk().unwrap())
                }
                _ => compute(inst, &|value| get(&values, value)),
            };
        }
        let edge = match &kernel[block].terminator {
            Terminator::Jump(edge) => edge,
            Terminator::Branch(condition, edges) => &edges[usize::from(get(&values, *condition) == 0)],
            _ => panic!("nothing was stored"),
        };
        let args: Vec<_> = edge.args.iter().map(|&arg| get(&values, arg)).collect();
        kernel[edge.target].params.iter().zip(args).for_each(|(param, arg)| values[param.index()] = arg);
        block = edge.target;
    }
}
