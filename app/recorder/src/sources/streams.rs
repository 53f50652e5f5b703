//! The streams of all probes, as one row of events in the order of their wall times.
//!
//! Events are let go of by rounds of reading. Whatever was stamped before a round began has been written by then, so
//! once every stream has been read to its end, nothing earlier can come. There is no guess of how late an event may be.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use clockscope_trace::time::Span;

use crate::folder::{READY, STREAMS};
use crate::observer::ProbeId;
use crate::protocol::{Answer, Event, Note, Queue, Stream};
use crate::system::{self, Exit};

/// So that a stream that is far ahead of one that we are behind with waits on disk, and not in memory.
const BYTES_QUEUED: usize = 2 << 20;

pub enum News {
    Opened {
        id: ProbeId,
        pid: u32,
    },
    /// The process can be recorded no further.
    Lost {
        id: Option<ProbeId>,
        pid: u32,
        why: String,
    },
    /// The probes have started in this Python process.
    Reached {
        pid: u32,
    },
    /// A parent has learnt how its child ended.
    Reaped {
        pid: u32,
        exit: Exit,
    },
}

struct Reader {
    stream: Stream,
    queue: Queue,
    /// What to add to its wall times to get ours, once it has said hello.
    offset: Option<i64>,
    /// Whether its clock is one that only its probe knows, such as Java's.
    has_own_clock: bool,
    latest: i64,
    is_at_end: bool,
}

pub struct Streams {
    folder: PathBuf,
    readers: BTreeMap<ProbeId, Reader>,
    opened: ProbeId,
    /// The offset of each clock, by its name. Streams on one clock stay exactly aligned with each other.
    clocks: HashMap<String, i64>,
}

fn is_own_clock(name: &str) -> bool {
    ![system::CLOCK_NAME, "monotonic", "calendar"].contains(&name)
}

impl Streams {
    pub fn new(folder: &Path) -> Self {
        let clocks = HashMap::from([(system::CLOCK_NAME.to_owned(), 0)]);
        Self { folder: folder.to_owned(), readers: BTreeMap::new(), opened: 0, clocks }
    }

    /// The offset of each clock that a probe has named.
    pub fn clock_offsets(&self) -> impl Iterator<Item = i64> {
        self.clocks.values().copied()
    }

    /// For a system on which the probes' own clocks stand still while the machine sleeps, and ours does not.
    pub fn catch_up_after_sleep(&mut self, length: Span) {
        let of_clocks = self.clocks.iter_mut().filter(|(name, _)| is_own_clock(name)).map(|(_, offset)| offset);
        let of_readers = self.readers.values_mut().filter(|it| it.has_own_clock).flat_map(|it| &mut it.offset);
        of_clocks.chain(of_readers).for_each(|offset| *offset = offset.saturating_add(length.0));
    }

    fn find_new(&mut self, news: &mut Vec<News>) -> io::Result<()> {
        for entry in fs::read_dir(self.folder.join(READY))? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            match fs::remove_file(entry.path()) {
                // Its process is still making it, and has made no step since.
                Err(error) if system::is_in_use(&error) => continue,
                removed => removed?,
            }
            let pid = |text: &str| text.parse().unwrap_or(0);
            if let Some((process, why)) = name.strip_prefix("lost-").and_then(|rest| rest.split_once('-')) {
                let id = self.readers.iter().find(|(_, it)| it.stream.pid == pid(process)).map(|(id, _)| *id);
                news.push(News::Lost { id, pid: pid(process), why: why.to_owned() });
            } else if let Some((process, status)) = name.strip_prefix("reaped-").and_then(|rest| rest.split_once('-')) {
                let exit = |status: i32| if status < 0 { Exit::Signal(-status) } else { Exit::Status(status) };
                news.extend(status.parse().map(|status| News::Reaped { pid: pid(process), exit: exit(status) }));
            } else if let Some(process) = name.strip_prefix("reached-") {
                news.push(News::Reached { pid: pid(process) });
            } else {
                let stream = Stream::open(self.folder.join(STREAMS).join(name))?;
                self.opened += 1;
                news.push(News::Opened { id: self.opened, pid: stream.pid });
                let (queue, latest) = (Queue::default(), 0);
                let reader = Reader { stream, queue, offset: None, has_own_clock: false, latest, is_at_end: false };
                self.readers.insert(self.opened, reader);
            }
        }
        Ok(())
    }

    /// Reads what has come in a round that `began` then. Gives the wall time up to which all events are here.
    pub fn read(&mut self, began: i64, news: &mut Vec<News>) -> io::Result<i64> {
        self.find_new(news)?;
        let mut complete = began;
        for (id, reader) in &mut self.readers {
            let Reader { stream, queue, offset, has_own_clock, latest, is_at_end } = reader;
            let mut stamp = |wall: i64, note: Option<&[u8]>| {
                if let (None, Some(note)) = (*offset, note)
                    && let Ok(Note::Hello { clock, unix_ns, .. }) = serde_json::from_slice(note)
                {
                    let aligned = || unix_ns.saturating_add(system::unix_to_ours()).saturating_sub(wall);
                    *has_own_clock = is_own_clock(&clock);
                    *offset = Some(*self.clocks.entry(clock).or_insert_with(aligned));
                }
                // A stamp from the future would hold back everything behind it.
                *latest = wall.saturating_add(offset.unwrap_or(0)).min(began + 100_000_000).max(*latest);
                *latest
            };
            *is_at_end = queue.bytes() < BYTES_QUEUED
                && stream.read(|bytes, is_complete| queue.extend(bytes, is_complete, &mut stamp)).unwrap_or_else(
                    |error| {
                        news.push(News::Lost { id: Some(*id), pid: stream.pid, why: error.to_string() });
                        true
                    },
                );
            if !*is_at_end {
                complete = complete.min(*latest);
            }
        }
        Ok(complete)
    }

    /// Gives each event up to that wall time, the earliest first. Returns whether there were any.
    pub fn release(&mut self, up_to: i64, mut take: impl FnMut(ProbeId, Event)) -> bool {
        let mut waiting: Vec<(ProbeId, &mut Queue)> =
            self.readers.iter_mut().map(|(id, reader)| (*id, &mut reader.queue)).collect();
        let mut were_any = false;
        loop {
            waiting.retain(|(_, queue)| queue.first_wall().is_some_and(|wall| wall <= up_to));
            waiting.sort_by_key(|(id, queue)| (queue.first_wall(), *id));
            let until = waiting.get(1).and_then(|(_, next)| next.first_wall()).unwrap_or(up_to);
            let Some((id, queue)) = waiting.first_mut() else { return were_any };
            let id = *id;
            queue.take_up_to(until, |event| take(id, event));
            were_any = true;
        }
    }

    pub fn is_behind(&self) -> bool {
        self.readers.values().any(|reader| !reader.is_at_end)
    }

    /// Whether all that it had written by the last round has been given out.
    pub fn is_drained(&self, id: ProbeId) -> bool {
        self.readers.get(&id).is_none_or(|reader| reader.is_at_end && reader.queue.bytes() == 0)
    }

    pub fn answer(&mut self, id: ProbeId, ticket: u64, mut answer: Answer) -> io::Result<()> {
        let Some(reader) = self.readers.get_mut(&id) else { return Ok(()) };
        answer.pace_wall -= reader.offset.unwrap_or(0);
        reader.stream.answer(ticket, &answer)
    }

    pub fn dump(&self, id: ProbeId) -> String {
        self.readers.get(&id).map(|reader| reader.stream.dump()).unwrap_or_default()
    }

    pub fn remove(&mut self, id: ProbeId) {
        if let Some(reader) = self.readers.remove(&id) {
            reader.stream.remove();
        }
    }
}
