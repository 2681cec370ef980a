//! The data files hold real codes, and the sampler draws on them.

use std::collections::HashSet;
use std::fs;

use waybill_goods::{Nomenclature, sample_goods};

use crate::listed;

fn lexicon() -> String {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/data/lexicon")).unwrap();
    files
        .map(|file| fs::read_to_string(file.unwrap().path()).unwrap())
        .collect()
}

#[test]
fn every_code_in_the_lexicon_and_the_families_exists() {
    let lexicon = lexicon();
    let nomenclature = Nomenclature::built_in();
    let members = listed(include_str!("../../data/families.txt"))
        .filter_map(|(_, member)| member.rsplit(' ').next());
    let codes: HashSet<_> = listed(&lexicon)
        .filter_map(|(key, _)| key.split(' ').next())
        .filter(|&code| code != "none")
        .chain(members)
        .collect();
    let wrong: Vec<_> = codes
        .iter()
        .filter(|code| code.len() != 6 || nomenclature.check(code).fault.is_some())
        .collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn the_lexicon_is_large_and_reaches_all_96_chapters() {
    let lexicon = lexicon();
    let (chapters, names): (HashSet<_>, HashSet<_>) = listed(&lexicon)
        .filter(|(code, _)| !code.starts_with("none"))
        .map(|(code, name)| (&code[..2], name))
        .unzip();
    assert_eq!(chapters.len(), 96);
    assert!(names.len() > 26_000, "{}", names.len());
    assert!(!names.contains(""));
}

#[test]
fn samples_have_a_long_tail_real_codes_and_follow_their_seed() {
    let draw = || {
        let mut rng = fastrand::Rng::with_seed(7);
        (0..5_000)
            .map(|_| sample_goods(&mut rng))
            .collect::<Vec<_>>()
    };
    let samples = draw();
    let nomenclature = Nomenclature::built_in();
    assert_eq!(samples, draw());
    assert!(
        samples
            .iter()
            .map(|sample| &sample.description)
            .collect::<HashSet<_>>()
            .len()
            > 4_500
    );
    let codes: Vec<_> = samples.iter().filter_map(|sample| sample.hs_code).collect();
    assert!((1_400..1_900).contains(&codes.len()), "{}", codes.len());
    assert!(
        codes
            .iter()
            .all(|code| nomenclature.check(code).fault.is_none())
    );
}
