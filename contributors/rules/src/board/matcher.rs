//! Finds a rule's matches on one board, lowest key first, by probing and backtracking.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::ControlFlow::{self, Break, Continue};

use smallvec::SmallVec;
use waybill_blackboard::{FactId, Stop, Turn, View};
use waybill_shared_facts::{Index, NotReplicated, Shared, SharedFact};

use super::contributor::BoardRule;
use super::pick;
use crate::expr::{Bindings, Expr, Read, Step, Value};
use crate::limits;
use crate::rule::{FIRST_READ, Keys, Pattern, Source};

/// How a pattern looks up shared facts: an index, and the values to look for in it.
pub(super) struct Probe {
    pub index: Index,
    pub values: Vec<Expr>,
}

impl Probe {
    /// Takes over the pattern's equalities on plain fields.
    pub fn take_from(pattern: &mut Pattern, variable: usize) -> Option<Self> {
        let Source::Shared(shape) = &pattern.source else {
            return None;
        };
        let mut sought = std::collections::BTreeMap::new();
        pattern.tests.retain(|test| match test.as_join(variable) {
            Some((Expr::Read(Read { path, .. }), value))
                if let [Step::Field(name)] = &path[..]
                    && !sought.contains_key(name) =>
            {
                sought.insert(name.clone(), value.clone());
                false
            }
            _ => true,
        });
        Some(Self {
            index: Index::new(&shape.name, sought.keys()),
            values: sought.into_values().collect(),
        })
    }
}

/// What a pattern's variable stands for.
enum Bound<'a> {
    Board(waybill_blackboard::Value<'a>, Keys, usize),
    Shared(&'a SharedFact),
    Member(Value, usize),
    /// That of a `without` which found nothing.
    Nothing,
}

/// Why the search ended early.
enum End {
    Enough,
    Failed(Stop),
}

type Visit<'v, 'a> = &'v mut dyn FnMut(&mut Matcher<'a>) -> ControlFlow<End>;

pub(super) struct Matcher<'a> {
    rule: &'a BoardRule,
    view: View<'a>,
    reads: &'a [FactId],
    bound: SmallVec<[Bound<'a>; 4]>,
    kept: Vec<OnceCell<Value>>,
    tried: usize,
}

impl<'a> Matcher<'a> {
    pub fn new(rule: &'a BoardRule, turn: &'a Turn<'_>) -> Self {
        Self {
            rule,
            view: turn.view(),
            reads: turn.reads(),
            bound: SmallVec::new(),
            kept: vec![OnceCell::new(); rule.kept.len()],
            tried: 0,
        }
    }

    pub fn for_each(mut self, found: &mut dyn FnMut(&Self) -> ControlFlow<()>) -> Result<(), Stop> {
        if !self.passes(&self.rule.rule.guard) {
            return Ok(());
        }
        match self.search(&mut |matcher| found(matcher).map_break(|()| End::Enough)) {
            Break(End::Failed(stop)) => Err(stop),
            _ => Ok(()),
        }
    }

    fn passes(&self, tests: &[Expr]) -> bool {
        tests.iter().all(|test| test.holds(self))
    }

    /// Binds the patterns that are not yet bound, in every way.
    fn search(&mut self, found: Visit<'_, 'a>) -> ControlFlow<End> {
        let Some(pattern) = self.rule.rule.patterns.get(self.bound.len()) else {
            return found(self);
        };
        if !pattern.negated {
            return self.each_match(pattern, &mut |matcher| matcher.search(found));
        }
        match self.each_match(pattern, &mut |_| Break(End::Enough)) {
            Break(End::Enough) => Continue(()),
            Continue(()) => {
                self.try_with(Bound::Nothing, &[], &mut |matcher| matcher.search(found))
            }
            failed => failed,
        }
    }

    fn try_with(
        &mut self,
        bound: Bound<'a>,
        tests: &[Expr],
        visit: Visit<'_, 'a>,
    ) -> ControlFlow<End> {
        self.tried += 1;
        if self.tried > limits::CANDIDATES {
            let most = limits::CANDIDATES;
            return Break(End::Failed(Stop::Failed(format!(
                "it tried over {most} combinations of facts; join its patterns with `==`"
            ))));
        }
        self.forget_what_depends_on(self.bound.len());
        self.bound.push(bound);
        let flow = if self.passes(tests) {
            visit(self)
        } else {
            Continue(())
        };
        self.bound.pop();
        flow
    }

    fn forget_what_depends_on(&mut self, pattern: usize) {
        for (value, last) in self.kept.iter_mut().zip(&self.rule.kept) {
            if *last == Some(pattern) {
                value.take();
            }
        }
    }

    fn each_match(&mut self, pattern: &'a Pattern, visit: Visit<'_, 'a>) -> ControlFlow<End> {
        match &pattern.source {
            Source::Board { read, key } => {
                let fact = self.reads[*read];
                let keys = self.rule.rule.reads[*read].keys();
                let (first, last) = key.map_or((0, self.view.keys(fact)), |key| {
                    (key, key.saturating_add(1))
                });
                for key in first..last {
                    for value in self.values(fact, key) {
                        self.try_with(Bound::Board(value, keys, key), &pattern.tests, visit)?;
                    }
                }
            }
            Source::Members(list) => {
                let list = list.evaluate(self).into_owned();
                for (at, member) in list.as_list().unwrap_or_default().iter().enumerate() {
                    self.try_with(Bound::Member(member.clone(), at), &pattern.tests, visit)?;
                }
            }
            Source::Shared(_) => {
                if let Some(probe) = &self.rule.probes[self.bound.len()] {
                    self.each_shared(probe, &pattern.tests, visit)?;
                }
            }
        }
        Continue(())
    }

    fn each_shared(
        &mut self,
        probe: &Probe,
        tests: &[Expr],
        visit: Visit<'_, 'a>,
    ) -> ControlFlow<End> {
        let values = probe
            .values
            .iter()
            .map(|value| value.evaluate(self).into_owned().into());
        let values: SmallVec<[waybill_shared_facts::Value; 2]> = values.collect();
        let sought: SmallVec<[_; 2]> = values
            .iter()
            .map(waybill_shared_facts::Value::as_ref)
            .collect();
        let replica = self
            .view
            .known(self.reads[self.rule.replica].typed::<Shared>());
        let facts = replica.ok_or_else(|| NotReplicated(probe.index.kind().into()));
        match facts.and_then(|replica| replica.value.0.probe(&probe.index, &sought)) {
            Err(error) => Break(End::Failed(error.into())),
            Ok(_) if values.contains(&waybill_shared_facts::Value::Null) => Continue(()),
            Ok(mut facts) => {
                facts.try_for_each(|fact| self.try_with(Bound::Shared(fact), tests, visit))
            }
        }
    }

    /// The value that stands at a key, or every member of a set.
    fn values(
        &self,
        fact: FactId,
        key: usize,
    ) -> impl Iterator<Item = waybill_blackboard::Value<'a>> + use<'a> {
        self.view
            .standing(fact, key)
            .flat_map(|(value, _)| value.each())
    }

    /// A fact that is used by name: its one value or, if it can have many, the list of them.
    fn read_named(&self, read: usize, path: &[Step]) -> Value {
        let fact = self.reads[read];
        let at = |key, path| {
            self.values(fact, key)
                .next()
                .map_or(Value::Null, |value| pick(&value, path))
        };
        let list = match (self.rule.rule.reads[read].keys(), path) {
            (Keys::One | Keys::Named(_), _) => return at(0, path),
            (Keys::Numbered, [Step::Index(key), rest @ ..]) => return at(*key, rest),
            (Keys::Numbered, _) => (0..self.view.keys(fact)).map(|key| at(key, &[])).collect(),
            (Keys::Set, _) => {
                let mut seen = foldhash::HashSet::default();
                let members = self.values(fact, 0).map(|member| pick(&member, &[]));
                members
                    .filter(|member| seen.insert(member.clone()))
                    .collect()
            }
        };
        Value::List(list).at(path).clone()
    }
}

impl Bindings for Matcher<'_> {
    fn read(&self, Read { variable, path }: &Read) -> Cow<'_, Value> {
        Cow::Owned(match (self.bound.get(*variable), &path[..]) {
            (None, _) => self.read_named(variable - FIRST_READ, path),
            (Some(Bound::Board(_, Keys::Named(names), key)), [Step::Key]) => names[*key].into(),
            (Some(Bound::Board(.., key) | Bound::Member(_, key)), [Step::Key]) => {
                (*key as i64).into()
            }
            (Some(Bound::Board(value, ..)), _) => pick(value, path),
            (Some(Bound::Shared(fact)), _) => Value::from_fields(&fact.fields, path),
            (Some(Bound::Member(value, _)), _) => return Cow::Borrowed(value.at(path)),
            (Some(Bound::Nothing), _) => Value::Null,
        })
    }

    fn kept(&self) -> &[OnceCell<Value>] {
        &self.kept
    }

    fn now(&self) -> i64 {
        let clock = self
            .reads
            .get(self.rule.clock)
            .and_then(|&clock| self.values(clock, 0).next());
        clock
            .and_then(|time| pick(&time, &[]).as_time())
            .unwrap_or_default()
    }
}
