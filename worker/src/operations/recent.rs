//! Answers that are slow to work out, kept for a short while and renewed behind their readers' backs.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::failure::Result;

const RENEWED_AFTER: Duration = Duration::from_secs(5);
const LONGEST_KEPT: Duration = Duration::from_secs(60);

/// Its keys must be few.
pub struct Recent<T>(Mutex<HashMap<String, Kept<T>>>);

struct Kept<T> {
    answer: Arc<T>,
    began: Instant,
    is_being_renewed: bool,
}

impl<T: Send + Sync + 'static> Recent<T> {
    pub fn new() -> Arc<Self> {
        Arc::new(Self(Mutex::default()))
    }

    pub fn get(
        self: &Arc<Self>,
        key: String,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<Arc<T>> {
        let mut all = self.0.lock().unwrap();
        all.retain(|_, kept| kept.began.elapsed() < LONGEST_KEPT);
        let Some(kept) = all.get_mut(&key) else {
            drop(all);
            let kept = Kept::of(work)?;
            let answer = kept.answer.clone();
            self.0.lock().unwrap().insert(key, kept);
            return Ok(answer);
        };
        if kept.began.elapsed() > RENEWED_AFTER && !kept.is_being_renewed {
            kept.is_being_renewed = true;
            let recent = self.clone();
            std::thread::spawn(move || recent.renew(&key, Kept::of(work).ok()));
        }
        Ok(kept.answer.clone())
    }

    /// After a failure the next reader does the work, and is told of it.
    fn renew(&self, key: &str, new: Option<Kept<T>>) {
        let mut all = self.0.lock().unwrap();
        // One that has been forgotten meanwhile must not come back.
        if all.get(key).is_some_and(|kept| kept.is_being_renewed) {
            all.remove(key);
            all.extend(new.map(|new| (key.into(), new)));
        }
    }

    pub fn forget(&self) {
        self.0.lock().unwrap().clear();
    }
}

impl<T> Kept<T> {
    fn of(work: impl FnOnce() -> Result<T>) -> Result<Self> {
        let began = Instant::now();
        Ok(Self {
            answer: work()?.into(),
            began,
            is_being_renewed: false,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_is_kept_by_its_key_until_it_is_forgotten() {
        let recent = Recent::new();
        let get = |key: &str, answer: u8| *recent.get(key.into(), move || Ok(answer)).unwrap();
        assert_eq!([get("a", 1), get("a", 2), get("b", 3)], [1, 1, 3]);
        recent.forget();
        assert_eq!(get("a", 4), 4);
    }
}
