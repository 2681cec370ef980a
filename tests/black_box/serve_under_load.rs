//! `serve` with more than it has room for, and with files that change under it.

use serde_json::{Value, json};
use waybill_tests::{
    API_TOKEN, Metrics, PLACE, Port, Provider, Response, Scratch, Server, consignment, get,
    wait_for, wait_until,
};

#[test]
fn what_there_is_no_room_for_is_refused_at_once_and_the_rest_is_answered() {
    let provider = Provider::start(|_| Response::ok(PLACE).held());
    let folder = Scratch::default();
    let settings = format!(
        "[contributors.nominatim]\nurl = '{}'\ntimeout = '25s'",
        provider.url()
    );
    let metrics = Port::free();
    let server = Server::start(&[
        format!("--config={}", folder.write("waybill.toml", settings)),
        format!("--metrics-listen={metrics}"),
        "--threads=1".into(),
        "--max-requests=5".into(),
    ]);
    let order = |number| consignment("c").replace("135 north", &format!("{number} north"));
    let enrich = |body: String| server.call(API_TOKEN, "POST /v1/enrich", body);
    std::thread::scope(|scope| {
        let mut waiting = Vec::new();
        // The provider holds all that are let in, so the one that is answered was refused.
        let mut refusal_among = |bodies: Vec<String>| {
            for body in bodies {
                waiting.push(scope.spawn(move || enrich(body)));
            }
            let answered = wait_for("a refusal", || {
                waiting.iter().position(|one| one.is_finished())
            });
            let refusal = waiting.remove(answered).join().unwrap();
            assert_eq!(refusal.headers["retry-after"], "1");
            refusal.status
        };
        let batches = (1..=5).map(|number| format!("[{}]", order(number)));
        assert_eq!(refusal_among(batches.collect()), 429);
        assert_eq!(refusal_among(vec![order(6), order(7)]), 503);
        assert_eq!(server.send("GET /healthz", &[], "").status, 200);

        provider.behave(|_| Response::ok(PLACE));
        provider.release();
        for request in waiting {
            assert_eq!(request.join().unwrap().status, 200);
        }
    });
    assert_eq!(enrich(order(8)).status, 200);
    let scraped = Metrics(get(&format!("http://{metrics}/metrics")).unwrap().1);
    for status in ["429", "503"] {
        assert_eq!(
            scraped.sum("waybill_http_requests_total", &[("status", status)]),
            1.
        );
    }
}

#[test]
fn a_changed_rate_card_is_taken_up_and_a_contradictory_one_is_not() {
    let folder = Scratch::default();
    let card = |rows: &str| {
        folder.write(
            "card.csv",
            format!("service,up_to,unit,price,currency\n{rows}"),
        )
    };
    card("standard,30,kg,4.10,GBP\n");
    let settings = "[contributors.price_services]\ncards = ['card.csv']";
    let server = Server::start(&["--config", &folder.write("waybill.toml", settings)]);
    let order = crate::holds::order("c-1", "Ann", 1);
    let price = |server: &Server| -> Value {
        server.call(API_TOKEN, "POST /v1/enrich", &order).json()["quotes"][0]["total"].take()
    };
    assert_eq!(price(&server), json!(4.1));

    card("standard,30,kg,5.25,GBP\n");
    wait_until("the new price", || price(&server) == json!(5.25));

    card("standard,30,kg,6.00,GBP\nstandard,30,kg,7.00,GBP\n");
    server.process.wait_for_log("the old ones are still in use");
    assert_eq!(price(&server), json!(5.25));
}
