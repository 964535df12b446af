//! Indices that are divided and checked, and loads that are read where they are used.

use zonda_cpu::CpuKernel;
use zonda_ir::Kernel;

use crate::{Grid, Input, all_options, compare, parse};

/// Adds up `n` elements from the one that `id op divisor` names, with the division inside the loop.
fn divided_rows(op: &str) -> Kernel {
    parse(&format!(
        r#"
kernel "rows"(%in: ptr.global, %out: ptr.global, %divisor: i32, %n: i32) {{
  %i = global_id i32 0
b0:
  jump b1(0:i32, 0:i32)
b1(%k: i32, %sum: i32):
  %more = slt bool %k, %n
  branch %more, b2, b3
b2:
  %row = {op} i32 %i, %divisor
  %far = mul i32 %k, 7:i32
  %at = add i32 %row, %far
  %p = offset ptr.global %in, %at, 4
  %x = load i32 %p
  %added = add i32 %sum, %x
  %next = add i32 %k, 1:i32
  jump b1(%next, %added)
b3:
  %q = offset ptr.global %out, %i, 4
  store %q, %sum
  return
}}"#
    ))
}

#[test]
fn a_loop_uses_the_quotients_of_any_divisor() {
    for op in ["sdiv", "udiv", "srem", "urem"] {
        // A loop with no turns never divides by its zero.
        for numbers in [[1, 5], [3, 5], [64, 5], [100, 5], [0, 0]] {
            let mut inputs = vec![Input::words((0..300).map(|at| at * at)), Input::words([9; 204])];
            inputs.extend(numbers.map(Input::Number));
            compare(&divided_rows(op), Grid::line(68, 3), &inputs, &all_options());
        }
    }
}

#[test]
fn vectors_are_divided_once_for_each_body_of_a_kernel() {
    let twice =
        divided_rows("udiv").to_string().replace("jump b1(%next, %added)", "store %p, %k\njump b1(%next, %added)");
    let text = CpuKernel::new(parse(&twice), all_options()[0]).unwrap().text();
    assert_eq!(text.matches("= fdiv").count(), 2, "{text}");
}

#[test]
fn an_int_is_checked_against_a_length_of_any_size() {
    let kernel = parse(
        r#"
kernel "check"(%indices: ptr.global, %length: i64) {
  %i = global_id i32 0
b0:
  %p = offset ptr.global %indices, %i, 4
  %index = load i32 %p
  %long = sext i64 %index
  %limit = smax i64 %length, 0:i64
  %inside = ult bool %long, %limit
  %answer = select i32 %inside, 1:i32, 2:i32
  store %p, %answer
  return
}"#,
    );
    let indices = Input::words([0, 4, 5, i32::MAX - 1, i32::MAX, i32::MIN, i32::MIN + 1, -1].map(|index| index as u32));
    for length in [i64::MIN, -1, 0, 5, (1 << 31) - 1, 1 << 31, (1 << 31) + 1, 1 << 32, (1 << 32) + 5, i64::MAX] {
        compare(&kernel, Grid::line(8, 1), &[indices.clone(), Input::Number(length as u64)], &all_options());
    }
}

#[test]
fn a_load_is_not_put_off_past_a_store() {
    let kernel = parse(
        r#"
kernel "early"(%data: ptr.global, %out: ptr.global) {
  %i = global_id i32 0
b0:
  %p = offset ptr.global %data, %i, 4
  %old = load i32 %p
  store %p, %i
  %sum = add i32 %old, %i
  %q = offset ptr.global %out, %i, 4
  store %q, %sum
  return
}"#,
    );
    compare(&kernel, Grid::line(128, 1), &[Input::words(500..628), Input::words([0; 128])], &all_options());
}

#[test]
fn only_memory_that_differs_between_groups_is_prefetched() {
    let prefetches = |id: &str| {
        let kernel = parse(&format!(
            r#"
kernel "ahead"(%in: ptr.global, %out: ptr.global) {{
  %l = local_id i32 0
  %i = global_id i32 0
b0:
  %p = offset ptr.global %in, {id}, 4
  %x = load i32 %p
  %y = add i32 %x, %l
  %q = offset ptr.global %out, %i, 4
  store %q, %y
  return
}}"#
        ));
        CpuKernel::new(kernel, all_options()[0]).unwrap().text().matches("prefetch").count()
    };
    // Cranelift has no prefetches.
    assert!(prefetches("%l") < prefetches("%i") || all_options()[0].generator == zonda_cpu::Generator::Cranelift);
}
