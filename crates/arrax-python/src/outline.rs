//! Sorts the usual arguments of a jitted function, as `arrax._transforms.jit` does any.

use pyo3::{prelude::*, types::*};

use crate::{function::binding::operator, ndarray::NdArray, value};

type Object<'py> = Bound<'py, PyAny>;

const MAX_DEPTH: usize = 8;

/// Starts each part of a key, so that no two outlines read alike.
#[repr(u8)]
enum Tag {
    Array,
    Float,
    Tuple,
    List,
    Dict,
    None,
    Bool,
    Int,
    Text,
}

#[derive(Default)]
struct Outline<'py> {
    key: Vec<u8>,
    inputs: Vec<Object<'py>>,
}

impl<'py> Outline<'py> {
    fn note(&mut self, tag: Tag, number: i64) {
        self.key.push(tag as u8);
        self.key.extend(number.to_ne_bytes());
    }

    fn visit(&mut self, item: &Object<'py>, depth: usize) -> Option<()> {
        let depth = Some(depth + 1).filter(|&depth| depth <= MAX_DEPTH)?;
        if item.is_exact_instance_of::<NdArray>() {
            self.note(Tag::Array, 0);
            self.inputs.push(item.clone());
        } else if item.is_exact_instance_of::<PyFloat>() {
            self.note(Tag::Float, 0);
            self.inputs.push(operator!(internal::weak).call_on([item]).ok()?);
        } else if let Ok(tuple) = item.cast_exact::<PyTuple>() {
            self.note(Tag::Tuple, tuple.len() as i64);
            tuple.iter_borrowed().try_for_each(|item| self.visit(&item, depth))?;
        } else if let Ok(list) = item.cast_exact::<PyList>() {
            self.note(Tag::List, list.len() as i64);
            list.iter().try_for_each(|item| self.visit(&item, depth))?;
        } else if let Ok(dict) = item.cast_exact::<PyDict>() {
            self.note(Tag::Dict, dict.len() as i64);
            for (name, item) in dict {
                self.text(name.cast_exact().ok()?)?;
                self.visit(&item, depth)?;
            }
        } else if let Ok(flag) = item.cast_exact::<PyBool>() {
            self.note(Tag::Bool, flag.is_true().into());
        } else if let Ok(text) = item.cast_exact::<PyString>() {
            self.text(text)?;
        } else if item.is_none() {
            self.note(Tag::None, 0);
        } else {
            self.note(Tag::Int, value::small_integer(item)?);
        }
        Some(())
    }

    fn text(&mut self, text: &Bound<'py, PyString>) -> Option<()> {
        let text = text.to_str().ok()?;
        self.note(Tag::Text, text.len() as i64);
        self.key.extend(text.as_bytes());
        Some(())
    }

    fn has_repeats(&self) -> bool {
        let mut addresses: Vec<_> = self.inputs.iter().map(Bound::as_ptr).collect();
        addresses.sort_unstable();
        addresses.windows(2).any(|pair| pair[0] == pair[1])
    }
}

/// A key for all but the values of the arrays and floats in a tree, and those as arrays. It is None
/// unless the tree is made of Python's own containers and constants, and of distinct arrays.
#[pyfunction]
pub fn outline<'py>(tree: &Object<'py>) -> Option<(Bound<'py, PyBytes>, Vec<Object<'py>>)> {
    let mut outline = Outline { key: Vec::with_capacity(128), ..Outline::default() };
    outline.visit(tree, 0)?;
    (!outline.has_repeats()).then(|| (PyBytes::new(tree.py(), &outline.key), outline.inputs))
}
