//! What a contributor tells the board: the facts that it reads and writes, and why it claims nothing.

use crate::FactRef;

#[derive(Debug, Clone, Default)]
pub struct Declaration {
    pub name: String,
    /// Set where many contributors count as one, as in metrics.
    pub family: Option<&'static str>,
    pub priority: i32,
    pub reads: Vec<Read>,
    pub writes: Vec<FactRef>,
}

#[derive(Debug, Clone)]
pub struct Read {
    pub fact: FactRef,
    /// Whether the contributor can do nothing without it.
    pub required: bool,
}

/// Why a contributor claims nothing.
#[derive(Debug, Clone, PartialEq)]
pub enum Stop {
    /// It has nothing to say about this board.
    Decline,
    /// What the board was given is at fault. The text names the field and the cause.
    Invalid(String),
    /// The contributor itself could not go on.
    Failed(String),
    /// It needs its provider's replies to these questions.
    Wait(Vec<String>),
}
