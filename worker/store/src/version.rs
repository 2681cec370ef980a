//! Which of a consignment's inputs is the newer.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use compact_str::CompactString;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use waybill_schemas::{Source, Text};

/// A moment, in milliseconds since 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Millis(pub i64);

impl Millis {
    /// On this host's clock.
    pub fn now() -> Self {
        Self(jiff::Timestamp::now().as_millisecond())
    }
}

/// A moment, in microseconds since 1970. It names a page of the audit log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Micros(pub i64);

/// Where and when an input was first read. A redrive or a resubmission keeps it.
///
/// As text it is `TIME:PARTITION:OFFSET:TOPIC`, and then `:INCARNATION` if that is known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Version {
    /// The record's own time.
    pub time: Millis,
    pub source: Source,
    /// Tells a topic from an earlier one of its name, whose offsets say nothing about its own.
    pub incarnation: Option<Text>,
}

impl Version {
    /// By offset within a partition, and by time across partitions.
    pub fn compare(&self, other: &Self) -> Ordering {
        let was_made_again = match (&self.incarnation, &other.incarnation) {
            (Some(own), Some(others)) => own != others,
            _ => false,
        };
        let by_partition = self.partition().cmp(&other.partition());
        let by_offset = self.source.offset.cmp(&other.source.offset);
        if by_partition.is_eq() && !was_made_again {
            return by_offset;
        }
        let by_time = self.time.cmp(&other.time);
        by_time.then(by_partition).then(by_offset)
    }

    fn partition(&self) -> (&str, i32) {
        (&self.source.topic, self.source.partition)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Source {
            topic,
            partition,
            offset,
        } = &self.source;
        write!(f, "{}:{partition}:{offset}:{topic}", self.time.0)?;
        match &self.incarnation {
            Some(incarnation) => write!(f, ":{incarnation}"),
            None => Ok(()),
        }
    }
}

impl FromStr for Version {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut parts = text.splitn(5, ':');
        let mut read = || {
            Some(Self {
                time: Millis(parts.next()?.parse().ok()?),
                source: Source {
                    partition: parts.next()?.parse().ok()?,
                    offset: parts.next()?.parse().ok()?,
                    topic: parts.next()?.into(),
                },
                incarnation: parts.next().map(Text::from),
            })
        };
        read().ok_or("a version is TIME:PARTITION:OFFSET:TOPIC")
    }
}

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let text = CompactString::deserialize(from)?;
        text.parse().map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compare(one: &str, other: &str) -> Ordering {
        let version: Version = one.parse().unwrap();
        assert_eq!(version.to_string(), one);
        version.compare(&other.parse().unwrap())
    }

    #[test]
    fn offsets_decide_within_a_partition_and_time_across_them() {
        assert!(compare("5:0:9:in", "7:0:8:in").is_gt());
        assert!(compare("5:0:9:in:a", "7:0:8:in").is_gt());
        assert!(compare("5:0:9:in", "7:0:9:in").is_eq());
        assert!(compare("5:0:9:in", "7:1:8:in").is_lt());
        assert!(compare("5:0:9:in", "7:0:8:other").is_lt());
    }

    #[test]
    fn a_topic_that_was_made_again_starts_its_offsets_afresh() {
        assert!(compare("5:0:900:in:a", "7:0:1:in:b").is_lt());
    }
}
