//! Providers, and what they all share: the rules for empty shapes and for `alpha` 0.

use std::sync::Arc;

use parking_lot::Mutex;
use zonda_ze::sys::ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
use zonda_ze::{self as ze, Allocation, CommandList, Device, MemoryKind, NativeQueue, Order};

use crate::{Call, Dot, Element, Gemm, Matrix, Nrm2, clblast, cublas, cufft, cusolver, cusparse, host, onemkl};

/// The PCI vendor.
pub(crate) const INTEL: u32 = 0x8086;

/// One library on one device. It is given no call with a size of zero.
pub(crate) trait Library: Send + Sync + 'static {
    fn supports(&self, call: &Call) -> bool;

    /// Loads a library that is left alone until it is needed.
    fn start(&self) -> Result<(), String> {
        Ok(())
    }

    /// The bytes that a supported call needs; or why it cannot be made after all.
    fn workspace(&self, _: &Call) -> Result<usize, String> {
        Ok(0)
    }

    /// Whether a regular command list may hold its work.
    fn is_recordable(&self) -> bool {
        true
    }

    /// # Safety
    /// The call is supported. Its memory and the events outlive the work.
    unsafe fn append(self: Arc<Self>, list: &mut CommandList, call: &Call, order: Order<'_>) -> ze::Result<()>;
}

pub(crate) type Opened = Result<Arc<dyn Library>, String>;

/// A provider that suits a kind of device, or why it cannot be used on this one.
#[derive(Clone)]
pub struct Candidate {
    pub name: &'static str,
    pub provider: Result<Provider, String>,
    /// Whether it is for `Gemm` and its kin, and not for other routines.
    pub blas: bool,
}

#[derive(Clone)]
pub struct Provider {
    name: &'static str,
    library: Arc<dyn Library>,
    /// Inputs for products that only scale their output. They are kept, since work in flight may read them.
    zeros: Arc<Mutex<Vec<Allocation>>>,
}

/// The providers for a device, best first. It loads and starts their libraries, so keep the result.
pub fn candidates(device: &Device) -> Vec<Candidate> {
    let candidate = |name, opened: Opened| Candidate {
        name,
        provider: opened.map(|library| Provider { name, library, zeros: Arc::default() }),
        blas: true,
    };
    match device.driver().engine() {
        Some("cpu") => vec![
            candidate("gemm", Ok(Arc::new(host::Host))),
            Candidate { blas: false, ..candidate("rustfft", Ok(Arc::new(host::RustFft::default()))) },
            Candidate { blas: false, ..candidate("faer", Ok(Arc::new(host::Faer))) },
        ],
        Some("cuda") => vec![
            candidate("cublas", cublas::open(device)),
            Candidate { blas: false, ..candidate("cufft", cufft::open(device)) },
            Candidate { blas: false, ..candidate("cusolver", cusolver::open(device)) },
            Candidate { blas: false, ..candidate("cusparse", cusparse::open(device)) },
        ],
        Some("opencl") => vec![candidate("onemkl", onemkl::open(device)), candidate("clblast", clblast::open(device))],
        Some(_) => Vec::new(),
        None => vec![candidate("onemkl", onemkl::open(device))],
    }
}

/// Runs `start` once with a native queue of `device`.
pub(crate) fn with_queue<T>(
    device: &Device,
    mut start: impl FnMut(&NativeQueue) -> Result<T, String>,
) -> Result<T, String> {
    let mut started = Err(String::new());
    let mut run = || {
        let mut list = CommandList::immediate(&ze::Context::new(device)?, device, ze::Mode::Synchronous, true)?;
        let mut keep = |queue: &NativeQueue| {
            started = start(queue);
            Ok(())
        };
        // SAFETY: there are no events, and the list is synchronous.
        unsafe { list.run_callback(Order::NONE, &mut keep) }
    };
    run().map_err(|error| error.to_string()).and(started)
}

/// What a call comes to, by the rules of BLAS.
enum Work {
    Nothing,
    Zero {
        address: usize,
        element: Element,
    },
    /// Libraries differ on an inner size of 0, so `beta·c` is asked for as a product of zeros.
    Scale(Gemm),
    Whole,
}

impl Work {
    fn of(call: &Call) -> Work {
        match *call {
            Call::Gemm(Gemm { batch: 0, .. } | Gemm { m: 0, .. } | Gemm { n: 0, .. }) => Work::Nothing,
            Call::Gemm(gemm) if gemm.k == 0 || gemm.alpha == 0.0 => Work::Scale(gemm),
            Call::Gemv(gemv) => Work::of(&Call::Gemm(gemv.as_gemm())),
            Call::Axpy(axpy) if axpy.n == 0 || axpy.alpha == 0.0 => Work::Nothing,
            Call::Dot(Dot { n: 0, result, element, .. }) | Call::Nrm2(Nrm2 { n: 0, result, element, .. }) => {
                Work::Zero { address: result, element }
            }
            _ => Work::Whole,
        }
    }
}

fn with_zero_inputs(gemm: Gemm, address: usize) -> Call {
    let zeros = Matrix { address, row_stride: 1, column_stride: 1, batch_stride: 0 };
    Call::Gemm(Gemm { k: 1, alpha: 1.0, a: zeros, b: zeros, ..gemm })
}

impl Provider {
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Whether a regular list may hold its calls. If not, they need an immediate one.
    pub fn is_recordable(&self) -> bool {
        self.library.is_recordable()
    }

    /// Vendors' libraries need a stride of 1 along one axis of each matrix, and no stride below 1.
    pub fn supports(&self, call: &Call) -> bool {
        match Work::of(call) {
            Work::Nothing | Work::Zero { .. } => true,
            Work::Scale(gemm) => self.library.supports(&with_zero_inputs(gemm, 0)),
            Work::Whole => self.library.supports(call),
        }
    }

    /// Says why, if its library cannot be loaded.
    pub fn start(&self) -> Result<(), String> {
        self.library.start()
    }

    /// The bytes of workspace that a call needs; or why this provider cannot make it.
    pub fn workspace(&self, call: &Call) -> Result<usize, String> {
        match self.supports(call) {
            true => self.library.workspace(call),
            false => Err("it has no such routine for these types, sizes or strides".into()),
        }
    }

    /// Puts the call on an in-order list of the provider's device.
    ///
    /// # Safety
    /// The call's elements are in memory that the device can use, and that memory, the events and this provider
    /// outlive the work.
    pub unsafe fn append(&self, list: &mut CommandList, call: &Call, order: Order<'_>) -> ze::Result<()> {
        if !self.supports(call) {
            return Err(ze::Error::new(
                self.name,
                ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                format!("it cannot do {call:?}"),
            ));
        }
        // SAFETY: as the caller says.
        unsafe {
            let call = match Work::of(call) {
                Work::Nothing => return list.barrier(order),
                Work::Zero { address, element } => return list.fill(address as *mut u8, &[0], element.bytes(), order),
                Work::Scale(gemm) => with_zero_inputs(gemm, self.zeros(list, gemm.m.max(gemm.n) * gemm.input.bytes())?),
                Work::Whole => *call,
            };
            self.library.clone().append(list, &call, order)
        }
    }

    fn zeros(&self, list: &CommandList, bytes: usize) -> ze::Result<usize> {
        let mut kept = self.zeros.lock();
        if let Some(enough) = kept.iter().find(|zeros| zeros.size() >= bytes && zeros.context() == list.context()) {
            return Ok(enough.as_ptr() as usize);
        }
        let zeros = list.context().allocate(MemoryKind::Host, list.device(), bytes.next_power_of_two(), 0)?;
        let start = zeros.as_ptr();
        // SAFETY: the host can write all of a host allocation.
        unsafe { start.write_bytes(0, zeros.size()) };
        kept.push(zeros);
        Ok(start as usize)
    }
}
