//! The processor as a device, and its programs.

use std::sync::Arc;

use zonda_engine::{Device, DeviceKind, Discovery, Error, Kernel, Program, Properties, Result, Source};

use crate::isa::Generator;
use crate::kernel::{CpuKernel, MAX_ARGUMENT_BYTES, MAX_GROUP_SIZE, Options, SUB_GROUP_SIZES};
use crate::machine::{self, Machine};
use crate::vectorize::MAX_LOCAL_BYTES;

pub fn discover() -> Discovery {
    match Generator::chosen() {
        Ok(generator) => Discovery { devices: vec![Arc::new(Cpu::new(generator))], ..Discovery::default() },
        Err(reason) => Discovery { notes: vec![reason], ..Discovery::default() },
    }
}

struct Cpu {
    generator: Generator,
    properties: Properties,
}

impl Cpu {
    fn new(generator: Generator) -> Cpu {
        let Machine { brand, memory_bytes } = machine::describe();
        let properties = Properties {
            name: if brand.is_empty() { std::env::consts::ARCH.to_owned() } else { brand },
            kind: DeviceKind::Cpu,
            uuid: *b"zonda cpu device",
            compute_units: crate::pool::threads() as u32,
            simd_width: generator.lanes(),
            threads_per_unit: 2,
            max_group_size: MAX_GROUP_SIZE,
            max_group_extent: [MAX_GROUP_SIZE; 3],
            max_group_count: [i32::MAX as u32; 3],
            local_memory_bytes: MAX_LOCAL_BYTES,
            sub_group_sizes: SUB_GROUP_SIZES.to_vec(),
            max_argument_bytes: MAX_ARGUMENT_BYTES,
            fp16: true,
            fp64: true,
            int64_atomics: true,
            float_atomic_add: true,
            memory_bytes,
            max_allocation_bytes: memory_bytes,
            system_pointers: true,
            asynchronous: false,
            ..Properties::default()
        };
        Cpu { generator, properties }
    }
}

impl Device for Cpu {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn build(&self, source: Source<'_>) -> Result<Arc<dyn Program>> {
        let Source::Spirv { bytes, constants, .. } = source else {
            return Err(Error::InvalidBinary("the CPU engine takes only SPIR-V".to_owned()));
        };
        let constants: Vec<_> = constants.iter().map(|constant| (constant.id, constant.bits)).collect();
        let module = zonda_spirv::read(bytes, &constants).map_err(|error| Error::Build(error.to_string()))?;
        let options = Options { generator: self.generator, width: None };
        let compile = |kernel| CpuKernel::new(kernel, options).map(Arc::new);
        let own: Vec<_> = module.kernels.into_iter().map(compile).collect::<Result<_>>()?;
        let kernels = own.iter().map(|kernel| kernel.clone() as Arc<dyn Kernel>).collect();
        Ok(Arc::new(CpuProgram { own, kernels }))
    }
}

struct CpuProgram {
    own: Vec<Arc<CpuKernel>>,
    kernels: Vec<Arc<dyn Kernel>>,
}

impl Program for CpuProgram {
    fn kernels(&self) -> &[Arc<dyn Kernel>] {
        &self.kernels
    }

    fn text(&self) -> String {
        self.own.iter().map(|kernel| kernel.text()).collect::<Vec<_>>().join("\n")
    }
}
