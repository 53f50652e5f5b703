//! The probe for compiled programs, on x86-64 Linux with glibc. `../preload` loads it when a simulator is first called.
//!
//! Each simulator's module has a `hook`, which says what to do around each of its functions. `docs/protocol.md` has
//! what is written. Nearly everything here trusts what the simulator's own header says of a function's arguments.

#![allow(unsafe_op_in_unsafe_fn)]

mod fmi;
mod gate;
mod helics;
mod hook;
mod interpreters;
mod json;
#[path = "../../../src/languages/lisp_command.rs"]
mod lisp_command;
mod mujoco;
mod note;
mod ns3;
mod probe;
mod steps;
mod stream;
mod symbols;
mod system;
mod values;

use std::ffi::{CStr, c_char, c_int};
use std::panic::catch_unwind;
use std::sync::Once;

use system::Library;

/// The program's standard error is not ours to write to. A panic only makes the probe step aside.
fn silence_panics() {
    static SILENCED: Once = Once::new();
    SILENCED.call_once(|| std::panic::set_hook(Box::new(|_| {})));
}

/// These would report our own memory and locks, which they cannot see into, as the program's faults.
fn is_sanitized() -> bool {
    [c"__tsan_init", c"__msan_init"].into_iter().any(system::is_defined)
}

/// The function to call in place of `real`.
#[unsafe(no_mangle)]
unsafe extern "C" fn clockscope_hook(name: *const c_char, real: usize) -> usize {
    silence_panics();
    let name = CStr::from_ptr(name).to_string_lossy();
    let hooked = catch_unwind(|| {
        let library = Library::at(real)?;
        let hooks = [ns3::hook, fmi::hook, helics::hook, mujoco::hook, interpreters::hook];
        let around = hooks.into_iter().find_map(|hook| hook(&name, &library))?;
        if is_sanitized() {
            probe::tell_once(
                "A program built with ThreadSanitizer or MemorySanitizer was not recorded. Build it without.",
            );
            return None;
        }
        let hooked = hook::install(&name, real, around);
        if hooked.is_none() {
            probe::tell_once("One process loaded more than 500 FMUs, and the later ones were not recorded.");
        }
        hooked
    });
    hooked.ok().flatten().unwrap_or(real)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clockscope_start_sbcl(count: c_int, arguments: *const *const c_char) {
    silence_panics();
    let _ = catch_unwind(|| interpreters::restart_sbcl(std::slice::from_raw_parts(arguments, count as usize)));
}
