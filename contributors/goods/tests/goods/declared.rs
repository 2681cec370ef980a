//! Declared codes keep their digits, and are judged against the nomenclature.

use waybill_goods::{Fault, Nomenclature};

#[test]
fn a_code_keeps_its_digits_however_it_is_spaced() {
    let nomenclature = Nomenclature::built_in();
    let cases = [
        ("6109.10.00", "61091000"),
        ("6109 10", "610910"),
        ("6109-10-0012", "6109100012"),
        ("6109\u{a0}10", "610910"),
        ("610910.0", "610910"),
        ("'090230", "090230"),
        ("=\"090230\"", "090230"),
        ("HS 6109.10", "610910"),
        ("６１０９１０", "610910"),
        ("6109.10-011", "610910011"),
    ];
    for (typed, digits) in cases {
        let declared = nomenclature.check(typed);
        assert_eq!(
            (
                declared.digits.as_deref(),
                declared.fault,
                declared.zero_restored
            ),
            (Some(digits), None, false),
            "{typed}"
        );
    }
}

#[test]
fn a_lost_leading_zero_is_restored_where_that_gives_a_real_code() {
    let nomenclature = Nomenclature::built_in();
    for (typed, digits) in [
        ("90230", "090230"),
        ("902.30", "090230"),
        ("90230.0", "090230"),
        ("9023000", "09023000"),
        ("409000000", "0409000000"),
    ] {
        let declared = nomenclature.check(typed);
        assert_eq!(
            (declared.digits.as_deref(), declared.zero_restored),
            (Some(digits), true),
            "{typed}"
        );
    }
}

#[test]
fn a_faulty_code_is_kept_and_never_padded() {
    let nomenclature = Nomenclature::built_in();
    let cases = [
        ("619999", Some("619999"), Fault::Unknown),
        ("000000", Some("000000"), Fault::Unknown),
        ("6109", Some("6109"), Fault::Short),
        // Its trailing zero was lost, so it is not tea, 0902.30.
        ("9023.0", Some("90230"), Fault::Short),
        // Tea with ten digits, or a teaching model with Japan's nine.
        ("902300000", Some("902300000"), Fault::Ambiguous),
        ("6.1091E+09", None, Fault::Malformed),
        ("610910, 620342", None, Fault::Malformed),
        ("610910000000000", None, Fault::Malformed),
    ];
    for (typed, digits, fault) in cases {
        let declared = nomenclature.check(typed);
        assert_eq!(
            (declared.digits.as_deref(), declared.fault),
            (digits, Some(fault)),
            "{typed}"
        );
    }
}

#[test]
fn a_code_is_described_by_its_longest_listed_beginning() {
    let nomenclature = Nomenclature::built_in();
    assert_eq!(nomenclature.edition(), "HS 2022");
    assert!(
        nomenclature
            .describe("6109100012")
            .unwrap()
            .contains("of cotton")
    );
    assert_eq!(nomenclature.describe("619999"), None);
}
