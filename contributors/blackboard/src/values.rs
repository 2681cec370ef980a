//! Holds every value claimed for one fact, behind an interface that hides their type.

use std::any::Any;
use std::ops::Range;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) trait Values: Any + Send {
    fn len(&self) -> usize;
    fn truncate(&mut self, len: usize);
    fn same(&self, one: Range<usize>, other: Range<usize>) -> bool;
    fn erased(&self, index: usize) -> &dyn erased_serde::Serialize;
    fn push_json(&mut self, value: serde_json::Value) -> serde_json::Result<()>;
}

impl<V: PartialEq + Serialize + DeserializeOwned + Send + 'static> Values for Vec<V> {
    fn len(&self) -> usize {
        Vec::len(self)
    }

    fn truncate(&mut self, len: usize) {
        Vec::truncate(self, len);
    }

    fn same(&self, one: Range<usize>, other: Range<usize>) -> bool {
        self[one] == self[other]
    }

    fn erased(&self, index: usize) -> &dyn erased_serde::Serialize {
        &self[index]
    }

    fn push_json(&mut self, value: serde_json::Value) -> serde_json::Result<()> {
        serde_json::from_value(value).map(|value| self.push(value))
    }
}

const WRONG_TYPE: &str = "the fact holds values of another type";

impl dyn Values {
    #[inline]
    pub(crate) fn typed<V: 'static>(&self) -> &[V] {
        (self as &dyn Any)
            .downcast_ref::<Vec<V>>()
            .expect(WRONG_TYPE)
    }

    #[inline]
    pub(crate) fn typed_mut<V: 'static>(&mut self) -> &mut Vec<V> {
        (self as &mut dyn Any).downcast_mut().expect(WRONG_TYPE)
    }
}

/// The value of one claim, whatever its type. That of a set is a sequence.
#[derive(Clone)]
pub struct Value<'a> {
    pub(crate) values: &'a dyn Values,
    pub(crate) range: Range<usize>,
    pub(crate) is_set: bool,
}

impl<'a> Value<'a> {
    /// The members of a set, or the one value of any other fact.
    pub fn members(&self) -> impl Iterator<Item = &'a dyn erased_serde::Serialize> + use<'a> {
        let values = self.values;
        self.range.clone().map(move |index| values.erased(index))
    }

    /// Each of those members as a value of its own.
    pub fn each(&self) -> impl Iterator<Item = Self> + use<'a> {
        let values = self.values;
        self.range.clone().map(move |index| Self {
            values,
            range: index..index + 1,
            is_set: false,
        })
    }

    /// The one value of a fact that is no set, if its type is `V`.
    pub fn only<V: 'static>(&self) -> Option<&'a V> {
        self.downcast()?.first().filter(|_| !self.is_set)
    }

    /// The same members with their type, if it is `V`.
    pub fn downcast<V: 'static>(&self) -> Option<&'a [V]> {
        (self.values as &dyn Any)
            .downcast_ref::<Vec<V>>()
            .map(|values| &values[self.range.clone()])
    }
}

impl Serialize for Value<'_> {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if self.is_set {
            to.collect_seq(self.members())
        } else {
            self.values.erased(self.range.start).serialize(to)
        }
    }
}
