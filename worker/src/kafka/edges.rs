//! Where partitions begin and end, and librdkafka's lists of offsets as maps.

use std::collections::BTreeMap;
use std::time::Duration;

use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaResult;
use rdkafka::topic_partition_list::TopicPartitionListElem;
use rdkafka::{Offset, TopicPartitionList};

use super::{Diagnostics, Partition};

pub type ByPartition = BTreeMap<Partition, i64>;

/// `edge` is `Beginning`, `End` or a time. A partition that has no such offset, or has an error, is left out.
/// For a client that reads only what is committed, a partition ends at its first open transaction.
pub fn known_edges(
    client: &BaseConsumer<Diagnostics>,
    partitions: &[Partition],
    edge: Offset,
    timeout: Duration,
) -> KafkaResult<ByPartition> {
    Ok(real(&ask(client, partitions, edge, timeout)?))
}

/// The same for every partition, or an error. One with no record from that time on gives -1.
pub fn edges(
    client: &BaseConsumer<Diagnostics>,
    partitions: &[Partition],
    edge: Offset,
    timeout: Duration,
) -> KafkaResult<ByPartition> {
    let found = ask(client, partitions, edge, timeout)?;
    let entry = |entry: &TopicPartitionListElem| {
        entry.error()?;
        Ok((Partition::of(entry), entry.offset().to_raw().unwrap_or(0)))
    };
    found.elements().iter().map(entry).collect()
}

fn ask(
    client: &BaseConsumer<Diagnostics>,
    partitions: &[Partition],
    edge: Offset,
    timeout: Duration,
) -> KafkaResult<TopicPartitionList> {
    let asked = list(partitions.iter().map(|partition| (partition, edge)))?;
    match partitions {
        [] => Ok(asked),
        _ => client.offsets_for_times(asked, timeout),
    }
}

pub fn list<'a>(
    offsets: impl Iterator<Item = (&'a Partition, Offset)>,
) -> KafkaResult<TopicPartitionList> {
    let mut list = TopicPartitionList::new();
    for (partition, offset) in offsets {
        list.add_partition_offset(&partition.topic, partition.number, offset)?;
    }
    Ok(list)
}

/// Those entries that hold a real offset.
pub fn real(list: &TopicPartitionList) -> ByPartition {
    let entries = list.elements();
    let real = entries.iter().filter_map(|entry| match entry.offset() {
        Offset::Offset(offset) => Some((Partition::of(entry), offset)),
        _ => None,
    });
    real.collect()
}
