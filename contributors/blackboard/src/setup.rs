//! What contributors are given while they are built, and what they tell their host of their files.

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::Watched;

pub type SetupError = Box<dyn std::error::Error + Send + Sync>;

/// What contributors share while they are built.
#[derive(Default)]
pub struct Setup {
    /// The folder that relative paths in settings start from.
    pub base_dir: PathBuf,
    /// Where the user keeps imported reference data.
    pub data_dir: Option<PathBuf>,
    /// Every path given to [`Setup::file`].
    pub files: Vec<PathBuf>,
    /// The version of each body of reference data in use, by name.
    pub data_versions: BTreeMap<String, String>,
    /// When each list that goes stale was imported, by name, for the host to report its age.
    pub imported: BTreeMap<String, SystemTime>,
    /// What the host is to watch.
    pub watched: Vec<Watched>,
    shared: HashMap<TypeId, Box<dyn Any + Send>>,
}

impl Setup {
    /// Resolves a path from the settings, [watches](Self::watch) the file, and notes it as part of the configuration.
    pub fn file(&mut self, path: impl AsRef<Path>) -> PathBuf {
        let path = self.base_dir.join(path);
        self.files.push(path.clone());
        self.watch(&path);
        path
    }

    /// Asks for the contributors to be built again when this file, or a file in this folder,
    /// changes, appears or goes. Call it before reading.
    pub fn watch(&mut self, path: impl Into<PathBuf>) {
        self.watched.push(Watched::new(path.into(), false));
    }

    /// As [`Self::watch`], but nothing may be decided while what was here is damaged or gone.
    pub fn require(&mut self, path: impl Into<PathBuf>) {
        self.watched.push(Watched::new(path.into(), true));
    }

    /// The one value of its type, for what several contributors, or they and their host, have in common.
    pub fn shared<T: Default + Send + 'static>(&mut self) -> &mut T {
        let value = self
            .shared
            .entry(TypeId::of::<T>())
            .or_insert_with(|| Box::new(T::default()));
        value
            .downcast_mut()
            .expect("values are stored under their own type")
    }
}
