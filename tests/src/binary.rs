//! The programs under test.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::run;

/// The `waybill` binary: the one that `WAYBILL_BIN` names, else built now in the current profile.
pub fn binary() -> &'static Path {
    static BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
        env::var_os("WAYBILL_BIN").map_or_else(|| build("--bin", "waybill"), PathBuf::from)
    });
    &BINARY
}

/// An example of the workspace, built now in the current profile.
pub fn example(name: &str) -> PathBuf {
    build("--example", name)
}

/// A call of the binary that none of the caller's `WAYBILL_*` variables reach.
pub fn waybill() -> Command {
    without(&["WAYBILL_"], binary())
}

pub(crate) fn without(prefixes: &[&str], program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if prefixes.iter().any(|prefix| text.starts_with(prefix)) {
            command.env_remove(&name);
        }
    }
    command
}

fn build(kind: &str, name: &str) -> PathBuf {
    // Build scripts watch these variables, and would run again on seeing this package's values.
    let mut cargo = without(&["CARGO_PKG_", "CARGO_MANIFEST_"], env!("CARGO"));
    cargo.current_dir(env!("CARGO_MANIFEST_DIR"));
    // The whole workspace, so that dependencies get the features that `cargo test --workspace` gave them.
    cargo.args(["build", "--workspace", kind, name]);
    cargo.arg("--message-format=json-render-diagnostics");
    cargo.args((!cfg!(debug_assertions)).then_some("--release"));
    run(&mut cargo)
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .unwrap_or_else(|| panic!("cargo built no {name}"))
}
