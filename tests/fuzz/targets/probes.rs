//! What probes send, through the recorder's reading of it.
//!
//! Lengths and padding would stop most changes to real bytes, so the input is lines of text. Each is a digit, for which
//! of three processes says it, and then a note, or an event's kind, flags, lane and fields as numbers.

use clockscope_analysis::Run;
use clockscope_recorder::Request;
use clockscope_recorder::observer::Observer;
use clockscope_recorder::protocol::Queue;
use clockscope_recorder::system::Exit;
use clockscope_trace::Origin;

const PROCESSES: u8 = 3;
const NOTE: u8 = 15;

fn event(line: &str, wall: i64) -> Option<Vec<u8>> {
    let (kind, flags, lane, fields) = if line.starts_with('{') {
        (NOTE, 0, 0, format!("{line}{}", " ".repeat(8 - line.len() % 8)).into_bytes())
    } else {
        let word = |text: &str| text.parse().or_else(|_| text.parse().map(|time: f64| time.to_bits() as i64)).ok();
        let words: Vec<i64> = line.split(' ').map(word).collect::<Option<_>>()?;
        let ([kind, flags, lane], fields) = words.split_first_chunk()?;
        (*kind as u8, *flags as u8, *lane as u32, fields.iter().flat_map(|word| word.to_le_bytes()).collect())
    };
    let length = u16::try_from(fields.len() / 8 + 2).ok()?;
    Some([&[kind, flags][..], &length.to_le_bytes(), &lane.to_le_bytes(), &fields, &wall.to_le_bytes()].concat())
}

/// `None` if nothing was recorded.
pub fn record(input: &[u8]) -> Option<Run> {
    let mut queue = Queue::default();
    assert!(queue.extend(input, false, |wall, _| wall) <= input.len());
    queue.take_up_to(i64::MAX, drop);
    let mut observer = Observer::new(&Request { command: vec!["sim".into()], ..Request::default() });
    (0..PROCESSES).for_each(|process| observer.add_probe(process.into(), process.into()));
    let mut wall = 0;
    for (process, line) in input.split(|byte| *byte == b'\n').filter_map(<[u8]>::split_first) {
        wall += 700_000;
        let bytes = event(String::from_utf8_lossy(line).trim(), wall).unwrap_or_default();
        queue.extend(&bytes, true, |wall, _| wall);
        queue.take_up_to(wall, |event| observer.hear(u32::from(process % PROCESSES), event));
    }
    for process in 0..PROCESSES {
        observer.saw_ended(process.into(), wall);
        observer.hear_of_exit(process.into(), Exit::Status(process.into()));
    }
    while let Some(process) = observer.next_to_finish(None) {
        observer.finish_process(process, wall);
    }
    drop((observer.frames(), observer.slowest_callbacks(), observer.axis.notices()));
    let mut run = Run::new(Origin::default());
    run.append(&observer.trace.take()?);
    Some(run)
}
