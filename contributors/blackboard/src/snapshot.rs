//! The whole board as JSON, to attach to a dead letter.

use serde_json::{Map, Value, json};

use crate::Board;
use crate::memory::GIVEN;

impl Board {
    /// `facts` by name (`name[key]` where keyed), `trail`, `passes`, `revision` and `changing`.
    /// What the board was given is left out: whoever reads this has the input.
    pub fn snapshot(&self) -> Value {
        let mut facts = Map::new();
        let standing = self
            .memory
            .claims
            .iter()
            .enumerate()
            .filter(|(id, claim)| claim.contributor != GIVEN && self.memory.stands(*id));
        for (_, claim) in standing {
            let spec = self.wiring.fact(claim.fact);
            let name = (spec.label)(claim.key).map_or_else(
                || spec.name.to_string(),
                |key| format!("{}[{key}]", spec.name),
            );
            let value = to_json(self.memory.value_of(claim));
            let contributor = self.memory.layout.name(claim.contributor);
            match (facts.get_mut(&name), value) {
                (Some(set), Value::Array(more)) => {
                    set["contributor"] = format!(
                        "{}, {contributor}",
                        set["contributor"].as_str().unwrap_or_default()
                    )
                    .into();
                    if let Some(members) = set["value"].as_array_mut() {
                        members.extend(more);
                    }
                }
                (_, value) => {
                    facts.insert(name, json!({"value": value, "confidence": claim.confidence, "contributor": contributor}));
                }
            }
        }
        let trail: Vec<_> = self.trail().map(to_json).collect();
        json!({"facts": facts, "trail": trail, "passes": self.memory.pass, "revision": self.memory.revision, "changing": self.changing()})
    }
}

fn to_json(value: impl serde::Serialize) -> Value {
    serde_json::to_value(value).unwrap_or_else(|error| format!("cannot be shown: {error}").into())
}
