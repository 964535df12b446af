//! The math library of the CPU and CUDA engines, written as IR.
