//! A block: four letters, the payload's length, a checksum, and the payload.

use std::io::{self, Read, Write};

use lz4_flex::frame::{BlockSize, FrameDecoder, FrameEncoder, FrameInfo};

pub(super) type Label = [u8; 4];

/// The format's version, alone in the first block so that any reader can make it out.
pub(super) const VERSION: Label = *b"VERS";
pub(super) const RUNS: Label = *b"RUNS";
pub(super) const HEAD: Label = *b"HEAD";
pub(super) const NAMES: Label = *b"NAME";
pub(super) const INPUTS: Label = *b"INPT";
pub(super) const RECORDS: Label = *b"RECS";
pub(super) const FIELDS: Label = *b"FLDS";
pub(super) const VIEW: Label = *b"VIEW";
pub(super) const DOCUMENT: Label = *b"DOCU";
/// Ends one run's blocks, and begins those of the next in the table.
pub(super) const NEXT: Label = *b"NEXT";
/// The last block of a file that was closed properly.
pub(super) const DONE: Label = *b"DONE";

const MAX_PAYLOAD: u64 = 1 << 30;

/// It covers the block's number too, so a block that is lost or moved is noticed.
fn checksum(number: u32, label: Label, payload: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    for part in [&number.to_le_bytes(), &label, payload] {
        hasher.update(part);
    }
    hasher.finalize().to_le_bytes()
}

fn check_size(bytes: &[u8]) -> io::Result<()> {
    if bytes.len() as u64 > MAX_PAYLOAD {
        return Err(io::Error::other("one block of the session would be larger than 1 GB"));
    }
    Ok(())
}

const HEADER_BYTES: usize = 12;

pub(super) fn header(number: u32, label: Label, payload: &[u8]) -> [u8; HEADER_BYTES] {
    let parts = [label, (payload.len() as u32).to_le_bytes(), checksum(number, label, payload)];
    std::array::from_fn(|index| parts.as_flattened()[index])
}

/// Of the whole block.
pub(super) fn size_of(payload: &[u8]) -> u64 {
    (HEADER_BYTES + payload.len()) as u64
}

pub(super) fn write(out: &mut impl Write, number: u32, label: Label, payload: &[u8]) -> io::Result<()> {
    check_size(payload)?;
    out.write_all(&header(number, label, payload))?;
    out.write_all(payload)
}

/// The labels and payloads in some bytes that have been checked as a whole.
pub(super) fn split(mut bytes: &[u8]) -> impl Iterator<Item = (Label, &[u8])> {
    std::iter::from_fn(move || {
        let [label, length, _] = bytes.split_off(..HEADER_BYTES)?.as_chunks().0 else { return None };
        Some((*label, bytes.split_off(..u32::from_le_bytes(*length) as usize)?))
    })
}

/// `None` if the block is cut short or damaged. Memory grows only with the bytes really there.
pub(super) fn read(file: &mut impl Read, number: u32) -> io::Result<Option<(Label, Vec<u8>)>> {
    let mut header = [[0; 4]; 3];
    match file.read_exact(header.as_flattened_mut()) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(None),
        other => other?,
    }
    let [label, length, sum] = header;
    let length = u64::from(u32::from_le_bytes(length));
    let mut payload = Vec::with_capacity(length.min(1 << 16) as usize);
    file.take(length.min(MAX_PAYLOAD)).read_to_end(&mut payload)?;
    Ok((payload.len() as u64 == length && checksum(number, label, &payload) == sum).then_some((label, payload)))
}

pub(super) fn compress(bytes: &[u8]) -> io::Result<Vec<u8>> {
    check_size(bytes)?;
    let mut encoder = FrameEncoder::with_frame_info(FrameInfo::new().block_size(BlockSize::Max256KB), Vec::new());
    encoder.write_all(bytes)?;
    Ok(encoder.finish()?)
}

pub(super) fn decompress(payload: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    FrameDecoder::new(payload).take(MAX_PAYLOAD).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}
