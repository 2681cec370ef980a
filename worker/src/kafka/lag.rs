//! Asks the broker how far behind each owned partition is. librdkafka's own figure is wrong under
//! transactions, and freezes while we are paused.
//!
//! These are the only calls that an idle worker waits for, so they also tell it that Kafka is gone.

use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaResult;
use rdkafka::{Offset, TopicPartitionList};

use super::client::create;
use super::held::HeldOffsets;
use super::{Connection, Quiet, TopicOptions};
use crate::telemetry::{Hold, set_lag};

const EVERY: Duration = Duration::from_secs(1);
const TIMEOUT: Duration = Duration::from_secs(3);

/// Where the group stands on a partition.
pub struct Place {
    pub topic: String,
    pub partition: i32,
    offset: i64,
    pub lag: i64,
}

impl Place {
    pub fn is_at(&self, other: &Self) -> bool {
        (self.partition, self.offset, &self.topic) == (other.partition, other.offset, &other.topic)
    }
}

/// Watches for as long as it is held.
pub struct LagWatch(Arc<Mutex<TopicPartitionList>>);

impl LagWatch {
    pub fn start(connection: &Connection, topics: &TopicOptions) -> anyhow::Result<Self> {
        let mut config = connection.consumer(&topics.group);
        config.remove("group.instance.id");
        let held = HeldOffsets::new(config.clone());
        // It never joins the group. Reading uncommitted, it need not wait for open transactions.
        config.set("isolation.level", "read_uncommitted");
        let client = create(&config, Quiet::default())?;
        let owned = Arc::new(Mutex::new(TopicPartitionList::new()));
        let (watched, input) = (Arc::downgrade(&owned), topics.input.clone());
        std::thread::Builder::new()
            .name("lag".into())
            .spawn(move || watch(&client, &input, &watched, held))?;
        Ok(Self(owned))
    }

    pub fn follow(&self, owned: TopicPartitionList) {
        *self.0.lock().unwrap() = owned;
    }
}

fn watch(
    client: &BaseConsumer<Quiet>,
    input: &str,
    owned: &Weak<Mutex<TopicPartitionList>>,
    mut held: HeldOffsets,
) {
    let mut hold = None;
    while let Some(partitions) = owned.upgrade().map(|owned| owned.lock().unwrap().clone()) {
        let places = (partitions.count() > 0).then(|| measure(client, &partitions).ok());
        // While the broker does not answer, no figure is more honest than an old one.
        let places = places.flatten().unwrap_or_default();
        let lag = places
            .iter()
            .map(|place| (place.topic.clone(), place.partition, place.lag));
        set_lag(lag.collect());
        if !places.is_empty() || client.fetch_metadata(Some(input), TIMEOUT).is_ok() {
            hold = None;
        } else {
            hold.get_or_insert_with(|| Hold::new("no Kafka broker answers"));
        }
        held.observe(places);
        while client.poll(Duration::ZERO).is_some() {}
        std::thread::sleep(EVERY);
    }
}

fn measure(
    client: &BaseConsumer<Quiet>,
    partitions: &TopicPartitionList,
) -> KafkaResult<Vec<Place>> {
    let edge = |which| {
        let mut list = partitions.clone();
        list.set_all_offsets(which)?;
        client.offsets_for_times(list, TIMEOUT)
    };
    let committed = client.committed_offsets(partitions.clone(), TIMEOUT)?;
    let (starts, ends) = (edge(Offset::Beginning)?, edge(Offset::End)?);
    let places = ends.elements().into_iter().filter_map(|end| {
        let offset_in = |list: &TopicPartitionList| {
            list.find_partition(end.topic(), end.partition())?
                .offset()
                .to_raw()
                .filter(|offset| *offset >= 0)
        };
        let offset = offset_in(&committed).max(offset_in(&starts))?;
        Some(Place {
            topic: end.topic().to_owned(),
            partition: end.partition(),
            offset,
            lag: (offset_in(&ends)? - offset).max(0),
        })
    });
    Ok(places.collect())
}
