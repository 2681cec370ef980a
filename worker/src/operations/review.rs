//! One hold: looking at it, and trying a correction.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use waybill_memory::{Hold, Memory};
use waybill_schemas::spelling::quoted;
use waybill_schemas::{Consignment, Issue, PartyMatch, Status, Text, header};

use super::actor::{Actor, Role};
use super::changes::{Changes, FalseMatch};
use super::failure::{Failure, Result};
use super::hold_list::Listed;
use super::nearest_address::{self, Suggestion};
use super::products::{Code, Tariff};
use super::{consignments, trial};
use crate::engine::{Batch, Engine};

/// An open page renews this every ten seconds.
const VIEWING_LASTS: Duration = Duration::from_secs(25);

#[derive(Serialize, JsonSchema)]
pub struct Review {
    #[serde(flatten)]
    pub hold: Listed,
    /// What rules posted about it.
    pub posts: Vec<Value>,
    /// The consignment with what reviewers have corrected so far.
    pub corrected: Value,
    pub event: Value,
    /// Where the imported address points lack the recipient's street or number.
    pub nearest_address: Option<Suggestion>,
    /// A verdict on an earlier version was dropped, because this one came first.
    pub overtook_verdict: bool,
    pub has_worker: bool,
}

impl Review {
    /// The codes that were suggested for an item, the likeliest first.
    pub fn candidates(&self, item: usize, tariff: &Tariff) -> Vec<Code> {
        let candidates = self.event["customs"]["items"][item]["candidates"].as_array();
        let codes = candidates.into_iter().flatten();
        let codes = codes.filter_map(|one| one["hs_code"].as_str());
        codes.map(|code| tariff.code(code)).collect()
    }

    /// Those of the name at `path` that nobody has cleared.
    pub fn matches(&self, path: &str) -> Vec<PartyMatch> {
        let mut matches = matches_in(&self.event);
        matches.retain(|found| found.path == path && !found.cleared);
        matches
    }

    /// `entry` is `LIST:ID`.
    pub fn false_match(&self, path: &str, entry: &str) -> Result<FalseMatch> {
        let mut matches = self.matches(path).into_iter();
        let found = matches.find(|found| entry.split_once(':') == Some((&found.list, &found.id)));
        found.as_ref().map(FalseMatch::of).ok_or_else(|| {
            let path = quoted(path);
            let entry = quoted(entry);
            Failure::Invalid(format!("this hold has no match of {path} with {entry}"))
        })
    }
}

/// The place of the item that an issue is about.
pub fn item_of(issue: &Issue) -> Option<usize> {
    let path = issue.path.as_deref()?.strip_prefix("items[")?;
    path.split(']').next()?.parse().ok()
}

pub fn matches_in(event: &Value) -> Vec<PartyMatch> {
    Vec::deserialize(&event["screening"]["matches"]).unwrap_or_default()
}

pub fn show(memory: &Memory, engine: &Engine, id: &str) -> Result<Review> {
    let hold = memory.hold(id)?;
    let corrected = Changes::default().applied(memory, &hold)?;
    let event = match consignments::last_event(memory, &hold.name())? {
        Some(event) => event,
        None => enrich(engine, &hold, &corrected)?,
    };
    let posts = hold.case.posts.iter();
    Ok(Review {
        hold: Listed::of(&hold, &memory.viewers()?),
        posts: posts
            .filter_map(|post| serde_json::from_str(post.get()).ok())
            .collect(),
        nearest_address: nearest_address::suggest(&corrected.to, &event),
        corrected: serde_json::to_value(corrected).unwrap_or_default(),
        event,
        overtook_verdict: hold.case.overtaken_verdict.is_some(),
        has_worker: memory.has_worker(&hold.envelope.group)?,
    })
}

/// Returns who has it open: the actor, unless another came first.
pub fn open(memory: &Memory, actor: &Actor, id: &str) -> Result<Text> {
    actor.require(Role::Reviewer)?;
    Ok(memory.view_hold(id, &actor.name, VIEWING_LASTS)?)
}

/// The event that these changes would lead to, short of a release. Nothing is kept.
pub fn preview(memory: &Memory, engine: &Engine, id: &str, changes: &Changes) -> Result<Value> {
    let hold = memory.hold(id)?;
    let mut event = enrich(engine, &hold, &changes.applied(memory, &hold)?)?;
    clear(&mut event, &changes.false_matches);
    Ok(event)
}

/// A board learns of a false match only from the store, so the preview is told afterwards.
fn clear(event: &mut Value, false_matches: &[FalseMatch]) {
    let mut matches = matches_in(event);
    if matches.is_empty() || false_matches.is_empty() {
        return;
    }
    for found in &mut matches {
        found.cleared |= false_matches.iter().any(|one| one.covers(found));
    }
    let is_matched = |path: &Option<Text>| {
        let mut standing = matches.iter().filter(|found| !found.cleared);
        standing.any(|found| Some(&found.path) == path.as_ref())
    };
    let mut issues = Vec::<Issue>::deserialize(&event["issues"]).unwrap_or_default();
    issues.retain(|issue| issue.code != "denied_party" || is_matched(&issue.path));
    let worst = issues.iter().map(|issue| issue.status).max();
    event["status"] = json!(worst.unwrap_or(Status::Complete));
    event["issues"] = json!(issues);
    event["screening"]["matches"] = json!(matches);
}

/// As a resubmission, which no mapping is applied to, and for the day on which it was sent.
fn enrich(engine: &Engine, hold: &Hold, consignment: &Consignment) -> Result<Value> {
    let version = &hold.envelope.version;
    let input = serde_json::to_vec(consignment).expect("a consignment is plain data");
    let source = serde_json::to_vec(&version.source).expect("a source is plain data");
    let mut batch = Batch::default();
    batch.is_retry = true;
    batch.push(1, version.time, None, Some(&input));
    batch.push_header(header::SUPERSEDES.as_bytes(), Some(&source));
    trial::only_outcome(engine, batch)
}
