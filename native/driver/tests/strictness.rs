//! The driver refuses what the specification forbids, with its code, and runs work asynchronously.

// The tests pass bad arguments on purpose, but no dangling pointer, and they wait before they drop memory.
#![allow(clippy::undocumented_unsafe_blocks)]

mod common;

use std::ptr::{self, null, null_mut};
use std::time::Duration;

use common::{BYTES, Bench, COUNT, read};
use zonda_ze::sys::*;
use zonda_ze::{CommandList, EventPool, MemoryKind, Mode, Module, Order, Queue};

/// Checks the code that a raw call gives.
macro_rules! gives {
    ($code:ident: $name:ident($($argument:expr),*)) => {
        let code = unsafe { zonda_driver::table().$name.unwrap()($($argument),*) };
        assert_eq!(result_name(code), Some(concat!("ZE_RESULT_ERROR_", stringify!($code))), "{}", stringify!($name($($argument),*)));
    };
}

fn benches() -> Vec<Bench> {
    Bench::on(&["cpu", "cuda", "opencl", "vulkan"])
}

#[test]
fn bad_handles_descriptors_and_sizes_are_refused() {
    let bench = Bench::cpu();
    let (context, device, out) = (bench.context.handle(), bench.device.handle(), &mut null_mut());
    let plain = ze_device_mem_alloc_desc_t::new();
    let mistagged = ze_device_mem_alloc_desc_t { stype: ZE_STRUCTURE_TYPE_FENCE_DESC, ..plain };
    gives!(INVALID_NULL_HANDLE: zeMemAllocDevice(null_mut(), &plain, 8, 0, device, out));
    gives!(INVALID_NULL_POINTER: zeMemAllocDevice(context, null(), 8, 0, device, out));
    gives!(INVALID_NULL_POINTER: zeMemAllocDevice(context, &plain, 8, 0, device, null_mut()));
    gives!(INVALID_ARGUMENT: zeMemAllocDevice(context, &mistagged, 8, 0, device, out));
    gives!(INVALID_ENUMERATION: zeMemAllocDevice(context, &ze_device_mem_alloc_desc_t { flags: 8, ..plain }, 8, 0, device, out));
    gives!(UNSUPPORTED_SIZE: zeMemAllocDevice(context, &plain, 0, 0, device, out));
    gives!(UNSUPPORTED_SIZE: zeMemAllocDevice(context, &plain, usize::MAX, 0, device, out));
    gives!(UNSUPPORTED_ALIGNMENT: zeMemAllocDevice(context, &plain, 8, 3, device, out));
    gives!(INVALID_ARGUMENT: zeMemFree(context, ptr::from_ref(&plain).cast_mut().cast()));
    gives!(INVALID_SIZE: zeEventPoolCreate(context, &Tagged::new(), 0, null_mut(), &mut null_mut()));
    let far = ze_command_queue_desc_t { ordinal: 9, ..Tagged::new() };
    gives!(INVALID_ARGUMENT: zeCommandQueueCreate(context, device, &far, &mut null_mut()));
}

#[test]
fn bad_arguments_and_launches_are_refused() {
    let bench = Bench::cpu();
    let list = CommandList::immediate(&bench.context, &bench.device, Mode::Synchronous, true).unwrap();
    let (kernel, list, value) = (bench.add.handle(), list.handle(), ptr::from_ref(&0u64).cast());
    let one = ze_group_count_t { groupCountX: 1, groupCountY: 1, groupCountZ: 1 };
    gives!(INVALID_KERNEL_ARGUMENT_INDEX: zeKernelSetArgumentValue(kernel, 2, 4, value));
    gives!(INVALID_KERNEL_ARGUMENT_SIZE: zeKernelSetArgumentValue(kernel, 1, 8, value));
    gives!(INVALID_GROUP_SIZE_DIMENSION: zeKernelSetGroupSize(kernel, 0, 1, 1));
    gives!(INVALID_GROUP_SIZE_DIMENSION: zeKernelSetGroupSize(kernel, 1 << 16, 1 << 16, 1));
    gives!(INVALID_ARGUMENT: zeCommandListAppendLaunchKernel(list, kernel, &one, null_mut(), 0, null_mut()));
    gives!(INVALID_SIZE: zeCommandListAppendBarrier(list, null_mut(), 1, null_mut()));
}

#[test]
fn bad_ranges_and_list_states_are_refused() {
    let bench = Bench::cpu();
    let (memory, other) = (bench.ints(0), bench.ints(0));
    let mut recorded = CommandList::regular(&bench.context, &bench.device, None, true).unwrap();
    let queue = Queue::new(&bench.context, &bench.device, Mode::Asynchronous).unwrap();
    let (list, at, from, no) = (recorded.handle(), memory.as_ptr().cast::<c_void>(), other.as_ptr().cast(), null_mut());
    gives!(INVALID_SIZE: zeCommandListAppendMemoryCopy(list, at, from, BYTES + 1, no, 0, null_mut()));
    gives!(OVERLAPPING_REGIONS: zeCommandListAppendMemoryCopy(list, at, at.wrapping_byte_add(4), 8, no, 0, null_mut()));
    gives!(INVALID_SIZE: zeCommandListAppendMemoryFill(list, at, from, 3, 6, no, 0, null_mut()));
    gives!(INVALID_ARGUMENT: zeCommandQueueExecuteCommandLists(queue.handle(), 1, &mut { list }, null_mut()));
    recorded.close().unwrap();
    gives!(INVALID_ARGUMENT: zeCommandListAppendBarrier(list, no, 0, null_mut()));
}

#[test]
fn work_waits_for_its_event_without_holding_the_caller() {
    for bench in benches() {
        let (data, pool) = (bench.ints(1), EventPool::new(&bench.context, 2, false).unwrap());
        let (go, done) = (pool.event().unwrap(), pool.event().unwrap());
        let mut list = CommandList::immediate(&bench.context, &bench.device, Mode::Asynchronous, true).unwrap();
        bench.add(&mut list, &data, 2, Order { wait: &[&go], signal: Some(&done) });
        assert!(!done.wait(Some(Duration::from_millis(5))).unwrap());
        assert_eq!(read(&data), [1; COUNT]);
        go.signal().unwrap();
        assert!(done.wait(None).unwrap());
        assert_eq!(read(&data), [3; COUNT]);
    }
}

#[test]
fn a_recorded_list_keeps_the_arguments_that_it_was_given() {
    for bench in benches() {
        let data = bench.ints(0);
        let mut list = CommandList::regular(&bench.context, &bench.device, None, true).unwrap();
        bench.add(&mut list, &data, 1, Order::NONE);
        bench.add(&mut list, &data, 10, Order::NONE);
        list.close().unwrap();
        let queue = Queue::new(&bench.context, &bench.device, Mode::Asynchronous).unwrap();
        unsafe { queue.execute(&[&list, &list, &list], None) }.unwrap();
        queue.wait(None).unwrap();
        assert_eq!(read(&data), [33; COUNT]);
    }
}

#[test]
fn a_fill_may_start_anywhere() {
    for bench in benches() {
        let mut list = CommandList::immediate(&bench.context, &bench.device, Mode::Synchronous, true).unwrap();
        for (start, bytes) in [(0, 16), (1, 8), (3, 64), (12, 16)] {
            let (memory, pattern) = (bench.ints(0), [1, 2, 3, 4, 5, 6, 7, 8]);
            unsafe { list.fill(memory.as_ptr().add(start), &pattern, bytes, Order::NONE) }.unwrap();
            let mut expected = [0; BYTES];
            expected[start..start + bytes].copy_from_slice(&pattern.repeat(bytes / 8));
            assert_eq!(bytemuck::cast_slice::<_, u8>(&read(&memory)), expected);
        }
    }
}

#[test]
fn memory_has_the_alignment_that_was_asked_for() {
    for bench in benches() {
        for kind in [MemoryKind::Host, MemoryKind::Device, MemoryKind::Shared] {
            let memory = bench.context.allocate(kind, &bench.device, 100, 1 << 16).unwrap();
            let found = bench.context.pointer_info(memory.as_ptr() as usize + 99).unwrap().unwrap();
            assert_eq!(
                (found.base as usize % (1 << 16), found.base, found.size, found.kind),
                (0, memory.as_ptr(), 100, kind)
            );
        }
    }
}

#[test]
fn every_damaged_native_binary_is_refused() {
    let bench = Bench::cpu();
    let binary = bench.add.module().native_binary().unwrap();
    let load = |binary: &[u8]| {
        Module::from_native(&bench.context, &bench.device, binary).map(drop).map_err(|error| error.code)
    };
    assert_eq!(load(&binary), Ok(()));
    for at in (1..binary.len()).step_by(7) {
        let mut damaged = binary.clone();
        damaged[at] ^= 1;
        assert_eq!([load(&damaged), load(&binary[..at])], [Err(ZE_RESULT_ERROR_INVALID_NATIVE_BINARY); 2]);
    }
}

#[test]
fn a_failure_is_told_once_and_the_list_goes_on() {
    let bench = Bench::cpu();
    let data = bench.ints(0);
    let mut list = CommandList::immediate(&bench.context, &bench.device, Mode::Asynchronous, true).unwrap();
    let mut failing = CommandList::regular(&bench.context, &bench.device, None, true).unwrap();
    unsafe { failing.append_callback(false, Order::NONE, |_| Err("out of order".into())) }.unwrap();
    bench.add(&mut failing, &data, 100, Order::NONE);
    failing.close().unwrap();
    unsafe { list.append_list(&failing) }.unwrap();
    assert_eq!(list.synchronize().unwrap_err().detail, "out of order");
    bench.add(&mut list, &data, 1, Order::NONE);
    list.synchronize().unwrap();
    assert_eq!(read(&data), [1; COUNT]);
}
