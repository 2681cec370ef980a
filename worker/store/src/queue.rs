//! Priority queues whose messages are leased to one reader at a time, until acknowledged.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use waybill_schemas::Text;

use crate::encoding::{
    check_name, from_json, key, last_part, millis, ordinal, parts, time_of_id, to_json,
};
use crate::store::{Bytes, Range, Space};
use crate::{Ending, Envelope, Error, Event, Memory, MessageAction, Millis, Result, Transaction};

const LARGEST_BODY: usize = 1024 * 1024;
/// Begins the name of each queue that is the workers' own.
pub(crate) const RESUBMISSIONS: &str = "resubmit.";
const READY: &str = "ready";
const LEASED: &str = "leased";

#[derive(Clone, Debug)]
pub struct NewMessage {
    pub queue: String,
    /// Highest first; among equals, oldest first.
    pub priority: i64,
    pub body: Box<RawValue>,
    /// Whose erasure takes this message with it.
    pub consignment: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Message {
    pub id: String,
    pub queue: String,
    pub priority: i64,
    pub body: Box<RawValue>,
    pub consignment: Option<String>,
    /// Milliseconds since 1970, on the store's clock, like `leased_until`.
    pub posted_at: i64,
    pub leased_until: Option<i64>,
    /// How many times it has been read.
    pub deliveries: u32,
    /// Of a consignment under review: how to send it again.
    pub(crate) envelope: Option<Envelope>,
    /// Breaks ties of priority.
    sequence: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Depth {
    pub messages: usize,
    pub oldest: Option<Millis>,
}

/// What a hold or a resubmission has that other messages lack.
pub(crate) struct Origin {
    pub id: Option<String>,
    pub envelope: Envelope,
}

impl Message {
    /// Each message is in one of its queue's two indexes, so a read looks only at their first entries.
    fn index_key(&self) -> Bytes {
        match self.leased_until {
            Some(until) => key(&[&self.queue, LEASED, &ordinal(until), &self.id]),
            None => key(&[
                &self.queue,
                READY,
                &ordinal(!self.priority),
                &self.sequence,
                &self.id,
            ]),
        }
    }
}

pub(crate) fn is_resubmission_queue(queue: &str) -> bool {
    queue.starts_with(RESUBMISSIONS)
}

/// Where a message is kept. Ids that differ only after a dot are editions of one, and take turns there.
fn slot(id: &str) -> Bytes {
    id.split_once('.').map_or(id, |(slot, _)| slot).into()
}

impl Transaction<'_> {
    pub fn post(&mut self, new: NewMessage) -> Result<Message> {
        if new.body.get().len() > LARGEST_BODY {
            return Err(Error::Invalid(format!(
                "a message's body may take up {LARGEST_BODY} bytes"
            )));
        }
        if is_resubmission_queue(&new.queue) {
            return Err(Error::Invalid(format!(
                "the queue {} is the workers' own",
                new.queue
            )));
        }
        self.post_as(new, None)
    }

    pub(crate) fn post_as(&mut self, new: NewMessage, origin: Option<Origin>) -> Result<Message> {
        check_name("queue", &new.queue)?;
        let sequence = self.fresh_id().into_string();
        let (id, envelope) = origin.map(|origin| (origin.id, origin.envelope)).unzip();
        let message = Message {
            id: id.flatten().unwrap_or_else(|| sequence.clone()),
            queue: new.queue,
            priority: new.priority,
            body: new.body,
            consignment: new.consignment,
            posted_at: self.now.as_millisecond(),
            leased_until: None,
            deliveries: 0,
            envelope,
            sequence,
        };
        self.save_message(None, &message);
        self.audit_message(MessageAction::Posted, &message, None);
        Ok(message)
    }

    pub fn message(&mut self, id: &str) -> Result<Option<Message>> {
        Ok(self.message_at(id)?.filter(|message| message.id == id))
    }

    pub(crate) fn message_at(&mut self, id: &str) -> Result<Option<Message>> {
        self.read(Space::Messages, &slot(id))?
            .map(from_json)
            .transpose()
    }

    pub(crate) fn prefetch_messages<'i>(
        &mut self,
        ids: impl Iterator<Item = &'i str>,
    ) -> Result<()> {
        self.prefetch(Space::Messages, ids.map(slot).collect())
    }

    /// Removes a message for good, whether or not it is leased. A hold is refused: only a verdict ends it.
    pub fn acknowledge(&mut self, id: &str) -> Result<Message> {
        let message = self
            .message(id)?
            .ok_or_else(|| Error::NoSuchMessage(id.into()))?;
        if message.envelope.is_some() {
            return Err(Error::NeedsVerdict(id.into()));
        }
        self.close_message(&message, None);
        Ok(message)
    }

    pub(crate) fn close_message(&mut self, message: &Message, reason: Option<Ending>) {
        self.delete_message(message);
        self.audit_message(MessageAction::Acknowledged, message, reason);
    }

    pub(crate) fn delete_message(&mut self, message: &Message) {
        self.reindex(Space::Queues, Some(message.index_key()), None);
        self.write(Space::Messages, slot(&message.id), None);
    }

    pub(crate) fn save_message(&mut self, old: Option<&Message>, new: &Message) {
        self.reindex(
            Space::Queues,
            old.map(Message::index_key),
            Some(new.index_key()),
        );
        self.write(Space::Messages, slot(&new.id), Some(to_json(new)));
    }

    fn audit_message(&mut self, action: MessageAction, message: &Message, reason: Option<Ending>) {
        self.events.push(Event::Message {
            action,
            reason,
            queue: message.queue.clone(),
            id: message.id.clone(),
            consignment: message.consignment.clone(),
        });
    }

    /// The messages at the start of a range of the index, but for any that have moved since.
    fn messages_in(&mut self, range: &Range, limit: usize) -> Result<Option<Vec<Message>>> {
        let entries = self.memory.store.scan(Space::Queues, range, limit)?;
        self.prefetch(
            Space::Messages,
            entries
                .iter()
                .map(|(key, _)| slot(last_part(key)))
                .collect(),
        )?;
        let mut messages = Vec::new();
        for (key, _) in &entries {
            messages.extend(
                self.message(last_part(key))?
                    .filter(|message| message.index_key() == *key),
            );
        }
        Ok((!entries.is_empty()).then_some(messages))
    }
}

impl Memory {
    /// Leases the first message. Unless acknowledged within `lease`, it comes back in its old place.
    pub fn read(&self, queue: &str, lease: Duration) -> Result<Option<Message>> {
        if millis(lease) == 0 {
            return Err(Error::Invalid(
                "a lease must last at least a millisecond".into(),
            ));
        }
        self.reclaim(queue)?;
        let ready = Range::prefix(key(&[queue, READY]));
        loop {
            let attempt = self.transaction(|tx| {
                let first = tx.messages_in(&ready, 1)?;
                let lease_out = |old: Message| {
                    let mut new = old.clone();
                    new.leased_until = Some(tx.now.as_millisecond() + millis(lease));
                    new.deliveries += 1;
                    tx.save_message(Some(&old), &new);
                    new
                };
                Ok::<_, Error>(first.map(|mut first| first.pop().map(lease_out)))
            })?;
            match attempt {
                Some(None) => continue,
                outcome => return Ok(outcome.flatten()),
            }
        }
    }

    /// Every message not yet acknowledged: those waiting in the order of reading, then those leased.
    pub fn pending(&self, queue: &str) -> Result<impl Iterator<Item = Result<Message>> + use<>> {
        self.reclaim(queue)?;
        let part = |state| self.walk(Space::Queues, Range::prefix(key(&[queue, state])));
        let entries = part(READY)?.chain(part(LEASED)?);
        Ok(self.messages_of(entries.map(|entry| Ok(entry?.0))))
    }

    /// How many messages a queue has, and when the oldest was posted. It reads only the queue's index.
    pub fn depth(&self, queue: &str) -> Result<Depth> {
        let mut depth = Depth::default();
        for entry in self.walk(Space::Queues, Range::prefix(key(&[queue])))? {
            let (key, _) = entry?;
            let mut parts = parts(&key);
            let posted = match parts.nth(1) {
                Some(READY) => parts
                    .nth(1)
                    .and_then(time_of_id)
                    .map(|time| time.as_millisecond()),
                _ => self
                    .begin()?
                    .message(last_part(&key))?
                    .map(|message| message.posted_at),
            };
            depth.messages += 1;
            depth.oldest = depth.oldest.into_iter().chain(posted.map(Millis)).min();
        }
        Ok(depth)
    }

    pub(crate) fn ready_ids(
        &self,
        queue: &str,
    ) -> Result<impl Iterator<Item = Result<Text>> + use<>> {
        let entries = self.walk(Space::Queues, Range::prefix(key(&[queue, READY])))?;
        Ok(entries.map(|entry| Ok(last_part(&entry?.0).into())))
    }

    /// Those of every queue, but for holds and resubmissions.
    pub(crate) fn plain_messages(&self) -> Result<impl Iterator<Item = Result<Message>> + use<>> {
        // Only a hold's id has a dot, which saves reading the holds themselves.
        let is_plain = |key: &Bytes| !last_part(key).contains('.');
        let keys = self
            .walk(Space::Queues, Range::all())?
            .map(|entry| Ok(entry?.0));
        let messages =
            self.messages_of(keys.filter(move |key| key.as_ref().map_or(true, is_plain)));
        Ok(messages.filter(|message| {
            message
                .as_ref()
                .map_or(true, |message| message.envelope.is_none())
        }))
    }

    fn messages_of<Keys: Iterator<Item = Result<Bytes>>>(
        &self,
        mut index_keys: Keys,
    ) -> impl Iterator<Item = Result<Message>> + use<Keys> {
        let store = self.store.clone();
        let pages = std::iter::from_fn(move || {
            let ids = index_keys
                .by_ref()
                .take(256)
                .map(|key| Ok(slot(last_part(&key?))));
            let page = ids
                .collect::<Result<Vec<_>>>()
                .and_then(|ids| store.get(Space::Messages, &ids));
            match page {
                Ok(page) if page.is_empty() => None,
                Ok(page) => Some(page.iter().flatten().map(|json| from_json(json)).collect()),
                Err(error) => Some(vec![Err(error)]),
            }
        });
        pages.flatten()
    }

    /// Puts back the messages whose leases have ended.
    fn reclaim(&self, queue: &str) -> Result<()> {
        check_name("queue", queue)?;
        let reclaim_some = |tx: &mut Transaction| {
            let now = key(&[queue, LEASED, &ordinal(tx.now.as_millisecond())]);
            let overdue = tx.messages_in(&Range::prefix(key(&[queue, LEASED])).before(now), 500)?;
            for old in overdue.iter().flatten() {
                tx.save_message(
                    Some(old),
                    &Message {
                        leased_until: None,
                        ..old.clone()
                    },
                );
            }
            Ok::<_, Error>(overdue.is_some())
        };
        while self.transaction(reclaim_some)? {}
        Ok(())
    }
}
