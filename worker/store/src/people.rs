//! Who may sign in, who has, who has a hold open, and who did what.

use std::collections::HashMap;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use waybill_schemas::Text;

use crate::encoding::{from_json, millis};
use crate::{Act, Error, Event, Memory, Millis, Result, Transaction};

const VIEWERS: &str = "viewer/";

#[derive(Serialize, Deserialize)]
struct Viewer {
    name: Text,
    until: Millis,
}

impl Transaction<'_> {
    pub fn acted(&mut self, act: Act) {
        self.events.push(Event::Act(act));
    }

    /// A marker that holds JSON.
    pub fn note<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>> {
        let json = self.marker(name)?;
        json.map(|json| from_json(json.as_bytes())).transpose()
    }

    pub fn set_note(&mut self, name: &str, value: &impl Serialize) {
        let json = serde_json::to_string(value).expect("a note is plain data");
        self.set_marker(name, &json);
    }

    /// On the store's clock.
    pub fn time_in(&self, period: Duration) -> Millis {
        Millis(self.now.as_millisecond() + millis(period))
    }
}

impl Memory {
    /// Each note under `prefix`, with the rest of its name.
    pub fn notes<T: DeserializeOwned>(&self, prefix: &str) -> Result<Vec<(String, T)>> {
        let read = |(name, json): (String, String)| {
            Ok((name[prefix.len()..].into(), from_json(json.as_bytes())?))
        };
        self.markers(prefix)?.into_iter().map(read).collect()
    }

    /// Says that `name` has the hold open for `lease`, unless another has. Returns who has it.
    pub fn view_hold(&self, hold: &str, name: &str, lease: Duration) -> Result<Text> {
        let marker = format!("{VIEWERS}{hold}");
        self.transaction(|tx| {
            tx.open_hold(hold)?;
            let now = tx.time_in(Duration::ZERO);
            let earlier = tx.note::<Viewer>(&marker)?;
            if let Some(other) = earlier.filter(|one| one.until > now && one.name != name) {
                return Ok(other.name);
            }
            let viewer = Viewer {
                name: name.into(),
                until: tx.time_in(lease),
            };
            tx.set_note(&marker, &viewer);
            Ok(viewer.name)
        })
    }

    /// Who has each hold open, by the hold's id. It forgets those who have left.
    pub fn viewers(&self) -> Result<HashMap<String, Text>> {
        let now = Millis(self.store.now()?.as_millisecond());
        let viewers = self.notes::<Viewer>(VIEWERS)?.into_iter();
        let (present, gone): (Vec<_>, Vec<_>) = viewers.partition(|(_, one)| one.until > now);
        if !gone.is_empty() {
            self.transaction(|tx| {
                for (hold, _) in &gone {
                    tx.remove_marker(&format!("{VIEWERS}{hold}"));
                }
                Ok::<_, Error>(())
            })?;
        }
        let names = present.into_iter().map(|(hold, one)| (hold, one.name));
        Ok(names.collect())
    }
}
