//! One rule as a contributor: what it declares, and the claims that its matches become.

use std::ops::ControlFlow;

use smallvec::SmallVec;
use waybill_blackboard::{Confidence, Declaration, FactRef, FactSpec, Read, Stop, Turn, Untyped};
use waybill_schemas::limits::ITEMS;
use waybill_shared_facts::{Needs, Shared};

use super::keep::keep_across_matches;
use super::matcher::{Matcher, Probe};
use crate::RulesError;
use crate::expr::{Expr, Value};
use crate::rule::{Action, Claim, Keys, Pattern, Rule, Source, Vocabulary};

pub(super) struct BoardRule {
    pub rule: Rule,
    /// By pattern, for those on shared facts.
    pub probes: Vec<Option<Probe>>,
    /// For each value that is kept from match to match, the last pattern that it depends on.
    pub kept: Vec<Option<usize>>,
    /// Places among the declared reads, after those of [`Rule::reads`].
    pub clock: usize,
    pub replica: usize,
    /// Each with its place among the declared writes.
    claims: Vec<(usize, Claim)>,
    /// Its one claim, where the index has made all of its tests and the claim is a constant.
    foregone: Option<(Confidence, Value)>,
    declaration: Declaration,
}

/// A claim, worked out for one match.
struct Made<'a> {
    write: usize,
    key: usize,
    claim: &'a Claim,
    confidence: u8,
    value: Value,
}

impl BoardRule {
    pub fn new(
        mut rule: Rule,
        vocabulary: &Vocabulary,
        needs: &mut Needs,
    ) -> Result<Self, RulesError> {
        let patterns = rule.patterns.iter_mut().enumerate();
        let mut probes: Vec<_> = patterns
            .map(|(variable, pattern)| Probe::take_from(pattern, variable))
            .collect();
        needs
            .indexes
            .extend(probes.iter().flatten().map(|probe| probe.index.clone()));
        let mut declaration = declare_reads(&rule);
        let optional = |spec| Read {
            fact: FactRef::Spec(spec),
            required: false,
        };
        let replica = declaration.reads.len();
        if probes.iter().any(Option::is_some) {
            declaration.reads.push(optional(FactSpec::of::<Shared>()));
        }
        let clock = declaration.reads.len();
        declaration.reads.extend(
            vocabulary
                .clock
                .clone()
                .filter(|_| rule.reads_now)
                .map(optional),
        );
        let mut claims = Vec::new();
        for action in std::mem::take(&mut rule.actions) {
            let claim = as_claim(action, vocabulary).ok_or_else(|| {
                RulesError(format!(
                    "the rule {} has effects, but this board has no fact `effect`",
                    rule.name
                ))
            })?;
            let writes = &mut declaration.writes;
            if writes.iter().all(|own| own.name() != claim.fact.spec.name) {
                writes.push(FactRef::Spec(claim.fact.spec.clone()));
            }
            let write = writes
                .iter()
                .position(|own| own.name() == claim.fact.spec.name);
            claims.extend(write.map(|write| (write, claim)));
        }
        let made = claims.iter_mut().map(|(_, claim)| claim);
        let kept = keep_across_matches(&mut rule, &mut probes, made);
        Ok(Self {
            kept,
            foregone: foregone(&rule, &claims),
            rule,
            probes,
            clock,
            replica,
            claims,
            declaration,
        })
    }

    /// The first match makes every claim. Later ones can only claim other keys.
    fn make<'a>(
        &'a self,
        found: &Matcher,
        is_first: bool,
        made: &mut SmallVec<[Made<'a>; 2]>,
    ) -> ControlFlow<()> {
        let mut wants_more = false;
        for (write, claim) in &self.claims {
            let is_per_match = !matches!(claim.key, Expr::Const(_));
            wants_more |= is_per_match;
            if is_first || is_per_match {
                made.extend(Made::new(*write, claim, found));
            }
        }
        if wants_more {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    }
}

/// Most rows of a decision table are like this.
fn foregone(rule: &Rule, claims: &[(usize, Claim)]) -> Option<(Confidence, Value)> {
    let always_holds = |pattern: &Pattern| {
        let is_fixed =
            matches!(pattern.source, Source::Board { read, .. } if rule.reads[read].is_fixed);
        is_fixed && !pattern.negated && pattern.tests.is_empty()
    };
    let [
        (
            _,
            Claim {
                fact,
                value: Expr::Const(value),
                confidence: Expr::Const(confidence),
                ..
            },
        ),
    ] = claims
    else {
        return None;
    };
    let confidence = u8::try_from(confidence.as_int()?).ok()?;
    (fact.is_declared() && rule.guard.is_empty() && rule.patterns.iter().all(always_holds))
        .then(|| (confidence.into(), value.clone()))
}

fn declare_reads(rule: &Rule) -> Declaration {
    let is_matched = |wanted: usize| {
        let mut patterns = rule.patterns.iter().filter(|pattern| !pattern.negated);
        patterns
            .any(|pattern| matches!(pattern.source, Source::Board { read, .. } if read == wanted))
    };
    let reads = rule.reads.iter().enumerate().map(|(read, fact)| Read {
        fact: FactRef::Spec(fact.spec.clone()),
        required: is_matched(read),
    });
    Declaration {
        name: rule.name.to_string(),
        family: Some(super::FAMILY),
        priority: rule.priority,
        reads: reads.collect(),
        writes: Vec::new(),
    }
}

fn as_claim(action: Action, vocabulary: &Vocabulary) -> Option<Claim> {
    match action {
        Action::Claim(claim) => Some(claim),
        effect => Some(Claim::of_member(
            vocabulary.board.get("effect")?.clone(),
            effect.as_effect()?,
        )),
    }
}

impl<'a> Made<'a> {
    /// A fact that rules declare is claimed even with no value, so that a hold with no reason still holds.
    fn new(write: usize, claim: &'a Claim, found: &Matcher) -> Option<Self> {
        let key = match (&*claim.key.evaluate(found), claim.fact.keys()) {
            (Value::Text(name), Keys::Named(names)) => names.iter().position(|own| own == name)?,
            (number, _) => usize::try_from(number.as_int()?)
                .ok()
                .filter(|key| *key < ITEMS)?,
        };
        let confidence = claim
            .confidence
            .evaluate(found)
            .as_int()
            .unwrap_or(0)
            .clamp(0, 100) as u8;
        let value = claim.value.evaluate(found).into_owned();
        (claim.fact.is_declared() || !value.is_null()).then_some(Self {
            write,
            key,
            claim,
            confidence,
            value,
        })
    }
}

impl Untyped for BoardRule {
    fn declare(&self) -> Declaration {
        self.declaration.clone()
    }

    fn take_turn(&self, turn: &mut Turn<'_>) -> Result<(), Stop> {
        if let Some((confidence, value)) = &self.foregone {
            turn.claim(turn.writes()[0], 0, *confidence, value.clone());
            return Ok(());
        }
        let mut made = SmallVec::new();
        let mut is_first = true;
        Matcher::new(self, turn)
            .for_each(&mut |found| self.make(found, std::mem::take(&mut is_first), &mut made))?;
        made.sort_by_key(|one| (one.write, one.key));
        for rivals in made.chunk_by_mut(|a, b| (a.write, a.key) == (b.write, b.key)) {
            submit(turn, rivals)?;
        }
        Ok(())
    }
}

/// Of a rule's claims to one key the first stands, and those to one set are its members.
fn submit(turn: &mut Turn<'_>, made: &mut [Made]) -> Result<(), Stop> {
    let Made {
        write,
        key,
        claim,
        confidence,
        ..
    } = made[0];
    let fact = turn.writes()[write];
    let confidence = confidence.into();
    if claim.fact.is_declared() {
        turn.claim(fact, key, confidence, std::mem::take(&mut made[0].value));
        return Ok(());
    }
    let json = match claim.fact.keys() {
        Keys::Set => made.iter().map(|member| member.value.to_json()).collect(),
        _ => made[0].value.to_json(),
    };
    turn.claim_json(fact, key, confidence, json).map_err(|cause| {
        let name = &claim.fact.spec.name;
        Stop::Failed(format!("its value does not fit `{name}`: {cause}; give a field that can be missing a default with `??`"))
    })
}
