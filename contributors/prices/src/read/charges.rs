//! Reads tables of surcharges and of discounts.

use rust_decimal::Decimal as Exact;
use waybill_schemas::sheet::{Row, SheetError};
use waybill_schemas::spelling::quoted;
use waybill_schemas::{AVRO_SCALE, Text};

use crate::by_account::ByAccount;
use crate::charges::{Charge, Condition, Fee};
use crate::dated::{Dated, Period};
use crate::findings::{Finding, Line};
use crate::money;
use crate::service::{CardError, Cards, Service};
use crate::source::{File, SERVICE, Source, ZONE, word};

const NAME: &[&str] = &["name", "surcharge", "description"];
const WHEN: &[&str] = &["when", "condition", "applies"];
const UNLESS: &[&str] = &["unless"];
const AMOUNT: &[&str] = &["amount", "fee", "price"];
const PERCENT: &[&str] = &["percent", "percentage", "per cent", "discount"];
const PER: &[&str] = &["per"];
/// The most that a surcharge may add, in percent.
const MOST_PERCENT: u32 = 1_000;
/// Every quote goes through them all. The rows of one charge, for other days, zones or accounts, count once.
const MOST_CHARGES: usize = 1_000;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Surcharge,
    Discount,
}

struct Terms {
    service: Text,
    account: Option<Text>,
    zone: Option<Text>,
    name: Text,
    when: Condition,
    unless: Option<Condition>,
    period: Period,
    fee: Fee,
    line: Line,
}

pub(crate) fn read(sources: &[Source], kind: Kind, cards: &mut Cards) -> Result<(), CardError> {
    let mut all = Vec::new();
    for source in sources {
        let file = match kind {
            Kind::Surcharge => File::open(source, &[NAME, WHEN])?,
            Kind::Discount => File::open(source, &[&[PERCENT, AMOUNT].concat()])?,
        };
        file.check_headings(&[NAME, WHEN, UNLESS, AMOUNT, PERCENT])?;
        for row in file.rows() {
            all.push(terms(&file, &row?, kind)?);
        }
    }
    // A row for every service gives way to a service's own for the same charge and account.
    let own = all.iter().filter(|terms| terms.service != "*");
    let own: foldhash::HashSet<_> = own
        .map(|terms| (&terms.service, word(&terms.name), &terms.account))
        .collect();
    let services: Vec<_> = cards.services.keys().cloned().collect();
    for terms in &all {
        let lacks_it =
            |service: &&Text| !own.contains(&(*service, word(&terms.name), &terms.account));
        let names: Vec<_> = match terms.service.as_str() {
            "*" => services.iter().filter(lacks_it).collect(),
            _ => vec![&terms.service],
        };
        for name in names {
            for service in cards.named(name, &terms.line) {
                add(service, terms, kind)?;
            }
        }
    }
    Ok(())
}

fn terms(file: &File, row: &Row, kind: Kind) -> Result<Terms, SheetError> {
    let cell = |names| row.get(file.sheet.column(names));
    let amount = money::amount(row, file.sheet.column(AMOUNT))?;
    let percent = percent(file, row)?;
    if amount.is_none() && percent.is_none() {
        return Err(row.error("it has neither an amount nor a percent"));
    }
    let mut fee = Fee {
        amount: amount.map(|(amount, _)| amount).unwrap_or_default(),
        sign: amount.and_then(|(_, sign)| sign).or(file.currency(row)?),
        percent: percent.unwrap_or_default(),
        per: row.parse(file.sheet.column(PER))?,
    };
    let mut name = cell(NAME);
    let mut when = cell(WHEN);
    if kind == Kind::Discount {
        // A discount takes off, whichever sign it is written with.
        fee.amount = fee.amount.abs();
        fee.percent = fee.percent.abs();
        name = name.or(Some("discount"));
        when = when.or(Some("always"));
        if fee.percent > Exact::ONE_HUNDRED || fee.per.is_some() {
            return Err(row.error("a discount is at most 100% of a base price, and takes no `per`"));
        }
    }
    let for_all = kind == Kind::Discount
        && file.source.service.is_none()
        && file.sheet.column(SERVICE).is_none();
    Ok(Terms {
        service: if for_all {
            "*".into()
        } else {
            file.service(row)?
        },
        account: file.account(row),
        zone: cell(ZONE).filter(|zone| *zone != "*").map(Text::new),
        name: name.ok_or_else(|| row.error("it has no name"))?.into(),
        when: condition(when.ok_or_else(|| {
            row.error("it does not say when it applies; write always, if it does")
        })?),
        unless: cell(UNLESS).map(condition),
        period: file.period(row)?,
        fee,
        line: file.line(row),
    })
}

fn percent(file: &File, row: &Row) -> Result<Option<Exact>, SheetError> {
    let Some((percent, sign)) = row.measure(file.sheet.column(PERCENT))? else {
        return Ok(None);
    };
    if !matches!(sign, "" | "%") || percent.abs() > MOST_PERCENT.into() {
        return Err(row.error(format_args!(
            "the percent must be a number of up to {MOST_PERCENT}"
        )));
    }
    Ok(Some(percent.round_dp(AVRO_SCALE)))
}

fn condition(cell: &str) -> Condition {
    let name = word(cell);
    let known = Condition::WORDS.into_iter().find(|(own, _)| *own == name);
    known.map_or(Condition::Named(name), |(_, condition)| condition)
}

fn add(service: &mut Service, terms: &Terms, kind: Kind) -> Result<(), Finding> {
    let zone = terms
        .zone
        .as_ref()
        .map(|name| service.zones.named(name).ok_or(name))
        .transpose();
    let zone = match zone {
        Ok(zone) => zone,
        Err(_) if terms.service == "*" => return Ok(()),
        Err(name) => {
            return Err(terms
                .line
                .finding(format!("the service has no zone {}", quoted(name))));
        }
    };
    if let Some(sign) = terms.fee.sign.filter(|_| !terms.fee.amount.is_zero())
        && !service.every_card().any(|card| sign.may_be(card.currency))
    {
        return Err(terms
            .line
            .finding("its currency is not that of the service's card".into()));
    }
    let charges = match kind {
        Kind::Surcharge => &mut service.surcharges,
        Kind::Discount => &mut service.discounts,
    };
    let is_same = |charge: &Charge| {
        charge.name.eq_ignore_ascii_case(&terms.name)
            && charge.when == terms.when
            && charge.unless == terms.unless
    };
    let at = charges.iter().position(is_same).unwrap_or(charges.len());
    if at == MOST_CHARGES {
        return Err(terms.line.finding(format!(
            "a service may have {MOST_CHARGES} different charges of a kind at most"
        )));
    }
    if at == charges.len() {
        charges.push(Charge {
            name: terms.name.clone(),
            line: terms.line.clone(),
            when: terms.when.clone(),
            unless: terms.unless.clone(),
            fees: ByAccount::default(),
        });
    }
    let fees = charges[at].fees.entry(terms.account.clone());
    fees.entry(zone, Dated::default)
        .add(terms.period, terms.fee, terms.line.clone());
    Ok(())
}
