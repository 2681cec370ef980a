//! Adds the zones of carriers' surcharge lists to each end's location, whoever found that.

use std::path::PathBuf;

use compact_str::format_compact;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use waybill_blackboard::{
    Adds, Claim, Contributor, Each, Known, Setup, SetupError, Stop, register,
};
use waybill_places::zones::{ListDefaults, SurchargeLists, Visit};
use waybill_schemas as wire;

use crate::contracts::ListedZones;
use crate::facts::{Address, End, Issue, Location, ShipDate};

#[derive(Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Carriers' lists of surcharged postcodes. None is built in.
    lists: Vec<List>,
}

#[derive(Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct List {
    /// A CSV file of codes, prefixes and ranges.
    file: PathBuf,
    /// For rows that name no carrier. By default, the file's name.
    carrier: Option<String>,
    /// For rows that name no zone. By default, `surcharge`.
    zone: Option<String>,
    /// For rows that name no country.
    country: Option<String>,
    /// The first day, for rows that give none.
    valid_from: Option<String>,
    /// The last day, for rows that give none.
    valid_until: Option<String>,
}

pub struct MarkSurchargeZones {
    lists: SurchargeLists,
}

impl Contributor for MarkSurchargeZones {
    const NAME: &str = "mark_surcharge_zones";
    const ABOUT: &str = "Says which of your carriers' surcharge zones each end lies in.";
    /// A location that is certain cannot be outbid, so this must win the tie.
    const PRIORITY: i32 = i32::MAX;
    type Settings = Settings;
    type Reads<'a> = (
        Each<'a, Address>,
        Known<'a, ShipDate>,
        Option<Each<'a, Location>>,
    );
    type Writes = ([Option<Claim<Location>>; 2], Adds<Issue>);

    fn new(settings: Settings, setup: &mut Setup) -> Result<Option<Self>, SetupError> {
        let mut lists = SurchargeLists::default();
        let wanted = !settings.lists.is_empty();
        for List {
            file,
            carrier,
            zone,
            country,
            valid_from,
            valid_until,
        } in settings.lists
        {
            let day =
                |day: Option<String>| day.as_deref().map(str::parse::<wire::Date>).transpose();
            let defaults = ListDefaults {
                carrier,
                zone,
                country,
                from: day(valid_from)?,
                until: day(valid_until)?,
            };
            lists.add_file(&setup.file(file), &defaults)?;
        }
        let names = lists.zone_names().map(waybill_prices::word);
        *setup.shared() = ListedZones(names.collect());
        Ok(wanted.then_some(Self { lists }))
    }

    fn contribute(
        &self,
        (addresses, day, locations): Self::Reads<'_>,
    ) -> Result<Self::Writes, Stop> {
        let mut issues = Vec::new();
        let claims = End::BOTH.map(|end| {
            let visit = if end == End::To {
                Visit::Delivery
            } else {
                Visit::Collection
            };
            let zones = Some(self.lists.zones(addresses.get(end)?.value, visit, *day))
                .filter(|zones| !zones.is_empty())?;
            let Some(found) = locations.as_ref().and_then(|locations| locations.get(end)) else {
                issues.extend(zones.iter().map(|zone| unlocated(end, zone)));
                return None;
            };
            // The same place with more said about it, so it just outbids whoever found it.
            Some(Claim::at(
                end,
                wire::Location { zones, ..*found },
                found.confidence.percent() + 1,
            ))
        });
        Ok((claims, Adds::any(issues)))
    }
}

/// With no location to show it in, a surcharge would otherwise go unseen.
fn unlocated(end: End, wire::Zone { carrier, zone }: &wire::Zone) -> wire::Issue {
    let message = format_compact!("it could not be located, but is in {carrier}'s zone {zone}");
    wire::Issue::partial(
        "surcharge_zone_unlocated",
        format_compact!("{}.postcode", end.as_str()),
        message,
    )
}

register!(MarkSurchargeZones);
