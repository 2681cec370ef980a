//! Rules: on a board as contributors, and over shared facts in a RETE network.
