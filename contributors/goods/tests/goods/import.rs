//! Importing a newer or a national nomenclature.

use waybill_goods::{Credit, Fault, Nomenclature, Suggester, import_nomenclature};

use crate::saved;

fn credit() -> Credit {
    Credit {
        name: "Test tariff".into(),
        source: "goods.csv".into(),
        licence: "CC0".into(),
        date: "2028-01-01".into(),
    }
}

fn imported(text: &str) -> Result<Nomenclature, String> {
    let (folder, csv) = saved(text);
    let data = folder.path().join("data");
    import_nomenclature(&csv, &data, &credit())
        .and_then(|_| Nomenclature::open(Some(&data)))
        .map_err(|error| error.to_string())
}

#[test]
fn an_edition_replaces_the_chapters_that_it_holds() {
    let nomenclature =
        imported("code,description\n6109,T-shirts\n6109.20,T-shirts of quorlax\nTOTAL,All\n")
            .unwrap();
    assert_eq!(nomenclature.credit(), credit());
    assert_eq!(nomenclature.check("610920").fault, None);
    assert_eq!(nomenclature.check("610910").fault, Some(Fault::Unknown));
    assert_eq!(nomenclature.check("090230").fault, None);

    let suggester = Suggester::new(&nomenclature);
    assert_eq!(
        suggester.suggest("quorlax t-shirt", &[]).candidates[0].hs_code,
        "610920"
    );
    assert_eq!(
        suggester.suggest("black tea", &[]).candidates[0].hs_code,
        "090230"
    );
    assert!(
        suggester
            .suggest("cotton t-shirt", &[])
            .candidates
            .iter()
            .all(|candidate| candidate.hs_code != "610910")
    );
}

#[test]
fn national_digits_are_judged_only_as_far_as_the_edition_goes() {
    let text = "Commodity code\tDescription\n6100000000\tKnitted\n6109000000\tT-shirts\n\tOf cotton:\n6109100010\tT-shirts\n61099020\tOf wool\n";
    let nomenclature = imported(text).unwrap();
    for real in ["610910", "61091000", "6109100010", "6109902000"] {
        assert_eq!(nomenclature.check(real).fault, None, "{real}");
    }
    for unreal in ["610900", "610000", "6109100099", "61099090"] {
        assert_eq!(
            nomenclature.check(unreal).fault,
            Some(Fault::Unknown),
            "{unreal}"
        );
    }
}

#[test]
fn zeros_that_a_spreadsheet_dropped_are_restored() {
    let text = "code,description\n902,Tea\n90230,Black\n9024000,Bulk\n901210000,Roasted\n6109100010,T-shirts\n";
    let nomenclature = imported(text).unwrap();
    let wordings =
        ["0902", "090230", "09024000", "0901210000"].map(|code| nomenclature.describe(code));
    assert_eq!(wordings, ["Tea", "Black", "Bulk", "Roasted"].map(Some));
}

#[test]
fn nine_digit_codes_are_left_as_they_are() {
    let nomenclature =
        imported("code,description\n610910011,T-shirts\n901210000,Microscopes\n").unwrap();
    assert_eq!(nomenclature.describe("901210000"), Some("Microscopes"));
}

#[test]
fn a_file_that_is_no_nomenclature_is_refused() {
    assert!(
        imported("code,description\n6.1091E+09,T-shirts\n")
            .unwrap_err()
            .contains("line 2")
    );
    assert!(
        imported("code,description\n6109,T-shirts\n")
            .unwrap_err()
            .contains("no code of six digits")
    );
    assert!(
        imported("code,description\n6109.1,T-shirts\n6109.9,Other\n")
            .unwrap_err()
            .contains("line 2")
    );
}

#[test]
fn a_stored_format_from_a_later_release_is_refused() {
    let (folder, _) = saved("");
    assert_eq!(
        Nomenclature::open(Some(folder.path())).unwrap().edition(),
        "HS 2022"
    );
    std::fs::write(folder.path().join("nomenclature.tsv"), "format\t2\n\n").unwrap();
    assert!(
        Nomenclature::open(Some(folder.path()))
            .unwrap_err()
            .to_string()
            .contains("import it again")
    );
}

#[test]
fn a_damaged_or_missing_index_is_built_afresh() {
    let (folder, csv) = saved("code,description\n610920,T-shirts of quorlax\n");
    import_nomenclature(&csv, folder.path(), &credit()).unwrap();
    let suggest = || {
        Suggester::new(&Nomenclature::open(Some(folder.path())).unwrap()).suggest("quorlax", &[])
    };
    let intact = suggest();
    let index = folder.path().join("nomenclature.index");
    assert_eq!(intact.candidates[0].hs_code, "610920");

    std::fs::File::options()
        .write(true)
        .open(&index)
        .unwrap()
        .set_len(1000)
        .unwrap();
    assert_eq!(suggest(), intact);
    std::fs::remove_file(index).unwrap();
    assert_eq!(suggest(), intact);
}
