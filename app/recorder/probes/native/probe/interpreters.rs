//! Puts their own probes into Java and SBCL, however deep in a script they are started.

use std::ffi::{CString, OsStr, OsString, c_char};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::hook::{Around, Call, Returned};
use crate::lisp_command;
use crate::system::{Library, bytes_at, items_at};

#[repr(C)]
#[derive(Clone, Copy)]
struct JavaOption {
    text: usize,
    extra: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct JavaArguments {
    version: i32,
    count: i32,
    options: usize,
    ignores_unknown: u8,
}

/// With an agent, a virtual machine complains aloud of an archive of classes that was made without one.
const AGAINST_AGENTS: [&[u8]; 4] = [b"-XX:SharedArchiveFile", b"-XX:ArchiveClassesAtExit", b"-XX:AOT", b"-Xshare:dump"];

/// `JAVA_TOOL_OPTIONS` would do this too, but every virtual machine then prints a line about it.
unsafe fn create_java(agent: &CString, call: &Call) -> Returned {
    let Some(theirs) = items_at::<JavaArguments>(call.word(2), 1).first() else { return call.go_on() };
    let options = items_at::<JavaOption>(theirs.options, theirs.count.max(0) as usize);
    let has = |start: &[u8]| options.iter().any(|option| bytes_at(option.text).starts_with(start));
    if has(agent.as_bytes()) || AGAINST_AGENTS.into_iter().any(has) {
        return call.go_on();
    }
    let options = [options, &[JavaOption { text: agent.as_ptr() as usize, extra: 0 }]].concat();
    let ours = JavaArguments { count: options.len() as i32, options: options.as_ptr() as usize, ..*theirs };
    let create = std::mem::transmute::<usize, unsafe extern "C" fn(usize, usize, &JavaArguments) -> i32>(call.real());
    Returned { word: create(call.word(0), call.word(1), &ours) as usize, float: 0.0 }
}

pub fn hook(name: &str, library: &Library) -> Option<Around> {
    let jar = std::env::var_os("CLOCKSCOPE_JAVA_PROBE").filter(|_| name == "JNI_CreateJavaVM")?;
    // A runtime that was cut down to fit one application may have no means to load an agent, and would not start.
    let can_load_agents = library.path().parent()?.with_file_name("libinstrument.so").exists();
    if !can_load_agents || std::fs::File::open(&jar).is_err() {
        return None;
    }
    let agent = CString::new([b"-javaagent:", jar.as_bytes()].concat()).ok()?;
    Some(Box::new(move |call| unsafe { create_java(&agent, call) }))
}

/// SBCL reads no variable that names a file to load, so it is started again with one among its arguments.
pub unsafe fn restart_sbcl(words: &[*const c_char]) -> Option<()> {
    let probe = std::env::var_os("CLOCKSCOPE_LISP_PROBE").filter(|probe| std::fs::File::open(probe).is_ok())?;
    let words: Vec<OsString> = words.iter().map(|word| OsStr::from_bytes(bytes_at(*word as usize)).into()).collect();
    let (name, arguments) = words.split_first()?;
    let program = std::env::current_exe().ok().filter(|program| program.ends_with("sbcl"))?;
    let _ = Command::new(program).arg0(name).args(lisp_command::with_probe(arguments, &probe)?).exec();
    None
}
