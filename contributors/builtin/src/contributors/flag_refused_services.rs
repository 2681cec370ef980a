//! Raises the issues of the weight that stands for each service, whoever claimed it.

use compact_str::format_compact;
use waybill_blackboard::{
    Adds, Contributor, Each, Known, NoSettings, Setup, SetupError, Stop, register,
};
use waybill_schemas::{self as wire, Text};

use crate::facts::{ChargeableWeight, Consignment, Issue};

const NONE_LEFT: Text =
    Text::const_new("no service that was asked for takes it: choose another, or repack it");

pub struct FlagRefusedServices;

impl Contributor for FlagRefusedServices {
    const NAME: &str = "flag_refused_services";
    const ABOUT: &str =
        "Notes each service that does not take the parcel, and holds it if none does.";
    type Settings = NoSettings;
    type Reads<'a> = (Known<'a, Consignment>, Each<'a, ChargeableWeight>);
    type Writes = Adds<Issue>;

    fn new(_: NoSettings, _: &mut Setup) -> Result<Option<Self>, SetupError> {
        Ok(Some(Self))
    }

    fn contribute(&self, (consignment, weights): Self::Reads<'_>) -> Result<Self::Writes, Stop> {
        let refused = weights
            .iter()
            .filter(|(_, weight)| weight.eligible == Some(false));
        let mut issues: Vec<_> = refused
            .map(|(place, weight)| refusal(place, &weight, &consignment))
            .collect();
        if issues.len() == weights.iter().count() {
            issues.push(wire::Issue::review(
                "no_service_eligible",
                "services",
                NONE_LEFT,
            ));
        }
        Ok(Adds::any(issues))
    }
}

fn refusal(
    place: usize,
    weight: &wire::ChargeableWeight,
    consignment: &wire::Consignment,
) -> wire::Issue {
    let path = match consignment.services.is_empty() {
        true => Text::const_new("services"),
        false => format_compact!("services[{place}]"),
    };
    let mut message = format_compact!("{} does not take it", weight.service);
    if !weight.flags.is_empty() {
        message.push_str(": ");
        message.push_str(&weight.flags.join(", "));
    }
    wire::Issue::note("service_not_eligible", path, message)
}

register!(FlagRefusedServices);
