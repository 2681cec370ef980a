//! The broker, the registry and the loaded topics that every contender runs against.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashSet;
use std::path::Path;

use rdkafka::admin::AdminOptions;
use waybill_tests::{Cluster, Kafka, Launch, Pipeline, Registry, Scratch, block_on, run, waybill};

use crate::drain::drain;

/// The broker's CPU time for a record stops falling after about this many drains of this many records.
const WARM_UP: (usize, i64) = (4, 1_000_000);

pub const PARTITIONS: i32 = 8;
pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Format {
    Json,
    Avro,
}

impl Format {
    pub fn as_str(self) -> &'static str {
        ["json", "avro"][self as usize]
    }
}

pub struct Stage {
    pub kafka: Kafka,
    pub scratch: Scratch,
    pub seed: u64,
    registry: OnceCell<(Registry, String)>,
    loaded: RefCell<HashSet<String>>,
    runs: Cell<u32>,
}

/// A topic of consignments.
#[derive(Clone)]
pub struct Backlog {
    pub topic: String,
    pub records: i64,
    pub format: Format,
}

impl Stage {
    pub fn new(seed: u64) -> Self {
        // Deleted topics give their disk back at once.
        let settings = vec!["log.segment.delete.delay.ms=100".into()];
        let kafka = Cluster {
            full_speed: true,
            settings,
            ..Cluster::default()
        }
        .start();
        Self {
            kafka,
            scratch: Scratch::default(),
            seed,
            registry: OnceCell::new(),
            loaded: RefCell::default(),
            runs: Cell::new(0),
        }
        .warmed()
    }

    /// The broker is a JVM too, and whoever met it cold would share the cores with its compiler.
    fn warmed(self) -> Self {
        let backlog = self.backlog(Format::Json, WARM_UP.1, PARTITIONS);
        for _ in 0..WARM_UP.0 {
            let pipeline = self.pipeline(&backlog);
            let launch = self.worker(&pipeline, &backlog, &["--disable", "all"]);
            drain(&pipeline, &backlog, &mut launch.start(), None);
            self.discard(pipeline);
        }
        self
    }

    pub fn registry(&self) -> &str {
        let start = || {
            let registry = Registry::start();
            let url = registry.url();
            (registry, url)
        };
        &self.registry.get_or_init(start).1
    }

    /// What Waybill needs to be told to read and write this format.
    pub fn format_flags(&self, format: Format) -> Vec<&str> {
        match format {
            Format::Json => Vec::new(),
            Format::Avro => vec!["--format", "avro", "--schema-registry", self.registry()],
        }
    }

    /// Distinct consignments from `waybill generate`, loaded on first use.
    pub fn backlog(&self, format: Format, records: i64, partitions: i32) -> Backlog {
        let topic = format!("{}-{records}-{partitions}", format.as_str());
        if self.create_once(&topic, partitions) {
            let source = [
                "generate",
                &records.to_string(),
                "--seed",
                &self.seed.to_string(),
            ];
            run(waybill()
                .args(source)
                .args(["--brokers", &self.kafka.brokers(), "--topic", &topic])
                .args(self.format_flags(format)));
        }
        Backlog {
            topic,
            records,
            format,
        }
    }

    /// Orders of `generate --as shopify`. Each is six times the size of a consignment, so there are fewer.
    pub fn shop_backlog(&self, consignments: i64) -> Backlog {
        let records = consignments / 4;
        let topic = format!("shopify-{records}");
        if self.create_once(&topic, PARTITIONS) {
            run(waybill()
                .args(["generate", &records.to_string(), "--as", "shopify"])
                .args(["--brokers", &self.kafka.brokers(), "--topic", &topic]));
        }
        Backlog {
            topic,
            records,
            format: Format::Json,
        }
    }

    /// Says whether the topic is new, and so is still to be loaded.
    pub fn create_once(&self, topic: &str, partitions: i32) -> bool {
        let is_new = self.loaded.borrow_mut().insert(topic.into());
        if is_new {
            self.kafka.create_topic(topic, partitions, &[]);
        }
        is_new
    }

    /// A new group over the backlog, with topics of its own to write to.
    pub fn pipeline(&self, backlog: &Backlog) -> Pipeline<'_> {
        self.runs.set(self.runs.get() + 1);
        let mut pipeline =
            Pipeline::without_topics(&self.kafka, &format!("run-{}", self.runs.get()));
        pipeline.input.clone_from(&backlog.topic);
        self.kafka.create_topic(
            &pipeline.output,
            self.kafka.ends(&backlog.topic).len() as i32,
            &[],
        );
        self.kafka.create_topic(&pipeline.dead_letter, 1, &[]);
        self.kafka.create_topic(&pipeline.retry, 1, &[]);
        pipeline
    }

    pub fn worker(&self, pipeline: &Pipeline<'_>, backlog: &Backlog, flags: &[&str]) -> Launch {
        pipeline
            .worker()
            .args(self.format_flags(backlog.format))
            .args(flags)
    }

    pub fn discard(&self, pipeline: Pipeline<'_>) {
        let admin = self.kafka.admin();
        let options = AdminOptions::new();
        let deleted = admin.delete_topics(
            &[&pipeline.output, &pipeline.dead_letter, &pipeline.retry],
            &options,
        );
        block_on(deleted).unwrap();
    }
}

pub fn in_repository(path: &str) -> String {
    Path::new(ROOT).join(path).display().to_string()
}
