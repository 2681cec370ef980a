//! Sending dead letters back to the worker, each once.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use anyhow::{Context, Result};
use waybill_schemas::header;

use crate::dead_letters::{DeadLetters, Filter, Letter, Place, Resender};

#[derive(Default)]
pub struct Redrive {
    /// Nothing is sent, and the outcome says what would be.
    pub is_dry_run: bool,
    pub limit: Option<u64>,
    /// Letters that another consumer group wrote are sent too.
    pub takes_any_group: bool,
}

#[derive(Default)]
pub struct Outcome {
    /// By reason.
    pub sent: BTreeMap<String, u64>,
    pub sent_before: u64,
    /// Letters left alone, by the group that wrote them.
    pub other_groups: BTreeMap<String, u64>,
    pub too_large: Vec<Place>,
}

impl Outcome {
    pub fn total(&self) -> u64 {
        self.sent.values().sum()
    }
}

pub fn redrive(letters: &mut DeadLetters, filter: &Filter, how: &Redrive) -> Result<Outcome> {
    if how.is_dry_run {
        return choose(letters, filter, how, |_| Ok(true));
    }
    let record_bytes = letters.prepare_topics()?;
    // This fences any other redrive and ends its transaction, so the receipts read next are final.
    let mut resender = Resender::start(letters, record_bytes)?;
    choose(letters, filter, how, |letter| resender.send(letter))
        .and_then(|outcome| resender.finish().map(|()| outcome))
        .inspect_err(|_| resender.abandon())
        .context("the redrive stopped early; run it again to send the rest")
}

/// `send` says whether the retry topic took the letter.
fn choose(
    letters: &DeadLetters,
    filter: &Filter,
    how: &Redrive,
    mut send: impl FnMut(&Letter) -> Result<bool>,
) -> Result<Outcome> {
    let mut outcome = Outcome::default();
    letters.read(filter, |letter| {
        if how.limit.is_some_and(|limit| outcome.total() >= limit) {
            return Ok(ControlFlow::Break(()));
        }
        let is_left_out = |group: &&str| !how.takes_any_group && *group != letters.topics.group;
        match letter.header(header::GROUP).filter(is_left_out) {
            _ if letter.is_sent_back => outcome.sent_before += 1,
            Some(group) => *outcome.other_groups.entry(group.into()).or_default() += 1,
            None if send(&letter)? => *outcome.sent.entry(letter.reason().into()).or_default() += 1,
            None => outcome.too_large.push(letter.place),
        }
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(outcome)
}
