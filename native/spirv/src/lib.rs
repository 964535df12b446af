//! Writes Zonda's IR as SPIR-V, and reads SPIR-V into it.
