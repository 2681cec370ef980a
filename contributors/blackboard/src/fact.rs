//! What a fact is: a name, a type of value, and a key by which it can have several.

use std::any::{TypeId, type_name};
use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use schemars::Schema;
use serde::de::DeserializeOwned;
use serde::{Serialize, Serializer};

use crate::values::Values;

/// Something that can be known on a board. Declare one with [`fact!`](crate::fact!).
pub trait Fact: 'static {
    const NAME: &'static str;
    /// A set is the union of its claims. Any other fact is contested, each key on its own.
    const SET: bool = false;
    type Key: Key;
    type Value: PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static;

    /// What a value looks like, where its type implements `JsonSchema`.
    fn schema() -> Option<Schema> {
        None
    }
}

/// Declares a fact: `fact!(pub Risk("risk"): u8)`, `fact!(Code("code"): String, per usize)` or
/// `fact!(Signal("signal"): set of String)`.
#[macro_export]
macro_rules! fact {
    ($(#[$meta:meta])* $vis:vis $fact:ident($name:expr): set of $value:ty) => {
        $crate::fact!(@ $(#[$meta])* $vis $fact, $name, $value, (), true);
    };
    ($(#[$meta:meta])* $vis:vis $fact:ident($name:expr): $value:ty, per $key:ty) => {
        $crate::fact!(@ $(#[$meta])* $vis $fact, $name, $value, $key, false);
    };
    ($(#[$meta:meta])* $vis:vis $fact:ident($name:expr): $value:ty) => {
        $crate::fact!(@ $(#[$meta])* $vis $fact, $name, $value, (), false);
    };
    (@ $(#[$meta:meta])* $vis:vis $fact:ident, $name:expr, $value:ty, $key:ty, $set:literal) => {
        $(#[$meta])*
        $vis enum $fact {}

        impl $crate::Fact for $fact {
            const NAME: &'static str = $name;
            const SET: bool = $set;
            type Key = $key;
            type Value = $value;

            fn schema() -> Option<$crate::__schema::Schema> {
                #[allow(unused_imports)]
                use $crate::__schema::Undescribed as _;
                <$crate::__schema::Of<$value>>::schema()
            }
        }
    };
}

/// Tells a fact's values apart. Indexes are dense, since the board keeps a cell for each.
pub trait Key: Copy + 'static {
    /// By index, where the keys are a fixed few.
    const NAMES: &[&str] = &[];

    fn index(self) -> usize;
    fn from_index(index: usize) -> Self;

    fn label(index: usize) -> Option<KeyLabel> {
        let name = Self::NAMES.get(index).copied();
        Some(name.map_or(KeyLabel::Index(index), KeyLabel::Name))
    }
}

impl Key for () {
    fn index(self) -> usize {
        0
    }

    fn from_index(_: usize) {}

    fn label(_: usize) -> Option<KeyLabel> {
        None
    }
}

impl Key for usize {
    fn index(self) -> usize {
        self
    }

    fn from_index(index: usize) -> Self {
        index
    }
}

/// A key as the trail shows it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum KeyLabel {
    Index(usize),
    Name(&'static str),
}

impl fmt::Display for KeyLabel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Index(index) => index.fmt(f),
            Self::Name(name) => name.fmt(f),
        }
    }
}

impl Serialize for KeyLabel {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

/// How far a claim is to be trusted, from 0 to 100.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Confidence(u8);

impl Confidence {
    pub const CERTAIN: Self = Self(100);

    pub fn percent(self) -> u8 {
        self.0
    }
}

impl From<u8> for Confidence {
    fn from(percent: u8) -> Self {
        Self(percent.min(100))
    }
}

/// All that the board needs to know of a fact, without its type.
#[derive(Debug, Clone)]
pub struct FactSpec {
    pub name: Cow<'static, str>,
    pub is_set: bool,
    pub label: fn(usize) -> Option<KeyLabel>,
    pub key_names: &'static [&'static str],
    pub schema: fn() -> Option<Schema>,
    pub(crate) type_id: TypeId,
    pub(crate) type_name: &'static str,
    pub(crate) new_values: fn() -> Box<dyn Values>,
}

impl FactSpec {
    pub fn of<F: Fact>() -> Self {
        Self {
            name: F::NAME.into(),
            is_set: F::SET,
            label: F::Key::label,
            key_names: F::Key::NAMES,
            schema: F::schema,
            type_id: TypeId::of::<F>(),
            type_name: type_name::<F>(),
            new_values: || Box::new(Vec::<F::Value>::new()),
        }
    }

    /// A fact that is named at run time and holds one `serde_json::Value`.
    pub fn dynamic(name: impl Into<String>) -> Self {
        crate::fact!(DeclaredInSettings(""): serde_json::Value);
        Self {
            name: name.into().into(),
            ..Self::of::<DeclaredInSettings>()
        }
    }

    pub fn is<F: Fact>(&self) -> bool {
        self.type_id == TypeId::of::<F>()
    }
}

/// How a contributor refers to a fact.
#[derive(Debug, Clone)]
pub enum FactRef {
    Spec(FactSpec),
    /// Whichever fact another contributor declares under this name.
    Named(String),
}

/// A fact's place on the boards of one [`Wiring`](crate::Wiring).
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FactId(pub(crate) u32);

impl FactId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Using the slot panics if the fact's values are not those of `F`.
    pub fn typed<F: Fact>(self) -> Slot<F> {
        Slot {
            id: self,
            fact: PhantomData,
        }
    }
}

/// A [`FactId`] that knows its fact's type.
pub struct Slot<F> {
    pub id: FactId,
    fact: PhantomData<fn() -> F>,
}

impl<F> Clone for Slot<F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F> Copy for Slot<F> {}
