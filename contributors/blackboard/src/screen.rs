//! Screens, which keep contributors asleep until a fact has a value that concerns them.
//!
//! A contributor that has been admitted stays so for the life of the board. One that has not has
//! never had a turn, holds no claim and is still awake. So a screen changes who is asked, and never
//! what the board settles on.

use std::sync::Arc;

use crate::Value;

/// An index over contributors that read one fact and have nothing to say about most of its values.
pub trait Screen: Send + Sync {
    fn fact(&self) -> &str;

    /// By name. Each reads the fact, and is behind no other screen.
    fn contributors(&self) -> &[String];

    /// Is shown each value that comes to stand, and each new member of a set. Calls `admit` with the
    /// place in [`contributors`](Self::contributors) of any that could make a claim because of it.
    fn admit(&self, key: usize, value: &Value<'_>, admit: &mut dyn FnMut(usize));
}

pub(crate) struct WiredScreen {
    pub screen: Arc<dyn Screen>,
    pub members: Vec<usize>,
}
