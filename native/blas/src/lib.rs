//! Library calls, and the providers that carry them out.
