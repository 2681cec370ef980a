//! Declaring a type, and bringing the facts that were added before then into line.

use waybill_shared_facts::{Shape, SharedFact};

use crate::encoding::{check_name, digest, millis, to_json};
use crate::{Memory, Result, Transaction};

impl Memory {
    /// From now on, facts of this type are checked and keyed by `shape`, whoever adds them.
    ///
    /// Those already stored are converted. Returns how many do not fit, or share a key with
    /// another: they stay as they are. Declaring the same shape again does nothing.
    pub fn declare(&self, shape: &Shape) -> Result<usize> {
        check_name("type", &shape.name)?;
        let marker = format!("declared/{}", shape.name);
        let done = digest(&to_json(shape));
        let mut current = self.begin()?;
        let declared = current.header.shapes.get(&shape.name) == Some(shape);
        if declared && current.marker(&marker)?.is_some_and(|found| found == done) {
            return Ok(0);
        }
        self.change_header(|header, _| {
            drop(header.shapes.insert(shape.name.clone(), shape.clone()))
        })?;
        let ids = self.facts(Some(&shape.name))?.map(|fact| Ok(fact?.id));
        let mut misfits = 0;
        for ids in ids.collect::<Result<Vec<_>>>()?.chunks(2000) {
            misfits += self.transaction(|tx| {
                tx.prefetch_facts(ids.iter().map(|id| (&*shape.name, &**id)))?;
                let fits = ids
                    .iter()
                    .map(|id| convert(tx, shape, id).map(|fits| usize::from(!fits)));
                fits.sum::<Result<usize>>()
            })?;
        }
        self.transaction(|tx| {
            tx.set_marker(&marker, &done);
            Ok(misfits)
        })
    }
}

/// Returns whether the fact now fits.
fn convert(tx: &mut Transaction, shape: &Shape, id: &str) -> Result<bool> {
    let Some(old) = tx.fact(&shape.name, id)? else {
        return Ok(true);
    };
    let mut new = SharedFact::clone(&old);
    if shape.conform(&mut new.fields).is_err() {
        return Ok(false);
    }
    new.id = shape.id_of(&new.fields).unwrap_or(new.id);
    let end = shape.ttl.map(|ttl| tx.now.as_millisecond() + millis(ttl));
    new.expires_at = new.expires_at.or(end);
    let occupant = tx.fact(&new.kind, &new.id)?;
    let moves = new.id != id;
    let taken = moves
        && occupant
            .as_ref()
            .is_some_and(|other| other.fields != new.fields);
    if taken || crate::facts::encode(&new).is_err() {
        return Ok(false);
    }
    tx.put(occupant, new)?;
    if moves {
        tx.remove(&shape.name, id)?;
    }
    Ok(true)
}
