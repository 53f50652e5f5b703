//! Cuts an MCAP file into its records as its bytes come, and unpacks its chunks.
//!
//! The `mcap` crate reads each record. Its own decoders need a C compiler, so chunks are unpacked here.

use std::io::Read;

use mcap::records::{ChunkHeader, Record, op};

use super::MAGIC;

/// The most that one record, or one unpacked chunk, may hold.
const RECORD_BYTES: u64 = 1 << 30;

/// A record's opcode and the length of its body.
const FRAME_BYTES: usize = 9;

/// What kept some of a file from being read.
#[derive(Default)]
pub(super) struct Damage {
    pub is_cut_short: bool,
    pub bad_records: u64,
    pub unknown_compression: Option<String>,
}

#[derive(Default)]
pub(super) struct Container {
    /// What has come since the last whole record.
    rest: Vec<u8>,
    /// The bytes still to come of a record that is of no use to us.
    skipping: u64,
    /// Whether the file's footer is still to come.
    is_inside: bool,
    pub damage: Damage,
}

fn frame(bytes: &[u8]) -> Option<(u8, u64, &[u8])> {
    let (opcode, rest) = bytes.split_first()?;
    let (length, body) = rest.split_first_chunk()?;
    Some((*opcode, u64::from_le_bytes(*length), body))
}

fn is_wanted(opcode: u8) -> bool {
    matches!(opcode, op::SCHEMA | op::CHANNEL | op::MESSAGE | op::CHUNK)
}

impl Container {
    pub fn feed(&mut self, bytes: &[u8], each: &mut impl FnMut(Record<'_>)) {
        let mut buffer = std::mem::take(&mut self.rest);
        buffer.extend_from_slice(bytes);
        let mut rest = &buffer[..];
        loop {
            let skipped = self.skipping.min(rest.len() as u64);
            (self.skipping, rest) = (self.skipping - skipped, &rest[skipped as usize..]);
            if let Some(after) = rest.strip_prefix(MAGIC) {
                rest = after;
                continue;
            }
            let Some((opcode, length, body)) = frame(rest) else { break };
            self.is_inside = opcode != op::FOOTER;
            if !is_wanted(opcode) || length > RECORD_BYTES {
                self.damage.bad_records += u64::from(is_wanted(opcode));
                (self.skipping, rest) = (length, body);
                continue;
            }
            let Some((body, after)) = body.split_at_checked(length as usize) else { break };
            if opcode == op::CHUNK {
                self.read_chunk(body, true, each);
            } else {
                self.read_record(opcode, body, each);
            }
            rest = after;
        }
        buffer.drain(..buffer.len() - rest.len());
        self.rest = buffer;
    }

    /// A recorder that was killed leaves a file with no end. What can be had of its last chunk is kept.
    pub fn end(&mut self, each: &mut impl FnMut(Record<'_>)) {
        let rest = std::mem::take(&mut self.rest);
        self.damage.is_cut_short |= std::mem::take(&mut self.is_inside);
        self.skipping = 0;
        if rest.first() == Some(&op::CHUNK) {
            self.read_chunk(rest.get(FRAME_BYTES..).unwrap_or_default(), false, each);
        }
    }

    fn read_record(&mut self, opcode: u8, body: &[u8], each: &mut impl FnMut(Record<'_>)) {
        match mcap::parse_record(opcode, body) {
            Ok(record) => each(record),
            Err(_) => self.damage.bad_records += 1,
        }
    }

    fn read_chunk(&mut self, body: &[u8], is_whole: bool, each: &mut impl FnMut(Record<'_>)) {
        let Some((header, packed)) = chunk_header(body) else {
            self.damage.bad_records += u64::from(is_whole);
            return;
        };
        let mut unpacked = Vec::new();
        let mut unpack = |decoder: &mut dyn Read| {
            // On an error, what was read before it is kept, and the check below finds it short.
            let _ = decoder.take(header.uncompressed_size.min(RECORD_BYTES)).read_to_end(&mut unpacked);
        };
        match header.compression.as_str() {
            "" => unpack(&mut { packed }),
            "lz4" => unpack(&mut lz4_flex::frame::FrameDecoder::new(packed)),
            "zstd" => {
                if let Ok(mut decoder) = ruzstd::decoding::StreamingDecoder::new(packed) {
                    unpack(&mut decoder);
                }
            }
            _ => self.damage.unknown_compression = Some(header.compression.clone()),
        }
        let is_sound = || {
            unpacked.len() as u64 == header.uncompressed_size
                && (header.uncompressed_crc == 0 || header.uncompressed_crc == crc32fast::hash(&unpacked))
        };
        if is_whole && !is_sound() {
            self.damage.bad_records += 1;
            return;
        }
        let mut rest = &unpacked[..];
        while let Some((opcode, length, body)) = frame(rest)
            && let Some((body, after)) = body.split_at_checked(length as usize)
        {
            if is_wanted(opcode) && opcode != op::CHUNK {
                self.read_record(opcode, body, each);
            }
            rest = after;
        }
    }
}

/// A chunk's header and its packed records, of which there may be fewer than the header says.
fn chunk_header(body: &[u8]) -> Option<(ChunkHeader, &[u8])> {
    /// Two times, a size and a checksum come before the name of the compression.
    const BEFORE_NAME: usize = 28;
    let name_length = u32::from_le_bytes(*body.get(BEFORE_NAME..)?.first_chunk()?) as usize;
    let (head, rest) = body.split_at_checked(name_length.checked_add(BEFORE_NAME + 4)?)?;
    let (length, packed) = rest.split_first_chunk()?;
    let packed = packed.get(..u64::from_le_bytes(*length) as usize).unwrap_or(packed);
    match mcap::parse_record(op::CHUNK, &[head, &0_u64.to_le_bytes()].concat()) {
        Ok(Record::Chunk { header, .. }) => Some((header, packed)),
        _ => None,
    }
}
