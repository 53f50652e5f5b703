//! What a path is asked for.

use std::path::PathBuf;

use crate::files::ExportFormat;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathPurpose {
    Open,
    Compare,
    Session,
    Scenario,
    Export(ExportFormat),
}

impl PathPurpose {
    /// For a file that is to be written.
    pub fn extension(self) -> Option<&'static str> {
        match self {
            Self::Open | Self::Compare => None,
            Self::Session => Some("clockscope"),
            Self::Scenario => Some("ron"),
            Self::Export(format) => Some(format.extension()),
        }
    }

    /// With the usual ending, if it is to be written and has none.
    pub fn completed(self, mut path: PathBuf) -> PathBuf {
        if let Some(extension) = self.extension()
            && path.extension().is_none()
        {
            path.set_extension(extension);
        }
        path
    }

    pub fn title_and_verb(self) -> (&'static str, &'static str) {
        match self {
            Self::Open => ("Open a file", "Open"),
            Self::Compare => ("Compare with a file", "Compare"),
            Self::Session => ("Save the session", "Save"),
            Self::Scenario => ("Save the scenario", "Save"),
            Self::Export(_) => ("Export the run", "Export"),
        }
    }
}

/// A typed path, as a file manager or a shell would have it.
pub fn typed_path(text: &str) -> PathBuf {
    let typed = text.trim().trim_matches(['"', '\'']);
    typed.strip_prefix("~/").zip(std::env::home_dir()).map_or_else(|| typed.into(), |(rest, home)| home.join(rest))
}
