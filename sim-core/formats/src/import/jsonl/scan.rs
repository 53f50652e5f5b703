//! The one reader of JSON beside serde's.
//!
//! Nearly every line of a trace is one object of plain strings and numbers, which this cuts into fields several times as
//! fast. It gives up on anything else, and serde takes the line.

/// Gives each field's key, without its quotes, and its value as it stands. `None` if the line is not so plain, or if
/// `field` gives up.
#[inline(always)]
pub(super) fn flat_object<'a>(line: &'a str, mut field: impl FnMut(&'a str, &'a str) -> Option<()>) -> Option<()> {
    let bytes = line.as_bytes();
    let past_space = |at: usize| at + usize::from(bytes.get(at) == Some(&b' '));
    let mut at = line.starts_with('{').then_some(1)?;
    loop {
        let colon = plain_string(bytes, at).filter(|end| bytes.get(*end) == Some(&b':'))?;
        let value = past_space(colon + 1);
        let end = plain_string(bytes, value).or_else(|| plain_number(bytes, value))?;
        field(line.get(at + 1..colon - 1)?, line.get(value..end)?)?;
        match bytes.get(end)? {
            b',' => at = past_space(end + 1),
            b'}' if end + 1 == bytes.len() => return Some(()),
            _ => return None,
        }
    }
}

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
fn plain_string(bytes: &[u8], at: usize) -> Option<usize> {
    let zeros = |word: u64| word.wrapping_sub(each(1)) & !word;
    if *bytes.get(at)? != b'"' {
        return None;
    }
    let end = first_marked(bytes, at + 1, |word| zeros(word ^ each(b'"')) | zeros(word ^ each(b'\\')))?;
    Some(end + 1).filter(|_| bytes[end] == b'"')
}

/// Gives a high bit to the first byte that is no digit, and to none before it.
#[inline(always)]
fn not_digits(word: u64) -> u64 {
    let values = word ^ each(b'0');
    values.wrapping_add(each(0x80 - 10)) | values
}

#[inline(always)]
fn end_of_digits(bytes: &[u8], at: usize) -> Option<usize> {
    first_marked(bytes, at, not_digits).filter(|end| *end > at)
}

/// Adds neighbours up into pairs, then fours, then all eight.
#[inline(always)]
fn eight_digits(text: [u8; 8]) -> u64 {
    let ones = u64::from_le_bytes(text) ^ each(b'0');
    let pairs = (ones.wrapping_mul(10) + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100) + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000) + (fours >> 32)) & 0xffff_ffff
}

/// A value that [`flat_object`] gave, if it is a whole number.
#[inline(always)]
pub(super) fn whole_number(json: &str) -> Option<i64> {
    /// So many digits fit in a `u64`.
    const MOST: usize = 19;
    let (eights, rest) = Some(json.as_bytes()).filter(|digits| digits.len() <= MOST)?.as_chunks();
    let mut number = 0;
    for eight in eights {
        if not_digits(u64::from_le_bytes(*eight)) & each(0x80) != 0 {
            return None;
        }
        number = number * 100_000_000 + eight_digits(*eight);
    }
    for digit in rest {
        number = number * 10 + u64::from(char::from(*digit).to_digit(10)?);
    }
    i64::try_from(number).ok()
}

/// The end of the number without an exponent, or the word such as `null`, that begins at `at`.
#[inline(always)]
fn plain_number(bytes: &[u8], at: usize) -> Option<usize> {
    match end_of_digits(bytes, at) {
        Some(end) if bytes[end] == b'.' => end_of_digits(bytes, end + 1),
        Some(end) => Some(end),
        // Python writes the last three, though they are not JSON.
        None => ["null", "NaN", "Infinity", "-Infinity"]
            .into_iter()
            .find_map(|word| bytes.get(at..)?.starts_with(word.as_bytes()).then_some(at + word.len())),
    }
}
