//! Level Zero's types and function table.
