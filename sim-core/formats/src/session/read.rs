use std::io::Read;

use super::block::{self, Label};
use super::columns::Decoder;
use super::{FORMAT_VERSION, MAGIC, Session};
use crate::OpenError;
use clockscope_engine::Journalled;
use clockscope_trace::Trace;
use clockscope_trace::limits;
use clockscope_trace::words::count;
use clockscope_trace::{Batch, NewNames};

pub(crate) fn read(mut file: impl Read) -> Result<Session, OpenError> {
    let damaged = || {
        OpenError::Refused(
            "this session is cut off or damaged before its first record, so nothing in it can be trusted".to_owned(),
        )
    };
    file.read_exact(&mut [0; MAGIC.len()])?;
    let mut expect = |number, wanted: Label| {
        block::read(&mut file, number)?
            .filter(|(label, _)| *label == wanted)
            .map(|(_, payload)| payload)
            .ok_or_else(damaged)
    };
    let version: u32 = ron::de::from_bytes(&expect(0, block::VERSION)?).map_err(|_| damaged())?;
    if version > FORMAT_VERSION {
        return Err(OpenError::Refused(format!(
            "this session is in format {version}, and this Clockscope reads up to format {FORMAT_VERSION}; a newer Clockscope will open it"
        )));
    }
    let head: super::head::Head = ron::de::from_bytes(&expect(1, block::HEAD)?).map_err(|_| damaged())?;

    let mut reader = Reader {
        session: Session { run: Trace::new(head.into()), view: None },
        decoder: Decoder::default(),
        inputs: Vec::new(),
    };
    let mut is_whole = false;
    for number in 2.. {
        let Some((label, payload)) = block::read(&mut file, number)? else { break };
        is_whole = label == block::DONE;
        if is_whole || reader.take_in(label, payload).is_none() {
            break;
        }
    }
    let Reader { mut session, inputs, .. } = reader;
    let records = session.run.len();
    if records == 0 {
        return Err(damaged());
    }
    // An input is written ahead of its records, which may be the ones that were lost.
    let inputs =
        inputs.into_iter().filter(|input| is_whole || input.position < records).map(|input| input.entry()).collect();
    session.run.append(&Batch { inputs, ..Batch::default() });
    if !is_whole {
        let notice = format!(
            "This session was cut off or damaged. It opens up to its last good block: {}.",
            count(records as u64, "record")
        );
        session.run.origin_mut().notices.push(notice);
    }
    Ok(session)
}

struct Reader {
    session: Session,
    decoder: Decoder,
    inputs: Vec<Journalled>,
}

impl Reader {
    /// `None` if the block makes no sense.
    fn take_in(&mut self, label: Label, payload: Vec<u8>) -> Option<()> {
        let run = &mut self.session.run;
        match label {
            block::NAMES => {
                let names: NewNames = ron::de::from_bytes(&block::decompress(&payload)?).ok()?;
                (run.names.lane_count() + names.lane_count() <= limits::PARTICIPANTS + 1).then_some(())?;
                run.append(&Batch { names, ..Batch::default() });
            }
            block::INPUTS => {
                self.inputs.extend(ron::de::from_bytes::<Vec<Journalled>>(&block::decompress(&payload)?).ok()?)
            }
            block::RECORDS => {
                let records =
                    self.decoder.decode(&postcard::from_bytes(&block::decompress(&payload)?).ok()?, &run.names)?;
                ((run.len() + records.len()) as u64 <= limits::RECORDS_AT_MOST).then_some(())?;
                run.append(&Batch { records, ..Batch::default() });
            }
            block::VIEW => self.session.view = Some(String::from_utf8(payload).ok()?),
            // A later version may add blocks that this one can do without.
            _ => {}
        }
        Some(())
    }
}
