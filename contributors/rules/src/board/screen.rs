//! The rule index: a rule sleeps until one fact, its anchor, passes the tests that it has of that fact.

use std::borrow::Cow;
use std::cell::OnceCell;

use smallvec::SmallVec;
use waybill_blackboard::Screen;

use super::pick;
use crate::expr::{Bindings, Expr, Read, Step, Value};
use crate::rule::{FIRST_READ, Keys, Rule, Source};
use crate::sieve::Sieve;

pub(super) struct Anchor {
    rule: String,
    key: Option<usize>,
    tests: Vec<Expr>,
}

/// A fact that a rule cannot match without.
struct Candidate {
    read: usize,
    key: Option<usize>,
    variable: usize,
}

impl Anchor {
    /// Chooses the fact that says most about the rule. If that fact cannot change, the rule is
    /// relieved of the tests that the index makes.
    pub fn take_from(rule: &mut Rule) -> Option<(String, Self)> {
        let merit = |candidate: &Candidate| {
            let tests = || candidate.tests(rule);
            let is_fixed = rule.reads[candidate.read].is_fixed;
            let can_refuse = !is_fixed || tests().next().is_some();
            can_refuse.then(|| {
                (
                    tests().any(|test| test.as_lookup().is_some()),
                    tests().count(),
                    is_fixed,
                )
            })
        };
        let rated = candidates(rule).filter_map(|candidate| Some((merit(&candidate)?, candidate)));
        let (_, best) = rated.max_by_key(|(merit, _)| *merit)?;
        let anchor = Self {
            rule: rule.name.to_string(),
            key: best.key,
            tests: best.tests(rule).cloned().collect(),
        };
        if rule.reads[best.read].is_fixed {
            let patterns = rule.patterns.iter_mut().filter(|pattern| !pattern.negated);
            for tests in patterns
                .map(|pattern| &mut pattern.tests)
                .chain([&mut rule.guard])
            {
                tests.retain(|test| !best.decides(test));
            }
        }
        Some((rule.reads[best.read].spec.name.to_string(), anchor))
    }
}

fn candidates(rule: &Rule) -> impl Iterator<Item = Candidate> {
    let patterns = || {
        rule.patterns
            .iter()
            .enumerate()
            .filter(|(_, pattern)| !pattern.negated)
    };
    let matched = patterns().filter_map(|(variable, pattern)| match pattern.source {
        Source::Board { read, key } => Some(Candidate {
            read,
            key,
            variable,
        }),
        _ => None,
    });
    let named = rule.reads.iter().enumerate().filter_map(|(read, fact)| {
        let candidate = Candidate {
            read,
            key: Some(0),
            variable: FIRST_READ + read,
        };
        // Without the fact a test such as `!has(…)` can pass, but not the lookup of a plain field.
        let is_plain = |test: &Expr| matches!(test.as_lookup(), Some((Expr::Read(_), _)));
        let is_needed = fact.is_fixed || candidate.tests(rule).any(is_plain);
        (is_needed && matches!(fact.keys(), Keys::One | Keys::Named(_))).then_some(candidate)
    });
    matched.chain(named)
}

impl Candidate {
    fn tests<'a>(&self, rule: &'a Rule) -> impl Iterator<Item = &'a Expr> {
        let patterns = rule.patterns.iter().filter(|pattern| !pattern.negated);
        let tests = patterns
            .flat_map(|pattern| &pattern.tests)
            .chain(&rule.guard);
        tests.filter(|test| self.decides(test))
    }

    fn decides(&self, test: &Expr) -> bool {
        let reads_key =
            test.any(&|expr| matches!(expr, Expr::Read(read) if read.path == [Step::Key]));
        test.reads_only(self.variable) && !reads_key
    }
}

/// The rules that are anchored on one fact.
pub(super) struct RuleIndex {
    fact: String,
    rules: Vec<String>,
    /// Each field that any of them tests. In the sieve, a variable is a place in this list.
    paths: Vec<Vec<Step>>,
    /// Leads to a place in `rules`, and the key that the rule is about.
    sieve: Sieve<(usize, Option<usize>)>,
}

impl RuleIndex {
    pub fn new(fact: String, anchors: Vec<Anchor>) -> Self {
        let mut rules = Vec::new();
        let mut paths = Vec::new();
        let mut entries = Vec::new();
        let mut places = foldhash::HashMap::default();
        for Anchor {
            rule,
            key,
            mut tests,
        } in anchors
        {
            for test in &mut tests {
                test.for_each_read(&mut |read| {
                    read.variable = *places
                        .entry(std::mem::take(&mut read.path))
                        .or_insert_with_key(|path| {
                            paths.push(path.clone());
                            paths.len() - 1
                        });
                });
            }
            entries.push((tests, (rules.len(), key)));
            rules.push(rule);
        }
        Self {
            fact,
            rules,
            paths,
            sieve: Sieve::new(entries),
        }
    }
}

impl Screen for RuleIndex {
    fn fact(&self) -> &str {
        &self.fact
    }

    fn contributors(&self) -> &[String] {
        &self.rules
    }

    fn admit(
        &self,
        key: usize,
        value: &waybill_blackboard::Value<'_>,
        admit: &mut dyn FnMut(usize),
    ) {
        let fields = Fields {
            value,
            paths: &self.paths,
            read: self.paths.iter().map(|_| OnceCell::new()).collect(),
        };
        self.sieve.sift(&fields, |(rule, wanted)| {
            if wanted.is_none_or(|wanted| wanted == key) {
                admit(*rule);
            }
        });
    }
}

/// Reads each field at most once, however many rules test it.
struct Fields<'a> {
    value: &'a waybill_blackboard::Value<'a>,
    paths: &'a [Vec<Step>],
    read: SmallVec<[OnceCell<Value>; 16]>,
}

impl Bindings for Fields<'_> {
    #[inline]
    fn read(&self, read: &Read) -> Cow<'_, Value> {
        let field = || pick(self.value, &self.paths[read.variable]);
        Cow::Borrowed(self.read[read.variable].get_or_init(field))
    }

    fn now(&self) -> i64 {
        unreachable!("tests of the time stay with their rule")
    }
}
