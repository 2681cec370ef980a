//! Fires rules until none matches afresh.
//!
//! Rules that only derive go first, whatever their priority, so that no effect rests on facts that
//! are half worked out. The others follow by priority, then in the order written, oldest match first.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;
use waybill_schemas::Text;
use waybill_shared_facts::{Fields, SharedFact, fact_id};

use super::agenda::Agenda;
use super::facts::{Digest, Ids, Row, digest_of_fact};
use super::firing::Effect;
use super::journal::Journal;
use super::layout::{End, Layout};
use super::network::Network;
use super::rules::StandingRule;
use super::tokens::Role;
use super::truth::{Key, Support, Truth, key_of};
use super::{ActionError, Change, Effects, Match, StandingRules};
use crate::RulesError;
use crate::rule::Vocabulary;

/// After either, the engine's changes are not to be stored.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error(
        "the rules have not come to rest after {firings} firings, the last of them by {rule}: break the loop, or raise the cap"
    )]
    Runaway { firings: usize, rule: Text },
    #[error("the rule {rule} failed: {cause}")]
    Failed { rule: Text, cause: ActionError },
}

pub struct Engine {
    vocabulary: Arc<Vocabulary>,
    /// In the order in which they fire.
    rules: Vec<StandingRule>,
    network: Network,
    truth: Truth,
    journal: Journal,
    /// When the matches that derive facts fired.
    fired_at: HashMap<Digest, i64>,
}

impl Engine {
    /// An engine that holds its facts itself. `now` is in milliseconds since 1970.
    pub fn new(rules: &StandingRules, now: i64) -> Self {
        Self::start(rules, now, Journal::default(), HashMap::default())
    }

    /// An engine that takes up from what a store holds, which may be nothing: its facts of the
    /// rules' types, and its markers under [`MARKERS`](crate::MARKERS).
    pub fn resume(
        rules: &StandingRules,
        now: i64,
        facts: &[Arc<SharedFact>],
        markers: &[(String, String)],
    ) -> Self {
        let (journal, fired_at) = Journal::resume(markers, facts);
        let mut engine = Self::start(rules, now, journal, fired_at);
        for fact in facts {
            engine.observe(&fact.kind, &fact.id, Some(fact.clone()));
        }
        engine
    }

    fn start(
        standing: &StandingRules,
        now: i64,
        journal: Journal,
        fired_at: HashMap<Digest, i64>,
    ) -> Self {
        let mut rules = standing.rules.clone();
        rules.sort_by_key(|rule| (!rule.only_derives(), Reverse(rule.priority)));
        let mut agenda = Agenda::new(rules.len());
        agenda.remembered.extend(fired_at.keys());
        Self {
            vocabulary: standing.vocabulary.clone(),
            network: Network::new(Layout::of(&rules), agenda, now),
            truth: Truth::default(),
            rules,
            journal,
            fired_at,
        }
    }

    /// Adds a fact, or replaces the one with its key.
    pub fn assert(&mut self, kind: &str, fields: Fields) -> Result<Arc<SharedFact>, RulesError> {
        let fact = self.make(kind, fields, None).map_err(RulesError)?;
        self.state(key_of(&fact), Some(fact.clone()));
        Ok(fact)
    }

    pub fn retract(&mut self, fact: &SharedFact) {
        self.state(key_of(fact), None);
    }

    /// Tells the engine what its store now holds under an id. Hearing its own changes back does no harm.
    pub fn observe(&mut self, kind: &str, id: &str, fact: Option<Arc<SharedFact>>) {
        let key = (kind.into(), id.into());
        if self.journal.observe(&key, fact.as_ref()) {
            let is_gone = fact.is_none();
            self.truth.reasons.entry(key.clone()).or_default().stated = fact;
            self.update(&key, is_gone);
            // A derived fact that was removed is put back.
            self.journal.touched.extend(is_gone.then_some(key));
        }
    }

    /// The clock never goes back.
    pub fn advance_to(&mut self, now: i64) {
        self.network.advance_to(now.max(self.network.facts.now));
    }

    /// Returns how many times rules fired.
    pub fn run(&mut self, max_firings: usize) -> Result<usize, RunError> {
        // Deriving again what was derived before counts too, or a loop of that would never end.
        let mut firings = 0;
        let mut revivals = 0;
        let max_revivals = max_firings.saturating_add(self.fired_at.len());
        while let Some((end, ids, role)) = self.next_match() {
            *if role == Role::Revived {
                &mut revivals
            } else {
                &mut firings
            } += 1;
            if firings > max_firings || revivals > max_revivals {
                let rule = self.rules[end.rule].name.clone();
                return Err(RunError::Runaway {
                    firings: max_firings,
                    rule,
                });
            }
            self.fire(&end, &ids, role == Role::Revived)?;
        }
        self.forget_lost_matches();
        Ok(firings)
    }

    /// All that has changed since the last call, to be stored in one transaction.
    pub fn take_changes(&mut self) -> Vec<Change> {
        self.journal.take(&self.truth)
    }

    /// In order of id.
    pub fn facts(&self, kind: &str) -> Vec<Arc<SharedFact>> {
        let present = self
            .truth
            .reasons
            .values()
            .filter_map(|reasons| reasons.present);
        let facts = present.map(|id| &self.network.facts.get(id).fact);
        let mut facts: Vec<_> = facts.filter(|fact| fact.kind == kind).cloned().collect();
        facts.sort_by(|a, b| a.id.cmp(&b.id));
        facts
    }

    /// How many alpha memories and how many join nodes the rules share between them.
    pub fn size(&self) -> (usize, usize) {
        (
            self.network.layout.alphas.len(),
            self.network.layout.nodes.len(),
        )
    }

    fn next_match(&mut self) -> Option<(End, Ids, Role)> {
        while let Some(lost) = self.network.matches.agenda.lost.pop() {
            for key in self.truth.withdraw(lost) {
                self.touch(key, true);
            }
        }
        let Network {
            layout, matches, ..
        } = &mut self.network;
        let token = matches.agenda.next(&matches.tokens, &layout.nodes)?;
        let role = std::mem::replace(&mut matches.tokens[token].role, Role::Fired);
        let end = layout.nodes[matches.tokens[token].node as usize].end?;
        let ids = layout.orders[end.rule].as_written(&matches.tokens.row(token));
        Some((end, ids, role))
    }

    fn forget_lost_matches(&mut self) {
        if !self.network.matches.agenda.remembered.is_empty() {
            for lost in std::mem::take(&mut self.network.matches.agenda.remembered) {
                self.fired_at.remove(&lost);
                self.journal.set_fired(lost, None);
            }
        }
    }

    fn fire(&mut self, end: &End, ids: &Ids, is_revived: bool) -> Result<(), RunError> {
        if !is_revived && !self.rules[end.rule].only_derives() {
            self.forget_lost_matches();
        }
        let rule = &self.rules[end.rule];
        let row = self.network.facts.row(ids);
        let mut effects = Effects::default();
        if !is_revived {
            let found = Match {
                row,
                names: &rule.names,
            };
            let acted = rule
                .actions
                .iter()
                .try_for_each(|action| action(&found, &mut effects));
            acted.map_err(|cause| RunError::Failed {
                rule: rule.name.clone(),
                cause,
            })?;
        }
        if !is_revived && self.journal.is_durable {
            self.journal
                .set_fired(row.digest(end.digest), Some(row.now));
            let facts = row.premises().map(|premise| premise.fact.clone()).collect();
            self.journal.events.push(Change::Fired {
                rule: rule.name.clone(),
                facts,
            });
        }
        if end.derives || !effects.0.is_empty() {
            let consignment = row
                .premises()
                .find_map(|premise| premise.fact.consignment.clone());
            if end.derives {
                self.derive(end, ids, &consignment);
            }
            for effect in effects.0 {
                let outcome = self.carry_out(effect, consignment.clone());
                self.note_refusal(end, outcome);
            }
        }
        Ok(())
    }

    fn derive(&mut self, end: &End, ids: &Ids, consignment: &Option<Text>) {
        let rule = &self.rules[end.rule];
        let row = self.network.facts.row(ids);
        let digest = row.digest(end.digest);
        let now = *self.fired_at.entry(digest).or_insert(row.now);
        let found = Match {
            row: Row { now, ..row },
            names: &rule.names,
        };
        let made = rule.derivations.iter().filter_map(|(kind, fields)| {
            Some(self.make(kind, fields(&found)?, consignment.clone()))
        });
        let made: Vec<_> = made.collect();
        let support = Support {
            priority: Reverse(rule.priority),
            rule: rule.name.clone(),
            premises: row
                .premises()
                .map(|premise| key_of(&premise.fact))
                .collect(),
        };
        let facts = made
            .into_iter()
            .filter_map(|fact| self.note_refusal(end, fact))
            .collect();
        for key in self.truth.support(digest, support, facts) {
            self.touch(key, false);
        }
    }

    fn carry_out(&mut self, effect: Effect, consignment: Option<Text>) -> Result<(), String> {
        match effect {
            Effect::Assert(kind, fields) => {
                let fact = self.make(&kind, fields, consignment)?;
                self.state(key_of(&fact), Some(fact));
            }
            Effect::Retract(key) => self.state(key, None),
            Effect::RetractByKey(kind, key) => {
                self.state(key_of(&*self.make(&kind, key, None)?), None)
            }
            Effect::Post(queue, priority, body) => {
                self.journal.events.push(Change::Post {
                    queue,
                    priority,
                    body,
                    consignment,
                });
            }
        }
        Ok(())
    }

    /// One odd fact must not stop every rule, so an action that cannot be carried out is only reported.
    fn note_refusal<T>(&mut self, end: &End, outcome: Result<T, String>) -> Option<T> {
        let rule = &self.rules[end.rule].name;
        let report = |cause| {
            self.journal.events.push(Change::Refused {
                rule: rule.clone(),
                cause,
            })
        };
        outcome.map_err(report).ok()
    }

    fn make(
        &self,
        kind: &str,
        mut fields: Fields,
        consignment: Option<Text>,
    ) -> Result<Arc<SharedFact>, String> {
        let shape = self
            .vocabulary
            .shared
            .get(kind)
            .ok_or_else(|| format!("the type {kind:?} is not declared"))?;
        shape
            .conform(&mut fields)
            .map_err(|misfit| misfit.to_string())?;
        let fact = SharedFact::new(kind, &fact_id(Some(shape), &fields), fields);
        Ok(SharedFact {
            consignment,
            ..fact
        }
        .into())
    }

    fn state(&mut self, key: Key, fact: Option<Arc<SharedFact>>) {
        let is_gone = fact.is_none();
        self.journal
            .asserted
            .extend((!is_gone).then(|| key.clone()));
        self.truth.reasons.entry(key.clone()).or_default().stated = fact;
        self.touch(key, is_gone);
    }

    fn touch(&mut self, key: Key, was_weakened: bool) {
        self.update(&key, was_weakened);
        self.journal.touched.insert(key);
    }

    /// Brings the network into line with a fact's reasons.
    fn update(&mut self, key: &Key, was_weakened: bool) {
        let old = self
            .truth
            .reasons
            .get(key)
            .and_then(|reasons| reasons.present);
        let new = self.truth.value(key, was_weakened);
        let is_same = |(old, new): (_, &Arc<SharedFact>)| {
            self.network.facts.get(old).fact.fields == new.fields
        };
        if old.zip(new).is_some_and(is_same) {
            return;
        }
        // The new comes before the old goes, so that a `without` never sees neither.
        let new = new.map(|fact| self.network.add(fact.clone(), digest_of_fact(fact)));
        old.inspect(|old| self.network.remove(*old));
        self.truth.set_present(key, new);
    }
}

impl StandingRule {
    fn only_derives(&self) -> bool {
        self.actions.is_empty() && !self.derivations.is_empty()
    }
}
