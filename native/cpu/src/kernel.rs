//! A compiled kernel, and its launch.

use std::cell::RefCell;
use std::fmt::Write;
use std::sync::OnceLock;
use std::sync::atomic::Ordering;

use zonda_engine::{Error, Kernel, KernelInfo, Launch, NativeStream, Result};

use crate::abi::{ARGUMENTS_OFFSET, Context, MAX_WIDTH, SLOT_BYTES, status};
use crate::code::Code;
use crate::isa::Generator;
use crate::pool::{self, Pace, Share};
use crate::prepare::Prepared;
use crate::tally::Tally;
use crate::tiling::Tiling;
use crate::vectorize::{Layout, Memory, Survey, Variant, Vectorized, vectorize};

pub(crate) const MAX_GROUP_SIZE: u32 = 1024;
pub(crate) const MAX_ARGUMENT_BYTES: u32 = 4096;
pub(crate) const SUB_GROUP_SIZES: [u32; 3] = [8, 16, 32];

/// A shorter launch would have too few vectors for the threads, if each had more than four registers.
const LONG_ROW: u64 = 1 << 9;

/// A thread keeps this much scratch memory between launches.
const KEPT_SCRATCH_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// One of [`Generator::available`].
    pub generator: Generator,
    /// The most work-items in a vector, as a power of two up to 64. By default it is chosen for each kernel.
    /// With 1, a kernel that cannot tell its groups apart runs as scalars.
    pub width: Option<u32>,
}

pub struct CpuKernel {
    info: KernelInfo,
    prepared: Prepared,
    layout: Layout,
    generator: Generator,
    narrowest: u32,
    widest: u32,
    tall: bool,
    /// A launch that has no more work-items than this for each thread runs them one by one.
    most_single: u64,
    /// By the logarithm of the work-items in a vector, whether flat and whether full. All but one are compiled when a
    /// launch first needs them.
    variants: [[[OnceLock<Result<Compiled>>; 2]; 2]; MAX_WIDTH.ilog2() as usize + 1],
    pace: Pace,
}

struct Compiled {
    code: Code,
    frame_bytes: u32,
    uses_tally: bool,
}

impl CpuKernel {
    /// Compiles a verified kernel.
    pub fn new(kernel: zonda_ir::Kernel, options: Options) -> Result<CpuKernel> {
        let name = kernel.name.clone();
        let refuse = |reason: String| Error::Build(format!("kernel `{name}`: {reason}"));
        let generator = options.generator;
        if !Generator::available().contains(&generator) {
            return Err(refuse(format!("this processor cannot run {generator} code")));
        }
        let sub_group_size = kernel.sub_group_size.unwrap_or(generator.lanes().max(SUB_GROUP_SIZES[0]));
        if !SUB_GROUP_SIZES.contains(&sub_group_size) {
            return Err(refuse(format!("it needs sub-groups of {sub_group_size}; the sizes are {SUB_GROUP_SIZES:?}")));
        }
        if kernel.arguments.iter().map(|it| u64::from(it.kind.size())).sum::<u64>() > MAX_ARGUMENT_BYTES.into() {
            return Err(refuse(format!("its arguments take more than {MAX_ARGUMENT_BYTES} bytes")));
        }
        let prepared = Prepared::new(kernel, generator).map_err(refuse)?;
        let layout = Layout::new(&prepared.kernel, sub_group_size).map_err(refuse)?;
        let info = KernelInfo {
            name: name.clone(),
            arguments: layout.arguments.clone(),
            required_group_size: prepared.kernel.group_size,
            max_group_size: MAX_GROUP_SIZE,
            sub_group_size,
            local_memory_bytes: layout.local_bytes,
            private_memory_bytes: layout.private_bytes,
            spill_bytes: 0,
        };
        let narrowest = generator.lanes().max(if prepared.has_sub_groups { sub_group_size } else { 0 });
        let Survey { width, tall, vector_cost } = Survey::new(&prepared, &layout, generator);
        let widest = options.width.unwrap_or(width).next_power_of_two().clamp(narrowest, MAX_WIDTH);
        let most_single = match options.width {
            _ if prepared.sees_groups => 0,
            Some(1) => u64::MAX,
            None if vector_cost > 1 => vector_cost.min(narrowest / 2).into(),
            _ => 0,
        };
        let (variants, pace) = Default::default();
        let mut kernel =
            CpuKernel { info, prepared, layout, generator, narrowest, widest, tall, most_single, variants, pace };
        // A narrower vector needs less stack.
        while let Err(error) = kernel.compiled(kernel.likely_variant()) {
            if kernel.widest == narrowest {
                return Err(error);
            }
            kernel.widest /= 2;
        }
        Ok(kernel)
    }

    /// The low-level form and the assembly, as a wide launch runs them.
    pub fn text(&self) -> String {
        let variant = self.likely_variant();
        let mut text = format!("; {:?}: {}, {} lanes\n", self.info.name, self.generator, variant.width);
        if let Err(error) = self.compile(variant, Some(&mut text)) {
            text.push_str(&error.to_string());
        }
        text
    }

    fn likely_variant(&self) -> Variant {
        let group = self.info.required_group_size.unwrap_or([MAX_GROUP_SIZE, 1, 1]);
        self.variant_for(if self.prepared.sees_groups { group } else { [u32::MAX, 1, 1] }.map(u64::from))
    }

    /// The best way to fill vectors from boxes of this extent.
    fn variant_for(&self, [columns, rows, planes]: [u64; 3]) -> Variant {
        let is_one_vector = self.prepared.has_sub_groups && columns == u64::from(self.info.sub_group_size);
        let each_thread = columns.saturating_mul(rows).saturating_mul(planes).div_ceil(pool::threads() as u64);
        if each_thread <= self.most_single {
            return Variant { width: self.narrowest, flat: false, full: false, tall: false, single: true };
        }
        // Other kernels test each vector, and have a body for the full ones.
        let variant = |width: u32, flat: bool| {
            let items = if flat { columns.wrapping_mul(rows).wrapping_mul(planes) } else { columns };
            Variant {
                width,
                flat,
                tall: self.tall && !flat,
                full: (self.prepared.has_barriers || is_one_vector) && items.is_multiple_of(width.into()),
                single: false,
            }
        };
        if rows == 1 && planes == 1 {
            let filled = match self.prepared.sees_groups {
                true => columns.next_power_of_two(),
                // Gathers take as long for idle lanes as for busy ones.
                false if self.most_single > 0 && columns < LONG_ROW => each_thread.next_power_of_two(),
                false if columns < LONG_ROW => 4 * u64::from(self.generator.lanes()),
                false => u64::MAX,
            };
            return variant(filled.clamp(self.narrowest.into(), self.widest.into()) as u32, false);
        }
        let splits_sub_groups = self.prepared.has_sub_groups && columns % u64::from(self.info.sub_group_size) != 0;
        let flat = splits_sub_groups || columns * 4 <= self.narrowest.into();
        let filled =
            |&width: &u32| width == self.narrowest || columns * 4 >= columns.next_multiple_of(width.into()) * 3;
        let width = std::iter::successors(Some(self.widest), |width| Some(width / 2)).find(filled);
        variant(width.unwrap_or(self.narrowest), flat)
    }

    fn compiled(&self, variant: Variant) -> Result<&Compiled> {
        let width = if variant.single { 1 } else { variant.width };
        let slot = &self.variants[width.ilog2() as usize][usize::from(variant.flat)][usize::from(variant.full)];
        slot.get_or_init(|| self.compile(variant, None)).as_ref().map_err(Clone::clone)
    }

    fn compile(&self, variant: Variant, mut text: Option<&mut String>) -> Result<Compiled> {
        let Vectorized { function, frame_bytes, uses_tally } =
            vectorize(&self.prepared, &self.layout, self.generator, variant);
        if let Some(text) = &mut text {
            let _ = writeln!(text, "{function}");
        }
        let code = match self.generator {
            #[cfg(target_arch = "x86_64")]
            Generator::Avx2 | Generator::Avx512 => crate::x86::generate(&function, self.generator, text),
            _ => crate::cranelift::generate(&function, text),
        };
        let code = code.map_err(|reason| Error::Build(format!("kernel `{}`: {reason}", self.info.name)))?;
        Ok(Compiled { code, frame_bytes, uses_tally })
    }

    /// One thread's part in a launch.
    ///
    /// # Safety
    /// As for [`Kernel::launch`].
    unsafe fn work(&self, launch: &Launch<'_>, tiling: &Tiling, variant: Variant, share: &mut Share) -> Result<()> {
        thread_local!(static TALLY: RefCell<Box<Tally>> = RefCell::new(Tally::new()));
        // SAFETY: the caller's promise.
        let mut run = |tally| unsafe { self.run_boxes(launch, tiling, variant, tally, share) };
        if !self.compiled(variant)?.uses_tally {
            return run(0);
        }
        TALLY.with_borrow_mut(|tally| {
            let outcome = run(&raw mut **tally as u64);
            // SAFETY: the launch has not ended.
            unsafe { tally.settle() };
            outcome
        })
    }

    /// Runs boxes until there are none left.
    ///
    /// # Safety
    /// As for [`Kernel::launch`]. `tally` is the address of one, if the code uses it.
    unsafe fn run_boxes(
        &self,
        launch: &Launch<'_>,
        tiling: &Tiling,
        variant: Variant,
        tally: u64,
        share: &mut Share,
    ) -> Result<()> {
        thread_local!(static SCRATCH: RefCell<Memory> = RefCell::default());
        let compiled = self.compiled(variant)?;
        let [columns, rows, planes] = launch.group_size;
        let frames = match (self.prepared.has_barriers, variant.flat) {
            (false, _) => 1,
            (true, false) => columns.div_ceil(variant.width) * rows * planes,
            (true, true) => (columns * rows * planes).div_ceil(variant.width),
        };
        let frames_end = self.layout.frames_offset as usize + frames as usize * compiled.frame_bytes as usize;
        let spill_bytes = compiled.code.spill_bytes as usize;
        let bytes = spill_bytes + frames_end + launch.local_bytes as usize + SLOT_BYTES as usize;
        SCRATCH.with_borrow_mut(|kept| {
            let mut large = Memory::default();
            let scratch = if bytes > KEPT_SCRATCH_BYTES { &mut large } else { kept }.reserve(bytes);
            let scratch = scratch.ok_or(Error::OutOfHostMemory)?.wrapping_add(spill_bytes);
            let arguments = &launch.arguments[..self.info.argument_bytes()];
            // SAFETY: the layout has room for the arguments at this offset.
            unsafe { scratch.add(ARGUMENTS_OFFSET as usize).copy_from(arguments.as_ptr(), arguments.len()) };
            let context = Context {
                cancel: launch.cancel.as_ptr() as u64,
                local_arguments: scratch as u64 + frames_end as u64,
                tally,
                group_size: launch.group_size,
                group_count: launch.group_count,
                ..Context::default()
            };
            // SAFETY: the scratch memory is aligned, and starts with room for it. Generated code only reads it.
            unsafe { scratch.cast::<Context>().write(context) };
            while let Some(mut units) = share.take() {
                while !units.is_empty() {
                    if launch.cancel.load(Ordering::Relaxed) {
                        return Err(Error::Cancelled);
                    }
                    // SAFETY: the scratch memory is aligned, and laid out as the code expects. The caller vouches for
                    // the memory that the kernel touches.
                    let status = unsafe {
                        // A copy of fields that have just been written would stall, as long as a small group takes.
                        tiling.next_box(&mut units, &mut *scratch.cast::<Context>());
                        (compiled.code.entry)(scratch)
                    };
                    match status {
                        status::DONE => {}
                        status::CANCELLED => return Err(Error::Cancelled),
                        _ => {
                            let name = &self.info.name;
                            return Err(Error::Failed(format!("only part of a group reached a barrier in `{name}`")));
                        }
                    }
                }
            }
            Ok(())
        })
    }
}

impl Kernel for CpuKernel {
    fn info(&self) -> &KernelInfo {
        &self.info
    }

    unsafe fn launch(&self, _stream: NativeStream, launch: &Launch<'_>) -> Result<()> {
        let size = launch.group_size.map(u64::from);
        let range = [0, 1, 2].map(|axis| size[axis] * u64::from(launch.group_count[axis]));
        let variant = self.variant_for(if self.prepared.sees_groups { size } else { range });
        let tiling = match self.prepared.sees_groups {
            true => Tiling::groups(range, launch.group_size),
            false if variant.single => Tiling::groups(range, [1; 3]),
            false if variant.tall => Tiling::tall(range, variant),
            false => Tiling::free(range, variant),
        };
        let tiling = tiling.ok_or_else(|| Error::Unsupported("a launch of 2^63 work-items or more".to_owned()))?;
        // SAFETY: the caller's promise holds on every thread, until all have finished.
        let work = |share: &mut Share| unsafe { self.work(launch, &tiling, variant, share) };
        pool::run(tiling.units, tiling.unit_items(), &self.pace, self.prepared.has_loops, &work)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each work-item adds up the column that `index` computes.
    fn sums(index: &str, generator: Generator) -> CpuKernel {
        let text = format!(
            r#"
kernel "sums"(%data: restrict, %out: restrict, %n: i32) {{
  %i = global_id i32 0
b0:
  jump b1(0:i32, 0:i32)
b1(%k: i32, %sum: i32):
  %more = slt bool %k, %n
  branch %more, b2, b3
b2:
  %own = {index}
  %row = mul i32 %k, %n
  %at = add i32 %row, %own
  %p = offset ptr.global %data, %at, 4
  %x = load i32 %p
  %next = add i32 %sum, %x
  %step = add i32 %k, 1:i32
  jump b1(%step, %next)
b3:
  %q = offset ptr.global %out, %i, 4
  store %q, %sum
  return
}}"#
        );
        CpuKernel::new(text.parse().unwrap(), Options { generator, width: None }).unwrap()
    }

    #[test]
    fn only_few_work_items_that_gather_run_one_by_one() {
        let threads = pool::threads() as u64;
        for generator in Generator::available() {
            let is_single = |index, items| sums(index, generator).variant_for([items, 1, 1]).single;
            for gathered in ["mul i32 %i, %i", "udiv i32 %i, %n"] {
                assert!(is_single(gathered, 2 * threads) && !is_single(gathered, 16 * threads), "{gathered}");
            }
            assert!(!is_single("add i32 %i, 1:i32", threads));
        }
    }
}
