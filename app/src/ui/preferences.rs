use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::timeline::Density;

/// Kept from one start to the next.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    pub recent: Vec<PathBuf>,

    pub density: Density,
    pub hides_inspector: bool,
    /// The sizes that panels have been dragged to, by name.
    pub panel_sizes: BTreeMap<String, f32>,
}

impl Preferences {
    pub(super) fn remember(&mut self, path: &Path) {
        const RECENT_FILES: usize = 10;
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        self.recent.retain(|recent| *recent != path);
        self.recent.insert(0, path);
        self.recent.truncate(RECENT_FILES);
    }
}
