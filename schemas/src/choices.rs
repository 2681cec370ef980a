//! What a sender chooses: the kind of contents, a signature, and keys of their own.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Text, words};

words! {
    #[derive(Default)]
    pub enum Contents as "a kind of contents" {
        #[default]
        Merchandise = "merchandise",
        Gift = "gift",
        Documents = "documents",
        Sample = "sample",
        Return = "return",
        Other = "other",
    }
}

words! {
    #[derive(Default)]
    pub enum RequestedSignature as "a kind of signature" {
        #[default]
        None = "none",
        Standard = "standard",
        Adult = "adult",
    }
}

/// The sender's own keys and values, in their order. A value that is not a string is kept as JSON text.
#[derive(Debug, Clone, Default, PartialEq, JsonSchema)]
#[schemars(with = "BTreeMap<Text, Text>")]
pub struct Metadata(pub Vec<(Text, Text)>);

impl Serialize for Metadata {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

impl<'de> Deserialize<'de> for Metadata {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        BTreeMap::<Text, Text>::deserialize(from).map(|pairs| Self(pairs.into_iter().collect()))
    }
}
