//! What kernels that were written for GPUs do: stride along a row, and then reduce in local memory.

use zonda_cpu::CpuKernel;
use zonda_ir::Kernel;

use crate::{Grid, Input, all_options, compare, parse};

/// Adds up the counters from `start + id * stride`, where the work-item's id has none of the bits of `idle`.
fn strided_loop(test: &str, stride: u32) -> Kernel {
    parse(&format!(
        r#"
kernel "strided"(%out: ptr.global, %start: i32, %end: i32, %step: i32, %idle: i32) {{
  %l = local_id i32 0
b0:
  %apart = mul i32 %l, {stride}:i32
  %first = add i32 %start, %apart
  %bits = and i32 %l, %idle
  %works = eq bool %bits, 0:i32
  branch %works, b1(%first, 1:i32), b4
b1(%j: i32, %sum: i32):
  %seen = xor i32 %sum, 77777:i32
  %more = {test} bool %j, %end
  branch %more, b2, b3
b2:
  %next = add i32 %j, %step
  %added = add i32 %seen, %j
  jump b1(%next, %added)
b3:
  %both = add i32 %seen, %j
  %p = offset ptr.global %out, %l, 4
  store %p, %both
  jump b4
b4:
  return
}}"#
    ))
}

#[test]
fn a_strided_loop_ends_at_its_own_turn_in_each_lane() {
    let (top, all) = (i32::MAX as u32, u32::MAX);
    for (test, stride) in [("slt", 1), ("sle", 4), ("ult", 1)] {
        // In the last, the lanes of one vector lie on both sides of where the comparison wraps.
        let wraps = if test == "ult" { [all - 2, 50] } else { [top - 2, top + 50] };
        for ([start, end], idle) in [([0, 0], 0), ([0, 63], 0), ([0, 256], 0), ([5, 700], 0), ([0, 700], 5), (wraps, 0)]
        {
            let mut inputs = vec![Input::words([0; 72])];
            inputs.extend([start, end, 64 * stride, idle].map(|number| Input::Number(number.into())));
            compare(&strided_loop(test, stride), Grid::line(72, 1), &inputs, &all_options());
        }
    }
}

#[test]
fn a_strided_loop_has_a_copy_for_whole_turns() {
    let options = all_options()[0];
    let copies = |stride| CpuKernel::new(strided_loop("slt", stride), options).unwrap().text().matches("77777").count();
    assert!(copies(1) > copies(0));
}

/// Twice fills local memory and folds it in rounds. `[before, first, last]` are the places for barriers.
fn tree(guard: &str, [before, first, last]: [&str; 3]) -> Kernel {
    parse(&format!(
        r#"
kernel "tree"(%in: ptr.global, %out: ptr.global, %top: i32) group_size 128 1 1 {{
  %tile = local 512 align 4
  %l = local_id i32 0
  %i = global_id i32 0
b0:
  %p = offset ptr.global %in, %i, 4
  %q = offset ptr.global %out, %i, 4
  %own = offset ptr.local %tile, %l, 4
  jump b1(1:i32)
b1(%pass: i32):
  %x = load i32 %p
  %scaled = mul i32 %x, %pass
  store %own, %scaled
  {before}
  jump b2(%top)
b2(%span: i32):
  %more = slt bool 0:i32, %span
  branch %more, b3, b6
b3:
  {first}
  {guard}
  branch %busy, b4, b5
b4:
  %other = offset ptr.local %own, %span, 4
  %a = load i32 %own
  %b = load i32 %other
  %weighed = mul i32 %b, %i
  %sum = add i32 %a, %weighed
  store %own, %sum
  jump b5
b5:
  {last}
  %half = lshr i32 %span, 1:i32
  jump b2(%half)
b6:
  %result = load i32 %own
  %old = load i32 %q
  %both = add i32 %old, %result
  store %q, %both
  barrier group
  %next = add i32 %pass, 1:i32
  %again = slt bool %next, 3:i32
  branch %again, b1(%next), b7
b7:
  return
}}"#
    ))
}

#[test]
fn rounds_in_local_memory_give_the_same_when_one_vector_runs_them() {
    let guards = [
        "%busy = slt bool %l, %span",
        "%last = add i32 %span, -1:i32\n%busy = sle bool %l, %last",
        "%bit = and i32 %l, %span\n%busy = eq bool %bit, 0:i32",
    ];
    let wait = "barrier group";
    for guard in guards {
        for barriers in [[wait, "", wait], ["", wait, ""], [wait, wait, ""]] {
            for top in [0, 64] {
                let inputs = [Input::words(1..385), Input::words([0; 384]), Input::Number(top)];
                compare(&tree(guard, barriers), Grid::line(128, 3), &inputs, &all_options());
            }
        }
    }
}

#[test]
fn part_of_a_group_may_pass_by_a_loop_that_has_no_rounds() {
    let kernel = parse(
        r#"
kernel "none"(%out: ptr.global, %rounds: i32) group_size 64 1 1 {
  %l = local_id i32 0
b0:
  %own = offset ptr.global %out, %l, 4
  %enters = slt bool %l, 21:i32
  branch %enters, b1(0:i32), b4
b1(%round: i32):
  %more = slt bool %round, %rounds
  branch %more, b2, b3
b2:
  barrier group
  store %own, %round
  %next = add i32 %round, 1:i32
  jump b1(%next)
b3:
  store %own, 7:i32
  jump b4
b4:
  return
}"#,
    );
    compare(&kernel, Grid::line(64, 1), &[Input::words([0; 64]), Input::Number(0)], &all_options());
}

#[test]
fn a_store_by_some_lanes_leaves_the_local_memory_beside_it_alone() {
    for (ty, bytes) in [("i8", 1), ("i16", 2), ("f32", 4), ("i64", 8)] {
        let kernel = parse(&format!(
            r#"
kernel "some"(%in: ptr.global, %out: ptr.global) {{
  %tile = local {size} align 8
  %l = local_id i32 0
b0:
  %p = offset ptr.global %in, %l, {bytes}
  %x = load {ty} %p
  %own = offset ptr.local %tile, %l, {bytes}
  store %own, %x
  barrier group
  %moves = slt bool %l, 3:i32
  branch %moves, b1, b2
b1:
  %far = offset ptr.local %own, 37:i32, {bytes}
  store %far, %x
  jump b2
b2:
  barrier group
  %y = load {ty} %own
  %q = offset ptr.global %out, %l, {bytes}
  store %q, %y
  return
}}"#,
            size = 40 * bytes
        ));
        let inputs = [Input::Buffer((0..40 * bytes).map(|at| at as u8 / 3).collect()), Input::words([0; 80])];
        compare(&kernel, Grid::line(40, 1), &inputs, &all_options());
    }
}

#[test]
fn a_sum_of_halves_is_rounded_in_every_turn() {
    let kernel = parse(
        r#"
kernel "halves"(%in: ptr.global, %out: ptr.global, %n: i32) {
  %l = local_id i32 0
b0:
  jump b1(%l, 0:i32)
b1(%j: i32, %bits: i32):
  %low = trunc i16 %bits
  %half = bitcast f16 %low
  %sum = fresize f32 %half
  %more = slt bool %j, %n
  branch %more, b2, b3
b2:
  %p = offset ptr.global %in, %j, 2
  %loaded = load f16 %p
  %x = fresize f32 %loaded
  %exact = fadd f32 %sum, %x
  %rounded = fresize f16 %exact
  %short = bitcast i16 %rounded
  %int = sext i32 %short
  %next = add i32 %j, 64:i32
  jump b1(%next, %int)
b3:
  %q = offset ptr.global %out, %l, 4
  store %q, %sum
  return
}"#,
    );
    let halves = Input::words((0..500u32).map(|at| at.wrapping_mul(0x9e37_79b9) & 0xbfff_bfff));
    compare(&kernel, Grid::line(64, 1), &[halves, Input::words([0; 64]), Input::Number(1000)], &all_options());
}
