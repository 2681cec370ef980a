//! Where settings come from, and what is said of wrong ones.

use waybill_tests::{Scratch, call, consignment, waybill};

#[test]
fn a_flag_beats_a_variable_which_beats_the_file() {
    let folder = Scratch::default();
    let config = folder.write(
        "waybill.toml",
        "\u{feff}max-passes = 1\r\non_unsettled = 'Partial'\r\n",
    );
    let passes = |variable: Option<&str>, flags: &[&str]| {
        let mut command = waybill();
        command
            .args(["enrich", "--config", &config])
            .args(flags)
            .envs(variable.map(|value| ("WAYBILL_MAX_PASSES", value)));
        call(&mut command, consignment("c")).lines()[0]["passes"]
            .as_u64()
            .unwrap()
    };
    assert_eq!(
        [
            passes(None, &[]),
            passes(Some("2"), &[]),
            passes(Some("2"), &["--max-passes", "9"])
        ],
        [1, 2, 3]
    );
}

#[test]
fn a_wrong_setting_is_an_error_that_shows_the_way_out() {
    let cases = [
        (
            "max_pases = 3",
            "unknown key \"max_pases\"; did you mean `max_passes`?",
        ),
        ("[contributor.x]", "did you mean `contributors`?"),
        (
            "[contributors.geocode_adress]",
            "did you mean `geocode_address`?",
        ),
        (
            "[contributors.suggest_commodity_code]\naccept_form = 90",
            "did you mean `accept_from`?",
        ),
        (
            "disable = ['weigh_parcel']",
            "did you mean `weigh_parcels`?",
        ),
        ("commit_interval = 'soon'", "--commit-interval"),
        ("max_passes = 0", "--max-passes"),
        ("[kafka]\nlinger.millis = 5", "linger.millis"),
        (
            "[kafka]\nisolation.level = 'read_uncommitted'",
            "isolation.level cannot be set",
        ),
        ("group = 'a'\n[kafka]\nsasl.password = hunter2", "line 3"),
    ];
    let folder = Scratch::default();
    for (settings, words) in cases {
        let outcome = call(
            waybill().args(["check", "--config", &folder.write("waybill.toml", settings)]),
            "",
        );
        assert!(
            outcome.code == 2
                && outcome.stderr.contains(words)
                && !outcome.stderr.contains("hunter2"),
            "{settings}: {}",
            outcome.stderr
        );
    }
}

#[test]
fn a_mistyped_variable_is_an_error_and_a_strangers_is_not() {
    let check = |name| call(waybill().arg("check").env(name, "1"), "");
    assert!(
        check("WAYBILL_BROKER")
            .stderr
            .contains("did you mean `WAYBILL_BROKERS`?")
    );
    assert_eq!(check("WAYBILL_SERVICE_PORT").code, 0);
}

#[test]
fn an_event_names_the_configuration_that_decided_it() {
    let version = |flags: &[&str]| {
        call(waybill().arg("enrich").args(flags), consignment("c")).lines()[0]["versions"]["configuration"].clone()
    };
    assert_eq!(version(&[]), version(&["--threads", "1"]));
    assert_ne!(version(&[]), version(&["--disable", "decide_signature"]));
}
