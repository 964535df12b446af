//! What can go wrong, sorted by what the caller should make of it.

use thiserror::Error;
use zonda_jit::FaultReport;

#[derive(Debug, Error)]
pub enum Error {
    /// The caller's mistake.
    #[error("{0}")]
    Argument(String),
    #[error("{device} cannot allocate {bytes} bytes: it has {total}, of which Zonda is using {used}")]
    OutOfMemory { device: String, bytes: u64, used: u64, total: u64 },
    #[error(transparent)]
    Driver(zonda_ze::Error),
    /// By [`stop`](crate::interrupt::stop).
    #[error("The kernel was stopped, because its thread was interrupted")]
    Interrupted,
    /// A kernel threw.
    #[error("a kernel faulted")]
    Fault(FaultReport),
    /// A [`HostArray`](crate::HostArray) could not be reached, or a callback failed. Its owner knows why.
    #[error("cannot reach an array's memory")]
    HostArray,
}

impl From<zonda_ze::Error> for Error {
    fn from(error: zonda_ze::Error) -> Error {
        if error.kind() == zonda_ze::ErrorKind::Cancelled { Error::Interrupted } else { Error::Driver(error) }
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;
