//! Lays out a dead letter so that it fits its topic: the trail gives way first, then the board,
//! and an original that is still too large is split over numbered records.

use serde_json::Value;
use waybill_schemas::{Rejection, header};

use super::native::Header;
use crate::engine::Provenance;

const MOST_MESSAGE_BYTES: usize = 2 << 10;
const MOST_BOARD_BYTES: usize = 256 << 10;
/// Kafka's own bytes around a batch of one record.
const FRAME_BYTES: usize = 128;
/// Kept free for the headers that number the parts.
const PART_BYTES: usize = 96;

/// A record as it came, but for any headers of ours.
pub struct Original<'a> {
    pub key: Option<&'a [u8]>,
    pub value: &'a [u8],
    pub headers: Vec<Header<'a>>,
}

/// The most that a record can take up on the broker.
pub fn size<'a>(
    key: Option<&[u8]>,
    value: &[u8],
    headers: impl Iterator<Item = Header<'a>>,
) -> usize {
    let headers: usize = headers
        .map(|(name, value)| name.len() + value.map_or(0, <[u8]>::len) + 10)
        .sum();
    let bytes = key.map_or(0, <[u8]>::len) + value.len() + headers;
    // Compression can make a record that does not compress a little larger.
    FRAME_BYTES + bytes + bytes / 200
}

/// Calls `send` with the key, value and headers of each record of the dead letter.
pub fn lay_out<E>(
    original: Original<'_>,
    group: &str,
    provenance: &Provenance,
    rejection: &Rejection,
    board: Option<&Value>,
    limit: usize,
    mut send: impl FnMut(Option<&[u8]>, &[u8], &[Header<'_>]) -> Result<(), E>,
) -> Result<(), E> {
    let message = &rejection.message[..rejection
        .message
        .floor_char_boundary(MOST_MESSAGE_BYTES.min(limit / 8))];
    let ours = [
        (header::REASON, rejection.reason.to_string()),
        (header::MESSAGE, message.into()),
        (header::GROUP, group.into()),
        (header::TOPIC, provenance.source.topic.to_string()),
        (header::PARTITION, provenance.source.partition.to_string()),
        (header::OFFSET, provenance.source.offset.to_string()),
        (header::TIMESTAMP, provenance.time.0.to_string()),
        (
            header::ATTEMPTS,
            provenance.attempts.saturating_add(1).to_string(),
        ),
    ];
    let ours = ours.iter().map(|(name, value)| text_header(name, value));
    let mut headers: Vec<_> = original
        .headers
        .iter()
        .copied()
        .chain(ours.clone())
        .collect();
    let room_beside = |key, value: &[u8], headers: &[Header<'_>]| {
        limit
            .checked_sub(size(key, value, headers.iter().copied()) + PART_BYTES)
            .map(|room| room - room / 200)
    };
    if let Some(room) = room_beside(original.key, original.value, &headers) {
        let board = board.and_then(|board| fit(board, room.min(MOST_BOARD_BYTES)));
        headers.extend(
            board
                .as_deref()
                .map(|board| text_header(header::BOARD, board)),
        );
        return send(original.key, original.value, &headers);
    }
    let packed;
    let mut key = original.key;
    let mut value = original.value;
    if room_beside(key, &[], &headers).is_none_or(|room| room < limit / 4) {
        packed = pack(&original);
        key = None;
        value = &packed;
        headers = ours.chain([text_header(header::PACKED, "1")]).collect();
    }
    let parts = value.chunks(room_beside(key, &[], &headers).unwrap_or(0).max(64));
    let count = parts.len();
    (1..).zip(parts).try_for_each(|(n, part)| {
        let number = format!("{n}/{count}");
        send(
            key,
            part,
            &[&headers[..], &[text_header(header::PART, &number)]].concat(),
        )
    })
}

fn text_header<'a>(name: &'a str, value: &'a str) -> Header<'a> {
    (name.as_bytes(), Some(value.as_bytes()))
}

/// The board as JSON in at most `room` bytes. `omitted` counts what had to go.
fn fit(board: &Value, room: usize) -> Option<String> {
    let fitting = |board: &Value| Some(board.to_string()).filter(|text| text.len() <= room);
    fitting(board).or_else(|| {
        let mut board = board.clone();
        loop {
            let entries = board["trail"].as_array().map_or(0, Vec::len);
            let facts = board["facts"].as_object().map_or(0, |facts| facts.len());
            let (part, dropped) = if entries > 0 {
                // The latest passes say most about why a board did not settle.
                board["trail"].as_array_mut()?.drain(..entries.div_ceil(2));
                ("trail", entries.div_ceil(2))
            } else if facts > 0 {
                let mut place = 0..;
                let kept = board["facts"].as_object_mut()?;
                kept.retain(|_, _| place.next() < Some(facts / 2));
                ("facts", facts.div_ceil(2))
            } else {
                return None;
            };
            board["omitted"][part] =
                (board["omitted"][part].as_u64().unwrap_or(0) + dropped as u64).into();
            if let Some(text) = fitting(&board) {
                return Some(text);
            }
        }
    })
}

/// The key, the value, then each header's name and value. Each follows its length as four bytes,
/// big-endian, where -1 is null.
fn pack(original: &Original<'_>) -> Vec<u8> {
    let headers = original
        .headers
        .iter()
        .flat_map(|(name, value)| [Some(*name), *value]);
    let mut packed = Vec::new();
    for field in [original.key, Some(original.value)]
        .into_iter()
        .chain(headers)
    {
        packed.extend(field.map_or(-1, |bytes| bytes.len() as i32).to_be_bytes());
        packed.extend(field.unwrap_or_default());
    }
    packed
}

/// Undoes [`pack`].
pub fn unpack(mut packed: &[u8]) -> Option<Original<'_>> {
    let mut fields = Vec::new();
    while !packed.is_empty() {
        let length = i32::from_be_bytes(packed.split_off(..4)?.try_into().ok()?);
        fields.push(match usize::try_from(length) {
            Ok(length) => Some(packed.split_off(..length)?),
            Err(_) => None,
        });
    }
    let ([[key, value], headers @ ..], []) = fields.as_chunks() else {
        return None;
    };
    let headers = headers.iter().map(|[name, value]| Some(((*name)?, *value)));
    Some(Original {
        key: *key,
        value: (*value)?,
        headers: headers.collect::<Option<_>>()?,
    })
}
