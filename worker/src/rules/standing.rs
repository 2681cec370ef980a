//! Runs standing rules on a store.
//!
//! What a round of firings did is committed together with the markers that say they fired, so each
//! lands exactly once. After any failure the engine is thrown away and resumed from the store.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use waybill_memory::{
    Error, Feed, Firing, Memory, NewFact, NewMessage, SharedFact, Transaction, Update,
};
use waybill_rules::{Change, Engine, MARKERS, RunError, StandingRules};

use super::lease::Lease;

const UPKEEP_EVERY: Duration = Duration::from_secs(1);

#[derive(Debug, thiserror::Error)]
pub enum StandingError {
    /// Trying again is safe. [`Error::Held`] means that another engine is running.
    #[error(transparent)]
    Store(#[from] Error),
    /// Nothing of this round was stored.
    #[error(transparent)]
    Rules(#[from] RunError),
}

/// The one standing engine of a store.
pub struct Standing {
    memory: Memory,
    rules: StandingRules,
    rule_set: String,
    /// The most firings in one round.
    pub max_firings: usize,
    lease: Lease,
    feed: Feed,
    engine: Option<Engine>,
    /// The store's version after this engine's last commit.
    committed: u64,
    upkeep_due: Instant,
}

impl Standing {
    pub const MAX_FIRINGS: usize = 1_000_000;

    /// `rule_set` names these rules in the audit log.
    pub fn new(memory: Memory, rules: StandingRules, rule_set: &str) -> Self {
        Self {
            feed: memory.feed_of_all(),
            memory,
            rules,
            rule_set: rule_set.into(),
            max_firings: Self::MAX_FIRINGS,
            lease: Lease::new(),
            engine: None,
            committed: 0,
            upkeep_due: Instant::now(),
        }
    }

    /// A rule that keeps its name does not fire again for the matches that it has fired for.
    pub fn replace_rules(&mut self, rules: StandingRules, rule_set: &str) {
        (self.rules, self.rule_set, self.engine) = (rules, rule_set.into(), None);
    }

    /// One round: waits up to `wait` for a change, fires all that match, and stores what they did.
    pub fn step(&mut self, wait: Duration) -> Result<Vec<Firing>, StandingError> {
        let mut engine = match self.engine.take() {
            Some(engine) => self.catch_up(engine, wait)?,
            None => self.attach()?,
        };
        engine.advance_to(now());
        engine.run(self.max_firings)?;
        let (fired, is_in_step) = self.commit(&engine.take_changes())?;
        self.engine = is_in_step.then_some(engine);
        Ok(fired)
    }

    fn attach(&mut self) -> Result<Engine, Error> {
        // The feed is what knows whether a store that was replaced or restored has been accepted.
        self.feed.follow([""; 0]);
        self.feed.next(Duration::ZERO)?;
        self.memory.check_durability()?;
        self.lease.take(&self.memory)?;
        self.rules
            .shapes()
            .try_for_each(|shape| crate::engine::declare(&self.memory, shape))?;
        self.feed
            .follow(self.rules.shapes().map(|shape| &shape.name));
        loop {
            if let Some(Update::Snapshot(facts)) = self.feed.next(Duration::ZERO)? {
                return self.resume(&facts);
            }
        }
    }

    fn resume(&mut self, facts: &[Arc<SharedFact>]) -> Result<Engine, Error> {
        self.committed = 0;
        Ok(Engine::resume(
            &self.rules,
            now(),
            facts,
            &self.memory.markers(MARKERS)?,
        ))
    }

    /// Reads past the engine's own last commit, and shows it only how each fact ended up.
    fn catch_up(&mut self, mut engine: Engine, mut wait: Duration) -> Result<Engine, Error> {
        let mut latest = BTreeMap::new();
        let mut goal = None;
        while goal.is_none_or(|goal| self.feed.version() < goal) {
            match self.feed.next(std::mem::take(&mut wait))? {
                Some(Update::Snapshot(facts)) => return self.resume(&facts),
                Some(Update::Changes(changes)) => {
                    latest.extend(changes.into_iter().map(|change| {
                        let key = (change.fact.kind.clone(), change.fact.id.clone());
                        (key, (!change.action.is_removal()).then_some(change.fact))
                    }))
                }
                // The store has lost that commit.
                None if self.feed.version() < self.committed => {
                    return Err(Error::Rewound(self.memory.to_string()));
                }
                None => {}
            }
            goal.get_or_insert(self.committed.max(self.feed.version() + self.feed.behind()));
        }
        latest
            .into_iter()
            .for_each(|((kind, id), fact)| engine.observe(&kind, &id, fact));
        Ok(engine)
    }

    /// With whether the store holds every fact where the engine expects it.
    fn commit(&mut self, changes: &[Change]) -> Result<(Vec<Firing>, bool), Error> {
        let is_upkeep_due = self.upkeep_due <= Instant::now();
        if changes.is_empty() && !is_upkeep_due {
            return Ok((Vec::new(), true));
        }
        let fired: Vec<_> = changes
            .iter()
            .filter_map(|change| self.firing(change))
            .collect();
        let is_in_step = loop {
            let mut tx = self.memory.begin()?;
            self.lease.check(&mut tx)?;
            let is_in_step = write(&mut tx, changes)?;
            fired.iter().for_each(|firing| tx.fired(firing.clone()));
            match tx.commit() {
                Err(Error::Conflict) => continue,
                landed => self.committed = landed?.unwrap_or(self.committed),
            }
            break is_in_step;
        };
        if is_upkeep_due {
            self.upkeep_due = Instant::now() + UPKEEP_EVERY;
            // The round has landed, and a store that is down will fail the next one.
            drop(self.memory.tidy_a_little());
        }
        Ok((fired, is_in_step))
    }

    fn firing(&self, change: &Change) -> Option<Firing> {
        let Change::Fired { rule, facts } = change else {
            return None;
        };
        Some(Firing {
            rule: rule.to_string(),
            rule_set: self.rule_set.clone(),
            facts: facts.clone(),
            consignment: None,
        })
    }
}

fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

fn write(tx: &mut Transaction, changes: &[Change]) -> Result<bool, Error> {
    let facts = changes.iter().filter_map(|change| match change {
        Change::Assert(fact) | Change::Retract(fact) => Some(fact),
        Change::Derive { old, new } => old.as_ref().or(new.as_ref()),
        _ => None,
    });
    tx.prefetch_facts(facts.map(|fact| (&*fact.kind, &*fact.id)))?;
    let mut is_in_step = true;
    for change in changes {
        match apply(tx, change) {
            Err(cause) if cause.is_refusal() => {
                tracing::warn!(%cause, "the store refused what a rule did")
            }
            outcome => is_in_step &= outcome?,
        }
    }
    Ok(is_in_step)
}

fn apply(tx: &mut Transaction, change: &Change) -> Result<bool, Error> {
    match change {
        Change::Assert(fact) => return add(tx, fact),
        Change::Retract(fact) => drop(tx.remove(&fact.kind, &fact.id)?),
        Change::Derive { old, new } => return swap(tx, old.as_deref(), new.as_deref()),
        Change::Post {
            queue,
            priority,
            body,
            consignment,
        } => drop(
            tx.post(NewMessage {
                queue: queue.to_string(),
                priority: *priority,
                body: serde_json::value::to_raw_value(body)
                    .map_err(|error| Error::Invalid(error.to_string()))?,
                consignment: consignment.as_deref().map(Into::into),
            })?,
        ),
        Change::Marker(name, Some(value)) => tx.set_marker(name, value),
        Change::Marker(name, None) => tx.remove_marker(name),
        Change::Refused { rule, cause } => tracing::warn!(%rule, cause, "an action was left out"),
        Change::Fired { .. } => {}
    }
    Ok(true)
}

/// The store gives a fact with no key another id if an updated one has taken its own.
fn add(tx: &mut Transaction, fact: &SharedFact) -> Result<bool, Error> {
    let new = NewFact {
        consignment: fact.consignment.clone(),
        ..NewFact::new(&fact.kind, fact.fields.clone())
    };
    Ok(tx.add(new)?.id == fact.id)
}

/// A fact that someone has just stated stays, and the engine hears of it in its next round.
fn swap(
    tx: &mut Transaction,
    old: Option<&SharedFact>,
    new: Option<&SharedFact>,
) -> Result<bool, Error> {
    let Some(SharedFact { kind, id, .. }) = old.or(new) else {
        return Ok(true);
    };
    let is_foreign = |found: Arc<SharedFact>| old.is_none_or(|old| old.fields != found.fields);
    match new {
        _ if tx.fact(kind, id)?.is_some_and(is_foreign) => Ok(true),
        Some(new) => add(tx, new),
        None => tx.remove(kind, id).map(|_| true),
    }
}
