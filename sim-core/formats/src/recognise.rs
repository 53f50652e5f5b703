//! Tells what a file is by its content, whatever its name.

use std::io::{self, BufReader, Cursor, Read};

use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{LogError, OpenError, SqliteBag, import, session};
use clockscope_trace::limits;

/// A session or a log comes with the file, to be read from its start.
pub enum Recognised<'a> {
    /// Its text, not yet checked.
    Scenario(String),
    Session(Box<dyn Read + 'a>),
    Log(Box<dyn Read + 'a>),
}

/// How far into a file we look for a line that tells its format.
const SNIFFED_BYTES: u64 = 4 << 20;

/// `ros2 bag record --compression-mode file` wraps the whole bag in zstd.
pub(crate) const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";

/// How they begin, what they are, and what to do.
const NEAR_MISSES: [(&[u8], &str, &str); 2] = [
    (b"#ROSBAG V", "a ROS 1 bag", "`rosbags-convert` makes a ROS 2 bag of it"),
    (b"\x1f\x8b", "compressed with gzip", "unpack it with `gunzip`"),
];

/// The file's first bytes, and the whole file again.
fn peek<'a>(mut file: impl Read + 'a, length: u64) -> io::Result<(Vec<u8>, Box<dyn Read + 'a>)> {
    let mut head = Vec::new();
    file.by_ref().take(length).read_to_end(&mut head)?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(file))))
}

pub fn recognise<'a>(file: impl Read + 'a) -> Result<Recognised<'a>, OpenError> {
    let (magic, mut file) = peek(file, session::MAGIC.len() as u64)?;
    if magic == session::MAGIC {
        return Ok(Recognised::Session(Box::new(BufReader::with_capacity(1 << 18, file))));
    }
    if let Some((_, kind, advice)) = NEAR_MISSES.into_iter().find(|(start, ..)| magic.starts_with(start)) {
        return Err(LogError::NeedsConverting { kind, advice }.into());
    }
    if magic.starts_with(ZSTD_MAGIC) {
        file = Box::new(ruzstd::decoding::StreamingDecoder::new(BufReader::new(file)).map_err(io::Error::other)?);
    }
    let (head, file) = peek(file, SNIFFED_BYTES)?;
    if head.starts_with(SqliteBag::MAGIC) {
        return Ok(Recognised::Log(Box::new(SqliteBag::of_stream(file)?)));
    }
    if import::is_bag(&head) {
        return Ok(Recognised::Log(file));
    }
    let (text, ..) = UTF_8.decode(&head);
    let code = text.split(['\n', '\r']).map(str::trim).find(|line| !line.is_empty() && !line.starts_with("//"));
    let code = code.unwrap_or_default().to_lowercase();
    let begins_as_scenario = code.strip_prefix("scenario").is_some_and(|rest| rest.trim_start().starts_with('('));
    if !begins_as_scenario && import::is_log(&text) {
        return Ok(Recognised::Log(file));
    }
    if begins_as_scenario || looks_like_ron(&code, &text) {
        return read_scenario(file).map(Recognised::Scenario);
    }
    Err(if text.trim().is_empty() { LogError::Empty } else { LogError::Unknown }.into())
}

/// Whether it opens a struct with a field's name, as a tuple of values does not, or has a scenario's one needed field.
fn looks_like_ron(first_line: &str, text: &str) -> bool {
    let opens_struct = first_line.strip_prefix('(').map(str::trim_start).is_some_and(|rest| {
        let after_name = rest.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '_').trim_start();
        rest.is_empty() || rest.starts_with([')', '/']) || after_name.starts_with([':', '='])
    });
    opens_struct || text.split("participants").skip(1).any(|rest| rest.trim_start().starts_with(':'))
}

fn read_scenario(file: impl Read) -> Result<String, OpenError> {
    let (text, mut bytes) =
        (DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file), Vec::new());
    text.take(limits::SCENARIO_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limits::SCENARIO_BYTES {
        return Err(OpenError::LargeScenario);
    }
    // Text copied from a web page is indented with no-break spaces, and old editors end lines in CR. RON takes neither.
    let plain = |text: String| text.replace('\u{a0}', " ").replace('\r', if text.contains('\n') { "\r" } else { "\n" });
    String::from_utf8(bytes).map(plain).map_err(|error| OpenError::NotUtf8 {
        line: error.as_bytes()[..error.utf8_error().valid_up_to()].split(|byte| *byte == b'\n').count(),
    })
}
