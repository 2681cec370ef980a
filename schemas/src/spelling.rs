//! Quoting and correcting what people typed, for error messages.

const LONGEST_QUOTE: usize = 60;

/// `text` in quotes, shortened, with control characters escaped.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(LONGEST_QUOTE) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// `text` with control characters escaped, so that a terminal shows it and does not obey it.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c.is_control() || changes_layout(c) {
            true => shown.extend(c.escape_default()),
            false => shown.push(c),
        }
    }
    shown
}

/// Whether it turns the direction of text or breaks its line, though it is no control character.
pub fn changes_layout(c: char) -> bool {
    matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The known name that `typed` most resembles, if any is close.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed.to_lowercase().chars().take(LONGEST_QUOTE).collect();
    known
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&typed, name), name))
        .filter(|(likeness, _)| *likeness > 0.78)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

/// ``; did you mean `name`?`` for the nearest known name, or nothing.
pub fn did_you_mean<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(typed, known).map_or_else(String::new, |name| format!("; did you mean `{name}`?"))
}

/// The letters and digits of a name, in lower case: `Ship Date` and `ship_date` fold alike.
pub(crate) fn fold(name: &str) -> impl Iterator<Item = char> + '_ {
    name.chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
}

/// Whether `typed` is `field` but for letter case, separators or a slip of the hand.
pub fn is_near_miss(typed: &str, field: &str) -> bool {
    if typed.len().abs_diff(field.len()) > 2 {
        return false;
    }
    // Short words are one letter from many other words: `date`, `data`; `name`, `game`.
    let slips = match field.len() {
        0..=4 => 0,
        5..=8 => 1,
        _ => 2,
    };
    let same_start = fold(typed).next() == field.chars().next();
    same_start
        && (fold(typed).eq(fold(field))
            || slips > 0 && strsim::osa_distance(&typed.to_ascii_lowercase(), field) <= slips)
}

/// A yes or a no, as senders spell them.
pub fn truth(text: &str) -> Option<bool> {
    let is = |words: [&str; 3]| {
        words
            .iter()
            .any(|word| text.trim_ascii().eq_ignore_ascii_case(word))
    };
    let is_true = is(["true", "yes", "1"]);
    (is_true || is(["false", "no", "0"])).then_some(is_true)
}
