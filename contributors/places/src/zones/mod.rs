//! Carriers' surcharge lists: which of their zones a postcode is in on a given day.

mod pattern;
mod read;

use std::sync::LazyLock;

use foldhash::HashMap;
use waybill_schemas::sheet::Sheet;
use waybill_schemas::{Address, Date, Zone};

use crate::countries::Country;
use pattern::{Span, position};
pub use read::ListDefaults;

static REMOTE: LazyLock<SurchargeLists> = LazyLock::new(|| {
    let sheet = Sheet::parse(
        "remote.csv",
        include_str!("../../data/remote.csv").into(),
        &[],
    );
    let mut lists = SurchargeLists::default();
    sheet
        .and_then(|sheet| lists.add_sheet(&sheet, &ListDefaults::default()))
        .expect("remote.csv is a surcharge list");
    lists
});

pub(crate) fn is_remote(country: Country, postcode: &str) -> bool {
    REMOTE.covering(country, Some(postcode)).next().is_some()
}

#[derive(Default)]
pub struct SurchargeLists {
    /// One for each carrier, zone and period, so that few have to be searched however long the lists are.
    by_country: HashMap<Country, Vec<List>>,
}

struct List {
    terms: Terms,
    /// Sorted and disjoint.
    spans: Vec<Span>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Terms {
    carrier: waybill_schemas::Text,
    zone: waybill_schemas::Text,
    /// The first and last days on which it applies.
    from: Option<Date>,
    until: Option<Date>,
}

impl SurchargeLists {
    pub fn zones(&self, address: &Address, day: Date) -> Vec<Zone> {
        let Some(country) = Country::new(&address.country) else {
            return Vec::new();
        };
        let current = |terms: &&Terms| {
            terms.from.is_none_or(|from| from <= day)
                && terms.until.is_none_or(|until| day <= until)
        };
        let zone = |terms: &Terms| Zone {
            carrier: terms.carrier.clone(),
            zone: terms.zone.clone(),
        };
        let mut zones: Vec<_> = self
            .covering(country, address.postcode.as_deref())
            .filter(current)
            .map(zone)
            .collect();
        zones.dedup();
        zones
    }

    fn covering(&self, country: Country, postcode: Option<&str>) -> impl Iterator<Item = &Terms> {
        let lists = self.by_country.get(&country).map_or(&[][..], Vec::as_slice);
        let asked = if lists.is_empty() {
            Span::EVERYWHERE
        } else {
            position(country, postcode)
        };
        // Part of a postcode is in a zone only if every code that it could be is.
        let covers = move |list: &&List| {
            let span = list
                .spans
                .get(list.spans.partition_point(|span| span.last < asked.first));
            span.is_some_and(|span| span.first <= asked.first && asked.last <= span.last)
        };
        lists.iter().filter(covers).map(|list| &list.terms)
    }

    fn add(&mut self, country: Country, terms: Terms, spans: Vec<Span>) {
        let lists = self.by_country.entry(country).or_default();
        let at = lists
            .binary_search_by(|list| list.terms.cmp(&terms))
            .unwrap_or_else(|at| {
                lists.insert(
                    at,
                    List {
                        terms,
                        spans: Vec::new(),
                    },
                );
                at
            });
        let merged = &mut lists[at].spans;
        merged.extend(spans);
        merged.sort_by_key(|span| span.first);
        merged.dedup_by(|next, kept| {
            let overlaps = next.first <= kept.last;
            kept.last = if overlaps {
                kept.last.max(next.last)
            } else {
                kept.last
            };
            overlaps
        });
    }
}
