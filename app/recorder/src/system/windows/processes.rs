//! Starts a command in a job object, and learns how its processes end.

use std::collections::HashMap;
use std::io;
use std::os::windows::io::{AsRawHandle, HandleOrInvalid, HandleOrNull, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, ExitStatus};

use win32job::ExtendedLimitInfo;
use windows_sys::Win32::Foundation::{ERROR_INVALID_PARAMETER, WAIT_OBJECT_0};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NO_WINDOW, CREATE_SUSPENDED, GetExitCodeProcess, OpenProcess, OpenThread, PROCESS_QUERY_LIMITED_INFORMATION,
    PROCESS_SYNCHRONIZE, ResumeThread, THREAD_SUSPEND_RESUME, WaitForSingleObject,
};

use super::console;
use crate::system::{Exit, Fate};

/// The status with which Python's `multiprocessing` ends a worker. It calls that SIGTERM itself.
const DISMISSED: u32 = 0x1_0000;
const SIGTERM: i32 = 15;

pub fn exit_of(status: ExitStatus) -> Exit {
    Exit::Status(status.code().unwrap_or(1))
}

pub fn signal_name(signal: i32) -> Option<&'static str> {
    (signal == SIGTERM).then_some("SIGTERM")
}

/// A job object: the system's own list of a command's processes. An id that is used again cannot put a stranger on it.
#[derive(Default)]
pub struct Job(Option<win32job::Job>);

impl Job {
    /// It is started suspended, since a launcher would otherwise have a child before it is in the job.
    pub fn start(command: &mut Command) -> io::Result<(Child, Self)> {
        // With no console of ours to share, it would open a window for one.
        let window = if console::users() == 0 { CREATE_NO_WINDOW } else { 0 };
        let mut child = command.creation_flags(CREATE_SUSPENDED | window).spawn()?;
        // A program that asks to leave the job would otherwise fail. It is then known by its environment.
        let job = win32job::Job::create_with_limit_info(ExtendedLimitInfo::new().limit_breakaway_ok()).ok();
        let job = job.filter(|job| job.assign_process(child.as_raw_handle() as isize).is_ok());
        if let Err(error) = resume(child.id()) {
            child.kill()?;
            return Err(error);
        }
        Ok((child, Self(job)))
    }

    pub fn pids(&self) -> Option<Vec<u32>> {
        Some(self.0.as_ref()?.query_process_id_list().ok()?.into_iter().map(|pid| pid as u32).collect())
    }

    /// Returns whether it could. Closing the job kills by handle, and not by id.
    pub fn kill(&mut self) -> bool {
        let mut limits = ExtendedLimitInfo::new();
        limits.limit_kill_on_job_close();
        self.0.take().is_some_and(|job| job.set_extended_limit_info(&limits).is_ok())
    }
}

/// `std` does not give out a child's first thread, so it is looked for among all.
#[expect(unsafe_code)]
fn resume(pid: u32) -> io::Result<()> {
    // SAFETY: the handle is new, and so is ours to close.
    let threads = unsafe { HandleOrInvalid::from_raw_handle(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0)) };
    let threads = OwnedHandle::try_from(threads).map_err(|_| io::Error::last_os_error())?;
    let mut entry = THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..THREADENTRY32::default() };
    let mut has_resumed = false;
    // SAFETY: the handles are open while they are used, and `entry` states its own size.
    unsafe {
        let mut is_found = Thread32First(threads.as_raw_handle(), &mut entry);
        while is_found != 0 {
            if entry.th32OwnerProcessID == pid {
                let thread = HandleOrNull::from_raw_handle(OpenThread(THREAD_SUSPEND_RESUME, 0, entry.th32ThreadID));
                has_resumed |=
                    OwnedHandle::try_from(thread).is_ok_and(|it| ResumeThread(it.as_raw_handle()) != u32::MAX);
            }
            is_found = Thread32Next(threads.as_raw_handle(), &mut entry);
        }
    }
    if has_resumed { Ok(()) } else { Err(io::Error::other("it was started, but could not be set going")) }
}

/// A handle on each process that has a probe. It keeps the status for us, and the id from being used again.
#[derive(Default)]
pub struct Exits(HashMap<u32, io::Result<OwnedHandle>>);

impl Exits {
    #[expect(unsafe_code)]
    pub fn follow(&mut self, pid: u32) {
        const RIGHTS: u32 = PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_SYNCHRONIZE;
        // SAFETY: the handle is new, and so is ours to close.
        let handle = unsafe { HandleOrNull::from_raw_handle(OpenProcess(RIGHTS, 0, pid)) };
        self.0.insert(pid, OwnedHandle::try_from(handle).map_err(|_| io::Error::last_os_error()));
    }

    pub fn keep_only(&mut self, pids: &[u32]) {
        self.0.retain(|pid, _| pids.contains(pid));
    }

    /// `None` if it must be looked for among all processes.
    #[expect(unsafe_code)]
    pub fn fate(&self, pid: u32) -> Option<Fate> {
        let handle = match self.0.get(&pid)? {
            Ok(handle) => handle.as_raw_handle(),
            Err(error) => return (error.raw_os_error() == Some(ERROR_INVALID_PARAMETER as i32)).then_some(Fate::Gone),
        };
        let mut status = 0;
        // SAFETY: the handle is open, and one number is written to the place that is given.
        Some(if unsafe { WaitForSingleObject(handle, 0) } != WAIT_OBJECT_0 {
            Fate::Running
        } else if unsafe { GetExitCodeProcess(handle, &mut status) } == 0 {
            Fate::Gone
        } else if status == 0 {
            Fate::ExitedOrKilled
        } else if status == DISMISSED {
            Fate::Exited(Exit::Signal(SIGTERM))
        } else {
            Fate::Exited(Exit::Status(status as i32))
        })
    }
}
