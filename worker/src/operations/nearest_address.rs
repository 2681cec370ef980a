//! Turns the nearest listed street or house number into corrections that a reviewer can accept.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use waybill_schemas::{Address, Door, Party, Text};
use waybill_shared_facts::review::Correction;

#[derive(Serialize, JsonSchema)]
pub struct Suggestion {
    /// The line as it would read.
    pub line: Text,
    pub corrections: Vec<Correction>,
}

pub fn suggest(sent: &Party, event: &Value) -> Option<Suggestion> {
    let door = Door::deserialize(&event["door"]).ok()?;
    let mut address = Address::deserialize(&event["address"]).ok()?;
    let street = address.street.as_deref()?;
    let line = address
        .lines
        .iter_mut()
        .find(|line| line.contains(street))?;
    *line = respelt(line, street, address.house_number.as_deref(), &door)?;
    let line = line.clone();

    // The settled lines leave out any town or postcode that was typed among them, so those are given too.
    let mut fields = Vec::new();
    for place in 0..address.lines.len().max(sent.lines.len()) {
        let settled = address.lines.get(place).cloned().unwrap_or_default();
        if sent.lines.get(place) != Some(&settled) {
            fields.push((format!("lines[{place}]"), settled));
        }
    }
    for (name, given, settled) in [
        ("city", &sent.city, address.city),
        ("region", &sent.region, address.region),
        ("postcode", &sent.postcode, address.postcode),
    ] {
        if let (None, Some(settled)) = (given, settled) {
            fields.push((name.into(), settled));
        }
    }
    let correction = |(name, value)| Correction {
        path: format!("to.{name}").into(),
        value,
    };
    Some(Suggestion {
        line,
        corrections: fields.into_iter().map(correction).collect(),
    })
}

fn respelt(line: &str, street: &str, number: Option<&str>, door: &Door) -> Option<Text> {
    let (before, after) = line.split_once(street)?;
    if let Some(nearest) = &door.nearest_street {
        return Some([before, nearest, after].into_iter().collect());
    }
    let nearest = door.nearest_number.as_deref()?;
    let number = number?;
    // The number that is next to the street, and not a flat's.
    let parts = match (before.rsplit_once(number), after.split_once(number)) {
        (Some((start, gap)), _) => [start, nearest, gap, street, after],
        (None, Some((gap, end))) => [before, street, gap, nearest, end],
        (None, None) => return None,
    };
    Some(parts.into_iter().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_street_or_its_number_is_replaced() {
        let street = Door {
            nearest_street: Some("Cedar Street".into()),
            ..Door::default()
        };
        let number = Door {
            nearest_number: Some("8".into()),
            ..Door::default()
        };
        for (line, name, door, wanted) in [
            (
                "4 Ceder St Apt 4",
                "Ceder St",
                &street,
                "4 Cedar Street Apt 4",
            ),
            ("Flat 4, 4 4th St", "4th St", &number, "Flat 4, 8 4th St"),
            ("Torstraße 4", "Torstraße", &number, "Torstraße 8"),
        ] {
            assert_eq!(respelt(line, name, Some("4"), door).unwrap(), wanted);
        }
        let listed = Door::default();
        assert_eq!(respelt("4 Ivy St", "Ivy St", Some("4"), &listed), None);
    }
}
