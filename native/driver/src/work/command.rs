//! Checked commands, and what each does to a stream.

use std::ffi::CStr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use smallvec::SmallVec;
use zonda_engine::{self as engine, Error, Recording, Stream};
use zonda_ze_sys::zonda;

use super::{Recorded, Signal};
use crate::engines::Device;

pub struct Step {
    pub command: Command,
    pub waits: Vec<Arc<Signal>>,
    pub signal: Option<Arc<Signal>>,
}

// A launch is the common command, and boxing it would put an allocation on its path.
#[allow(clippy::large_enum_variant)]
pub enum Command {
    /// Streams are in order, so this is only a place for waits and signals.
    Barrier,
    Launch(Launch),
    /// `pinned` if the driver allocated both sides.
    Copy {
        to: usize,
        from: usize,
        bytes: usize,
        pinned: bool,
    },
    CopyBox {
        to: Rows,
        from: Rows,
        extent: [usize; 3],
    },
    Fill {
        to: usize,
        pattern: Vec<u8>,
        bytes: usize,
    },
    Prefetch {
        at: usize,
        bytes: usize,
    },
    Timestamp {
        to: usize,
    },
    Reset(Arc<Signal>),
    Callback(Callback),
    List(Arc<Recorded>),
    /// The steps keep alive what was captured from them.
    Replay {
        recording: Box<dyn Recording>,
        _steps: Vec<Step>,
    },
}

pub struct Launch {
    pub kernel: Arc<dyn engine::Kernel>,
    pub group_size: [u32; 3],
    pub group_count: [u32; 3],
    pub arguments: SmallVec<[u64; 24]>,
    pub local_bytes: u32,
    /// The kernel's flags.
    pub indirect_access: u32,
    /// As its module says.
    pub follows_addresses: bool,
}

impl Launch {
    pub fn pointers(&self) -> impl Iterator<Item = usize> {
        let pointers = self.kernel.info().arguments.iter().filter(|it| it.kind == engine::ArgumentKind::Pointer);
        pointers.map(|argument| self.arguments[argument.offset as usize / 8] as usize)
    }
}

/// One side of a copy between boxes.
#[derive(Clone, Copy)]
pub struct Rows {
    pub start: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

pub struct Callback(pub zonda::Callback);

// SAFETY: the extension lets the driver call and release a callback on any thread.
unsafe impl Send for Callback {}
// SAFETY: as above.
unsafe impl Sync for Callback {}

impl Drop for Callback {
    fn drop(&mut self) {
        if let Some(release) = self.0.release {
            // SAFETY: the client asked for this call.
            unsafe { release(self.0.user) }
        }
    }
}

impl Step {
    pub fn alone(command: Command) -> Step {
        Step { command, waits: Vec::new(), signal: None }
    }

    /// Whether putting it on a stream of `device` could keep a thread waiting for other work.
    pub fn blocks(&self, device: &Arc<Device>) -> bool {
        self.waits.iter().any(|signal| signal.blocks(device))
            || match &self.command {
                Command::Timestamp { .. } | Command::Reset(_) => true,
                Command::List(list) => list.steps.iter().any(|step| step.blocks(device)),
                _ => false,
            }
    }

    /// Whether Level Zero lets it run before the commands that precede it.
    fn may_overtake(&self) -> bool {
        let works = matches!(
            self.command,
            Command::Launch(_) | Command::Copy { .. } | Command::CopyBox { .. } | Command::Fill { .. }
        );
        works && self.waits.is_empty()
    }

    /// Puts steps in the least helpful order that their barriers and waits allow.
    pub fn disorder(steps: &mut [Step]) {
        steps.chunk_by_mut(|a, b| a.may_overtake() && b.may_overtake()).for_each(<[Step]>::reverse);
    }
}

impl Command {
    /// A list's steps are run by the lane, not here.
    #[inline]
    pub fn run(&self, device: &Device, stream: &mut dyn Stream, cancel: &AtomicBool) -> engine::Result<()> {
        // SAFETY: each command was checked when it was appended, for this device, and the client keeps its memory
        // alive until it is done.
        unsafe {
            match *self {
                Command::Barrier | Command::List(_) => Ok(()),
                Command::Launch(Launch { ref kernel, group_size, group_count, ref arguments, local_bytes, .. }) => {
                    let arguments = &bytemuck::cast_slice(arguments)[..kernel.info().argument_bytes()];
                    kernel.launch(
                        stream.native()?,
                        &engine::Launch { group_size, group_count, arguments, local_bytes, cancel },
                    )
                }
                Command::Copy { to, from, bytes, .. } => stream.copy(to as _, from as _, bytes),
                Command::CopyBox { to, from, extent: [width, height, depth] } => (0..depth).try_for_each(|slice| {
                    let start = |side: Rows| side.start + slice * side.slice_pitch;
                    stream.copy_rows((start(to) as _, to.row_pitch), (start(from) as _, from.row_pitch), width, height)
                }),
                Command::Fill { to, ref pattern, bytes } => stream.fill(to as _, pattern, bytes),
                Command::Prefetch { at, bytes } => stream.prefetch(at as _, bytes),
                Command::Timestamp { to } => {
                    let marker = stream.mark(true)?;
                    marker.wait()?;
                    let time = marker.nanos()?.to_ne_bytes();
                    stream.copy(to as _, time.as_ptr(), time.len()).and(stream.synchronize())
                }
                Command::Reset(ref signal) => stream.synchronize().map(|()| signal.clear()),
                Command::Callback(Callback(callback)) => {
                    let [context, device] = device.engine.native()?;
                    let message = (callback.run)(
                        callback.user,
                        &zonda::NativeQueue { stream: stream.native()?, context, device },
                    );
                    if message.is_null() {
                        Ok(())
                    } else {
                        Err(Error::Failed(CStr::from_ptr(message).to_string_lossy().into()))
                    }
                }
                Command::Replay { ref recording, .. } => recording.replay(stream.native()?),
            }
        }
    }
}
