//! The pointers that C passes. Only a caller from C can make one, and the header binds it to pass
//! either null or what the declaration says.

use std::ffi::{CStr, c_char, c_int, c_void};

use arrax::Result;
use arrax_base::{ensure, error};
use arrax_mxnet::Attributes;

/// An argument, which is checked before the function does anything.
pub trait Argument {
    fn check(&self, _name: &str) -> Result<()> {
        Ok(())
    }
}

impl Argument for c_int {}
impl Argument for u32 {}
impl Argument for usize {}
impl<T> Argument for Option<T> {}
impl<T> Argument for List<T> {}
impl<T> Argument for Optional<T> {}
impl Argument for *mut c_void {}
impl Argument for *const c_void {}

fn check_present(is_null: bool, name: &str) -> Result<()> {
    ensure!(!is_null, Value, "the argument `{name}` is null");
    Ok(())
}

/// A place for a result. The argument check has found that it is not null.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Argument for Out<T> {
    fn check(&self, name: &str) -> Result<()> {
        check_present(self.0.is_null(), name)
    }
}

impl<T: Copy> Out<T> {
    pub fn set(&self, value: T) {
        // SAFETY: it is not null, so the caller has room for a `T` there.
        unsafe { self.0.write_unaligned(value) }
    }

    /// # Safety
    ///
    /// The header must ask the caller to put a value there.
    pub unsafe fn get(&self) -> T {
        // SAFETY: it is not null, and the caller has put a `T` there.
        unsafe { self.0.read_unaligned() }
    }
}

/// A place for a result that the caller may not want.
#[repr(transparent)]
pub struct Optional<T>(Out<T>);

impl<T: Copy> Optional<T> {
    pub fn place(&self) -> Option<&Out<T>> {
        (!self.0.0.is_null()).then_some(&self.0)
    }

    pub fn set(&self, value: T) {
        self.place().inspect(|place| place.set(value));
    }
}

/// A list whose length is another argument. It may be null if that is 0.
#[repr(transparent)]
pub struct List<T>(*const T);

impl<T> List<T> {
    pub fn new(first: *const T) -> Self {
        Self(first)
    }

    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// # Safety
    ///
    /// Unless the list is null it must have `count` items, which stay as they are during the call.
    pub unsafe fn slice(&self, count: impl Into<i128>, name: &str) -> Result<&[T]> {
        let count = count.into();
        let most = isize::MAX as usize / size_of::<T>();
        let length = usize::try_from(count).ok().filter(|&length| length <= most);
        let length = length.ok_or_else(|| error!(Value, "`{name}` cannot have {count} items"))?;
        if length == 0 {
            return Ok(&[]);
        }
        check_present(self.is_null(), name)?;
        ensure!(self.0.is_aligned(), Value, "the argument `{name}` is not aligned");
        // SAFETY: the pointer is aligned and not null, and the caller vouches for the items.
        Ok(unsafe { std::slice::from_raw_parts(self.0, length) })
    }
}

/// A string in UTF-8 that ends in a zero.
#[repr(transparent)]
pub struct Text(*const c_char);

impl Argument for Text {
    fn check(&self, name: &str) -> Result<()> {
        check_present(self.0.is_null(), name)
    }
}

impl Text {
    pub fn get(&self) -> Result<&str> {
        ensure!(!self.0.is_null(), Value, "a string in a list is null");
        // SAFETY: it is not null, so it is a C string that lasts as long as the call.
        let text = unsafe { CStr::from_ptr(self.0) };
        text.to_str().map_err(|_| error!(Value, "{:.80} is not UTF-8", text.to_string_lossy()))
    }
}

pub fn texts(list: &[Text]) -> Result<Vec<&str>> {
    list.iter().map(Text::get).collect()
}

pub fn attributes(keys: &[Text], values: &[Text]) -> Result<Attributes> {
    keys.iter().zip(values).map(|(key, value)| Ok((key.get()?, value.get()?))).collect()
}
