//! Loops whose addresses share a counter, and whose loads and sums have conditions.

use zonda_ir::Kernel;

use crate::{Grid, Input, all_options, compare, parse};

/// Adds up the elements at `id + offset + k` for five values of `k`, but where `test` fails.
fn strided_sum(test: &str) -> Kernel {
    parse(&format!(
        r#"
kernel "sum"(%in: ptr.global, %out: ptr.global, %offset: i32, %first: i32, %step: i32) {{
  %i = global_id i32 0
b0:
  %own = add i32 %i, %offset
  jump b1(0:i32, %first, 0:i32)
b1(%turn: i32, %k: i32, %sum: i32):
  %more = slt bool %turn, 5:i32
  branch %more, b2, b5
b2:
  %at = add i32 %own, %k
  %p = offset ptr.global %in, %at, 4
  %wanted = {test}
  branch %wanted, b3, b4(0:i32)
b3:
  %loaded = load i32 %p
  jump b4(%loaded)
b4(%x: i32):
  %added = add i32 %sum, %x
  %later = add i32 %k, %step
  %next = add i32 %turn, 1:i32
  jump b1(%next, %later, %added)
b5:
  %q = offset ptr.global %out, %i, 4
  store %q, %sum
  return
}}"#
    ))
}

#[test]
fn an_index_may_wrap_on_its_way_to_an_element() {
    let check = |test: &str, numbers: [i32; 3]| {
        let mut inputs = vec![Input::words((0..300).map(|at| at * at)), Input::words([9; 136])];
        inputs.extend(numbers.map(|number| Input::Number((number as u32).into())));
        compare(&strided_sum(test), Grid::line(68, 2), &inputs, &all_options());
    };
    for test in ["eq bool %i, %i", "slt bool %i, 37:i32"] {
        [[0, 0, 1], [0, 160, -40], [i32::MIN + 9, i32::MAX - 2, 3]].into_iter().for_each(|it| check(test, it));
    }
    // Only some turns are anywhere near the array.
    check("ult bool %at, 100:i32", [0, 7, 1 << 30]);
    check("ult bool %at, 100:i32", [-50, 0, 30]);
}

#[test]
fn a_product_that_is_skipped_leaves_every_bit_of_its_sum() {
    let text = r#"
kernel "sums"(%in: ptr.global, %out: ptr.global, %n: i32, %weight: f32, %given: f32) {
  %i = global_id i32 0
b0:
  %inside = slt bool %i, %n
  %p = offset ptr.global %in, %i, 4
  jump b1(0:i32, -0.0:f32, 0.0:f32, %given)
b1(%k: i32, %a: f32, %b: f32, %c: f32):
  %more = slt bool %k, %n
  branch %more, b2, b5
b2:
  branch %inside, b3, b4(0.0:f32)
b3:
  %loaded = load f32 %p
  jump b4(%loaded)
b4(%x: f32):
  %product = fmul f32 %x, %weight
  %a1 = fadd f32 %a, %product
  %a2 = select f32 %inside, %a1, %a
  %b1 = fma f32 %weight, %x, %b
  %b2 = select f32 %inside, %b1, %b
  %c1 = fadd f32 %c, %product
  %c2 = select f32 %inside, %c1, %c
  %next = add i32 %k, 1:i32
  jump b1(%next, %a2, %b2, %c2)
b5:
  branch %inside, b7, b6
b6:
  %qa = offset ptr.global %out, %i, 12
  %qb = offset ptr.global %qa, 1:i32, 4
  %qc = offset ptr.global %qa, 2:i32, 4
  store %qa, %a
  store %qb, %b
  store %qc, %c
  return
b7:
  %ab = fadd f32 %a, %b
  store %p, %ab
  return
}"#;
    const SIGNALLING: u64 = 0x7f80_0001;
    for weight in [3.0, -3.0, f32::INFINITY] {
        let mut inputs = vec![Input::words((1..=21).map(|at| (at as f32).to_bits())), Input::words([9; 3 * 128])];
        inputs.extend([21, weight.to_bits().into(), SIGNALLING].map(Input::Number));
        compare(&parse(text), Grid::line(64, 2), &inputs, &all_options());
    }
}
