//! Keeps the declarations in `include/mxnet.h` in step with the functions.

use std::ffi::{c_char, c_int, c_void};

use crate::{
    arguments::{List, Optional, Out, Text},
    handles::{Handle, Held},
    invoke::OperatorHandle,
    library::LibFeature,
    store::Callback,
};

const WIDTH: usize = 100;
const BEGIN: &str = "/* What follows is generated. */\n\n";
const END: &str = "\n#ifdef __cplusplus\n}";

/// A type as C writes it.
pub trait Spelled {
    fn spell() -> String;
}

macro_rules! spellings {
    ($($(<$T:ident: $bound:ident>)? for $type:ty = $spelling:expr;)+) => {$(
        impl $(<$T: $bound>)? Spelled for $type {
            fn spell() -> String {
                $spelling.replace("* *", "**")
            }
        }
    )+};
}

spellings! {
    for bool = "bool";
    for c_char = "char";
    for c_int = "int";
    for c_void = "void";
    for i64 = "int64_t";
    for u32 = "uint32_t";
    for u64 = "uint64_t";
    for usize = "size_t";
    for LibFeature = "struct LibFeature";
    for OperatorHandle = "OpHandle";
    for Callback<c_int> = "MXKVStoreUpdater *";
    for Callback<*const c_char> = "MXKVStoreStrUpdater *";
    for Text = "const char *";
    <T: Held> for Handle<T> = T::HANDLE;
    <T: Spelled> for *mut T = format!("{} *", T::spell());
    <T: Spelled> for Out<T> = <*mut T>::spell();
    <T: Spelled> for Optional<T> = <*mut T>::spell();
    <T: Spelled> for List<T> = <*const T>::spell();
    <T: Spelled> for *const T = match T::spell() {
        pointer if pointer.ends_with('*') => format!("{pointer}const *"),
        plain => format!("const {plain} *"),
    };
}

pub fn declaration(doc: &[&str], name: &str, arguments: &[(String, &str)]) -> String {
    let mut text = format!("/*{} */\nint {name}(", doc.join("\n *"));
    for (at, (kind, name)) in arguments.iter().enumerate() {
        let argument = format!("{kind} {}", name.trim_start_matches('_')).replace("* ", "*");
        let column = text.len() - text.rfind('\n').unwrap_or(0);
        text += match at {
            0 => "",
            _ if column + argument.len() + 3 > WIDTH => ",\n    ",
            _ => ", ",
        };
        text += &argument;
    }
    text + if arguments.is_empty() { "void);\n" } else { ");\n" }
}

#[test]
fn the_header_declares_every_function() {
    let groups = [
        crate::library::declarations(),
        crate::array::declarations(),
        crate::invoke::declarations(),
        crate::autograd::declarations(),
        crate::symbol::declarations(),
        crate::store::declarations(),
    ];
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/include/mxnet.h");
    let header = std::fs::read_to_string(path).unwrap();
    let (head, tail) = (header.split_once(BEGIN).unwrap().0, header.split_once(END).unwrap().1);
    let expected = [head, BEGIN, &groups.concat().join("\n"), END, tail].concat();
    if std::env::var_os("UPDATE_HEADER").is_some() {
        std::fs::write(path, expected).unwrap();
    } else {
        assert!(header == expected, "run `UPDATE_HEADER=1 cargo test --release -p arrax-capi`");
    }
}
