//! What a command needs so that its programs in languages other than Python are recorded.

pub mod helics;
pub mod ns3;

use std::ffi::OsString;
use std::process::Command;

use crate::Request;
use crate::folder::Folder;

/// The files to put beside the Python probes, each with its path there.
pub fn files() -> Vec<(&'static str, &'static [u8])> {
    Vec::new()
}

/// The command's words, with any that a probe needs among them.
pub fn words(request: &Request, _folder: &Folder) -> Vec<OsString> {
    request.command.clone()
}

/// Sets the command's variables. Gives what to say of anything that cannot be recorded.
pub fn prepare(command: &mut Command, request: &Request, folder: &Folder) -> Vec<String> {
    helics::turn_on_profiler(command, folder.path());
    if request.ns3 || ns3::is_used_by(request) {
        ns3::turn_on_log(command);
    }
    Vec::new()
}
