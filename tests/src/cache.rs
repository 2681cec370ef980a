//! Downloads that are made once per machine, whatever the number of checkouts.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

/// The folder `~/.cache/waybill/NAME`. The first caller makes it with `fill`, while others wait.
pub fn cached(name: &str, fill: impl FnOnce(&Path)) -> PathBuf {
    let root = std::env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".cache")))
        .expect("a home folder, or XDG_CACHE_HOME")
        .join("waybill");
    fs::create_dir_all(&root).unwrap();
    let lock = File::create(root.join(format!("{name}.lock"))).unwrap();
    lock.lock().unwrap();
    let folder = root.join(name);
    let complete = folder.join(".complete");
    if !complete.exists() {
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir(&folder).unwrap();
        fill(&folder);
        File::create(complete).unwrap();
    }
    folder
}
