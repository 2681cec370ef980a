//! The suggester's weights, fitted for likelihood on public labelled data (see the manual's page on commodity codes).

// A name's vote, before the discounts below.
pub const NAME: f32 = 2.63;
pub const NAME_PER_WORD: f32 = 2.56;

// Shares of a vote that are left.
pub const WEAK: f32 = 0.86;
pub const HIDDEN: f32 = 0.57;
pub const BEFORE_NAME: f32 = 0.68;
pub const BEFORE_NOUN: f32 = 0.19;
pub const ASIDE: f32 = 0.44;
pub const REPAIRED: f32 = 0.85;
pub const SCATTERED: f32 = 0.65;
pub const PER_PLACE: f32 = 0.03;
/// Of a further name for the same code.
pub const FURTHER_NAME: f32 = 0.49;
/// Of a vote, for the other subheadings in its heading.
pub const SIBLING: f32 = 0.50;

// Lost by a member of a family.
pub const UNSTATED_TAG: f32 = 3.21;
pub const CONTRADICTED_TAG: f32 = 8.78;

// Single words.
pub const HEADING_TEXT: f32 = 1.63;
pub const HEADING_LEXICON: f32 = 0.78;
pub const SUBHEADING_TEXT: f32 = 4.33;
pub const SUBHEADING_LEXICON: f32 = 4.83;
pub const LENGTH: f32 = 0.67;

pub const WORD_BEFORE_NAME: f32 = 0.70;
pub const WORD_IN_NAME: f32 = 0.25;
pub const CHAPTER: f32 = 0.94;
pub const HEAD_CHAPTER: f32 = 1.36;
pub const EXPLAINED: f32 = 2.32;
pub const SUBHEADING_EXPLAINED: f32 = 3.75;

pub const RETAIL_PRIOR: f32 = 1.69;
pub const PRIOR: f32 = 0.27;
pub const BREADTH: f32 = 0.49;
pub const NEIGHBOUR: f32 = 9.00;

// Confidence.
pub const NONE_OF_THESE: f32 = 5.53;
pub const SURE_BASE: f32 = -1.30;
pub const SURE_ODDS: f32 = 0.62;
pub const SURE_ODDS_SQUARED: f32 = 0.04;
pub const SURE_HEADING: f32 = 0.09;
pub const SURE_RESIDUAL: f32 = -0.48;
pub const SURE_UNDIVIDED: f32 = 0.60;
pub const SURE_RETAIL: f32 = 0.44;
pub const NINE_IN_TEN_FROM: f32 = 0.866;
pub const IN_THE_LIST: f32 = 0.56;
