//! The user's oneMKL, on Intel's Level Zero driver and on Intel's OpenCL devices. It needs BLAS, and uses the domains
//! DFT, LAPACK and sparse where they are installed.

mod opencl;
mod shim;
mod sycl;
mod trial;
mod work;

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use zonda_vendor::signals;
use zonda_ze::{self as ze, CommandList, Context, Device, MemoryKind, NativeQueue, Order};

use self::opencl::Queues;
pub use self::shim::provide_shim;
use self::shim::{BLAS, DFT, LAPACK, Object, SPARSE};
use self::sycl::{SyclContext, SyclQueue};
use self::trial::Trial;
use self::work::{Factors, Transform, Work};
use crate::provider::{INTEL, Library, Opened, with_queue};
use crate::recent::Recent;
use crate::{Call, Element};

struct OneMkl {
    device: Device,
    is_cpu: bool,
    driver: Driver,
    /// What oneMKL has answered, since asking takes a new queue.
    transforms: Recent<Transform, Result<(), String>>,
    workspaces: Recent<Factors, usize>,
    verdicts: Verdicts,
}

/// How each trial has ended.
#[derive(Default)]
struct Verdicts {
    bytes: Verdict,
    dft: Verdict,
    lapack: Verdict,
    sparse: Verdict,
}

type Verdict = OnceLock<Result<(), String>>;

enum Driver {
    OpenCl(Queues),
    LevelZero(Contexts),
}

#[derive(Default)]
struct Contexts(Mutex<Vec<(Context, SyclContext)>>);

pub fn open(device: &Device) -> Opened {
    let profile = device.profile().map_err(|error| error.to_string())?;
    if profile.vendor_id != INTEL {
        return Err("oneMKL runs only on Intel's drivers".to_owned());
    }
    // SYCL starts Level Zero even for OpenCL's devices, and crashes in the loader 1.8 if it is the first to do so.
    ze::loader::get();
    let shim = BLAS.as_ref()?;
    let driver = if device.driver().engine().is_none() {
        Driver::LevelZero(Contexts::default())
    } else {
        // SAFETY: the OpenCL engine keeps its context for ever.
        let wrap = |queue: &NativeQueue| unsafe { SyclContext::new(shim, true, queue.context as _, queue.device as _) };
        Driver::OpenCl(Queues::new(with_queue(device, wrap)?)?)
    };
    Ok(Arc::new(OneMkl {
        device: device.clone(),
        is_cpu: profile.is_cpu,
        driver,
        transforms: Recent::default(),
        workspaces: Recent::default(),
        verdicts: Verdicts::default(),
    }))
}

fn failure(why: impl Into<String>) -> ze::Error {
    ze::Error::new("onemkl", ze::sys::ZE_RESULT_ERROR_UNKNOWN, why)
}

fn cannot() -> ze::Error {
    failure("it cannot do this call")
}

impl Contexts {
    /// # Safety
    /// The list is immediate, and outlives the result.
    unsafe fn queue(&self, list: &CommandList) -> Result<SyclQueue, String> {
        let (shim, mut contexts, own) = (BLAS.as_ref()?, self.0.lock(), list.context());
        let known = contexts.iter().find(|(context, _)| context == own).map(|&(_, sycl)| sycl);
        // SAFETY: the context is kept here, and the caller vouches for the list.
        unsafe {
            let context = known
                .map_or_else(|| SyclContext::new(shim, false, own.handle() as _, list.device().handle() as _), Ok)?;
            contexts.extend(known.is_none().then(|| (own.clone(), context)));
            context.queue(list.handle() as Object, !list.adds_barriers())
        }
    }

    fn any(&self) -> Option<Context> {
        self.0.lock().first().map(|(context, _)| context.clone())
    }
}

impl OneMkl {
    /// SYCL's view of a context is never freed, so no new one is made if there is one.
    fn new_list(&self) -> ze::Result<CommandList> {
        let known = if let Driver::LevelZero(contexts) = &self.driver { contexts.any() } else { None };
        let context = known.map_or_else(|| Context::new(&self.device), Ok)?;
        CommandList::immediate(&context, &self.device, ze::Mode::Asynchronous, true)
    }

    /// Asks on a queue that has no other work.
    fn ask<T>(&self, question: impl Fn(&SyclQueue) -> Result<T, String>) -> Result<T, String> {
        // SAFETY: each view goes before its queue or list does.
        signals::preserved(|| unsafe {
            match &self.driver {
                Driver::OpenCl(Queues { context, .. }) => {
                    with_queue(&self.device, |queue| question(&context.queue(queue.stream as Object, true)?))
                }
                Driver::LevelZero(contexts) => {
                    let list = self.new_list().map_err(|error| error.to_string())?;
                    question(&contexts.queue(&list)?)
                }
            }
        })
    }

    /// Whether a complex transform is in place shows only when it runs, so both ways must be possible.
    fn can_plan(&self, transform: Transform) -> Result<(), String> {
        let ways: &[bool] = if transform.real { &[false] } else { &[false, true] };
        let plan = |queue: &SyclQueue, in_place| queue.plan(transform.placed(in_place)).map(drop);
        self.transforms.get(transform, || Ok(self.ask(|queue| ways.iter().try_for_each(|&way| plan(queue, way)))))?
    }

    fn workspace_of(&self, work: &Work) -> Result<usize, String> {
        let &Work::Lapack(call) = work else { return Ok(0) };
        self.workspaces.get(call, || self.ask(|queue| queue.workspace(&call)))
    }

    fn passes(&self, verdict: &Verdict, trial: fn() -> Trial) -> Result<(), String> {
        let decide = || match self.is_right(trial()) {
            Ok(true) => Ok(()),
            Ok(false) => Err("it gave a wrong result in a trial on this device".into()),
            Err(error) => Err(format!("it failed in a trial on this device: {error}")),
        };
        verdict.get_or_init(decide).clone()
    }

    fn is_right(&self, Trial { mut memory, call, is_right }: Trial) -> ze::Result<bool> {
        let (mut list, bytes, host) = (self.new_list()?, size_of_val(&memory[..]), memory.as_mut_ptr().cast());
        let allocate = |bytes: usize| list.context().allocate(MemoryKind::Device, &self.device, bytes.max(1), 0);
        let operands = allocate(bytes)?;
        let work = |workspace| Work::of(&call(operands.as_ptr() as usize, workspace)).ok_or_else(cannot);
        let workspace = allocate(self.workspace_of(&work(0)?).map_err(failure)?)?;
        let work = work(workspace.as_ptr() as usize)?;
        // SAFETY: the list is waited for before any of the memory goes, also after a failure.
        let mut run = || unsafe {
            list.copy(operands.as_ptr(), host, bytes, Order::NONE)?;
            match &self.driver {
                Driver::OpenCl(_) => list.run_callback(Order::NONE, &mut |queue| self.on_opencl(queue, &work)),
                Driver::LevelZero(contexts) => self.on_level_zero(contexts, &mut list, &work),
            }?;
            list.copy(host, operands.as_ptr(), bytes, Order::NONE)
        };
        run().and(list.synchronize()).map(|()| is_right(&memory))
    }

    /// SYCL waits for an immediate list with `zeCommandListHostSynchronize`.
    fn can_wait(&self) -> bool {
        matches!(self.driver, Driver::OpenCl(_)) || self.device.driver().api_version() >= ze::sys::ZE_API_VERSION_1_6
    }

    /// SYCL's host tasks are in no order with the driver's queue, so work that may have some waits, and is waited for.
    /// Only BLAS on a GPU is taken to have none.
    fn must_wait(&self, work: &Work) -> bool {
        self.is_cpu || !matches!(work, Work::Blas(_))
    }

    /// # Safety
    /// As for [`SyclQueue::run`].
    unsafe fn on_opencl(&self, queue: &NativeQueue, work: &Work) -> Result<(), String> {
        let Driver::OpenCl(queues) = &self.driver else { return Err("the device is not OpenCL's".into()) };
        // SAFETY: as the caller says.
        unsafe { queues.run(queue, work, self.must_wait(work)) }
    }

    /// # Safety
    /// As for [`SyclQueue::run`].
    unsafe fn on_level_zero(&self, contexts: &Contexts, list: &mut CommandList, work: &Work) -> ze::Result<()> {
        let wait = self.must_wait(work);
        if wait {
            list.synchronize()?;
        }
        // SAFETY: as the caller says. The list keeps its view.
        unsafe {
            let run = |queue: &SyclQueue| {
                if wait { signals::preserved(|| queue.run(work, true)) } else { queue.run(work, false) }
            };
            list.lend(|list| contexts.queue(list).map_err(failure), |queue| run(queue).map_err(failure))
        }
    }
}

impl Library for OneMkl {
    fn supports(&self, call: &Call) -> bool {
        Work::of(call).is_some()
    }

    fn workspace(&self, call: &Call) -> Result<usize, String> {
        // A product that is empty or only scales need not have a form of its own.
        let Some(work) = Work::of(call) else { return Ok(0) };
        match work {
            Work::Blas(call) if call.input == Element::I8 => self.passes(&self.verdicts.bytes, trial::bytes)?,
            Work::Blas(_) => {}
            _ if !self.can_wait() => return Err("for more than BLAS it needs a driver with Level Zero 1.6".into()),
            Work::Dft { transform, .. } => {
                DFT.as_ref()?;
                self.passes(&self.verdicts.dft, trial::transform)?;
                self.can_plan(transform)?;
            }
            Work::Lapack(_) => {
                LAPACK.as_ref()?;
                self.passes(&self.verdicts.lapack, trial::factoring)?;
            }
            Work::Sparse(_) => {
                SPARSE.as_ref()?;
                self.passes(&self.verdicts.sparse, trial::sparse_product)?;
            }
        }
        self.workspace_of(&work)
    }

    fn is_recordable(&self) -> bool {
        matches!(self.driver, Driver::OpenCl(_))
    }

    unsafe fn append(self: Arc<Self>, list: &mut CommandList, call: &Call, order: Order<'_>) -> ze::Result<()> {
        let work = Work::of(call).ok_or_else(cannot)?;
        let Driver::LevelZero(contexts) = &self.driver else {
            // SAFETY: as the caller says.
            return unsafe { list.append_callback(false, order, move |queue| self.on_opencl(queue, &work)) };
        };
        // SAFETY: as the caller says.
        unsafe {
            list.wait_for(order.wait)?;
            self.on_level_zero(contexts, list, &work)?;
            order.signal.map_or(Ok(()), |event| list.barrier(Order::signal(event)))
        }
    }
}
