//! What is done before `main`, in the two interpreters whose probes a launching script can lose.

use core::ffi::{CStr, c_char, c_int};

use crate::{Address, from_probe, snprintf, strstr, variable};

type Start = unsafe extern "C" fn(c_int, *const *const c_char);

unsafe extern "C" {
    static program_invocation_short_name: *const c_char;
    fn setenv(name: *const c_char, value: *const c_char, replace: c_int) -> c_int;
}

#[used]
#[unsafe(link_section = ".init_array")]
static START: Start = start;

unsafe extern "C" fn start(count: c_int, arguments: *const *const c_char) {
    // SAFETY: libc has set the name, and the probe exports its function with this type.
    unsafe {
        let program = program_invocation_short_name;
        if program.is_null() {
            return;
        }
        if strstr(program, c"python".as_ptr()) == program {
            restore_python_path();
        } else if CStr::from_ptr(program) == c"sbcl"
            && let Some(start_sbcl) = from_probe(c"clockscope_start_sbcl")
        {
            core::mem::transmute::<Address, Start>(start_sbcl)(count, arguments);
        }
    }
}

/// For a script that says `PYTHONPATH=src python model.py`.
fn restore_python_path() {
    let Some(probes) = variable(c"CLOCKSCOPE_PYTHON_PROBES") else { return };
    let theirs = variable(c"PYTHONPATH").unwrap_or_default();
    let mut both = [0; 1 << 15];
    // An empty entry would mean the working folder.
    let format = if theirs.is_empty() { c"%s%s" } else { c"%s:%s" };
    // SAFETY: all are C strings, and there is no other thread yet.
    unsafe {
        let length = snprintf(both.as_mut_ptr(), both.len(), format.as_ptr(), probes.as_ptr(), theirs.as_ptr());
        if strstr(theirs.as_ptr(), probes.as_ptr()).is_null() && (length as usize) < both.len() {
            setenv(c"PYTHONPATH".as_ptr(), both.as_ptr(), 1);
        }
    }
}
