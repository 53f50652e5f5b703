//! Finds the ends of JSON's plainest values.

/// A byte in each of a word's eight places.
const fn each(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// The first position from `at` whose byte `marks` gives a high bit, looking at eight at a time.
#[inline(always)]
fn first_marked(bytes: &[u8], mut at: usize, marks: impl Fn(u64) -> u64) -> Option<usize> {
    loop {
        let word = match bytes.get(at..)?.first_chunk() {
            Some(word) => u64::from_le_bytes(*word),
            None => u64::from_le_bytes(*bytes.last_chunk()?).checked_shr(8 * (at + 8 - bytes.len()) as u32)?,
        };
        let marked = marks(word) & each(0x80);
        if marked != 0 {
            return Some(at + marked.trailing_zeros() as usize / 8).filter(|end| *end < bytes.len());
        }
        at += 8;
    }
}

/// The end of the string that opens at `at`, if it has no escapes.
#[inline(always)]
pub(super) fn plain_string(bytes: &[u8], at: usize) -> Option<usize> {
    let zeros = |word: u64| word.wrapping_sub(each(1)) & !word;
    if *bytes.get(at)? != b'"' {
        return None;
    }
    let end = first_marked(bytes, at + 1, |word| zeros(word ^ each(b'"')) | zeros(word ^ each(b'\\')))?;
    Some(end + 1).filter(|_| bytes[end] == b'"')
}

#[inline(always)]
fn end_of_digits(bytes: &[u8], at: usize) -> Option<usize> {
    let above_nine = |word: u64| word.wrapping_add(each(0x80 - 10)) | word;
    first_marked(bytes, at, |word| above_nine(word ^ each(b'0'))).filter(|end| *end > at)
}

/// Adds neighbours up into pairs, then fours, then all eight.
#[inline(always)]
fn eight_digits(text: [u8; 8]) -> u64 {
    let ones = u64::from_le_bytes(text) ^ each(b'0');
    let pairs = (ones.wrapping_mul(10) + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100) + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000) + (fours >> 32)) & 0xffff_ffff
}

/// The whole number that begins at `at`, and its end.
#[inline(always)]
pub(super) fn digits(bytes: &[u8], at: usize) -> Option<(i64, usize)> {
    /// So many fit in a `u64`.
    const MOST: usize = 19;
    let end = end_of_digits(bytes, at).filter(|end| end - at <= MOST)?;
    let (eights, rest) = bytes[at..end].as_chunks();
    let number = eights.iter().fold(0, |number, eight| number * 100_000_000 + eight_digits(*eight));
    let number = rest.iter().fold(number, |number, digit| number * 10 + u64::from(digit - b'0'));
    Some((i64::try_from(number).ok()?, end))
}

/// The end of the number without an exponent, or the `null`, that begins at `at`.
#[inline(always)]
pub(super) fn plain_number(bytes: &[u8], at: usize) -> Option<usize> {
    match end_of_digits(bytes, at) {
        Some(end) if bytes[end] == b'.' => end_of_digits(bytes, end + 1),
        Some(end) => Some(end),
        None => bytes.get(at..)?.starts_with(b"null").then_some(at + 4),
    }
}
