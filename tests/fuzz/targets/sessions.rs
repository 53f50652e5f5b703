//! The sample sessions, changed as some bytes say. Each four bytes are one change: what kind, where, and to what.

use std::io::{Read, Write};
use std::sync::LazyLock;

use clockscope_formats::session::{Analysis, Indexed, Wanted, read_run, write_index};
use clockscope_trace::paged::reading;
use clockscope_trace::{Batch, Kinds, Origin, Record, Trace};

const SAMPLES: [&[u8]; 5] = [
    include_bytes!("../../sessions/format-1.clockscope"),
    include_bytes!("../../sessions/format-2.clockscope"),
    include_bytes!("../../sessions/format-2-log.clockscope"),
    include_bytes!("../../sessions/format-1-attached.clockscope"),
    FORMAT_3,
];
const FORMAT_3: &[u8] = include_bytes!("../../sessions/format-3.clockscope");

#[derive(Clone, Copy)]
enum Packing {
    None,
    Frame,
    Block,
}

impl Packing {
    fn of(label: &[u8], sample: &[u8]) -> Self {
        match label {
            b"RECS" if sample == FORMAT_3 => Self::Block,
            b"RUNS" | b"NAME" | b"INPT" | b"FLDS" | b"RECS" => Self::Frame,
            _ => Self::None,
        }
    }

    fn unpack(self, payload: &[u8]) -> Vec<u8> {
        let mut bytes = Vec::new();
        match self {
            Self::None => bytes.extend(payload),
            Self::Frame => drop(lz4_flex::frame::FrameDecoder::new(payload).read_to_end(&mut bytes).unwrap()),
            Self::Block => bytes = lz4_flex::decompress_size_prepended(payload).unwrap(),
        }
        bytes
    }

    fn pack(self, bytes: Vec<u8>) -> Vec<u8> {
        match self {
            Self::None => bytes,
            Self::Frame => {
                let mut packer = lz4_flex::frame::FrameEncoder::new(Vec::new());
                packer.write_all(&bytes).unwrap();
                packer.finish().unwrap()
            }
            Self::Block => lz4_flex::compress_prepend_size(&bytes),
        }
    }
}

/// Most changes replace a byte, and the rest insert one.
fn apply([kind, low, high, byte]: [u8; 4], bytes: &mut Vec<u8>) {
    let at = usize::from(u16::from_le_bytes([low, high])) % bytes.len().max(1);
    bytes.splice(at..(at + usize::from(kind < 192)).min(bytes.len()), [byte]);
}

/// A sample with some bytes inside its blocks changed, and the checksums made good: they would otherwise stop every
/// change at the door. A byte that is left over at the end chooses the sample.
pub fn patched(input: &[u8]) -> Vec<u8> {
    let (changes, choice) = input.as_chunks();
    let sample = SAMPLES[choice.first().map_or(0, |choice| usize::from(*choice) % SAMPLES.len())];
    let (magic, mut rest) = sample.split_at(16);
    let mut file = magic.to_vec();
    for number in 0_u32.. {
        let (header, body) = rest.split_at(12);
        let (label, length) = (&header[..4], u32::from_le_bytes(header[4..8].try_into().unwrap()));
        let packing = Packing::of(label, sample);
        let mut bytes = packing.unpack(&body[..length as usize]);
        rest = &body[length as usize..];
        changes.iter().filter(|it| u32::from(it[0] % 16) == number).for_each(|change| apply(*change, &mut bytes));
        let payload = packing.pack(bytes);
        let checksum = crc32fast::hash(&[&number.to_le_bytes(), label, &payload].concat());
        file.extend([label, &(payload.len() as u32).to_le_bytes(), &checksum.to_le_bytes(), &payload].concat());
        if label == b"DONE" {
            break;
        }
    }
    file
}

struct NoAnalysis;

impl Analysis for NoAnalysis {
    fn take(&mut self, _: Batch) {}

    fn finish(self, _: &Origin) -> Vec<u8> {
        Vec::new()
    }
}

type Found = Vec<(usize, Record)>;

/// Each lane's records, as its own index finds them.
fn by_lane(trace: &Trace) -> Found {
    trace.all_lanes().flat_map(|lane| trace.find(lane, 0..trace.len(), Kinds::ALL)).collect()
}

/// A session with an index, damaged anywhere, must give the true records or say that it cannot.
pub fn open_damaged(input: &[u8]) {
    static WHOLE: LazyLock<(Vec<u8>, Found)> = LazyLock::new(|| {
        let session = patched(&[4]);
        let mut indexed = session.clone();
        write_index(&session[..], &mut indexed, NoAnalysis).unwrap();
        (indexed, by_lane(&read_run(&session[..], None).unwrap().run))
    });
    let (mut bytes, file) = (WHOLE.0.clone(), tempfile::NamedTempFile::new().unwrap());
    input.as_chunks().0.iter().for_each(|change| apply(*change, &mut bytes));
    std::fs::write(&file, &bytes).unwrap();
    let read = || {
        let runs = Indexed::open(file.path())?.read(Wanted::ShownRun, |_| Ok(())).ok()??;
        runs.traces.iter().flatten().next().map(by_lane)
    };
    match reading(read) {
        Ok(Some(records)) => assert!(records == WHOLE.1, "a damaged session gave wrong records"),
        _ => assert!(bytes != WHOLE.0, "a whole session did not open by its index"),
    }
}
