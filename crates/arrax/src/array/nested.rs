//! Arrays from literals.

use arrax_base::Shape;

use crate::{Array, Complex32, Complex64, Element, Result, bf16, f16};

/// An element, or fixed-size arrays of elements nested to any depth.
pub trait Nested {
    /// The type at the bottom.
    type Element: Element;

    /// Appends the extent of each level.
    fn push_shape(shape: &mut Shape);

    /// Appends the elements in row-major order.
    fn push_elements(&self, elements: &mut Vec<Self::Element>);
}

macro_rules! nested_elements {
    ($($element:ty),+) => {$(
        impl Nested for $element {
            type Element = Self;

            fn push_shape(_: &mut Shape) {}

            fn push_elements(&self, elements: &mut Vec<Self>) {
                elements.push(*self);
            }
        }
    )+};
}

nested_elements!(
    bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, Complex32, Complex64
);

impl<T: Nested, const N: usize> Nested for [T; N] {
    type Element = T::Element;

    fn push_shape(shape: &mut Shape) {
        shape.push(N);
        T::push_shape(shape);
    }

    fn push_elements(&self, elements: &mut Vec<T::Element>) {
        self.iter().for_each(|item| item.push_elements(elements));
    }
}

impl Array {
    /// A new array with the shape and the elements of a literal.
    pub fn from_nested<T: Nested>(literal: &T) -> Result<Self> {
        let (mut shape, mut elements) = (Shape::new(), Vec::new());
        T::push_shape(&mut shape);
        literal.push_elements(&mut elements);
        Self::from_slice(&elements, &shape)
    }
}

/// An array from a literal, with the dtype of the literal's Rust type.
///
/// ```
/// # use arrax::prelude::*;
/// let x = array![[1.0_f32, 2.0], [3.0, 4.0]];
/// assert_eq!((x.shape(), x.dtype()), (&[2, 2][..], DType::Float32));
/// ```
///
/// # Panics
///
/// Like `vec!`, if memory runs out.
#[macro_export]
macro_rules! array {
    ($($item:expr),* $(,)?) => {
        $crate::Array::from_nested(&[$($item),*]).expect("memory for an array literal")
    };
}
