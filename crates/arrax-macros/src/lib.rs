//! `#[op]`, which makes one documented Rust function the definition of an operator for every front.

mod entry;
mod rust_front;
mod signature;

use proc_macro::TokenStream;
use quote::quote;

/// Defines an operator, inside the `arrax` crate.
///
/// From the function it derives the public Rust function, whose errors name the operator, and the
/// entry of the operator table, from which Python takes its function, docstring and stub. The
/// module decides the namespace: `ops::npx::*` is `npx`. A trailing `_` is no part of a name.
///
/// | On the function | Meaning |
/// |---|---|
/// | `method` | Also a method of arrays, with the first parameter as the array. |
/// | `ufunc` | It has NumPy's ufunc interface. |
/// | `elementwise` | A `ufunc` from `Operand`s and `out` to one array, which fronts can call faster. |
/// | `table_only` | No Rust function, since Rust says this another way. |
/// | `alias = "name"` | A further name in the table. |
///
/// | On a parameter | Rust | Python |
/// |---|---|---|
/// | nothing | positional | required |
/// | `#[default]`, `#[default(value)]` | positional | optional: `None`, or the value |
/// | `#[option]`, `#[option(value)]` | a setter on what `name_with` returns | optional |
/// | `#[variadic]` | positional | `*name`; later parameters are keyword-only |
/// | `#[alias("name")]` | | a further keyword |
///
/// In Rust a parameter takes `impl Into<T>`, unless its type is a reference or a primitive. An
/// option of type `Option<T>` has a second setter, `maybe_name`, that takes the `Option`.
#[proc_macro_attribute]
pub fn op(flags: TokenStream, function: TokenStream) -> TokenStream {
    let expansion = signature::Operator::parse(flags.into(), function.into()).map(|operator| {
        let (rust_front, entry) = (rust_front::expand(&operator), entry::expand(&operator));
        quote!(#rust_front #entry)
    });
    expansion.unwrap_or_else(syn::Error::into_compile_error).into()
}
