//! The most that rules may ask for. Past any of these, they are refused with a message.

/// All the files of a rule set together.
pub const SET_BYTES: usize = 8 << 20;
pub const RULES: usize = 20_000;
/// Board facts and types of shared fact, the built-in ones included.
pub const FACTS: usize = 1_000;
/// Entries in one rule's `when`.
pub const PATTERNS: usize = 16;
/// YAML nodes in one file, counting each use of an anchor afresh.
pub const NODES: usize = 2_000_000;
pub const EXPRESSION_BYTES: usize = 64 << 10;
/// Of an expression, or of a file's YAML.
pub const NESTING: usize = 48;
/// `exists`, `all`, `filter` and `map` inside one another.
pub const LOOPS: usize = 2;
/// The bytes of a string or the members of a list that `+` makes. A longer result is missing.
pub const JOINED_LENGTH: usize = 64 << 10;
/// Combinations of facts that one rule tries in one turn on a board.
pub const CANDIDATES: usize = 1_000_000;
