//! The modules of each crate import each other one way, and the engine knows nothing of its fronts.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use waybill_tests::run;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// By top-level module, the others that it names.
type Imports = BTreeMap<String, BTreeSet<String>>;

fn code_of(path: &Path) -> String {
    if let Ok(folder) = fs::read_dir(path) {
        return folder.map(|file| code_of(&file.unwrap().path())).collect();
    }
    if !path.exists() || path.extension().is_none_or(|ending| ending != "rs") {
        return String::new();
    }
    let text = fs::read_to_string(path).unwrap();
    let lines = text.lines().take_while(|line| *line != "mod tests {");
    let code = lines.filter(|line| !line.trim_start().starts_with("//"));
    code.flat_map(|line| [line, "\n"]).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| !word.is_empty())
}

/// What follows each `prefix`: one name, or all those in braces.
fn named_after<'a>(prefix: &'a str, code: &'a str) -> impl Iterator<Item = &'a str> {
    code.split(prefix).skip(1).flat_map(|rest| {
        let most = if rest.starts_with('{') { usize::MAX } else { 1 };
        words(rest.split(';').next().unwrap()).take(most)
    })
}

fn declares(code: &str, name: &str) -> bool {
    let kinds = [
        "pub struct ",
        "pub enum ",
        "pub trait ",
        "pub type ",
        "pub const ",
        "pub fn ",
    ];
    kinds
        .iter()
        .any(|kind| named_after(kind, code).any(|one| one == name))
}

fn imports_of(source: &Path) -> Imports {
    let root = code_of(&source.join("lib.rs"));
    let modules: Vec<_> = named_after("mod ", &root).collect();
    let module_of = |name: &str| {
        let exports = |module: &str| {
            let from = format!("use {module}::");
            if root.contains(&format!("{from}*")) {
                return declares(&code_of(&source.join(format!("{module}.rs"))), name);
            }
            named_after(&from, &root).any(|one| one == name)
        };
        modules
            .iter()
            .find(|module| **module == name || exports(module))
    };
    let imports = |module: &&str| {
        let file = source.join(format!("{module}.rs"));
        let own_file = if file.exists() {
            code_of(&file)
        } else {
            code_of(&source.join(module).join("mod.rs"))
        };
        let code = own_file.replace("super::", "crate::") + &code_of(&source.join(module));
        let named = named_after("crate::", &code).filter_map(module_of);
        let others = named.filter(|other| *other != module);
        (
            module.to_string(),
            others.map(|other| other.to_string()).collect(),
        )
    };
    modules.iter().map(imports).collect()
}

/// What is left once every module that imports none of the rest, or is imported by none, has been taken away.
fn rings(mut imports: Imports) -> Imports {
    loop {
        let before = imports.clone();
        imports.retain(|module, others| {
            others.retain(|other| before.contains_key(other));
            !others.is_empty() && before.values().any(|named| named.contains(module))
        });
        if imports == before {
            return imports;
        }
    }
}

#[test]
fn no_modules_import_each_other_in_a_ring() {
    let manifest = fs::read_to_string(Path::new(ROOT).join("Cargo.toml")).unwrap();
    let members = manifest.split("\nmembers = [").nth(1).unwrap();
    for member in members
        .split(']')
        .next()
        .unwrap()
        .split('"')
        .skip(1)
        .step_by(2)
    {
        let source = Path::new(ROOT).join(member).join("src");
        if source.join("lib.rs").exists() {
            let rings = rings(imports_of(&source));
            assert!(rings.is_empty(), "{member}: {rings:?}");
        }
    }
}

#[test]
fn a_ring_is_found() {
    let source = tempfile::tempdir().unwrap();
    for (file, code) in [
        (
            "lib.rs",
            "mod egg;\nmod hen;\nmod straw;\npub use egg::*;\npub use hen::Hen;",
        ),
        ("egg.rs", "use crate::Hen;\npub struct Egg;"),
        ("hen.rs", "use crate::{Egg, straw};"),
        ("straw.rs", ""),
    ] {
        fs::write(source.path().join(file), code).unwrap();
    }
    let ring = rings(imports_of(source.path()));
    assert_eq!(Vec::from_iter(ring.keys()), ["egg", "hen"]);
}

#[test]
fn the_engine_needs_nothing_of_the_command_line_or_kafka() {
    let mut tree = Command::new(env!("CARGO"));
    tree.current_dir(ROOT)
        .args(["tree", "--offline", "--package=waybill-engine"]);
    let crates = run(tree.args(["--edges=normal", "--prefix=none"]));
    let crates: BTreeSet<_> = crates
        .lines()
        .filter_map(|line| line.split(' ').next())
        .collect();
    assert!(crates.contains("waybill-blackboard"));
    for front in ["clap", "rdkafka", "axum"] {
        assert!(!crates.contains(front), "{front}");
    }
    let manifest = fs::read_to_string(Path::new(ROOT).join("worker/engine/Cargo.toml"));
    assert!(!manifest.unwrap().contains("anyhow"));
}
