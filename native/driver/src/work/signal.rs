//! The state behind an event or a fence.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use zonda_engine::{Error, Marker, Stream};

use crate::engines::Device;
use crate::failure::{Failure, NOT_READY, Result};

/// How often a wait that can end in another way looks up.
const POLL: Duration = Duration::from_micros(100);
const CANCEL_POLL: Duration = Duration::from_millis(20);

/// The failure of work that nobody was waiting for. Everything that is signalled after it carries it, until a client
/// has been told.
pub struct Fault {
    failure: Failure,
    told: AtomicBool,
}

impl Fault {
    pub fn new(failure: Failure) -> Arc<Fault> {
        Arc::new(Fault { failure, told: AtomicBool::new(false) })
    }

    pub fn is_news(&self) -> bool {
        !self.told.load(Ordering::Relaxed)
    }

    pub fn tell(&self) -> Failure {
        self.told.store(true, Ordering::Relaxed);
        self.failure.clone()
    }
}

#[derive(Clone, Default)]
pub enum State {
    #[default]
    Clear,
    /// By the host.
    Set,
    /// The command is on a stream, and is done when `end` is reached.
    Marked {
        device: Arc<Device>,
        start: Option<Arc<dyn Marker>>,
        end: Arc<dyn Marker>,
    },
    Failed(Arc<Fault>),
}

#[derive(Default)]
pub struct Signal {
    pub timed: bool,
    state: Mutex<State>,
    changed: Condvar,
}

/// `None` is never.
pub fn deadline(timeout_nanos: u64) -> Option<Instant> {
    (timeout_nanos != u64::MAX).then(|| Instant::now().checked_add(Duration::from_nanos(timeout_nanos))).flatten()
}

pub fn reach(marker: &dyn Marker, deadline: Option<Instant>) -> Result {
    let Some(deadline) = deadline else { return Ok(marker.wait()?) };
    while !marker.is_reached()? {
        let left = deadline.checked_duration_since(Instant::now()).ok_or(NOT_READY)?;
        std::thread::sleep(left.min(POLL));
    }
    Ok(())
}

impl Signal {
    pub fn new(timed: bool) -> Signal {
        Signal { timed, ..Signal::default() }
    }

    pub(super) fn enter(&self, state: State) {
        *self.state.lock() = state;
        self.changed.notify_all();
    }

    pub fn set(&self) {
        self.enter(State::Set);
    }

    pub fn clear(&self) {
        self.enter(State::Clear);
    }

    /// The state once it is not clear, or at the deadline.
    fn settled(&self, deadline: Option<Instant>) -> State {
        let mut state = self.state.lock();
        let clear = |state: &mut State| matches!(state, State::Clear);
        match deadline {
            Some(deadline) => drop(self.changed.wait_while_until(&mut state, clear, deadline)),
            None => self.changed.wait_while(&mut state, clear),
        }
        state.clone()
    }

    pub fn wait(&self, timeout_nanos: u64) -> Result {
        let deadline = deadline(timeout_nanos);
        match self.settled(deadline) {
            State::Clear => Err(NOT_READY),
            State::Set => Ok(()),
            State::Marked { end, .. } => reach(&*end, deadline),
            State::Failed(fault) => Err(fault.tell()),
        }
    }

    /// When the command began and ended.
    pub fn times(&self) -> Result<[u64; 2]> {
        self.wait(0)?;
        match self.state.lock().clone() {
            State::Marked { start: Some(start), end, .. } => Ok([start.nanos()?, end.nanos()?]),
            _ => Ok([0; 2]),
        }
    }

    /// Whether a stream of `device` can be made to wait for it only by blocking a thread.
    pub(super) fn blocks(&self, device: &Arc<Device>) -> bool {
        match &*self.state.lock() {
            State::Clear => true,
            State::Marked { device: owner, .. } => !Arc::ptr_eq(owner, device),
            State::Set | State::Failed(_) => false,
        }
    }

    /// Holds back later work on a stream of `device`.
    pub(super) fn hold(&self, stream: &mut dyn Stream, device: &Arc<Device>, cancel: &AtomicBool) -> Result {
        loop {
            match self.settled(Some(Instant::now() + CANCEL_POLL)) {
                State::Clear if cancel.load(Ordering::Relaxed) => return Err(Error::Cancelled.into()),
                State::Clear => {}
                State::Set => return Ok(()),
                State::Marked { device: owner, end, .. } if Arc::ptr_eq(&owner, device) => {
                    return Ok(stream.wait(&*end)?);
                }
                State::Marked { end, .. } => return Ok(end.wait()?),
                State::Failed(fault) => return Err(fault.failure.clone()),
            }
        }
    }
}
