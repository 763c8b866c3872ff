//! What NumPy lacks, under the names and keywords that MXNet gave it.

mod activation;
mod attention;
mod devices;
mod dropout;
mod image;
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
mod whole;

pub use activation::*;
pub use attention::*;
pub use devices::*;
pub use dropout::*;
pub use image::*;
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
