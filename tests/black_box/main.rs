//! The binary against real services, a module per topic. `docs/testing.md` says how to run them.

mod auditor;
mod avro;
mod cases;
mod commands;
mod contributor_faults;
mod crashes;
mod data;
mod dead_letters;
mod groups;
mod mapping;
mod memory_budget;
mod memory_commands;
mod odd_records;
mod provider_settings;
mod providers;
mod redrive;
mod registry;
mod rules;
mod security;
mod settings;
mod shared_memory;
mod shutdown;
mod standing_rules;
mod why;
mod worker;
