//! The library that Java loads. Each export is a few lines round a function that returns a `Result`.

mod arrays;
mod boundary;
mod capture;
mod devices;
mod handles;
mod kernels;
mod tensors;
