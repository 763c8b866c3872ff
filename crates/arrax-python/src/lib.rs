//! `arrax._core`: converts between Python objects and arrax's values, and computes nothing.

mod autograd;
mod block;
mod buffer;
mod dlpack;
mod dtype;
mod error;
mod files;
mod function;
mod mxnet;
mod ndarray;
mod outline;
mod print;
mod profile;
mod promotion;
mod random;
mod reserve;
mod symbol;
mod traced;
mod transform;
mod value;

use pyo3::prelude::*;

/// Runs all later kernels on their caller's thread.
#[pyfunction]
fn use_one_thread() {
    arrax::use_one_thread();
}

#[pymodule(gil_used = true)]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    // Every call into arrax comes from Python, so the thread is attached when a kernel starts.
    arrax::set_blocking_hook(|work| Python::attach(|py| py.detach(work)));
    arrax::set_interrupt_hook(|| {
        let looked = Python::attach(|py| reserve::check().and_then(|()| py.check_signals()));
        looked.map_err(|raised| arrax::Interruption(raised.into()))
    });
    reserve::start(module.py())?;

    let folders = module.py().import("sys")?.getattr("path")?;
    let folders = folders.try_iter()?.filter_map(|folder| folder.ok()?.extract().ok());
    arrax::set_package_folders(folders.collect());

    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("instruction_set", arrax::instruction_set())?;
    module.add("thread_count", arrax::thread_count())?;
    module.add_function(wrap_pyfunction!(use_one_thread, module)?)?;

    autograd::register(module)?;
    block::register(module)?;
    dlpack::register(module)?;
    dtype::register(module)?;
    files::register(module)?;
    function::register(module)?;
    mxnet::register(module)?;
    random::register(module)?;
    print::register(module)?;
    profile::register(module)?;
    promotion::register(module)?;
    symbol::register(module)?;
    transform::register(module)?;
    ndarray::register(module)
}
