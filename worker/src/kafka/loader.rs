//! Puts records on a topic, outside any transaction.

use anyhow::Result;

use super::native::{Outgoing, Topic};
use super::{Connection, Shutdown, Transactor};
use crate::telemetry::Pulse;

pub struct Loader {
    topic: Topic,
    producer: Transactor,
}

impl Loader {
    pub fn new(connection: &Connection, topic: &str) -> Result<Self> {
        let producer = Transactor::start(
            &connection.producer(None),
            Shutdown::default(),
            Pulse::new("the producer"),
        )?;
        Ok(Self {
            topic: producer.topic(topic)?,
            producer,
        })
    }

    pub fn send(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        Ok(self.producer.send(
            &self.topic,
            Outgoing {
                partition: None,
                key: Some(key),
                value: Some(value),
                headers: std::iter::empty(),
            },
        )?)
    }

    /// Fails unless every record was delivered.
    pub fn finish(mut self) -> Result<()> {
        Ok(self.producer.commit_records()?)
    }
}
