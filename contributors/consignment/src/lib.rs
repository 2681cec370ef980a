//! The built-in contributors.
