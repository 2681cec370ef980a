//! Reads the tags that words carry, and the families of subheadings that those tags tell apart.

use std::collections::HashMap;

use super::RESPECTS;
use super::sources::lists;
use super::vocabulary::Vocabulary;

const TAGS: &str = include_str!("../../data/tags.txt");
pub const FAMILIES: &str = include_str!("../../data/families.txt");

/// Tags by name. Within a respect, a narrower tag has a lower bit.
pub struct Tags(HashMap<&'static str, u64>);

impl Tags {
    /// Reads the tags, and marks the words that carry them.
    pub fn read(vocabulary: &mut Vocabulary) -> Self {
        let mut tags = Self(HashMap::new());
        for (key, items) in lists(TAGS) {
            if let Some(&(_, band)) = RESPECTS.iter().find(|(respect, _)| *respect == key) {
                for (place, tag) in items.enumerate() {
                    let bit = 1 << band.trailing_zeros() << place;
                    assert!(bit & band != 0, "tags.txt lists too many tags for {key}");
                    tags.0.insert(tag, bit);
                }
            } else {
                let bits = tags.bits(key);
                items.for_each(|word| vocabulary.entry(word).tags |= bits);
            }
        }
        tags
    }

    fn bits(&self, tags: &str) -> u64 {
        let bit = |tag| {
            self.0
                .get(tag)
                .unwrap_or_else(|| panic!("tags.txt does not declare {tag}"))
        };
        tags.split_whitespace().fold(0, |bits, tag| bits | bit(tag))
    }

    /// Each family's codes, with their tags. Neighbouring lines that share a first word are one family.
    pub fn families(&self) -> Vec<Vec<(u32, u64)>> {
        let mut families: Vec<Vec<_>> = Vec::new();
        let mut previous = "";
        for (key, members) in lists(FAMILIES) {
            let (family, shared) = key.split_once(' ').unwrap_or((key, ""));
            let members = members.map(|member| {
                let (own, code) = member.rsplit_once(' ').unwrap_or(("", member));
                (
                    code.parse().expect("a family's member ends in a code"),
                    self.bits(shared) | self.bits(own),
                )
            });
            match families.last_mut() {
                Some(last) if family == previous => last.extend(members),
                _ => families.push(members.collect()),
            }
            previous = family;
        }
        families
    }
}
