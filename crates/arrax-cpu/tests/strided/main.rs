//! Checks the loop driver's kernels on random layouts against naive references.

mod arrays;
mod map;
mod reduce;
mod scan;
mod softmax;
