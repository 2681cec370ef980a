//! Contributors over whole numbers, written as closures.

use std::collections::BTreeMap;
use std::sync::Arc;

use waybill_blackboard::{
    Board, Declaration, FactRef, FactSpec, Read, Stop, Turn, Untyped, Wiring, WiringError,
};

/// A value and its confidence.
pub type Seen = (i64, u8);
type Script = dyn Fn(&[Option<Seen>]) -> Option<Seen> + Send + Sync;

#[derive(Clone)]
pub struct Scripted {
    pub name: String,
    pub priority: i32,
    /// A name that ends in `?` is optional.
    pub reads: Vec<String>,
    pub writes: String,
    /// Whether it puts a question to a provider before it claims anything.
    pub asks: bool,
    script: Arc<Script>,
}

pub fn scripted(
    name: &str,
    reads: &[&str],
    writes: &str,
    script: impl Fn(&[Option<Seen>]) -> Option<Seen> + Send + Sync + 'static,
) -> Scripted {
    let reads = reads.iter().map(ToString::to_string).collect();
    Scripted {
        name: name.into(),
        priority: 0,
        reads,
        writes: writes.into(),
        asks: false,
        script: Arc::new(script),
    }
}

pub fn constant(name: &str, writes: &str, claim: Seen) -> Scripted {
    scripted(name, &[], writes, move |_| Some(claim))
}

impl Scripted {
    pub fn facts_read(&self) -> impl Iterator<Item = &str> {
        self.reads.iter().map(|read| read.trim_end_matches('?'))
    }

    pub fn answer(&self, seen: &[Option<Seen>]) -> Option<Seen> {
        let has_required = self
            .reads
            .iter()
            .zip(seen)
            .all(|(read, seen)| read.ends_with('?') || seen.is_some());
        has_required.then(|| (self.script)(seen))?
    }
}

impl Untyped for Scripted {
    fn declare(&self) -> Declaration {
        let fact = |name: &str| FactRef::Spec(FactSpec::dynamic(name.trim_end_matches('?')));
        Declaration {
            name: self.name.clone(),
            priority: self.priority,
            reads: self
                .reads
                .iter()
                .map(|read| Read {
                    fact: fact(read),
                    required: !read.ends_with('?'),
                })
                .collect(),
            writes: vec![fact(&self.writes)],
            ..Declaration::default()
        }
    }

    fn take_turn(&self, turn: &mut Turn<'_>) -> Result<(), Stop> {
        if self.asks {
            turn.view()
                .replies()
                .to("ready?".into())?
                .as_ref()
                .expect("the test replies");
        }
        let seen: Vec<_> = turn
            .reads()
            .iter()
            .map(|&fact| seen(turn.view(), fact))
            .collect();
        let (value, confidence) = self.answer(&seen).ok_or(Stop::Decline)?;
        turn.claim(
            turn.writes()[0],
            0,
            confidence.into(),
            serde_json::Value::from(value),
        );
        Ok(())
    }
}

fn seen(view: waybill_blackboard::View<'_>, fact: waybill_blackboard::FactId) -> Option<Seen> {
    let (value, confidence) = view.standing(fact, 0).next()?;
    Some((
        value.downcast::<serde_json::Value>()?[0].as_i64()?,
        confidence.percent(),
    ))
}

pub fn board(contributors: &[Scripted]) -> Result<Board, WiringError> {
    contributors
        .iter()
        .cloned()
        .fold(Wiring::builder(), |builder, one| builder.with(one))
        .build()
        .map(Board::new)
}

pub fn facts(board: &Board) -> BTreeMap<String, Seen> {
    board
        .wiring()
        .facts()
        .filter_map(|(id, spec)| Some((spec.name.to_string(), seen(board.view(), id)?)))
        .collect()
}

/// A line for each contribution, with the value of any that was superseded.
pub fn trail(board: &Board) -> Vec<String> {
    let lines = board.trail().map(|entry| {
        let key = entry.key.map(|key| format!("[{key}]")).unwrap_or_default();
        let value = entry
            .value
            .map(|value| format!(" was {}", serde_json::to_string(&value).unwrap()))
            .unwrap_or_default();
        format!(
            "{} {} {}{key} {} {}{value}",
            entry.pass,
            entry.contributor,
            entry.fact,
            entry.confidence.percent(),
            entry.outcome.as_str()
        )
    });
    lines.collect()
}
