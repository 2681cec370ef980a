//! Reads dead letters back from their topic, and sends each to the worker again at most once.
//!
//! What has been sent is known from a receipt for each letter, written in the transaction that
//! sends it. A consumer group's offsets would not do: they cannot leave gaps for what a filter
//! passed over, and they expire.

mod filter;
mod letter;
mod parts;
mod receipts;
mod resender;
mod summary;

use std::borrow::Cow;
use std::ops::ControlFlow;

use anyhow::Result;
use clap::Args;
use waybill_schemas::header;

pub use filter::Filter;
pub use letter::{Letter, Place};
pub use resender::Resender;
pub use summary::Summary;

use crate::engine::{Patience, Registry};
use crate::kafka::{Cluster, Connection, ConnectionOptions, Scan, TopicOptions};
use crate::settings::{ConfigFile, FormatOptions};
use parts::Joiner;
use receipts::Receipts;

#[derive(Clone, Args)]
pub struct DeadLetterOptions {
    #[command(flatten)]
    pub connection: ConnectionOptions,

    #[command(flatten)]
    topics: TopicOptions,

    /// The compacted topic that records which letters were sent back [default: GROUP.redriven]
    #[arg(long, env = "WAYBILL_RECEIPTS", value_name = "TOPIC")]
    receipts: Option<String>,

    #[command(flatten)]
    format: FormatOptions,
}

/// The dead letters of one consumer group, and the receipts of those that were sent back.
pub struct DeadLetters {
    connection: Connection,
    cluster: Cluster,
    pub topics: TopicOptions,
    receipts_topic: String,
    registry: Option<Registry>,
}

impl DeadLetters {
    pub fn open(options: DeadLetterOptions, file: &ConfigFile) -> Result<Self> {
        let DeadLetterOptions {
            connection,
            topics,
            receipts,
            format,
        } = options;
        let connection = Connection::new(&connection, file)?;
        Self::on(connection, topics, receipts, format.registry()?)
    }

    pub fn on(
        connection: Connection,
        topics: TopicOptions,
        receipts: Option<String>,
        registry: Option<Registry>,
    ) -> Result<Self> {
        let cluster = Cluster::reach(&connection)?;
        cluster.require(&topics.dead_letter)?;
        let receipts_topic = receipts.unwrap_or_else(|| format!("{}.redriven", topics.group));
        Ok(Self {
            connection,
            cluster,
            topics,
            receipts_topic,
            registry,
        })
    }

    fn scan(&self) -> Scan<'_> {
        Scan {
            cluster: &self.cluster,
            group: &self.topics.group,
        }
    }

    /// The letter's value, as JSON if it is Avro that the registry can read.
    pub fn readable<'a>(&self, letter: &'a Letter) -> Cow<'a, [u8]> {
        let framing = letter.raw_header(header::SCHEMA_ID);
        let decode = |registry: &Registry| {
            registry
                .for_topic(&self.topics.input)
                .json(&letter.value, framing, Patience::Brief)
                .ok()
        };
        self.registry
            .as_ref()
            .and_then(decode)
            .map_or(Cow::Borrowed(&letter.value), Cow::Owned)
    }

    /// Visits the letters that the topic holds now and that pass `filter`, each partition in order.
    pub fn read(
        &self,
        filter: &Filter,
        mut visit: impl FnMut(Letter) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let receipts = Receipts::read(self)?;
        let mut joiner = Joiner::default();
        let mut foreign = 0;
        let flow = self.scan().topic(
            &self.topics.dead_letter,
            filter.first_offsets(),
            |message| {
                let Some(record) = Letter::of(message) else {
                    foreign += 1;
                    return Ok(ControlFlow::Continue(()));
                };
                match joiner
                    .add(record)
                    .filter(|letter| filter.admits(letter, || self.readable(letter)))
                {
                    Some(letter) => visit(Letter {
                        is_sent_back: receipts.cover(&letter),
                        ..letter
                    }),
                    None => Ok(ControlFlow::Continue(())),
                }
            },
        )?;
        if foreign > 0 {
            tracing::warn!(
                count = foreign,
                "passed over records that lack a dead letter's headers"
            );
        }
        if flow.is_continue() && joiner.broken() > 0 {
            tracing::warn!(
                count = joiner.broken(),
                "passed over split letters that lack a part; retention may have removed it"
            );
        }
        Ok(())
    }
}
