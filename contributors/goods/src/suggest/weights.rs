//! The suggester's weights. `docs/commodity-codes.md` says how they were fitted.
//!
//! Scores are in natural logarithms of odds.

// The vote of a name, and what each of its second and third words adds.
pub const NAME: f32 = 2.63;
pub const NAME_PER_WORD: f32 = 2.56;
/// The vote of a product in the catalogue, at full likeness.
pub const NEIGHBOUR: f32 = 9.0;

// The share of its vote that a name keeps.
pub const WEAK: f32 = 0.86;
pub const HIDDEN: f32 = 0.57;
pub const SCATTERED: f32 = 0.65;
pub const BEFORE_NAME: f32 = 0.68;
pub const BEFORE_NOUN: f32 = 0.19;
/// After another name for the same code.
pub const FURTHER_NAME: f32 = 0.49;
/// For the other subheadings in its heading.
pub const SIBLING: f32 = 0.5;

// The share that a name or a word keeps.
/// After "for" or "with".
pub const ASIDE: f32 = 0.44;
pub const REPAIRED: f32 = 0.85;
/// How fast it fades with each word before it.
pub const PER_PLACE: f32 = 0.03;

// The share that a word keeps.
pub const WORD_IN_NAME: f32 = 0.25;
pub const WORD_BEFORE_NAME: f32 = 0.7;
/// The power of a description's length by which its words' weights are divided.
pub const LENGTH: f32 = 0.67;

// What a word earns for those whose wording or names use it.
pub const HEADING_TEXT: f32 = 1.63;
pub const HEADING_LEXICON: f32 = 0.78;
pub const SUBHEADING_TEXT: f32 = 4.33;
pub const SUBHEADING_LEXICON: f32 = 4.83;
pub const CHAPTER: f32 = 0.94;
/// For the chapters of the word that says what the thing is.
pub const HEAD_CHAPTER: f32 = 1.36;

// For explaining every word.
pub const EXPLAINED: f32 = 2.32;
pub const SUBHEADING_EXPLAINED: f32 = 3.75;

// For being what parcels hold: always, more so in a shop's line, and by the number of its names.
pub const PRIOR: f32 = 0.27;
pub const RETAIL_PRIOR: f32 = 1.69;
pub const BREADTH: f32 = 0.49;

// What a member of a family loses, in each respect.
pub const UNSTATED_TAG: f32 = 3.21;
pub const CONTRADICTED_TAG: f32 = 8.78;

/// The score of the right code's being none of the candidates.
pub const NONE_OF_THESE: f32 = 5.53;
/// Where the leader is wrong, how often a runner-up is right.
pub const IN_THE_LIST: f32 = 0.56;

// The logistic model of whether the leader is right.
pub const SURE_BASE: f32 = -1.42;
pub const SURE_ODDS: f32 = 0.58;
pub const SURE_ODDS_SQUARED: f32 = 0.046;
pub const SURE_HEADING: f32 = 0.104;
pub const SURE_RESIDUAL: f32 = -0.5;
pub const SURE_UNDIVIDED: f32 = 0.7;
pub const SURE_RETAIL: f32 = 0.23;
/// The chance that is reported as a confidence of 90.
pub const NINE_IN_TEN_FROM: f32 = 0.826;
