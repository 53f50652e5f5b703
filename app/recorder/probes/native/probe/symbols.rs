//! The name of the function at an address, even of one that is not exported.

use std::ffi::CString;
use std::fs::File;
use std::os::unix::fs::FileExt;

use crate::probe::Map;
use crate::system::Library;

const SECTION_BYTES: usize = 64;
const SYMBOL_BYTES: usize = 24;
const SYMBOL_TABLE: u64 = 2;
const FUNCTION: u8 = 2;
const LONGEST_NAME: usize = 4096;

fn number(bytes: &[u8], at: usize, length: usize) -> u64 {
    bytes[at..at + length].iter().rev().fold(0, |number, byte| number << 8 | u64::from(*byte))
}

fn read(file: &File, at: u64, length: u64) -> Option<Vec<u8>> {
    let mut bytes = vec![0; length.min(file.metadata().ok()?.len().checked_sub(at)?) as usize];
    file.read_exact_at(&mut bytes, at).ok().map(|()| bytes)
}

/// Where in an ELF file each function's name is, by the address that the file gives it.
fn functions_in(file: &File) -> Option<Map<usize, u64>> {
    let header = read(file, 0, 64).filter(|header| header.len() == 64)?;
    let sections = read(file, number(&header, 40, 8), number(&header, 60, 2) * SECTION_BYTES as u64)?;
    let sections = sections.as_chunks::<SECTION_BYTES>().0;
    let table = sections.iter().find(|section| number(*section, 4, 4) == SYMBOL_TABLE)?;
    let names = number(sections.get(number(table, 40, 4) as usize)?, 24, 8);
    let symbols = read(file, number(table, 24, 8), number(table, 32, 8))?;
    let functions = symbols.as_chunks::<SYMBOL_BYTES>().0.iter().filter(|symbol| symbol[4] & 0xf == FUNCTION);
    Some(functions.map(|symbol| (number(symbol, 8, 8) as usize, names + number(symbol, 0, 4))).collect())
}

#[derive(Default)]
pub struct Symbols {
    by_library: Map<usize, Map<usize, u64>>,
}

impl Symbols {
    /// As the compiler mangled it. A stripped file has only its exports.
    pub fn name(&mut self, library: &Library, address: usize) -> Option<CString> {
        if library.export.is_some() {
            return library.export.clone();
        }
        let file = File::open(library.path()).ok()?;
        let functions = self.by_library.entry(library.start).or_insert_with(|| functions_in(&file).unwrap_or_default());
        let name = read(&file, *functions.get(&(address - library.bias))?, LONGEST_NAME as u64)?;
        CString::new(name.split(|byte| *byte == 0).next()?).ok()
    }
}
