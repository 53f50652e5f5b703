//! Finds the stamp in a ROS 2 message without decoding the rest.

use std::borrow::Cow;
use std::io::Read;

use crate::recognise::ZSTD_MAGIC;
use clockscope_trace::time::{SimTime, Span};

/// How much of a message is needed for its stamp and its frames' names.
pub(super) const STAMP_BYTES: usize = 1 << 10;

/// Where a type of message has its time.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    Clock,
    /// It begins with a `std_msgs/Header`.
    Header,
    /// A list of transforms, each of which begins with a header.
    Transforms,
    /// The bag does not define the type, so only its messages' bytes can show whether it begins with a header.
    Undefined,
}

/// None of these has a header, though some begin as if they had.
const PACKAGES_WITHOUT_HEADERS: [&str; 5] =
    ["std_msgs", "rcl_interfaces", "rosbag2_interfaces", "statistics_msgs", "lifecycle_msgs"];

pub(super) fn package_of(type_name: &str) -> &str {
    type_name.split('/').next().unwrap_or_default()
}

impl Layout {
    /// `definition` is the type's `.msg` or IDL text, followed by those of the types that it uses.
    pub fn of(name: &str, definition: &str) -> Option<Self> {
        let short_name = name.rsplit('/').next()?;
        match name {
            "rosgraph_msgs/msg/Clock" => return Some(Self::Clock),
            "tf2_msgs/msg/TFMessage" => return Some(Self::Transforms),
            _ if definition.trim().is_empty() => {
                return Some(Self::Undefined).filter(|_| !PACKAGES_WITHOUT_HEADERS.contains(&package_of(name)));
            }
            _ => {}
        }
        let members = definition.split_once(&format!("struct {short_name} {{")).map_or(definition, |(_, rest)| rest);
        let mut lines = members.lines().map(|line| line.split('#').next().unwrap_or_default().trim());
        // Constants, and IDL's annotations and their text, take no room in a message.
        let first = lines.find(|line| !line.is_empty() && !line.contains('=') && !line.starts_with(['@', '"', '/']))?;
        let is_header = ["Header", "std_msgs/Header", "std_msgs/msg/Header", "std_msgs::msg::Header"];
        is_header.contains(&first.split_whitespace().next()?).then_some(Self::Header)
    }
}

pub(super) struct Stamp<'a> {
    pub time: SimTime,
    /// Tells apart those that publish on one topic: the header's frame, or a transform's child frame.
    pub frame: &'a [u8],
}

/// Reads CDR, whose second byte gives the byte order.
struct Cursor<'a> {
    body: &'a [u8],
    at: usize,
    is_little_endian: bool,
}

impl<'a> Cursor<'a> {
    fn number(&mut self) -> Option<u32> {
        let at = self.at.next_multiple_of(4);
        let bytes = *self.body.get(at..)?.first_chunk()?;
        self.at = at + 4;
        Some(if self.is_little_endian { u32::from_le_bytes(bytes) } else { u32::from_be_bytes(bytes) })
    }

    fn text(&mut self) -> Option<&'a [u8]> {
        let length = self.number()? as usize;
        let text = self.body.get(self.at..)?.get(..length)?;
        self.at += length;
        Some(text)
    }
}

/// `ros2 bag record --compression-mode message` packs each one with zstd. CDR never begins as that does.
pub(super) fn is_compressed(message: &[u8]) -> bool {
    message.starts_with(ZSTD_MAGIC)
}

/// As much of a message as has its stamp. Of one that is damaged, less.
pub(super) fn unpacked(message: &[u8]) -> Cow<'_, [u8]> {
    if !is_compressed(message) {
        return message.into();
    }
    let mut beginning = Vec::new();
    if let Ok(decoder) = ruzstd::decoding::StreamingDecoder::new(message) {
        let _damaged = decoder.take(STAMP_BYTES as u64).read_to_end(&mut beginning);
    }
    beginning.into()
}

/// Whether these could be a header's nanoseconds and frame: a name in ASCII, ended by a zero.
fn is_plausible(nanos: u32, frame: &[u8]) -> bool {
    let is_a_name = |name: &[u8]| name.iter().all(|byte| (b' '..=b'~').contains(byte));
    i64::from(nanos) < Span::SECOND.0 && frame.strip_suffix(&[0]).is_some_and(is_a_name)
}

pub(super) fn stamp_of(layout: Layout, message: &[u8]) -> Option<Stamp<'_>> {
    let ([0, encoding, _, _], body) = message.split_first_chunk()? else { return None };
    let mut cursor = Cursor { body, at: 0, is_little_endian: encoding & 1 == 1 };
    if layout == Layout::Transforms && cursor.number()? == 0 {
        return None;
    }
    let (seconds, nanos) = (i32::try_from(cursor.number()?).ok()?, cursor.number()?);
    let frame = match layout {
        Layout::Clock => &[],
        Layout::Header => cursor.text()?,
        Layout::Undefined => cursor.text().filter(|frame| is_plausible(nanos, frame))?,
        Layout::Transforms => cursor.text().and_then(|_parent| cursor.text())?,
    };
    Some(Stamp { time: SimTime(i64::from(seconds) * Span::SECOND.0 + i64::from(nanos)), frame })
}
