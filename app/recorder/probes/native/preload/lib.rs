//! The library that `LD_PRELOAD` puts into every program that a recorded command starts.
//!
//! Most of those are shells and compilers, so this is tiny, needs only libc, and starts no thread. It exports some
//! functions of the simulators. When one of them is first called, it loads the probe (`../probe`), which is ordinary
//! Rust. Its functions only ever jump to their targets, so no frame of ours is in an exception's way.

#![no_std]

mod exports;
mod start;

use core::arch::naked_asm;
use core::ffi::{CStr, c_char, c_int, c_void};
use core::ptr::{null, null_mut};
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Release};

type Address = *mut c_void;
type Dlsym = unsafe extern "C" fn(Address, *const c_char) -> Address;

const RTLD_DEFAULT: Address = null_mut();
const RTLD_NEXT: Address = -1_isize as Address;
const RTLD_LAZY: c_int = 1;
const RTLD_NOLOAD: c_int = 4;
const PATH_BYTES: usize = 4096;

#[link(name = "dl")]
#[link(name = "c")]
unsafe extern "C" {
    fn dlvsym(handle: Address, name: *const c_char, version: *const c_char) -> Address;
    fn dlopen(path: *const c_char, flags: c_int) -> Address;
    fn dlclose(handle: Address) -> c_int;
    fn dlerror() -> *const c_char;
    fn dl_iterate_phdr(visit: unsafe extern "C" fn(&Loaded, usize, &mut Nth) -> c_int, data: &mut Nth) -> c_int;
    fn dladdr(address: Address, library: &mut Library) -> c_int;
    fn strstr(text: *const c_char, part: *const c_char) -> *const c_char;
    fn getenv(name: *const c_char) -> *const c_char;
    fn snprintf(buffer: *mut c_char, size: usize, format: *const c_char, ...) -> c_int;
    fn dprintf(file: c_int, format: *const c_char, ...) -> c_int;
    fn __errno_location() -> *mut c_int;
    fn _exit(status: c_int) -> !;
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: it takes any number. Nothing in this library panics.
    unsafe { _exit(134) }
}

fn variable(name: &CStr) -> Option<&'static CStr> {
    // SAFETY: `getenv` gives null or a C string, which libc never frees.
    unsafe { getenv(name.as_ptr()).as_ref().map(|value| CStr::from_ptr(value)) }
}

/// libc's own, since ours hides it.
fn real_dlsym() -> Dlsym {
    static REAL: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
    // SAFETY: every glibc for x86-64 has this version of it.
    unsafe {
        if REAL.load(Acquire).is_null() {
            REAL.store(dlvsym(RTLD_NEXT, c"dlsym".as_ptr(), c"GLIBC_2.2.5".as_ptr()), Release);
        }
        core::mem::transmute::<Address, Dlsym>(REAL.load(Acquire))
    }
}

/// One of the probe's own functions, unless there is no probe to be had.
fn from_probe(name: &CStr) -> Option<Address> {
    variable(c"CLOCKSCOPE_RECORDER")?;
    let path = variable(c"CLOCKSCOPE_NATIVE_PROBE")?;
    // SAFETY: both are C strings. `dlerror` clears what would otherwise look like the program's own failure.
    unsafe {
        let probe = dlopen(path.as_ptr(), RTLD_LAZY);
        let function = if probe.is_null() { probe } else { real_dlsym()(probe, name.as_ptr()) };
        dlerror();
        (!function.is_null()).then_some(function)
    }
}

/// What to call in place of `real`.
unsafe fn hooked(name: *const c_char, real: Address) -> Address {
    type Hook = unsafe extern "C" fn(*const c_char, Address) -> Address;
    // SAFETY: the probe is built with us, and exports it with this type.
    from_probe(c"clockscope_hook")
        .map_or(real, |hook| unsafe { core::mem::transmute::<Address, Hook>(hook)(name, real) })
}

/// `Dl_info`.
#[repr(C)]
struct Library {
    path: *const c_char,
    start: Address,
    symbol: [usize; 2],
}

fn library_at(address: Address) -> Library {
    let mut library = Library { path: null(), start: null_mut(), symbol: [0; 2] };
    // SAFETY: it takes any address.
    unsafe { dladdr(address, &mut library) };
    library
}

fn is_ours(address: Address) -> bool {
    library_at(address).start == library_at(first_call as Address).start
}

/// The start of `dl_phdr_info`.
#[repr(C)]
struct Loaded {
    base: usize,
    path: *const c_char,
}

#[repr(C)]
struct Nth {
    to_skip: usize,
    path: [c_char; PATH_BYTES],
}

unsafe extern "C" fn copy_nth(library: &Loaded, _: usize, nth: &mut Nth) -> c_int {
    if nth.to_skip > 0 {
        nth.to_skip -= 1;
        return 0;
    }
    // SAFETY: the path is a C string for as long as this callback runs.
    unsafe { snprintf(nth.path.as_mut_ptr(), PATH_BYTES, c"%s".as_ptr(), library.path) };
    1
}

/// The function that ours hides. `RTLD_NEXT` misses the libraries of plug-ins, so then each library is asked.
unsafe fn hidden(name: *const c_char) -> Address {
    // SAFETY: only names that libc gave us are opened, and only if they are open already.
    unsafe {
        let mut found = real_dlsym()(RTLD_NEXT, name);
        let mut index = 0;
        while found.is_null() {
            index += 1;
            let mut nth = Nth { to_skip: index, path: [0; PATH_BYTES] };
            if dl_iterate_phdr(copy_nth, &mut nth) == 0 {
                break;
            }
            let library = dlopen(nth.path.as_ptr(), RTLD_LAZY | RTLD_NOLOAD);
            if !library.is_null() {
                found = real_dlsym()(library, name);
                // The one that has it stays open, since we keep its address.
                if found.is_null() || is_ours(found) {
                    found = null_mut();
                    dlclose(library);
                }
            }
        }
        dlerror();
        found
    }
}

/// Where an exported function jumps to, as in the linker's own table.
#[repr(C)]
struct Slot {
    target: AtomicPtr<c_void>,
    name: &'static CStr,
}

extern "C" fn fill(slot: &Slot) -> Address {
    // SAFETY: the name is a C string.
    unsafe {
        let (errno, name) = (*__errno_location(), slot.name.as_ptr());
        let real = hidden(name);
        if real.is_null() {
            // Without us, the dynamic linker would have ended it in the same way.
            dprintf(2, c"symbol lookup error: undefined symbol: %s\n".as_ptr(), name);
            _exit(127);
        }
        slot.target.store(hooked(name, real), Release);
        *__errno_location() = errno;
    }
    slot.target.load(Acquire)
}

/// The first target of every slot, whose address is in `r11`. It keeps the arguments while the slot is filled.
#[unsafe(naked)]
unsafe extern "C" fn first_call() {
    naked_asm!(
        "push rdi; push rsi; push rdx; push rcx; push r8; push r9; sub rsp, 40",
        "movsd [rsp], xmm0; movsd [rsp + 8], xmm1; movsd [rsp + 16], xmm2; movsd [rsp + 24], xmm3",
        "mov rdi, r11; call {fill}",
        "movsd xmm0, [rsp]; movsd xmm1, [rsp + 8]; movsd xmm2, [rsp + 16]; movsd xmm3, [rsp + 24]",
        "add rsp, 40; pop r9; pop r8; pop rcx; pop rdx; pop rsi; pop rdi",
        "jmp rax",
        fill = sym fill,
    )
}

/// Masters find an FMU's functions here, and Java's launcher finds the virtual machine.
///
/// It ends in a jump, since libc tells from the return address where `RTLD_NEXT` and `RTLD_DEFAULT` begin to look.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn dlsym(handle: Address, name: *const c_char) -> Address {
    naked_asm!(
        "push rdi; push rsi; mov rdx, [rsp + 16]; push rdx; call {choose}",
        "pop rdx; pop rsi; pop rdi; jmp rax",
        choose = sym choose_dlsym,
    )
}

unsafe extern "C" fn choose_dlsym(handle: Address, name: *const c_char) -> Address {
    const WANTED: [&CStr; 6] = [c"fmi2", c"fmi3", c"helics", c"mj_", c"_ZN3ns3", c"JNI_CreateJavaVM"];
    // A sanitizer calls `dlsym` before its own `strlen` and `memcmp` work.
    // SAFETY: the comparison stops at the name's end, where it differs.
    let begins = |start: &&CStr| unsafe {
        start.to_bytes().iter().enumerate().all(|(index, byte)| name.add(index).read_volatile() as u8 == *byte)
    };
    let is_wanted = !name.is_null() && handle != RTLD_NEXT && WANTED.iter().any(begins);
    // SAFETY: as above. Without an export of ours in the way, libc's answer for a wide search is the right one.
    if is_wanted && (handle != RTLD_DEFAULT || unsafe { is_ours(real_dlsym()(handle, name)) }) {
        look_up as Address
    } else {
        real_dlsym() as Address
    }
}

/// Python has probes of its own for what it reaches through these.
fn is_python_binding(code: Address) -> bool {
    let path = library_at(code).path;
    // SAFETY: both are C strings.
    !path.is_null()
        && [c"/_ctypes", c"/_cffi_backend"].iter().any(|name| unsafe { !strstr(path, name.as_ptr()).is_null() })
}

unsafe extern "C" fn look_up(handle: Address, name: *const c_char, asker: Address) -> Address {
    // SAFETY: these are the program's own arguments to `dlsym`.
    unsafe {
        let mut real = real_dlsym()(handle, name);
        if is_ours(real) {
            // A program that asks whether a simulator is there must not find ours.
            real = if handle == RTLD_DEFAULT { hidden(name) } else { real_dlsym()(RTLD_NEXT, name) };
            if real.is_null() {
                return real_dlsym()(RTLD_NEXT, name);
            }
        }
        if real.is_null() || is_python_binding(asker) { real } else { hooked(name, real) }
    }
}

/// AddressSanitizer refuses to start unless it is the first library. We replace nothing that it does.
#[unsafe(no_mangle)]
extern "C" fn __asan_default_options() -> *const c_char {
    c"verify_asan_link_order=0".as_ptr()
}
