//! The engine against a plain interpreter of the IR, with every code generator that this processor can run.

mod generate;
mod groups;
mod indices;
mod kernels;
mod launches;
mod loops;
mod mutations;
mod operations;
mod random;
mod reference;

use std::sync::atomic::AtomicBool;

use zonda_cpu::{CpuKernel, Generator, Options};
use zonda_engine::{Kernel as _, Launch};
use zonda_ir::{Kernel, Module};

#[derive(Clone, Copy, Debug)]
struct Grid {
    size: [u32; 3],
    count: [u32; 3],
}

impl Grid {
    fn line(size: u32, count: u32) -> Grid {
        Grid { size: [size, 1, 1], count: [count, 1, 1] }
    }

    fn items(self) -> usize {
        self.size.iter().chain(&self.count).product::<u32>() as usize
    }
}

#[derive(Clone, Debug, PartialEq)]
enum Input {
    Buffer(Vec<u8>),
    Number(u64),
}

impl Input {
    fn words(words: impl IntoIterator<Item = u32>) -> Input {
        Input::Buffer(words.into_iter().flat_map(u32::to_le_bytes).collect())
    }
}

fn parse(text: &str) -> Kernel {
    let mut module: Module = text.parse().unwrap();
    module.verify().unwrap();
    module.kernels.remove(0)
}

/// Each generator, with one, two and four registers to a vector, and with scalars.
fn all_options() -> Vec<Options> {
    let widths = |generator: Generator| {
        let lanes = generator.lanes();
        [lanes, 2 * lanes, 4 * lanes, 1].map(|width| Options { generator, width: Some(width) })
    };
    Generator::available().into_iter().flat_map(widths).collect()
}

fn launch(kernel: &CpuKernel, grid: Grid, inputs: &mut [Input], cancel: &AtomicBool) -> zonda_engine::Result<()> {
    let mut arguments = vec![0; kernel.info().argument_bytes()];
    for (input, place) in inputs.iter_mut().zip(&kernel.info().arguments) {
        let bits = match input {
            Input::Buffer(bytes) => bytes.as_mut_ptr() as u64,
            Input::Number(bits) => *bits,
        };
        let size = place.size as usize;
        arguments[place.offset as usize..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
    }
    let launch =
        Launch { group_size: grid.size, group_count: grid.count, arguments: &arguments, local_bytes: 0, cancel };
    // SAFETY: the tests' kernels stay inside their buffers, which outlive the launch.
    unsafe { kernel.launch(std::ptr::null_mut(), &launch) }
}

/// Asserts that the engine leaves in the buffers what the interpreter does.
fn compare(kernel: &Kernel, grid: Grid, inputs: &[Input], options: &[Options]) {
    let expected = reference::run(kernel, grid, inputs);
    for &options in options {
        let compiled = CpuKernel::new(kernel.clone(), options).unwrap_or_else(|error| panic!("{error}\n{kernel}"));
        let mut found = inputs.to_vec();
        launch(&compiled, grid, &mut found, &AtomicBool::new(false))
            .unwrap_or_else(|error| panic!("{error}\n{kernel}"));
        for (number, pair) in found.iter().zip(&expected).enumerate() {
            if let (Input::Buffer(found), Input::Buffer(expected)) = pair
                && let Some(at) = found.iter().zip(expected).position(|(a, b)| a != b)
            {
                let around = at / 8 * 8..(at / 8 * 8 + 8).min(found.len());
                panic!(
                    "{kernel}\n{}\n{}: byte {at} of argument {number} is in {:02x?}, not {:02x?}; {options:?}, {grid:?}",
                    compiled.text(),
                    kernel.name,
                    &found[around.clone()],
                    &expected[around]
                );
            }
        }
    }
}
