//! Sizes fetches by what they will take in memory.
//!
//! The broker limits a fetch in compressed bytes, and librdkafka expands all of it before it looks at
//! its queue's limit. A megabyte of repetitive input can be gigabytes. So fetches start small, and
//! grow as far as the traffic needs and the last half second's compression allows.

use rdkafka::{ClientConfig, ClientContext};

use super::native;

/// What one fetch may expand to.
const EXPANDED_BYTES: f64 = (3 << 20) as f64;
/// The broker sends a batch that is larger than the limit whole, so no size is too small to work.
const SMALLEST: u64 = 16 << 10;
/// librdkafka's bookkeeping for one record.
const BYTES_A_RECORD: u64 = 400;

pub struct Prefetch {
    largest: u64,
    seen: Traffic,
    /// A size that the consumer has yet to be given.
    next: Option<u64>,
}

/// Totals since the consumer was made.
#[derive(Default, Clone, Copy)]
struct Traffic {
    wire: u64,
    expanded: u64,
}

impl Prefetch {
    /// `fetch.max.bytes` becomes the ceiling.
    pub fn new(config: &mut ClientConfig) -> Self {
        config.set("statistics.interval.ms", "500");
        let largest = config
            .get("fetch.max.bytes")
            .and_then(|bytes| bytes.parse().ok());
        Self {
            largest: largest.unwrap_or(SMALLEST).max(SMALLEST),
            seen: Traffic::default(),
            next: Some(SMALLEST),
        }
    }

    /// Takes librdkafka's statistics.
    pub fn observe(&mut self, statistics: &[u8]) {
        let Some(now) = Traffic::of(statistics) else {
            return;
        };
        // The totals can fall, when a broker or a partition goes.
        let (wire, expanded) = (
            now.wire.saturating_sub(self.seen.wire),
            now.expanded.saturating_sub(self.seen.expanded),
        );
        let fitting = EXPANDED_BYTES * wire as f64 / expanded.max(1) as f64;
        self.next = Some(wire.min(fitting as u64).clamp(SMALLEST, self.largest));
        self.seen = now;
    }

    pub fn apply(&mut self, consumer: &rdkafka::client::Client<impl ClientContext>) {
        if let Some(bytes) = self.next.take() {
            native::set_fetch_bytes(consumer, bytes);
        }
    }
}

impl Traffic {
    /// The totals end the document, whose bulk is a kilobyte for each partition and goes unread.
    fn of(statistics: &[u8]) -> Option<Self> {
        let totals = &statistics[memchr::memmem::rfind(statistics, br#""rx_bytes""#)?..];
        let totals: serde_json::Value = serde_json::from_slice(&[b"{", totals].concat()).ok()?;
        let total = |name: &str| totals[name].as_u64();
        Some(Self {
            wire: total("rx_bytes")?,
            expanded: total("rxmsg_bytes")? + total("rxmsgs")? * BYTES_A_RECORD,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn size_after(wire: u64, records: u64, bytes: u64) -> u64 {
        let mut prefetch = Prefetch::new(ClientConfig::new().set("fetch.max.bytes", "1048576"));
        let totals = format!(
            r#"{{"topics":{{"rxmsgs":1}}, "rx_bytes":{wire}, "txmsgs":0, "rxmsgs":{records}, "rxmsg_bytes":{bytes}}}"#
        );
        prefetch.observe(totals.as_bytes());
        prefetch.next.unwrap()
    }

    #[test]
    fn only_heavy_traffic_of_ordinary_compression_gets_the_largest_fetches() {
        assert_eq!(size_after(30_000_000, 50_000, 50_000_000), 1 << 20);
        assert_eq!(size_after(500_000, 50_000, 30_000_000), 31_457);
        assert_eq!(size_after(20_000, 1_000, 50_000_000), SMALLEST);
        assert_eq!(size_after(40_000, 100, 100_000), 40_000);
        assert_eq!(size_after(0, 0, 0), SMALLEST);
    }
}
