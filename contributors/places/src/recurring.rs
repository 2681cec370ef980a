//! Remembers, on each thread, what was worked out for addresses that recur, as senders' do.

use std::cell::RefCell;
use std::thread::LocalKey;

use foldhash::HashMap;
use smallvec::SmallVec;
use waybill_schemas::{Address, Party, Text};

use crate::locate::Located;
use crate::normalise::{Normalised, NotACountry};
use crate::places::Places;

/// At this many, all are forgotten. They take about 3 MB.
const MOST_ADDRESSES: usize = 4096;
/// A longer address is worked out each time.
const MOST_BYTES: usize = 256;
/// No text holds these bytes.
const FIELD_END: u8 = 0xff;
const ABSENT: u8 = 0xfe;

/// All that an answer depends on.
type Question = SmallVec<[u8; MOST_BYTES]>;
type Answers<T> = RefCell<HashMap<Box<[u8]>, Box<T>>>;

thread_local! {
    static NORMALISED: Answers<Normalised> = Answers::default();
    static LOCATED: Answers<Located> = Answers::default();
}

impl Places {
    /// As [`normalise`](Self::normalise), and quicker if the address is likely to come again.
    pub fn normalise_recurring(&self, party: &Party) -> Result<Normalised, NotACountry> {
        let parts = [&party.city, &party.region, &party.postcode];
        let question = self.question(&party.country, parts, &party.lines);
        if let Some(known) = recall(&NORMALISED, &question) {
            return Ok(known);
        }
        Ok(remember(&NORMALISED, &question, self.normalise(party)?))
    }

    /// As [`locate`](Self::locate), and quicker if the address is likely to come again.
    pub fn locate_recurring(&self, address: &Address) -> Located {
        let parts = [&address.city, &address.region, &address.postcode];
        let mut question = self.question(&address.country, parts, &address.lines);
        question.push(address.kind as u8);
        recall(&LOCATED, &question)
            .unwrap_or_else(|| remember(&LOCATED, &question, self.locate(address)))
    }

    fn question(&self, country: &Text, parts: [&Option<Text>; 3], lines: &[Text]) -> Question {
        let mut question = Question::from_slice(&self.edition.to_le_bytes());
        let mut add = |field: Option<&Text>| {
            question.extend_from_slice(field.map_or(&[ABSENT], |text| text.as_bytes()));
            question.push(FIELD_END);
        };
        add(Some(country));
        parts.into_iter().for_each(|part| add(part.as_ref()));
        lines.iter().for_each(|line| add(Some(line)));
        question
    }
}

fn recall<T: Clone>(answers: &'static LocalKey<Answers<T>>, question: &[u8]) -> Option<T> {
    answers.with_borrow(|answers| answers.get(question).map(|answer| T::clone(answer)))
}

fn remember<T: Clone>(answers: &'static LocalKey<Answers<T>>, question: &[u8], answer: T) -> T {
    if question.len() <= MOST_BYTES {
        answers.with_borrow_mut(|answers| {
            if answers.len() >= MOST_ADDRESSES {
                answers.clear();
            }
            answers.insert(question.into(), answer.clone().into());
        });
    }
    answer
}
