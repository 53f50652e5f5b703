//! This process's stream of events, and the recorder's control page.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicU8, AtomicU64};
use std::time::{Duration, SystemTime};

use crate::note::Note;
use crate::system::{self, now};

const VERSION: u32 = 1;
const WORDS: usize = 272 * 1024 / 8;
const FIRST_EVENT: usize = 16_384 / 8;
/// More than nearly any step writes.
const WORDS_A_STEP: usize = 1024;
const COPIED: usize = 1;
const CLEARED: usize = 2;
const COPIES_AHEAD: u64 = 256;

#[derive(Clone, Copy)]
pub enum Kind {
    Join = 1,
    Leave = 2,
    Request = 3,
    Grant = 4,
    Call = 5,
    Return = 6,
    Event = 7,
    Rewind = 8,
    Arrive = 9,
    Usage = 10,
    Write = 11,
    Read = 12,
    Seal = 14,
    Note = 15,
    Schedule = 16,
    Cancel = 17,
    Handle = 18,
}

/// The flag of an event whose times are integers.
pub const TICKS: u8 = 128;
pub const NO_TIME: u64 = f64::NAN.to_bits();

/// What a thread may read without the lock.
#[derive(Clone, Copy)]
pub struct Shared {
    pub folder: &'static Path,
    control: &'static [AtomicU8; 12],
    words: &'static [AtomicU64; WORDS],
}

impl Shared {
    pub fn gate(self) -> u8 {
        self.control[0].load(Acquire)
    }

    pub fn wants_values(self) -> bool {
        self.control[2].load(Acquire) == 0
    }

    pub fn has_recorder(self) -> bool {
        self.folder.join("alive").exists()
    }

    /// The recorder's answer to a ticket, once it is there.
    pub fn answer(self, ticket: u64) -> Option<[u64; 7]> {
        let answer = &self.words[8 * (ticket & 0xff) as usize..];
        (answer[7].load(Acquire) == ticket).then(|| std::array::from_fn(|index| answer[index].load(Acquire)))
    }
}

pub struct Stream {
    pub shared: Shared,
    name: String,
    next: usize,
    copies: u64,
    /// Nothing more is written once this is set.
    pub is_lost: bool,
}

pub fn program_name() -> String {
    let program = std::env::args_os().next().map(PathBuf::from).unwrap_or_default();
    program.file_name().map_or("program".into(), |name| name.to_string_lossy().into_owned())
}

fn tell_of_loss(folder: &Path, error: &io::Error) {
    let _ = File::create(folder.join(format!("ready/lost-{}-{}", std::process::id(), error.kind())));
}

impl Stream {
    pub fn open() -> Option<Self> {
        let folder: &Path = PathBuf::from(std::env::var_os("CLOCKSCOPE_RECORDER")?).leak();
        let control = system::map(&File::open(folder.join("control")).ok()?, 12, false).ok()?;
        if unsafe { control.add(8).cast::<u32>().read() } != VERSION {
            return None;
        }
        Self::create(folder, unsafe { &*control.cast() }).inspect_err(|error| tell_of_loss(folder, error)).ok()
    }

    fn create(folder: &'static Path, control: &'static [AtomicU8; 12]) -> io::Result<Self> {
        let name = format!("native-{}-{}", std::process::id(), now());
        let mut file = File::create_new(folder.join(format!("streams/{name}.live")))?;
        // Real zeros, since a full disk would otherwise end the program at some later write.
        file.write_all(&vec![0; WORDS * 8])?;
        let words: &[AtomicU64; WORDS] = unsafe { &*system::map(&file, WORDS * 8, true)?.cast() };
        words[0].store(u64::from(VERSION) | u64::from(std::process::id()) << 32, Release);
        let mut stream =
            Self { shared: Shared { folder, control, words }, name, next: FIRST_EVENT, copies: 0, is_lost: false };
        let date = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        stream
            .note(Note::new("hello").text("script", &program_name()).text("clock", "monotonic").with("unix_ns", date));
        File::create(folder.join("ready").join(&stream.name))?;
        Ok(stream)
    }

    #[inline]
    pub fn write(&mut self, kind: Kind, flags: u8, lane: u32, fields: &[u64]) {
        self.write_at(now(), kind, flags, lane, fields);
    }

    #[inline]
    pub fn write_at(&mut self, wall: i64, kind: Kind, flags: u8, lane: u32, fields: &[u64]) {
        let length = fields.len() + 2;
        if self.next + length > WORDS && !self.make_room() {
            return;
        }
        let event = &self.shared.words[self.next..self.next + length];
        event[0].store(kind as u64 | u64::from(flags) << 8 | (length as u64) << 16 | u64::from(lane) << 32, Release);
        event[1..].iter().zip(fields).for_each(|(word, field)| word.store(*field, Release));
        event[length - 1].store(wall as u64, Release);
        self.next += length;
    }

    pub fn note(&mut self, note: Note) {
        self.write(Kind::Note, 0, 0, &note.into_words());
        self.write(Kind::Seal, 0, 0, &[]);
    }

    /// Copying out takes time, and may wait for the recorder. Inside a step that would count as the lane's work.
    #[inline]
    pub fn make_room_for_a_step(&mut self) {
        if self.next + WORDS_A_STEP > WORDS {
            self.make_room();
        }
    }

    #[cold]
    fn make_room(&mut self) -> bool {
        if !self.is_lost
            && let Err(error) = self.copy_out()
        {
            tell_of_loss(self.shared.folder, &error);
            (self.is_lost, self.next) = (true, WORDS);
        }
        !self.is_lost
    }

    fn copy_out(&mut self) -> io::Result<()> {
        let copy = |number: u64| self.shared.folder.join(format!("streams/{}.{number}", self.name));
        loop {
            if !self.shared.has_recorder() {
                return Err(io::ErrorKind::BrokenPipe.into());
            }
            if !self.copies.checked_sub(COPIES_AHEAD).is_some_and(|oldest| copy(oldest).exists()) {
                break;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        let (events, bytes) = (self.shared.words[FIRST_EVENT..].as_ptr().cast::<u8>(), (self.next - FIRST_EVENT) * 8);
        fs::write(copy(self.copies), unsafe { std::slice::from_raw_parts(events, bytes) })?;
        self.copies += 1;
        self.shared.words[COPIED].store(self.copies, Release);
        unsafe { events.cast_mut().write_bytes(0, bytes) };
        self.shared.words[CLEARED].store(self.copies, Release);
        self.next = FIRST_EVENT;
        Ok(())
    }
}
