use waybill_places::label::LabelLimits;

use crate::{address, check};

#[test]
fn a_label_has_plain_letters_and_is_wrapped_but_never_cut() {
    let table = "
        ups_eu DE|Grüne Straße 4|Köln => ups: Gruene Strasse 4; Koeln
        ups_eu DE|GRÜNE STRAßE 4|KÖLN => ups: GRUENE STRASSE 4; KOELN
        dpd PL|ul. Łąkowa 5|Łódź => dpd: ul. Lakowa 5; Lodz
        dhl_express FI|Töölönkatu 1|Helsinki => dhl_express: Toolonkatu 1; Helsinki
        royal_mail RU|Тверская улица 7|Москва => generic: Тверская улица 7; Москва
        ups_us GB|The Old Rectory behind the Church of St Mary|Bath => ups: The Old Rectory behind the Church//of St Mary; Bath
        fedex_us GB|Flat 2//Mill House//14 High Street|Bath => fedex: Flat 2, Mill House, 14 High Street; Bath
        fedex_us GB|Llanfairpwllgwyngyllgogerychwyrndrobwll Road|Bangor => fedex: Llanfairpwllgwyngyllgogerychwyrndrobwll//Road; Bangor (does not fit)";
    check(table, |row| {
        let (service, typed) = row.split_once(' ').unwrap();
        let label = LabelLimits::of_service(service, &[]).label(&address(typed));
        let verdict = if label.fits { "" } else { " (does not fit)" };
        format!(
            "{}: {}; {}{verdict}",
            label.carrier,
            label.lines.join("//"),
            label.city.unwrap()
        )
    });
}

#[test]
fn the_users_own_limits_come_first() {
    let own = [LabelLimits {
        carrier: "ups".into(),
        lines: 1,
        characters: 20,
    }];
    assert_eq!(LabelLimits::of_service("ups_us", &own), &own[0]);
    assert!(LabelLimits::of_service("upstart", &own).is_generic());
}
