//! The binary against real services, a module per topic. `docs/testing.md` says how to run them.

mod auditor;
mod cases;
mod mapping;
