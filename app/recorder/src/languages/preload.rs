//! Has `probes/native` preloaded into every program of the command, so that none of them is the worse for it.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::Request;

static PRELOAD: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/preload.so"));
static PROBE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/probe.so"));
const PROBE_PATH: &str = "native/probe.so";

/// glibc fills in the processor's name, and so a 32-bit program finds a library that it can load, where it would
/// have complained of ours. musl takes the path as it is, finds nothing, and says nothing.
const PRELOADED: &str = "native/$PLATFORM/clockscope.so";
const FOR_64_BITS: [&str; 3] =
    ["native/x86_64/clockscope.so", "native/haswell/clockscope.so", "native/xeon_phi/clockscope.so"];
const FOR_32_BITS: [&str; 2] = ["native/i686/clockscope.so", "native/i586/clockscope.so"];

/// A shared library for the i386 with nothing in it, as 32-bit words.
static EMPTY_LIBRARY: LazyLock<Vec<u8>> = LazyLock::new(|| {
    const DYNAMIC: u32 = 148;
    const HASH: u32 = DYNAMIC + 48;
    const ZEROS: u32 = HASH + 16;
    const END: u32 = ZEROS + 16;
    const READ_AND_WRITE: u32 = 6;
    let parts: [&[u32]; 7] = [
        // The header: its magic; a library for the i386; three segments of 32 bytes, described from byte 52.
        &[u32::from_le_bytes(*b"\x7fELF"), 0x01_01_01, 0, 0, 3 << 16 | 3, 1, 0, 52, 0, 0, 32 << 16 | 52, 3, 0],
        // The segments: all of the file, its dynamic section, and a stack that need not be executable.
        &[1, 0, 0, 0, END, END, READ_AND_WRITE, 4096],
        &[2, DYNAMIC, DYNAMIC, DYNAMIC, HASH - DYNAMIC, HASH - DYNAMIC, READ_AND_WRITE, 4],
        &[0x6474_e551, 0, 0, 0, 0, 0, READ_AND_WRITE, 16],
        // The dynamic section: where the hash table, the strings and the symbols are, and how long the last two are.
        &[4, HASH, 5, ZEROS, 6, ZEROS, 10, 1, 11, 16, 0, 0],
        &[1, 1, 0, 0],
        &[0; 4],
    ];
    parts.concat().into_iter().flat_map(u32::to_le_bytes).collect()
});

pub fn files() -> Vec<(&'static str, &'static [u8])> {
    let (ours, empty) = (FOR_64_BITS.map(|path| (path, PRELOAD)), FOR_32_BITS.map(|path| (path, &EMPTY_LIBRARY[..])));
    if PRELOAD.is_empty() { Vec::new() } else { [&[(PROBE_PATH, PROBE)], &ours[..], &empty].concat() }
}

/// What keeps the library from being preloaded. Every program would complain of it if we tried.
pub enum Obstacle {
    OtherSystem,
    Folder { probes: PathBuf, why: &'static str },
}

impl Obstacle {
    pub fn notice(&self) -> Option<String> {
        let Self::Folder { probes, why } = self else { return None };
        Some(format!(
            "Compiled programs are not recorded, since {} {why}. Set XDG_CACHE_HOME to another folder.",
            probes.display()
        ))
    }
}

#[cfg(target_os = "linux")]
fn forbids_programs(folder: &Path) -> bool {
    rustix::fs::statvfs(folder).is_ok_and(|disk| disk.f_flag.contains(rustix::fs::StatVfsMountFlags::NOEXEC))
}

#[cfg(not(target_os = "linux"))]
fn forbids_programs(_: &Path) -> bool {
    false
}

pub fn obstacle(probes: &Path) -> Option<Obstacle> {
    let why = if PRELOAD.is_empty() {
        return Some(Obstacle::OtherSystem);
    } else if probes.to_string_lossy().contains([' ', ':', '$']) {
        "has a character in its name that LD_PRELOAD cannot take"
    } else if forbids_programs(probes) {
        "is on a disk that is mounted noexec"
    } else {
        return None;
    };
    Some(Obstacle::Folder { probes: probes.to_owned(), why })
}

fn joined(parts: [Option<OsString>; 2]) -> OsString {
    parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(OsStr::new(":"))
}

pub fn turn_on(command: &mut Command, probes: &Path) {
    // The user's own libraries stay first. The library tells AddressSanitizer the same, but a program may overrule it.
    command
        .env("LD_PRELOAD", joined([std::env::var_os("LD_PRELOAD"), Some(probes.join(PRELOADED).into())]))
        .env("ASAN_OPTIONS", joined([Some("verify_asan_link_order=0".into()), std::env::var_os("ASAN_OPTIONS")]))
        .env("CLOCKSCOPE_NATIVE_PROBE", probes.join(PROBE_PATH));
}

/// Why no compiled simulator could have been seen in the command's own program, in words that follow "since".
pub fn why_out_of_reach(request: &Request) -> Option<String> {
    // The dynamic linker is named just after the header.
    const BYTES_SEARCHED: u64 = 4096;
    let program = request.command.first()?;
    let mut start = Vec::new();
    File::open(request.in_folder(program)).ok()?.take(BYTES_SEARCHED).read_to_end(&mut start).ok()?;
    let has = |text: &str| start.windows(text.len()).any(|part| part == text.as_bytes());
    let why = match &start[..] {
        [b'#', b'!', ..] => return None,
        _ if PRELOAD.is_empty() => "is compiled, and such programs are reached only on x86-64 Linux with glibc",
        [0x7f, b'E', b'L', b'F', 1, ..] => "is a 32-bit program",
        [0x7f, b'E', b'L', b'F', ..] if has("/ld-musl") => "uses musl, and not glibc",
        [0x7f, b'E', b'L', b'F', ..] if !has("/ld-") => "is linked statically",
        _ => return None,
    };
    Some(format!("{} {why}", program.display()))
}
