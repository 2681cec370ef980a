//! Reads what a row of a card is the price of: `2`, `up to 2 kg`, `1-2`, `each further 0.5 kg`, `minimum`, `Large letter`.

use waybill_schemas::spelling::quoted;
use waybill_schemas::{Decimal, MassUnit, Text};

use crate::source::word;

const STEP_WORDS: [&str; 7] = [
    "each",
    "per",
    "further",
    "additional",
    "extra",
    "thereafter",
    "every",
];
const OVER_WORDS: [&str; 5] = ["over", "above", "after", "beyond", "from"];
const LIMIT_WORDS: [&str; 5] = ["to", "upto", "max", "bis", "not"];
const IDLE_WORDS: [&str; 3] = ["up", "and", "weight"];

/// A number, with its unit if it has its own.
pub(super) type Measure = (Decimal, Option<MassUnit>);

#[derive(Default)]
pub(super) struct Label {
    pub over: Option<Measure>,
    pub up_to: Option<Measure>,
    pub step: Option<Measure>,
    pub format: Option<Text>,
    pub is_minimum: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Over,
    UpTo,
    Step,
}

impl Label {
    pub fn read(cell: &str) -> Result<Self, String> {
        let text = cell
            .to_lowercase()
            .replace(" .", " 0.")
            .replace("+.", "+0.")
            .replace("-.", "-0.");
        let text = if text.starts_with('.') {
            format!("0{text}")
        } else {
            text
        };
        let text = text
            .replace("not over", "to")
            .replace(['-', '–', '—'], " to ");
        let refuse = || {
            let cell = quoted(cell);
            format!("{cell} is not a band; write it as 2, 1-2 kg, each further 0.5 kg or minimum")
        };
        let mut label = Self {
            is_minimum: text.starts_with("min") && !text.starts_with("mini "),
            ..Self::default()
        };
        if label.is_minimum {
            return Ok(label);
        }
        let mut is_stepped = text.starts_with('+');
        let mut role = is_stepped.then_some(Role::Step);
        let mut numbers: Vec<(Option<Role>, Measure)> = Vec::new();
        let mut last_unit = None;
        let mut name = Vec::new();
        for token in tokens(&text) {
            if token.starts_with(|c: char| c.is_ascii_digit()) {
                numbers.push((role.take(), (number(token)?, None)));
            } else if let Ok(unit) = token.parse::<MassUnit>() {
                last_unit = Some(unit);
                // In `per kg`, the unit is the step.
                if role.take() == Some(Role::Step) {
                    numbers.push((Some(Role::Step), (Decimal::ONE, None)));
                }
                numbers
                    .last_mut()
                    .ok_or_else(refuse)?
                    .1
                    .1
                    .get_or_insert(unit);
            } else if STEP_WORDS.contains(&token) && !text.contains("extra l") {
                is_stepped = true;
                role = Some(Role::Step);
            } else if OVER_WORDS.contains(&token) {
                role = Some(Role::Over);
            } else if LIMIT_WORDS.contains(&token) {
                role = Some(Role::UpTo);
            } else if !IDLE_WORDS.contains(&token) {
                if !numbers.is_empty() || is_stepped {
                    return Err(refuse());
                }
                name.push(token);
            }
        }
        let has_limit = numbers.iter().any(|(role, _)| *role == Some(Role::UpTo));
        for (role, (value, unit)) in numbers {
            let slot = match role {
                Some(Role::Step) => &mut label.step,
                Some(Role::Over) => &mut label.over,
                Some(Role::UpTo) => &mut label.up_to,
                None if has_limit => &mut label.over,
                None if is_stepped => return Err(refuse()),
                None => &mut label.up_to,
            };
            if slot.replace((value, unit.or(last_unit))).is_some() {
                return Err(refuse());
            }
        }
        label.format = (!name.is_empty()).then(|| word(&name.join(" ")));
        // `30+` and `over 30` may give the price of the parcel or of each kilogram.
        let is_open = text.ends_with('+') || label.over.is_some() && label.up_to.is_none();
        match label.step.is_none() && (is_stepped || is_open) {
            true => Err(refuse()),
            false => Ok(label),
        }
    }
}

/// Words and numbers, also where no space parts them.
fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_alphanumeric());
        let is_number = rest.chars().next()?.is_ascii_digit();
        let ends = |c: char| match is_number {
            true => !c.is_ascii_digit() && c != '.' && c != ',',
            false => !c.is_alphanumeric() || c.is_ascii_digit(),
        };
        let (token, after) = rest.split_at(rest.find(ends).unwrap_or(rest.len()));
        rest = after;
        Some(token.trim_end_matches(['.', ',']))
    })
}

/// Among words, nothing tells whether the point of `1.000` parts thousands.
fn number(token: &str) -> Result<Decimal, String> {
    match token.strip_suffix(".000").filter(|whole| *whole != "0") {
        Some(whole) => Err(format!("{token} is ambiguous: write {whole} or {whole}000")),
        None => token.parse(),
    }
}
