//! The numbers that stand for dtypes, devices and storage types.

use std::ffi::c_int;

use arrax::{DType, Device, Result, sparse::SType};
use arrax_base::{Tuple, bail, error};

/// Above 7 these are the Deep Java Library's, which are not those of MXNet's files.
pub const DTYPES: Codes<DType> = Codes(
    "dtype",
    &[
        (0, DType::Float32),
        (1, DType::Float64),
        (2, DType::Float16),
        (3, DType::UInt8),
        (4, DType::Int32),
        (5, DType::Int8),
        (6, DType::Int64),
        (7, DType::Bool),
        (8, DType::Complex64),
        (11, DType::BFloat16),
        (12, DType::UInt64),
        (13, DType::UInt32),
        (14, DType::UInt16),
        (15, DType::Int16),
    ],
);

pub const STYPES: Codes<SType> =
    Codes("storage type", &[(0, SType::Default), (1, SType::RowSparse), (2, SType::Csr)]);

/// What is numbered, and the numbers.
pub struct Codes<T: 'static>(pub &'static str, pub &'static [(c_int, T)]);

impl<T: Copy + PartialEq + std::fmt::Debug> Codes<T> {
    pub fn decode(&self, code: c_int) -> Result<T> {
        let found = self.1.iter().find(|(known, _)| *known == code);
        found
            .map(|&(_, item)| item)
            .ok_or_else(|| error!(Value, "no {} has the code {code}", self.0))
    }

    pub fn encode(&self, item: T) -> Result<c_int> {
        let found = self.1.iter().find(|(_, known)| *known == item);
        found
            .map(|&(code, _)| code)
            .ok_or_else(|| error!(Type, "the {} {item:?} has no code", self.0))
    }
}

pub fn decode_device(kind: c_int, number: c_int) -> Result<Device> {
    let name = match kind {
        1 => "cpu",
        2 => "gpu",
        3 => "cpu_pinned",
        _ => bail!(Value, "no type of device has the code {kind}"),
    };
    arrax_mxnet::dialect::device(&format!("{name}({number})"))
}

pub fn encode_device(device: Device) -> Result<(c_int, c_int)> {
    Ok(match device {
        Device::Cpu => (1, 0),
        Device::OtherCpu(number) => (1, number.get().into()),
        Device::Cuda(number) => (2, number.into()),
        Device::Pinned => (3, 0),
        other => bail!(Value, "the device {other} has no code"),
    })
}

pub fn decode_shape(extents: &[i64]) -> Result<Vec<usize>> {
    let negative = |_| error!(Value, "extents cannot be negative, as in {}", Tuple(extents));
    extents.iter().map(|&extent| usize::try_from(extent).map_err(negative)).collect()
}
