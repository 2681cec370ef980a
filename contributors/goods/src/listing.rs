//! A nomenclature as it is stored: `key<TAB>value` lines about it, a blank line, then `code<TAB>description` in order.

use std::borrow::Cow;

#[derive(Debug)]
pub struct Listing {
    text: Cow<'static, str>,
    /// Where each code's line starts.
    starts: Vec<usize>,
}

impl Listing {
    pub fn built_in() -> Self {
        Self::new(include_str!("../data/hs2022.tsv").into())
    }

    pub fn new(text: Cow<'static, str>) -> Self {
        let starts = text.match_indices('\n').map(|(at, _)| at + 1);
        let starts = starts
            .filter(|&at| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit))
            .collect();
        Self { text, starts }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// A fact about the whole, such as its `edition`.
    pub fn about(&self, key: &str) -> Option<&str> {
        let mut lines = self.text.lines().take_while(|line| !line.is_empty());
        lines.find_map(|line| line.strip_prefix(key)?.strip_prefix('\t'))
    }

    /// Every code with its description.
    pub fn lines(&self) -> impl Iterator<Item = (&str, &str)> {
        self.under("")
    }

    /// The lines whose codes start with these digits.
    pub fn under(&self, digits: &str) -> impl Iterator<Item = (&str, &str)> {
        let text = self.text.as_bytes();
        let first = self
            .starts
            .partition_point(|&at| &text[at..] < digits.as_bytes());
        let starts = self.starts[first..]
            .iter()
            .take_while(move |&&at| text[at..].starts_with(digits.as_bytes()));
        starts.filter_map(|&at| self.text[at..].lines().next()?.split_once('\t'))
    }
}
