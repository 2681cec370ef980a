//! Which goods are dangerous, by their titles and their codes.

use waybill_goods::{Goods, Hazards, Nomenclature};

fn un_numbers(hazards: Hazards) -> Vec<u16> {
    hazards
        .iter()
        .flat_map(|hazard| hazard.un_numbers)
        .copied()
        .collect()
}

/// The dangerous titles that lack their number, and the harmless ones that get any.
fn misses_and_false_alarms(titles: &'static str) -> [Vec<&'static str>; 2] {
    let mut wrong = [Vec::new(), Vec::new()];
    for (expected, title) in crate::sections(titles) {
        let found = un_numbers(Goods::described(title).described_hazards);
        match expected.parse() {
            Ok(un_number) if !found.contains(&un_number) => wrong[0].push(title),
            Err(_) if !found.is_empty() => wrong[1].push(title),
            _ => {}
        }
    }
    wrong
}

#[test]
fn the_titles_that_the_rules_were_written_on_are_all_right() {
    assert_eq!(
        misses_and_false_alarms(include_str!("hazards.txt")),
        [[""; 0]; 2]
    );
}

#[test]
fn held_out_titles_do_no_worse_than_the_manual_says() {
    let [misses, false_alarms] = misses_and_false_alarms(include_str!("hazards_held_out.txt"));
    // Only counts are shown, so that the titles stay unseen.
    assert!(misses.len() <= 13, "{} misses", misses.len());
    assert!(
        false_alarms.len() <= 4,
        "{} false alarms",
        false_alarms.len()
    );
}

#[test]
fn a_code_shows_a_hazard_unless_the_title_names_a_harmless_thing_under_it() {
    let nomenclature = Nomenclature::built_in();
    let cases: [(&str, &str, &[u16]); 6] = [
        ("Item 4471", "8507.60.00", &[3480]),
        ("Item 4471", "3303", &[1266]),
        ("Ruby Slipper 15ml", "330430", &[1263]),
        ("Cuticle oil", "330430", &[]),
        ("Cuticle oil", "850760", &[3480]),
        ("Item 4471", "610910", &[]),
    ];
    for (title, code, expected) in cases {
        let goods = Goods::recognise(Some(title), Some(code), &nomenclature);
        assert_eq!(un_numbers(goods.coded_hazards), expected, "{title} {code}");
    }
}

#[test]
fn spirits_are_exempt_up_to_seventy_percent() {
    let exempt = |title| {
        let hazards = Goods::described(title).described_hazards;
        hazards
            .iter()
            .map(|hazard| hazard.is_exempt())
            .collect::<Vec<_>>()
    };
    assert_eq!(exempt("Irish cream liqueur 17% vol"), [false; 0]);
    assert_eq!(exempt("Whisky 46% vol"), [true]);
    assert_eq!(exempt("Absinthe 72% vol"), [false]);
}
