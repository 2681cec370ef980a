//! Holds the reference pages and the help to the code.
//!
//! `UPDATE=1 cargo test --workspace --lib reference` rewrites the generated parts of the pages.

mod catalogue;
mod examples;
mod flags;
mod tables;

use std::fs;
use std::path::{Path, PathBuf};

use clap::{Command, CommandFactory};

use super::Cli;
use crate::kafka::LOCKED;

#[test]
fn the_configuration_page_is_current() {
    let parts = [
        (
            "locked",
            format!(
                "The guarantee rests on these, so setting one is an error: {}.",
                code_list(LOCKED)
            ),
        ),
        ("settings", flags::settings()),
        ("commands", flags::commands()),
        ("contributors", tables::contributors()),
    ];
    assert_current("docs/configuration.md", &parts);
}

#[test]
fn the_catalogue_is_current() {
    let parts = [
        ("graph", catalogue::graph()),
        ("contributors", catalogue::contributors()),
    ];
    assert_current("docs/contributors.md", &parts);
}

/// Each part stands between `<!-- generated: NAME -->` and `<!-- end -->`. The rest is written by hand.
fn assert_current(page: &str, parts: &[(&str, String)]) {
    let path = in_repository(page);
    let found = fs::read_to_string(&path).expect(page);
    let mut wanted = found.clone();
    for (name, text) in parts {
        let mark = format!("<!-- generated: {name} -->\n");
        let start = wanted.find(&mark).expect(&mark) + mark.len();
        let end = start + wanted[start..].find("<!-- end -->").expect("an end mark");
        wanted.replace_range(start..end, &format!("\n{}\n\n", text.trim()));
    }
    if std::env::var_os("UPDATE").is_some() {
        return fs::write(path, wanted).expect(page);
    }
    let change = found.lines().zip(wanted.lines()).find(|(a, b)| a != b);
    assert!(
        found == wanted,
        "{page} is out of date: run `UPDATE=1 cargo test --workspace --lib reference`\n{change:#?}"
    );
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// Every command, parents first, each with the words that call it.
fn every_command() -> Vec<(String, Command)> {
    fn below(call: String, command: &Command) -> Vec<(String, Command)> {
        let children = command.get_subcommands().filter(|one| !one.is_hide_set());
        let mut all: Vec<_> = children
            .flat_map(|child| below(format!("{call} {}", child.get_name()), child))
            .collect();
        all.insert(0, (call, command.clone()));
        all
    }
    below("waybill".into(), &Cli::command())
}

/// A Markdown table, or nothing if there is no row.
fn table<const N: usize>(head: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let line = |cells: [String; N]| {
        let cells = cells.map(|cell| cell.replace('|', "\\|").replace('\n', " "));
        format!("| {} |\n", cells.join(" | "))
    };
    let body: String = rows.into_iter().map(line).collect();
    if body.is_empty() {
        return body;
    }
    format!(
        "{}|{}\n{body}\n",
        line(head.map(Into::into)),
        "---|".repeat(N)
    )
}

fn code_list(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    let names: Vec<_> = names.into_iter().map(|name| format!("`{name}`")).collect();
    names.join(", ")
}
