//! Makes a C function out of a closure, for any signature of up to twelve words and two floats.
//!
//! System V passes words and floats in separate registers, so `Call::word` and `Call::float` count each kind apart.

use std::arch::naked_asm;
use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

/// Each FMU that is loaded takes up to thirty.
const MOST_HOOKS: usize = 16_384;
const ENTRY_BYTES: usize = 16;

pub type Around = Box<dyn Fn(&Call) -> Returned + Send + Sync>;

/// A function's result is one of these two, and the other is whatever its register held.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Returned {
    pub word: usize,
    pub float: f64,
}

/// A call on its way to the simulator, as `enter` lays it out.
#[repr(C)]
pub struct Call {
    words: [usize; 6],
    floats: [f64; 2],
    real: usize,
    /// The return address, and then the words that did not fit in registers.
    stack: *const usize,
}

impl Call {
    pub fn word(&self, index: usize) -> usize {
        self.words[index]
    }

    /// The upper half of an `int`'s register is undefined.
    pub fn int(&self, index: usize) -> i32 {
        self.words[index] as i32
    }

    pub fn float(&self, index: usize) -> f64 {
        self.floats[index]
    }

    /// The same call with another argument.
    pub fn with_word(&self, index: usize, word: usize) -> Self {
        let mut changed = Self { ..*self };
        changed.words[index] = word;
        changed
    }

    pub fn caller(&self) -> usize {
        unsafe { *self.stack }
    }

    pub fn real(&self) -> usize {
        self.real
    }

    /// Calls the simulator.
    pub fn go_on(&self) -> Returned {
        self.go_on_with_stack(0)
    }

    /// For a function that has `count` more words after the first six.
    pub fn go_on_with_stack(&self, count: usize) -> Returned {
        #[rustfmt::skip]
        type Real = unsafe extern "C-unwind" fn(
            f64, f64, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize,
        ) -> Returned;
        let ([x, y], [a, b, c, d, e, f]) = (self.floats, self.words);
        let [g, h, i, j, k, l] =
            std::array::from_fn(|index| if index < count { unsafe { *self.stack.add(index + 1) } } else { 0 });
        unsafe { std::mem::transmute::<usize, Real>(self.real)(x, y, a, b, c, d, e, f, g, h, i, j, k, l) }
    }
}

struct Hook {
    real: usize,
    /// A linker may give several functions one address, if their code is the same.
    name: String,
    around: Around,
}

static HOOKS: [AtomicPtr<Hook>; MOST_HOOKS] = [const { AtomicPtr::new(null_mut()) }; MOST_HOOKS];

/// The address of a function that runs `around`, unless there are too many.
///
/// A function that is hooked again keeps its place, since a master may load FMU after FMU at the same address. The
/// hook that it had is never freed, since another thread may be inside it.
pub fn install(name: &str, real: usize, around: Around) -> Option<usize> {
    let hook = Box::into_raw(Box::new(Hook { real, name: name.to_owned(), around }));
    let index = HOOKS.iter().position(|slot| match slot.compare_exchange(null_mut(), hook, AcqRel, Acquire) {
        Ok(_) => true,
        Err(other) => unsafe { (*other).real == real && (*other).name == name },
    })?;
    HOOKS[index].store(hook, Release);
    Some((entries as *const () as usize).next_multiple_of(ENTRY_BYTES) + index * ENTRY_BYTES)
}

extern "C-unwind" fn dispatch(index: usize, call: &mut Call) -> Returned {
    let hook = unsafe { &*HOOKS[index].load(Acquire) };
    call.real = hook.real;
    (hook.around)(call)
}

/// Each hook's own way in, which tells `enter` its number.
#[unsafe(naked)]
unsafe extern "C" fn entries() {
    naked_asm!(
        ".set .Lhook, 0",
        ".rept {count}",
        ".balign {bytes}; mov r11d, offset .Lhook; jmp {enter}; .set .Lhook, .Lhook + 1",
        ".endr",
        count = const MOST_HOOKS,
        bytes = const ENTRY_BYTES,
        enter = sym enter,
    )
}

/// The `cfi` lines let a C++ exception pass through.
#[unsafe(naked)]
unsafe extern "C" fn enter() {
    naked_asm!(
        ".cfi_startproc",
        "mov rax, rsp; sub rsp, 88; .cfi_adjust_cfa_offset 88",
        "mov [rsp], rdi; mov [rsp + 8], rsi; mov [rsp + 16], rdx",
        "mov [rsp + 24], rcx; mov [rsp + 32], r8; mov [rsp + 40], r9",
        "movsd [rsp + 48], xmm0; movsd [rsp + 56], xmm1; mov [rsp + 72], rax",
        "mov rdi, r11; mov rsi, rsp; call {dispatch}",
        "add rsp, 88; .cfi_adjust_cfa_offset -88; ret",
        ".cfi_endproc",
        dispatch = sym dispatch,
    )
}
