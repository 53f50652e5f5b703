//! Finds the function that an event will call.
//!
//! An event is one of the classes in ns-3's `make-event.h`. Its words are read only if its type's name is known to
//! have that layout, and an object is followed only where the event is about to follow it too.

use super::names::{self, Api};
use crate::probe::{Map, Probe};
use crate::symbols::Symbols;
use crate::system::{Library, word_at};

/// The words of `EventImpl` itself.
const BASE: usize = 2;

#[derive(Clone, Copy)]
enum Layout {
    /// A pointer to the function comes first.
    Function,
    /// Until ns-3.41: a pointer to the object, then the two words of a pointer to its method.
    Method { has_object: bool },
    /// Since then: a `std::function`, whose first word points to the method's two words. The arguments follow, the
    /// last first, so the object is at a known place only if it is the only one.
    BoundMethod { has_object: bool },
    /// A lambda, or something that we cannot see into. This is its name.
    Named(u64),
}

#[derive(Default)]
pub struct Callbacks {
    /// By the event's table of virtual functions.
    layouts: Map<usize, Layout>,
    /// By the function's address.
    names: Map<usize, u64>,
    symbols: Symbols,
}

/// By the Itanium C++ ABI. A virtual method is an odd number: one more than its offset in the object's table.
unsafe fn method_at(pointer: usize, object: Option<usize>) -> Option<usize> {
    let (method, adjustment) = (word_at(pointer, 0), word_at(pointer, 1));
    if method & 1 == 0 {
        return Some(method);
    }
    let table = word_at(object.filter(|object| *object != 0)?.wrapping_add(adjustment), 0);
    Some(word_at(table + method - 1, 0))
}

/// The table's word before its first is the `type_info`, whose second is the name.
unsafe fn type_of(api: &Api, table: usize) -> String {
    api.demangle(word_at(word_at(table - 8, 0), 1))
}

impl Probe {
    /// The word for what the event calls.
    #[inline(always)]
    pub(super) unsafe fn callback(&mut self, api: &Api, event: usize) -> u64 {
        let table = word_at(event, 0);
        let layout = self.ns3.callbacks.layouts.get(&table).copied().unwrap_or_else(|| self.learn_layout(api, table));
        let first = || word_at(event, BASE);
        let function = match layout {
            Layout::Named(name) => return name,
            Layout::Function => Some(first()),
            Layout::Method { has_object } => method_at(event + 8 * (BASE + 1), has_object.then(first)),
            Layout::BoundMethod { has_object } => method_at(first(), has_object.then(|| word_at(first(), 2))),
        };
        let key = function.unwrap_or(table);
        self.ns3.callbacks.names.get(&key).copied().unwrap_or_else(|| self.learn_name(api, table, function))
    }

    #[cold]
    unsafe fn learn_layout(&mut self, api: &Api, table: usize) -> Layout {
        let name = type_of(api, table);
        let class = name.rsplit("::").next().unwrap_or_default();
        let arguments = names::template_arguments(&name);
        let (owner, object) =
            (arguments.first().and_then(|it| names::class_of(it)), arguments.get(1).and_then(|it| names::pointee(it)));
        // Where a base class lies inside an object of another class is known only to the compiler.
        let has_object = owner == object;
        let layout = match class.strip_prefix("EventMemberImpl").filter(|_| owner.is_some()) {
            _ if class.starts_with("EventFunctionImpl") => Layout::Function,
            Some("") if api.is_libstdcxx => Layout::BoundMethod { has_object: has_object && arguments.len() == 2 },
            Some(count) if object.is_some() && !count.is_empty() => Layout::Method { has_object },
            _ => Layout::Named(self.word(&names::of_event_type(&name))),
        };
        self.ns3.callbacks.layouts.insert(table, layout);
        layout
    }

    #[cold]
    unsafe fn learn_name(&mut self, api: &Api, table: usize, function: Option<usize>) -> u64 {
        let name = match function.and_then(|function| Some((function, Library::at(function)?))) {
            Some((function, library)) => match self.ns3.callbacks.symbols.name(&library, function) {
                Some(symbol) => names::of_function(&api.demangle(symbol.as_ptr() as usize)),
                None => {
                    let path = library.path();
                    format!("{}+{:#x}", path.file_name().unwrap_or_default().display(), function - library.bias)
                }
            },
            None => names::of_event_type(&type_of(api, table)),
        };
        let name = self.word(&name);
        self.ns3.callbacks.names.insert(function.unwrap_or(table), name);
        name
    }
}
