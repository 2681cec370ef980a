//! Decides whether the goods cross a customs border.

mod find;

use std::borrow::Cow;
use std::sync::Arc;

use compact_str::format_compact;
use waybill_blackboard::{
    Adds, Claim, Contributor, Each, Known, NoSettings, Setup, SetupError, Stop, register,
};
use waybill_places::Places;
use waybill_schemas::spelling::quoted;
use waybill_schemas::{self as wire, Contents, Date, Text};

use self::find::Found;
use crate::atlas::{ATLAS, Crossing, Needs, Territory};
use crate::contracts::is_run_by;
use crate::facts::{self, Address, Border, Consignment, End, Issue, Packing, ShipDate};
use crate::papers::goods_among_documents;
use crate::shared_places;

const TERRITORIES_AS_OF: &str = "2027-01-04";
const CERTAIN: u8 = 95;
const ASSUMED: u8 = 70;

pub struct DecideBorder(Arc<Places>);

/// What one crossing asks of one consignment.
#[derive(Clone, Copy)]
struct Answer<'a> {
    regime: &'a str,
    declaration: Option<bool>,
    item_data: bool,
    /// The field whose absence left the answer assumed or unknown, and what it would tell.
    lacks: Option<(&'static str, &'static str)>,
    only_carrier: Option<&'a str>,
}

impl<'a> Answer<'a> {
    fn new(regime: &'a str, declaration: Option<bool>) -> Self {
        Self {
            regime,
            declaration,
            item_data: declaration != Some(false),
            lacks: None,
            only_carrier: None,
        }
    }

    fn asks(&self) -> (Option<bool>, bool) {
        (self.declaration, self.item_data)
    }
}

impl Contributor for DecideBorder {
    const NAME: &str = "decide_border";
    const ABOUT: &str = "Finds the customs territory at each end, and whether goods need a declaration between them.";
    type Settings = NoSettings;
    type Reads<'a> = (
        Known<'a, Consignment>,
        Known<'a, ShipDate>,
        Option<Each<'a, Address>>,
        Option<Known<'a, Packing>>,
    );
    type Writes = (Claim<Border>, Adds<Issue>);

    fn new(_: NoSettings, setup: &mut Setup) -> Result<Option<Self>, SetupError> {
        setup
            .data_versions
            .insert("territories".into(), TERRITORIES_AS_OF.into());
        Ok(Some(Self(shared_places(setup)?)))
    }

    fn contribute(
        &self,
        (consignment, day, addresses, packing): Self::Reads<'_>,
    ) -> Result<Self::Writes, Stop> {
        let address = |end| address(end, &consignment, addresses.as_ref());
        let origin = address(End::From)?;
        let destination = address(End::To)?;
        let from = find::territory(&origin, &consignment.from.country, &self.0);
        let to = find::territory(&destination, &consignment.to.country, &self.0);
        let parcels = facts::parcels(consignment.value, packing);
        let answer = answer(from.territory, to.territory, &consignment, &parcels, *day);
        let mut issues = issues(&answer, &consignment);
        let doubt = doubt(&from, &to, &consignment, &parcels, *day, &answer);
        issues.extend(doubt.map(|end| {
            let path = Text::const_new(["to.postcode", "from.postcode"][end as usize]);
            let message = Text::const_new(
                "the address leaves its customs territory open, so the likeliest is assumed",
            );
            wire::Issue::review("border_assumed", path, message).unless_a_quote(&consignment)
        }));
        let assumed = doubt.is_some() || answer.lacks.is_some() && answer.declaration.is_some();
        let border = wire::Border {
            declaration_required: answer.declaration,
            item_data_required: answer.item_data,
            regime: answer.regime.into(),
            from_territory: from.territory.name.into(),
            to_territory: to.territory.name.into(),
            assumed,
        };
        let confidence = if assumed || answer.declaration.is_none() {
            ASSUMED
        } else {
            CERTAIN
        };
        Ok((Claim::new(border, confidence), Adds::any(issues)))
    }
}

fn answer(
    from: Territory,
    to: Territory,
    consignment: &wire::Consignment,
    parcels: &[wire::Parcel],
    day: Date,
) -> Answer<'static> {
    if from.name == to.name {
        return Answer::new("domestic", Some(false));
    }
    let answer = match ATLAS.crossing(from, to, day) {
        Some(crossing) => across(crossing, consignment, parcels),
        None => Answer::new("international", Some(true)),
    };
    match answer.item_data
        && consignment.contents == Contents::Documents
        && goods_among_documents(consignment).is_none()
    {
        true => Answer {
            only_carrier: answer.only_carrier,
            ..Answer::new("correspondence", Some(false))
        },
        false => answer,
    }
}

/// An end whose address leaves open a territory for which the answer is another.
fn doubt(
    from: &Found,
    to: &Found,
    consignment: &wire::Consignment,
    parcels: &[wire::Parcel],
    day: Date,
    likeliest: &Answer,
) -> Option<End> {
    let differs = |from, to| answer(from, to, consignment, parcels, day).asks() != likeliest.asks();
    if to
        .others
        .iter()
        .any(|other| differs(from.territory, *other))
    {
        return Some(End::To);
    }
    from.others
        .iter()
        .any(|other| differs(*other, to.territory))
        .then_some(End::From)
}

/// The normalised address where there is one, and otherwise the sender's own words.
fn address<'a>(
    end: End,
    consignment: &wire::Consignment,
    addresses: Option<&Each<'a, Address>>,
) -> Result<Cow<'a, wire::Address>, Stop> {
    if let Some(address) = addresses.and_then(|addresses| addresses.get(end)) {
        return Ok(Cow::Borrowed(address.value));
    }
    let party = end.party(consignment);
    let country = waybill_places::country(&party.country).ok_or_else(|| {
        let typed = quoted(&party.country);
        Stop::Invalid(format!(
            "{}.country: {typed} is not a country",
            end.as_str()
        ))
    })?;
    Ok(Cow::Owned(wire::Address {
        lines: party.lines.clone(),
        city: party.city.clone(),
        region: party.region.clone(),
        postcode: party.postcode.clone(),
        country: country.as_str().into(),
        ..wire::Address::default()
    }))
}

fn across<'a>(
    crossing: &'a Crossing,
    consignment: &wire::Consignment,
    parcels: &[wire::Parcel],
) -> Answer<'a> {
    let answer = |declaration| Answer {
        only_carrier: crossing.only_carrier.as_deref(),
        ..Answer::new(&crossing.regime, declaration)
    };
    if let Some(easement) = &crossing.easement {
        let finding = easement.find(consignment, parcels);
        let is_eased = finding.declaration == Some(false);
        return Answer {
            regime: if is_eased {
                &easement.regime
            } else {
                &crossing.regime
            },
            item_data: true,
            lacks: finding.lacks,
            ..answer(finding.declaration)
        };
    }
    match crossing.declaration {
        Needs::Yes => answer(Some(true)),
        Needs::No => answer(Some(false)),
        Needs::ByCarrier => {
            let says = |service: &Text| {
                crossing
                    .carriers
                    .iter()
                    .find(|(carrier, _)| is_run_by(service, carrier))
                    .map(|(_, needs)| *needs)
            };
            let agreed = consignment
                .services
                .iter()
                .map(says)
                .reduce(|one, other| one.filter(|_| one == other))
                .flatten();
            Answer {
                lacks: agreed.is_none().then_some(("services", "the carrier")),
                ..answer(agreed)
            }
        }
    }
}

fn issues(answer: &Answer, consignment: &wire::Consignment) -> Vec<wire::Issue> {
    let mut issues = Vec::new();
    issues.extend(answer.lacks.map(|(path, what)| match answer.declaration {
        Some(_) => wire::Issue::note(
            "border_assumed",
            path,
            format_compact!("the answer depends on {what}; it is assumed that they are not"),
        ),
        None => wire::Issue::partial(
            "border_undecided",
            path,
            format_compact!("whether a declaration is needed depends on {what}"),
        ),
    }));
    if let Some(item) = goods_among_documents(consignment).filter(|_| answer.item_data) {
        let message = Text::const_new(
            "the contents are documents, but this line looks like goods, which must be declared",
        );
        issues.push(wire::Issue::review(
            "documents_with_goods",
            format_compact!("items[{item}]"),
            message,
        ));
    }
    if let Some(carrier) = answer.only_carrier {
        let is_barred = |service: &Text| {
            !is_run_by(service, carrier) && !service.eq_ignore_ascii_case("standard")
        };
        let issue = match consignment.services.iter().all(is_barred) {
            true => wire::Issue::review,
            false => wire::Issue::note,
        };
        let barred = consignment
            .services
            .iter()
            .enumerate()
            .filter(|(_, service)| is_barred(service));
        issues.extend(barred.map(|(n, _)| {
            issue(
                "carrier_not_allowed",
                format_compact!("services[{n}]"),
                format_compact!("only {carrier} serves this route"),
            )
        }));
    }
    issues
}

register!(DecideBorder);
