//! The suggester's weights, fitted for likelihood on public labelled data (see the manual's page on commodity codes).

// A name's vote, before the discounts below.
pub const NAME: f32 = 3.0;
pub const NAME_PER_WORD: f32 = 1.0;
pub const NAME_COVERAGE: f32 = 3.0;

// Shares of a vote that are left.
pub const WEAK: f32 = 0.5;
pub const HIDDEN: f32 = 0.3;
pub const MODIFIER: f32 = 0.6;
pub const OUT_OF_ORDER: f32 = 0.8;
pub const ASIDE: f32 = 0.5;
pub const REPAIRED: f32 = 0.6;
pub const PER_GAP: f32 = 0.2;
pub const PER_PLACE: f32 = 0.02;
/// Of a further name for the same code.
pub const FURTHER_NAME: f32 = 0.3;
/// Of a vote, for the other subheadings in its heading.
pub const SIBLING: f32 = 0.5;

// Lost by a member of a family.
pub const UNSTATED_TAG: f32 = 0.25;
pub const CONTRADICTED_TAG: f32 = 0.5;

// Single words.
pub const HEADING_TEXT: f32 = 3.0;
pub const HEADING_LEXICON: f32 = 3.0;
pub const SUBHEADING_TEXT: f32 = 3.0;
pub const SUBHEADING_LEXICON: f32 = 2.0;
pub const LENGTH: f32 = 0.5;

pub const PRIOR: f32 = 1.5;
pub const BREADTH: f32 = 0.3;
pub const NEIGHBOUR: f32 = 12.0;

// Confidence.
pub const NONE_OF_THESE: f32 = 7.0;
pub const SURE_BASE: f32 = -0.8;
pub const SURE_ODDS: f32 = 0.5;
pub const SURE_COVERAGE: f32 = 1.0;
pub const IN_THE_LIST: f32 = 0.6;
