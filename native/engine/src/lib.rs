//! The interface between the built-in driver and its device engines.
