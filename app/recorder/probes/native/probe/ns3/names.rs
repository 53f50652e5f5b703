//! Shortens C++ names to what a person would call the function.

use std::ffi::c_char;

use crate::system::{self, Library, text_at};

#[derive(Clone, Copy)]
pub struct Api {
    demangle: unsafe extern "C" fn(usize, usize, usize, usize) -> *mut c_char,
    /// Other libraries lay out a `std::function` in other ways.
    pub is_libstdcxx: bool,
}

impl Api {
    pub unsafe fn of(library: &Library) -> Option<Self> {
        let is_libstdcxx = library.function::<usize>(c"_ZSt25__throw_bad_function_callv").is_some();
        Some(Self { demangle: library.function(c"__cxa_demangle")?, is_libstdcxx })
    }

    pub unsafe fn demangle(&self, name: usize) -> String {
        // GCC puts a star before the name of a type that only one file can see.
        let name = name + usize::from(system::bytes_at(name).starts_with(b"*"));
        // A C function called `f` or `i` would be taken for a type.
        let is_mangled = system::bytes_at(name).first().is_some_and(|first| b"_ZN0123456789".contains(first));
        let plain = if is_mangled { (self.demangle)(name, 0, 0, 0) } else { std::ptr::null_mut() };
        let text = text_at(if plain.is_null() { name } else { plain as usize });
        system::free(plain);
        text
    }
}

/// Each character, with how many brackets enclose it. A bracket encloses itself.
fn by_depth(text: &str) -> impl Iterator<Item = (usize, char, usize)> {
    text.char_indices().scan(0_usize, |depth, (index, character)| {
        *depth += usize::from("<([".contains(character));
        let inside = *depth;
        *depth = depth.saturating_sub(usize::from(">)]".contains(character)));
        Some((index, character, inside))
    })
}

/// Those of the `MakeEvent` that made an event of this type.
pub fn template_arguments(event_type: &str) -> Vec<&str> {
    let Some(list) = event_type.find("MakeEvent<").map(|at| &event_type[at + "MakeEvent".len()..]) else {
        return Vec::new();
    };
    let (mut arguments, mut start) = (Vec::new(), 1);
    for (index, character, _) in by_depth(list).take_while(|(.., depth)| *depth > 0).filter(|(.., depth)| *depth == 1) {
        if ",>".contains(character) {
            arguments.push(list[start..index].trim());
            start = index + 1;
        }
        if character == '>' {
            break;
        }
    }
    arguments.retain(|argument| !argument.is_empty());
    arguments
}

/// Leaves out parameters, template arguments, the return type and ns-3's own namespace.
pub fn of_function(name: &str) -> String {
    let name = name.replace("(anonymous namespace)::", "");
    let bare: String = by_depth(&name).filter(|(.., depth)| *depth == 0).map(|(_, character, _)| character).collect();
    let bare = bare.replace(" const", "").replace("::_FUN", "");
    let path = bare.split_whitespace().last().unwrap_or("event");
    let path = path.strip_prefix("ns3::").unwrap_or(path);
    match path.split_once("::{lambda#") {
        Some((outer, number)) => format!("lambda {} in {outer}", number.split('}').next().unwrap_or_default()),
        None => path.to_owned(),
    }
}

/// The `Node` of `void (Node::*)(int)`.
pub fn class_of(method: &str) -> Option<&str> {
    Some(method.split_once("::*)(")?.0.split_once('(')?.1)
}

/// The `Node` of `Node const*` and of `ns3::Ptr<Node>`.
pub fn pointee(pointer: &str) -> Option<&str> {
    let class = pointer.strip_suffix('*').or_else(|| pointer.strip_prefix("ns3::Ptr<")?.strip_suffix('>'))?;
    Some(class.trim_end().trim_end_matches(" const"))
}

/// For an event whose function cannot be found.
pub fn of_event_type(event_type: &str) -> String {
    let callable = template_arguments(event_type).first().copied().unwrap_or(event_type);
    match class_of(callable).filter(|_| !callable.contains("{lambda")) {
        Some(class) => format!("a method of {}", of_function(class)),
        None => of_function(callable),
    }
}
