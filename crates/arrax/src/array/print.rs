use std::fmt;

use crate::{Array, Complex64};

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "array({:?}, shape={:?}, dtype={})",
            self.to_vec::<Complex64>(),
            self.shape(),
            self.dtype()
        )
    }
}

impl fmt::Display for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
