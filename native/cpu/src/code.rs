//! Executable memory.
//!
//! Pages are written and then made executable, and are never both. That holds on macOS too, where `MAP_JIT` is avoided:
//! Apple promises a hardened process only one such region, which the JVM has, along with each thread's switch for it.

use cranelift_codegen::ir::{AbiParam, Signature, types};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Module, default_libcall_names};
use parking_lot::Mutex;

use crate::abi::Entry;

/// Kernels run on the stacks of the JVM's threads.
pub(crate) const MAX_STACK_BYTES: u32 = 64 << 10;

pub(crate) struct Code {
    pub entry: Entry,
    /// The memory that the code uses below its scratch address.
    pub spill_bytes: u32,
    _memory: Box<dyn Send + Sync>,
}

#[cfg(target_arch = "x86_64")]
struct Pages(region::Allocation);

// SAFETY: the pages are never written once they are shared, and any thread may free them.
#[cfg(target_arch = "x86_64")]
unsafe impl Send for Pages {}
// SAFETY: as above.
#[cfg(target_arch = "x86_64")]
unsafe impl Sync for Pages {}

struct Owner(Option<JITModule>);

impl Drop for Owner {
    fn drop(&mut self) {
        if let Some(module) = self.0.take() {
            // SAFETY: the code is run only through a `Code`, which owns this.
            unsafe { module.free_memory() }
        }
    }
}

/// What Cranelift calls on processors that lack an instruction for it.
macro_rules! library {
    ($($name:literal: $method:ident($first:ident $(, $rest:ident)*),)*) => {
        [$(
            (concat!($name, "f"), {
                extern "C" fn single($first: f32 $(, $rest: f32)*) -> f32 { $first.$method($($rest),*) }
                single as *const u8
            }),
            ($name, {
                extern "C" fn double($first: f64 $(, $rest: f64)*) -> f64 { $first.$method($($rest),*) }
                double as *const u8
            }),
        )*]
    };
}

impl Code {
    /// Makes executable an image that has an [`Entry`] at the offset `entry`.
    #[cfg(target_arch = "x86_64")]
    pub fn load(image: &[u8], entry: usize, spill_bytes: u32) -> Result<Code, String> {
        let refused = |error| format!("the system gives no executable memory: {error}");
        let mut pages = Pages(region::alloc(image.len(), region::Protection::READ_WRITE).map_err(refused)?);
        let start = pages.0.as_mut_ptr::<u8>();
        // SAFETY: the pages are new and long enough, and the image holds a function of this type at that offset.
        let entry = unsafe {
            start.copy_from_nonoverlapping(image.as_ptr(), image.len());
            region::protect(start, image.len(), region::Protection::READ_EXECUTE).map_err(refused)?;
            std::mem::transmute::<*mut u8, Entry>(start.add(entry))
        };
        Ok(Code { entry, spill_bytes, _memory: Box::new(pages) })
    }

    /// `define` gives the module's one function its code, which has the signature of an [`Entry`].
    pub fn define(
        define: impl FnOnce(&mut JITModule, FuncId, Signature) -> Result<(), String>,
    ) -> Result<Code, String> {
        let mut builder = JITBuilder::with_isa(crate::cranelift::host()?, default_libcall_names());
        builder.symbols(library! {
            "fma": mul_add(a, b, c),
            "floor": floor(a),
            "ceil": ceil(a),
            "trunc": trunc(a),
            "nearbyint": round_ties_even(a),
        });
        let mut owner = Owner(None);
        let module = owner.0.insert(JITModule::new(builder));
        let mut signature = module.make_signature();
        if cfg!(target_arch = "x86_64") {
            signature.call_conv = cranelift_codegen::isa::CallConv::SystemV;
        }
        signature.params.push(AbiParam::new(types::I64));
        signature.returns.push(AbiParam::new(types::I32));
        let id = module.declare_anonymous_function(&signature).map_err(|error| error.to_string())?;
        define(module, id, signature)?;
        module.finalize_definitions().map_err(|error| error.to_string())?;
        // SAFETY: the function has this signature and calling convention.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(module.get_finalized_function(id)) };
        Ok(Code { entry, spill_bytes: 0, _memory: Box::new(Mutex::new(owner)) })
    }
}
