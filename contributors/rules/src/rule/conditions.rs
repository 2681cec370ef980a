//! Checks a rule's `when`, and keeps the names that it binds.

use std::sync::Arc;

use waybill_schemas::Text;

use super::{BoardFact, FIRST_READ, Keys, Pattern, Rule, Source, Vocabulary, identifier};
use crate::error::{Checked, Span, mistake, unknown};
use crate::expr::{Checker, Expr, Form, Read, Scope, Type, Typed};
use crate::file::Node;
use crate::limits;

/// One entry of `when`.
pub(crate) struct Condition<'a> {
    pub subject: Option<&'a Node>,
    pub negated: bool,
    pub name: Option<&'a Node>,
    pub key: Option<&'a Node>,
    pub test: Option<&'a Node>,
}

impl<'a> Condition<'a> {
    pub fn read(node: &'a Node) -> Checked<Self> {
        let [matched, absent, name, key, test] =
            node.keys(["match", "without", "as", "key", "where"])?;
        let is_bare_test = test.is_some() && name.or(key).is_none();
        match (matched, absent) {
            (Some(_), Some(_)) => mistake(&node.span, "give `match` and `without` an entry each"),
            (None, None) if !is_bare_test => mistake(&node.span, "this needs `match` or `without`"),
            _ => Ok(Self {
                subject: matched.or(absent),
                negated: absent.is_some(),
                name,
                key,
                test,
            }),
        }
    }
}

/// A rule that is being checked.
pub(crate) struct Draft<'a> {
    pub rule: Rule,
    pub(super) vocabulary: &'a Vocabulary,
    /// By pattern.
    pub(super) variables: Vec<Variable>,
    /// Where a `derive` is, which a rule on the board cannot have.
    pub(super) derives_at: Option<Span>,
}

pub(super) struct Variable {
    pub name: Text,
    kind: Type,
    key: Option<Type>,
    /// What a `without` binds is gone after its own `where`.
    is_visible: bool,
}

impl<'a> Draft<'a> {
    pub fn new(name: &str, priority: i32, vocabulary: &'a Vocabulary) -> Self {
        Self {
            rule: Rule {
                name: name.into(),
                priority,
                ..Rule::default()
            },
            vocabulary,
            variables: Vec::new(),
            derives_at: None,
        }
    }

    pub fn add(&mut self, condition: &Condition) -> Checked<()> {
        if let Some(subject) = condition.subject {
            self.add_pattern(subject, condition)?;
        }
        let test = condition.test.map(|test| self.expect(test, &Type::Bool));
        let tests = test.transpose()?.map_or(Vec::new(), Expr::conjuncts);
        if condition.negated {
            let last = self.variables.len() - 1;
            self.variables[last].is_visible = false;
            self.rule.patterns[last].tests = tests;
            return Ok(());
        }
        // A test runs as soon as all that it reads is bound.
        for test in tests {
            let mut patterns = self.rule.patterns.iter_mut().enumerate();
            match patterns.rfind(|(variable, _)| test.reads(|read| read == *variable)) {
                Some((_, pattern)) => pattern.tests.push(test),
                None => self.rule.guard.push(test),
            }
        }
        Ok(())
    }

    pub fn finish(mut self, name: &Span) -> Checked<Rule> {
        let rule = &mut self.rule;
        if rule.is_on_board() {
            return match &self.derives_at {
                Some(at) => mistake(
                    at,
                    "a rule on the board cannot `derive`, since its premises last for one consignment; use `assert`",
                ),
                None => Ok(self.rule),
            };
        }
        if rule
            .patterns
            .iter()
            .any(|pattern| matches!(pattern.source, Source::Members(_)))
        {
            return mistake(
                name,
                "a standing rule matches only shared facts; for a list, use `.exists(…)` in `where`",
            );
        }
        match rule.patterns.iter().position(|pattern| !pattern.negated) {
            Some(first) => rule.patterns[first].tests.append(&mut rule.guard),
            None if rule.guard.is_empty() && !rule.patterns.is_empty() => {}
            None => return mistake(name, "this rule needs a `match`"),
        }
        Ok(self.rule)
    }

    pub(super) fn expect(&mut self, node: &Node, wanted: &Type) -> Checked<Expr> {
        Checker::new(self).expect(&node.syntax()?, wanted)
    }

    pub(super) fn variable(&self, name: &str) -> Option<usize> {
        self.variables
            .iter()
            .rposition(|own| own.is_visible && own.name == name)
    }

    fn add_pattern(&mut self, subject: &Node, condition: &Condition) -> Checked<()> {
        if self.variables.len() == limits::PATTERNS {
            return mistake(
                &subject.span,
                format!("a rule may have {} patterns", limits::PATTERNS),
            );
        }
        let (source, kind, key) = self.source(subject, condition.key)?;
        let name = match (condition.name, &source) {
            (Some(name), _) => identifier(name)?,
            (None, Source::Members(_)) => {
                return mistake(&subject.span, "name each member with `as`");
            }
            (None, _) => subject.text()?,
        };
        if !condition.negated && self.variable(name).is_some() {
            let at = &condition.name.unwrap_or(subject).span;
            return mistake(
                at,
                format!("`{name}` is bound already; give this another name with `as`"),
            );
        }
        let name = name.into();
        let negated = condition.negated;
        self.variables.push(Variable {
            name,
            kind,
            key,
            is_visible: true,
        });
        self.rule.patterns.push(Pattern {
            source,
            negated,
            tests: Vec::new(),
        });
        Ok(())
    }

    /// With the type of a match, and that of its key.
    fn source(
        &mut self,
        subject: &Node,
        key: Option<&Node>,
    ) -> Checked<(Source, Type, Option<Type>)> {
        let name = subject.text()?;
        let vocabulary = self.vocabulary;
        let fact = vocabulary.board.get(name);
        if let Some(key) =
            key.filter(|_| fact.is_none_or(|fact| matches!(fact.keys(), Keys::One | Keys::Set)))
        {
            return mistake(&key.span, "this has no keys to choose from; use `where`");
        }
        if let Some(fact) = fact {
            let key = chosen_key(fact, key)?;
            let read = self.read(fact);
            return Ok((
                Source::Board { read, key },
                fact.kind.clone(),
                key_type(fact),
            ));
        }
        if let Some(shape) = vocabulary.shared.get(name) {
            return Ok((Source::Shared(shape.clone()), Type::of_shape(shape), None));
        }
        let syntax = subject.syntax()?;
        if matches!(syntax.form, Form::Name(_)) {
            return unknown(&subject.span, "fact", name, vocabulary.names());
        }
        let (list, kind) = Checker::new(self).check(&syntax, &Type::Any)?;
        match kind.member() {
            Some(member) => Ok((Source::Members(list), member, Some(Type::Int))),
            None => mistake(
                &subject.span,
                format!(
                    "a pattern takes a fact or a list, but this is {kind}; a test goes in `where`"
                ),
            ),
        }
    }

    fn read(&mut self, fact: &Arc<BoardFact>) -> usize {
        let reads = &mut self.rule.reads;
        reads
            .iter()
            .position(|own| Arc::ptr_eq(own, fact))
            .unwrap_or_else(|| {
                reads.push(fact.clone());
                reads.len() - 1
            })
    }
}

pub(super) fn key_type(fact: &BoardFact) -> Option<Type> {
    match fact.keys() {
        Keys::Named(names) => Some(Type::Word(names.iter().map(|&name| name.into()).collect())),
        Keys::Numbered => Some(Type::Int),
        Keys::One | Keys::Set => None,
    }
}

/// `None` is each key. Of named keys the first is meant unless the rule says otherwise: the destination.
fn chosen_key(fact: &BoardFact, key: Option<&Node>) -> Checked<Option<usize>> {
    let Some(key) = key else {
        return Ok((fact.keys() != Keys::Numbered).then_some(0));
    };
    match (key.text()?, fact.keys()) {
        ("any", _) => Ok(None),
        (name, Keys::Named(names)) => match names.iter().position(|own| *own == name) {
            None => unknown(&key.span, "key", name, names.iter().copied().chain(["any"])),
            found => Ok(found),
        },
        (number, _) => number
            .parse()
            .map(Some)
            .or_else(|_| mistake(&key.span, "this key is a number from 0")),
    }
}

impl Scope for Draft<'_> {
    fn resolve(&mut self, name: &str) -> Option<Typed> {
        let whole = |variable| {
            Expr::Read(Read {
                variable,
                path: Vec::new(),
            })
        };
        if let Some(variable) = self.variable(name) {
            return Some((whole(variable), self.variables[variable].kind.clone()));
        }
        if name == "now" {
            self.rule.reads_now = true;
            return Some((Expr::Now, Type::Time));
        }
        let fact = self.vocabulary.board.get(name)?;
        let kind = match fact.keys() {
            Keys::One | Keys::Named(_) => fact.kind.clone(),
            Keys::Numbered | Keys::Set => Type::list(fact.kind.clone()),
        };
        Some((whole(FIRST_READ + self.read(fact)), kind))
    }

    fn refuse(&self, name: &str, span: &Span) -> Checked<Typed> {
        if self.variables.iter().any(|own| own.name == name) {
            return mistake(
                span,
                format!(
                    "`{name}` is a fact that must be absent, so only its own `where` can use it"
                ),
            );
        }
        if self.vocabulary.shared.contains_key(name) {
            return mistake(
                span,
                format!(
                    "`{name}` is a type of shared fact; `match` it first, and use the name given in `as`"
                ),
            );
        }
        let variables = self.variables.iter().filter(|own| own.is_visible);
        let known = variables.map(|own| own.name.as_str());
        let known = known.chain(self.vocabulary.board.keys().map(String::as_str));
        unknown(span, "name", name, known.chain(["now"])).map_err(|mut found| {
            found.message +=
                &format!("\nif it is meant as a string, give it quotes of its own: \"'{name}'\"");
            found
        })
    }

    fn key_of(&self, variable: usize) -> Option<Type> {
        self.variables.get(variable)?.key.clone()
    }
}
