//! Tells whether goods are for adults only or worth stealing, from the code of the thing that they name.

use std::ops::BitOr;
use std::sync::LazyLock;

use crate::Nomenclature;
use crate::built_in::INDEX;
use crate::declared::GLOBAL;
use crate::index::Role;
use crate::index::sources::lists;
use crate::matches::{self, Match, Matches};
use crate::reading::{Clause, Reading, Term};
use crate::words::hash;

const KINDS: &str = include_str!("../data/kinds.txt");

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Kind {
    pub alcohol: bool,
    /// Tobacco, vapes, blades, weapons and fireworks.
    pub age_restricted: bool,
    /// Phones, computers, watches, jewellery and the like.
    pub resaleable: bool,
}

impl BitOr for Kind {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            alcohol: self.alcohol | other.alcohol,
            age_restricted: self.age_restricted | other.age_restricted,
            resaleable: self.resaleable | other.resaleable,
        }
    }
}

/// What `kinds.txt` says of each of the index's subheadings, and of its words.
struct Kinds {
    kinds: Vec<Kind>,
    flavours: Vec<bool>,
    measures: Vec<u32>,
    ambiguous: Vec<u32>,
}

static TABLE: LazyLock<Kinds> = LazyLock::new(|| {
    let listed = |key| {
        lists(KINDS)
            .filter(move |(listed, _)| *listed == key)
            .flat_map(|(_, items)| items)
    };
    let marked = |key| {
        let mut marks = vec![false; INDEX.subheadings_from(u32::MAX) as usize];
        for start in listed(key) {
            let width = 10_u32.pow((GLOBAL - start.len()) as u32);
            let first = start.parse::<u32>().expect("kinds.txt lists codes") * width;
            marks[INDEX.subheadings_from(first) as usize
                ..INDEX.subheadings_from(first + width) as usize]
                .fill(true);
        }
        marks
    };
    let words = |key| {
        listed(key)
            .filter_map(|word| INDEX.spellings.get(hash(word)))
            .collect()
    };
    let [alcohol, restricted, resaleable] = ["alcohol", "age restricted", "resaleable"].map(marked);
    let kind = |at: usize| Kind {
        alcohol: alcohol[at],
        age_restricted: restricted[at],
        resaleable: resaleable[at],
    };
    Kinds {
        kinds: (0..alcohol.len()).map(kind).collect(),
        flavours: marked("flavour"),
        measures: words("measure of drink"),
        ambiguous: words("ambiguous"),
    }
});

impl Kind {
    /// The kind of a declared code, as it was typed.
    pub fn of_code(typed: &str, nomenclature: &Nomenclature) -> Self {
        let digits = nomenclature.check(typed).digits.unwrap_or_default();
        // A heading alone is no code to declare, but "2208" still says spirits.
        let code = match digits.len() {
            4 => digits.parse::<u32>().ok().map(|heading| heading * 100),
            _ => digits.get(..GLOBAL).and_then(|digits| digits.parse().ok()),
        };
        // A code from another edition takes the kind of its neighbour in the heading.
        let at = code.map(|code| (code, INDEX.subheadings_from(code)));
        let near = at
            .into_iter()
            .flat_map(|(code, at)| [at, at.saturating_sub(1)].map(|at| (code, at)));
        let mut near = near.filter(|&(code, at)| {
            (at as usize) < TABLE.kinds.len() && INDEX.subheading(at).code / 100 == code / 100
        });
        near.next()
            .map_or_else(Self::default, |(_, at)| TABLE.kinds[at as usize])
    }

    /// The kinds of the things that a description names. "Wine glass" names a glass, and "case for iPhone" a case.
    pub fn of_description(description: &str) -> Self {
        let (mut reading, mut found) = (Reading::default(), Matches::new());
        reading.read(&INDEX, description, false);
        let terms = &reading.terms[..];
        matches::find(&INDEX, terms, &mut found);
        if found.iter().all(|name| kind_of(name) == Self::default()) {
            return Self::default();
        }
        let things = things(&found);
        let is_measured = || terms.iter().any(|term| TABLE.measures.contains(&term.id));
        let counts = |name: &&Match| {
            is_the_goods(name, &things, &reading) || kind_of(name).alcohol && is_measured()
        };
        things
            .iter()
            .filter(|name| kind_of(name) != Self::default())
            .filter(counts)
            .fold(Self::default(), |all, name| all | kind_of(name))
    }
}

fn kind_of(name: &Match) -> Kind {
    name.subheading
        .map_or_else(Kind::default, |at| TABLE.kinds[at as usize])
}

/// The whole names of things. One that may be a colour, as in "wine red", stays as a weak name.
fn things(found: &[Match]) -> Matches {
    let is_part = |name: &Match| {
        name.hidden
            && found
                .iter()
                .any(|other| other.subheading.is_some() && other.hides(name))
    };
    let whole = found.iter().filter(|name| {
        name.gaps == 0
            && name
                .subheading
                .is_some_and(|at| !TABLE.flavours[at as usize])
            && !is_part(name)
    });
    whole
        .map(|name| Match {
            weak: name.weak || name.hidden,

            ..*name
        })
        .collect()
}

/// Whether a name is of something in the parcel, and does not only describe another thing.
fn is_the_goods(name: &Match, things: &[Match], reading: &Reading) -> bool {
    let head_of = |name: &Match| &reading.terms[usize::from(name.head)];
    let head = head_of(name);
    let is_ambiguous = name.terms.count_ones() == 1 && TABLE.ambiguous.contains(&head.id);
    let follows = |term: &Term| term.phrase == head.phrase && term.place > head.place;
    let outranks = |other: &Match| {
        let rival = head_of(other);
        match (name.weak || is_ambiguous, other.weak) {
            (true, false) => rival.clause == Clause::Main,
            (false, false) => follows(rival),
            // "Beer mat" is a mat, but "whisky miniature bottle" and "watch stainless steel" are what they first say.
            (_, true) => {
                (is_ambiguous || follows(rival) && rival.place == head.place + 1) && is_thing(rival)
            }
        }
    };
    let mut others = things
        .iter()
        .filter(|other| other.head != name.head && kind_of(other) != kind_of(name));
    let is_unexplained = || {
        reading
            .terms
            .iter()
            .any(|term| follows(term) && is_thing(term))
            || reading.last_unknown > head.place
    };
    head.clause != Clause::Purpose
        && !others.any(outranks)
        && !(is_ambiguous && (name.hidden || is_unexplained()))
}

fn is_thing(term: &Term) -> bool {
    term.is_noun() && term.word.role == Role::Plain
}
