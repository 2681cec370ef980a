//! Puts both ends' addresses into their postal form, and fits the destination to its carriers' labels.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::Arc;

use compact_str::format_compact;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use waybill_blackboard::{Adds, Claim, Contributor, Known, Setup, SetupError, Stop, register};
use waybill_places::label::LabelLimits;
use waybill_places::{Normalised, Places, PostcodeFault};
use waybill_schemas::{self as wire, AddressKind, Text};

use crate::facts::{Address, AddressDoubt, Consignment, End, Issue};
use crate::shared_places;

/// Leaves room for a service that checks addresses against the post's own file.
const CONFIDENCE: u8 = 80;

#[derive(Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// What your own carriers' labels hold, by the name that their services start with.
    labels: BTreeMap<String, Room>,
}

#[derive(Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Room {
    /// How many street lines.
    lines: NonZeroUsize,
    /// How many characters in each.
    characters: NonZeroUsize,
}

pub struct NormaliseAddress {
    places: Arc<Places>,
    own_labels: Vec<LabelLimits>,
}

impl Contributor for NormaliseAddress {
    const NAME: &str = "normalise_address";
    const ABOUT: &str = "Writes each end's address as its post does, and records every change.";
    type Settings = Settings;
    type Reads<'a> = Known<'a, Consignment>;
    type Writes = ([Claim<Address>; 2], Adds<AddressDoubt>, Adds<Issue>);

    fn new(settings: Settings, setup: &mut Setup) -> Result<Option<Self>, SetupError> {
        let limits = |(carrier, room): (String, Room)| LabelLimits {
            carrier: carrier.into(),
            lines: room.lines.get(),
            characters: room.characters.get(),
        };
        // In reverse, so that `dhl_parcel` is tried before `dhl`.
        let own_labels = settings.labels.into_iter().rev().map(limits).collect();
        Ok(Some(Self {
            places: shared_places(setup)?,
            own_labels,
        }))
    }

    fn contribute(&self, consignment: Self::Reads<'_>) -> Result<Self::Writes, Stop> {
        let normalise = |end: End| {
            let invalid = |error| Stop::Invalid(format!("{}.country: {error}", end.as_str()));
            let normalised = match end {
                End::To => self.places.normalise(&consignment.to),
                End::From => self.places.normalise_recurring(&consignment.from),
            };
            normalised.map_err(invalid)
        };
        let mut to = normalise(End::To)?;
        let from = normalise(End::From)?;
        let mut issues: Vec<_> = [
            street_issue(&to.address),
            postcode_issue(End::To, &to),
            postcode_issue(End::From, &from),
        ]
        .into_iter()
        .flatten()
        .collect();
        self.add_labels(&mut to.address, &consignment.services, &mut issues);
        let invalid = to.postcode_fault == Some(PostcodeFault::Invalid);
        let doubts = invalid
            .then_some(Text::const_new("postcode_invalid"))
            .into_iter()
            .collect();
        let claims = [
            Claim::at(End::To, to.address, CONFIDENCE),
            Claim::at(End::From, from.address, CONFIDENCE),
        ];
        Ok((claims, Adds::any(doubts), Adds::any(issues)))
    }
}

impl NormaliseAddress {
    fn add_labels(
        &self,
        address: &mut wire::Address,
        services: &[Text],
        issues: &mut Vec<wire::Issue>,
    ) {
        let services = services
            .iter()
            .map(Text::as_str)
            .chain(services.is_empty().then_some(""));
        for limits in services.map(|service| LabelLimits::of_service(service, &self.own_labels)) {
            if address.lines.is_empty()
                || address
                    .labels
                    .iter()
                    .any(|label| label.carrier == limits.carrier)
            {
                continue;
            }
            let label = limits.label(address);
            if !label.fits {
                let LabelLimits {
                    carrier,
                    lines,
                    characters,
                } = limits;
                let message = format_compact!(
                    "the street lines do not fit the {carrier} label's {lines} lines of {characters} characters; shorten them"
                );
                let issue = if limits.is_generic() {
                    wire::Issue::note
                } else {
                    wire::Issue::review
                };
                issues.push(issue("label_too_long", "to.lines", message));
            }
            address.labels.push(label);
        }
    }
}

/// Lines that turn out to hold no street: a house's name, filler, or only the town and postcode.
fn street_issue(address: &wire::Address) -> Option<wire::Issue> {
    if !address.lines.is_empty() {
        let is_door = matches!(address.kind, AddressKind::Street | AddressKind::Unknown);
        // Many houses have only a name, and their parcels arrive.
        let message =
            Text::const_new("no street was recognised in the lines, so they are kept as typed");
        return (is_door && address.street.is_none())
            .then(|| wire::Issue::note("street_unread", "to.lines", message));
    }
    let change = address
        .changes
        .iter()
        .find(|change| change.field == "lines")?;
    let issue = match change.reason {
        wire::ChangeReason::Dropped => wire::Issue::review,
        _ => wire::Issue::partial,
    };
    let message = Text::const_new("the lines name no street");
    Some(issue("street_missing", "to.lines", message))
}

/// A quote request has no street lines and may well have part of a postcode, or none.
fn postcode_issue(end: End, normalised: &Normalised) -> Option<wire::Issue> {
    let fault = normalised.postcode_fault?;
    let address = &normalised.address;
    let country = &address.country;
    let shipping = !address.lines.is_empty();
    let (code, message) = match fault {
        PostcodeFault::Invalid => (
            "postcode_invalid",
            format_compact!("no postcode in {country} looks like this"),
        ),
        PostcodeFault::Incomplete if shipping => (
            "postcode_incomplete",
            format_compact!("this is only the start of a postcode in {country}"),
        ),
        PostcodeFault::Missing if shipping => (
            "postcode_missing",
            format_compact!("addresses in {country} need a postcode"),
        ),
        _ => return None,
    };
    let issue = match (end, shipping) {
        (End::To, true) => wire::Issue::review,
        (End::To, false) | (End::From, true) => wire::Issue::partial,
        (End::From, false) => wire::Issue::note,
    };
    Some(issue(
        code,
        format_compact!("{}.postcode", end.as_str()),
        message,
    ))
}

register!(NormaliseAddress);
