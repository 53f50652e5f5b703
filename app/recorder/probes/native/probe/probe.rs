//! All that the probe knows of this process, behind one lock.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::ffi::c_int;
use std::hash::{BuildHasherDefault, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::{Mutex, Once, OnceLock};

use crate::note::Note;
use crate::stream::{Kind, Stream};
use crate::{fmi, gate, helics, mujoco, ns3, steps, system};

/// For keys that are addresses or small numbers, looked up at every event.
pub type Map<K, V> = HashMap<K, V, BuildHasherDefault<Mixer>>;

#[derive(Default)]
pub struct Mixer(u64);

impl Hasher for Mixer {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|byte| self.write_usize(usize::from(*byte)));
    }

    fn write_u32(&mut self, number: u32) {
        self.write_usize(number as usize);
    }

    fn write_usize(&mut self, number: usize) {
        self.0 = (self.0 ^ number as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// A lane's number, and that of the clock that it shares or 0.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Lane {
    pub id: u32,
    pub clock: u32,
}

// The flags of a `join`.
pub const GOES_BACK: u8 = 1;
pub const ONLY_CALLS: u8 = 2;
pub const AT_REST: u8 = 8;

pub struct Probe {
    pub stream: Stream,
    words: HashMap<String, u64>,
    lanes: u32,
    told: HashSet<String>,
    pub passes: gate::Passes,
    pub ns3: ns3::State,
    pub fmi: fmi::State,
    pub helics: helics::State,
    pub mujoco: mujoco::State,
}

impl Probe {
    fn open() -> Option<Mutex<Self>> {
        static WATCHING: Once = Once::new();
        let stream = Stream::open()?;
        WATCHING.call_once(|| unsafe {
            system::pthread_atfork(0, 0, start_afresh);
            system::on_exit(tell_of_ending, 0);
        });
        let (words, told, passes, ns3, fmi, helics, mujoco) = Default::default();
        Some(Mutex::new(Self { stream, words, lanes: 0, told, passes, ns3, fmi, helics, mujoco }))
    }

    pub fn has_word(&self, text: &str) -> bool {
        self.words.contains_key(text)
    }

    pub fn word(&mut self, text: &str) -> u64 {
        if let Some(word) = self.words.get(text) {
            return *word;
        }
        let word = self.words.len() as u64 + 1;
        self.stream.note(Note::new("word").with("id", word).text("text", text));
        self.words.insert(text.to_owned(), word);
        word
    }

    pub fn join(&mut self, name: &str, time: u64, clock: u32, flags: u8) -> Lane {
        self.lanes += 1;
        let name = self.word(name);
        self.stream.write(Kind::Join, flags, self.lanes, &[time, name, clock.into()]);
        Lane { id: self.lanes, clock }
    }

    pub fn leave(&mut self, lane: Lane) {
        self.passes.forget(lane);
        self.stream.write(Kind::Leave, 0, lane.id, &[]);
    }

    pub fn event(&mut self, lane: Lane, time: f64, name: &str) {
        let name = self.word(name);
        self.stream.write(Kind::Event, 0, lane.id, &[time.to_bits(), name]);
    }

    pub fn is_news(&mut self, text: &str) -> bool {
        self.told.insert(text.to_owned())
    }

    pub fn tell_once(&mut self, text: &str) {
        if self.is_news(text) {
            self.stream.note(Note::new("notice").text("text", text));
        }
    }
}

type Process = OnceLock<Option<Mutex<Probe>>>;

/// Replaced in a forked child, where the parent's lock may be held by a thread that is gone.
static PROCESS: AtomicPtr<Process> = AtomicPtr::new(std::ptr::null_mut());

thread_local! {
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
}

fn process() -> &'static Process {
    if PROCESS.load(Acquire).is_null() {
        let _ = PROCESS.compare_exchange(std::ptr::null_mut(), Box::into_raw(Box::default()), AcqRel, Acquire);
    }
    unsafe { &*PROCESS.load(Acquire) }
}

extern "C" fn start_afresh() {
    PROCESS.store(std::ptr::null_mut(), Release);
    steps::forget_thread();
}

/// Whether this process has had anything to say.
pub fn is_open() -> bool {
    process().get().is_some()
}

extern "C" fn tell_of_ending(status: c_int, _: usize) {
    if is_open() {
        with(|probe| probe.stream.note(Note::new("ending").with("status", status & 0xff)));
    }
}

/// Does nothing once the probe has stepped aside: after a panic, or with no recorder. It must not wait for long.
#[inline(always)]
pub fn with<T>(action: impl FnOnce(&mut Probe) -> T) -> Option<T> {
    // What we ask of a simulator may pass through a hook in its turn.
    if IS_INSIDE.replace(true) {
        return None;
    }
    let errno = system::__errno_location();
    let theirs = unsafe { *errno };
    let result = catch_unwind(AssertUnwindSafe(|| {
        let mut probe = process().get_or_init(Probe::open).as_ref()?.lock().ok()?;
        (!probe.stream.is_lost).then(|| action(&mut probe))
    }));
    unsafe { *errno = theirs };
    IS_INSIDE.set(false);
    result.unwrap_or_else(|_| tell_of_panic())
}

#[cold]
fn tell_of_panic<T>() -> Option<T> {
    if let Some(Some(probe)) = process().get()
        && let Err(poisoned) = probe.lock()
    {
        poisoned
            .into_inner()
            .tell_once("The probe in a compiled program failed, so the rest of its run was not recorded.");
    }
    None
}

pub fn tell_once(text: &str) {
    with(|probe| probe.tell_once(text));
}
