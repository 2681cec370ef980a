//! Locates both ends from the data pack, with no network.

use std::sync::Arc;

use compact_str::format_compact;
use waybill_blackboard::{
    Adds, Claim, Contributor, Each, NoSettings, Setup, SetupError, Stop, register,
};
use waybill_places::{Doubt, Located, Places};
use waybill_schemas::{self as wire, AddressKind, Precision, Text};

use crate::facts::{Address, AddressDoubt, End, Issue, Location};
use crate::shared_places;

pub struct GeocodeAddress {
    places: Arc<Places>,
}

impl Contributor for GeocodeAddress {
    const NAME: &str = "geocode_address";
    const ABOUT: &str = "Locates each end by its postcode and town, and says whether it is rural.";
    type Settings = NoSettings;
    type Reads<'a> = Each<'a, Address>;
    type Writes = (
        [Option<Claim<Location>>; 2],
        Adds<AddressDoubt>,
        Adds<Issue>,
    );

    fn new(_: NoSettings, setup: &mut Setup) -> Result<Option<Self>, SetupError> {
        Ok(Some(Self {
            places: shared_places(setup)?,
        }))
    }

    fn contribute(&self, addresses: Self::Reads<'_>) -> Result<Self::Writes, Stop> {
        let mut doubts = Vec::new();
        let mut issues = Vec::new();
        let claims = End::BOTH.map(|end| {
            let address = addresses.get(end)?;
            let Located { location, doubt } = match end {
                End::To => self.places.locate(&address),
                End::From => self.places.locate_recurring(&address),
            };
            if let Some(issue) = doubt.map(|doubt| doubt_issue(end, doubt)) {
                doubts.extend((end == End::To).then(|| issue.code.clone()));
                issues.push(issue);
            }
            if location.is_none() && end == End::To {
                issues.push(unlocated(&address));
            }
            let confidence = confidence(location.as_ref()?.precision, doubt);
            Some(Claim::at(end, location?, confidence))
        });
        Ok((claims, Adds::any(doubts), Adds::any(issues)))
    }
}

/// Never above 85, so that a geocoder that finds the house can outbid it.
fn confidence(precision: Precision, doubt: Option<Doubt>) -> u8 {
    let sure = match precision {
        Precision::Address | Precision::Postcode => 80,
        Precision::District => 65,
        Precision::City => 60,
    };
    if doubt.is_some() { sure - 25 } else { sure }
}

fn doubt_issue(end: End, doubt: Doubt) -> wire::Issue {
    let (code, field, message) = match doubt {
        Doubt::PostcodeUnknown => (
            "postcode_unknown",
            "postcode",
            "the postcode is not in our data: it is wrong, or newer than the data",
        ),
        Doubt::PostcodeAgainstTown => (
            "postcode_town_mismatch",
            "postcode",
            "the postcode lies far from the town; check both",
        ),
        Doubt::PostcodeAgainstRegion => (
            "postcode_region_mismatch",
            "region",
            "the postcode lies in another region; check both",
        ),
        Doubt::TownAmbiguous => (
            "town_ambiguous",
            "city",
            "several towns have this name; give a postcode or a region",
        ),
    };
    let misdirected = end == End::To && doubt == Doubt::PostcodeAgainstTown;
    let issue = if misdirected {
        wire::Issue::review
    } else {
        wire::Issue::note
    };
    issue(
        code,
        format_compact!("{}.{field}", end.as_str()),
        Text::const_new(message),
    )
}

fn unlocated(address: &wire::Address) -> wire::Issue {
    match address.kind {
        AddressKind::Military => wire::Issue::note(
            "location_unknown",
            "to",
            Text::const_new("a military address does not say where it is"),
        ),
        _ => wire::Issue::partial(
            "location_unknown",
            "to",
            Text::const_new("neither the postcode nor the town could be located"),
        ),
    }
}

register!(GeocodeAddress);
