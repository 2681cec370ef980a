//! Creating topics, and reading them as a `read_committed` consumer does.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use rdkafka::admin::{
    AdminClient, AdminOptions, AlterConfig, NewTopic, ResourceSpecifier, TopicReplication,
};
use rdkafka::client::DefaultClientContext;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaError;
use rdkafka::{Offset, TopicPartitionList};

use super::Kafka;
use crate::wait::block_on;
use crate::{PATIENCE, Record, wait_for, wait_until};

/// How long to wait for one answer before asking again.
pub const ANSWER: Duration = Duration::from_secs(5);

impl Kafka {
    pub fn admin(&self) -> AdminClient<DefaultClientContext> {
        self.client().create().unwrap()
    }

    pub fn create_topic(&self, name: &str, partitions: i32, settings: &[(&str, &str)]) {
        let mut topic = NewTopic::new(name, partitions, TopicReplication::Fixed(-1));
        topic.config = settings.to_vec();
        let options = AdminOptions::new().operation_timeout(Some(PATIENCE));
        let options = options.request_timeout(Some(PATIENCE));
        let created = block_on(self.admin().create_topics([&topic], &options));
        created.unwrap().remove(0).unwrap();
        // Every partition has a leader once each can say where it ends.
        self.ends(name);
    }

    /// Each partition's high watermark, which counts aborted records and transaction markers.
    pub fn ends(&self, topic: &str) -> Vec<i64> {
        offsets(&self.observer("harness"), topic, Offset::End)
    }

    /// The broker that leads each partition.
    pub fn leaders(&self, topic: &str) -> Vec<usize> {
        leaders(&self.observer("harness"), topic)
    }

    /// Every committed record, by partition and offset.
    pub fn read(&self, topic: &str) -> Vec<Record> {
        let mut records = Vec::new();
        self.scan(topic, |record| records.push(record));
        records.sort_by_key(|record| (record.partition, record.offset));
        records
    }

    /// Streams every committed record, once the transactions that are open now have ended.
    pub fn scan(&self, topic: &str, mut visit: impl FnMut(Record)) {
        let ends = self.wait_until_stable(topic);
        let reader = self.reader();
        let all = partitions(topic, ends.len(), Offset::Beginning);
        reader.assign(&all).unwrap();
        let mut finished = HashSet::new();
        let mut heard = Instant::now();
        while finished.len() < ends.len() {
            match reader.poll(ANSWER) {
                Some(Ok(message)) => {
                    visit(Record::read(&message));
                    heard = Instant::now();
                }
                Some(Err(KafkaError::PartitionEOF(partition))) => drop(finished.insert(partition)),
                other => assert!(heard.elapsed() < PATIENCE, "reading {topic}: {other:?}"),
            }
        }
    }

    /// Waits for the transactions that are open now to end. Returns where each partition ended at first.
    pub(crate) fn wait_until_stable(&self, topic: &str) -> Vec<i64> {
        let reader = self.reader();
        let ends = self.ends(topic);
        wait_until("open transactions to end", || {
            let stable = offsets(&reader, topic, Offset::End);
            stable.iter().zip(&ends).all(|(stable, end)| stable >= end)
        });
        ends
    }

    /// Replaces the topic's settings.
    pub fn alter_topic(&self, name: &str, settings: &[(&str, &str)]) {
        let mut change = AlterConfig::new(ResourceSpecifier::Topic(name));
        change.entries.extend(settings.iter().copied());
        let altered = block_on(self.admin().alter_configs([&change], &AdminOptions::new()));
        altered.unwrap().remove(0).unwrap();
        wait_until("the new settings", || {
            let is_set = |(key, value): &(&str, &str)| self.topic_setting(name, key) == *value;
            settings.iter().all(is_set)
        });
    }

    pub fn topic_setting(&self, name: &str, key: &str) -> String {
        let admin = self.admin();
        let topic = ResourceSpecifier::Topic(name);
        let described = block_on(admin.describe_configs([&topic], &AdminOptions::new()));
        let settings = described.unwrap().remove(0).unwrap();
        settings
            .get(key)
            .and_then(|found| found.value.clone())
            .expect(key)
    }

    /// Removes every record, as retention would.
    pub fn expire(&self, topic: &str) {
        let all = partitions(topic, self.ends(topic).len(), Offset::End);
        block_on(self.admin().delete_records(&all, &AdminOptions::new())).unwrap();
    }

    pub fn delete_topic(&self, name: &str) {
        let deleted = block_on(self.admin().delete_topics(&[name], &AdminOptions::new()));
        deleted.unwrap().remove(0).unwrap();
    }

    /// A `read_committed` consumer with nothing assigned, which reports the ends of partitions.
    pub fn reader(&self) -> BaseConsumer {
        self.client()
            .set("group.id", "harness")
            .set("enable.auto.commit", "false")
            .set("enable.partition.eof", "true")
            .set("isolation.level", "read_committed")
            .set("fetch.wait.max.ms", "20")
            .set("fetch.queue.backoff.ms", "10")
            .create()
            .unwrap()
    }

    pub(crate) fn observer(&self, group: &str) -> BaseConsumer {
        self.client()
            .set("group.id", group)
            .set("enable.auto.commit", "false")
            .set("isolation.level", "read_uncommitted")
            .create()
            .unwrap()
    }
}

fn leaders(client: &BaseConsumer, topic: &str) -> Vec<usize> {
    wait_for(&format!("the leaders of {topic}"), || {
        let cluster = client.fetch_metadata(Some(topic), ANSWER).ok()?;
        let partitions = cluster.topics().first()?.partitions().iter();
        let leaders = partitions.map(|partition| usize::try_from(partition.leader()).ok());
        leaders
            .collect::<Option<Vec<_>>>()
            .filter(|all| !all.is_empty())
    })
}

/// The offset of each partition's beginning or end, under the client's isolation level.
pub fn offsets(client: &BaseConsumer, topic: &str, place: Offset) -> Vec<i64> {
    wait_for(&format!("the offsets of {topic}"), || {
        let asked = partitions(topic, leaders(client, topic).len(), place);
        let found = client.offsets_for_times(asked, ANSWER).ok()?;
        let found = found.elements();
        let offsets = found.iter().map(|one| match (one.error(), one.offset()) {
            (Ok(()), Offset::Offset(offset)) => Some(offset),
            _ => None,
        });
        offsets.collect()
    })
}

fn partitions(topic: &str, count: usize, place: Offset) -> TopicPartitionList {
    let mut list = TopicPartitionList::new();
    list.add_partition_range(topic, 0, count as i32 - 1);
    list.set_all_offsets(place).unwrap();
    list
}
