//! An open hold, read from its message.

use waybill_schemas::Text;

use crate::encoding::from_json;
use crate::{Case, Envelope, Error, Memory, Message, Millis, Name, REVIEW, Result, Transaction};

/// An open hold.
#[derive(Clone, Debug)]
pub struct Hold {
    /// It changes with the content, and when a reason is added, so no verdict covers what was not seen.
    pub id: Text,
    pub priority: i64,
    pub opened_at: Millis,
    pub case: Case,
    pub envelope: Envelope,
}

impl Hold {
    /// `None` for any other message.
    pub fn of(message: Message) -> Result<Option<Self>> {
        let Some(envelope) = message.envelope.filter(|_| message.queue == REVIEW) else {
            return Ok(None);
        };
        Ok(Some(Self {
            id: message.id.into(),
            priority: message.priority,
            opened_at: Millis(message.posted_at),
            case: from_json(message.body.get().as_bytes())?,
            envelope,
        }))
    }

    pub fn name(&self) -> Name {
        Name {
            id: self.case.id.clone(),
            account: self.case.account.clone().unwrap_or_default(),
            group: self.envelope.group.clone(),
        }
    }
}

impl Memory {
    pub fn hold(&self, id: &str) -> Result<Hold> {
        self.begin()?.open_hold(id)
    }
}

impl Transaction<'_> {
    pub(crate) fn open_hold(&mut self, id: &str) -> Result<Hold> {
        let message = match self.message_at(id)? {
            Some(message) if message.id == id => message,
            Some(_) => return Err(Error::HoldChanged(id.into())),
            None => return Err(Error::NoSuchMessage(id.into())),
        };
        Hold::of(message)?.ok_or_else(|| {
            Error::Invalid(format!(
                "the message {id} is not a consignment under review; close it with `waybill queue ack`"
            ))
        })
    }
}
