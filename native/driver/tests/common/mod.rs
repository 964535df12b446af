//! A device to test the driver on, and a kernel for it.

use zonda_ze::{Allocation, CommandList, Context, Device, Driver, Kernel, MemoryKind, Module, Order};

pub const COUNT: usize = 64;
pub const BYTES: usize = COUNT * 4;

const ADD: &str = r#"kernel "add"(%data: ptr.global, %amount: i32) {
  %i = global_id i32 0
b0:
  %p = offset ptr.global %data, %i, 4
  %old = load i32 %p
  %new = add i32 %old, %amount
  store %p, %new
  return
}"#;

pub fn spirv(text: &str) -> Vec<u8> {
    zonda_spirv::write(&text.parse().unwrap()).unwrap().into_iter().flat_map(u32::to_le_bytes).collect()
}

pub struct Bench {
    pub device: Device,
    pub context: Context,
    pub add: Kernel,
}

impl Bench {
    /// One for each device of these engines. The CPU's is first.
    pub fn on(engines: &[&str]) -> Vec<Bench> {
        let drivers = Driver::all(zonda_driver::table()).unwrap();
        let wanted = drivers.iter().filter(|driver| engines.contains(&driver.engine().unwrap()));
        let bench = |device: Device| {
            let context = Context::new(&device).unwrap();
            let add = Module::from_spirv(&context, &device, &spirv(ADD), "", &[]).unwrap().kernel("add").unwrap();
            Bench { device, context, add }
        };
        let benches: Vec<_> = wanted.flat_map(|driver| driver.devices().unwrap()).map(bench).collect();
        assert!(!benches.is_empty());
        benches
    }

    pub fn cpu() -> Bench {
        Bench::on(&["cpu"]).remove(0)
    }

    /// Host memory that holds `COUNT` times the value.
    pub fn ints(&self, value: i32) -> Allocation {
        let memory = self.context.allocate(MemoryKind::Host, &self.device, BYTES, 0).unwrap();
        // SAFETY: the host can write all of it.
        unsafe { memory.as_ptr().cast::<[i32; COUNT]>().write([value; COUNT]) };
        memory
    }

    /// Each test waits for its lists before it drops their memory.
    pub fn add(&self, list: &mut CommandList, data: &Allocation, amount: i32, order: Order<'_>) {
        let mut arguments = self.add.lock();
        arguments.set_pointer(0, data.as_ptr()).unwrap();
        arguments.set(1, amount).unwrap();
        arguments.set_group_size([COUNT as u32 / 2, 1, 1]).unwrap();
        // SAFETY: see above.
        unsafe { list.launch(&arguments, [2, 1, 1], order) }.unwrap();
    }
}

pub fn read(memory: &Allocation) -> [i32; COUNT] {
    // SAFETY: this is what `Bench::ints` gave.
    unsafe { memory.as_ptr().cast::<[i32; COUNT]>().read_volatile() }
}
