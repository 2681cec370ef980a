//! Reaching one Redis primary, in the clear or over TLS, and refusing any other kind of server.

use std::sync::mpsc;
use std::time::Duration;

use redis::{
    Client, ClientTlsConfig, Connection, ConnectionAddr, ConnectionInfo, InfoDict,
    IntoConnectionInfo, RedisResult, TlsCertificates, cmd,
};

use super::options::{Certificates, Url};
use crate::{Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
const REPLY_TIMEOUT: Duration = Duration::from_secs(15);

pub(crate) const NO_CLUSTER: &str = "Redis Cluster is not supported, since a store cannot be sharded and a failover can lose commits; use one primary, or PostgreSQL";
pub(crate) const NO_SENTINEL: &str = "a Sentinel is not asked for its primary; give an address that always leads to the primary, or use PostgreSQL";
const NO_REPLICA: &str = "it is a replica, which may lag; give the primary's address";

pub(super) struct Link {
    info: ConnectionInfo,
    certificates: Certificates,
    pub trusted: bool,
}

impl Link {
    pub fn parse(text: &str) -> Result<Self> {
        let invalid = |cause: &dyn std::fmt::Display| {
            Error::Invalid(format!("the store's Redis URL cannot be used: {cause}"))
        };
        let mut url = Url::new(text);
        let trusted = url.take_trusted();
        let certificates = url.take_certificates()?;
        let info = url.rest().into_connection_info();
        let link = Self {
            info: info.map_err(|error| invalid(&error))?,
            certificates,
            trusted,
        };
        if link.certificates.are_given() && !link.uses_tls() {
            return Err(invalid(
                &"it names certificates, so begin it with rediss://",
            ));
        }
        Ok(link)
    }

    /// With no user or password.
    pub fn name(&self) -> String {
        let scheme = if self.uses_tls() { "rediss" } else { "redis" };
        let database = self.info.redis_settings().db();
        format!("{scheme}://{}/{database}", self.info.addr())
    }

    pub fn connect(&self) -> RedisResult<Connection> {
        let client = self.client()?;
        // The driver puts no time limit on a TLS handshake.
        let (sender, receiver) = mpsc::channel();
        std::thread::Builder::new().spawn(move || {
            drop(sender.send(client.get_connection_with_timeout(CONNECT_TIMEOUT)))
        })?;
        let mut connection = receiver
            .recv_timeout(2 * CONNECT_TIMEOUT)
            .map_err(|_| std::io::Error::other("it did not answer"))??;
        connection.set_read_timeout(Some(REPLY_TIMEOUT))?;
        connection.set_write_timeout(Some(REPLY_TIMEOUT))?;
        match self.objection(&mut connection)? {
            Some(objection) => Err(std::io::Error::other(objection).into()),
            None => Ok(connection),
        }
    }

    fn uses_tls(&self) -> bool {
        matches!(self.info.addr(), ConnectionAddr::TcpTls { .. })
    }

    fn client(&self) -> RedisResult<Client> {
        if !self.uses_tls() {
            return Client::open(self.info.clone());
        }
        let own = self.certificates.client()?;
        let certificates = TlsCertificates {
            root_cert: self.certificates.authorities()?,
            client_tls: own.map(|(client_cert, client_key)| ClientTlsConfig {
                client_cert,
                client_key,
            }),
        };
        Client::build_with_tls(self.info.clone(), certificates)
    }

    fn objection(&self, connection: &mut Connection) -> RedisResult<Option<&'static str>> {
        let info: InfoDict = match cmd("INFO").query(connection) {
            Err(error) if matches!(error.code(), Some("ERR" | "NOPERM")) => return Ok(None),
            reply => reply?,
        };
        let says = |name, value: &str| info.get::<String>(name).is_some_and(|said| said == value);
        Ok(if says("redis_mode", "sentinel") {
            Some(NO_SENTINEL)
        } else if says("cluster_enabled", "1") && !self.trusted {
            Some(NO_CLUSTER)
        } else if says("role", "slave") {
            Some(NO_REPLICA)
        } else {
            None
        })
    }
}
