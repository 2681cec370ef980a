//! Terms that hold for everyone, and those of single accounts.

use foldhash::HashMap;
use waybill_schemas::Text;

#[derive(Default)]
pub(crate) struct ByAccount<T> {
    everyone: T,
    accounts: HashMap<Text, T>,
}

impl<T: Default> ByAccount<T> {
    pub fn entry(&mut self, account: Option<Text>) -> &mut T {
        match account {
            Some(account) => self.accounts.entry(account).or_default(),
            None => &mut self.everyone,
        }
    }

    /// The account's own, and then everyone's.
    pub fn of(&self, account: Option<&str>) -> impl Iterator<Item = &T> {
        let own = account.and_then(|account| self.accounts.get(account));
        own.into_iter().chain([&self.everyone])
    }

    pub fn all(&self) -> impl Iterator<Item = &T> {
        self.accounts.values().chain([&self.everyone])
    }

    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.accounts.values_mut().chain([&mut self.everyone])
    }
}
