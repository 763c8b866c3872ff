use std::{fmt, str::FromStr};

use crate::{Error, Result, bail};

/// Where an array's elements live.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Device {
    /// Host memory.
    #[default]
    Cpu,
    /// Nowhere: arrays have a shape and a dtype but no data, and operators only infer those.
    Meta,
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cpu => "cpu",
            Self::Meta => "meta",
        })
    }
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "cpu" => Ok(Self::Cpu),
            "meta" => Ok(Self::Meta),
            _ => bail!(Value, "device {name:?} is not one of \"cpu\" and \"meta\""),
        }
    }
}
