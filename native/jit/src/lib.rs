//! Compiles Java bytecode to SPIR-V.
