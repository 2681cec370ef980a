//! What a store holds stops growing under a steady load.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use serde_json::json;
use waybill_memory::store::{Range, Space};
use waybill_memory::{Hybrid, Memory, Store};
use waybill_shared_facts::digest;

use crate::reviewing::{event, record, with};
use crate::simulated::Simulated;

const HOUR_MS: i64 = 3_600_000;

fn rows_in(store: &dyn Store) -> usize {
    let rows = |space| store.scan(space, &Range::all(), usize::MAX).unwrap().len();
    Space::ALL.into_iter().map(rows).sum()
}

#[test]
fn a_hybrids_primary_is_level_after_a_day_and_its_audit_store_after_the_retention_period() {
    let primary = Arc::new(Simulated::default());
    let audit = Arc::new(Simulated::default());
    let hybrid = Hybrid::create(primary.clone(), audit.clone()).unwrap();
    let memory = Memory::init(hybrid).unwrap();
    memory
        .set_retention(Duration::from_secs(2 * 86_400))
        .unwrap();
    let mut sizes = Vec::new();
    for hour in 0..4 * 24 {
        let now = 1_800_000_000_000 + hour * HOUR_MS;
        primary.clock.store(now, Relaxed);
        let sent = |number: i64| {
            let id = format!("c-{hour}-{number}");
            // Two of them share an address, which makes a fact.
            let address = digest(format!("{hour}-{}", number.max(1)).as_bytes());
            let body = json!({"key": address, "value": digest(id.as_bytes()), "at": now, "window_ms": 24 * HOUR_MS});
            let effects = json!([{"action": "count", "target": "accounts", "body": body}]);
            let mut event = with(event(&id, 0, None), effects);
            event["sent"] = now.into();
            event
        };
        record(&memory, &Vec::from_iter((0..5).map(sent)));
        memory.tidy().unwrap();
        sizes.push([rows_in(&*primary), rows_in(&*audit)]);
    }
    for (store, level_from) in [(0, 26), (1, 50)] {
        let level = sizes[level_from][store];
        assert!(sizes[10][store] < level / 2);
        // An hour's rows go a moment before or after the tidying.
        let stays = |size: &[usize; 2]| size[store].abs_diff(level) <= 12;
        assert!(sizes[level_from..].iter().all(stays), "{sizes:?}");
    }
    assert_eq!(memory.trails("c-60-0").unwrap().len(), 1);
}
