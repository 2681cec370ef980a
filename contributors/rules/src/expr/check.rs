//! The type checker, which turns what was written into an expression that can be evaluated.
//!
//! What the context wants flows inward as a hint. That is how `'high'` is checked against a field's
//! words, how `'2027-01-02'` becomes a time, and how a record learns which fields it lacks.

use waybill_schemas::Text;

use super::parse::{Form, Syntax};
use super::{Expr, Field, Function, Op, Read, Step, Type, Value};
use crate::error::{Checked, Span, mistake, unknown};

/// The names that an expression can use.
pub(crate) trait Scope {
    fn resolve(&mut self, name: &str) -> Option<(Expr, Type)>;
    /// Says what is wrong with a name that did not resolve.
    fn refuse(&self, name: &str, span: &Span) -> Checked<Typed>;
    /// The type of the key of a variable that is one of several.
    fn key_of(&self, variable: usize) -> Option<Type>;
}

pub(crate) type Typed = (Expr, Type);

pub(crate) struct Checker<'a> {
    pub(super) scope: &'a mut dyn Scope,
    /// The variables of the enclosing loops, outermost first.
    pub(super) locals: Vec<(Text, Type)>,
}

impl<'a> Checker<'a> {
    pub fn new(scope: &'a mut dyn Scope) -> Self {
        Self {
            scope,
            locals: Vec::new(),
        }
    }

    pub fn expect(&mut self, syntax: &Syntax, wanted: &Type) -> Checked<Expr> {
        let (expr, found) = self.check(syntax, wanted)?;
        let way_out = match (wanted, &found) {
            _ if wanted.accepts(&found) => return Ok(expr),
            (Type::Int, Type::Decimal) => "; use round(…) or int(…)",
            (Type::Text, Type::Int | Type::Decimal | Type::Bool | Type::Time) => "; use string(…)",
            _ => "",
        };
        mistake(
            &syntax.span,
            format!("expected {wanted}, but this is {found}{way_out}"),
        )
    }

    pub fn check(&mut self, syntax: &Syntax, hint: &Type) -> Checked<Typed> {
        let span = &syntax.span;
        let parts = &syntax.parts[..];
        match &syntax.form {
            Form::Literal(value, kind) => literal(value, kind, hint, span),
            Form::Name(name) => self.name(name, hint, span),
            Form::Field(name, at) => field(self.check(&parts[0], &Type::Any)?, name, at),
            Form::Call(name, at) => self.call(name, parts, at),
            Form::Operator(symbol) => self.operator(symbol, parts, hint, span),
            Form::List => self.list(parts, hint),
            Form::Record(names) => self.record(names, parts, hint, span),
        }
    }

    fn name(&mut self, name: &str, hint: &Type, span: &Span) -> Checked<Typed> {
        let mut locals = self.locals.iter().rev().enumerate();
        if let Some((outward, (_, kind))) = locals.find(|(_, (own, _))| own == name) {
            return Ok(as_read(Expr::Local(outward), kind.clone()));
        }
        let is_word = matches!(hint, Type::Word(words) if words.iter().any(|word| word == name));
        match ((!is_word).then(|| self.scope.resolve(name)).flatten(), hint) {
            (None, Type::Word(_)) => literal(&name.into(), &Type::Text, hint, span),
            (Some((expr, kind)), _) => Ok(as_read(expr, kind)),
            (None, _) => self.scope.refuse(name, span),
        }
    }

    fn list(&mut self, parts: &[Syntax], hint: &Type) -> Checked<Typed> {
        let hint = hint.member().unwrap_or(Type::Any);
        let mut members = Vec::new();
        let mut member = Type::Any;
        for part in parts {
            let (expr, kind) = self.check(part, &hint)?;
            let Some(both) = member.join(&kind) else {
                return mistake(
                    &part.span,
                    format!("this is {kind}, but those before it are each {member}"),
                );
            };
            member = both;
            members.push(expr);
        }
        Ok((fold(Op::List, members), Type::list(member)))
    }

    fn record(
        &mut self,
        names: &[(Text, Span)],
        parts: &[Syntax],
        hint: &Type,
        span: &Span,
    ) -> Checked<Typed> {
        let mut fields = Vec::<Field>::new();
        let mut values = Vec::new();
        let mut seen = foldhash::HashSet::default();
        for ((name, at), part) in names.iter().zip(parts) {
            if !seen.insert(name) {
                return mistake(at, format!("`{name}` is given twice"));
            }
            let (value, kind) = match hint {
                Type::Record(_) => {
                    let kind = type_of_field(hint, name, at)?;
                    (self.expect(part, &kind)?, kind)
                }
                _ => self.check(part, &Type::Any)?,
            };
            values.push(value);
            let name = name.clone();
            fields.push(Field {
                name,
                kind,
                optional: true,
            });
        }
        if let Type::Record(wanted) = hint {
            for field in wanted.iter().filter(|field| !seen.contains(&field.name)) {
                values.push(Expr::Const(left_out(field, span)?));
                fields.push(field.clone());
            }
        }
        let names = fields.iter().map(|field| field.name.clone()).collect();
        Ok((fold(Op::Record(names), values), Type::Record(fields.into())))
    }
}

fn left_out(field: &Field, span: &Span) -> Checked<Value> {
    match field.kind {
        _ if field.optional => Ok(Value::Null),
        Type::List(_) => Ok(Value::List([].into())),
        Type::Map(_) => Ok(Value::record([])),
        _ => mistake(
            span,
            format!("this lacks `{}`, which is {}", field.name, field.kind),
        ),
    }
}

fn literal(value: &Value, kind: &Type, hint: &Type, span: &Span) -> Checked<Typed> {
    match (value, hint) {
        (Value::Text(text), Type::Word(words)) if words.contains(text) => {
            Ok((Expr::Const(value.clone()), hint.clone()))
        }
        (Value::Text(text), Type::Word(words)) => {
            unknown(span, "value", text, words.iter().map(Text::as_str))
        }
        (Value::Text(_), Type::Time) => match value.as_time() {
            Some(time) => Ok((Expr::Const(Value::Time(time)), Type::Time)),
            None => mistake(
                span,
                "write a time as '2027-01-02' or '2027-01-02T09:30:00Z'",
            ),
        },
        _ => Ok((Expr::Const(value.clone()), kind.clone())),
    }
}

pub(super) fn field(of: Typed, name: &Text, span: &Span) -> Checked<Typed> {
    let kind = type_of_field(&of.1, name, span)?;
    Ok(descend(of.0, Step::Field(name.clone()), kind))
}

fn type_of_field(of: &Type, name: &str, span: &Span) -> Checked<Type> {
    match of {
        Type::Any => Ok(Type::Any),
        Type::Map(value) => Ok(Type::clone(value)),
        Type::Record(fields) => match fields.iter().find(|field| field.name == name) {
            Some(field) => Ok(field.kind.clone()),
            None => unknown(
                span,
                "field",
                name,
                fields.iter().map(|field| field.name.as_str()),
            ),
        },
        Type::List(_) => mistake(
            span,
            format!(
                "a list has no field `{name}`; take one member, as in `[0].{name}`, or try each, as in `.exists(x, x.{name} == …)`"
            ),
        ),
        other => mistake(span, format!("{other} has no field `{name}`")),
    }
}

/// A path is kept whole, so that a single field is read and not the fact around it.
pub(super) fn descend(from: Expr, step: Step, kind: Type) -> Typed {
    let expr = match from {
        Expr::Read(Read { variable, mut path }) => {
            path.push(step);
            Expr::Read(Read { variable, path })
        }
        other => fold(Op::At(step), vec![other]),
    };
    as_read(expr, kind)
}

/// Facts hold their times as text.
pub(super) fn as_read(expr: Expr, kind: Type) -> Typed {
    match kind {
        Type::Time if expr != Expr::Now => (Expr::apply(Function::Timestamp, [expr]), kind),
        _ => (expr, kind),
    }
}

/// Works out now whatever depends on constants alone.
pub(super) fn fold(op: Op, parts: Vec<Expr>) -> Expr {
    let is_constant = parts.iter().all(|part| matches!(part, Expr::Const(_)));
    let expr = Expr::Call(op, parts);
    match is_constant {
        true => Expr::Const(expr.evaluate(&super::Inputs(&[])).into_owned()),
        false => expr,
    }
}
