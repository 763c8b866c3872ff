//! What NumPy lacks, under the names and keywords that MXNet gave it.

mod activation;
mod attention;
mod dropout;
mod labels;
mod like;
mod linear;
mod masks;
mod normalize;
mod optimizers;
mod recurrent;
mod scatter;
mod softmax;
mod special;
mod spectral;
mod standardize;
mod topk;

pub use activation::*;
pub use attention::*;
pub use dropout::*;
pub use labels::*;
pub use like::*;
pub use linear::*;
pub use masks::*;
pub use normalize::*;
pub use optimizers::*;
pub use recurrent::*;
pub use scatter::*;
pub use softmax::*;
pub use special::*;
pub use spectral::*;
pub use topk::*;

use crate::{Result, op};

/// Waits for all work that has been queued on any device. The CPU queues none.
#[op]
pub fn waitall() -> Result<()> {
    Ok(())
}
