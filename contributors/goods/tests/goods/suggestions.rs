//! What the suggester says of plain, vague, unknown and arbitrary text.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use waybill_goods::{Abstention, Kind, Nomenclature, Suggester, Suggestion};

use crate::listed;

fn suggest(description: &str) -> Suggestion {
    static SUGGESTER: std::sync::LazyLock<Suggester> =
        std::sync::LazyLock::new(|| Suggester::new(&Nomenclature::built_in()));
    SUGGESTER.suggest(description, &[])
}

#[test]
fn plain_descriptions_get_their_codes() {
    let found = listed(include_str!("plain.txt"))
        .map(|(code, text)| (text, code, suggest(text).best().cloned()));
    let wrong: Vec<_> = found
        .filter(|(_, code, best)| best.as_ref().is_none_or(|best| best.hs_code != code))
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn vague_descriptions_are_not_classified() {
    let vague = [
        "Gift",
        "gifts",
        "spare parts",
        "plastic parts",
        "Men's clothes",
        "accessories",
        "electronics",
        "samples x3",
        "Christmas present",
        "personal effects",
        "gift set",
    ];
    for text in vague {
        assert_eq!(
            suggest(text),
            Suggestion {
                candidates: Vec::new(),
                abstention: Some(Abstention::Vague)
            },
            "{text}"
        );
    }
}

#[test]
fn unknown_text_gets_no_code() {
    for text in ["", "xqzv blorp", "SKU-88213", "blue", "N/A", "手机壳"] {
        assert_eq!(
            suggest(text).abstention,
            Some(Abstention::Unknown),
            "{text}"
        );
    }
}

#[test]
fn another_language_gets_leads_and_no_code() {
    let leads = [
        ("Savon de Marseille", "3401"),
        ("Herren Hose blau", "6203"),
        ("Laptop Tasche schwarz", "4202"),
        ("Robe longue fleurie", "6204"),
        ("Pasta de dientes", "3306"),
        ("Camera d'aria bici", "4013"),
        ("Houten speelgoed", "9503"),
    ];
    for (text, heading) in leads {
        let suggestion = suggest(text);
        assert_eq!(suggestion.abstention, Some(Abstention::Foreign), "{text}");
        assert!(
            suggestion.candidates[0].hs_code.starts_with(heading),
            "{text}: {suggestion:?}"
        );
        assert!(suggestion.candidates[0].confidence < 20, "{text}");
    }
}

#[test]
fn a_foreign_word_that_is_spelt_as_an_english_one_gets_no_code() {
    for text in [
        "Pan de higo",
        "Mantel de lino",
        "Gift für Ratten",
        "Boot aufblasbar",
        "Four à pizza",
        "Slip femme dentelle",
        "Salsa picante",
    ] {
        assert_eq!(suggest(text).best(), None, "{text}");
    }
}

#[test]
fn foreign_keywords_do_not_make_a_long_english_title_foreign() {
    let title = "Waterproof Travel Backpack Laptop Bag School Rucksack Hiking Camping Daypack Sac A Dos Homme Tasche";
    assert_eq!(suggest(title).best().unwrap().hs_code, "420292");
}

#[test]
fn a_long_title_in_another_language_gets_no_code() {
    for title in [
        "Wasserdichter Rucksack für Damen und Herren mit Laptop Fach und USB Port, Tasche für Schule, Sport und Camping",
        "Mochila impermeable de viaje para hombre y mujer con cable USB, bolsa para laptop, tablet, camping y golf",
    ] {
        assert_eq!(
            suggest(title).abstention,
            Some(Abstention::Foreign),
            "{title}"
        );
    }
}

#[test]
fn only_a_short_line_is_repaired() {
    let padded = format!("drss{}", " new".repeat(20));
    assert!(suggest("drss").best().is_some());
    assert_eq!(suggest(&padded).best(), None);
}

#[test]
fn stating_what_the_tariff_splits_on_raises_confidence() {
    let silent = suggest("trousers");
    let stated = suggest("women's woven cotton trousers");
    assert!(stated.candidates[0].confidence > silent.candidates[0].confidence);
    assert_eq!(silent.candidates.len(), 5);
}

#[test]
fn a_denied_make_is_not_taken_as_stated() {
    assert_eq!(
        suggest("women's cotton dress, not knitted").candidates[0].hs_code,
        "620442"
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_gives_distinct_candidates_in_order(text in "(\\PC{0,6}|wine|glass|of|for|and|with|box|men's|cotton|shirt|part|'|[ ,-] ?| ){0,120}") {
        Kind::of_description(&text);
        let candidates = suggest(&text).candidates;
        prop_assert!(candidates.len() <= 5);
        prop_assert!(candidates.is_sorted_by(|a, b| a.confidence >= b.confidence));
        prop_assert!(candidates.iter().map(|candidate| u32::from(candidate.confidence)).sum::<u32>() <= 100);
        prop_assert!(candidates.iter().all(|one| candidates.iter().filter(|other| other.hs_code == one.hs_code).count() == 1));
    }
}
