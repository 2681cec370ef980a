//! Times each command that needs no broker, on small and large inputs.

use std::fs::File;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use waybill_tests::{Scratch, binary, run, waybill};

use crate::drain::median;
use crate::process::{children_cpu_micros, peak_megabytes};
use crate::samples::{self, lines_of};
use crate::{screening, warehouse};

const LARGE: usize = 1_000_000;
const MEDIUM: usize = 100_000;
const SMALL: usize = 20_000;

struct Timer<'a> {
    folder: Scratch,
    rounds: usize,
    only: &'a str,
    seed: String,
}

pub fn time(seed: u64, rounds: usize, only: &str) {
    println!("| Command | Time | Records/s | CPU a record | Peak memory |\n|---|--:|--:|--:|--:|");
    let timer = Timer {
        folder: Scratch::default(),
        rounds,
        only,
        seed: seed.to_string(),
    };
    timer.enrich();
    timer.growth();
    timer.shop(seed);
    timer.others();
    timer.memory();
}

impl Timer<'_> {
    fn enrich(&self) {
        let one = self.generate(1);
        let large = self.generate(LARGE);
        self.row("`enrich`, one record, cold", 1, &["enrich", &one]);
        self.row(
            "`enrich`, a million, JSON Lines",
            LARGE,
            &["enrich", &large],
        );
        self.time("the same on one core", LARGE, || {
            let mut command = Command::new("taskset");
            command
                .args(["-c", "0"])
                .arg(binary())
                .args(["enrich", &large]);
            command
        });
        self.row(
            "the same with `--disable all`",
            LARGE,
            &["enrich", &large, "--disable", "all"],
        );
        let other = self.path("other-format");
        samples::write_array(lines_of(&large), &other);
        self.row(
            "`enrich`, a million, JSON array",
            LARGE,
            &["enrich", &other],
        );
        samples::write_container(lines_of(&large), &other);
        self.row("`enrich`, a million, Avro file", LARGE, &["enrich", &other]);
    }

    fn growth(&self) {
        let usual = self.generate(SMALL);
        self.row("`enrich`, 20,000 usual records", SMALL, &["enrich", &usual]);
        for times in [10, 100] {
            let repeat = |list: &mut Value| {
                *list = list
                    .as_array()
                    .unwrap()
                    .iter()
                    .cycle()
                    .take(times * list.as_array().unwrap().len())
                    .cloned()
                    .collect()
            };
            let lengthen = |items: &mut Value| {
                for text in items
                    .as_array_mut()
                    .unwrap()
                    .iter_mut()
                    .map(|item| &mut item["description"])
                {
                    *text = format!("{} ", text.as_str().unwrap())
                        .repeat(times)
                        .chars()
                        .take(3_000)
                        .collect::<String>()
                        .into();
                }
            };
            let changes = [
                ("items", "items", &repeat as &dyn Fn(&mut Value)),
                ("parcels", "parcels", &repeat),
                ("text", "items", &lengthen),
            ];
            for (name, field, change) in changes {
                let grown = lines_of(&usual).map(|line| {
                    let mut record: Value = serde_json::from_str(&line).unwrap();
                    change(&mut record[field]);
                    format!("{record}\n")
                });
                self.row(
                    &format!("with {times} times the {name}"),
                    SMALL,
                    &[
                        "enrich",
                        &self.folder.write("grown", grown.collect::<String>()),
                    ],
                );
            }
        }
        let medium = self.generate(MEDIUM);
        self.row(
            "`enrich`, 100,000 usual records",
            MEDIUM,
            &["enrich", &medium],
        );
        for rows in [10_000, 100_000, 1_000_000] {
            self.folder.write("catalogue.csv", samples::catalogue(rows));
            let config = self.folder.write(
                "catalogue.toml",
                "[contributors.look_up_catalogue]\nfile = 'catalogue.csv'",
            );
            self.row(
                &format!("with a catalogue of {rows} rows"),
                MEDIUM,
                &["enrich", &medium, "--config", &config],
            );
        }
        for count in [100, 1_000] {
            let rules = self
                .folder
                .write("rules.yaml", samples::rules(count, false));
            self.row(
                &format!("with {count} rules"),
                MEDIUM,
                &["enrich", &medium, "--rules", &rules],
            );
        }
    }

    fn shop(&self, seed: u64) {
        let folder = Scratch::default();
        let config = warehouse::shop(&folder);
        let orders = |count: usize, shape: &str| {
            let generate = ["generate", &count.to_string(), "--seed", &self.seed];
            folder.write(
                &format!("orders.{shape}"),
                run(called(&generate).args(["--as", shape])),
            )
        };
        for count in [SMALL, 10 * SMALL] {
            let export = orders(count, "shopify-csv");
            let workbook = self.path("orders.xlsx");
            samples::write_workbook(&export, &workbook);
            for (name, arguments) in [
                ("CSV in", &["enrich", &config, &export][..]),
                ("CSV in and out", &["enrich", &config, &export, "--csv"]),
                ("`.xlsx` in", &["enrich", &config, &workbook]),
            ] {
                self.row(&format!("shop: {count} orders, {name}"), count, arguments);
            }
        }
        for entries in [SMALL, 10 * SMALL] {
            let list = folder.write("denied.csv", screening::own_list(entries, seed));
            let import = ["data", "import", &list, "--data-dir", &self.path("lists")];
            self.row(
                &format!("shop: `data import`, {entries} denied parties"),
                entries,
                &import,
            );
        }
        let flags = warehouse::set_up(&folder, seed);
        let order = orders(1, "shopify");
        self.time("shop: one order with a warehouse's whole set-up", 1, || {
            let mut command = called(&["enrich", &order]);
            command.args(&flags);
            command
        });
    }

    fn others(&self) {
        let one = self.generate(1);
        let medium = self.generate(MEDIUM);
        self.row("`generate`, one", 1, &["generate", "1"]);
        self.row(
            "`generate`, a million",
            LARGE,
            &["generate", "1000000", "--seed", &self.seed],
        );
        self.row("`explain`, one", 1, &["explain", &one]);
        self.row("`explain`, 100,000", MEDIUM, &["explain", &medium]);
        let after = self.folder.write(
            "after.toml",
            "[contributors.suggest_commodity_code]\naccept_from = 90",
        );
        self.row("`diff`, one", 1, &["diff", &one, "--after", &after]);
        self.row(
            "`diff`, 100,000",
            MEDIUM,
            &["diff", &medium, "--after", &after],
        );
        for rows in [1_000, 99_000] {
            let file = self.folder.write("US.txt", samples::postcodes(rows));
            self.row(
                &format!("`data import`, {rows} postcodes"),
                rows,
                &["data", "import", &file, "--data-dir", &self.path("data")],
            );
        }
    }

    fn memory(&self) {
        for rows in [MEDIUM, LARGE] {
            let file = self.folder.write("blocked.csv", samples::blocklist(rows));
            let store = format!("--store=sqlite:{}", self.path("store.db"));
            let fresh_import = || {
                ["", "-wal", "-shm"].iter().for_each(|ending| {
                    drop(std::fs::remove_file(
                        self.path(&format!("store.db{ending}")),
                    ))
                });
                run(waybill().args(["memory", "init", &store]));
                called(&["memory", "import", "blocked_account", &file, &store])
            };
            if !self.time(
                &format!("`memory import`, {rows} facts"),
                rows,
                fresh_import,
            ) {
                continue;
            }
            self.row(
                "`memory list` of them",
                rows,
                &["memory", "list", "blocked_account", &store],
            );
            self.time("`memory copy` of them", rows, || {
                let copy = format!(
                    "--to=sqlite:{}",
                    self.path(&format!("{}.db", fastrand::u64(..)))
                );
                called(&["memory", "copy", &store, &copy])
            });
            self.row(
                "`memory search` among them",
                1,
                &["memory", "search", "777", &store],
            );
            self.row(
                "`memory add` beside them",
                1,
                &["memory", "add", "note", "{\"text\": \"hello\"}", &store],
            );
            self.row(
                "`queue post` beside them",
                1,
                &["queue", "post", "alerts", "{}", &store],
            );
            self.row(
                "`queue read` beside them",
                1,
                &["queue", "read", "alerts", &store],
            );
        }
    }

    fn path(&self, name: &str) -> String {
        self.folder.path().join(name).display().to_string()
    }

    fn generate(&self, records: usize) -> String {
        let path = self.path(&format!("{records}.jsonl"));
        if let Ok(file) = File::create_new(&path) {
            run(called(&["generate", &records.to_string(), "--seed", &self.seed]).stdout(file));
        }
        path
    }

    fn row(&self, name: &str, records: usize, arguments: &[&str]) {
        self.time(name, records, || called(arguments));
    }

    /// Says whether the row was chosen.
    fn time(&self, name: &str, records: usize, prepare: impl Fn() -> Command) -> bool {
        let is_chosen = self.only.split('|').any(|part| name.contains(part));
        if is_chosen {
            let runs: Vec<_> = (0..self.rounds).map(|_| measure(&mut prepare())).collect();
            print_row(
                name,
                records,
                [0, 1, 2].map(|which| median(runs.iter().map(|run| run[which]))),
            );
        }
        is_chosen
    }
}

fn called(arguments: &[&str]) -> Command {
    let mut command = waybill();
    command.args(arguments);
    command
}

/// Seconds, microseconds of CPU and peak megabytes. The output is thrown away.
pub fn measure(command: &mut Command) -> [f64; 3] {
    let started = Instant::now();
    let cpu_before = children_cpu_micros();
    let mut child = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut peak = 0f64;
    while child.try_wait().unwrap().is_none() {
        peak = peak.max(peak_megabytes(child.id()).unwrap_or(0.));
        std::thread::sleep(
            (started.elapsed() / 100).clamp(Duration::from_micros(200), Duration::from_millis(10)),
        );
    }
    assert!(child.wait().unwrap().success(), "{command:?} failed");
    [
        started.elapsed().as_secs_f64(),
        children_cpu_micros() - cpu_before,
        peak,
    ]
}

pub fn print_row(name: &str, records: usize, [seconds, cpu_micros, megabytes]: [f64; 3]) {
    let rates = match records {
        ..SMALL => " | ".into(),
        _ => format!(
            "{:.0}k | {:.1} µs",
            records as f64 / seconds / 1000.,
            cpu_micros / records as f64
        ),
    };
    println!(
        "| {name} | {:.0} ms | {rates} | {megabytes:.0} MB |",
        seconds * 1000.
    );
}
