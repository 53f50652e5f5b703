//! JSON that is safe to show on a terminal.
//!
//! JSON's own rules escape only the first 32 control characters. A terminal acts on others too, such as U+009B, which
//! opens a command. Here they are all written as `\u009b`, which reads back as the same text.

use std::borrow::Cow;
use std::io::{self, Write};

use clockscope_trace::words::is_hidden;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

/// For text that is already JSON, where such a character can stand only inside a string.
pub fn escaped(json: &str) -> Cow<'_, str> {
    const DELETE: u8 = 0x7f;
    if json.bytes().all(|byte| byte < DELETE) {
        return json.into();
    }
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        if c > ' ' && is_hidden(c) { safe += &format!("\\u{:04x}", u32::from(c)) } else { safe.push(c) }
    }
    safe.into()
}

pub(crate) struct Escaping;

impl Formatter for Escaping {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, fragment: &str) -> io::Result<()> {
        out.write_all(escaped(fragment).as_bytes())
    }
}

pub(crate) fn serializer<W: Write>(out: W) -> Serializer<W, Escaping> {
    Serializer::with_formatter(out, Escaping)
}

/// On one line.
pub fn write(out: impl Write, value: &impl Serialize) -> serde_json::Result<()> {
    value.serialize(&mut serializer(out))
}
