//! Black-box tests of the binary against real services.
