//! The engine that runs SPIR-V on NVIDIA GPUs.
