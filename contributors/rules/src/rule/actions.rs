//! Checks a rule's actions.

use std::sync::Arc;

use waybill_schemas::{Status, Text};
use waybill_shared_facts::Shape;

use super::conditions::key_type;
use super::{Action, BoardFact, Claim, Draft, Keys, Source, label};
use crate::error::{Checked, Span, mistake, unknown};
use crate::expr::{Checker, Expr, Form, Function, Op, Read, Step, Syntax, Type, Value};
use crate::file::{Content, Node};

impl Draft<'_> {
    /// Takes `propose`, `flag`, `signal`, `assert`, `derive`, `retract` and `post`, each one or a list.
    pub(super) fn add_actions(&mut self, nodes: [Option<&Node>; 7]) -> Checked<()> {
        let checks = [
            Self::propose,
            Self::flag,
            Self::signal,
            Self::assert,
            Self::derive,
            Self::retract,
            Self::post,
        ];
        let mut actions = Vec::new();
        for (check, node) in checks.into_iter().zip(nodes) {
            for action in node.map_or(&[][..], Node::members) {
                actions.push((action.span.start, check(self, action)?));
            }
        }
        actions.sort_by_key(|(written_at, _)| *written_at);
        self.rule.actions = actions.into_iter().map(|(_, action)| action).collect();
        Ok(())
    }

    fn propose(&mut self, node: &Node) -> Checked<Action> {
        let [name, key, like, value, confidence] =
            node.keys(["fact", "key", "like", "value", "confidence"])?;
        let name = node.needs("fact", name)?;
        let fact = self.board_fact(name.text()?, &name.span)?;
        if fact.is_fixed {
            return mistake(
                &name.span,
                "this is the input, which nothing can outbid; propose a fact that is worked out from it",
            );
        }
        let value = self.filled_in(node.needs("value", value)?, like, &fact.kind)?;
        if fact.keys() == Keys::Set {
            return Ok(Action::Claim(Claim::of_member(fact, value)));
        }
        let key = self.claimed_key(&fact, key, node)?;
        let stated = node.needs("confidence", confidence)?;
        let confidence = self.expect(stated, &Type::Int)?;
        if matches!(&confidence, Expr::Const(value) if !matches!(value.as_int(), Some(0..=100))) {
            return mistake(&stated.span, "a confidence is from 0 to 100");
        }
        Ok(Action::Claim(Claim {
            fact,
            key,
            value,
            confidence,
        }))
    }

    /// Unless it is given, the key is that of the rule's own match of the fact, or else the first.
    fn claimed_key(
        &mut self,
        fact: &Arc<BoardFact>,
        key: Option<&Node>,
        action: &Node,
    ) -> Checked<Expr> {
        let matched = self.rule.patterns.iter().position(|pattern| {
            let is_same = |read: usize| Arc::ptr_eq(&self.rule.reads[read], fact);
            !pattern.negated
                && matches!(pattern.source, Source::Board { read, .. } if is_same(read))
        });
        match (key, key_type(fact), matched) {
            (Some(key), Some(kind), _) => self.expect(key, &kind),
            (Some(key), None, _) => mistake(&key.span, "this fact has one value, and no key"),
            (None, Some(_), Some(variable)) => Ok(Expr::Read(Read {
                variable,
                path: vec![Step::Key],
            })),
            (None, Some(Type::Int), None) => mistake(
                &action.span,
                "this fact has several values; say which with `key`, as in `key: key(item)`",
            ),
            _ => Ok(Expr::Const(0.into())),
        }
    }

    fn flag(&mut self, node: &Node) -> Checked<Action> {
        let [code, message, path] = node.keys(["code", "message", "path"])?;
        let issue = record([
            ("code", constant(label(node.needs("code", code)?)?)),
            ("message", self.explanation(message)?),
            (
                "path",
                path.map_or(Ok(Expr::Const(Value::Null)), |path| {
                    path.text().map(constant)
                })?,
            ),
            ("status", constant(Status::NeedsReview.as_str())),
        ]);
        Ok(Action::Claim(Claim::of_member(
            self.board_fact("issue", &node.span)?,
            issue,
        )))
    }

    fn signal(&mut self, node: &Node) -> Checked<Action> {
        let [code, evidence] = node.keys(["code", "evidence"])?;
        let signal = record([
            ("code", constant(label(node.needs("code", code)?)?)),
            ("evidence", self.explanation(evidence)?),
        ]);
        Ok(Action::Claim(Claim::of_member(
            self.board_fact("fraud_signal", &node.span)?,
            signal,
        )))
    }

    /// A missing reason must not lose the flag or the signal that it explains.
    fn explanation(&mut self, text: Option<&Node>) -> Checked<Expr> {
        let fallback = constant(&format!("raised by the rule {}", self.rule.name));
        let Some(text) = text else {
            return Ok(fallback);
        };
        let text = Expr::apply(Function::String, [self.expect(text, &Type::Any)?]);
        Ok(Expr::Call(Op::Otherwise, vec![text, fallback]))
    }

    fn assert(&mut self, node: &Node) -> Checked<Action> {
        self.shared_fact(node)
            .map(|(shape, fields)| Action::Assert(shape, fields))
    }

    fn derive(&mut self, node: &Node) -> Checked<Action> {
        self.derives_at = Some(node.span.clone());
        self.shared_fact(node)
            .map(|(shape, fields)| Action::Derive(shape, fields))
    }

    /// Takes the name of a match, or a type and the fields of its key.
    fn retract(&mut self, node: &Node) -> Checked<Action> {
        let Content::Scalar(name, _) = &node.content else {
            return self
                .shared_fact(node)
                .map(|(shape, fields)| Action::Retract(shape, fields, None));
        };
        let Some(variable) = self.variable(name) else {
            return unknown(
                &node.span,
                "match",
                name,
                self.variables.iter().map(|own| own.name.as_str()),
            );
        };
        let Source::Shared(shape) = self.rule.patterns[variable].source.clone() else {
            return mistake(&node.span, "only a shared fact can be retracted");
        };
        let read = |path| Expr::Read(Read { variable, path });
        let key = shape
            .key
            .iter()
            .map(|name| (&**name, read(vec![Step::Field(name.into())])));
        let fields = if shape.key.is_empty() {
            read(Vec::new())
        } else {
            record(key)
        };
        Ok(Action::Retract(shape, fields, Some(variable)))
    }

    fn post(&mut self, node: &Node) -> Checked<Action> {
        let [queue, priority, body] = node.keys(["queue", "priority", "body"])?;
        let priority = priority.map_or(Ok(Expr::Const(Value::Null)), |priority| {
            self.expect(priority, &Type::Decimal)
        })?;
        let priority = vec![
            Expr::apply(Function::Round, [priority]),
            Expr::Const(0.into()),
        ];
        Ok(Action::Post {
            queue: label(node.needs("queue", queue)?)?.into(),
            priority: Expr::Call(Op::Otherwise, priority),
            body: self.expect(node.needs("body", body)?, &Type::Any)?,
        })
    }

    fn shared_fact(&mut self, node: &Node) -> Checked<(Arc<Shape>, Expr)> {
        let [name, like, fields] = node.keys(["fact", "like", "fields"])?;
        let name = node.needs("fact", name)?;
        let shared = &self.vocabulary.shared;
        let Some(shape) = shared.get(name.text()?) else {
            return unknown(
                &name.span,
                "type of shared fact",
                name.text()?,
                shared.keys().map(String::as_str),
            );
        };
        let fields = self.filled_in(node.needs("fields", fields)?, like, &Type::of_shape(shape))?;
        Ok((shape.clone(), fields))
    }

    fn board_fact(&self, name: &str, span: &Span) -> Checked<Arc<BoardFact>> {
        match self.vocabulary.board.get(name) {
            Some(fact) => Ok(fact.clone()),
            None if self.vocabulary.shared.contains_key(name) => {
                mistake(span, "this is a shared fact; use `assert` or `derive`")
            }
            None => unknown(
                span,
                "fact",
                name,
                self.vocabulary.board.keys().map(String::as_str),
            ),
        }
    }

    /// A record takes the fields that it leaves out from `like`.
    fn filled_in(&mut self, value: &Node, like: Option<&Node>, wanted: &Type) -> Checked<Expr> {
        let mut syntax = value.syntax()?;
        if let Some(like) = like {
            let (Form::Record(names), Type::Record(fields)) = (&mut syntax.form, wanted) else {
                return mistake(&like.span, "`like` fills in a record, which this is not");
            };
            let base = like.syntax()?;
            for field in fields.iter() {
                if names.iter().all(|(name, _)| *name != field.name) {
                    let form = Form::Field(field.name.clone(), like.span.clone());
                    syntax
                        .parts
                        .push(Syntax::new(form, vec![base.clone()], like.span.clone())?);
                    names.push((field.name.clone(), like.span.clone()));
                }
            }
        }
        Checker::new(self).expect(&syntax, wanted)
    }
}

impl Claim {
    pub fn of_member(fact: Arc<BoardFact>, value: Expr) -> Self {
        let key = Expr::Const(0.into());
        let confidence = Expr::Const(100.into());
        Self {
            fact,
            key,
            value,
            confidence,
        }
    }
}

impl Action {
    /// As a member of a board's `effect`. One that lacks part of a fact's key is missing.
    pub fn as_effect(&self) -> Option<Expr> {
        use waybill_schemas::Action::{Assert, Post, Retract};
        let effect = |action: waybill_schemas::Action, target: &str, priority, body: &Expr| {
            let action = constant(action.as_str());
            let target = constant(target);
            record([
                ("action", action),
                ("target", target),
                ("priority", priority),
                ("body", body.clone()),
            ])
        };
        let (action, shape, fields) = match self {
            Self::Claim(_) | Self::Derive(..) => return None,
            Self::Post {
                queue,
                priority,
                body,
            } => return Some(effect(Post, queue, priority.clone(), body)),
            Self::Assert(shape, fields) => (Assert, shape, fields),
            Self::Retract(shape, fields, _) => (Retract, shape, fields),
        };
        let has = |name: &String| {
            let field = Expr::Call(Op::At(Step::Field(name.into())), vec![fields.clone()]);
            Expr::apply(Function::Has, [field])
        };
        let has_key = Expr::Call(Op::And, shape.key.iter().map(has).collect());
        let missing = Expr::Const(Value::Null);
        let effect = effect(action, &shape.name, missing.clone(), fields);
        Some(Expr::Call(Op::Choose, vec![has_key, effect, missing]))
    }
}

fn constant(text: &str) -> Expr {
    Expr::Const(text.into())
}

fn record<'a>(fields: impl IntoIterator<Item = (&'a str, Expr)>) -> Expr {
    let (names, values) = fields
        .into_iter()
        .map(|(name, value)| (Text::new(name), value))
        .unzip();
    Expr::Call(Op::Record(names), values)
}
