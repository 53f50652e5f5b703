//! Cuts bytes into lines, finds their format, and keeps count of those that are not understood.

use std::borrow::Cow;

use encoding_rs::{Decoder, UTF_8};
use serde::de::IgnoredAny;

use super::{Builder, FORMATS, Format, Importer, LineImporter, LogError, Unreadable};
use clockscope_trace::words::{count, excerpt, grouped};
use clockscope_trace::{Unread, limits};

/// How many of the lines that were not understood are kept to be shown.
const UNREAD_KEPT: usize = 10_000;

/// Whether a text that begins so is in one of the formats.
pub(crate) fn is_log(head: &str) -> bool {
    let is_json_trace = Layout::of(head) == Some(Layout::Objects) && head.to_ascii_lowercase().contains("\"ev\"");
    is_json_trace || head.split(['\n', '\r']).any(|line| format_of(&cleaned(line, true)).is_some())
}

fn format_of(line: &str) -> Option<&'static Format> {
    FORMATS.iter().copied().find(|format| (format.recognises)(line))
}

/// A log captured from a terminal has its colour codes, and files joined end to end bring their byte-order marks.
fn cleaned(line: &str, may_have_colours: bool) -> Cow<'_, str> {
    fn trimmed(line: &str) -> &str {
        line.trim_start_matches('\u{feff}').trim()
    }
    if may_have_colours && line.contains('\u{1b}') {
        trimmed(&anstream::adapter::strip_str(line).to_string()).to_owned().into()
    } else {
        trimmed(line).into()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Lines,
    /// JSON objects in an array, or each spread over several lines.
    Objects,
}

impl Layout {
    /// `None` while the text is too short to tell.
    fn of(text: &str) -> Option<Self> {
        let text = text.trim_start();
        let rest = text.get(1..).unwrap_or(text);
        let is_objects = match text.chars().next()? {
            '[' => rest.trim_start().chars().next()? == '{',
            '{' => matches!(rest.trim_start_matches(' ').chars().next()?, '\n' | '\r'),
            _ => false,
        };
        Some(if is_objects { Self::Objects } else { Self::Lines })
    }
}

/// Some whole lines, each with its number in the file.
#[derive(Default)]
struct Lines<'a> {
    texts: Vec<Cow<'a, str>>,
    numbers: Vec<u64>,
}

impl<'a> Lines<'a> {
    fn push(&mut self, number: u64, text: Cow<'a, str>) -> Result<(), LogError> {
        if text.len() > limits::LINE_BYTES {
            return Err(LogError::LongLine { line: number });
        }
        if !text.is_empty() {
            self.texts.push(text);
            self.numbers.push(number);
        }
        Ok(())
    }
}

pub(super) struct Text {
    decoder: Decoder,
    /// What has come since the last whole line.
    rest: String,
    layout: Option<Layout>,
    lines_ended: u64,
    /// Whether the last ending was a CR, whose LF may be still to come.
    is_after_return: bool,
    format: Option<(&'static Format, Box<dyn LineImporter>)>,
    pub unread: Unread,
    cut_off_in: Option<u64>,
}

impl Default for Text {
    fn default() -> Self {
        Self {
            decoder: UTF_8.new_decoder(),
            rest: String::new(),
            layout: None,
            lines_ended: 0,
            is_after_return: false,
            format: None,
            unread: Unread::default(),
            cut_off_in: None,
        }
    }
}

impl Text {
    pub fn format(&self) -> Option<&'static str> {
        Some(self.format.as_ref()?.0.name)
    }

    pub fn importer(&mut self) -> Option<&mut dyn Importer> {
        Some(&mut *self.format.as_mut()?.1)
    }

    pub fn feed(&mut self, bytes: &[u8], builder: &mut Builder) -> Result<(), LogError> {
        let mut text = std::mem::take(&mut self.rest);
        text.reserve(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        let _all_read = self.decoder.decode_to_string(bytes, &mut text, false);
        self.layout = self.layout.or_else(|| Layout::of(&text));
        let mut lines = Lines::default();
        let used = match self.layout {
            Some(Layout::Objects) => self.cut_objects(&text, &mut lines)?,
            Some(Layout::Lines) => self.cut_lines(&text, &mut lines)?,
            None => 0,
        };
        self.read(&lines, builder);
        text.drain(..used);
        self.rest = text;
        if self.rest.len() > limits::LINE_BYTES {
            return Err(LogError::LongLine { line: self.lines_ended + 1 });
        }
        Ok(())
    }

    /// Lines end in LF, CRLF or CR. Returns how much of the text they take up.
    fn cut_lines<'a>(&mut self, text: &'a str, lines: &mut Lines<'a>) -> Result<usize, LogError> {
        let (has_colours, mut start) = (memchr::memchr(0x1b, text.as_bytes()).is_some(), 0);
        for end in memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()) {
            let is_return = text.as_bytes()[end] == b'\r';
            if is_return || end > start || !self.is_after_return {
                self.lines_ended += 1;
                lines.push(self.lines_ended, cleaned(&text[start..end], has_colours))?;
            }
            (start, self.is_after_return) = (end + 1, is_return);
        }
        Ok(start)
    }

    fn cut_objects<'a>(&mut self, text: &'a str, lines: &mut Lines<'a>) -> Result<usize, LogError> {
        let endings = |text: &str| memchr::memchr_iter(b'\n', text.as_bytes()).count() as u64;
        let mut rest = text;
        loop {
            let object = rest.trim_start_matches(|c: char| c.is_whitespace() || "[,]\u{feff}".contains(c));
            self.lines_ended += endings(&rest[..rest.len() - object.len()]);
            let mut values = serde_json::Deserializer::from_str(object).into_iter::<IgnoredAny>();
            let length = match values.next() {
                Some(Ok(_)) => Some(values.byte_offset()),
                Some(Err(error)) if !error.is_eof() => object.find('\n'),
                _ => None,
            };
            let Some(length) = length else { return Ok(text.len() - object.len()) };
            lines.push(self.lines_ended + 1, object[..length].into())?;
            self.lines_ended += endings(&object[..length]);
            rest = &object[length..];
        }
    }

    fn read(&mut self, lines: &Lines<'_>, builder: &mut Builder) {
        let texts: Vec<&str> = lines.texts.iter().map(|text| &**text).collect();
        let mut first = 0;
        while self.format.is_none() && first < texts.len() {
            match format_of(texts[first]) {
                Some(format) => self.format = Some((format, (format.importer)())),
                None => {
                    self.leave_out(lines.numbers[first], texts[first], &Unreadable::OtherText);
                    first += 1;
                }
            }
        }
        let Some((_, importer)) = &mut self.format else { return };
        for (index, why) in importer.read_lines(&texts[first..], builder) {
            self.leave_out(lines.numbers[first + index], texts[first + index], &why);
        }
    }

    fn leave_out(&mut self, number: u64, line: &str, why: &Unreadable) {
        self.unread.count += 1;
        if self.unread.lines.len() < UNREAD_KEPT {
            let reason = if *why == Unreadable::OtherText { String::new() } else { format!("  ({why})") };
            self.unread.lines.push((number, excerpt(line) + &reason));
        }
    }

    /// Reads a last line that lacks its newline, if it is whole.
    pub fn end(&mut self, builder: &mut Builder) -> Result<(), LogError> {
        let rest = std::mem::take(&mut self.rest);
        let (number, line) = (self.lines_ended + 1, cleaned(&rest, true));
        if line.is_empty() {
            return Ok(());
        }
        self.lines_ended = number;
        if self.format.is_none() {
            self.format = format_of(&line).map(|format| (format, (format.importer)()));
        }
        let (read, has_other_text) = match &mut self.format {
            Some((format, importer)) if importer.is_whole(&line) => {
                (importer.read_line(&line, builder), format.has_other_text)
            }
            Some(_) => (Err(Unreadable::CutOff), false),
            None => (Err(Unreadable::OtherText), true),
        };
        if let Err(why) = read {
            self.leave_out(number, &line, &why);
            if matches!(why, Unreadable::CutOff | Unreadable::NotJson)
                || why == Unreadable::OtherText && !has_other_text
            {
                self.cut_off_in = Some(number);
            }
        }
        builder.check_limits()
    }

    pub fn notices(&self) -> Vec<String> {
        let mut notices = self.format.as_ref().map(|(_, importer)| importer.notices()).unwrap_or_default();
        if let Some(line) = self.cut_off_in {
            notices.push(format!("{} {}, which was left out.", clockscope_trace::Origin::CUT_OFF, grouped(line)));
        }
        if self.unread.count > 0 {
            let verb = if self.unread.count == 1 { "was" } else { "were" };
            notices.push(format!("{} {verb} not understood.", count(self.unread.count, "line")));
        }
        notices
    }
}
