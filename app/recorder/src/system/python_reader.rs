//! Reads the stacks of a running Python process. Only on Linux, which lets a process read its descendants.

/// One thread's stack.
pub struct PythonStack {
    /// The system's number for the thread, which Python keeps from 3.11 on.
    pub thread: Option<u64>,
    /// One frame a line, the outermost first: its function, its file and the line of its `def`, with tabs between.
    pub frames: String,
}

#[cfg(target_os = "linux")]
pub struct PythonReader(py_spy::PythonSpy);

#[cfg(target_os = "linux")]
impl PythonReader {
    /// `None` for a process that is no Python that we know. The error is for one that we may not read.
    pub fn open(pid: u32) -> std::io::Result<Option<Self>> {
        use py_spy::config::{Config, LineNo, LockingStrategy};
        // This asks for the same leave as reading its memory does.
        match std::fs::File::open(format!("/proc/{pid}/mem")) {
            Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => return Err(error),
            _ => {}
        }
        let config = Config {
            blocking: LockingStrategy::NonBlocking,
            lineno: LineNo::First,
            collect_thread_names: false,
            ..Config::default()
        };
        Ok(py_spy::PythonSpy::new(pid as py_spy::Pid, &config).ok().map(Self))
    }

    /// Of the threads that run the program's code. `None` if they changed under our eyes.
    pub fn stacks(&mut self) -> Option<Vec<PythonStack>> {
        const FRAMES_KEPT: usize = 128;
        let stack = |trace: py_spy::StackTrace| {
            let own = trace.frames.iter().filter(|frame| !frame.filename.contains("clockscope_probes"));
            let mut lines: Vec<_> =
                own.take(FRAMES_KEPT).map(|it| format!("{}\t{}\t{}", it.name, it.filename, it.line)).collect();
            lines.reverse();
            PythonStack { thread: trace.os_thread_id, frames: lines.join("\n") }
        };
        Some(self.0.get_stack_traces().ok()?.into_iter().map(stack).filter(|it| !it.frames.is_empty()).collect())
    }
}

#[cfg(not(target_os = "linux"))]
pub struct PythonReader(std::convert::Infallible);

#[cfg(not(target_os = "linux"))]
impl PythonReader {
    pub fn open(_pid: u32) -> std::io::Result<Option<Self>> {
        Err(std::io::ErrorKind::Unsupported.into())
    }

    pub fn stacks(&mut self) -> Option<Vec<PythonStack>> {
        match self.0 {}
    }
}
