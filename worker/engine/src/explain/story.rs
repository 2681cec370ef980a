//! The story of one event or dead letter, laid out for a terminal.

use std::collections::{BTreeSet, HashMap};
use std::fmt::{self, Formatter};

use serde_json::Value;
use waybill_blackboard::Wiring;

use super::summary::{decision_lines, list, plain, summary};
use super::trail::{Step, steps};

/// Takes an event, or a dead letter as `enrich` prints it. Users' text comes out escaped.
pub struct Story<'a> {
    outcome: &'a Value,
    /// The event itself, or the dead letter's board.
    board: &'a Value,
    steps: Vec<Step>,
    /// By contributor, the facts that it reads.
    reads: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Story<'a> {
    /// The wiring says who reads what. Without it, the chain behind the signature is left out.
    pub fn of(outcome: &'a Value, wiring: Option<&'a Wiring>) -> Self {
        let board = outcome.get("board").unwrap_or(outcome);
        let contributors = wiring.into_iter().flat_map(Wiring::contributors);
        let reads = contributors
            .map(|one| {
                (
                    &*one.name,
                    one.reads.iter().map(|read| read.fact.name()).collect(),
                )
            })
            .collect();
        Self {
            outcome,
            board,
            steps: steps(board, wiring),
            reads,
        }
    }

    /// The answer, without the passes.
    pub fn in_brief(&self) -> impl fmt::Display {
        fmt::from_fn(|f| self.headline(f).and_then(|()| self.findings(f)))
    }

    fn headline(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let outcome = self.outcome;
        let id = plain(&outcome["id"]);
        let status = plain(&outcome["status"]);
        let meaning = match &*status {
            "complete" => "Nothing that we know of stands in its way.",
            "partial" => "Something could not be worked out.",
            "needs_review" => "It must not leave until a person acts.",
            "dead_letter" => {
                let line = outcome["line"].as_u64();
                let line = line.map_or_else(String::new, |line| format!(", line {line}"));
                let reason = plain(&outcome["reason"]);
                let message = plain(&outcome["message"]);
                return writeln!(f, "{id}: dead letter ({reason}{line})\n  {message}");
            }
            _ => "",
        };
        writeln!(f, "{id}: {status}. {meaning}")
    }

    fn settling(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Some(passes) = self.outcome["passes"].as_u64() else {
            return Ok(());
        };
        let noun = if passes == 1 { "pass" } else { "passes" };
        match self.outcome["settled"].as_bool() {
            Some(false) => writeln!(f, "\nNot settled after {passes} {noun}"),
            _ => writeln!(f, "\nSettled in {passes} {noun}"),
        }
    }

    fn passes(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let width = |text: fn(&Step) -> &str| {
            self.steps
                .iter()
                .map(|step| text(step).chars().count())
                .max()
                .unwrap_or(0)
                .min(40)
        };
        let who = width(|step| &step.contributor);
        let what = width(|step| &step.name);
        if let Some(omitted) = self.board["omitted"]["trail"].as_u64() {
            writeln!(
                f,
                "\n({omitted} earlier contributions did not fit in the dead letter)"
            )?;
        }
        for pass in self.steps.chunk_by(|one, next| one.pass == next.pass) {
            writeln!(f, "\nPass {}", pass[0].pass)?;
            for Step {
                contributor,
                name,
                confidence,
                outcome,
                value,
                against,
                ..
            } in pass
            {
                let against = against.as_ref().map(|against| format!("({against})"));
                let detail = [value.as_deref(), against.as_deref()]
                    .into_iter()
                    .flatten()
                    .collect::<Vec<_>>()
                    .join(" ");
                writeln!(
                    f,
                    "{}",
                    format!(
                        "  {contributor:who$}  {name:what$}  {outcome:9} {confidence:3}  {detail}"
                    )
                    .trim_end()
                )?;
            }
        }
        match self.board["passes"].as_u64() {
            Some(last) if self.steps.last().is_none_or(|step| step.pass < last) => {
                writeln!(f, "\nPass {last}\n  nothing changed")
            }
            _ => Ok(()),
        }
    }

    /// The standing claims to `fact`, and below each the facts that its contributor read.
    fn chain(
        &self,
        f: &mut Formatter<'_>,
        fact: &str,
        depth: usize,
        told: &mut BTreeSet<&'a str>,
    ) -> fmt::Result {
        let claims: Vec<_> = self
            .steps
            .iter()
            .filter(|step| step.stands && step.fact == fact)
            .collect();
        for Step {
            name,
            value,
            contributor,
            confidence,
            ..
        } in &claims
        {
            let value = value
                .as_ref()
                .map(|value| format!(" = {value}"))
                .unwrap_or_default();
            writeln!(
                f,
                "{:indent$}{name}{value}  [{contributor}, {confidence}]",
                "",
                indent = 2 * depth
            )?;
        }
        let read = claims
            .iter()
            .filter_map(|step| self.reads.get(&*step.contributor))
            .flatten();
        let causes: Vec<_> = read.filter(|cause| told.insert(cause)).collect();
        causes
            .into_iter()
            .try_for_each(|cause| self.chain(f, cause, depth + 1, told))
    }

    fn findings(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let outcome = self.outcome;
        let at = |path: &Value| {
            if path.is_null() {
                String::new()
            } else {
                format!(" at {}", plain(path))
            }
        };
        section(f, "Issues", list(&outcome["issues"]), |issue| {
            format!(
                "{}{}: {}",
                plain(&issue["code"]),
                at(&issue["path"]),
                plain(&issue["message"])
            )
        })?;
        section(f, "Decisions", &decision_lines(outcome), String::clone)?;
        section(
            f,
            "Fraud signals",
            list(&outcome["fraud"]["signals"]),
            |signal| format!("{}: {}", plain(&signal["code"]), plain(&signal["evidence"])),
        )?;
        section(f, "Effects", list(&outcome["effects"]), |effect| {
            format!(
                "{} {}: {}",
                plain(&effect["action"]),
                plain(&effect["target"]),
                summary("", &effect["body"])
            )
        })?;
        let cliffs: Vec<_> = list(&outcome["weights"])
            .iter()
            .filter(|weight| weight["cliff"].is_object())
            .collect();
        section(f, "Nearest price cliffs", &cliffs, |weight| {
            let [path, less, unit, saves] =
                ["path", "reduce_by", "unit", "saves"].map(|name| plain(&weight["cliff"][name]));
            let gain = match &weight["cliff"]["format"] {
                Value::Null => format!("saves {saves} {}", plain(&weight["unit"])),
                format => format!("makes it a {}", plain(format)),
            };
            format!(
                "{}: {path} {less} {unit} less {gain}",
                plain(&weight["service"])
            )
        })
    }
}

fn section<T>(
    f: &mut Formatter<'_>,
    title: &str,
    entries: &[T],
    say: impl Fn(&T) -> String,
) -> fmt::Result {
    if !entries.is_empty() {
        writeln!(f, "\n{title}")?;
    }
    entries
        .iter()
        .try_for_each(|entry| writeln!(f, "  {}", say(entry)))
}

impl fmt::Display for Story<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.headline(f)?;
        self.findings(f)?;
        if self.outcome["signature"].is_object() && !self.reads.is_empty() {
            writeln!(f, "\nWhy this signature")?;
            self.chain(f, "signature", 1, &mut BTreeSet::from(["signature"]))?;
        }
        self.settling(f)?;
        self.passes(f)
    }
}
