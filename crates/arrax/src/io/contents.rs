//! What a file of arrays holds.

use indexmap::IndexMap;

use crate::{Array, Result, ensure};

/// Arrays by name, in the order of their file.
pub type Named = IndexMap<String, Array>;

/// The arrays of a file, arranged as its format arranges them.
#[derive(Clone, Debug)]
pub enum Contents {
    /// The array of a `.npy` file.
    One(Array),
    /// The arrays of an MXNet file without names, even if there is only one.
    List(Vec<Array>),
    /// The arrays of any other file.
    Named(Named),
}

impl Contents {
    /// The only array, whatever its name.
    pub fn into_array(self) -> Result<Array> {
        let mut arrays = self.into_list();
        ensure!(arrays.len() == 1, Value, "expected one array, but there are {}", arrays.len());
        Ok(arrays.remove(0))
    }

    /// The arrays in order, without names.
    pub fn into_list(self) -> Vec<Array> {
        match self {
            Self::One(array) => vec![array],
            Self::List(arrays) => arrays,
            Self::Named(named) => named.into_values().collect(),
        }
    }

    /// The arrays by name. Those without one are `arr_0`, `arr_1` and so on, as in NumPy.
    pub fn into_named(self) -> Named {
        match self {
            Self::Named(named) => named,
            unnamed => (0..).map(default_name).zip(unnamed.into_list()).collect(),
        }
    }
}

pub(super) fn default_name(position: usize) -> String {
    format!("arr_{position}")
}

impl From<Array> for Contents {
    fn from(array: Array) -> Self {
        Self::One(array)
    }
}

impl From<&Array> for Contents {
    fn from(array: &Array) -> Self {
        Self::One(array.clone())
    }
}

impl From<Vec<Array>> for Contents {
    fn from(arrays: Vec<Array>) -> Self {
        Self::List(arrays)
    }
}

impl From<Named> for Contents {
    fn from(named: Named) -> Self {
        Self::Named(named)
    }
}

impl<const N: usize> From<[(&str, Array); N]> for Contents {
    fn from(pairs: [(&str, Array); N]) -> Self {
        pairs.into_iter().collect()
    }
}

impl From<&Self> for Contents {
    fn from(contents: &Self) -> Self {
        contents.clone()
    }
}

impl<Name: Into<String>> FromIterator<(Name, Array)> for Contents {
    fn from_iter<I: IntoIterator<Item = (Name, Array)>>(pairs: I) -> Self {
        Self::Named(pairs.into_iter().map(|(name, array)| (name.into(), array)).collect())
    }
}
