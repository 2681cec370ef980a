//! Tells the state machine the news, and carries out the steps that it answers with.

use serde_json::value::RawValue;
use waybill_schemas::Text;

use super::Hold;
use super::resubmission::Intent;
use crate::encoding::{digest, from_json};
use crate::queue::Origin;
use crate::standing::{Finding, Published, Row, State, Step, slot};
use crate::store::{Bytes, Space};
use crate::version::Micros;
use crate::{
    Case, Delivery, Ending, Envelope, Error, Message, Name, NewMessage, Outcome, Overtaken, REVIEW,
    Result, Tombstone, Transaction,
};

/// One consignment, while steps are taken on it.
pub(super) struct Subject<'a> {
    pub name: &'a Name,
    pub key: Bytes,
    pub row: Row,
    /// What brought the news, if it is an event of the newest version.
    event: Option<&'a Outcome>,
    /// The verdict that is being passed, or that has just been overtaken.
    pub verdict: Option<Overtaken>,
}

impl Transaction<'_> {
    /// `known` is the row at `key`. If there is none, the new one leads to `page`.
    pub(crate) fn take_event(
        &mut self,
        event: &Outcome,
        key: Bytes,
        known: Option<Row>,
        page: Option<Micros>,
    ) -> Result<()> {
        let name = event.name();
        let first_page = known.as_ref().map_or(page, |row| row.first_page);
        let known = match known {
            None if event.delivery.was_retried => self.recall_row(&name)?,
            known => known,
        };
        let is_first = known.is_none();
        let mut row = known.unwrap_or_default();
        row.first_page = first_page;
        let published = as_published(event, &row);
        let steps = row.state.publish(&published, is_first);
        let is_newest = published.version.compare(&row.state.version).is_eq();
        if is_newest {
            row.status = event.status.clone();
        }
        let mut subject = Subject::new(&name, key, row);
        subject.event = is_newest.then_some(event);
        self.take_steps(&mut subject, &steps)?;
        // A resubmission has seen every product that was confirmed before it, so this cannot loop.
        if steps.contains(&Step::Open)
            && event.delivery.answers.is_none()
            && let Some(held) = &event.held
            && self.has_confirmed_product(&held.case)?
        {
            let steps = subject.row.state.confirm_product();
            self.take_steps(&mut subject, &steps)?;
        }
        self.save_row(subject.key, &subject.row);
        Ok(())
    }

    /// A tombstone names no account, so it counts only where one account alone has its id.
    pub(crate) fn take_tombstone(&mut self, tombstone: &Tombstone) -> Result<()> {
        let group = &tombstone.envelope.group;
        let mut keys = self.keys_in(Space::Consignments, Name::namesakes(&tombstone.id))?;
        keys.retain(|key| Name::of_key(key).group == crate::encoding::part(group));
        let [key] = &keys[..] else { return Ok(()) };
        let Some(mut row) = self.row(key)? else {
            return Ok(());
        };
        let published = Published {
            version: tombstone.envelope.version.clone(),
            at: tombstone.delivery.at,
            finding: Finding::Deleted,
            tells_of_rejection: false,
            brings_verdict: false,
            is_answer: is_answer(&tombstone.delivery, &row),
        };
        let steps = row.state.publish(&published, false);
        if row.state.deleted {
            row.status = Text::const_new("deleted");
        }
        let name = Name {
            id: tombstone.id.clone(),
            account: Name::of_key(key).account,
            group: group.clone(),
        };
        self.finish(Subject::new(&name, key.clone(), row), &steps)
    }

    /// News that comes from a person.
    pub(super) fn change(
        &mut self,
        name: &Name,
        news: impl FnOnce(&mut State) -> Vec<Step>,
    ) -> Result<()> {
        let mut subject = self.subject(name)?;
        let steps = news(&mut subject.row.state);
        self.finish(subject, &steps)
    }

    pub(super) fn subject<'a>(&mut self, name: &'a Name) -> Result<Subject<'a>> {
        let key = name.key();
        let row = self.row(&key)?;
        let row = row.ok_or_else(|| Error::NoSuchConsignment(name.id.to_string()))?;
        Ok(Subject::new(name, key, row))
    }

    pub(super) fn finish(&mut self, mut subject: Subject, steps: &[Step]) -> Result<()> {
        self.take_steps(&mut subject, steps)?;
        self.save_row(subject.key, &subject.row);
        Ok(())
    }

    /// Removes a consignment's hold and resubmission, and says how many of those there were.
    /// The row stays for now, since it leads to a trail that has yet to be erased.
    pub(crate) fn empty_row(&mut self, key: &[u8]) -> Result<usize> {
        let Some(row) = self.row(key)? else {
            return Ok(0);
        };
        let emptied = Row {
            status: Text::const_new("deleted"),
            first_page: row.first_page,
            ..Row::default()
        };
        self.save_row(key.into(), &emptied);
        let mut erased = 0;
        for id in [row.hold, row.resubmission].iter().flatten() {
            if let Some(mut message) = self.message(id)? {
                // The entry that says why it ended must outlast the erasure, so it names nobody.
                message.consignment = None;
                self.close_any(message, Ending::Erasure)?;
                erased += 1;
            }
        }
        Ok(erased)
    }

    /// A dead letter can come back after its consignment's row has gone, or from before there were rows.
    fn recall_row(&self, name: &Name) -> Result<Option<Row>> {
        let recalled = self.memory.last_event_of(name, None, |event| Row {
            state: State {
                version: event.envelope.version.clone(),
                ..State::default()
            },
            status: event.status.clone(),
            ..Row::default()
        });
        match recalled {
            Err(Error::NoAuditStore) => Ok(None),
            other => other,
        }
    }

    fn take_steps(&mut self, subject: &mut Subject, steps: &[Step]) -> Result<()> {
        for step in steps {
            match *step {
                Step::Close(ending) => {
                    if let Some(message) = self.message_of(subject.row.hold.take())? {
                        self.close_any(message, ending)?;
                    }
                }
                Step::Open | Step::AddReasons | Step::ReplaceReasons => {
                    self.put_hold(subject, *step)?;
                }
                Step::Resubmit => self.resubmit(subject)?,
                Step::Cancel(ending) => {
                    let cancelled = self.cancel(subject, ending)?;
                    subject.verdict = cancelled.filter(|_| ending.is_some());
                }
            }
        }
        Ok(())
    }

    fn message_of(&mut self, id: Option<Text>) -> Result<Option<Message>> {
        id.map_or(Ok(None), |id| self.message(&id))
    }

    fn close_any(&mut self, message: Message, ending: Ending) -> Result<()> {
        self.close_message(&message, Some(ending));
        if let Some(hold) = Hold::of(message)? {
            self.stop_waiting(&hold.case, &hold.id);
        }
        Ok(())
    }

    fn put_hold(&mut self, subject: &mut Subject, step: Step) -> Result<()> {
        let event = subject.event.expect("only an event opens a hold");
        let held = event.held.as_ref().expect("the machine was told so");
        let mut case = held.case.clone();
        case.overtaken_verdict = subject.verdict.take();
        let id_of = |case: &Case| format!("{}.{}", slot(&subject.key), case.edition());
        let id = match self.message_of(subject.row.hold.clone())? {
            None => {
                let message = NewMessage {
                    queue: REVIEW.into(),
                    priority: held.priority,
                    body: case.body(),
                    consignment: Some(case.id.to_string()),
                };
                let origin = Origin {
                    id: Some(id_of(&case)),
                    envelope: event.envelope.clone(),
                };
                self.post_as(message, Some(origin))?.id
            }
            Some(old) => {
                let earlier: Case = from_json(old.body.get().as_bytes())?;
                self.stop_waiting(&earlier, &old.id);
                let mut new = old.clone();
                new.priority = held.priority;
                if case.adds_to(&earlier) {
                    new.id = id_of(&case);
                }
                if step == Step::AddReasons {
                    new.priority = held.priority.max(old.priority);
                    case.absorb(earlier);
                }
                new.body = case.body();
                new.envelope = Some(event.envelope.clone());
                self.delete_message(&old);
                self.save_message(None, &new);
                new.id
            }
        };
        self.start_waiting(&case, &id);
        subject.row.hold = Some(id.into());
        Ok(())
    }

    /// Gives the verdict that it was for, if it had not been sent yet.
    fn cancel(&mut self, subject: &mut Subject, why: Option<Ending>) -> Result<Option<Overtaken>> {
        let Some(message) = self.message_of(subject.row.resubmission.take())? else {
            return Ok(None);
        };
        self.close_message(&message, why);
        Ok(from_json::<Intent>(message.body.get().as_bytes())?.verdict)
    }

    fn resubmit(&mut self, subject: &mut Subject) -> Result<()> {
        let earlier_verdict = self.cancel(subject, None)?;
        let state = &subject.row.state;
        let mut intent = Intent {
            account: subject.name.account.clone(),
            is_tombstone: state.deleted,
            verdict: subject.verdict.take().or(earlier_verdict),
            ..Intent::default()
        };
        let mut envelope = Envelope::new(&subject.name.group, state.version.clone());
        let hold = self.message_of(subject.row.hold.clone())?;
        if state.deleted {
            envelope.key = Some(subject.name.id.as_bytes().into());
        } else if let Some(event) = subject.event {
            intent.consignment = event.consignment.clone();
            intent.supersedes = event.source.clone();
            envelope = event.envelope.clone();
        } else if let Some(hold) = hold.map(Hold::of).transpose()?.flatten() {
            intent.consignment = Some(hold.case.consignment);
            intent.supersedes = hold.case.source;
            envelope = hold.envelope;
        }
        subject.row.resubmission = Some(self.post_intent(subject.name, &intent, envelope)?);
        Ok(())
    }
}

fn as_published(event: &Outcome, row: &Row) -> Published {
    let input = event.consignment.as_deref();
    let content = || digest(input.map_or("", RawValue::get).as_bytes());
    Published {
        version: event.envelope.version.clone(),
        at: event.delivery.at,
        finding: match event.held {
            Some(_) => Finding::Held(content()),
            None => Finding::Clear(row.state.due.is_some().then(content)),
        },
        tells_of_rejection: event.tells_of_rejection,
        brings_verdict: event.brings_verdict,
        is_answer: is_answer(&event.delivery, row),
    }
}

fn is_answer(delivery: &Delivery, row: &Row) -> bool {
    delivery.answers.is_some() && delivery.answers == row.resubmission
}

impl<'a> Subject<'a> {
    fn new(name: &'a Name, key: Bytes, row: Row) -> Self {
        Self {
            name,
            key,
            row,
            event: None,
            verdict: None,
        }
    }
}
