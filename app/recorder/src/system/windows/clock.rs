//! The wall clock. Python's `perf_counter` and C++'s `steady_clock`, and so HELICS's profile, read the same counter.

use std::time::Duration;

use clockscope_trace::time::Span;
use windows_sys::Win32::System::Performance::{QueryPerformanceCounter, QueryPerformanceFrequency};
use windows_sys::Win32::System::WindowsProgramming::QueryUnbiasedInterruptTime;

/// The name that probes give the clock of [`now`].
pub const CLOCK_NAME: &str = "performance_counter";
/// By how much a wait with a timeout usually overruns: one tick of the system's timer.
pub const TIMER_RESOLUTION: Duration = Duration::from_millis(16);
/// A thread is charged for its processor by whole ticks of that timer.
pub const CPU_TIME_RESOLUTION: Span = Span::millis(16);

/// In nanoseconds. It goes on while the machine sleeps.
#[expect(unsafe_code)]
pub fn now() -> i64 {
    let (mut ticks, mut frequency) = (0, 1);
    // SAFETY: each writes one number to the place that it is given.
    unsafe {
        QueryPerformanceCounter(&mut ticks);
        QueryPerformanceFrequency(&mut frequency);
    }
    (i128::from(ticks) * 1_000_000_000 / i128::from(frequency)) as i64
}

/// In nanoseconds. It stands still while the machine sleeps.
#[expect(unsafe_code)]
pub fn time_awake() -> i64 {
    let mut hundreds = 0;
    // SAFETY: it writes one number to the place that it is given.
    unsafe { QueryUnbiasedInterruptTime(&mut hundreds) };
    hundreds as i64 * 100
}
