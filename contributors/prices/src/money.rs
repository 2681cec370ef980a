//! Currencies, and amounts as cards write them.

use std::num::Saturating;

use rust_decimal::Decimal as Exact;
use waybill_schemas::sheet::{Row, SheetError};
use waybill_schemas::spelling::quoted;
use waybill_schemas::{AVRO_SCALE, Decimal, limits};

/// The codes of ISO 4217, by the decimal places of their minor unit. Recalled, and not checked against the standard.
const CURRENCIES: [(u32, &str); 3] = [
    (
        0,
        "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF",
    ),
    (3, "BHD IQD JOD KWD LYD OMR TND"),
    (
        2,
        "AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BMD BND BOB BRL BSD BTN BWP BYN BZD CAD CDF CHF CNY \
         COP CRC CUP CVE CZK DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD GTQ GYD HKD HNL HTG HUF IDR ILS \
         INR IRR JMD KES KGS KHR KPW KYD KZT LAK LBP LKR LRD LSL MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MYR \
         MZN NAD NGN NIO NOK NPR NZD PAB PEN PGK PHP PKR PLN QAR RON RSD RUB SAR SBD SCR SDG SEK SGD SHP SLE SOS SRD \
         SSP STN SVC SYP SZL THB TJS TMT TOP TRY TTD TWD TZS UAH USD UYU UZS VES WST XCD XCG YER ZAR ZMW ZWG",
    ),
];

/// Each sign with the currencies that use it.
const SIGNS: [(&str, &str); 12] = [
    ("£", "GBP"),
    ("€", "EUR"),
    ("US$", "USD"),
    ("A$", "AUD"),
    ("C$", "CAD"),
    ("R$", "BRL"),
    ("zł", "PLN"),
    ("Kč", "CZK"),
    ("₹", "INR"),
    ("$", "USD AUD CAD NZD SGD HKD MXN TWD ARS CLP COP"),
    ("¥", "JPY CNY"),
    ("kr", "SEK DKK NOK ISK"),
];

/// What a card writes where it has no price.
const NO_PRICE: [&str; 7] = ["-", "–", "—", "n/a", "na", "poa", "on request"];

/// An amount in its currency's minor unit, such as cents.
pub(crate) type Minor = Saturating<i128>;

pub(crate) const NOTHING: Minor = Saturating(0);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Currency {
    pub code: &'static str,
    places: u32,
}

/// The codes of the currencies that a code or a sign may mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sign(&'static str);

impl Currency {
    fn of_code(code: &str) -> Option<Self> {
        CURRENCIES.iter().find_map(|&(places, codes)| {
            let code = codes
                .split(' ')
                .find(|own| own.eq_ignore_ascii_case(code))?;
            Some(Self { code, places })
        })
    }

    /// Half up, to the minor unit.
    pub fn round(self, amount: Exact) -> Minor {
        let digits = amount.mantissa();
        match self.places.checked_sub(amount.scale()) {
            Some(zeros) => Saturating(digits * i128::from(10u32.pow(zeros))),
            None => without_places(digits, amount.scale() - self.places),
        }
    }

    pub fn shown(self, Saturating(amount): Minor) -> Decimal {
        let most = Exact::MAX.mantissa();
        Decimal(Exact::from_i128_with_scale(
            amount.clamp(-most, most),
            self.places,
        ))
    }
}

/// Half up, to the minor unit.
pub(crate) fn percent_of(amount: Minor, percent: Exact) -> Minor {
    without_places(
        amount.0.saturating_mul(percent.mantissa()),
        percent.scale() + 2,
    )
}

/// `digits` over ten to the power of `places`, with a half rounded away from zero.
fn without_places(digits: i128, places: u32) -> Minor {
    let size = digits.unsigned_abs();
    // Dividing 128 bits is a library call, and nearly every price fits in 64.
    let rounded = match (i64::try_from(size), 10u64.checked_pow(places)) {
        (Ok(size), Some(power)) => u128::from((size as u64 + power / 2) / power),
        _ => (size + 10u128.pow(places) / 2) / 10u128.pow(places),
    };
    Saturating(rounded as i128 * digits.signum())
}

impl Sign {
    pub fn read(text: &str) -> Result<Self, String> {
        let sign = SIGNS.iter().find(|(sign, _)| *sign == text);
        let codes = sign.map(|(_, codes)| *codes);
        let codes = codes.or_else(|| Some(Currency::of_code(text)?.code));
        codes.map(Self).ok_or_else(|| {
            format!(
                "{} is not a currency; write a code such as GBP",
                quoted(text)
            )
        })
    }

    /// The currency that a heading names, as in `Price (GBP)` or `Zone 1 €`.
    pub fn in_heading(heading: &str) -> Option<Self> {
        let last = heading
            .rsplit([' ', '(', ')', '_'])
            .find(|word| !word.is_empty())?;
        Self::read(last).ok()
    }

    /// The currency that a title names, as in `Prices in GBP`. Some codes are words too, so it follows `in` or a bracket.
    pub fn in_title(title: &str) -> Option<Self> {
        let after = title
            .split(" in ")
            .skip(1)
            .chain(title.split(['(', ':']).skip(1));
        let words = after.filter_map(|rest| {
            rest.trim_start()
                .split([' ', ')', ',', '.', ':', ';'])
                .next()
        });
        words
            .filter(|word| !word.contains(char::is_lowercase))
            .find_map(|word| Self::read(word).ok())
    }

    pub fn may_be(self, currency: Currency) -> bool {
        self.0 == currency.code || self.0.contains(currency.code)
    }

    /// The one currency that all of `signs` can mean.
    pub fn agreed(signs: impl Iterator<Item = Self> + Clone) -> Result<Currency, String> {
        let currency = signs.clone().find_map(|sign| Currency::of_code(sign.0));
        let currency = currency.ok_or(
            "its currency is not clear; add a currency column, or set `currency` for this file",
        )?;
        match signs.into_iter().all(|sign| sign.may_be(currency)) {
            true => Ok(currency),
            false => Err(format!(
                "it is said to be in {} and in another currency",
                currency.code
            )),
        }
    }
}

/// A cell's amount, without the noise of a spreadsheet's formula, and any sign beside it.
pub(crate) fn amount(
    row: &Row,
    column: Option<usize>,
) -> Result<Option<(Exact, Option<Sign>)>, SheetError> {
    let says_none = |cell: &str| NO_PRICE.iter().any(|word| word.eq_ignore_ascii_case(cell));
    let column = column.filter(|column| !row.get(*column).is_some_and(says_none));
    let Some((amount, sign)) = row.measure(column)? else {
        return Ok(None);
    };
    if amount.abs() > limits::AMOUNT.into() {
        return Err(row.error(format_args!(
            "{amount} is more than the limit of {}",
            limits::AMOUNT
        )));
    }
    let sign = Some(sign).filter(|sign| !sign.is_empty()).map(Sign::read);
    let sign = sign.transpose().map_err(|cause| row.error(cause))?;
    Ok(Some((amount.round_dp(AVRO_SCALE), sign)))
}
