//! A bag in SQLite (`.db3`), the default up to ROS 2 Humble, as the MCAP bytes that the rest of the importer reads.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use mcap::records::op;
use rustc_hash::FxHashMap;

use super::MAGIC;
use super::sqlite::{self, Database, Row, Table, Value};
use super::stamp::{STAMP_BYTES, is_compressed};
use crate::LogError;
use clockscope_trace::limits;

/// Of a topic, a type's definition or a compressed message.
const ROW_BYTES: usize = 1 << 30;

pub struct SqliteBag {
    database: Database,
    /// `None` once they have all been given.
    messages: Option<Table>,
    /// For each topic's id.
    channels: FxHashMap<i64, u16>,
    ready: VecDeque<u8>,
}

/// MCAP gives a text's length before it.
fn text(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_le_bytes(), bytes].concat()
}

fn whole_rows(database: &mut Database, table: &str) -> Option<Vec<Row>> {
    let (mut table, mut rows) = (database.table(table)?, Vec::new());
    while rows.len() < usize::from(u16::MAX)
        && let Some(mut row) = table.next_row(database)
    {
        row.read_on(database, ROW_BYTES);
        rows.push(row);
    }
    Some(rows)
}

impl SqliteBag {
    pub(crate) const MAGIC: &[u8] = sqlite::MAGIC;

    /// A pipe is not looked into, since that would use it up.
    pub fn is_at(path: &Path) -> bool {
        let mut magic = [0; Self::MAGIC.len()];
        path.is_file()
            && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
            && magic == Self::MAGIC
    }

    pub fn open(path: &Path) -> Result<Self, LogError> {
        let mut log = path.as_os_str().to_owned();
        log.push("-wal");
        Self::new(File::open(path)?, File::open(log).ok())
    }

    /// For one that is compressed or comes through a pipe. Its pages are not in order, so it waits in a temporary file.
    pub(crate) fn of_stream(stream: impl Read) -> Result<Self, LogError> {
        let mut file = tempfile::tempfile()?;
        io::copy(&mut stream.take(limits::FILE_BYTES), &mut file)?;
        Self::new(file, None)
    }

    fn new(file: File, log: Option<File>) -> Result<Self, LogError> {
        let mut database = Database::open(file, log).ok_or(LogError::NotABag)?;
        let topics = whole_rows(&mut database, "topics").ok_or(LogError::NotABag)?;
        let messages = database.table("messages").ok_or(LogError::NotABag)?;
        // Bags have them from Iron on.
        let definitions = whole_rows(&mut database, "message_definitions").unwrap_or_default();
        let definitions: FxHashMap<&[u8], &[u8]> = (definitions.iter())
            .filter_map(|row| match row.values()[..] {
                [_, Value::Bytes(name), _, Value::Bytes(definition), ..] => Some((name, definition)),
                _ => None,
            })
            .collect();
        let ready = MAGIC.iter().copied().collect();
        let mut bag = Self { database, messages: Some(messages), channels: FxHashMap::default(), ready };
        for (row, channel) in topics.iter().zip(1..=u16::MAX) {
            let [_, Value::Bytes(topic), Value::Bytes(type_name), Value::Bytes(encoding), ..] = row.values()[..] else {
                bag.database.damaged += 1;
                continue;
            };
            let (id, definition) = (channel.to_le_bytes(), definitions.get(type_name).copied().unwrap_or_default());
            bag.write(op::SCHEMA, &[&id, &text(type_name), &text(b"ros2msg"), &text(definition)]);
            bag.write(op::CHANNEL, &[&id, &id, &text(topic), &text(encoding), &text(b"")]);
            bag.channels.insert(row.id, channel);
        }
        Ok(bag)
    }

    fn write(&mut self, opcode: u8, fields: &[&[u8]]) {
        self.ready.push_back(opcode);
        self.ready.extend(fields.iter().map(|field| field.len() as u64).sum::<u64>().to_le_bytes());
        fields.iter().for_each(|field| self.ready.extend(*field));
    }

    fn write_message(&mut self, mut row: Row) {
        /// More than a row takes before its message.
        const COLUMNS_BYTES: usize = 64;
        row.read_on(&mut self.database, COLUMNS_BYTES + STAMP_BYTES);
        if matches!(row.values()[..], [_, _, _, Value::Bytes(message), ..] if is_compressed(message)) {
            row.read_on(&mut self.database, ROW_BYTES);
        }
        if let [_, Value::Integer(topic), Value::Integer(logged), Value::Bytes(message), ..] = row.values()[..]
            && let Some(channel) = self.channels.get(&topic)
        {
            let (sequence, logged) = ([0; 4], logged.to_le_bytes());
            self.write(op::MESSAGE, &[&channel.to_le_bytes(), &sequence, &logged, &logged, message]);
        } else {
            self.database.damaged += 1;
        }
    }

    /// Each part that could not be read becomes a record that cannot either, so that it is counted with MCAP's own.
    fn write_end(&mut self) {
        const MOST_TOLD: u64 = 1 << 20;
        for _ in 0..self.database.damaged.min(MOST_TOLD) {
            self.write(op::MESSAGE, &[]);
        }
        self.write(op::FOOTER, &[]);
    }
}

impl Read for SqliteBag {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ready.len() < buffer.len()
            && let Some(messages) = &mut self.messages
        {
            match messages.next_row(&mut self.database) {
                Some(row) => self.write_message(row),
                None => {
                    self.messages = None;
                    self.write_end();
                }
            }
        }
        self.ready.read(buffer)
    }
}
