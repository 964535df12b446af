//! The small profile shows up a client that relies on more than a modest Intel GPU gives.

// The tests wait before they drop memory.
#![allow(clippy::undocumented_unsafe_blocks)]

mod common;

use common::{BYTES, Bench, COUNT, read, spirv};
use zonda_ze::sys::{
    ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE, ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST, ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED,
};
use zonda_ze::{CommandList, MemoryKind, Mode, Module, Order, Queue};

fn bench() -> Bench {
    zonda_vendor::settings::set(zonda_driver::PROFILE_SETTING, "small");
    Bench::cpu()
}

#[test]
fn it_has_small_limits_and_no_doubles() {
    let bench = bench();
    let profile = bench.device.profile().unwrap();
    assert_eq!(
        (profile.fp64, profile.is_cpu, profile.system_pointers, profile.max_group_size),
        (false, false, false, 256)
    );
    assert!(profile.max_allocation_bytes <= 4 << 30);
    let doubles = spirv("kernel \"k\"(%out: ptr.global, %x: f64) {\nb0:\n store %out, %x\n return\n}");
    let error = Module::from_spirv(&bench.context, &bench.device, &doubles, "", &[]).map(drop).unwrap_err();
    assert!(error.detail.contains("double is not supported"), "{error}");
    assert!(bench.add.lock().set_pointer(0, doubles.as_ptr()).is_err());
}

const WAIT: &str = r#"kernel "wait"(%flags: ptr.global, %data: ptr.global) {
b0:
  store %data, 1:i32
  store %flags, 1:i32 volatile
  jump b1
b1:
  %now = load i32 %flags volatile
  %waits = eq bool %now, 1:i32
  branch %waits, b1, b2
b2:
  return
}"#;

#[test]
fn device_memory_is_there_only_for_a_kernel_that_is_entitled_to_it() {
    let bench = bench();
    let kernel =
        Module::from_spirv(&bench.context, &bench.device, &spirv(WAIT), "", &[]).unwrap().kernel("wait").unwrap();
    let memory = [(); 3].map(|()| bench.context.allocate(MemoryKind::Device, &bench.device, BYTES, 0).unwrap());
    let [argument, resident, _other] = memory.each_ref().map(|memory| memory.as_ptr());
    let readable = || memory.each_ref().map(|memory| region::query(memory.as_ptr()).unwrap().is_readable());
    let mut list = CommandList::immediate(&bench.context, &bench.device, Mode::Asynchronous, true).unwrap();
    let mut while_it_runs = |indirect_access| {
        let (flags, mut arguments) = (bench.ints(0), kernel.lock());
        arguments.set_pointer(0, flags.as_ptr()).and(arguments.set_pointer(1, argument)).unwrap();
        arguments.set_group_size([1; 3]).and(arguments.set_indirect_access(indirect_access)).unwrap();
        unsafe { list.launch(&arguments, [1; 3], Order::NONE) }.unwrap();
        while read(&flags)[0] == 0 {
            std::thread::yield_now();
        }
        let seen = readable();
        unsafe { flags.as_ptr().cast::<i32>().write_volatile(2) };
        list.synchronize().unwrap();
        seen
    };
    assert_eq!(while_it_runs(ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE), [true; 3]);
    assert_eq!(readable(), [false; 3]);
    bench.context.set_resident(&bench.device, resident as usize, BYTES, true).unwrap();
    assert_eq!(while_it_runs(0), [true, true, false]);
}

/// It gives -1 where a real kernel would fault.
const FOLLOW: &str = r#"kernel "follow"(%table: ptr.global, %out: ptr.global) {
b0:
  %address = load i64 %table
  %nowhere = ult bool %address, 4096:i64
  branch %nowhere, b2(-1:i32), b1
b1:
  %row = bitcast ptr.global %address
  %value = load i32 %row
  jump b2(%value)
b2(%found: i32):
  store %out, %found
  return
}"#;

#[test]
fn host_and_shared_memory_behind_a_table_need_their_own_flags() {
    let bench = bench();
    let kernel =
        Module::from_spirv(&bench.context, &bench.device, &spirv(FOLLOW), "", &[]).unwrap().kernel("follow").unwrap();
    let (table, out) = (bench.ints(0), bench.ints(0));
    let mut list = CommandList::immediate(&bench.context, &bench.device, Mode::Synchronous, true).unwrap();
    let flags = [ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST, ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED];
    for (kind, own, other) in [(MemoryKind::Host, flags[0], flags[1]), (MemoryKind::Shared, flags[1], flags[0])] {
        let row = bench.context.allocate(kind, &bench.device, BYTES, 0).unwrap();
        unsafe { row.as_ptr().cast::<i32>().write(7) };
        unsafe { table.as_ptr().cast::<*mut u8>().write(row.as_ptr()) };
        let mut found = |indirect_access| {
            let mut arguments = kernel.lock();
            arguments.set_pointer(0, table.as_ptr()).and(arguments.set_pointer(1, out.as_ptr())).unwrap();
            arguments.set_group_size([1; 3]).and(arguments.set_indirect_access(indirect_access)).unwrap();
            unsafe { list.launch(&arguments, [1; 3], Order::NONE) }.unwrap();
            list.synchronize().unwrap();
            read(&out)[0]
        };
        assert_eq!([found(other | ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE), found(own)], [-1, 7]);
        bench.context.set_resident(&bench.device, row.as_ptr() as usize, BYTES, true).unwrap();
        assert_eq!(found(0), 7);
    }
}

#[test]
fn a_missing_barrier_shows() {
    let bench = bench();
    for (barrier, expected) in [(false, 0), (true, 5)] {
        let data = bench.ints(1);
        let mut list = CommandList::regular(&bench.context, &bench.device, None, false).unwrap();
        unsafe { list.fill(data.as_ptr(), &[0], BYTES, Order::NONE) }.unwrap();
        if barrier {
            unsafe { list.barrier(Order::NONE) }.unwrap();
        }
        bench.add(&mut list, &data, 5, Order::NONE);
        list.close().unwrap();
        let queue = Queue::new(&bench.context, &bench.device, Mode::Synchronous).unwrap();
        unsafe { queue.execute(&[&list], None) }.unwrap();
        assert_eq!(read(&data), [expected; COUNT]);
    }
}

#[test]
fn an_in_order_list_is_ordered_on_level_zero_1_3() {
    let bench = bench();
    let (host, device) = (bench.ints(1), bench.context.allocate(MemoryKind::Device, &bench.device, BYTES, 0).unwrap());
    let mut list = CommandList::immediate(&bench.context, &bench.device, Mode::Asynchronous, true).unwrap();
    for _ in 0..20 {
        unsafe { list.copy(device.as_ptr(), host.as_ptr(), BYTES, Order::NONE) }.unwrap();
        bench.add(&mut list, &device, 1, Order::NONE);
        unsafe { list.copy(host.as_ptr(), device.as_ptr(), BYTES, Order::NONE) }.unwrap();
    }
    list.synchronize().unwrap();
    assert_eq!(read(&host), [21; COUNT]);
}
