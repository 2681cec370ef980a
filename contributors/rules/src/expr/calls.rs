//! Checks operators, functions and loops.

use super::check::{Checker, Typed, as_read, descend, field, fold};
use super::functions::SIGNATURES;
use super::parse::{Form, Syntax};
use super::{Comparison, Expr, Function, Loop, Op, Read, Step, Type, Value};
use crate::error::{Checked, Span, mistake, unknown};
use crate::limits;

const LOOPS: [(&str, Loop); 4] = [
    ("exists", Loop::Exists),
    ("all", Loop::All),
    ("filter", Loop::Filter),
    ("map", Loop::Map),
];

impl Checker<'_> {
    pub(super) fn operator(
        &mut self,
        symbol: &str,
        parts: &[Syntax],
        hint: &Type,
        span: &Span,
    ) -> Checked<Typed> {
        match symbol {
            "&&" | "||" => {
                let tests = parts.iter().map(|part| self.expect(part, &Type::Bool));
                let op = if symbol == "&&" { Op::And } else { Op::Or };
                Ok((fold(op, tests.collect::<Checked<_>>()?), Type::Bool))
            }
            "?" => {
                let test = self.expect(&parts[0], &Type::Bool)?;
                let ([yes, no], kind) = self.alike(&parts[1..], hint, span)?;
                Ok((fold(Op::Choose, vec![test, yes, no]), kind))
            }
            "??" => {
                let (both, kind) = self.alike(parts, hint, span)?;
                Ok((fold(Op::Otherwise, both.into()), kind))
            }
            "==" | "!=" | "<" | "<=" | ">" | ">=" => {
                Ok((self.compare(symbol, parts, span)?, Type::Bool))
            }
            "in" => Ok((self.membership(parts, span)?, Type::Bool)),
            "[" => self.index(&parts[0], &parts[1]),
            _ => self.function(symbol, parts, span),
        }
    }

    /// Two expressions of one type.
    fn alike(&mut self, parts: &[Syntax], hint: &Type, span: &Span) -> Checked<([Expr; 2], Type)> {
        let (first, one) = self.check(&parts[0], hint)?;
        let (second, other) = self.check(&parts[1], hint)?;
        Ok(([first, second], both(&one, &other, span)?))
    }

    fn compare(&mut self, symbol: &str, parts: &[Syntax], span: &Span) -> Checked<Expr> {
        let literal_first = matches!(parts[0].form, Form::Literal(..));
        let (subject, one) = self.check(&parts[usize::from(literal_first)], &Type::Any)?;
        let (object, other) = self.check(&parts[usize::from(!literal_first)], &one)?;
        let kind = both(&one, &other, span)?;
        let is_equality = matches!(symbol, "==" | "!=");
        if is_equality && object == Expr::Const(Value::Null) {
            let has = Expr::apply(Function::Has, [subject]);
            return Ok(if symbol == "!=" {
                has
            } else {
                Expr::apply(Function::Not, [has])
            });
        }
        let is_ordered = |kind: &Type| {
            use Type::{Any, Decimal, Duration, Int, Text, Time};
            matches!(kind, Any | Int | Decimal | Text | Time | Duration)
        };
        if !is_equality
            && let Some(kind) = [&one, &other].into_iter().find(|kind| !is_ordered(kind))
        {
            return mistake(
                span,
                format!("this is {kind}, which has no order; use `==` or `in`"),
            );
        }
        // A side of unknown type holds a time as text.
        let sides = [(subject, one), (object, other)];
        let mut sides = sides.map(|(side, own)| {
            if own == Type::Any {
                as_read(side, kind.clone()).0
            } else {
                side
            }
        });
        if literal_first {
            sides.reverse();
        }
        Ok(fold(Op::Compare(Comparison::of(symbol)), sides.into()))
    }

    fn membership(&mut self, parts: &[Syntax], span: &Span) -> Checked<Expr> {
        let (sought, kind) = self.check(&parts[0], &Type::Any)?;
        let (within, container) = self.check(&parts[1], &Type::list(kind.clone()))?;
        let member = match &container {
            Type::Map(_) => Some(Type::Text),
            list => list.member(),
        };
        let Some(member) = member else {
            return mistake(
                &parts[1].span,
                format!(
                    "`in` needs a list or a map, but this is {container}; for part of a string, use `.contains(…)`"
                ),
            );
        };
        both(&kind, &member, span)?;
        let Expr::Const(Value::List(members)) = within else {
            return Ok(Expr::apply(Function::In, [sought, within]));
        };
        let sorted = std::collections::BTreeSet::from_iter(members.iter().cloned());
        let sorted = Expr::Const(Value::List(sorted.into_iter().collect()));
        Ok(fold(Op::Among, vec![sought, sorted]))
    }

    fn index(&mut self, container: &Syntax, key: &Syntax) -> Checked<Typed> {
        let (of, kind) = self.check(container, &Type::Any)?;
        let (wanted, member) = match (&kind, &key.form) {
            (_, Form::Literal(Value::Text(name), _)) => return field((of, kind), name, &key.span),
            (Type::List(member), _) => (Type::Int, Type::clone(member)),
            (Type::Map(member), _) => (Type::Text, Type::clone(member)),
            (Type::Any, _) => (Type::Any, Type::Any),
            _ => {
                return mistake(
                    &container.span,
                    format!("this is {kind}, not a list or a map"),
                );
            }
        };
        let key = self.expect(key, &wanted)?;
        Ok(match &key {
            Expr::Const(key) if let Some(step) = Step::to(key) => descend(of, step, member),
            _ => as_read(Expr::apply(Function::Index, [of, key]), member),
        })
    }

    pub(super) fn call(&mut self, name: &str, parts: &[Syntax], span: &Span) -> Checked<Typed> {
        match LOOPS.iter().find(|(own, _)| *own == name) {
            Some((_, kind)) => self.run_over(name, *kind, parts, span),
            None if name == "key" => self.key(parts, span),
            None => self.function(name, parts, span),
        }
    }

    fn run_over(
        &mut self,
        name: &str,
        kind: Loop,
        parts: &[Syntax],
        span: &Span,
    ) -> Checked<Typed> {
        let [
            list,
            Syntax {
                form: Form::Name(local),
                ..
            },
            body,
        ] = parts
        else {
            return mistake(span, format!("write it as `list.{name}(x, …)`"));
        };
        if self.locals.len() == limits::LOOPS {
            return mistake(span, format!("loops may be nested {} deep", limits::LOOPS));
        }
        let (members, found) = self.check(list, &Type::Any)?;
        let Some(member) = found.member() else {
            return mistake(
                &list.span,
                format!("`{name}` needs a list, but this is {found}"),
            );
        };
        self.locals.push((local.clone(), member));
        let (mut body, result) = match kind {
            Loop::Map => self
                .check(body, &Type::Any)
                .map(|(body, each)| (body, Type::list(each)))?,
            Loop::Filter => (self.expect(body, &Type::Bool)?, found),
            Loop::Exists | Loop::All => (self.expect(body, &Type::Bool)?, Type::Bool),
        };
        self.locals.pop();
        let kept = body.keep_across_members();
        let parts = vec![members, body];
        Ok((Expr::Call(Op::Loop(kind, kept), parts), result))
    }

    fn key(&mut self, parts: &[Syntax], span: &Span) -> Checked<Typed> {
        if let [part] = parts
            && let (Expr::Read(Read { variable, path }), _) = self.check(part, &Type::Any)?
            && let Some(kind) = self.scope.key_of(variable).filter(|_| path.is_empty())
        {
            let path = vec![Step::Key];
            return Ok((Expr::Read(Read { variable, path }), kind));
        }
        mistake(
            span,
            "`key` takes the name of a match that is one of several, such as an item",
        )
    }

    fn function(&mut self, name: &str, parts: &[Syntax], span: &Span) -> Checked<Typed> {
        let candidates = || SIGNATURES.iter().filter(|signature| signature.0 == name);
        if name != "sum" && candidates().next().is_none() {
            let names = SIGNATURES.iter().map(|signature| signature.0);
            let others = LOOPS.iter().map(|(name, _)| *name).chain(["key", "sum"]);
            return unknown(span, "function", name, names.chain(others));
        }
        let hint = if name == "timestamp" {
            Type::Time
        } else {
            Type::Any
        };
        let checked = parts.iter().map(|part| self.check(part, &hint));
        let (mut arguments, found): (Vec<_>, Vec<_>) = checked.collect::<Checked<_>>()?;
        if name == "timestamp" && found == [Type::Time] {
            return Ok((arguments.remove(0), Type::Time));
        }
        let mut fitting = candidates().filter(|(_, _, wanted, _)| {
            wanted.len() == found.len() && wanted.iter().zip(&found).all(|(w, f)| w.accepts(f))
        });
        let best = fitting.next().map(|(_, function, _, result)| {
            let is_open = found.contains(&Type::Any) && fitting.any(|other| other.3 != *result);
            (*function, if is_open { Type::Any } else { result.clone() })
        });
        let Some((function, result)) = best.or_else(|| Function::on_list(name, &found)) else {
            let found: Vec<_> = found.iter().map(Type::to_string).collect();
            let found = if found.is_empty() {
                "nothing".into()
            } else {
                found.join(" and ")
            };
            return mistake(span, format!("`{name}` cannot take {found}"));
        };
        Ok((fold(Op::Apply(function), arguments), result))
    }
}

fn both(one: &Type, other: &Type, span: &Span) -> Checked<Type> {
    match one.join(other) {
        Some(kind) => Ok(kind),
        None => mistake(span, format!("one side is {one} and the other is {other}")),
    }
}
