//! Decides whether a failed session is followed by another, and how soon.

use std::time::Duration;

use anyhow::{Result, bail};

/// Fresh starts in quick succession after which the worker gives up, and leaves it to its supervisor.
/// They span more than the 45 s for which KIP-848 keeps a crashed member's name from us.
const MOST_RESTARTS: u32 = 20;
/// A session that lasted this long was healthy.
const HEALTHY: Duration = Duration::from_secs(60);
/// Kafka also says "fenced" after a session or a transaction has timed out, but that takes this long.
const TOO_SOON_FOR_A_TIMEOUT: Duration = Duration::from_secs(10);

/// What has happened since the last healthy session.
#[derive(Default)]
pub struct Restarts {
    count: u32,
    takeovers: u32,
}

impl Restarts {
    /// Gives the time to wait before the next session.
    pub fn allow(&mut self, lasted: Duration, was_fenced: bool, cause: &str) -> Result<Duration> {
        if lasted > HEALTHY {
            *self = Self::default();
        }
        self.count += 1;
        self.takeovers += u32::from(was_fenced && lasted < TOO_SOON_FOR_A_TIMEOUT);
        if self.takeovers > 1 {
            bail!("another worker keeps taking this --instance name; give each its own");
        }
        if self.count > MOST_RESTARTS {
            bail!("gave up after {MOST_RESTARTS} fresh starts: {cause}");
        }
        Ok(Duration::from_millis(100 << self.count.min(6)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many sessions of this kind are followed by another, out of a hundred.
    fn allowed(seconds: u64, was_fenced: bool) -> usize {
        let mut restarts = Restarts::default();
        (0..100)
            .take_while(|_| {
                restarts
                    .allow(Duration::from_secs(seconds), was_fenced, "")
                    .is_ok()
            })
            .count()
    }

    #[test]
    fn a_twin_is_told_from_a_timeout() {
        assert_eq!(
            [
                allowed(1, true),
                allowed(15, true),
                allowed(1, false),
                allowed(90, true)
            ],
            [1, 20, 20, 100]
        );
    }
}
