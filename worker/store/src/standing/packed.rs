//! A row as it is stored: about 20 bytes where nothing is held, due or rejected, and else JSON.
//!
//! The short form is the status's place in [`STATUSES`], the time of publication in six bytes, and
//! then numbers of any length. The `outcomes` view in PostgreSQL reads the first two.

use compact_str::format_compact;
use waybill_schemas::{Source, Text};

use super::{Row, State};
use crate::encoding::{from_json, push_number, take_number, to_json};
use crate::store::Bytes;
use crate::version::Micros;
use crate::{Error, Millis, Result, Version};

const STATUSES: [&str; 3] = ["complete", "partial", "needs_review"];
const TIME_BYTES: usize = 6;

impl Row {
    pub(crate) fn encode(&self, place_of: impl FnOnce(&str) -> Option<u64>) -> Bytes {
        self.pack(place_of).unwrap_or_else(|| to_json(self))
    }

    pub(crate) fn decode(stored: &[u8], name_at: impl FnOnce(u64) -> Result<Text>) -> Result<Self> {
        if stored.starts_with(b"{") {
            return from_json(stored);
        }
        let unpacked = Self::unpack(stored);
        let (mut row, topic) =
            unpacked.ok_or_else(|| Error::Damaged("a consignment's row".into()))?;
        let name = name_at(topic)?;
        let version = &mut row.state.version;
        (version.source.topic, version.incarnation) = match name.split_once(':') {
            Some((topic, incarnation)) => (topic.into(), Some(incarnation.into())),
            None => (name, None),
        };
        Ok(row)
    }

    fn pack(&self, place_of: impl FnOnce(&str) -> Option<u64>) -> Option<Bytes> {
        let State { version, at, .. } = &self.state;
        let is_plain = self.is_at_rest() && !self.state.rejected && !self.state.deleted;
        if !is_plain || !(0..1 << (8 * TIME_BYTES)).contains(&at.0) {
            return None;
        }
        let status = STATUSES.iter().position(|status| *status == self.status)?;
        let topic = &version.source.topic;
        let topic = match &version.incarnation {
            Some(incarnation) => place_of(&format_compact!("{topic}:{incarnation}")),
            None => place_of(topic),
        };
        let mut packed = Vec::with_capacity(32);
        packed.push(status as u8);
        packed.extend_from_slice(&at.0.to_be_bytes()[8 - TIME_BYTES..]);
        let numbers = [
            topic?.cast_signed(),
            version.source.partition.into(),
            version.source.offset,
            at.0.wrapping_sub(version.time.0),
        ];
        let page = self.first_page.map(|page| page.0 - at.0 * 1000);
        for number in numbers.into_iter().chain(page) {
            push_number(&mut packed, number);
        }
        Some(packed)
    }

    /// With the place of its topic's name.
    fn unpack(packed: &[u8]) -> Option<(Self, u64)> {
        let (status, rest) = packed.split_first()?;
        let (at, mut rest) = rest.split_at_checked(TIME_BYTES)?;
        let at = at.iter().fold(0, |at, byte| at << 8 | i64::from(*byte));
        let mut next = || take_number(&mut rest);
        let topic = next()?.cast_unsigned();
        let source = Source {
            topic: Text::default(),
            partition: next()?.try_into().ok()?,
            offset: next()?,
        };
        let version = Version {
            time: Millis(at.wrapping_sub(next()?)),
            source,
            incarnation: None,
        };
        let row = Self {
            state: State {
                version,
                at: Millis(at),
                ..State::default()
            },
            status: Text::const_new(STATUSES.get(usize::from(*status))?),
            first_page: next().map(|later| Micros(at * 1000 + later)),
            ..Self::default()
        };
        Some((row, topic))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_reads_as_it_was_written_and_a_plain_one_is_short() {
        let row = |version: &str, at, first_page: Option<i64>, rejected| Row {
            state: State {
                version: version.parse().unwrap(),
                at: Millis(at),
                rejected,
                ..State::default()
            },
            status: "partial".into(),
            first_page: first_page.map(Micros),
            ..Row::default()
        };
        let now = 1_800_000_000_000;
        let usual = "1799999999000:7:1234567:orders:0a1b";
        for (row, is_short) in [
            (row(usual, now, Some(now * 1000 + 90_000), false), true),
            (row("-5:0:0:orders", 0, None, false), true),
            (row(usual, now, None, true), false),
            (row(usual, -1, Some(1), false), false),
        ] {
            let mut name = Text::default();
            let stored = row.encode(|given| {
                name = given.into();
                Some(3)
            });
            assert_eq!(stored.len() <= 20, is_short, "{row:?}");
            assert_eq!(Row::decode(&stored, |_| Ok(name)).unwrap(), row);
        }
    }
}
