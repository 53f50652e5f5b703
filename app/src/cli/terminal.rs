//! Printing, progress and Ctrl+C.

use std::io::{ErrorKind, Write};
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result};
use crossbeam_channel::{RecvTimeoutError, bounded};
use indicatif::{ProgressBar, ProgressStyle};

use crate::formats::safe_json;
use crate::progress::{PATIENCE, Progress};
use crate::system;
use crate::words::{grouped, printable};

static PROGRESS: LazyLock<Progress> = LazyLock::new(Progress::default);

/// The command's progress. The first Ctrl+C cancels it, so that files are closed; a second exits.
pub fn progress() -> Progress {
    static HANDLER: OnceLock<()> = OnceLock::new();
    HANDLER.get_or_init(|| {
        // Without the handler Ctrl+C still ends the program, only less gently.
        let _ =
            system::on_stop_request(
                |_| if PROGRESS.is_cancelled() { std::process::exit(130) } else { PROGRESS.cancel() },
            );
    });
    PROGRESS.clone()
}

pub fn was_interrupted() -> bool {
    PROGRESS.is_cancelled()
}

/// Does `work`, and shows how it is going if it takes a while and a terminal is watching.
pub fn with_progress<T>(doing: &str, work: impl FnOnce(&Progress) -> T) -> T {
    let progress = progress();
    let (finished, is_over) = bounded::<()>(0);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let bar = ProgressBar::new_spinner().with_style(ProgressStyle::default_spinner());
            let mut wait = PATIENCE;
            while is_over.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                let amount = progress
                    .fraction()
                    .map_or_else(|| grouped(progress.done()), |fraction| format!("{:.0}%", fraction * 100.0));
                bar.set_message(format!("{doing}: {amount} (Ctrl+C stops)"));
                bar.tick();
                wait = Duration::from_millis(100);
            }
            bar.finish_and_clear();
        });
        let _finished = finished;
        work(&progress)
    })
}

/// Names come from users' files, so no escape sequence in one may reach the terminal.
fn harmless(text: &str) -> String {
    text.lines().map(|line| printable(line) + "\n").collect()
}

pub fn print(text: &str) -> Result<()> {
    write_out(&harmless(text))
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print_verbatim((serde_json::to_string_pretty(value)? + "\n").as_bytes())
}

/// For JSON or a script that is already laid out. It means the same, with nothing left that a terminal would act on.
pub fn print_verbatim(bytes: &[u8]) -> Result<()> {
    write_out(&safe_json::escaped(&String::from_utf8_lossy(bytes)))
}

/// A reader that has gone, such as `head`, is no error.
fn write_out(text: &str) -> Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot print"),
        _ => Ok(()),
    }
}

/// On standard error.
pub fn say(text: &str) {
    // There is nowhere left to report a failure to.
    let _ = std::io::stderr().write_all(harmless(text).as_bytes());
}
