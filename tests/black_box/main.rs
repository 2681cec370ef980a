//! The binary against real services, a module per topic. `docs/testing.md` says how to run them.

mod auditor;
mod avro;
mod cases;
mod mapping;
mod provider_settings;
mod providers;
mod registry;
