//! Finds, eight bytes at a time, where a JSON string stops being plain text.

const ONES: u64 = u64::MAX / 0xff;
const HIGH_BITS: u64 = ONES << 7;

/// Marks the first quote, backslash or control character of a word, and perhaps bytes after it.
#[inline(always)]
fn marks(word: u64) -> u64 {
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word;
    let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
    (below(word, b' ') | equal(b'"') | equal(b'\\')) & HIGH_BITS
}

/// Whether JSON can hold the text as it is.
#[inline(always)]
pub(crate) fn is_plain(text: &[u8]) -> bool {
    if let Some(last) = text.last_chunk() {
        let (words, _) = text.as_chunks();
        let mut found = marks(u64::from_le_bytes(*last));
        for word in words {
            found |= marks(u64::from_le_bytes(*word));
        }
        return found == 0;
    }
    let word = match (text.first_chunk(), text.last_chunk(), text) {
        (Some(&[a, b, c, d]), Some(&[e, f, g, h]), _) => [a, b, c, d, e, f, g, h],
        (.., [a, .., c]) => [*a, text[1], *c, b' ', b' ', b' ', b' ', b' '],
        (.., [a]) => [*a; 8],
        _ => return true,
    };
    marks(u64::from_le_bytes(word)) == 0
}

/// How many bytes come before the first quote, backslash or control character.
#[inline(always)]
pub(crate) fn plain_length(text: &[u8]) -> usize {
    let (words, rest) = text.as_chunks();
    for (at, word) in words.iter().enumerate() {
        let found = marks(u64::from_le_bytes(*word));
        if found != 0 {
            return at * 8 + found.trailing_zeros() as usize / 8;
        }
    }
    let plain = rest.iter().take_while(|byte| is_plain(&[**byte]));
    words.len() * 8 + plain.count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_is_judged_rightly_at_every_place() {
        for length in 1..20 {
            for (at, byte) in (0..length).flat_map(|at| (0..=255).map(move |byte| (at, byte))) {
                let mut text = vec![b'a'; length];
                text[at] = byte;
                let is_special = byte < b' ' || byte == b'"' || byte == b'\\';
                assert_eq!(is_plain(&text), !is_special);
                assert_eq!(plain_length(&text), if is_special { at } else { length });
            }
        }
    }
}
