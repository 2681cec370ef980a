//! A consumer group with its four topics: what one test works on.

use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::{Offset, TopicPartitionList};

use crate::kafka::{ANSWER, offsets};
use crate::{Kafka, Launch, Record, Sender, binary, waybill};
use crate::{wait_for, wait_while_advancing};

/// A small, valid consignment, as JSON.
pub fn consignment(id: &str) -> String {
    format!(
        r#"{{"id":"{id}","from":{{"country":"US","postcode":"10001"}},"to":{{"name":"A. Sample","lines":["135 north main street"],"city":"spring city","region":"PA","postcode":"19475","country":"US"}},"parcels":[{{"weight":{{"value":3.2,"unit":"kg"}},"size":{{"length":41,"width":31,"height":21,"unit":"cm"}}}}]}}"#
    )
}

pub struct Pipeline<'k> {
    pub kafka: &'k Kafka,
    pub group: String,
    pub input: String,
    pub output: String,
    pub dead_letter: String,
    pub retry: String,
    /// Reads the group's offsets without joining it.
    observer: BaseConsumer,
    loaded: AtomicU64,
}

impl<'k> Pipeline<'k> {
    /// Creates the topics. `group` must be unique on this cluster.
    pub fn new(kafka: &'k Kafka, group: &str, partitions: i32) -> Self {
        let pipeline = Self::without_topics(kafka, group);
        kafka.create_topic(&pipeline.input, partitions, &[]);
        kafka.create_topic(&pipeline.output, partitions, &[]);
        kafka.create_topic(&pipeline.dead_letter, partitions.min(2), &[]);
        kafka.create_topic(&pipeline.retry, 1, &[]);
        pipeline
    }

    pub fn without_topics(kafka: &'k Kafka, group: &str) -> Self {
        Self {
            kafka,
            group: group.to_owned(),
            input: format!("{group}.in"),
            output: format!("{group}.out"),
            dead_letter: format!("{group}.dead"),
            retry: format!("{group}.retry"),
            observer: kafka.observer(group),
            loaded: AtomicU64::new(0),
        }
    }

    pub fn sender(&self) -> Sender {
        Sender::new(self.kafka, &self.input, &[])
    }

    pub fn send(&self, records: impl IntoIterator<Item = Record>) {
        self.sender().send(records);
    }

    /// Sends `count` of [`Self::traffic`].
    pub fn load(&self, count: usize) {
        self.send(self.traffic().take(count));
    }

    /// Runs `scenario` while about `per_second` records of [`Self::traffic`] keep arriving.
    pub fn under_load<T>(&self, per_second: usize, scenario: impl FnOnce() -> T) -> T {
        const TICKS: usize = 10;
        let (running, ended) = mpsc::channel::<()>();
        thread::scope(|scope| {
            scope.spawn(move || {
                let sender = self.sender();
                let tick = Duration::from_secs(1) / TICKS as u32;
                while ended.recv_timeout(tick) == Err(mpsc::RecvTimeoutError::Timeout) {
                    sender.send(self.traffic().take(per_second / TICKS));
                }
            });
            // Moved in here so that it is dropped by a panic too.
            let _running = running;
            scenario()
        })
    }

    /// Consignments over 997 keys. One in a hundred is poison: undecodable and invalid by turns.
    pub fn traffic(&self) -> impl Iterator<Item = Record> {
        std::iter::repeat_with(|| {
            let number = self.loaded.fetch_add(1, Ordering::Relaxed);
            let value = match number % 200 {
                99 => format!("<parcel number={number}>"),
                199 => format!(r#"{{"id":"c-{number}"}}"#),
                _ => consignment(&format!("c-{number}")),
            };
            Record::new(format!("key-{}", number % 997), value)
        })
    }

    /// Sends these, runs a worker until the group has drained, and returns its log.
    #[track_caller]
    pub fn work_through(
        &self,
        launch: &Launch,
        records: impl IntoIterator<Item = Record>,
    ) -> String {
        self.send(records);
        let mut worker = launch.start();
        wait_while_advancing("the worker to drain", || {
            worker.assert_running();
            self.lag()
        });
        assert!(worker.terminate().success());
        worker.log()
    }

    /// `waybill run` on these topics.
    pub fn worker(&self) -> Launch {
        self.worker_from(binary())
    }

    /// The same, from a program that is built on the `waybill` library.
    pub fn worker_from(&self, program: &Path) -> Launch {
        Launch::new(program)
            .args(["--brokers", &self.kafka.brokers(), "--group", &self.group])
            .args(["--input", &self.input, "--output", &self.output])
            .args(["--dead-letter", &self.dead_letter])
    }

    /// `waybill dlq ACTION` on these topics.
    pub fn dlq(&self, action: &str) -> Command {
        let mut command = waybill();
        command.args(["dlq", action, "--brokers", &self.kafka.brokers()]);
        command.args(["--group", &self.group, "--dead-letter", &self.dead_letter]);
        command
    }

    /// The sum of the group's committed offsets on the input topic.
    pub fn committed(&self) -> i64 {
        self.positions(&self.input).iter().map(|(at, _)| at).sum()
    }

    /// The distance from the group's committed offsets to the ends of the input and retry topics.
    pub fn lag(&self) -> i64 {
        let topics = [&self.input, &self.retry].into_iter();
        let positions = topics.flat_map(|topic| self.positions(topic));
        positions.map(|(at, end)| (end - at).abs()).sum()
    }

    #[track_caller]
    pub fn wait_until_drained(&self) {
        wait_while_advancing("the group to drain", || self.lag());
    }

    /// Under load, waits until a record that arrives from now on has been committed on every
    /// partition, and no open transaction hides its result from a `read_committed` reader.
    #[track_caller]
    pub fn wait_until_flowing(&self) {
        let ends = offsets(&self.observer, &self.input, Offset::End);
        wait_while_advancing("every partition to flow", || {
            let positions = self.positions(&self.input).into_iter().zip(&ends);
            positions.map(|((at, _), end)| (end + 1 - at).max(0)).sum()
        });
        self.kafka.wait_until_stable(&self.output);
    }

    /// Waits until the group has committed `count` more input records, or all that there are.
    #[track_caller]
    pub fn wait_for_progress(&self, count: i64) {
        let goal = self.committed() + count;
        wait_while_advancing("the group to advance", || {
            let positions = self.positions(&self.input);
            let sum = |(a, b), (at, end): &(i64, i64)| (a + at, b + end);
            let (at, end) = positions.iter().fold((0, 0), sum);
            goal.min(end) - at
        });
    }

    /// The coordinator's word for the group: `Stable`, `PreparingRebalance`, …
    pub fn state(&self) -> String {
        wait_for("the group's state", || {
            let found = self
                .observer
                .fetch_group_list(Some(&self.group), ANSWER)
                .ok()?;
            found.groups().first().map(|group| group.state().to_owned())
        })
    }

    pub fn events(&self) -> Vec<Record> {
        self.kafka.read(&self.output)
    }

    pub fn dead_letters(&self) -> Vec<Record> {
        self.kafka.read(&self.dead_letter)
    }

    /// Each partition's committed offset and end.
    pub fn positions(&self, topic: &str) -> Vec<(i64, i64)> {
        let ends = offsets(&self.observer, topic, Offset::End);
        let committed = wait_for("the group's offsets", || {
            let mut partitions = TopicPartitionList::new();
            partitions.add_partition_range(topic, 0, ends.len() as i32 - 1);
            let found = self.observer.committed_offsets(partitions, ANSWER).ok()?;
            let answered = found.elements().iter().all(|one| one.error().is_ok());
            answered.then_some(found)
        });
        let at = |partition| match committed.find_partition(topic, partition)?.offset() {
            Offset::Offset(at) => Some(at),
            _ => None,
        };
        let at = (0..).map(|partition| at(partition).unwrap_or(0));
        at.zip(ends).collect()
    }
}
