//! A new store of each kind, with its server.

use waybill_memory::conformance::{PostgresServer, RedisServer};
use waybill_memory::{Location, Memory};
use waybill_tests::Scratch;

use crate::process::cpu_micros_in;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Sqlite,
    Redis,
    Hybrid,
    Postgres,
}

pub struct Store {
    /// What names it on the command line.
    pub flags: Vec<String>,
    pub memory: Memory,
    pub postgres: Option<PostgresServer>,
    pub redis: Option<RedisServer>,
    pub folder: Scratch,
}

impl Store {
    pub fn new(kind: Kind) -> Self {
        let folder = Scratch::default();
        let file = format!("sqlite:{}/store.db", folder.path().display());
        let redis =
            matches!(kind, Kind::Redis | Kind::Hybrid).then(|| RedisServer::start(folder.path()));
        let postgres = (kind == Kind::Postgres).then(PostgresServer::start);
        let server = redis
            .as_ref()
            .map(RedisServer::url)
            .or(postgres.as_ref().map(PostgresServer::url));
        let audit = (kind == Kind::Hybrid).then(|| file.clone());
        let address = server.unwrap_or(file);
        let locate = |text: &String| text.parse::<Location>().unwrap();
        let memory = locate(&address)
            .init(audit.as_ref().map(locate).as_ref())
            .unwrap();
        let mut flags = vec![format!("--store={address}")];
        flags.extend(audit.map(|audit| format!("--audit-store={audit}")));
        Self {
            flags,
            memory,
            postgres,
            redis,
            folder,
        }
    }

    /// The CPU time that its server has used so far.
    pub fn server_micros(&self) -> f64 {
        let postgres = self.postgres.as_ref().map(PostgresServer::certificates);
        cpu_micros_in(postgres.unwrap_or(self.folder.path()))
    }

    /// On disk, or for Redis in RAM. A write-ahead log, which is used again and again, is left out.
    pub fn bytes(&self) -> f64 {
        if let Some(redis) = &self.redis {
            let info: String = redis.query(&["INFO", "memory"]);
            let used = info
                .lines()
                .find_map(|line| line.strip_prefix("used_memory:"));
            return used.unwrap().trim().parse().unwrap();
        }
        if let Some(postgres) = &self.postgres {
            let size =
                postgres.sql("SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables");
            return size.trim().parse().unwrap();
        }
        self.folder
            .path()
            .join("store.db")
            .metadata()
            .unwrap()
            .len() as f64
    }
}
