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

/// The end of the string that opens at `at`, in a line that has no escapes.
#[inline(always)]
pub(super) fn plain_string(bytes: &[u8], at: usize) -> Option<usize> {
    let zeros = |word: u64| word.wrapping_sub(each(1)) & !word;
    if *bytes.get(at)? != b'"' {
        return None;
    }
    Some(first_marked(bytes, at + 1, |word| zeros(word ^ each(b'"')))? + 1)
}

/// Up to 18 digits cannot overflow, and so need no check at each.
#[inline(always)]
pub(super) fn short_integer(json: &str) -> Option<i64> {
    let digit = |number: i64, byte: u8| byte.is_ascii_digit().then(|| number * 10 + i64::from(byte - b'0'));
    if json.len() > 18 { None } else { json.bytes().try_fold(0, digit) }
}

/// The end of the number without an exponent, or the `null`, that begins at `at`.
#[inline(always)]
pub(super) fn plain_number(bytes: &[u8], at: usize) -> Option<usize> {
    let above_nine = |word: u64| word.wrapping_add(each(0x80 - 10)) | word;
    let digits = |at| first_marked(bytes, at, |word| above_nine(word ^ each(b'0'))).filter(|end| *end > at);
    match digits(at) {
        Some(end) if bytes[end] == b'.' => digits(end + 1),
        Some(end) => Some(end),
        None => bytes.get(at..)?.starts_with(b"null").then_some(at + 4),
    }
}
