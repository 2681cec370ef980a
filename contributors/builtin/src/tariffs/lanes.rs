//! Where a service collects and delivers.

use foldhash::HashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use waybill_schemas::{Border, Text};

use crate::atlas::ATLAS;

/// Places are countries, territories such as `northern_ireland`, and areas such as `eu`.
#[derive(Debug, Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LaneTerms {
    /// Where it collects. By default, everywhere but at forces' addresses.
    pub from: Vec<String>,
    /// Where, among those, it does not.
    pub not_from: Vec<String>,
    /// Where it delivers. By default, everywhere but to forces' addresses.
    pub to: Vec<String>,
    /// Where, among those, it does not.
    pub not_to: Vec<String>,
}

#[derive(Debug)]
pub struct Lane {
    from: Territories,
    to: Territories,
}

#[derive(Debug)]
struct Territories {
    /// `None` stands for all.
    within: Option<HashSet<Text>>,
    except: HashSet<Text>,
}

impl Lane {
    pub fn new(terms: &LaneTerms) -> Result<Self, String> {
        Ok(Self {
            from: Territories::new(&terms.from, &terms.not_from)?,
            to: Territories::new(&terms.to, &terms.not_to)?,
        })
    }

    pub fn serves(&self, border: &Border) -> bool {
        self.from.contains(&border.from_territory) && self.to.contains(&border.to_territory)
    }
}

impl Territories {
    fn new(within: &[String], except: &[String]) -> Result<Self, String> {
        let mut except = expanded(except)?;
        if within.is_empty() {
            except.extend(ATLAS.forces().cloned());
        }
        Ok(Self {
            within: Some(expanded(within)?).filter(|within| !within.is_empty()),
            except,
        })
    }

    fn contains(&self, territory: &str) -> bool {
        let is_within = |within: &HashSet<Text>| within.contains(territory);
        self.within.as_ref().is_none_or(is_within) && !self.except.contains(territory)
    }
}

fn expanded(places: &[String]) -> Result<HashSet<Text>, String> {
    let mut territories = HashSet::default();
    for place in places {
        territories.extend(ATLAS.territories_in(place)?);
    }
    Ok(territories)
}
