//! What is needed of libc and the dynamic linker.

use std::ffi::{CStr, CString, OsStr, c_char, c_int};
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::{io, mem};

const CLOCK_MONOTONIC: c_int = 1;
const CLOCK_THREAD_CPUTIME_ID: c_int = 3;
const RTLD_NEXT: usize = usize::MAX;
const RTLD_LAZY: c_int = 1;
const RTLD_NOLOAD: c_int = 4;
const RTLD_DL_LINKMAP: c_int = 2;
const SYS_GETTID: i64 = 186;

unsafe extern "C" {
    pub fn pthread_atfork(before: usize, in_parent: usize, in_child: extern "C" fn()) -> c_int;
    pub fn on_exit(run: extern "C" fn(c_int, usize), with: usize) -> c_int;
    pub fn getenv(name: *const c_char) -> *mut c_char;
    pub fn free(memory: *mut c_char);
    pub safe fn __errno_location() -> *mut c_int;
    fn clock_gettime(clock: c_int, time: &mut [i64; 2]) -> c_int;
    fn syscall(number: i64, ...) -> i64;
    fn mmap(at: usize, length: usize, protection: c_int, flags: c_int, file: c_int, offset: i64) -> *mut u8;
    fn dlopen(path: *const c_char, flags: c_int) -> usize;
    fn dlclose(handle: usize) -> c_int;
    fn dlerror() -> *const c_char;
    fn dlvsym(handle: usize, name: *const c_char, version: *const c_char) -> usize;
    fn dladdr1(address: usize, found: &mut Found, map: &mut *const LinkMap, what: c_int) -> c_int;
}

fn nanoseconds(clock: c_int) -> i64 {
    let mut time = [0; 2];
    unsafe { clock_gettime(clock, &mut time) };
    time[0] * 1_000_000_000 + time[1]
}

pub fn now() -> i64 {
    nanoseconds(CLOCK_MONOTONIC)
}

pub fn thread_id() -> u64 {
    unsafe { syscall(SYS_GETTID) as u64 }
}

/// This thread's processor time, and its time in the run queue or -1.
pub fn usage() -> [i64; 2] {
    // Reading this clock is when the scheduler notices that the thread has had its turn, so the wait is read after it.
    let processor = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    let waited = std::fs::read_to_string("/proc/thread-self/schedstat").ok();
    let waited = waited.and_then(|line| line.split(' ').nth(1)?.parse().ok());
    [processor, waited.unwrap_or(-1)]
}

/// Shares the start of a file, for good. The file need not stay open.
pub fn map(file: &File, length: usize, is_writable: bool) -> io::Result<*mut u8> {
    const MAP_SHARED: c_int = 1;
    let start = unsafe { mmap(0, length, if is_writable { 3 } else { 1 }, MAP_SHARED, file.as_raw_fd(), 0) };
    if start as isize == -1 { Err(io::Error::last_os_error()) } else { Ok(start) }
}

/// `pointer` is a C string, or 0.
pub unsafe fn bytes_at<'a>(pointer: usize) -> &'a [u8] {
    if pointer == 0 { &[] } else { CStr::from_ptr(pointer as *const c_char).to_bytes() }
}

pub unsafe fn text_at(pointer: usize) -> String {
    String::from_utf8_lossy(bytes_at(pointer)).into_owned()
}

pub unsafe fn items_at<'a, T>(pointer: usize, count: usize) -> &'a [T] {
    let items = pointer as *const T;
    if items.is_null() || !items.is_aligned() { &[] } else { std::slice::from_raw_parts(items, count) }
}

pub unsafe fn word_at(pointer: usize, index: usize) -> usize {
    (pointer as *const usize).add(index).read_unaligned()
}

/// With libc's own `dlsym`, since ours would hook what it finds.
fn look_up(handle: usize, name: &CStr) -> usize {
    static DLSYM: OnceLock<unsafe extern "C" fn(usize, *const c_char) -> usize> = OnceLock::new();
    unsafe {
        let dlsym =
            DLSYM.get_or_init(|| mem::transmute_copy(&dlvsym(RTLD_NEXT, c"dlsym".as_ptr(), c"GLIBC_2.2.5".as_ptr())));
        let address = dlsym(handle, name.as_ptr());
        dlerror();
        address
    }
}

pub fn is_defined(name: &CStr) -> bool {
    look_up(0, name) != 0
}

#[repr(C)]
#[derive(Default)]
struct Found {
    path: usize,
    start: usize,
    symbol: usize,
    symbol_start: usize,
}

#[repr(C)]
struct LinkMap {
    bias: usize,
    path: usize,
}

/// A loaded library, or the program.
#[derive(Clone)]
pub struct Library {
    /// Empty for the program.
    name: CString,
    pub start: usize,
    /// What has been added to the addresses that its file states.
    pub bias: usize,
    /// What it exports at the very address by which it was found.
    pub export: Option<CString>,
}

impl Library {
    pub fn at(address: usize) -> Option<Self> {
        let (mut found, mut map) = (Found::default(), std::ptr::null());
        unsafe {
            if dladdr1(address, &mut found, &mut map, RTLD_DL_LINKMAP) == 0 {
                return None;
            }
            let export = CString::new(bytes_at(found.symbol)).ok().filter(|_| found.symbol_start == address);
            let map = map.as_ref()?;
            Some(Self { name: CString::new(bytes_at(map.path)).ok()?, start: found.start, bias: map.bias, export })
        }
    }

    pub fn path(&self) -> PathBuf {
        match self.name.as_bytes() {
            [] => std::env::current_exe().unwrap_or_default(),
            name => OsStr::from_bytes(name).into(),
        }
    }

    /// A function of this library or of one that it needs. `F` is its type.
    pub unsafe fn function<F: Copy>(&self, name: &CStr) -> Option<F> {
        let handle = dlopen(self.name.as_ptr(), RTLD_LAZY | RTLD_NOLOAD);
        if handle == 0 {
            dlerror();
            return None;
        }
        let address = look_up(handle, name);
        dlclose(handle);
        (address != 0).then(|| mem::transmute_copy(&address))
    }
}
