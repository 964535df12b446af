//! Safe wrappers over Level Zero.
