//! Library calls: finding the providers that a device has, and putting their work on a command list.

mod call;
mod clblast;
mod column_major;
mod cublas;
mod host;
mod onemkl;
mod provider;
mod request;

pub use call::{Axpy, Call, Dot, Element, Fft, Gemm, Gemv, Matrix, Nrm2, Spectral, Vector};
pub use onemkl::provide_shim as provide_onemkl_shim;
pub use provider::{Candidate, Provider, candidates};
