//! Starts the command, with a private folder for the probes and for what they write.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::{Child, Command};

use anyhow::{Context, Result, anyhow};
use include_dir::{Dir, include_dir};
use tempfile::TempDir;

use super::{Request, helics, ns3};
use crate::system::Family;

static PROBES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/assets/probes");

/// Names the file to which any program may append JSON lines.
const TRACE_VARIABLE: &str = "CLOCKSCOPE_TRACE";

// In the private folder.
pub const TRACE: &str = "trace.jsonl";
pub const NOTES: &str = "notes";
pub const STREAMS: &str = "streams";
const NAMES: &str = "names";

pub struct Prepared {
    command: Command,
    private: TempDir,
}

pub struct Launched {
    pub child: Child,
    pub family: Family,
    pub private: TempDir,
}

/// What can be recorded, in words. A probe's file begins with its library's name and a colon.
pub fn libraries() -> String {
    let files = PROBES.get_dir("clockscope_probes").into_iter().flat_map(Dir::files);
    let names = files.filter_map(|file| Some(file.contents_utf8()?.strip_prefix("\"\"\"")?.split_once(':')?.0));
    names.filter(|name| name.chars().all(char::is_alphanumeric)).collect::<Vec<_>>().join(", ") + " and ns-3"
}

fn private_folder() -> io::Result<TempDir> {
    let parent = std::path::absolute(std::env::temp_dir())?;
    let mut builder = tempfile::Builder::new();
    crate::system::keep_private(builder.prefix("clockscope-record-"));
    let folder = builder.tempdir_in(parent)?;
    PROBES.extract(folder.path())?;
    for name in [STREAMS, NAMES] {
        fs::create_dir(folder.path().join(name))?;
    }
    for name in [TRACE, NOTES, helics::LOG] {
        File::create(folder.path().join(name))?;
    }
    Ok(folder)
}

fn python_path(probes: &Path) -> Result<OsString> {
    let theirs = std::env::var_os("PYTHONPATH").filter(|path| !path.is_empty());
    let theirs = theirs.iter().flat_map(std::env::split_paths);
    std::env::join_paths([probes.to_owned()].into_iter().chain(theirs))
        .with_context(|| format!("{} cannot be put on PYTHONPATH; set TMPDIR to another folder", probes.display()))
}

pub fn prepare(request: &Request) -> Result<Prepared> {
    let (program, arguments) = request.command.split_first().context("there is no command to record")?;
    let private =
        private_folder().with_context(|| format!("cannot write the probes to {}", std::env::temp_dir().display()))?;
    let steps: Vec<String> = request.steps.iter().map(ToString::to_string).collect();
    let mut command = Command::new(program);
    command
        .args(arguments)
        .env("PYTHONPATH", python_path(private.path())?)
        .env(TRACE_VARIABLE, private.path().join(TRACE))
        .env("CLOCKSCOPE_STEP", steps.join(" "))
        .env("CLOCKSCOPE_PID", std::process::id().to_string());
    helics::turn_on_profiler(&mut command, private.path());
    if request.ns3 || ns3::is_used_by(request) {
        ns3::turn_on_log(&mut command);
    }
    if let Some(folder) = &request.folder {
        anyhow::ensure!(folder.is_dir(), "there is no folder {}", folder.display());
        command.current_dir(folder);
    }
    if request.output_to_stderr {
        command.stdout(io::stderr());
    }
    Ok(Prepared { command, private })
}

impl Prepared {
    pub fn spawn(mut self) -> Result<Launched> {
        let mut mark = OsString::from(format!("{TRACE_VARIABLE}="));
        mark.push(self.private.path().join(TRACE));
        let mut family = Family::new(mark).context("cannot see this system's processes")?;
        let child = self.command.spawn().map_err(|error| self.explain(&error))?;
        family.adopt(child.id());
        Ok(Launched { child, family, private: self.private })
    }

    fn explain(&self, error: &io::Error) -> anyhow::Error {
        let program = self.command.get_program().to_string_lossy();
        let is_a_file = self.command.get_current_dir().unwrap_or(Path::new(".")).join(&*program).is_file();
        let is_missing = error.kind() == ErrorKind::NotFound;
        if is_a_file && program.ends_with(".py") {
            anyhow!("cannot run {program} by itself; write `python {program}`")
        } else if is_missing && is_a_file && !program.contains(std::path::is_separator) {
            anyhow!("there is no command `{program}`; for the file in this folder, write ./{program}")
        } else if is_missing && program.contains(' ') {
            anyhow!("there is no command `{program}`; give its words without quotes, or after `sh -c`")
        } else if is_missing && !is_a_file {
            anyhow!("there is no command `{program}`")
        } else {
            anyhow!("cannot run {program}: {error}")
        }
    }
}
