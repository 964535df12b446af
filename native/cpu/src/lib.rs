//! The engine that runs SPIR-V on the processor's vector units.
