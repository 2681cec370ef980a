//! Erasing a consignment: from the store, from its journals, and from what has yet to be recorded.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::Serialize;
use waybill_schemas::{Action, Text};
use waybill_shared_facts::count::{self, Sighting};

use crate::encoding::{decompress, part};
use crate::facts::fact_key;
use crate::memory::Head;
use crate::pages::{self, Page};
use crate::standing::State;
use crate::store::{Bytes, Range, Space, get_one};
use crate::{
    Error, Event, Memory, Message, Name, Outcome, Result, SharedFact, Subject, Transaction,
};

const A_COMMIT: usize = 2000;

/// How much an erasure found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Erased {
    pub facts: usize,
    pub messages: usize,
    pub counts: usize,
    pub audit_entries: usize,
}

/// One consignment to erase. Facts and messages name only its id, so where another account has that
/// id too, what that account's own events brought is spared.
#[derive(Default)]
struct Target {
    /// `None` if the store has yet to hear of it.
    account: Option<Text>,
    is_shared: bool,
    sightings: Vec<(Text, Sighting)>,
    spared_facts: HashSet<Bytes>,
    spared_posts: HashSet<(Text, String)>,
}

type Targets<'a> = BTreeMap<&'a str, Target>;

impl Memory {
    /// Removes the consignments' trails and holds, and the facts, messages and counts that came from
    /// them. It is refused for an id that two accounts use. If it is interrupted, run it again.
    pub fn erase(&self, ids: &[&str]) -> Result<Erased> {
        self.erase_of(None, ids)
    }

    /// As [`erase`](Self::erase), for one account's. The empty name stands for those that have none.
    pub fn erase_of(&self, account: Option<&str>, ids: &[&str]) -> Result<Erased> {
        // First, so that the recorder adds nothing once the search has begun.
        for id in ids {
            let (account, _) = self.owner_of(id, account)?;
            self.transaction(|tx| tx.mark_erased(id, account.as_deref()))?;
        }
        let targets = ids.iter().map(|&id| Ok((id, self.target(id, account)?)));
        let targets: Targets = targets.collect::<Result<_>>()?;
        let mut erased = Erased {
            messages: self.for_each_row(&targets, |tx, key| tx.empty_row(key))?
                + self.erase_messages(&targets)?,
            facts: self.erase_facts(&targets)?,
            ..Erased::default()
        };
        for target in targets.values() {
            erased.counts += self.transaction(|tx| tx.uncount(&target.sightings))?;
        }
        self.publish_counts()?;
        let version = Head::fetch(&*self.store)?.1.version;
        self.trim_log(|head| head.version <= version)?;
        erased.audit_entries = self.erase_audit_entries(&targets)?;
        self.for_each_row(&targets, |tx, key| {
            // What has been sent under the id since then is a new consignment.
            if tx
                .row(key)?
                .is_some_and(|row| row.state == State::default())
            {
                tx.write(Space::Consignments, key.into(), None);
            }
            Ok(0)
        })?;
        self.restart_sweeps()?;
        self.store.scrub()?;
        Ok(erased)
    }

    /// The account that is meant, and whether any other has the id.
    fn owner_of(&self, id: &str, named: Option<&str>) -> Result<(Option<Text>, bool)> {
        let standing = self.standing(id)?.into_iter();
        let mut accounts: BTreeSet<_> = standing.map(|standing| standing.name.account).collect();
        for (_, trail) in &self.trails(id)? {
            accounts.extend(
                Outcome::parse(trail.outcome.as_bytes())
                    .ok()
                    .and_then(|outcome| owner(&outcome)),
            );
        }
        match named {
            Some(named) => Ok((
                Some(named.into()),
                accounts.iter().any(|other| other != named),
            )),
            None if accounts.len() > 1 => Err(Error::Ambiguous {
                id: id.into(),
                accounts: accounts.into_iter().map(String::from).collect(),
            }),
            None => Ok((accounts.pop_first(), false)),
        }
    }

    fn target(&self, id: &str, named: Option<&str>) -> Result<Target> {
        let (account, is_shared) = self.owner_of(id, named)?;
        let mut target = Target {
            account,
            is_shared,
            ..Target::default()
        };
        let reading = self.begin()?;
        for (_, trail) in &self.trails(id)? {
            let Ok(outcome) = Outcome::parse(trail.outcome.as_bytes()) else {
                continue;
            };
            let is_own = target.has_outcome(&outcome);
            if is_own {
                target.sightings.extend_from_slice(&outcome.sightings);
            }
            for effect in &outcome.effects {
                match (effect.action, is_own) {
                    (Action::Assert, false) => {
                        let fact = effect.fact(id).and_then(|fact| reading.prepare(fact));
                        let key = fact.map(|fact| fact_key(&fact.kind, &fact.id));
                        target.spared_facts.extend(key);
                    }
                    (Action::Post, false) => {
                        let post = (effect.target.clone(), effect.body.get().into());
                        target.spared_posts.insert(post);
                    }
                    _ => {}
                }
            }
        }
        Ok(target)
    }

    fn for_each_row(
        &self,
        targets: &Targets,
        work: fn(&mut Transaction, &[u8]) -> Result<usize>,
    ) -> Result<usize> {
        let erase = |(id, target): (&&str, &Target)| {
            self.transaction(|tx| {
                let mut keys = tx.keys_in(Space::Consignments, Name::namesakes(id))?;
                let account = target.account.as_deref().map(part);
                keys.retain(|key| !target.is_shared || Some(Name::of_key(key).account) == account);
                keys.iter().map(|key| work(tx, key)).sum::<Result<usize>>()
            })
        };
        targets.iter().map(erase).sum()
    }

    fn erase_facts(&self, targets: &Targets) -> Result<usize> {
        // A count's facts are many, and belong to no one consignment.
        let counts = Range::prefix(count::PREFIX.into());
        let before = Range::all().before(counts.start);
        let after = Range {
            start: counts.end,
            ..Range::all()
        };
        let mut facts = Vec::new();
        for row in self
            .walk(Space::Facts, before)?
            .chain(self.walk(Space::Facts, after)?)
        {
            let (_, json) = row?;
            if memchr::memmem::find(&json, b"\"consignment\":").is_some() {
                let fact: SharedFact = crate::encoding::from_json(&json)?;
                facts.extend(has_fact(targets, &fact).then_some(fact));
            }
        }
        for facts in facts.chunks(A_COMMIT) {
            self.transaction(|tx| {
                tx.prefetch_facts(facts.iter().map(|fact| (&*fact.kind, &*fact.id)))?;
                facts
                    .iter()
                    .try_for_each(|fact| tx.remove(&fact.kind, &fact.id).map(drop))
            })?;
        }
        Ok(facts.len())
    }

    /// Those that are not holds or resubmissions, which go with their rows.
    fn erase_messages(&self, targets: &Targets) -> Result<usize> {
        let is_theirs = |message: &Message| {
            let target = message
                .consignment
                .as_deref()
                .and_then(|id| targets.get(id));
            let post = || (message.queue.as_str().into(), message.body.get().into());
            target.is_some_and(|target| !target.spared_posts.contains(&post()))
        };
        let mut count = 0;
        for message in self.plain_messages()? {
            let message = message?;
            if is_theirs(&message) {
                self.transaction(|tx| {
                    let current = tx.message(&message.id)?;
                    Ok::<_, Error>(current.map(|current| tx.delete_message(&current)))
                })?;
                count += 1;
            }
        }
        Ok(count)
    }

    fn erase_audit_entries(&self, targets: &Targets) -> Result<usize> {
        let mut pages = BTreeSet::new();
        for id in targets.keys() {
            for page in self.pages_about(Subject::Consignment(id))? {
                pages.insert(page?);
            }
        }
        let edit = |page: &Bytes| {
            self.edit_audit(|tx| match get_one(&*self.store, Space::Audit, page)? {
                Some(packed) => prune(tx, page, &packed, targets),
                None => Ok(0),
            })
        };
        pages.iter().map(edit).sum()
    }
}

/// Writes a page again without the targets' entries, and says how many those were.
fn prune(tx: &mut Transaction, name: &[u8], packed: &[u8], targets: &Targets) -> Result<usize> {
    let mut events = pages::events_in(&decompress(packed)?)?;
    let erased = events
        .extract_if(.., |event| has_entry(targets, event))
        .count();
    let (packed_again, index) = match Page::fill(&mut events.iter(), usize::MAX) {
        Some(page) => (Some(page.packed), page.index),
        None => Default::default(),
    };
    for prefix in pages::index_of(packed)?.symmetric_difference(&index) {
        let entry = index.contains(prefix).then(Vec::new);
        tx.write(Space::AuditIndex, [prefix, name].concat(), entry);
    }
    tx.write(Space::Audit, name.into(), packed_again);
    Ok(erased)
}

/// `None` for a dead letter that does not say.
fn owner(outcome: &Outcome) -> Option<Text> {
    let of_event = outcome.is_event().then(Text::default);
    outcome.account.clone().or(of_event)
}

impl Target {
    fn has_outcome(&self, outcome: &Outcome) -> bool {
        !self.is_shared || owner(outcome).is_none_or(|owner| Some(owner) == self.account)
    }
}

fn has_fact(targets: &Targets, fact: &SharedFact) -> bool {
    let Some(target) = fact.consignment.as_deref().and_then(|id| targets.get(id)) else {
        return false;
    };
    let account = fact.fields.get("account").as_text();
    let is_anothers = account.is_some() && account != target.account.as_deref()
        || target
            .spared_facts
            .contains(&fact_key(&fact.kind, &fact.id));
    !(target.is_shared && is_anothers)
}

fn has_entry(targets: &Targets, event: &Event) -> bool {
    // An entry that holds nothing but the id says no more than the other account's own do.
    let names_alone = |id: &Option<String>| {
        let target = id.as_deref().and_then(|id| targets.get(id));
        target.is_some_and(|target| !target.is_shared)
    };
    match event {
        Event::Fact(change) => has_fact(targets, &change.fact),
        Event::Firing(firing) => {
            names_alone(&firing.consignment)
                || firing.facts.iter().any(|fact| has_fact(targets, fact))
        }
        Event::Act(act) => names_alone(&act.consignment),
        Event::Message { consignment, .. } => names_alone(consignment),
        Event::Trail(trail) => targets.get(&*trail.consignment).is_some_and(|target| {
            let outcome = Outcome::parse(trail.outcome.as_bytes());
            outcome.map_or(true, |outcome| target.has_outcome(&outcome))
        }),
    }
}
