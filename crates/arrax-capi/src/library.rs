//! What concerns the library as a whole.

use std::ffi::{c_char, c_int};

use arrax_base::{bail, ensure};
use arrax_mxnet::dialect;

use crate::{
    arguments::{Out, Text},
    boundary::{functions, lend},
};

/// The release of MXNet whose interface this is: 1.9.1.
const VERSION: c_int = 10901;

#[repr(C)]
pub struct LibFeature {
    name: *const c_char,
    enabled: bool,
}

functions! {
    /// Gives 10901, for MXNet 1.9.1.
    fn MXGetVersion(out: Out<c_int>) {
        out.set(VERSION);
        Ok(())
    }

    /// Lists the features of this build. `ARRAX` tells it from MXNet's own library.
    fn MXLibInfoFeatures(features: Out<*const LibFeature>, size: Out<usize>) {
        let names = [c"ARRAX", c"INT64_TENSOR_SIZE"];
        features.set(lend(names.map(|name| LibFeature { name: name.as_ptr(), enabled: true })));
        size.set(names.len());
        Ok(())
    }

    /// Lets classic operators give arrays without axes: 2 on all threads, 1 on this one, 0 not.
    fn MXSetIsNumpyShape(is_np_shape: c_int, previous: Out<c_int>) {
        ensure!(
            (0..=2).contains(&is_np_shape),
            Value,
            "the mode must be 0, 1 or 2, not {is_np_shape}"
        );
        previous.set(numpy_shape());
        dialect::set_numpy_shape_here((is_np_shape == 1).then_some(true));
        if is_np_shape != 1 {
            dialect::set_numpy_shape(is_np_shape == 2);
        }
        Ok(())
    }

    /// Gives the mode that `MXSetIsNumpyShape` set.
    fn MXIsNumpyShape(current: Out<c_int>) {
        current.set(numpy_shape());
        Ok(())
    }

    /// Seeds the generator that all devices share.
    fn MXRandomSeed(seed: c_int) {
        arrax::random::seed(seed.cast_unsigned().into())
    }

    /// Gives 0: this library offers no GPU.
    fn MXGetGPUCount(out: Out<c_int>) {
        out.set(0);
        Ok(())
    }

    /// Fails, since there is no GPU.
    fn MXGetGPUMemoryInformation64(device: c_int, _free: Out<u64>, _total: Out<u64>) {
        bail!(Value, "there is no GPU {device}")
    }

    /// Fails: plug-ins that were built against MXNet's C++ cannot be loaded.
    fn MXLoadLib(path: Text, _verbose: u32) {
        bail!(Runtime, "arrax cannot load MXNet's plug-ins, such as {}", path.get()?)
    }
}

fn numpy_shape() -> c_int {
    let here = dialect::set_numpy_shape_here(None);
    let everywhere = dialect::is_numpy_shape();
    dialect::set_numpy_shape_here(here);
    if everywhere { 2 } else { here.unwrap_or(false).into() }
}
