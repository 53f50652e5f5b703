//! The recorder's end of the files that the probes map.
//!
//! They are only ever read and written here, never mapped, so nothing that a program does to one can crash us.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::VERSION;

const ANSWER_BYTES: u64 = 64;
const EVENTS_BEGIN: u64 = 16_384;
/// So that one round of reading stays short, and within the processor's cache, however far behind we are.
const COPIES_A_READ: u64 = 1;

fn write_at(file: &mut File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.write_all(bytes)
}

/// The page that every probe looks at before each step.
pub struct ControlPage {
    file: File,
    gate: u8,
    looks: u8,
}

impl ControlPage {
    pub fn create(path: &Path, gate: u8, keeps_values: bool) -> io::Result<Self> {
        let mut page = [0; 4096];
        page[0] = gate;
        page[2] = u8::from(!keeps_values);
        page[8..12].copy_from_slice(&VERSION.to_le_bytes());
        let mut file = File::create_new(path)?;
        file.write_all(&page)?;
        Ok(Self { file, gate, looks: 0 })
    }

    pub fn set_gate(&mut self, gate: u8) -> io::Result<()> {
        if std::mem::replace(&mut self.gate, gate) == gate { Ok(()) } else { write_at(&mut self.file, 0, &[gate]) }
    }

    pub fn ask_for_frames(&mut self) -> io::Result<()> {
        self.looks = self.looks.wrapping_add(1);
        write_at(&mut self.file, 1, &[self.looks])
    }
}

/// Lets a lane through the gate, and says how long it need not ask again. Its times are in the lane's own unit.
pub struct Answer {
    pub gate: u8,
    pub is_for_whole_clock: bool,
    pub from: f64,
    pub until: f64,
    pub delay: i64,
    pub pace_wall: i64,
    pub pace_time: f64,
    pub pace_rate: f64,
}

#[derive(PartialEq)]
struct Header {
    version: u32,
    pid: u32,
    copied: u64,
    cleared: u64,
}

impl Header {
    fn read(live: &mut File) -> io::Result<Self> {
        let mut words = [[0; 8]; 3];
        live.rewind()?;
        live.read_exact(words.as_flattened_mut())?;
        let [first, copied, cleared] = words.map(u64::from_le_bytes);
        Ok(Self { version: first as u32, pid: (first >> 32) as u32, copied, cleared })
    }
}

/// One probe's events.
pub struct Stream {
    pub pid: u32,
    /// Its files' path, without their endings.
    stem: PathBuf,
    live: File,
    copies_read: u64,
    /// How many bytes of the events at hand have been read.
    offset: usize,
    readings: [Vec<u8>; 2],
}

impl Stream {
    pub fn open(stem: PathBuf) -> io::Result<Self> {
        let mut live = File::options().read(true).write(true).open(stem.with_extension("live"))?;
        let Header { version, pid, .. } = Header::read(&mut live)?;
        if version != VERSION {
            return Err(io::Error::other(format!("its probe speaks version {version}, and we speak {VERSION}")));
        }
        Ok(Self { pid, stem, live, copies_read: 0, offset: 0, readings: Default::default() })
    }

    /// Gives the bytes that have come, and returns whether those were all. `take` is also told whether the probe has
    /// finished writing them, and says how many it has used.
    pub fn read(&mut self, mut take: impl FnMut(&[u8], bool) -> usize) -> io::Result<bool> {
        let header = Header::read(&mut self.live)?;
        let last_copy = header.copied.min(self.copies_read + COPIES_A_READ);
        while self.copies_read < last_copy {
            let path = self.stem.with_extension(self.copies_read.to_string());
            take(fs::read(&path)?.get(self.offset..).unwrap_or_default(), true);
            fs::remove_file(path)?;
            self.copies_read += 1;
            self.offset = 0;
        }
        if self.copies_read < header.copied {
            return Ok(false);
        }
        // Every event has been copied out, and none can be written before they are cleared.
        if header.cleared != header.copied {
            return Ok(true);
        }
        let steady = self.read_live()?;
        if Header::read(&mut self.live)? != header {
            return Ok(false);
        }
        self.offset += take(&self.readings[0][..steady], false);
        Ok(true)
    }

    /// The probe may be writing as we read, so the bytes are read twice. Returns how many were the same both times.
    fn read_live(&mut self) -> io::Result<usize> {
        /// More zeros than any event has in a row.
        const UNWRITTEN: [u8; 128] = [0; 128];
        let [first, second] = &mut self.readings;
        let start = SeekFrom::Start(EVENTS_BEGIN + self.offset as u64);
        first.clear();
        self.live.seek(start)?;
        while (&self.live).take(first.len().max(512) as u64).read_to_end(first)? > 0 && !first.ends_with(&UNWRITTEN) {}
        if first.first().is_none_or(|kind| *kind == 0) {
            return Ok(0);
        }
        second.resize(first.len(), 0);
        self.live.seek(start)?;
        self.live.read_exact(second)?;
        let words = first.as_chunks::<8>().0.iter().zip(second.as_chunks::<8>().0);
        Ok(8 * words.take_while(|(first, second)| first == second).count())
    }

    pub fn answer(&mut self, ticket: u64, answer: &Answer) -> io::Result<()> {
        let words = [
            u64::from(answer.gate) | u64::from(answer.is_for_whole_clock) << 8,
            answer.from.to_bits(),
            answer.until.to_bits(),
            answer.delay as u64,
            answer.pace_wall as u64,
            answer.pace_time.to_bits(),
            answer.pace_rate.to_bits(),
        ];
        let place = (ticket & 0xff).max(1) * ANSWER_BYTES;
        write_at(&mut self.live, place, words.map(u64::to_le_bytes).as_flattened())?;
        // The ticket is what the probe waits for, so it comes last.
        self.live.write_all(&ticket.to_le_bytes())
    }

    /// What Python's `faulthandler` has written, on a crash or while C code kept the probe from running.
    pub fn dump(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.stem.with_extension("dump")).unwrap_or_default()).into_owned()
    }

    /// Once the process has ended. What cannot be removed now goes with the folder.
    pub fn remove(self) {
        for extension in ["live", "dump"] {
            let _ = fs::remove_file(self.stem.with_extension(extension));
        }
    }
}
