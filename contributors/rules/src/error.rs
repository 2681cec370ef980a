//! What is wrong with a rule, shown at its place in the text.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// Bytes of a rule file, or of an expression that stands alone.
pub(crate) type Span = Range<usize>;

/// One or more mistakes, each with its file, line and column.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct RulesError(pub(crate) String);

#[derive(Debug, Clone)]
pub(crate) struct Mistake {
    pub span: Span,
    pub message: String,
}

pub(crate) type Checked<T> = Result<T, Mistake>;

pub(crate) fn mistake<T>(span: &Span, message: impl Into<String>) -> Checked<T> {
    Err(Mistake {
        span: span.clone(),
        message: message.into(),
    })
}

/// Refuses a name that is not among `known`, and offers the nearest or, failing that, a list.
pub(crate) fn unknown<'a, T>(
    span: &Span,
    what: &str,
    typed: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Checked<T> {
    const MOST_LISTED: usize = 24;
    let known: Vec<_> = known.into_iter().collect();
    let way_out = match waybill_schemas::spelling::nearest(typed, known.iter().copied()) {
        Some(name) => format!("; did you mean `{name}`?"),
        None if known.is_empty() || known.len() > MOST_LISTED => String::new(),
        None => format!("; choose from {}", known.join(", ")),
    };
    let typed: String = typed.chars().take(60).collect();
    mistake(span, format!("unknown {what} `{typed}`{way_out}"))
}

impl Mistake {
    pub fn in_text(&self, name: &str, text: &str) -> RulesError {
        let bound = |at: usize| text.floor_char_boundary(at);
        let place = AnnotationKind::Primary.span(bound(self.span.start)..bound(self.span.end));
        let snippet = Snippet::source(text).path(name).annotation(place);
        let report = Level::ERROR.no_name().primary_title(&self.message);
        RulesError(Renderer::plain().render(&[report.element(snippet)]))
    }
}
