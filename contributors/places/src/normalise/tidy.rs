//! Cleans a field of what forms and keyboards leave in it.

use waybill_schemas::Text;

/// What people type into a field that a form would not let them leave empty.
const FILLER: [&str; 8] = [
    "n/a",
    "n.a.",
    "none",
    "null",
    "nil",
    "unknown",
    "undefined",
    "#n/a",
];

/// The zero of each script whose own digits are found in addresses. The other nine follow it.
const ZEROS: [char; 16] = [
    '\u{660}', '\u{6f0}', '\u{966}', '\u{9e6}', '\u{a66}', '\u{ae6}', '\u{b66}', '\u{be6}',
    '\u{c66}', '\u{ce6}', '\u{d66}', '\u{e50}', '\u{ed0}', '\u{f20}', '\u{1040}', '\u{17e0}',
];

/// By byte, whether it is printable ASCII that starts no entity.
const USUAL: [bool; 256] = {
    let mut usual = [false; 256];
    let mut byte = b' ';
    while byte <= b'~' {
        usual[byte as usize] = byte != b'&';
        byte += 1;
    }
    usual
};

/// Single spaces, nothing invisible, no HTML entities and no loose commas, or nothing if the text is blank or filler.
pub(super) fn tidy(text: &str) -> Option<Text> {
    let bytes = text.as_bytes();
    let is_usual = |byte: &u8| USUAL[usize::from(*byte)];
    let is_plain = bytes.iter().all(is_usual) && !bytes.array_windows().any(|pair| pair == b"  ");
    let mut tidy = if is_plain {
        Text::from(text)
    } else {
        respaced(&unescaped(text))
    };
    let is_loose = |letter: char| matches!(letter, ' ' | ',' | ';');
    if tidy.starts_with(is_loose) || tidy.ends_with(is_loose) {
        tidy = tidy.trim_matches(is_loose).into();
    }
    let is_it = |filler: &&str| filler.eq_ignore_ascii_case(&tidy);
    let filler = tidy.starts_with(['n', 'N', 'u', 'U', '#']) && FILLER.iter().any(is_it);
    (!filler && tidy.chars().any(char::is_alphanumeric)).then_some(tidy)
}

/// A shop that escapes a form's text may escape it again on export: `&amp;#39;`.
fn unescaped(text: &str) -> std::borrow::Cow<'_, str> {
    if !text.contains('&') {
        return text.into();
    }
    let once = html_escape::decode_html_entities(text);
    html_escape::decode_html_entities(&once).into_owned().into()
}

fn respaced(text: &str) -> Text {
    let invisible = |c: &char| matches!(c, '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}');
    let mut spaced = Text::default();
    for letter in text.chars().filter(|letter| !invisible(letter)) {
        match letter {
            _ if letter.is_whitespace() || letter.is_control() => {
                spaced.push_str(if spaced.ends_with(' ') { "" } else { " " })
            }
            // East Asian keyboards type ASCII at double width.
            '！'..='～' => spaced.push(char::from((letter as u32 - 0xfee0) as u8)),
            '،' => spaced.push(','),
            '\u{660}'..='\u{17e9}' => spaced.push(ascii_digit(letter).unwrap_or(letter)),
            _ => spaced.push(letter),
        }
    }
    spaced
}

fn ascii_digit(letter: char) -> Option<char> {
    let value = |&zero: &char| char::from_digit((letter as u32).checked_sub(zero as u32)?, 10);
    ZEROS.iter().find_map(value)
}
