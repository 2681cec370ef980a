//! Commodity codes for descriptions of goods.
