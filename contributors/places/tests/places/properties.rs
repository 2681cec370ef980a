use std::collections::{BTreeSet, HashSet};

use fastrand::Rng;
use waybill_places::label::LabelLimits;
use waybill_places::{Places, country, sample};
use waybill_schemas::{Address, Party, Text};

fn samples(count: usize) -> Vec<Party> {
    let mut rng = Rng::with_seed(7);
    (0..count).map(|_| sample::party(&mut rng)).collect()
}

fn as_party(address: &Address) -> Party {
    let Address {
        lines,
        city,
        region,
        postcode,
        country,
        ..
    } = address.clone();
    Party {
        lines,
        city,
        region,
        postcode,
        country,
        ..Party::default()
    }
}

#[test]
fn samples_are_varied_repeatable_and_can_be_located() {
    let places = Places::built_in();
    let parties = samples(2000);
    assert_eq!(parties, samples(2000));
    let addresses: Vec<_> = parties
        .iter()
        .map(|party| places.normalise(party).unwrap().address)
        .collect();
    let sound = addresses
        .iter()
        .map(|address| places.locate(address))
        .filter(|located| located.location.is_some() && located.doubt.is_none());
    assert!(sound.count() >= 1990);
    assert!(
        addresses
            .iter()
            .map(|address| &address.postcode)
            .collect::<HashSet<_>>()
            .len()
            > 1800
    );
    assert!(
        addresses
            .iter()
            .map(|address| &address.country)
            .collect::<HashSet<_>>()
            .len()
            > 40
    );
}

#[test]
fn normalising_twice_changes_nothing_more() {
    let places = Places::built_in();
    for party in samples(2000) {
        let once = places.normalise(&party).unwrap().address;
        assert_eq!(
            places.normalise(&as_party(&once)).unwrap().address.changes,
            [],
            "{party:?}"
        );
    }
}

/// Scraps of addresses in any order reach far more of the parser than random characters do.
fn jumble(rng: &mut Rng) -> Text {
    let scraps = "12|4b|1/2|5th|#|#7|-|,|, |\n|/|(|)|.|Apt|Floor|Box|P.O.|Packstation|St|Road|Via|Calle|s/n|No|km|N|NE|FL|MA|APO|Leeds|London|Boston|\
        Berlin|Madrid|Roma|England|USA|LS1|4AP|02139|10115|2000|1012|LG|K0J|1P0|00000|é|ß|東京|\u{200b}|\u{301}|(La)|12,5|Hauptstr.5";
    let scraps: Vec<_> = scraps.split('|').collect();
    (0..rng.usize(..9))
        .flat_map(|_| {
            [
                scraps[rng.usize(..scraps.len())],
                if rng.u8(..5) > 0 { " " } else { "" },
            ]
        })
        .collect()
}

fn digits<'a>(texts: impl Iterator<Item = &'a Text>) -> BTreeSet<char> {
    texts
        .flat_map(|text| text.chars())
        .filter(|c| ('1'..='9').contains(c))
        .collect()
}

#[test]
fn no_jumble_panics_or_loses_a_digit() {
    let places = Places::built_in();
    let mut rng = Rng::with_seed(11);
    let rounds = 20_000;
    for _ in 0..rounds {
        let code = rng
            .choice([
                "US", "GB", "DE", "ES", "IT", "AU", "NL", "CA", "IE", "AR", "LV", "HK",
            ])
            .and_then(country)
            .unwrap();
        let mut field = || (rng.u8(..4) == 0).then(|| jumble(&mut rng));
        let city = field();
        let region = field();
        let postcode = field();
        let lines = (0..rng.usize(..3)).map(|_| jumble(&mut rng)).collect();
        let party = Party {
            country: code.as_str().into(),
            lines,
            city,
            region,
            postcode,
            ..Party::default()
        };
        let address = places.normalise(&party).unwrap().address;
        places.locate(&address);
        let kept = digits(
            address
                .lines
                .iter()
                .chain(&address.city)
                .chain(&address.region)
                .chain(&address.postcode),
        );
        assert!(
            digits(party.lines.iter()).is_subset(&kept),
            "{party:?} became {address:?}"
        );
        let label = LabelLimits::of_service("fedex_us", &[]).label(&address);
        assert_eq!(
            digits(label.lines.iter()),
            digits(address.lines.iter()),
            "{party:?}"
        );
    }
}

#[test]
fn an_address_that_recurs_gets_the_answers_of_a_new_one() {
    let places = Places::built_in();
    let mut parties = samples(5_000);
    // The same text in other fields is another address.
    let moved = |party: &Party| Party {
        city: party.region.clone(),
        region: party.city.clone(),
        ..party.clone()
    };
    parties.extend(samples(200).iter().map(moved));
    for party in parties
        .iter()
        .chain(&parties[..200])
        .chain(parties.iter().rev())
    {
        let normalised = places.normalise(party).unwrap();
        assert_eq!(places.normalise_recurring(party).unwrap(), normalised);
        let address = &normalised.address;
        assert_eq!(places.locate_recurring(address), places.locate(address));
    }
}
