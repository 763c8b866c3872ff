//! What happens around every call: errors, panics, and buffers that the caller reads later.

use std::{
    any::Any,
    cell::RefCell,
    collections::HashMap,
    ffi::{CString, c_char, c_int},
    panic::{AssertUnwindSafe, catch_unwind},
};

use arrax::Result;

/// Defines exported functions, and their declarations for the header.
///
/// A body gets arguments that have been [checked](crate::arguments::Argument), and for
/// `name[count]` a slice in place of the pointer.
macro_rules! functions {
    ($(
        $(#[doc = $doc:literal])+
        fn $name:ident($($argument:ident $([$count:expr])?: $type:ty),* $(,)?) $body:block
    )+) => {
        $(
            $(#[doc = $doc])+
            #[unsafe(no_mangle)]
            #[allow(non_snake_case)]
            unsafe extern "C" fn $name($($argument: $type),*) -> std::ffi::c_int {
                $crate::boundary::guard(stringify!($name), || {
                    $($crate::arguments::Argument::check(&$argument, stringify!($argument))?;)*
                    $($(
                        // SAFETY: the header asks for a list of this many items.
                        let $argument = unsafe { $argument.slice($count, stringify!($argument)) }?;
                    )?)*
                    $body
                })
            }
        )+

        #[cfg(test)]
        pub fn declarations() -> Vec<String> {
            use $crate::header::{Spelled, declaration};
            vec![$(declaration(
                &[$($doc),+],
                stringify!($name),
                &[$((<$type>::spell(), stringify!($argument))),*],
            )),+]
        }
    };
}
pub(crate) use functions;

/// A list of strings that is lent to the caller.
pub type Texts = *mut *const c_char;

type Buffers = Vec<Box<dyn Any>>;

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
    /// What the running call has lent.
    static LENDING: RefCell<Buffers> = const { RefCell::new(Vec::new()) };
    /// What each function lent when it last did.
    static LENT: RefCell<HashMap<&'static str, Buffers>> = RefCell::default();
}

/// Runs the body of a function in the thread's modes, and gives its status.
pub fn guard(function: &'static str, body: impl FnOnce() -> Result<()>) -> c_int {
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        let outcome = crate::autograd::in_modes(body);
        let buffers = LENDING.take();
        if !buffers.is_empty() {
            LENT.with_borrow_mut(|lent| lent.insert(function, buffers));
        }
        outcome.map_err(|error| error.to_string())
    }));
    let message = match outcome {
        Ok(Ok(())) => return 0,
        Ok(Err(message)) => message,
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
            format!("a fault in arrax stopped {function}: {text}")
        }
    };
    // A thread that is ending may have no place left for the message.
    _ = LAST_ERROR.try_with(|last| last.replace(c_string(&message)));
    -1
}

#[unsafe(no_mangle)]
extern "C" fn MXGetLastError() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Keeps items until this thread next calls the same function. The pointer is never null.
pub fn lend<T: 'static>(items: impl IntoIterator<Item = T>) -> *mut T {
    let mut items: Vec<T> = items.into_iter().collect();
    let first = items.as_mut_ptr();
    LENDING.with_borrow_mut(|buffers| buffers.push(Box::new(items)));
    first
}

/// As [`lend`], for a string.
pub fn lend_text(text: &str) -> *const c_char {
    lend(c_string(text).into_bytes_with_nul()).cast()
}

/// As [`lend`], for a list of strings.
pub fn lend_texts(texts: &[impl AsRef<str>]) -> Texts {
    lend(texts.iter().map(|text| lend_text(text.as_ref())))
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error() {
        assert_eq!(guard("MXExample", || panic!("{} is odd", 3)), -1);
        assert_eq!(&*LAST_ERROR.take(), c"a fault in arrax stopped MXExample: 3 is odd");
    }
}
