//! The conformance suite on each back end, and what only one of them or only a worker needs.

mod back_ends;
mod blocks;
mod copying;
mod erasing;
mod growing;
mod holds_model;
mod importing;
mod postgres_only;
mod redis_only;
mod reviewing;
mod simulated;
mod views;

use tempfile::TempDir;
use waybill_memory::conformance::{Pooler, PostgresServer, RedisServer};
use waybill_memory::{Location, Memory};

fn file(folder: &TempDir, name: &str) -> Location {
    Location::Sqlite(folder.path().join(name))
}

fn on_sqlite() -> (Memory, TempDir) {
    let folder = TempDir::new().unwrap();
    (file(&folder, "memory.db").init(None).unwrap(), folder)
}

fn on_redis(hybrid: bool) -> (Memory, (RedisServer, TempDir)) {
    let folder = TempDir::new().unwrap();
    let server = RedisServer::start(folder.path());
    let audit = hybrid.then(|| file(&folder, "audit.db"));
    (
        Location::Redis(server.url()).init(audit.as_ref()).unwrap(),
        (server, folder),
    )
}

fn on_postgres() -> (Memory, ()) {
    let url = PostgresServer::shared().fresh_url();
    (Location::Postgres(url).init(None).unwrap(), ())
}

fn behind_a_pooler() -> (Memory, Pooler) {
    let pooler = PostgresServer::shared().pooler();
    let store = Location::Postgres(pooler.fresh_url());
    (store.init(None).unwrap(), pooler)
}

mod postgres {
    waybill_memory::conformance_tests!(super::on_postgres());
}

mod pgbouncer {
    waybill_memory::conformance_tests!(super::behind_a_pooler());
}

mod sqlite {
    waybill_memory::conformance_tests!(super::on_sqlite());
}

mod redis {
    waybill_memory::conformance_tests!(super::on_redis(false));
}

mod hybrid {
    waybill_memory::conformance_tests!(super::on_redis(true));
}
