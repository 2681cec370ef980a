use waybill_places::Places;
use waybill_schemas::{ChangeReason, Text};

use crate::{address, check, party};

fn joined(parts: &[&Option<Text>]) -> String {
    let parts: Vec<_> = parts
        .iter()
        .map(|part| part.as_deref().unwrap_or_default())
        .collect();
    parts.join("|").trim_end_matches('|').to_owned()
}

fn fields(typed: &str) -> String {
    let address = address(typed);
    joined(&[
        &Some(address.lines.join("//").into()),
        &address.city,
        &address.region,
        &address.postcode,
    ])
}

#[test]
fn a_postcode_takes_its_postal_form_and_is_mended_only_on_evidence() {
    let table = "
        uk||||ls14ap => LS1 4AP
        GB||||pa75aa => PA7 5AA
        GB||||LSI 4AP => LS1 4AP
        GB||||iv27 => IV27 Incomplete
        GB||||W1 1 => W1 1 Incomplete
        GB||||12345 => 12345 Invalid
        US|||MA|2139 => 02139
        US||||2139.0 => 02139
        US||Austin|TX|7870 => 7870 Incomplete
        US||San Juan|PR|901 => 00901
        US||||995 => 995 Incomplete
        US||||995010042 => 99501-0042
        US||||21394307 => 02139-4307
        US||||00000 => Missing
        PL||||31042 => 31-042
        DE||||D-80331 => 80331
        DE||Dresden||1067 => 01067
        NL||||1073vk => 1073 VK
        CA||||m5h3t4 => M5H 3T4
        LV||||1050 => LV-1050
        FR||||75381 Cedex 08 => 75381
        JP||||５３０-０００１ => 530-0001
        QA||Doha||00000 =>
        HK||||n/a =>
        IE||Cork =>";
    check(table, |typed| {
        let normalised = Places::built_in().normalise(&party(typed)).unwrap();
        let fault = normalised
            .postcode_fault
            .map(|fault| format!("{fault:?}"))
            .unwrap_or_default();
        format!(
            "{} {fault}",
            normalised.address.postcode.unwrap_or_default()
        )
        .trim()
        .to_owned()
    });
}

#[test]
fn lines_give_the_house_number_street_and_unit() {
    let table = "
        DE|Grüne Straße 4|Leipzig => 4|Grüne Straße
        DE|Lindenweg 2 1/2|München => 2 1/2|Lindenweg
        DE|Hauptstr.5|München => 5|Hauptstr.
        DE|Straße des 17. Juni 135|Berlin => 135|Straße des 17. Juni
        GB|5 St Anne St|Liverpool => 5|St Anne St
        GB|Flat 2, 14 High Street|Bath => 14|High Street|Flat 2
        GB|Rose Cottage//Mill Lane|Grasmere => |Mill Lane
        GB|Rose Cottage, Mill Lane|Grasmere => |Mill Lane
        GB|Top Farm, 2 Lock Lane|Leeds => 2|Lock Lane
        FR|12 bis rue de la Paix|Paris => 12 bis|rue de la Paix
        IT|Via 4 Novembre 12|Roma => 12|Via 4 Novembre
        IT|Via 4 Novembre|Roma => |Via 4 Novembre
        ES|Calle Mayor 5, 3º B|Madrid => 5|Calle Mayor|3º B
        ES|Camino Viejo, s/n|Madrid => |Camino Viejo
        ES|Carretera de Toledo km 9,5|Madrid => |Carretera de Toledo km 9,5
        NL|Plein 1945 12|Velsen => 12|Plein 1945
        BE|Rue Neuve 1 bte 3|Bruxelles => 1|Rue Neuve|bte 3
        AU|3/45 George St|Sydney => 45|George St|3
        US|123 Main St #4B|Boston => 123|MAIN ST|#4B
        US|Acme Inc//77 Mass Ave Bldg 7 Rm 3|Cambridge => 77|MASS AVE|BLDG 7 RM 3
        US|N6W23001 Lake Rd|Waukesha => N6W23001|LAKE RD
        US|Highway 61|Natchez => |HIGHWAY 61";
    check(table, |typed| {
        let address = address(typed);
        joined(&[&address.house_number, &address.street, &address.unit])
    });
}

#[test]
fn us_addresses_take_their_postal_form() {
    let table = "
        USA|135 north main street//apt 2|spring city|Pennsylvania|19475 => 135 N MAIN ST APT 2|SPRING CITY|PA|19475
        US|12 S St NW|||20001 => 12 S ST NW|WASHINGTON|DC|20001
        US|12 North Street|Boston|Mass.|02109 => 12 NORTH ST|BOSTON|MA|02109
        US|9 Court Street, Suite 4|St. Louis|MO|63101 => 9 COURT ST STE 4|ST LOUIS|MO|63101
        US|4 Avenue North|Brooklyn|NY|11230 => 4 AVENUE NORTH|BROOKLYN|NY|11230
        US|Post Office Box 71|New York|NY|10008 => PO BOX 71|NEW YORK|NY|10008";
    check(table, fields);
}

#[test]
fn boxes_lockers_and_military_addresses_are_told_from_streets() {
    let table = "
        GB|7 Box Hill Rd|||KT20 7LB => Street
        US|RR 2 Box 15|Ames|IA => Street
        BE|Rue Neuve 1 box 3|Bruxelles => Street
        US|P.O. Box 71|||10008 => PoBox
        US|P. O. Box #71|||10008 => PoBox
        DE|Postfach 10 01 20|Köln => PoBox
        FR|BP 12|Paris => PoBox
        NL|Postbus 90|Utrecht => PoBox
        ES|Apartado de Correos 7|Madrid => PoBox
        IT|Casella Postale 15|Roma => PoBox
        AU|Locked Bag 5|Sydney => PoBox
        DE|12345678//Packstation 142|||53113 => Locker
        GB|Amazon Locker - Birch|Leeds => Locker
        PL|Paczkomat WAW12A|Warszawa => Locker
        US|PSC 2 Box 100|APO|AE|09012 => Military
        US|Unit 2050 Box 4190, APO AP 96278 => Military
        GB|HMS Example//BFPO 204 => Military
        GB||||LS1 4AP => Unknown";
    check(table, |typed| format!("{:?}", address(typed).kind));
}

#[test]
fn a_whole_address_on_one_line_is_taken_apart() {
    let table = "
        US|135 north main street spring city PA 19475 => 135 N MAIN ST|SPRING CITY|PA|19475
        US|350 Fifth Avenue, New York, New York 10118, USA => 350 FIFTH AVE|NEW YORK|NY|10118
        US|100 Biscayne Blvd Miami FL 33132 => 100 BISCAYNE BLVD|MIAMI|FL|33132
        US|Suite 5, 12345 Ventura Blvd, Los Angeles, CA => STE 5, 12345 VENTURA BLVD|LOS ANGELES|CA
        US|8 Elm St, E Lansing, Michigan 48823 => 8 ELM ST|E LANSING|MI|48823
        GB|10 Downing St London SW1A 2AA UK => 10 Downing St|London||SW1A 2AA
        GB|12 Park Row//Leeds//LS1 4AP => 12 Park Row|Leeds||LS1 4AP
        GB|1 The Green, Richmond, Greater London TW9 1PL => 1 The Green|Richmond|Greater London|TW9 1PL
        DE|Musterweg 3 a 50667 Köln Deutschland => Musterweg 3 a|Köln||50667
        FR|8 rue du 8 Mai 1945 69100 Villeurbanne => 8 rue du 8 Mai 1945|Villeurbanne||69100
        IT|Via Roma 1, 20121 Milano (MI) => Via Roma 1|Milano|MI|20121
        IT|Via Dante 7 50122|Firenze|FI => Via Dante 7|Firenze|FI|50122
        ES|Calle Nueva, 3, Elche, Alicante / Alacant 03202 => Calle Nueva, 3|Elche|Alicante / Alacant|03202
        ES|Calle Nueva, 3, Pueblo Sin Nombre, Girona 17170 => Calle Nueva, 3|Pueblo Sin Nombre|Girona|17170
        GB|2 Mill Lane, Little Nowhere, Cornwall TR1 2SN => 2 Mill Lane|Little Nowhere|Cornwall|TR1 2SN
        NL|Sportstraat 1, Emmen, 7813 NL => Sportstraat 1|Emmen||7813 NL
        SE|Storgatan 1, 114 51 Stockholm => Storgatan 1|Stockholm||114 51
        CA|200 King St W, Toronto, ON M5H 3T4, Canada => 200 King St W|Toronto|ON|M5H 3T4
        AU|Level 3, 45 George St Sydney NSW 2000 => Level 3, 45 George St|Sydney|NSW|2000";
    check(table, fields);
}

#[test]
fn a_street_is_not_mistaken_for_a_town_a_state_or_a_postcode() {
    let table = "
        US|12345 Main St => 12345 MAIN ST
        US|500 Oak Ct => 500 OAK CT
        US|500 Oak St NE => 500 OAK ST NE
        US|PO Box 78701|Austin|TX => PO BOX 78701|AUSTIN|TX
        US|22 Washington|||98101 => 22 WASHINGTON|SEATTLE|WA|98101
        IT|Via Roma => Via Roma
        FR|8 rue de France => 8 rue de France
        GB|Church Street => Church Street";
    check(table, fields);
}

#[test]
fn a_town_or_region_is_filled_in_only_where_there_is_no_doubt() {
    let table = "
        US||||99501 => |ANCHORAGE|AK|99501
        US||||00901 => |SAN JUAN|PR|00901
        US||Los Angeles||10001 => |LOS ANGELES||10001
        US|||CA|10001 => ||CA|10001
        US||Portland => |PORTLAND
        GB||||LS1 4AP => |Leeds||LS1 4AP
        CA||||K0J 1P0 => ||ON|K0J 1P0
        JP||||100-0005 => ||Tokyo|100-0005";
    check(table, fields);
}

#[test]
fn every_change_is_recorded_with_its_reason() {
    let changes = address("usa|1 Main  St, Cambridge|n/a||2139").changes;
    let told: Vec<_> = changes
        .iter()
        .map(|change| {
            (
                change.field.as_str(),
                change.from.as_deref(),
                change.to.as_deref(),
                change.reason,
            )
        })
        .collect();
    let expected = [
        (
            "lines",
            Some("1 Main  St, Cambridge"),
            Some("1 MAIN ST"),
            ChangeReason::Moved,
        ),
        ("city", Some("n/a"), Some("CAMBRIDGE"), ChangeReason::Moved),
        ("region", None, Some("MA"), ChangeReason::Filled),
        (
            "postcode",
            Some("2139"),
            Some("02139"),
            ChangeReason::Repaired,
        ),
        ("country", Some("usa"), Some("US"), ChangeReason::Formatted),
    ];
    assert_eq!(told, expected);
    assert_eq!(address("GB|12 Park Row|Leeds||LS1 4AP").changes, []);
}
