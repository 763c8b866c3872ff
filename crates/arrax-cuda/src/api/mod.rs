//! The functions of NVIDIA's libraries that arrax calls, and where those libraries are found.

pub(crate) mod cublas;
pub(crate) mod cudnn;
pub(crate) mod driver;
pub(crate) mod nvrtc;

use std::{
    ffi::{CStr, c_char, c_void},
    path::{Path, PathBuf},
    sync::OnceLock,
};

use arrax_base::{Result, error};
use libloading::Library;

/// An object that a library owns.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Handle(pub *mut c_void);

// SAFETY: NVIDIA's handles may be used from any thread, and ours are used under a lock.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Handle {
    pub const NULL: Self = Self(std::ptr::null_mut());
}

/// Declares a table of a library's functions. Each returns a status unless it says otherwise.
macro_rules! functions {
    ($Table:ident { $($name:ident($($parameter:ty),*) $(-> $result:ty)?;)+ }) => {
        #[allow(non_snake_case, clippy::type_complexity)]
        pub(crate) struct $Table {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> functions!(@result $($result)?),)+
        }

        impl $Table {
            /// The library stays loaded for good.
            fn new(library: libloading::Library) -> arrax_base::Result<Self> {
                let library = std::mem::ManuallyDrop::new(library);
                // SAFETY: each signature is that of NVIDIA's header for the symbol.
                unsafe { Ok(Self { $($name: super::symbol(&library, stringify!($name))?,)+ }) }
            }
        }
    };
    (@result) => { std::ffi::c_int };
    (@result $result:ty) => { $result };
}
use functions;

/// # Safety
///
/// `F` must be the type of the function.
unsafe fn symbol<F: Copy>(library: &Library, name: &str) -> Result<F> {
    // SAFETY: the contract is the same.
    let found = unsafe { library.get::<F>(name) }.map(|function| *function);
    found.map_err(|_| error!(Runtime, "NVIDIA's libraries are too old: they lack `{name}`"))
}

/// # Safety
///
/// The text must be null, or end with a zero byte.
unsafe fn text(text: *const c_char) -> String {
    // SAFETY: the caller vouches for the text.
    let known = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy());
    known.map_or_else(|| "an unknown error".into(), Into::into)
}

static PACKAGE_FOLDERS: OnceLock<Vec<PathBuf>> = OnceLock::new();

/// Sets, once, the folders in which Python's packages of NVIDIA's libraries may be installed.
pub fn set_package_folders(folders: Vec<PathBuf>) {
    PACKAGE_FOLDERS.get_or_init(|| folders);
}

/// Opens a library by its file name or its path, or gives the loader's reason.
fn open(path: &Path) -> Result<Library, String> {
    // SAFETY: NVIDIA's libraries do nothing unsound when they are loaded.
    unsafe { Library::new(path.as_os_str()) }.map_err(|fault| {
        std::error::Error::source(&fault).map_or_else(|| fault.to_string(), ToString::to_string)
    })
}

/// A copy that the process has loaded already, such as PyTorch's.
#[cfg(unix)]
fn loaded(file: &str) -> Option<Library> {
    let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD;
    // SAFETY: nothing new is loaded.
    unsafe { libloading::os::unix::Library::open(Some(file), flags) }.ok().map(Into::into)
}

#[cfg(not(unix))]
fn loaded(_file: &str) -> Option<Library> {
    None
}

/// Finds a library of the newest CUDA that the driver can run: in the process, in Python's
/// `package` for it, by the system's rules, or in a toolkit. `file` names it for a major version.
fn find(title: &str, package: &str, file: impl Fn(i32) -> String) -> Result<Library> {
    let newest = driver::get()?.version / 1000;
    let mut reasons = Vec::new();
    for major in (12..=newest).rev() {
        let (name, shared) = (file(major), format!("cu{major}"));
        let packages = PACKAGE_FOLDERS.get().into_iter().flatten().flat_map(|folder| {
            [&shared, package].map(|own| folder.join("nvidia").join(own).join("lib").join(&name))
        });
        let toolkits = std::env::var_os("CUDA_HOME").into_iter().chain(["/usr/local/cuda".into()]);
        let toolkits = toolkits.map(|home| Path::new(&home).join("lib64").join(&name));
        let paths = (packages.filter(|path| path.exists()))
            .chain([PathBuf::from(&name)])
            .chain(toolkits.filter(|path| path.exists()));
        let mut opened = paths.filter_map(|path| open(&path).map_err(|why| reasons.push(why)).ok());
        if let Some(library) = loaded(&name).or_else(|| opened.next()) {
            return Ok(library);
        }
    }
    reasons.dedup();
    Err(error!(
        Runtime,
        "NVIDIA's {title} is missing ({}). The driver runs CUDA {newest}; for CUDA 13, \
         `pip install \"arrax[cuda]\"` brings the libraries",
        reasons.join("; ")
    ))
}
