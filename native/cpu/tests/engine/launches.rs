//! Large launches, failures, cancellation and limits.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use zonda_cpu::CpuKernel;
use zonda_engine::{Error, Source};

use crate::kernels::SAXPY;
use crate::{Grid, Input, all_options, launch, parse};

#[test]
fn every_work_item_runs_once() {
    let kernel = parse(
        r#"
kernel "count"(%out: ptr.global, %columns: i32, %rows: i32) {
  %x = global_id i32 0
  %y = global_id i32 1
  %z = global_id i32 2
b0:
  %plane = mul i32 %z, %rows
  %row = add i32 %plane, %y
  %start = mul i32 %row, %columns
  %i = add i32 %start, %x
  %p = offset ptr.global %out, %i, 4
  %old = load i32 %p
  %new = add i32 %old, %i
  store %p, %new
  return
}"#,
    );
    for options in all_options() {
        let compiled = CpuKernel::new(kernel.clone(), options).unwrap();
        for count in [[300_001, 1, 1], [1, 9001, 3], [3, 7, 5000], [517, 130, 2], [40, 1, 700]] {
            let grid = Grid { size: [1; 3], count };
            let sizes = count.map(|count| Input::Number(count.into()));
            let mut inputs = [Input::Buffer(vec![0; grid.items() * 4]), sizes[0].clone(), sizes[1].clone()];
            launch(&compiled, grid, &mut inputs, &AtomicBool::new(false)).unwrap();
            assert!(inputs[0] == Input::words(0..grid.items() as u32), "{count:?} with {options:?}");
        }
    }
}

#[test]
fn a_barrier_that_only_part_of_a_group_reaches_is_an_error() {
    let kernel = parse(
        r#"
kernel "partial"(%n: i32) {
  %l = local_id i32 0
b0:
  %inside = ult bool %l, %n
  branch %inside, b1, b2
b1:
  barrier group
  jump b2
b2:
  return
}"#,
    );
    for options in all_options() {
        let compiled = CpuKernel::new(kernel.clone(), options).unwrap();
        let run = |n| launch(&compiled, Grid::line(128, 4), &mut [Input::Number(n)], &AtomicBool::new(false));
        for n in [1, 64, 127] {
            assert_eq!(run(n), Err(Error::Failed("only part of a group reached a barrier in `partial`".to_owned())));
        }
        assert_eq!((run(0), run(128)), (Ok(()), Ok(())));
    }
}

#[test]
fn an_endless_loop_can_be_cancelled() {
    let kernel = parse("kernel \"spin\"() {\nb0:\n  jump b1\nb1:\n  jump b1\n}");
    for options in all_options() {
        let (compiled, cancel) = (CpuKernel::new(kernel.clone(), options).unwrap(), AtomicBool::new(false));
        std::thread::scope(|scope| {
            let running = scope.spawn(|| launch(&compiled, Grid::line(64, 100), &mut [], &cancel));
            std::thread::sleep(Duration::from_millis(5));
            cancel.store(true, Ordering::Relaxed);
            assert_eq!(running.join().unwrap(), Err(Error::Cancelled));
        });
    }
}

#[test]
fn too_much_private_memory_is_refused() {
    let kernel = parse(
        r#"
kernel "large"(%i: i32) {
  %own = private 4000000 align 4
b0:
  %p = offset ptr.private %own, %i, 4
  store %p, %i volatile
  return
}"#,
    );
    let error = CpuKernel::new(kernel, all_options()[0]).err().unwrap();
    assert!(error.to_string().contains("bytes of private memory"), "{error}");
}

#[test]
fn the_device_builds_spirv_and_nothing_else() {
    let device = zonda_cpu::discover().devices.remove(0);
    let words = zonda_spirv::write(&SAXPY.parse().unwrap()).unwrap();
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let build = |bytes| device.build(Source::Spirv { bytes, options: "", constants: &[] });
    assert_eq!(build(&bytes).unwrap().kernels()[0].info().name, "saxpy");
    assert!(matches!(build(&bytes[..bytes.len() - 8]), Err(Error::Build(_))));
    assert!(matches!(device.build(Source::Native(&bytes)), Err(Error::InvalidBinary(_))));
}

#[test]
fn too_large_a_kernel_is_refused_before_it_is_expanded() {
    let sines: String = (0..5001).map(|n| format!("  %v{} = math.sin f32 %v{n}\n", n + 1)).collect();
    let kernel =
        parse(&format!("kernel \"large\"(%v0: f32, %p: ptr.global) {{\nb0:\n{sines}  store %p, %v5001\n  return\n}}"));
    let error = CpuKernel::new(kernel, all_options()[0]).err().unwrap();
    assert!(error.to_string().contains("more than 200000 operations"), "{error}");
}
