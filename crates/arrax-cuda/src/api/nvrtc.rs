//! NVIDIA's run-time compiler, as `nvrtc.h` declares it.

use std::{
    ffi::{CString, c_char, c_int},
    sync::LazyLock,
};

use arrax_base::{Result, ensure, error};

use super::{Handle, functions};

functions! {
    Nvrtc {
        nvrtcVersion(*mut c_int, *mut c_int);
        nvrtcGetErrorString(c_int) -> *const c_char;
        nvrtcCreateProgram(
            *mut Handle, *const c_char, *const c_char, c_int, *const *const c_char,
            *const *const c_char
        );
        nvrtcCompileProgram(Handle, c_int, *const *const c_char);
        nvrtcGetProgramLogSize(Handle, *mut usize);
        nvrtcGetProgramLog(Handle, *mut u8);
        nvrtcGetCUBINSize(Handle, *mut usize);
        nvrtcGetCUBIN(Handle, *mut u8);
        nvrtcDestroyProgram(*mut Handle);
    }
}

pub(crate) fn get() -> Result<&'static Nvrtc> {
    static NVRTC: LazyLock<Result<Nvrtc>> = LazyLock::new(|| {
        Nvrtc::new(super::find("NVRTC", "cuda_nvrtc", |major| format!("libnvrtc.so.{major}"))?)
    });
    NVRTC.as_ref().map_err(Clone::clone)
}

/// Strings as C takes a list of them.
struct Texts {
    _owners: Vec<CString>,
    pointers: Vec<*const c_char>,
}

impl Texts {
    fn new<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let own = |text| CString::new(text).expect("source code has no zero byte");
        let owners: Vec<_> = texts.into_iter().map(own).collect();
        Self { pointers: owners.iter().map(|text| text.as_ptr()).collect(), _owners: owners }
    }
}

impl Nvrtc {
    pub fn version(&self) -> Result<[c_int; 2]> {
        let [mut major, mut minor] = [0; 2];
        // SAFETY: the pointers are to live integers.
        self.check(unsafe { (self.nvrtcVersion)(&raw mut major, &raw mut minor) })?;
        Ok([major, minor])
    }

    /// The machine code of `source`, which may include the `headers`: each a name and a text.
    pub fn compile(
        &self,
        source: &str,
        headers: &[(&str, &str)],
        options: &[&str],
    ) -> Result<Vec<u8>> {
        let (main, options) = (Texts::new([source, "kernel.cu"]), Texts::new(options.to_vec()));
        let names = Texts::new(headers.iter().map(|header| header.0));
        let texts = Texts::new(headers.iter().map(|header| header.1));
        let mut program = Handle::NULL;
        // SAFETY: each list is as long as is said, and the program is used only while it exists.
        unsafe {
            self.check((self.nvrtcCreateProgram)(
                &raw mut program,
                main.pointers[0],
                main.pointers[1],
                headers.len() as c_int,
                texts.pointers.as_ptr(),
                names.pointers.as_ptr(),
            ))?;
            let read =
                |size_of: unsafe extern "C" fn(Handle, *mut usize) -> c_int,
                 copy: unsafe extern "C" fn(Handle, *mut u8) -> c_int| {
                    let mut size = 0;
                    self.check(size_of(program, &raw mut size))?;
                    let mut bytes = vec![0; size];
                    self.check(copy(program, bytes.as_mut_ptr())).map(|()| bytes)
                };
            let (count, options) = (options.pointers.len() as c_int, options.pointers.as_ptr());
            let code = match self.check((self.nvrtcCompileProgram)(program, count, options)) {
                Ok(()) => read(self.nvrtcGetCUBINSize, self.nvrtcGetCUBIN),
                Err(fault) => {
                    let log = read(self.nvrtcGetProgramLogSize, self.nvrtcGetProgramLog);
                    let log = String::from_utf8_lossy(log.as_deref().unwrap_or_default());
                    Err(error!(Runtime, "{fault}\n{}\n{source}", log.trim_end_matches('\0')))
                }
            };
            (self.nvrtcDestroyProgram)(&raw mut program);
            code
        }
    }

    fn check(&self, status: c_int) -> Result<()> {
        // SAFETY: the library gives a static string.
        let description = || unsafe { super::text((self.nvrtcGetErrorString)(status)) };
        ensure!(status == 0, Runtime, "NVRTC failed: {}", description());
        Ok(())
    }
}
