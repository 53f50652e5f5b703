//! What a command needs so that its programs in languages other than Python are recorded.
//!
//! On Linux one preloaded library does it all: it records compiled programs, and starts the probes of Java and Lisp
//! wherever those are run. Where it cannot be had, those two are reached only if they are the command itself.

pub mod helics;
mod lisp_command;
mod preload;

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

pub use self::preload::why_out_of_reach;
use crate::Request;
use crate::folder::Folder;

const JAVA_PROBE: &str = "java/probe.jar";
const LISP_PROBE: &str = "lisp/start.lisp";

/// What they record that has no Python probe.
pub const SYSTEMS: [&str; 4] = ["ns-3", "ACT-R", "jACT-R", "CommonReality"];

/// The files to put beside the Python probes, each with its path there.
pub fn files() -> Vec<(&'static str, &'static [u8])> {
    let mut files: Vec<(_, &[u8])> = vec![
        (JAVA_PROBE, include_bytes!("../../probes/java/probe.jar")),
        (LISP_PROBE, include_bytes!("../../probes/lisp/start.lisp")),
        ("lisp/stream.lisp", include_bytes!("../../probes/lisp/stream.lisp")),
        ("lisp/gate.lisp", include_bytes!("../../probes/lisp/gate.lisp")),
        ("lisp/act-r.lisp", include_bytes!("../../probes/lisp/act-r.lisp")),
    ];
    files.extend(preload::files());
    files
}

/// The command's words, with any that a probe needs among them.
pub fn words(request: &Request, folder: &Folder) -> Vec<OsString> {
    let is_preloaded = preload::obstacle(&folder.probes).is_none();
    with_probe(&request.command, &folder.probes).filter(|_| !is_preloaded).unwrap_or_else(|| request.command.clone())
}

fn with_probe(command: &[OsString], probes: &Path) -> Option<Vec<OsString>> {
    let (program, arguments) = command.split_first()?;
    let arguments = match Path::new(program).file_stem()?.to_str()? {
        "java" | "javaw" => {
            let mut agent = OsString::from("-javaagent:");
            agent.push(probes.join(JAVA_PROBE));
            [&[agent], arguments].concat()
        }
        "sbcl" if cfg!(unix) => lisp_command::with_probe(arguments, probes.join(LISP_PROBE).as_os_str())?,
        _ => return None,
    };
    Some([program.clone()].into_iter().chain(arguments).collect())
}

/// Sets the command's variables. Gives what to say of anything that cannot be recorded.
pub fn prepare(command: &mut Command, folder: &Folder) -> Vec<String> {
    helics::turn_on_profiler(command, folder.path());
    if let Some(obstacle) = preload::obstacle(&folder.probes) {
        return Vec::from_iter(obstacle.notice());
    }
    preload::turn_on(command, &folder.probes);
    command.env("CLOCKSCOPE_JAVA_PROBE", folder.probes.join(JAVA_PROBE));
    command.env("CLOCKSCOPE_LISP_PROBE", folder.probes.join(LISP_PROBE));
    Vec::new()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn rewritten(command: &str) -> Option<String> {
        let words: Vec<OsString> = command.split(' ').map(Into::into).collect();
        with_probe(&words, Path::new("/p"))?.join(" ".as_ref()).into_string().ok()
    }

    #[test]
    fn a_probe_goes_where_its_interpreter_takes_it() {
        let cases = [
            ("/jdk/bin/java -jar m.jar", "/jdk/bin/java -javaagent:/p/java/probe.jar -jar m.jar"),
            ("sbcl", "sbcl --load /p/lisp/start.lisp"),
            ("sbcl --tls-limit 9000 --load m", "sbcl --tls-limit 9000 --load /p/lisp/start.lisp --load m"),
            (
                "sbcl --end-runtime-options --script m",
                "sbcl --end-runtime-options --load /p/lisp/start.lisp --script m",
            ),
            (
                "sbcl --script m --help",
                "sbcl --noinform --disable-ldb --lose-on-corruption --end-runtime-options --load /p/lisp/start.lisp --script m --help",
            ),
        ];
        for (command, with_probe) in cases {
            assert_eq!(rewritten(command).as_deref(), Some(with_probe));
        }
    }

    #[test]
    fn other_commands_are_left_alone() {
        for command in [
            "javac M.java",
            "sbcl --version",
            "sbcl --core m.core",
            "sbcl --tls-limit",
            "sbcl --load /p/lisp/start.lisp",
        ] {
            assert_eq!(rewritten(command), None, "{command}");
        }
    }
}
