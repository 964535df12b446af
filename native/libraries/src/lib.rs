//! Library calls: finding the providers that a device has, and putting their work on a command list.

mod call;
mod clblast;
mod column_major;
mod cublas;
mod cufft;
mod cusolver;
mod cusparse;
mod host;
mod nvidia;
mod onemkl;
mod provider;
mod recent;
mod request;

pub use call::{
    Axpy, Call, Dot, Element, Factoring, Fft, Gemm, Gemv, Lapack, Matrix, Nrm2, Signal, SparseProduct, Vector,
};
pub use onemkl::provide_shim as provide_onemkl_shim;
pub use provider::{Candidate, Provider, candidates};
