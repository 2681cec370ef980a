//! What each feature costs the worker: its rate with that feature, beside its rate without.

use serde_json::{Value, json};
use waybill_schemas::avro;
use waybill_tests::{Record, Scratch, Sender, block_on, run, through_slow_provider, waybill};

use crate::commands::{measure, print_row};
use crate::drain::{Drain, audit_with_skips, drain, median, number_of};
use crate::stage::{Backlog, Format, PARTITIONS, Stage, in_repository};
use crate::stores::{Kind, Store};
use crate::{protobuf, samples, warehouse};

const POISON: &str = "JSON, 10% poison";

#[derive(Clone, Copy)]
enum Feature {
    Plain(Format),
    Mapping,
    /// Whole Shopify orders, with a catalogue and boxes.
    Shop,
    /// The shop with a large catalogue, rate cards, denied parties, address points and rules.
    Warehouse,
    Protobuf,
    Rules(usize),
    /// With this many shared facts, which a rule probes.
    Store(Kind, usize),
    Poison,
    Partitions,
    Resolution,
}

/// Each is compared with the plain row above it.
const FEATURES: &[(&str, Feature)] = &[
    ("JSON", Feature::Plain(Format::Json)),
    ("JSON, a mapping of every field", Feature::Mapping),
    (
        "JSON, whole Shopify orders, a catalogue and boxes",
        Feature::Shop,
    ),
    ("JSON, a warehouse's whole set-up", Feature::Warehouse),
    ("Protobuf in, JSON out", Feature::Protobuf),
    ("JSON, 100 rules", Feature::Rules(100)),
    ("JSON, 1,000 rules", Feature::Rules(1_000)),
    (POISON, Feature::Poison),
    ("JSON, 80 partitions", Feature::Partitions),
    ("JSON, SQLite", Feature::Store(Kind::Sqlite, 0)),
    (
        "JSON, SQLite, 1,000 shared facts",
        Feature::Store(Kind::Sqlite, 1_000),
    ),
    (
        "JSON, SQLite, a million shared facts",
        Feature::Store(Kind::Sqlite, 1_000_000),
    ),
    ("JSON, Redis", Feature::Store(Kind::Redis, 0)),
    ("JSON, PostgreSQL", Feature::Store(Kind::Postgres, 0)),
    ("JSON, hybrid", Feature::Store(Kind::Hybrid, 0)),
    ("Avro", Feature::Plain(Format::Avro)),
    ("Avro, another writer schema", Feature::Resolution),
];

pub fn time(stage: &Stage, records: i64, rounds: usize, only: &str) {
    let chosen = chosen(only);
    let mut extras = Vec::new();
    let mut round = || {
        chosen
            .iter()
            .map(|(name, feature)| run_once(stage, records, name, *feature, &mut extras))
            .collect::<Vec<_>>()
    };
    let results: Vec<_> = (0..rounds).map(|_| round()).collect();
    println!(
        "| `run` with | Records/s | Of the plain rate | CPU a record | And the store's server | Peak memory |\n|---|--:|--:|--:|--:|--:|"
    );
    let mut plain = 1.;
    for (row, (name, feature)) in chosen.iter().enumerate() {
        let of =
            |figure: fn(&Drain) -> f64| median(results.iter().map(|round| figure(&round[row])));
        let rate = of(|drain| drain.per_second);
        plain = if matches!(feature, Feature::Plain(_)) {
            rate
        } else {
            plain
        };
        let cpu = of(|drain| drain.cpu_micros);
        let server = of(|drain| drain.server_micros);
        let memory = of(|drain| drain.peak_megabytes);
        println!(
            "| {name} | {:.0}k | {:.0}% | {cpu:.1} µs | {server:.1} µs | {memory:.0} MB |",
            rate / 1000.,
            100. * rate / plain
        );
    }
    if "a 50 ms provider".contains(only) {
        let slow = through_slow_provider(&stage.kafka, "slow-provider", 200_000, 2_048);
        println!(
            "| a 50 ms provider, one partition, {} calls | {:.1}k | | | | |",
            slow.calls,
            slow.records_per_second / 1000.
        );
    }
    println!(
        "\n| Command | Time | Records/s | CPU a record | Peak memory |\n|---|--:|--:|--:|--:|"
    );
    extras
        .into_iter()
        .for_each(|(name, records, figures): Extra| print_row(&name, records, figures));
}

/// The rows that match any part of `only` between bars, each after the plain row that it is compared with.
/// A part matches a name that holds it or, with `$` after it, that ends in it.
fn chosen(only: &str) -> Vec<(&'static str, Feature)> {
    let is_named = |(name, _): &(&str, Feature)| {
        let mut parts = only.split('|');
        parts.any(|part| format!("{name}$").contains(part))
    };
    let is_plain = |(_, feature): &(&str, Feature)| matches!(feature, Feature::Plain(_));
    let groups = FEATURES.chunk_by(|_, next| !is_plain(next));
    let rows = groups.filter(|group| group.iter().any(is_named)).flatten();
    rows.filter(|row| is_plain(row) || is_named(row))
        .copied()
        .collect()
}

/// A command that was timed while a broker was at hand.
type Extra = (String, usize, [f64; 3]);

fn run_once(
    stage: &Stage,
    records: i64,
    name: &str,
    feature: Feature,
    extras: &mut Vec<Extra>,
) -> Drain {
    let folder = Scratch::default();
    let backlog = backlog(stage, records, feature);
    let store = match feature {
        Feature::Store(kind, _) => Some(Store::new(kind)),
        _ => None,
    };
    let flags = flags(stage, feature, &folder, store.as_ref());
    let pipeline = stage.pipeline(&backlog);
    let mut worker = stage
        .worker(
            &pipeline,
            &backlog,
            &flags.iter().map(String::as_str).collect::<Vec<_>>(),
        )
        .start();
    let result = drain(&pipeline, &backlog, &mut worker, store.as_ref());
    eprintln!(
        "{name}: {:.0} records/s, {:.1} µs of CPU each",
        result.per_second, result.cpu_micros
    );
    if let Some(store) = &store {
        eprintln!(
            "{name}: the store holds {:.0} bytes a record",
            store.bytes() / records as f64
        );
    }
    let skipped = worker.metrics().sum("waybill_skipped_total", &[]);
    drop(worker);
    audit_with_skips(&pipeline, &backlog, skipped as usize);
    if name == POISON && extras.is_empty() {
        let letters = records as usize / 10;
        extras.extend(["list", "redrive"].map(|action| {
            (
                format!("`dlq {action}`, {letters} letters"),
                letters,
                measure(&mut pipeline.dlq(action)),
            )
        }));
    }
    stage.discard(pipeline);
    result
}

fn flags(stage: &Stage, feature: Feature, folder: &Scratch, store: Option<&Store>) -> Vec<String> {
    let rules = |count, screening| {
        format!(
            "--rules={}",
            folder.write("rules.yaml", samples::rules(count, screening))
        )
    };
    match feature {
        Feature::Mapping => vec![format!(
            "--mapping={}",
            in_repository("worker/tests/mappings/every_field.toml")
        )],
        Feature::Shop => vec![warehouse::shop(folder)],
        Feature::Warehouse => warehouse::set_up(folder, stage.seed),
        Feature::Protobuf => vec![
            "--input-format=protobuf".into(),
            format!("--schema-registry={}", stage.registry()),
        ],
        Feature::Rules(count) => vec![rules(count, false)],
        Feature::Store(_, facts) => {
            let mut flags = store.unwrap().flags.clone();
            if facts > 0 {
                flags.push(rules(0, true));
                run(waybill()
                    .args([
                        "memory",
                        "import",
                        "blocked_account",
                        &folder.write("blocked.csv", samples::blocklist(facts)),
                    ])
                    .args(&flags));
            }
            flags
        }
        _ => Vec::new(),
    }
}

fn backlog(stage: &Stage, records: i64, feature: Feature) -> Backlog {
    match feature {
        Feature::Plain(format) => stage.backlog(format, records, PARTITIONS),
        Feature::Shop | Feature::Warehouse => stage.shop_backlog(records),
        Feature::Protobuf => {
            let schema = json!({"schemaType": "PROTOBUF", "schema": protobuf::SCHEMA});
            let id = register(stage, "protobuf-writer", &schema);
            let descriptor = protobuf::descriptor();
            altered(stage, "protobuf", Format::Json, records, |_, value| {
                *value = protobuf::framed(&descriptor, id, value)
            })
        }
        Feature::Partitions => stage.backlog(Format::Json, records, 10 * PARTITIONS),
        Feature::Poison => {
            altered(
                stage,
                "poisoned",
                Format::Json,
                records,
                |number, value| match number % 20 {
                    0 => value.truncate(value.len() / 2),
                    10 => {
                        *value = String::from_utf8_lossy(value)
                            .replace("\"unit\"", "\"units\"")
                            .into_bytes()
                    }
                    _ => {}
                },
            )
        }
        Feature::Resolution => {
            // The writer has put a field of its own in front.
            let mut schema: Value = serde_json::from_str(avro::CONSIGNMENT).unwrap();
            schema["fields"]
                .as_array_mut()
                .unwrap()
                .insert(0, json!({"name": "channel", "type": "string"}));
            let start = [
                &[0][..],
                &register(
                    stage,
                    "another-writer",
                    &json!({"schema": schema.to_string()}),
                )
                .to_be_bytes(),
                b"\x06web",
            ]
            .concat();
            altered(stage, "resolved", Format::Avro, records, |_, value| {
                drop(value.splice(..5, start.clone()))
            })
        }
        _ => stage.backlog(Format::Json, records, PARTITIONS),
    }
}

/// A copy of the usual backlog with each value changed, made on first use.
pub fn altered(
    stage: &Stage,
    name: &str,
    format: Format,
    records: i64,
    change: impl Fn(usize, &mut Vec<u8>),
) -> Backlog {
    let usual = stage.backlog(format, records, PARTITIONS);
    let topic = format!("{}-{name}", usual.topic);
    if stage.create_once(&topic, PARTITIONS) {
        let sender = Sender::new(&stage.kafka, &topic, &[("compression.type", "lz4")]);
        let mut waiting = Vec::new();
        stage.kafka.scan(&usual.topic, |mut record: Record| {
            change(
                number_of(record.key.as_deref().unwrap()),
                record.value.as_mut().unwrap(),
            );
            waiting.push(record);
            if waiting.len() == 20_000 {
                sender.send(waiting.drain(..));
            }
        });
        sender.send(waiting);
    }
    Backlog { topic, ..usual }
}

fn register(stage: &Stage, subject: &str, body: &Value) -> u32 {
    let url = format!("{}/subjects/{subject}/versions", stage.registry());
    let request = reqwest::Client::builder()
        .no_proxy()
        .build()
        .unwrap()
        .post(url)
        .json(body);
    let answer: Value = block_on(async { request.send().await.unwrap().json().await.unwrap() });
    answer["id"].as_u64().unwrap() as u32
}
