//! The library that Java loads.
