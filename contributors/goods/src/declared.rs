//! Checks a code that somebody typed against the nomenclature.

use compact_str::format_compact;
use waybill_schemas::Text;

use crate::Nomenclature;
use crate::words::narrow;

/// The digits that every country shares.
pub(crate) const GLOBAL: usize = 6;
const LONGEST: usize = 14;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declared {
    /// The digits as typed, and a restored leading zero. `None` where the text is not made of digits.
    pub digits: Option<Text>,
    pub zero_restored: bool,
    pub fault: Option<Fault>,
}

/// Reads on from the code: `"6109" has fewer than six digits`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("is not a commodity code, which is 6 to 14 digits")]
    Malformed,
    #[error("has fewer than six digits")]
    Short,
    #[error("is not in the nomenclature")]
    Unknown,
    #[error(
        "is a real code both with and without a leading zero; write it with dots, as in 0902.30"
    )]
    Ambiguous,
}

impl Nomenclature {
    pub fn check(&self, typed: &str) -> Declared {
        let Some((digits, may_lack_zero)) = digits_of(typed) else {
            return Declared {
                digits: None,
                zero_restored: false,
                fault: Some(Fault::Malformed),
            };
        };
        let mut fault = self.fault(&digits);
        if may_lack_zero {
            let restored = format_compact!("0{digits}");
            if self.fault(&restored).is_none() {
                // Japan's codes have nine digits and Germany's eleven, but nobody's have seven.
                if fault.is_some() || digits.len() == 7 {
                    return Declared {
                        digits: Some(restored),
                        zero_restored: true,
                        fault: None,
                    };
                }
                fault = Some(Fault::Ambiguous);
            }
        }
        Declared {
            digits: Some(digits),
            zero_restored: false,
            fault,
        }
    }

    /// The digits that [`check`](Self::check) gives, without judging a code that can be read only one way.
    pub(crate) fn digits(&self, typed: &str) -> Option<Text> {
        match digits_of(typed)? {
            (digits, false) => Some(digits),
            _ => self.check(typed).digits,
        }
    }

    fn fault(&self, digits: &str) -> Option<Fault> {
        let Some(subheading) = digits.get(..GLOBAL) else {
            return Some(Fault::Short);
        };
        // Further digits are judged only by lines that go that far, and then the most detailed decide.
        let lines = self.listing.codes_under(subheading);
        let deepest = lines.iter().map(|code| code.digits()).max();
        let is_listed = deepest.is_some_and(|deepest| {
            let judged = &digits[..digits.len().min(deepest)];
            judged == subheading || self.lists(judged) || self.ends_in_leaf(digits)
        });
        (!is_listed).then_some(Fault::Unknown)
    }

    /// Whether the digits start with a listed code that has none beneath it.
    fn ends_in_leaf(&self, digits: &str) -> bool {
        (GLOBAL..digits.len()).any(|length| {
            let lines = self.listing.codes_under(&digits[..length]);
            matches!(lines, [only] if only.digits() == length)
        })
    }
}

/// The digits, and whether they are shaped like a code whose leading zero a spreadsheet dropped.
pub(crate) fn digits_of(typed: &str) -> Option<(Text, bool)> {
    let is_bare = typed.bytes().all(|byte| byte.is_ascii_digit());
    if is_bare && matches!(typed.len(), 6 | 8 | 10) {
        return Some((typed.into(), false));
    }
    let typed = typed
        .trim()
        .trim_start_matches(['\'', '='])
        .trim_matches('"');
    let typed = ["HTS", "HS", "hs"]
        .iter()
        .find_map(|label| typed.strip_prefix(label))
        .map_or(typed, |rest| rest.trim_start_matches([':', ' ']));
    // A whole number that went through a column of floats.
    let whole = typed
        .strip_suffix(".0")
        .filter(|whole| whole.len() > 4 && !whole.contains('.'));
    let typed = whole.unwrap_or(typed);
    let is_separator = |c: char| c.is_whitespace() || matches!(c, '.' | '-');
    let digits: Text = typed
        .chars()
        .map(narrow)
        .filter(|&c| !is_separator(c))
        .take(LONGEST + 1)
        .collect();
    if !(1..=LONGEST).contains(&digits.len()) || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let first_group = typed.find(is_separator).unwrap_or(typed.len());
    let may_lack_zero = first_group % 2 == 1 && digits.len() % 2 == 1 && !digits.starts_with('0');
    Some((digits, may_lack_zero))
}
