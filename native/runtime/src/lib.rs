//! Devices, memory and launches, over Level Zero.
