//! A Pratt parser for expressions.

use waybill_schemas::Text;

use super::lex::{Token, lex};
use super::{Type, Value};
use crate::error::{Checked, Mistake, Span, mistake};
use crate::limits;

/// Loosest first. The choice `a ? b : c` is looser still.
const INFIX: [&[&str]; 6] = [
    &["||"],
    &["&&"],
    &["==", "!=", "<", "<=", ">", ">=", "in"],
    &["??"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// An expression as it was written.
#[derive(Debug, Clone)]
pub(crate) struct Syntax {
    pub form: Form,
    pub parts: Vec<Syntax>,
    pub span: Span,
    height: usize,
}

#[derive(Debug, Clone)]
pub(crate) enum Form {
    Literal(Value, Type),
    Name(Text),
    Field(Text, Span),
    /// `a.f(b)` is `f(a, b)`.
    Call(Text, Span),
    /// `?` is the choice, and `[` an index. `&&` and `||` take any number of parts.
    Operator(&'static str),
    List,
    Record(Vec<(Text, Span)>),
}

impl Syntax {
    pub fn new(form: Form, parts: Vec<Self>, span: Span) -> Checked<Self> {
        let height = 1 + parts.iter().map(|part| part.height).max().unwrap_or(0);
        check_nesting(height, &span)?;
        Ok(Self {
            form,
            parts,
            span,
            height,
        })
    }

    /// `place` says where in the file some bytes of `text` are.
    pub fn parse(text: &str, place: impl Fn(Span) -> Span) -> Checked<Self> {
        if text.len() > limits::EXPRESSION_BYTES {
            let most = limits::EXPRESSION_BYTES;
            return mistake(
                &place(0..1),
                format!("an expression may take up {most} bytes; keep long lists as shared facts"),
            );
        }
        let tokens = lex(text).map_err(|found| Mistake {
            span: place(found.span),
            ..found
        })?;
        let mut parser = Parser {
            tokens: tokens
                .into_iter()
                .map(|(token, span)| (token, place(span)))
                .collect(),
            next: 0,
            depth: 0,
        };
        let syntax = parser.choice()?;
        match parser.peek() {
            (Token::End, _) => Ok(syntax),
            (Token::Name("and"), span) => mistake(span, "write `&&`"),
            (Token::Name("or"), span) => mistake(span, "write `||`"),
            (_, span) => mistake(
                span,
                r#"expected an operator; a string needs quotes of its own, as in "'two words'""#,
            ),
        }
    }
}

fn check_nesting(depth: usize, span: &Span) -> Checked<()> {
    match depth > limits::NESTING {
        true => mistake(
            span,
            format!("this is nested more than {} deep", limits::NESTING),
        ),
        false => Ok(()),
    }
}

struct Parser<'a> {
    tokens: Vec<(Token<'a>, Span)>,
    next: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &(Token<'a>, Span) {
        &self.tokens[self.next]
    }

    fn take(&mut self, symbol: &'static str) -> bool {
        let found = self.peek().0 == Token::Symbol(symbol);
        self.next += usize::from(found);
        found
    }

    fn expect(&mut self, symbol: &'static str) -> Checked<()> {
        match self.take(symbol) {
            true => Ok(()),
            false => mistake(&self.peek().1, format!("expected `{symbol}`")),
        }
    }

    /// A node that runs from `start` to the last token taken.
    fn node(&self, start: usize, form: Form, parts: Vec<Syntax>) -> Checked<Syntax> {
        Syntax::new(form, parts, start..self.tokens[self.next - 1].1.end)
    }

    fn deeper(&mut self, parse: impl FnOnce(&mut Self) -> Checked<Syntax>) -> Checked<Syntax> {
        self.depth += 1;
        check_nesting(self.depth, &self.peek().1)?;
        parse(self).inspect(|_| self.depth -= 1)
    }

    fn choice(&mut self) -> Checked<Syntax> {
        self.deeper(|parser| {
            let test = parser.infix(0)?;
            if !parser.take("?") {
                return Ok(test);
            }
            let yes = parser.choice()?;
            parser.expect(":")?;
            let start = test.span.start;
            let no = parser.choice()?;
            parser.node(start, Form::Operator("?"), vec![test, yes, no])
        })
    }

    fn infix(&mut self, loosest: usize) -> Checked<Syntax> {
        let mut left = self.prefix()?;
        while let Token::Symbol(symbol) = self.peek().0
            && let Some(level) = INFIX.iter().position(|level| level.contains(&symbol))
            && level >= loosest
        {
            self.next += 1;
            let start = left.span.start;
            let mut parts = vec![left, self.infix(level + 1)?];
            while matches!(symbol, "&&" | "||") && self.take(symbol) {
                parts.push(self.infix(level + 1)?);
            }
            left = self.node(start, Form::Operator(symbol), parts)?;
        }
        Ok(left)
    }

    fn prefix(&mut self) -> Checked<Syntax> {
        let start = self.peek().1.start;
        let Some(symbol) = ["!", "-"].into_iter().find(|symbol| self.take(symbol)) else {
            return self.postfix();
        };
        let operand = self.deeper(Self::prefix)?;
        self.node(start, Form::Operator(symbol), vec![operand])
    }

    fn postfix(&mut self) -> Checked<Syntax> {
        let mut left = self.atom()?;
        loop {
            let start = left.span.start;
            let mut parts = vec![left];
            let form = if self.take(".") {
                let (name, span) = self.name()?;
                if self.take("(") {
                    parts.extend(self.until(")", Self::choice)?);
                    Form::Call(name, span)
                } else {
                    Form::Field(name, span)
                }
            } else if self.take("[") {
                parts.push(self.choice()?);
                self.expect("]")?;
                Form::Operator("[")
            } else {
                return Ok(parts.remove(0));
            };
            left = self.node(start, form, parts)?;
        }
    }

    fn atom(&mut self) -> Checked<Syntax> {
        let (token, span) = self.peek().clone();
        self.next += 1;
        let (form, parts) = match token {
            Token::Literal(value, kind) => (Form::Literal(value, kind), Vec::new()),
            Token::Name(name) if self.take("(") => (
                Form::Call(name.into(), span.clone()),
                self.until(")", Self::choice)?,
            ),
            Token::Name(name) => (Form::Name(name.into()), Vec::new()),
            Token::Symbol("(") => {
                return self
                    .choice()
                    .and_then(|inner| self.expect(")").map(|()| inner));
            }
            Token::Symbol("[") => (Form::List, self.until("]", Self::choice)?),
            Token::Symbol("{") => {
                let (names, parts) = self.until("}", Self::entry)?.into_iter().unzip();
                (Form::Record(names), parts)
            }
            Token::Symbol(_) | Token::End => return mistake(&span, "expected a value"),
        };
        self.node(span.start, form, parts)
    }

    fn entry(&mut self) -> Checked<((Text, Span), Syntax)> {
        let name = self.name()?;
        self.expect(":")?;
        Ok((name, self.choice()?))
    }

    fn name(&mut self) -> Checked<(Text, Span)> {
        let name = match self.peek() {
            (Token::Name(name), span) => (Text::new(name), span.clone()),
            (Token::Literal(Value::Text(name), _), span) => (name.clone(), span.clone()),
            (_, span) => return mistake(span, "expected a name"),
        };
        self.next += 1;
        Ok(name)
    }

    fn until<T>(
        &mut self,
        close: &'static str,
        one: fn(&mut Self) -> Checked<T>,
    ) -> Checked<Vec<T>> {
        let mut all = Vec::new();
        while !self.take(close) {
            all.push(one(self)?);
            if !self.take(",") {
                self.expect(close)?;
                break;
            }
        }
        Ok(all)
    }
}
