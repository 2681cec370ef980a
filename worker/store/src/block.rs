//! Outputs in their order, with their trails laid out as one page of the audit log.

use std::borrow::Cow;

use crate::encoding::decompress;
use crate::pages::{self, PAGE_BYTES};
use crate::store::Bytes;
use crate::{Error, Event, Outcome, Output, Result};

/// What [`record_blocks`](crate::Transaction::record_blocks) takes. Building one needs no store, so
/// it can be done on another thread, and once packed it takes a tenth of its events' room.
#[derive(Default)]
pub struct Block {
    pub(crate) outputs: Vec<Output>,
    /// A trail for each outcome.
    text: Bytes,
    is_packed: bool,
}

impl Block {
    /// As many as the outputs need.
    pub fn all(outputs: &[Output]) -> Vec<Self> {
        let mut blocks = Vec::new();
        let mut open = Self::default();
        for output in outputs {
            open.push(output.clone());
            if open.is_full() {
                blocks.push(open.take_packed());
            }
        }
        blocks.push(open);
        blocks
    }

    /// For a tombstone, or an outcome that was parsed.
    pub fn push(&mut self, output: Output) {
        match output {
            Output::Outcome(mut outcome) => {
                let json = std::mem::take(&mut outcome.json);
                self.push_summary(outcome, json.as_bytes());
            }
            tombstone => self.outputs.push(tombstone),
        }
    }

    /// `json` is the event that was [summarised](Outcome::summarise).
    pub fn push_summary(&mut self, outcome: Outcome, json: &[u8]) {
        assert!(!self.is_packed, "a block is packed when it is finished");
        let envelope = outcome.is_event().then_some(&outcome.envelope);
        pages::push_trail(&mut self.text, &outcome.id, envelope, json);
        self.outputs.push(Output::Outcome(outcome));
    }

    /// How many outputs it has.
    pub fn len(&self) -> usize {
        self.outputs.len()
    }

    pub fn is_empty(&self) -> bool {
        self.outputs.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.is_packed || self.text.len() >= PAGE_BYTES
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let inputs = self
            .outcomes()
            .filter_map(|outcome| outcome.consignment.as_ref());
        let inputs: usize = inputs.map(|input| 2 * input.get().len()).sum();
        self.text.len() + inputs + size_of_val(&self.outputs[..])
    }

    /// Compresses it. It then takes no more outputs.
    pub fn pack(&mut self) {
        if !self.is_packed {
            self.text = pages::pack(&self.text);
            self.is_packed = true;
        }
    }

    /// Moves its outputs into a compressed block. It keeps its own buffers for the next.
    pub fn take_packed(&mut self) -> Self {
        let mut packed = Self {
            outputs: Vec::with_capacity(self.len()),
            text: self.packed().into(),
            is_packed: true,
        };
        packed.outputs.append(&mut self.outputs);
        self.is_packed = false;
        self.text.clear();
        self.text.shrink_to(2 * PAGE_BYTES);
        packed
    }

    /// Moves in all of a block that follows it. Neither may be packed.
    pub fn append(&mut self, next: &mut Self) {
        assert!(
            !self.is_packed && !next.is_packed,
            "only text can be joined"
        );
        self.outputs.append(&mut next.outputs);
        self.text.append(&mut next.text);
    }

    /// A copy with only the outputs whose places `keep` accepts.
    pub fn keeping(&self, keep: impl Fn(usize) -> bool) -> Result<Self> {
        let text = self.text()?;
        let mut trails = pages::pieces(&text);
        let mut kept = Self::default();
        for (place, output) in self.outputs.iter().enumerate() {
            let trail = match output {
                Output::Outcome(_) => trails.next(),
                Output::Tombstone(_) => None,
            };
            if keep(place) {
                kept.text.extend_from_slice(trail.unwrap_or_default());
                kept.outputs.push(output.clone());
            }
        }
        Ok(kept)
    }

    pub(crate) fn outcomes(&self) -> impl Iterator<Item = &Outcome> + Clone {
        self.outputs.iter().filter_map(|output| match output {
            Output::Outcome(outcome) => Some(outcome),
            Output::Tombstone(_) => None,
        })
    }

    pub(crate) fn packed(&self) -> Cow<'_, [u8]> {
        match self.is_packed {
            true => Cow::Borrowed(&self.text),
            false => pages::pack(&self.text).into(),
        }
    }

    /// All of its `nth` outcome, for the rare summary whose input turns out to be needed.
    pub(crate) fn parse_again(&self, nth: usize, summary: &Outcome) -> Result<Outcome> {
        let text = self.text()?;
        let piece = pages::pieces(&text).nth(nth).unwrap_or_default();
        let whole = match pages::events_in(piece)?.pop() {
            Some(Event::Trail(trail)) => Outcome::parse(trail.outcome.as_bytes()).ok(),
            _ => None,
        };
        let mut whole =
            whole.ok_or_else(|| Error::Invalid("a summary is not of an event".into()))?;
        whole.envelope = summary.envelope.clone();
        whole.delivery = summary.delivery.clone();
        Ok(whole)
    }

    fn text(&self) -> Result<Cow<'_, [u8]>> {
        Ok(match self.is_packed {
            true => decompress(&self.text)?.into(),
            false => Cow::Borrowed(&self.text),
        })
    }
}
