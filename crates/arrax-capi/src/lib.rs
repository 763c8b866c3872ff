//! `libmxnet.so`: the part of MXNet's C interface that the Deep Java Library uses.
//!
//! It converts arguments and computes nothing. `include/mxnet.h` states the rules for callers.

mod arguments;
mod array;
mod autograd;
mod boundary;
mod codes;
mod handles;
#[cfg(test)]
mod header;
mod invoke;
mod library;
mod store;
mod symbol;
