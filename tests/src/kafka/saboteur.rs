//! A proxy before one broker that spoils a seeded share of its answers about transactions and offsets.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use crate::{Kafka, Port, wait_until};

const PRODUCE: i16 = 0;
const METADATA: i16 = 3;
const OFFSET_COMMIT: i16 = 8;
const OFFSET_FETCH: i16 = 9;
const FIND_COORDINATOR: i16 = 10;
const END_TXN: i16 = 26;
const TXN_OFFSET_COMMIT: i16 = 28;
const NOT_COORDINATOR: i16 = 16;
const ILLEGAL_GENERATION: i16 = 22;

/// The share of answers, from 0 to 1, that meets each fate.
#[derive(Debug, Default, Clone, Copy)]
pub struct Sabotage {
    /// Offsets for a transaction are refused, which forces an abort.
    pub refuse_offsets: f32,
    /// A write or a commit succeeds, but the connection closes in place of the answer.
    pub lose_answers: f32,
    /// No commit reaches the broker. Each waits until this is lifted, and then loses its connection.
    pub hold_commits: bool,
    /// Whoever asks for a group's offsets is told that its coordinator has moved.
    pub disown_groups: bool,
}

/// Give [`Self::brokers`] to a worker, and all its traffic passes through here.
pub struct Saboteur(Arc<Route>);

struct Route {
    port: Port,
    broker: SocketAddr,
    plan: Mutex<(Sabotage, fastrand::Rng)>,
    lost: AtomicI64,
    held: AtomicI64,
    closed: AtomicBool,
}

impl Saboteur {
    pub fn new(kafka: &Kafka, seed: u64) -> Self {
        let route = Arc::new(Route {
            port: Port::free(),
            broker: kafka.brokers().parse().expect("a cluster of one broker"),
            plan: Mutex::new((Sabotage::default(), fastrand::Rng::with_seed(seed))),
            lost: AtomicI64::new(0),
            held: AtomicI64::new(0),
            closed: AtomicBool::new(false),
        });
        let listener = TcpListener::bind(route.port.to_string()).unwrap();
        let saboteur = Self(route.clone());
        thread::spawn(move || {
            let open = |_: &_| !route.closed.load(Ordering::Relaxed);
            for client in listener.incoming().flatten().take_while(open) {
                let route = route.clone();
                thread::spawn(move || route.serve(&client));
            }
        });
        saboteur
    }

    pub fn brokers(&self) -> String {
        self.0.port.to_string()
    }

    pub fn lost_answers(&self) -> i64 {
        self.0.lost.load(Ordering::Relaxed)
    }

    pub fn held_commits(&self) -> i64 {
        self.0.held.load(Ordering::Relaxed)
    }

    pub fn set(&self, sabotage: Sabotage) {
        self.0.plan.lock().unwrap().0 = sabotage;
    }
}

impl Drop for Saboteur {
    fn drop(&mut self) {
        self.0.closed.store(true, Ordering::Relaxed);
        // One more connection wakes the listener.
        self.0.port.is_open();
    }
}

impl Route {
    fn serve(&self, client: &TcpStream) -> io::Result<()> {
        let broker = &TcpStream::connect(self.broker)?;
        // The kind of each request, by its correlation id.
        let asked = Mutex::new(HashMap::new());
        thread::scope(|scope| {
            scope.spawn(|| {
                relay(client, broker, |request| {
                    let kind = i16::from_be_bytes([request[0], request[1]]);
                    asked.lock().unwrap().insert(request[4..8].to_vec(), kind);
                    !self.hold(kind)
                })
            });
            relay(broker, client, |answer| {
                let kind = asked.lock().unwrap().remove(&answer[..4]);
                kind.is_some_and(|kind| self.tamper(kind, answer))
            })
        })
    }

    /// Says whether the request was held.
    fn hold(&self, kind: i16) -> bool {
        let is_holding = || self.plan.lock().unwrap().0.hold_commits;
        let is_held = matches!(kind, OFFSET_COMMIT | END_TXN) && is_holding();
        if is_held {
            self.held.fetch_add(1, Ordering::Relaxed);
            wait_until("commits to be let through", || !is_holding());
        }
        is_held
    }

    /// Returns whether to pass the answer on.
    fn tamper(&self, kind: i16, answer: &mut [u8]) -> bool {
        let (sabotage, rng) = &mut *self.plan.lock().unwrap();
        match kind {
            METADATA | FIND_COORDINATOR => self.readdress(answer),
            PRODUCE | TXN_OFFSET_COMMIT | END_TXN if rng.f32() < sabotage.lose_answers => {
                self.lost.fetch_add(1, Ordering::Relaxed);
                return false;
            }
            TXN_OFFSET_COMMIT if rng.f32() < sabotage.refuse_offsets => {
                // The answer ends with the last partition's error code and three empty tag lists.
                let code = answer.len() - 5;
                answer[code..code + 2].copy_from_slice(&ILLEGAL_GENERATION.to_be_bytes());
            }
            OFFSET_FETCH if sabotage.disown_groups => {
                // The answer ends with the group's error code and two empty tag lists.
                let code = answer.len() - 4;
                answer[code..code + 2].copy_from_slice(&NOT_COORDINATOR.to_be_bytes());
            }
            _ => {}
        }
        true
    }

    fn readdress(&self, answer: &mut [u8]) {
        let address = |port| [&b"127.0.0.1"[..], &u32::from(port).to_be_bytes()].concat();
        let theirs = address(self.broker.port());
        let ours = address(self.port.number());
        if let Some(at) = answer.windows(ours.len()).position(|bytes| bytes == theirs) {
            answer[at..at + ours.len()].copy_from_slice(&ours);
        }
    }
}

/// Copies Kafka's length-prefixed frames until either side closes, or `pass` says no.
fn relay(
    mut from: &TcpStream,
    mut to: &TcpStream,
    mut pass: impl FnMut(&mut [u8]) -> bool,
) -> io::Result<()> {
    to.set_nodelay(true)?;
    let mut copy_one = || -> io::Result<bool> {
        let mut size = [0; 4];
        from.read_exact(&mut size)?;
        let mut frame = vec![0; 4 + u32::from_be_bytes(size) as usize];
        frame[..4].copy_from_slice(&size);
        from.read_exact(&mut frame[4..])?;
        Ok(pass(&mut frame[4..]) && to.write_all(&frame).is_ok())
    };
    while copy_one().unwrap_or(false) {}
    from.shutdown(Shutdown::Both)
        .and(to.shutdown(Shutdown::Both))
}
