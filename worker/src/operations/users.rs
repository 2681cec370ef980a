//! Local users and their passwords, and the log of what people did.

use std::time::Duration;

use anyhow::anyhow;
use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use waybill_memory::{Act, Event, Memory, Millis, Subject};
use waybill_schemas::Text;
use waybill_schemas::spelling::quoted;

use super::actor::{Actor, Role};
use super::failure::{Failure, Result};
use super::sessions;

const USERS: &str = "user/";
const SHORTEST_PASSWORD: usize = 12;
const LONGEST_NAME: usize = 64;
const MOST_TRIES: u32 = 5;
const TRIES_WITHIN: Duration = Duration::from_secs(300);
pub const ACTS_SHOWN: usize = 100;

#[derive(Serialize, Deserialize)]
struct User {
    role: Role,
    password_hash: String,
}

#[derive(Serialize, Deserialize)]
struct Tries {
    count: u32,
    until: Millis,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewUser {
    pub name: String,
    pub role: Role,
    /// At least 12 characters. Without one, a user who exists keeps theirs.
    pub password: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Deed {
    pub at: String,
    pub who: Text,
    pub action: Text,
    pub about: Option<Text>,
    pub consignment: Option<String>,
}

/// A name has no spaces, which keeps it apart from those that the program gives.
fn user_name(typed: &str) -> Option<String> {
    let name = typed.trim().to_lowercase();
    let is_allowed = |c: char| c.is_alphanumeric() || "._-@+".contains(c);
    let is_name = name.starts_with(char::is_alphanumeric) && name.chars().all(is_allowed);
    (is_name && name.len() <= LONGEST_NAME).then_some(name)
}

fn hash(password: &str) -> Result<String> {
    let hashed = Argon2::default().hash_password(password.as_bytes());
    Ok(hashed
        .map_err(|cause| anyhow!("cannot hash a password: {cause}"))?
        .to_string())
}

/// Adds or changes a user, and signs them out everywhere.
pub fn save(memory: &Memory, actor: &Actor, new: NewUser) -> Result<Actor> {
    actor.require(Role::Admin)?;
    let name = user_name(&new.name).ok_or_else(|| {
        Failure::Invalid(format!(
            "a name is up to {LONGEST_NAME} letters, digits and . _ - @ +"
        ))
    })?;
    let too_short = || {
        Failure::Invalid(format!(
            "a password needs at least {SHORTEST_PASSWORD} characters"
        ))
    };
    let new_hash = match &new.password {
        Some(password) if password.chars().count() < SHORTEST_PASSWORD => return Err(too_short()),
        password => password.as_deref().map(hash).transpose()?,
    };
    let marker = format!("{USERS}{name}");
    memory.transaction(|tx| {
        let old_hash = tx.note::<User>(&marker)?.map(|user| user.password_hash);
        let user = User {
            role: new.role,
            password_hash: new_hash.clone().or(old_hash).ok_or_else(too_short)?,
        };
        tx.set_note(&marker, &user);
        tx.remove_marker(&format!("tries/of/{name}"));
        tx.acted(actor.act("saved_user", Some(&format!("{name} ({})", new.role))));
        Ok::<_, Failure>(())
    })?;
    sessions::end_all(memory, &name)?;
    Ok(Actor {
        name: name.into(),
        role: new.role,
    })
}

pub fn remove(memory: &Memory, actor: &Actor, typed: &str) -> Result<()> {
    actor.require(Role::Admin)?;
    let missing = || Failure::Missing(format!("there is no user {}", quoted(typed)));
    let name = user_name(typed).ok_or_else(missing)?;
    let marker = format!("{USERS}{name}");
    memory.transaction(|tx| {
        tx.marker(&marker)?.ok_or_else(missing)?;
        tx.remove_marker(&marker);
        tx.acted(actor.act("removed_user", Some(&name)));
        Ok::<_, Failure>(())
    })?;
    sessions::end_all(memory, &name).map(drop)
}

pub fn list(memory: &Memory, actor: &Actor) -> Result<Vec<Actor>> {
    actor.require(Role::Admin)?;
    let users = memory.notes::<User>(USERS)?.into_iter();
    Ok(users
        .map(|(name, user)| Actor {
            name: name.into(),
            role: user.role,
        })
        .collect())
}

pub fn exist(memory: &Memory) -> Result<bool> {
    Ok(!memory.markers(USERS)?.is_empty())
}

/// A name that nobody has is refused as slowly, and as often, as a wrong password.
pub fn check_password(memory: &Memory, typed: &str, password: &str) -> Result<Actor> {
    let name = user_name(typed).unwrap_or_default();
    let user: Option<User> = memory.begin()?.note(&format!("{USERS}{name}"))?;
    // Unknown names share 65,536 counts, so that guessing cannot fill the store.
    let tries = match &user {
        Some(_) => format!("tries/of/{name}"),
        None => format!(
            "tries/unknown/{:.4}",
            format!("{:x}", Sha256::digest(&name))
        ),
    };
    count_try(memory, &tries)?;
    let wrong = Failure::NotSignedIn("that name and password do not match");
    let Some(user) = user else {
        hash(password)?;
        return Err(wrong);
    };
    let stored = PasswordHash::new(&user.password_hash)
        .map_err(|_| anyhow!("the stored password of {name} is damaged; set it again"))?;
    if Argon2::default()
        .verify_password(password.as_bytes(), &stored)
        .is_err()
    {
        return Err(wrong);
    }
    memory.transaction(|tx| {
        tx.remove_marker(&tries);
        Ok::<_, Failure>(())
    })?;
    Ok(Actor {
        name: name.into(),
        role: user.role,
    })
}

/// Before the password is looked at, so that tries made at once all count.
fn count_try(memory: &Memory, marker: &str) -> Result<()> {
    memory.transaction(|tx| {
        let now = tx.time_in(Duration::ZERO);
        let recent = tx.note::<Tries>(marker)?.filter(|tries| tries.until > now);
        let mut tries = recent.unwrap_or(Tries {
            count: 0,
            until: tx.time_in(TRIES_WITHIN),
        });
        if tries.count >= MOST_TRIES {
            return Err(Failure::TooMany(
                "too many tries with that name; wait five minutes",
            ));
        }
        tries.count += 1;
        tx.set_note(marker, &tries);
        Ok(())
    })
}

/// The latest first.
pub fn activity(memory: &Memory, actor: &Actor, limit: usize) -> Result<Vec<Deed>> {
    actor.require(Role::Admin)?;
    let mut deeds = Vec::new();
    for entry in memory.recent(Subject::Acts)?.take(limit) {
        let entry = entry?;
        if let Event::Act(Act {
            who,
            action,
            about,
            consignment,
        }) = entry.event
        {
            let at = format!("{:.0}", entry.at);
            deeds.push(Deed {
                at,
                who,
                action,
                about,
                consignment,
            });
        }
    }
    Ok(deeds)
}
