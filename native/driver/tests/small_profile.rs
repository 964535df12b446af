//! The small profile shows up a client that relies on more than a modest Intel GPU gives.

// The tests wait before they drop memory.
#![allow(clippy::undocumented_unsafe_blocks)]

mod common;

use common::{BYTES, Bench, COUNT, read, spirv};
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

/// Commands of the other tests open the memory for a moment, so it is looked at until it is closed.
#[test]
fn the_host_cannot_touch_device_memory() {
    let bench = bench();
    let memory = bench.context.allocate(MemoryKind::Device, &bench.device, BYTES, 0).unwrap();
    assert!((0..10_000).any(|_| !region::query(memory.as_ptr()).unwrap().is_readable()));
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
