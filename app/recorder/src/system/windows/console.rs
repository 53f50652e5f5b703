//! Clockscope is a console program, so that a shell waits for it and shows what it prints. Started from the desktop,
//! such a program is given a console window of its own.

use std::io::{self, IsTerminal};

use windows_sys::Win32::System::Console::{
    FreeConsole, GetConsoleProcessList, STD_ERROR_HANDLE, STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, SetStdHandle,
};

/// How many processes use our console, counting us. With no console, 0.
#[expect(unsafe_code)]
pub fn users() -> u32 {
    let mut first = 0;
    // SAFETY: the list has room for the one id that is asked for.
    unsafe { GetConsoleProcessList(&mut first, 1) }
}

/// Closes a console that was opened only for us, and returns whether it did. A shell's stays.
#[expect(unsafe_code)]
pub fn close_own_console() -> bool {
    if users() != 1 {
        return false;
    }
    let streams = [
        (STD_INPUT_HANDLE, io::stdin().is_terminal()),
        (STD_OUTPUT_HANDLE, io::stdout().is_terminal()),
        (STD_ERROR_HANDLE, io::stderr().is_terminal()),
    ];
    // A closed handle's number goes to the next file that is opened, and what we print would be written to that.
    for (stream, _) in streams.into_iter().filter(|(_, is_console)| *is_console) {
        // SAFETY: `std` asks for the handle at each use, and takes null for a stream that discards.
        unsafe { SetStdHandle(stream, std::ptr::null_mut()) };
    }
    // SAFETY: nothing refers to the console any more.
    unsafe { FreeConsole() != 0 }
}
