//! Checks a decoded consignment against the contract and the limits.

use crate::{Consignment, Decimal, Item, Mass, Parcel, Party, Rejection, Size, Text, limits};

/// A path below the value that was checked, then the cause.
type Checked = Result<(), String>;

impl Consignment {
    /// The consignment, if it is valid, with blank optional text read as absent.
    pub fn validated(mut self) -> Result<Self, Rejection> {
        self.check().map_err(Rejection::invalid)?;
        Ok(self)
    }

    fn check(&mut self) -> Checked {
        required("id", &self.id)?;
        optional([
            ("account", &mut self.account),
            ("currency", &mut self.currency),
        ])?;
        texts("services", &mut self.services, limits::SERVICES)?;
        texts(
            "dangerous_goods",
            &mut self.dangerous_goods,
            limits::DANGEROUS_GOODS,
        )?;
        for (name, party) in [("from", &mut self.from), ("to", &mut self.to)] {
            required("country", &party.country)
                .and_then(|()| party.check())
                .map_err(|why| format!("{name}.{why}"))?;
        }
        self.billing
            .as_mut()
            .map_or(Ok(()), Party::check)
            .map_err(|why| format!("billing.{why}"))?;
        if self.parcels.is_empty() && self.items.is_empty() {
            return Err("parcels: at least one parcel or one item is needed".into());
        }
        optional_weight("goods_weight.value", &mut self.goods_weight)?;
        each("parcels", &mut self.parcels, limits::PARCELS, |parcel| {
            parcel.check()
        })?;
        each("items", &mut self.items, limits::ITEMS, Item::check)?;
        let Some(signals) = &mut self.signals else {
            return Ok(());
        };
        optional([
            ("signals.ip_country", &mut signals.ip_country),
            ("signals.card_country", &mut signals.card_country),
        ])?;
        amount("signals.account_age_days", signals.account_age_days)
    }
}

impl Party {
    fn check(&mut self) -> Checked {
        short("country", &self.country)?;
        texts("lines", &mut self.lines, limits::ADDRESS_LINES)?;
        optional([
            ("name", &mut self.name),
            ("company", &mut self.company),
            ("city", &mut self.city),
            ("region", &mut self.region),
            ("postcode", &mut self.postcode),
            ("phone", &mut self.phone),
            ("email", &mut self.email),
            ("tax_id", &mut self.tax_id),
        ])
    }
}

impl Parcel {
    fn check(&self) -> Checked {
        if !(1..=limits::PARCEL_COUNT).contains(&self.count()) {
            return Err(format!(
                "count: must be from 1 to {}, not {}",
                limits::PARCEL_COUNT,
                self.count()
            ));
        }
        measure("weight.value", self.weight.value)?;
        self.size.as_ref().map_or(Ok(()), Size::check)
    }
}

impl Size {
    fn check(&self) -> Checked {
        measure("size.length", self.length)?;
        measure("size.width", self.width)?;
        measure("size.height", self.height)
    }
}

impl Item {
    fn check(&mut self) -> Checked {
        optional([
            ("description", &mut self.description),
            ("sku", &mut self.sku),
            ("dangerous_goods", &mut self.dangerous_goods),
            ("hs_code", &mut self.hs_code),
            ("origin", &mut self.origin),
        ])?;
        if self.unit_value.is_some() && self.total_value.is_some() {
            return Err("total_value: give unit_value or total_value, not both".into());
        }
        optional_weight("weight.value", &mut self.weight)?;
        // Shops write zero for a side that they never measured.
        self.size
            .take_if(|size| size.sides().contains(&Decimal::ZERO));
        self.size.as_ref().map_or(Ok(()), Size::check)?;
        measure("quantity", self.quantity())?;
        amount("unit_value", self.unit_value)?;
        amount("total_value", self.total_value)
    }
}

/// Shops write a weight of zero for goods that they never weighed.
fn optional_weight(name: &str, weight: &mut Option<Mass>) -> Checked {
    weight.take_if(|weight| weight.value.is_zero());
    weight.map_or(Ok(()), |weight| measure(name, weight.value))
}

fn each<T>(name: &str, list: &mut [T], limit: usize, check: impl Fn(&mut T) -> Checked) -> Checked {
    if list.len() > limit {
        return Err(format!(
            "{name}: {} entries are more than the limit of {limit}",
            list.len()
        ));
    }
    list.iter_mut()
        .enumerate()
        .try_for_each(|(n, entry)| check(entry).map_err(|why| format!("{name}[{n}].{why}")))
}

fn texts(name: &str, list: &mut Vec<Text>, limit: usize) -> Checked {
    list.retain(|text| !is_blank(text));
    each(name, list, limit, |_| Ok(()))?;
    list.iter().try_for_each(|text| short(name, text))
}

#[inline]
fn is_blank(text: &str) -> bool {
    !text.as_bytes().first().is_some_and(u8::is_ascii_graphic)
        && text.chars().all(char::is_whitespace)
}

fn short(name: &str, text: &str) -> Checked {
    match text.len() {
        0..=limits::TEXT_BYTES => Ok(()),
        bytes => Err(format!(
            "{name}: {bytes} bytes of text are more than the limit of {}",
            limits::TEXT_BYTES
        )),
    }
}

fn required(name: &str, text: &str) -> Checked {
    if is_blank(text) {
        Err(format!("{name}: missing or blank"))
    } else {
        short(name, text)
    }
}

#[inline]
fn optional<const N: usize>(fields: [(&str, &mut Option<Text>); N]) -> Checked {
    fields.into_iter().try_for_each(|(name, field)| {
        field.take_if(|text| is_blank(text));
        field.as_ref().map_or(Ok(()), |text| short(name, text))
    })
}

fn at_most(name: &str, number: Decimal, limit: u64) -> Checked {
    // The digits alone settle it for every ordinary number, with no rescaling.
    match number.mantissa() <= i128::from(limit) || number <= limit.into() {
        true => Ok(()),
        false => Err(format!(
            "{name}: {number} is more than the limit of {limit}"
        )),
    }
}

fn measure(name: &str, number: Decimal) -> Checked {
    match number.mantissa() > 0 {
        true => at_most(name, number, limits::MEASURE),
        false => Err(format!("{name}: must be more than zero, not {number}")),
    }
}

fn amount(name: &str, number: Option<Decimal>) -> Checked {
    match number {
        Some(number) if number.mantissa() < 0 => {
            Err(format!("{name}: must not be negative, as {number} is"))
        }
        Some(number) => at_most(name, number, limits::AMOUNT),
        None => Ok(()),
    }
}
