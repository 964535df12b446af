//! Kernels of kinds that the random ones do not cover, and the shape of their code.

use std::sync::atomic::AtomicBool;

use zonda_cpu::{CpuKernel, Generator, Options};

use crate::{Grid, Input, all_options, compare, launch, parse};

pub const SAXPY: &str = r#"
kernel "saxpy"(%x: ptr.global, %y: ptr.global, %a: f32, %n: i32) {
  %i = global_id i32 0
b0:
  %inside = ult bool %i, %n
  branch %inside, b1, b2
b1:
  %px = offset ptr.global %x, %i, 4
  %py = offset ptr.global %y, %i, 4
  %vx = load f32 %px
  %vy = load f32 %py
  %product = fmul f32 %a, %vx
  %sum = fadd f32 %product, %vy
  store %py, %sum
  jump b2
b2:
  return
}"#;

pub fn saxpy_inputs(count: u32, n: u32) -> Vec<Input> {
    let floats = || Input::words((0..count).map(|at| (at as f32).to_bits()));
    vec![floats(), floats(), Input::Number(1.5f32.to_bits().into()), Input::Number(n.into())]
}

#[test]
fn a_guarded_tail_is_left_alone() {
    for n in [0, 1, 15, 64, 65, 191] {
        compare(&parse(SAXPY), Grid::line(64, 3), &saxpy_inputs(192, n), &all_options());
    }
}

#[test]
fn consecutive_elements_are_loaded_as_vectors() {
    for options in all_options().into_iter().filter(|it| it.width != Some(1)) {
        let text = CpuKernel::new(parse(SAXPY), options).unwrap().text();
        assert!(text.contains(&format!("f32x{} = fmul", options.width.unwrap())), "{text}");
        assert!(!text.contains("= gather") && !text.contains("  scatter"), "{text}");
    }
}

#[test]
fn a_tree_reduction_has_barriers_in_a_loop() {
    let kernel = parse(
        r#"
kernel "sum"(%in: ptr.global, %out: ptr.global) {
  %tile = local 1024 align 4
  %l = local_id i32 0
  %i = global_id i32 0
  %g = group_id i32 0
  %size = group_size i32 0
b0:
  %p = offset ptr.global %in, %i, 4
  %x = load i32 %p
  %own = offset ptr.local %tile, %l, 4
  store %own, %x
  jump b1(%size)
b1(%span: i32):
  barrier group
  %half = lshr i32 %span, 1:i32
  %more = ne bool %half, 0:i32
  branch %more, b2, b5
b2:
  %active = slt bool %l, %half
  branch %active, b3, b4
b3:
  %other = offset ptr.local %own, %half, 4
  %a = load i32 %own
  %b = load i32 %other
  %sum = add i32 %a, %b
  store %own, %sum
  jump b4
b4:
  jump b1(%half)
b5:
  %total = load i32 %tile
  %q = offset ptr.global %out, %g, 4
  store %q, %total
  return
}"#,
    );
    for size in [1, 8, 256] {
        compare(&kernel, Grid::line(size, 3), &[Input::words(0..768), Input::words([0; 3])], &all_options());
    }
}

#[test]
fn atomics_give_each_work_item_its_own_ticket() {
    let kernel = parse(
        r#"
kernel "tickets"(%counters: ptr.global, %taken: ptr.global) {
b0:
  %ticket = atomic.add i32 %counters, 1:i32
  %p = offset ptr.global %taken, %ticket, 4
  %before = atomic.exchange i32 %p, 7:i32
  %q = offset ptr.global %counters, 1:i32, 4
  %old = atomic.fadd f32 %q, 1.0:f32
  fence device
  return
}"#,
    );
    for options in all_options() {
        let mut inputs = [Input::words([0; 2]), Input::words(vec![0; 50_000])];
        let compiled = CpuKernel::new(kernel.clone(), options).unwrap();
        launch(&compiled, Grid::line(100, 500), &mut inputs, &AtomicBool::new(false)).unwrap();
        assert!(inputs == [Input::words([50_000, 50_000f32.to_bits()]), Input::words(vec![7; 50_000])], "{options:?}");
    }
}

#[test]
fn math_functions_take_their_rare_paths_lane_by_lane() {
    for ty in ["f32", "f64"] {
        let mut kernel = parse(&format!(
            r#"
kernel "math"(%in: ptr.global, %out: ptr.global) {{
  %i = global_id i32 0
b0:
  %p = offset ptr.global %in, %i, 4
  %bits = load i32 %p
  %whole = stof {ty} %bits
  %x = fmul {ty} %whole, %whole
  %sine = math.sin {ty} %x
  %log = math.log {ty} %x
  %rest = math.fmod {ty} %x, 7.25:{ty}
  %power = math.pow {ty} %x, %sine
  %a = fadd {ty} %sine, %log
  %b = fadd {ty} %rest, %power
  %sum = fadd {ty} %a, %b
  %q = offset ptr.global %out, %i, 8
  store %q, %sum
  return
}}"#
        ));
        zonda_math::expand(&mut kernel, zonda_math::Target { fast_fma: true, kept: &[] });
        let inputs = [Input::words((0..100).map(|at| at << (at % 25))), Input::words([0; 200])];
        compare(&kernel, Grid::line(100, 1), &inputs, &all_options());
    }
}

#[test]
fn additions_to_more_places_than_a_tally_has_all_arrive() {
    let kernel = parse(
        r#"
kernel "histogram"(%ints: restrict, %longs: restrict) {
  %i = global_id i32 0
b0:
  %mixed = mul i32 %i, %i
  %bin = urem i32 %mixed, 10007:i32
  %p = offset ptr.global %ints, %bin, 4
  %a = atomic.add i32 %p, -3:i32
  %q = offset ptr.global %longs, %bin, 8
  %b = atomic.add i64 %q, 0x7fffffff:i64
  return
}"#,
    );
    compare(&kernel, Grid::line(100, 300), &[Input::words(0..10_007), Input::words(0..20_014)], &all_options());
}

/// Each work-item keeps a running sum along its row, in place.
const ROW_SUMS: &str = r#"
kernel "rows"(%data: restrict, %n: i32) {
  %row = global_id i32 0
b0:
  %start = mul i32 %row, %n
  jump b1(0:i32, 0:i32)
b1(%k: i32, %sum: i32):
  %more = slt bool %k, %n
  branch %more, b2, b3
b2:
  %i = add i32 %start, %k
  %p = offset ptr.global %data, %i, 4
  %x = load i32 %p
  %next = add i32 %sum, %x
  store %p, %next
  %step = add i32 %k, 1:i32
  jump b1(%step, %next)
b3:
  return
}"#;

#[test]
fn rows_of_a_work_items_own_go_through_transposed_tiles() {
    for n in [1, 16, 333] {
        compare(
            &parse(ROW_SUMS),
            Grid::line(37, 1),
            &[Input::words(0..37 * n), Input::Number(n.into())],
            &all_options(),
        );
    }
    for generator in Generator::available() {
        let text = CpuKernel::new(parse(ROW_SUMS), Options { generator, width: None }).unwrap().text();
        assert!(text.contains("= permute") && !text.contains("= gather") && !text.contains("  scatter"), "{text}");
    }
}

#[test]
fn nothing_is_touched_beyond_the_last_page_of_the_data() {
    let page = region::page::size();
    let mut memory = region::alloc(2 * page, region::Protection::READ_WRITE).unwrap();
    let end = memory.as_mut_ptr::<u8>().wrapping_add(page);
    // SAFETY: the second page is this test's own, and nothing may use it.
    unsafe { region::protect(end, page, region::Protection::NONE) }.unwrap();
    let last = |words: u64| Input::Number(end as u64 - 4 * words);
    for options in all_options() {
        let runs = [
            (ROW_SUMS, Grid::line(19, 1), vec![last(19 * 21), Input::Number(21)]),
            (SAXPY, Grid::line(64, 2), vec![last(67), last(67), Input::Number(0), Input::Number(67)]),
            (
                &SAXPY.replace("%i, 4", "%i, 12"),
                Grid::line(64, 1),
                vec![last(190), last(190), Input::Number(0), Input::Number(64)],
            ),
        ];
        for (text, grid, mut inputs) in runs {
            let compiled = CpuKernel::new(parse(text), options).unwrap();
            assert_eq!(launch(&compiled, grid, &mut inputs, &AtomicBool::new(false)), Ok(()));
        }
    }
}

#[test]
fn a_path_that_every_lane_takes_out_of_a_loop_keeps_each_lanes_value() {
    let kernel = parse(
        r#"
kernel "late"(%out: ptr.global, %claim: ptr.global) {
  %i = global_id i32 0
b0:
  %turns = and i32 %i, 3:i32
  jump b1(0:i32)
b1(%k: i32):
  %more = sle bool %k, %turns
  branch %more, b2, b3
b2:
  %next = add i32 %k, 1:i32
  jump b1(%next)
b3:
  %p = offset ptr.global %out, %i, 4
  store %p, %k
  %won = compare_swap i32 %claim, 0:i32, 1:i32
  return
}"#,
    );
    compare(&kernel, Grid::line(32, 1), &[Input::words([0; 32]), Input::words([0])], &all_options());
}

#[test]
fn columns_go_through_tiles_though_lanes_skip_rows() {
    for (ty, bytes) in [("i8", 1), ("f32", 4), ("i64", 8)] {
        let kernel = parse(&format!(
            r#"
kernel "columns"(%in: restrict, %out: restrict, %rows: i32, %gaps: i32) {{
  %x = global_id i32 0
  %y = global_id i32 1
b0:
  %product = mul i32 %x, %y
  %rest = urem i32 %product, %gaps
  %skips = eq bool %rest, 3:i32
  branch %skips, b2, b1
b1:
  %start = mul i32 %x, %rows
  %i = add i32 %start, %y
  %p = offset ptr.global %in, %i, {bytes}
  %value = load {ty} %p
  %q = offset ptr.global %out, %i, {bytes}
  store %q, %value
  jump b2
b2:
  return
}}"#
        ));
        let options: Vec<_> =
            Generator::available().into_iter().map(|generator| Options { generator, width: None }).collect();
        assert!(CpuKernel::new(kernel.clone(), options[0]).unwrap().text().contains("= permute"));
        for (columns, rows, gaps) in [(70, 301, 1), (37, 150, 7), (20, 1, 5)] {
            let words = 0..2 * columns * rows;
            let inputs = [
                Input::words(words.clone()),
                Input::words(words.rev()),
                Input::Number(rows.into()),
                Input::Number(gaps),
            ];
            compare(&kernel, Grid { size: [1; 3], count: [columns, rows, 1] }, &inputs, &options);
        }
    }
}

#[test]
fn an_address_in_a_private_array_outlives_the_loop_that_found_it() {
    let kernel = parse(
        r#"
kernel "search"(%out: ptr.global) {
  %i = global_id i32 0
  %own = private 16 align 4
b0:
  jump b1(0:i32)
b1(%k: i32):
  %at = offset ptr.private %own, %k, 4
  store %at, %k
  %last = and i32 %i, 3:i32
  %found = eq bool %k, %last
  %next = add i32 %k, 1:i32
  branch %found, b2, b1(%next)
b2:
  store %at, %i
  %half = lshr i32 %k, %last
  %index = xor i32 %k, %half
  %other = offset ptr.private %own, %index, 4
  %value = load i32 %other
  %p = offset ptr.global %out, %i, 4
  store %p, %value
  return
}"#,
    );
    compare(&kernel, Grid::line(70, 1), &[Input::words([0; 70])], &all_options());
}

#[test]
fn four_gathered_bytes_side_by_side_are_one_load() {
    let kernel = |between: &str| {
        let load = |at| {
            format!(
                "%j{at} = add i32 %j, {at}:i32\n%p{at} = offset ptr.global %in, %j{at}, 1\n%b{at} = load i8 %p{at}\n"
            )
        };
        let mix = |at: u32| {
            format!(
                "%w{at} = sext i32 %b{at}\n%m{at} = mul i32 %s{}, 1000:i32\n%s{at} = add i32 %m{at}, %w{at}\n",
                at - 1
            )
        };
        let (first, last, sum) = ([3, 1].map(load).concat(), [4, 2].map(load).concat(), [1, 2, 3, 4].map(mix).concat());
        parse(&format!(
            r#"
kernel "bytes"(%in: ptr.global, %out: ptr.global) {{
  %i = global_id i32 0
b0:
  %s0 = xor i32 %i, 5:i32
  %j = mul i32 %s0, 7:i32
  {first}
  {between}
  {last}
  {sum}
  %q = offset ptr.global %out, %i, 4
  store %q, %s4
  return
}}"#
        ))
    };
    let store = "%k = add i32 %j, 2:i32\n%r = offset ptr.global %in, %k, 1\nstore %r, 9:i8";
    for (between, is_joined) in [("", true), (store, false)] {
        let inputs = [Input::Buffer((0..72 * 7).map(|at: u32| (at * 37) as u8).collect()), Input::words([0; 72])];
        compare(&kernel(between), Grid::line(72, 1), &inputs, &all_options());
        let text = CpuKernel::new(kernel(between), all_options()[0]).unwrap().text();
        assert_eq!(text.contains(" 1 bytes at"), !is_joined, "{text}");
    }
}
