//! A shipper's catalogue: what it finds, whom it serves, what it refuses and what it teaches the suggester.

use waybill_goods::{Catalogue, Nomenclature, Product, Suggester};

use crate::saved;

fn read(text: &str) -> Result<Catalogue, String> {
    let (_folder, path) = saved(text);
    Catalogue::read(&path, &Nomenclature::built_in()).map_err(|error| error.to_string())
}

fn code<'a>(
    catalogue: &'a Catalogue,
    account: Option<&str>,
    sku: Option<&str>,
    description: &str,
) -> Option<&'a str> {
    catalogue
        .find(account, sku, Some(description))
        .map(|code| code.as_str())
}

#[test]
fn a_sku_comes_before_a_description() {
    let catalogue =
        read("SKU;Title;HS Code\nT-1;Harbour tee;6109.10\n;Morning blend;90230\nX-9;Uncoded;\n")
            .unwrap();
    assert_eq!(catalogue.products(), 3);
    assert_eq!(
        code(&catalogue, None, Some("t-1"), "Morning blend"),
        Some("610910")
    );
    assert_eq!(
        code(&catalogue, None, Some("new"), " MORNING  blend."),
        Some("090230")
    );
    assert_eq!(code(&catalogue, None, Some("X-9"), "Morning blend 2"), None);
}

#[test]
fn an_accounts_rows_serve_it_alone_and_come_first() {
    let catalogue =
        read("account,sku,description,hs_code\nＡcme.,A,Zorvik Quell,610910\n,A,,610990\n")
            .unwrap();
    assert_eq!(
        code(&catalogue, Some("acme"), Some("A"), ""),
        Some("610910")
    );
    assert_eq!(
        code(&catalogue, Some("other"), Some("A"), ""),
        Some("610990")
    );
    assert_eq!(code(&catalogue, None, None, "Zorvik Quell"), None);
    assert_eq!(
        catalogue.neighbours(Some("acme"), "Zorvik Quell II").len(),
        1
    );
    assert!(
        catalogue
            .neighbours(Some("other"), "Zorvik Quell II")
            .is_empty()
    );
}

#[test]
fn a_description_that_two_codes_share_finds_neither() {
    let catalogue =
        read("sku,description,hs_code\nA,Tee,610910\nB,Tee,610990\nC,Tee,610910\n").unwrap();
    assert_eq!(code(&catalogue, None, None, "tee"), None);
    assert_eq!(code(&catalogue, None, Some("B"), "tee"), Some("610990"));
}

#[test]
fn a_sku_of_digits_is_found_though_a_spreadsheet_dropped_its_zeros() {
    let catalogue = read("sku,hs_code\n123,610910\n0456,610990\n").unwrap();
    assert_eq!(code(&catalogue, None, Some("00123"), ""), Some("610910"));
    assert_eq!(code(&catalogue, None, Some("0456"), ""), Some("610990"));
    assert_eq!(code(&catalogue, None, Some("456"), ""), None);
}

#[test]
fn a_faulty_row_is_named_with_its_cause() {
    let cases = [
        (
            "sku,hs_code\nA,619999\n",
            "line 2: \"619999\" is not in the nomenclature",
        ),
        (
            "sku,hs_code\nA,6109.1\n",
            "line 2: \"6109.1\" has fewer than six digits",
        ),
        (
            "sku,hs_code\nA,610910\na,610990\n",
            "line 3: \"a\" has the code 610990 here and 610910 on line 2",
        ),
        (
            "description,hs_code\nTee,610910\ntee,610990\n",
            "line 3: \"tee\" has the code 610990",
        ),
        (
            "sku,hs_code\n,610910\n",
            "line 2: the code has no SKU or description",
        ),
        ("price\n1\n", "found no header row"),
        ("sku,price\nA,1\n", "the header has no column such as"),
        ("sku,weight\nA,1\n", "line 2: weight: it has no unit"),
        ("sku,Weight (stone)\nA,1\n", "is not a unit of weight"),
        (
            "sku,length_cm,width_cm\nA,1,1\n",
            "a size needs three columns",
        ),
        ("sku,upright\nA,maybe\n", "line 2: upright:"),
    ];
    for (text, cause) in cases {
        let error = read(text).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn near_matches_teach_the_suggester_a_shippers_own_words() {
    let catalogue =
        read("description,hs_code\nZorvik Quell 500 blue,9617.00\nMarlowe tote,420292\n").unwrap();
    let suggester = Suggester::new(&Nomenclature::built_in());
    let description = "Zorvik Quell 500 green";
    assert_eq!(suggester.suggest(description, &[]).best(), None);
    let taught = suggester.suggest(description, &catalogue.neighbours(None, description));
    assert_eq!(taught.best().unwrap().hs_code, "961700");
}

fn product(catalogue: &Catalogue, sku: Option<&str>, description: &str) -> Product {
    catalogue
        .product(None, sku, Some(description))
        .unwrap_or_default()
}

fn weight(catalogue: &Catalogue, sku: Option<&str>, description: &str) -> Option<String> {
    let weight = product(catalogue, sku, description).weight?;
    Some(format!("{} {}", weight.value, weight.unit))
}

#[test]
fn shopifys_export_is_read_under_its_old_headings_and_its_new() {
    let rows = "tee,Harbour Tee,\"<p>Soft,\n cotton</p>\",S,'00123,180.0,kg,610910\ntee,,,L,TEE-L,220,kg,\ntee,,,,,,,\n\
        tee,,,XL,,260,kg,\nmug,Mug,,Default Title,MUG,0,kg,\n";
    let custom = "Tariff (product.metafields.custom.hs_code)";
    for header in [
        "Handle,Title,Body (HTML),Option1 Value,Variant SKU,Variant Grams,Variant Weight Unit",
        "URL handle,Title,Description,Option1 value,SKU,Weight value (grams),Weight unit for display",
    ] {
        let catalogue = read(&format!("{header},{custom}\n{rows}")).unwrap();
        assert_eq!(weight(&catalogue, Some("00123"), "").unwrap(), "180 g");
        assert_eq!(
            weight(&catalogue, None, "Harbour Tee - XL").unwrap(),
            "260 g"
        );
        assert_eq!(weight(&catalogue, None, "Harbour Tee"), None);
        assert_eq!(weight(&catalogue, Some("MUG"), ""), None);
        assert_eq!(code(&catalogue, None, Some("TEE-L"), ""), Some("610910"));
        assert_eq!(code(&catalogue, None, None, "Harbour Tee"), Some("610910"));
        assert_eq!(
            product(&catalogue, Some("TEE-L"), "").description.unwrap(),
            "Harbour Tee - L"
        );
    }
}

#[test]
fn a_woocommerce_variation_takes_what_it_leaves_blank_from_its_parent() {
    let catalogue = read(
        "ID,Type,SKU,Name,Description,Weight (lbs),Length (in),Width (in),Height (in),Parent,Meta: _hs_code\n\
         45,variation,TEE-R,Tee - Red,,,,,,id:44,\n\
         44,variable,TEE,Tee,<p>Soft</p>,.5,10,8,1,,610910\n\
         46,variation,,Tee - Long,,0.75,,,,TEE,\n",
    )
    .unwrap();
    let red = product(&catalogue, Some("TEE-R"), "");
    assert_eq!(red.size.unwrap().sides(), [10, 8, 1].map(Into::into));
    assert_eq!(red.hs_code.unwrap(), "610910");
    assert_eq!(weight(&catalogue, Some("TEE-R"), "").unwrap(), "0.5 lb");
    assert_eq!(
        weight(&catalogue, Some("TEE"), "Tee - Long").unwrap(),
        "0.75 lb"
    );
}

#[test]
fn rows_with_one_sku_add_up_and_what_they_dispute_is_unknown() {
    let catalogue = read(
        "sku,description,hs_code,origin,weight_g,dangerous_goods\nA,Lamp,,CN,900,UN 3481\nA,,940521,,,\nB,Vase,,PT,400,\nB,,,PT,450,\nB,,,,400,\n",
    )
    .unwrap();
    let lamp = product(&catalogue, Some("A"), "");
    assert_eq!(lamp.hs_code.unwrap(), "940521");
    assert_eq!(lamp.dangerous_goods.unwrap(), "UN 3481");
    assert_eq!(weight(&catalogue, Some("A"), "").unwrap(), "900 g");
    assert_eq!(weight(&catalogue, Some("B"), ""), None);
    assert_eq!(product(&catalogue, Some("B"), "").origin.unwrap(), "PT");
    assert_eq!(weight(&catalogue, Some("A-LARGE"), "Lamp"), None);
}
