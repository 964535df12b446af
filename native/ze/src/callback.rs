//! Library calls among a list's commands, and cancellation: both are extensions of Zonda's own driver.

use std::cell::RefCell;
use std::ffi::CString;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;
use std::sync::Arc;

use crate::list::RawList;
use crate::loader::HandleKind;
use crate::sys::zonda::Callback;
use crate::sys::*;
use crate::{CommandList, NativeQueue, Order, Queue, Result};

const APPEND: &str = "zeZondaCommandListAppendCallback";

type Outcome = std::result::Result<(), String>;

impl CommandList {
    /// Appends a library call. It gets the engine's native queue and only enqueues; on the CPU it does the work.
    /// An immediate list runs it before this returns, on this thread. A regular list runs it each time that it runs
    /// itself, or records it once if it is `capturable`.
    ///
    /// # Safety
    /// The events, and the memory that the library uses, outlive the work.
    pub unsafe fn append_callback<F>(&mut self, capturable: bool, order: Order<'_>, callback: F) -> Result<()>
    where
        F: Fn(&NativeQueue) -> Outcome + Send + Sync + 'static,
    {
        unsafe extern "C" fn run<F: Fn(&NativeQueue) -> Outcome>(
            user: *mut c_void,
            queue: *const NativeQueue,
        ) -> *const c_char {
            // SAFETY: the driver passes the box that is made below, and a live queue.
            report(|| unsafe { (*user.cast::<F>())(&*queue) })
        }
        unsafe extern "C" fn release<F>(user: *mut c_void) {
            // SAFETY: the driver releases the box once.
            drop(unsafe { Box::from_raw(user.cast::<F>()) });
        }
        // SAFETY: the box lives until it is released; the caller vouches for the rest.
        unsafe {
            self.append_raw(order, || {
                let user = Box::into_raw(Box::new(callback)).cast();
                Callback { run: run::<F>, release: Some(release::<F>), user, capturable: capturable.into() }
            })
        }
    }

    /// The same for an immediate list only, so `callback` may borrow.
    ///
    /// # Safety
    /// As for [`CommandList::append_callback`].
    pub unsafe fn run_callback(
        &mut self,
        order: Order<'_>,
        mut callback: &mut dyn FnMut(&NativeQueue) -> Outcome,
    ) -> Result<()> {
        unsafe extern "C" fn run(user: *mut c_void, queue: *const NativeQueue) -> *const c_char {
            // SAFETY: the driver passes the reference that is made below while it is live, and a live queue.
            report(|| unsafe { (*user.cast::<&mut dyn FnMut(&NativeQueue) -> Outcome>())(&*queue) })
        }
        self.check_immediate(APPEND)?;
        let user = ptr::from_mut(&mut callback).cast();
        // SAFETY: an immediate list is done with the callback when the append returns.
        unsafe { self.append_raw(order, || Callback { run, release: None, user, capturable: 0 }) }
    }

    unsafe fn append_raw(&mut self, order: Order<'_>, callback: impl FnOnce() -> Callback) -> Result<()> {
        let driver = self.context().driver().clone();
        let append = driver.zonda(APPEND)?.append_callback;
        let own = |event: &crate::Event| driver.own(HandleKind::Event, event.handle());
        self.append(APPEND, order, |api, list, events| {
            let mut waits: Vec<_> = order.wait.iter().copied().map(own).collect();
            let (list, signal) = (driver.own(HandleKind::List, list), order.signal.map_or(ptr::null_mut(), own));
            // SAFETY: the handles are the driver's own; the caller vouches for the callback.
            let code = unsafe { append(list, &callback(), signal, events.count, waits.as_mut_ptr()) };
            api.finish(APPEND, code, || format!("hCommandList={list:?}"))
        })
    }

    /// `None` for a regular list, and for a driver that cannot stop a launch.
    pub fn canceller(&self) -> Option<Canceller> {
        self.mode().and(self.context().driver().engine()).map(|_| Canceller(Target::List(self.raw.clone())))
    }
}

impl Queue {
    /// `None` for a driver that cannot stop a launch.
    pub fn canceller(&self) -> Option<Canceller> {
        self.context().driver().engine().map(|_| Canceller(Target::Queue(self.clone())))
    }
}

/// Gives the driver a callback's message, or null. No panic gets past it.
fn report(callback: impl FnOnce() -> Outcome) -> *const c_char {
    thread_local!(static MESSAGE: RefCell<CString> = RefCell::default());
    match catch_unwind(AssertUnwindSafe(callback)).unwrap_or_else(|_| Err("a library call panicked".into())) {
        Ok(()) => ptr::null(),
        Err(message) => MESSAGE.with_borrow_mut(|kept| {
            *kept = CString::new(message.replace('\0', " ")).unwrap_or_default();
            kept.as_ptr()
        }),
    }
}

/// Stops the launches of a list or queue from another thread.
#[derive(Clone)]
pub struct Canceller(Target);

#[derive(Clone)]
enum Target {
    List(Arc<RawList>),
    Queue(Queue),
}

impl Canceller {
    /// While set, launches on the CPU engine end early with [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled).
    pub fn set(&self, cancelled: bool) -> Result<()> {
        const CALL: &str = "zeZondaSetCancelled";
        let driver = match &self.0 {
            Target::List(list) => list.context.driver(),
            Target::Queue(queue) => queue.context().driver(),
        };
        let zonda = driver.zonda(CALL)?;
        // SAFETY: the handles are live and the driver's own, and any thread may make these calls.
        let code = unsafe {
            match &self.0 {
                Target::List(list) => {
                    (zonda.cancel_list)(driver.own(HandleKind::List, list.handle.0), cancelled.into())
                }
                Target::Queue(queue) => {
                    (zonda.cancel_queue)(driver.own(HandleKind::Queue, queue.handle()), cancelled.into())
                }
            }
        };
        driver.api().finish(CALL, code, || format!("cancelled={cancelled}"))
    }
}
