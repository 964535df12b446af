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

/// Gives back all of local memory.
fn folding(size: u32, steps: [&str; 2], work: &str) -> Kernel {
    parse(&folding_text(size, steps, work, "%y = load i32 %own\n%q = offset ptr.global %out, %i, 4\nstore %q, %y"))
}

/// Runs `work` where `id < span` in each round, and then `end`.
fn folding_text(size: u32, [start, next]: [&str; 2], work: &str, end: &str) -> String {
    format!(
        r#"
kernel "folding"(%in: ptr.global, %out: ptr.global, %top: i32) group_size {size} 1 1 sub_group_size 32 {{
  %tile = local {bytes} align 4
  %l = local_id i32 0
  %i = global_id i32 0
b0:
  %p = offset ptr.global %in, %i, 4
  %own = offset ptr.local %tile, %l, 4
  %x = load i32 %p
  store %own, %x
  barrier group
  jump b1({start})
b1(%span: i32):
  %last = add i32 %span, -1:i32
  %more = ult bool %last, {half}:i32
  branch %more, b2, b5
b2:
  %busy = slt bool %l, %span
  branch %busy, b3, b4
b3:
  %other = offset ptr.local %own, %span, 4
  {work}
  jump b4
b4:
  barrier group
  %next = {next}
  jump b1(%next)
b5:
  {end}
  return
}}"#,
        bytes = 4 * size,
        half = size / 2
    )
}

const HALVING: [&str; 2] = ["%top", "lshr i32 %span, 1:i32"];

/// The order of the terms shows in the result, and so do the ids.
const WEIGHED_SUM: &str = "%a = load i32 %own\n%b = load i32 %other\n%c = mul i32 %b, 77777:i32\n\
    %d = xor i32 %c, %i\n%sum = add i32 %a, %d\nstore %own, %sum";

#[test]
fn an_unrolled_tree_leaves_all_of_local_memory_as_its_loop_does() {
    let works = [
        WEIGHED_SUM,
        // Reads what it has stored, and writes both elements.
        "%a = load i32 %own\n%b = load i32 %other\nstore %own, %b\n%c = load i32 %own\n\
         %d = sub i32 %c, %a\nstore %other, %d",
        // Elements of two sizes.
        "%b = load i16 %other\nstore %own, %b\n%a = load i32 %own\n%c = mul i32 %a, 3:i32\nstore %own, %c",
    ];
    let doubling = ["1:i32", "shl i32 %span, 1:i32"];
    for (size, work) in [32, 96, 256].into_iter().flat_map(|size| works.map(|work| (size, work))) {
        for (steps, top) in [(HALVING, size / 2), (HALVING, 8), (doubling, 0)] {
            let numbers = Input::words((0..3 * size).map(|at: u32| at.wrapping_mul(0x9e37_79b9)));
            let inputs = [numbers, Input::words(0..3 * size), Input::Number(top.into())];
            compare(&folding(size, steps, work), Grid::line(size, 3), &inputs, &all_options());
        }
    }
}

#[test]
fn a_tree_is_unrolled_unless_a_work_item_reads_what_another_writes() {
    let options = zonda_cpu::Options { width: Some(32), ..all_options()[0] };
    let copies = |size, work: &str| {
        CpuKernel::new(folding(size, HALVING, work), options).unwrap().text().matches("77777").count()
    };
    let overlapping = format!("%near = offset ptr.local %own, 1:i32, 4\n{}", WEIGHED_SUM.replace("%other", "%near"));
    for size in [32, 256] {
        assert!(copies(size, WEIGHED_SUM) >= 31 + copies(size, &overlapping));
    }
}

/// After the rounds, `%writes` says who stores `stored`. Work-items from `%leavers` on return before any barrier.
fn with_tail(test: &str, stored: &str) -> Kernel {
    let end = format!(
        "%y = load i32 %tile\n%writes = {test}\nbranch %writes, b6, b7\nb6:\n%z = add i32 %y, {stored}\n\
         %q = offset ptr.global %out, %i, 4\nstore %q, %z\njump b7\nb7:"
    );
    let text = folding_text(128, HALVING, WEIGHED_SUM, &end).replace("%top: i32", "%top: i32, %leavers: i32");
    parse(&text.replace("b0:", "b0:\n%stays = slt bool %l, %leavers\nbranch %stays, b8, b7\nb8:"))
}

#[test]
fn what_follows_the_rounds_is_done_by_the_right_work_items() {
    for test in ["eq bool %l, 0:i32", "ne bool %l, 0:i32", "eq bool %l, 70:i32"] {
        for (stored, top) in [("%i", 64), ("%i", 16), ("%i", 0), ("%x", 64)] {
            let inputs = [Input::words(1..385), Input::words([0; 384]), Input::Number(top), Input::Number(128)];
            compare(&with_tail(test, stored), Grid::line(128, 3), &inputs, &all_options());
        }
    }
}

#[test]
fn a_group_that_ends_with_its_rounds_must_still_reach_them_whole() {
    for options in all_options() {
        let kernel = CpuKernel::new(with_tail("eq bool %l, 0:i32", "%i"), options).unwrap();
        for leavers in [64, 127] {
            let mut inputs = [Input::words(0..128), Input::words(0..128), Input::Number(64), Input::Number(leavers)];
            let error = crate::launch(&kernel, Grid::line(128, 1), &mut inputs, &false.into()).unwrap_err();
            assert!(error.to_string().contains("only part of a group"), "{error}");
        }
    }
}
