//! Addresses and where they are, from the built-in data pack.
