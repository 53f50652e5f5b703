//! Starts the command, with what the probes need in its environment.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, anyhow, ensure};
use include_dir::Dir;

use crate::folder::{CONTROL, Folder, PYTHON_PROBES};
use crate::gate::Gate;
use crate::protocol::ControlPage;
use crate::system::{Family, Witness};
use crate::{Console, MASK, Request, languages, refusal_of, search_path};

/// Names the private folder. Every process of the command is known by it too.
const RECORDER_VARIABLE: &str = "CLOCKSCOPE_RECORDER";

pub struct Prepared {
    command: Command,
    /// As it was typed.
    program: String,
    folder: Folder,
    control: ControlPage,
    notices: Vec<String>,
}

pub struct Launched {
    pub child: Child,
    pub family: Family,
    pub witness: Witness,
    pub control: ControlPage,
    pub folder: Folder,
    /// What is known, before it runs, of what cannot be recorded.
    pub notices: Vec<String>,
}

/// What can be recorded, in words. A probe's file begins with its library's name and a colon.
pub fn libraries() -> String {
    let files = PYTHON_PROBES.get_dir("clockscope_probes").into_iter().flat_map(Dir::files);
    let names = files.filter_map(|file| Some(file.contents_utf8()?.strip_prefix("\"\"\"")?.split_once(':')?.0));
    let names = names.filter(|name| name.chars().all(char::is_alphanumeric)).chain(languages::SYSTEMS);
    names.collect::<Vec<_>>().join(", ")
}

fn python_path(probes: &Path) -> Result<OsString> {
    let theirs = std::env::var_os("PYTHONPATH").filter(|path| !path.is_empty());
    let theirs = theirs.iter().flat_map(std::env::split_paths);
    std::env::join_paths([probes.to_owned()].into_iter().chain(theirs))
        .with_context(|| format!("{} cannot be put on PYTHONPATH", probes.display()))
}

fn check(request: &Request) -> Result<()> {
    ensure!(!request.command.is_empty(), "there is no command to record");
    ensure!(request.masked().is_empty(), "the command has {MASK} where a credential was; type that again");
    let planned = request.gate.at.iter().filter_map(|timed| timed.change.as_ref());
    for change in request.gate.changes.iter().chain(planned) {
        refusal_of(change).map_or(Ok(()), |why| Err(anyhow!("`{change}` cannot be set: {why}")))?;
    }
    if let Some(folder) = &request.folder {
        ensure!(folder.is_dir(), "there is no folder {}", folder.display());
    }
    Ok(())
}

fn connect_console(command: &mut Command, console: Console, folder: &Folder) -> io::Result<()> {
    match console {
        Console::Shared => {}
        Console::ToStderr => drop(command.stdout(io::stderr())),
        Console::Copied | Console::Kept => {
            let [out, error] =
                folder.output_paths().map(|path| File::options().create_new(true).append(true).open(path));
            // Python holds back what it prints to a file, and a paused program would seem to have printed less.
            command.stdout(out?).stderr(error?).env("PYTHONUNBUFFERED", "1");
            if console == Console::Kept {
                command.stdin(Stdio::null());
            }
        }
    }
    Ok(())
}

pub fn prepare(request: &Request) -> Result<Prepared> {
    check(request)?;
    let no_room = || format!("cannot write to {}", std::env::temp_dir().display());
    let folder = Folder::create().with_context(no_room)?;
    let gate = Gate::new(request.gate.clone()).epoch();
    let control =
        ControlPage::create(&folder.path().join(CONTROL), gate, request.keeps_values).with_context(no_room)?;
    let steps: Vec<String> = request.steps.iter().map(ToString::to_string).collect();
    let words = languages::words(request, &folder);
    let mut command = Command::new(search_path::find(&words[0], &request.in_folder("")));
    command
        .args(&words[1..])
        .envs(search_path::without_uvx().map(|path| ("PATH", path)))
        .env("PYTHONPATH", python_path(&folder.python_probes())?)
        .env("CLOCKSCOPE_PYTHON_PROBES", folder.python_probes())
        .env(RECORDER_VARIABLE, folder.path())
        .env("CLOCKSCOPE_TRACE", &folder.lines)
        .env("CLOCKSCOPE_STEP", steps.join("\n"));
    if let Some(folder) = &request.folder {
        command.current_dir(folder);
    }
    connect_console(&mut command, request.console, &folder).with_context(no_room)?;
    let notices = languages::prepare(&mut command, &folder);
    Ok(Prepared { command, program: words[0].to_string_lossy().into_owned(), folder, control, notices })
}

impl Prepared {
    pub fn spawn(mut self) -> Result<Launched> {
        let mut mark = OsString::from(format!("{RECORDER_VARIABLE}="));
        mark.push(self.folder.path());
        let mut family = Family::new(mark).context("cannot see this system's processes")?;
        let witness = Witness::start();
        let child = family.start(&mut self.command).map_err(|error| self.explain(&error))?;
        Ok(Launched { child, family, witness, control: self.control, folder: self.folder, notices: self.notices })
    }

    fn explain(&self, error: &io::Error) -> anyhow::Error {
        let program = &self.program;
        let is_a_file = self.command.get_current_dir().unwrap_or(Path::new(".")).join(program).is_file();
        let is_missing = error.kind() == ErrorKind::NotFound;
        if is_a_file && program.ends_with(".py") {
            anyhow!("cannot run {program} by itself; write `python {program}`")
        } else if is_missing && is_a_file && !program.contains(std::path::is_separator) {
            anyhow!("there is no command `{program}`; for the file in this folder, write ./{program}")
        } else if is_missing && program.contains(' ') {
            let shell = if cfg!(windows) { "cmd /c" } else { "sh -c" };
            anyhow!("there is no command `{program}`; give its words without quotes, or after `{shell}`")
        } else if is_missing && !is_a_file {
            anyhow!("there is no command `{program}`")
        } else {
            anyhow!("cannot run {program}: {error}")
        }
    }
}
