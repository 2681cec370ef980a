//! Loopback ports that stay free while their server is down.

use std::fmt;
use std::net::{TcpListener, TcpStream, UdpSocket};

/// A TCP port on 127.0.0.1. Displays as `127.0.0.1:PORT`.
///
/// It lies below the range that outgoing connections draw from, and its UDP twin is held as a
/// reservation that other test runs on this machine respect.
#[derive(Debug)]
pub struct Port(UdpSocket);

impl Port {
    pub fn free() -> Self {
        // Not the thread's generator, which a test may have seeded.
        let mut rng = fastrand::Rng::with_seed(std::hash::BuildHasher::hash_one(
            &std::hash::RandomState::new(),
            (),
        ));
        std::iter::repeat_with(|| ("127.0.0.1", rng.u16(12_000..32_000)))
            .take(1_000)
            .find_map(|address| {
                let reservation = UdpSocket::bind(address).ok()?;
                TcpListener::bind(address).ok().map(|_| Self(reservation))
            })
            .expect("a free port on 127.0.0.1")
    }

    pub fn number(&self) -> u16 {
        self.0.local_addr().unwrap().port()
    }

    pub fn is_open(&self) -> bool {
        TcpStream::connect(("127.0.0.1", self.number())).is_ok()
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "127.0.0.1:{}", self.number())
    }
}
