//! Asks the brokers about the topics that we read, on connections that no fetch or quota holds up.
//!
//! An offset means something only in the topic that it was read from. librdkafka carries on at its
//! old offsets in a topic that was deleted and made again, and says nothing. So every commit first
//! confirms the topics' ids, and notes them beside its offsets for whoever comes next.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use anyhow::ensure;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaResult;
use rdkafka::{ClientConfig, Offset, TopicPartitionList};
use waybill_schemas::Text;

use super::edges::{known_edges, real};
use super::lane::Partition;
use super::native::{self, Ask, Describing, TopicId};
use super::{Diagnostics, Fault, TopicOptions, create};

/// For what is asked again if it fails.
const BRIEF: Duration = Duration::from_secs(3);
/// For what the worker cannot go on without.
const PATIENT: Duration = Duration::from_secs(8);

/// Where the group stands on a partition.
pub struct Place {
    pub topic: String,
    pub partition: i32,
    offset: i64,
    pub lag: i64,
}

impl Place {
    pub fn is_at(&self, other: &Self) -> bool {
        self.topic == other.topic
            && self.partition == other.partition
            && self.offset == other.offset
    }
}

pub struct Observer {
    /// It never joins the group. Reading uncommitted, it need not wait for open transactions.
    client: BaseConsumer<Diagnostics>,
    topics: [String; 2],
    /// One that has answered lately. Left to itself, librdkafka asks the one that is named as controller, alive or not.
    broker: AtomicI32,
    cluster_id: OnceLock<String>,
    /// As first seen in this session.
    ids: Mutex<BTreeMap<String, TopicId>>,
}

impl Observer {
    /// `consumer` is the configuration of one of the group's.
    pub fn new(consumer: &ClientConfig, topics: &TopicOptions) -> anyhow::Result<Self> {
        let mut config = consumer.clone();
        config.set("isolation.level", "read_uncommitted");
        Ok(Self {
            client: create(&config, Diagnostics::default())?,
            topics: [topics.input.clone(), topics.retry()],
            broker: AtomicI32::new(-1),
            cluster_id: OnceLock::new(),
            ids: Mutex::default(),
        })
    }

    pub fn serve_callbacks(&self) {
        while self.client.poll(Duration::from_millis(1)).is_some() {}
    }

    pub fn is_answered(&self) -> bool {
        let answer = native::ping(self.client.client(), BRIEF);
        answer
            .map(|broker| self.broker.store(broker, Relaxed))
            .is_ok()
    }

    pub fn ask_for_ids(&self) -> Describing<'_> {
        let ask = Ask::TopicIds(self.broker.load(Relaxed));
        native::describe(self.client.client(), ask, &self.topics, BRIEF)
    }

    /// Fails unless the topics are those that they were when first seen.
    pub fn confirm_ids(&self, asked: Describing<'_>) -> Result<(), Fault> {
        let found = asked
            .wait()
            .or_else(|code| match self.is_answered() {
                true => self.ask_for_ids().wait(),
                false => Err(code),
            })
            .map_err(|code| Fault::Abort(format!("asking for the topics' ids: {code}")))?;
        let mut ids = self.ids.lock().unwrap();
        for topic in found.into_iter().filter(|topic| topic.error.is_none()) {
            if *ids.entry(topic.name.clone()).or_insert(topic.id) != topic.id {
                let name = topic.name;
                return Err(Fault::Restart(format!(
                    "the topic {name:?} was deleted and made again"
                )));
            }
        }
        Ok(())
    }

    /// Notes beside each offset which topic it belongs to.
    pub fn label(&self, offsets: &TopicPartitionList) {
        for mut entry in offsets.elements() {
            if let Some(label) = self.label_of(entry.topic()) {
                entry.set_metadata(label);
            }
        }
    }

    pub fn input(&self) -> &str {
        &self.topics[0]
    }

    /// Enough of the input topic's id to tell it from another of its name.
    pub fn incarnation_of_input(&self) -> Option<Text> {
        let TopicId(id) = *self.ids.lock().unwrap().get(self.input())?;
        (id != 0).then(|| format!("{:06x}", id & 0xff_ffff).into())
    }

    /// `CLUSTER/TOPIC`, by their ids.
    fn label_of(&self, topic: &str) -> Option<String> {
        let TopicId(id) = *self.ids.lock().unwrap().get(topic)?;
        let cluster = self.cluster_id.get()?;
        (id != 0).then(|| format!("{cluster}/{id:032x}"))
    }

    /// Sets those of these partitions to start at the beginning whose committed offsets are an earlier topic's.
    pub fn choose_starts(&self, partitions: &TopicPartitionList) -> anyhow::Result<()> {
        let entries = partitions.elements();
        if entries.is_empty() {
            return Ok(());
        }
        if entries
            .iter()
            .any(|entry| self.label_of(entry.topic()).is_none())
        {
            ensure!(self.is_answered(), "no broker answers");
            self.confirm_ids(self.ask_for_ids())?;
        }
        let fetch = || self.client.client().fetch_cluster_id(BRIEF);
        let cluster = self.cluster_id.get_or_init(|| fetch().unwrap_or_default());
        let committed = self.client.committed_offsets(partitions.clone(), PATIENT)?;
        for mut entry in entries {
            let Some(ours) = self.label_of(entry.topic()) else {
                continue;
            };
            let Some(found) = committed.find_partition(entry.topic(), entry.partition()) else {
                continue;
            };
            // Offsets that a mirror has brought from another cluster are right, though the topic's id differs.
            let label = found.metadata();
            if label
                .strip_prefix(cluster)
                .is_some_and(|id| id.starts_with('/'))
                && label != ours
            {
                tracing::warn!(
                    partition = %Partition::of(&entry),
                    "the committed offset is from before the topic was deleted and made again; starting at the beginning"
                );
                entry.set_offset(Offset::Beginning)?;
            }
        }
        Ok(())
    }

    /// The first offset that retention has left.
    pub fn beginning(&self, partition: &Partition) -> KafkaResult<i64> {
        let edges = self
            .client
            .fetch_watermarks(&partition.topic, partition.number, PATIENT);
        edges.map(|(low, _)| low)
    }

    pub fn places(&self, partitions: &TopicPartitionList) -> KafkaResult<Vec<Place>> {
        let committed = real(&self.client.committed_offsets(partitions.clone(), BRIEF)?);
        let partitions: Vec<_> = partitions.elements().iter().map(Partition::of).collect();
        let starts = known_edges(&self.client, &partitions, Offset::Beginning, BRIEF)?;
        let ends = known_edges(&self.client, &partitions, Offset::End, BRIEF)?;
        let places = ends.into_iter().filter_map(|(partition, end)| {
            let offset = *committed.get(&partition).max(starts.get(&partition))?;
            Some(Place {
                topic: partition.topic.into(),
                partition: partition.number,
                offset,
                lag: (end - offset).max(0),
            })
        });
        Ok(places.collect())
    }
}
