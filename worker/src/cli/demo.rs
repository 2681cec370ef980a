//! `waybill demo`: the real worker on librdkafka's in-process broker.

use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Args;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::message::{Headers, Message, OwnedMessage};
use rdkafka::mocking::MockCluster;
use rdkafka::{Offset, TopicPartitionList};
use serde_json::{Map, Value};
use waybill_schemas::{header, json};

use crate::engine::explain::{Story, decisions};
use crate::engine::{Engine, Settings};
use crate::kafka::{
    Connection, Diagnostics, Limits, Loader, Shutdown, TopicOptions, Worker, create,
};
use crate::settings::defaults;
use crate::telemetry::{self, NotReady};

const SAMPLES: &str = include_str!("demo.jsonl");
const CARDS: [(&str, &str); 4] = [
    ("card.csv", include_str!("../../examples/cards/card.csv")),
    ("grid.csv", include_str!("../../examples/cards/grid.csv")),
    ("zones.csv", include_str!("../../examples/cards/zones.csv")),
    (
        "surcharges.csv",
        include_str!("../../examples/cards/surcharges.csv"),
    ),
];
const PATIENCE: Duration = Duration::from_secs(60);

/// Watch the real worker enrich sample consignments on an in-process broker
#[derive(Args)]
#[command(after_help = "Examples:\n  waybill demo\n  waybill demo --console")]
pub struct Demo {
    /// Serve the console on a day of lifelike orders, and print a link that signs in
    #[arg(long)]
    console: bool,

    /// The console's port on this machine [default: any that is free]
    #[arg(long, value_name = "N", requires = "console")]
    port: Option<u16>,
}

impl Demo {
    pub fn execute(self) -> Result<()> {
        telemetry::install_metrics()?;
        if self.console {
            return super::demo_console::run(self.port.unwrap_or(0));
        }
        // The demo takes no settings, so that it can never reach a user's cluster, store or providers.
        let folder = tempfile::tempdir()?;
        let engine = Engine::new(Settings {
            contributors: made_up_cards(folder.path())?,
            base_dir: folder.path().into(),
            board_metrics: true,
            ..Settings::default()
        })?;
        let broker = MockCluster::new(1)?;
        let topics = defaults::<TopicOptions>()?;
        for topic in [
            &topics.input,
            &topics.output,
            &topics.dead_letter,
            &topics.retry(),
        ] {
            broker.create_topic(topic, 1, 1)?;
        }
        let connection = Connection::plain(broker.bootstrap_servers());
        let mut loader = Loader::new(&connection, &topics.input)?;
        for sample in SAMPLES.lines().map(str::as_bytes) {
            loader.send(json::id_of(sample).unwrap_or_default().as_bytes(), sample)?;
        }
        loader.finish()?;

        let shutdown = Shutdown::default();
        let worker = Worker {
            connection: connection.clone(),
            topics: topics.clone(),
            options: defaults()?,
            shutdown: shutdown.clone(),
            headroom: None,
        };
        let results = std::thread::scope(|scope| {
            let working =
                scope.spawn(|| worker.run(&engine, Limits::default(), NotReady::new("starting")));
            let results = read_results(&connection, &topics);
            shutdown.request();
            working
                .join()
                .ok()
                .context("the worker panicked")?
                .and(results)
        })?;
        show(&results, &topics, &engine)
    }
}

/// Writes the example's cards into `folder`, and gives the settings that name them.
fn made_up_cards(folder: &Path) -> Result<Map<String, Value>> {
    for (name, text) in CARDS {
        std::fs::write(folder.join(name), text)?;
    }
    let mut settings: Value = toml::from_str(include_str!("../../examples/cards/waybill.toml"))?;
    Ok(serde_json::from_value(settings["contributors"].take())?)
}

fn read_results(connection: &Connection, topics: &TopicOptions) -> Result<Vec<OwnedMessage>> {
    let reader: BaseConsumer<Diagnostics> =
        create(&connection.consumer("demo-reader"), Diagnostics::default())?;
    let mut partitions = TopicPartitionList::new();
    partitions.add_partition_offset(&topics.output, 0, Offset::Beginning)?;
    partitions.add_partition_offset(&topics.dead_letter, 0, Offset::Beginning)?;
    reader.assign(&partitions)?;
    let started = Instant::now();
    let mut results = Vec::new();
    while results.len() < SAMPLES.lines().count() {
        ensure!(
            started.elapsed() < PATIENCE,
            "only {} results came out in {PATIENCE:?}",
            results.len()
        );
        results.extend(
            reader
                .poll(Duration::from_millis(100))
                .transpose()?
                .map(|message| message.detach()),
        );
    }
    Ok(results)
}

fn show(results: &[OwnedMessage], topics: &TopicOptions, engine: &Engine) -> Result<()> {
    let mut out = super::results();
    let (events, letters): (Vec<_>, Vec<_>) = results
        .iter()
        .partition(|message| message.topic() == topics.output);
    let events = events
        .iter()
        .map(|event| serde_json::from_slice(event.payload().unwrap_or_default()))
        .collect::<Result<Vec<Value>, _>>()?;
    writeln!(
        out,
        "== Enriched events, from {}. The prices are made up\n",
        topics.output
    )?;
    events
        .iter()
        .try_for_each(|event| writeln!(out, "{}", decisions(event)))?;
    writeln!(out, "== Dead letters, from {}\n", topics.dead_letter)?;
    for letter in letters {
        writeln!(
            out,
            "{}",
            String::from_utf8_lossy(letter.key().unwrap_or_default())
        )?;
        for found in letter
            .headers()
            .into_iter()
            .flat_map(Headers::iter)
            .filter(|found| found.key != header::BOARD)
        {
            writeln!(
                out,
                "  {:18} {}",
                found.key,
                String::from_utf8_lossy(found.value.unwrap_or_default())
            )?;
        }
    }
    let riskiest = events
        .iter()
        .max_by_key(|event| event["risk"]["score"].as_u64())
        .context("no event came out")?;
    writeln!(
        out,
        "\n== How the riskiest board settled\n\n{}",
        Story::of(riskiest, Some(&engine.plan.load().wiring))
    )?;
    writeln!(
        out,
        "== Per-pass metrics, as Prometheus would scrape them\n"
    )?;
    let shown = [
        "waybill_consignments_total",
        "waybill_dead_letters_total",
        "waybill_passes_",
        "waybill_pass_duration_seconds_",
        "waybill_contributions_total",
    ];
    let metrics = telemetry::render_metrics();
    for name in shown {
        let mut lines: Vec<_> = metrics
            .lines()
            .filter(|line| {
                line.starts_with(name) && !line.ends_with(" 0") && !line.contains("_bucket")
            })
            .collect();
        lines.sort_unstable();
        lines.iter().try_for_each(|line| writeln!(out, "{line}"))?;
    }
    Ok(out.flush()?)
}
