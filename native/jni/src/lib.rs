//! The library that Java loads. Each export is a few lines round a function that returns a `Result`.

mod arrays;
mod boundary;
mod capture;
mod devices;
mod diagnostics;
mod foreign;
mod handles;
mod kernels;
mod levelzero;
mod memory;
mod npy;
mod probes;
mod steps;
mod tensors;
