//! Writes what Rust users call: the function, its method, and a builder for its options.

use heck::ToUpperCamelCase;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{GenericArgument, Ident, PathArguments, Type};

use crate::signature::{Operator, Parameter, is_passed_as_is};

pub fn expand(operator: &Operator) -> TokenStream {
    let syn::ItemFn { attrs, sig, block, .. } = &operator.function;
    let (name, body, inputs, output) =
        (operator.name(), operator.body_ident(), &sig.inputs, &sig.output);
    let definition = quote! {
        #[allow(clippy::too_many_arguments, non_snake_case)]
        fn #body(#inputs) #output {
            crate::table::named(#name, move || #block)
        }
    };

    if operator.is_table_only {
        return definition;
    }
    let arguments: Vec<_> = operator.parameters.iter().map(first_value).collect();
    let call = quote!(#body(#(#arguments),*));
    let short = function(operator, &sig.ident, &quote!(#(#attrs)*), &quote!(#output), &call);
    let has_options = operator.parameters.iter().any(|parameter| parameter.is_option);
    let builder = has_options.then(|| builder(operator, &arguments));
    quote!(#definition #short #builder)
}

/// A public function of the positional parameters, and its method if the operator has one.
fn function(
    operator: &Operator,
    ident: &Ident,
    attributes: &TokenStream,
    output: &TokenStream,
    body: &TokenStream,
) -> TokenStream {
    let visibility = &operator.function.vis;
    let positional = operator.parameters.iter().filter(|parameter| !parameter.is_option);
    let (idents, types): (Vec<_>, Vec<_>) =
        positional.map(|parameter| (&parameter.ident, accepted(&parameter.ty))).unzip();
    let method = operator.is_method.then(|| {
        let (idents, types) = (&idents[1..], &types[1..]);
        let doc = format!("[`{ident}`] as a method.");
        quote! {
            impl crate::Array {
                #[doc = #doc]
                #[inline]
                #visibility fn #ident<'a>(&'a self, #(#idents: #types),*) #output {
                    #ident(self, #(#idents),*)
                }
            }
        }
    });
    quote! {
        #attributes
        #[inline]
        #[allow(clippy::extra_unused_lifetimes, non_snake_case)]
        #visibility fn #ident<'a>(#(#idents: #types),*) #output {
            #body
        }
        #method
    }
}

fn builder(operator: &Operator, first_values: &[TokenStream]) -> TokenStream {
    let (visibility, sig) = (&operator.function.vis, &operator.function.sig);
    let (name, body, output) = (operator.name(), operator.body_ident(), &sig.output);
    let builder = format_ident!("{}Call", name.to_upper_camel_case());
    let idents: Vec<_> = operator.parameters.iter().map(|parameter| &parameter.ident).collect();
    let types = operator.parameters.iter().map(|parameter| &parameter.ty);
    let options = operator.parameters.iter().filter(|parameter| parameter.is_option);
    let setters = options.map(|option| setter(option, &sig.ident));

    let start_doc =
        format!("[`{}`](fn@{0}) with options: set them on the result, then call `run`.", sig.ident);
    let start = function(
        operator,
        &format_ident!("{name}_with"),
        &quote!(#[doc = #start_doc]),
        &quote!(-> #builder<'a>),
        &quote!(#builder { #(#idents: #first_values,)* lifetime: ::core::marker::PhantomData }),
    );
    let doc = format!("A call of [`{}`](fn@{0}) whose options are being set.", sig.ident);
    quote! {
        #start

        #[doc = #doc]
        #[allow(non_snake_case)]
        #[must_use = "nothing happens until `run` is called"]
        #visibility struct #builder<'a> {
            #(#idents: #types,)*
            lifetime: ::core::marker::PhantomData<&'a ()>,
        }

        impl<'a> #builder<'a> {
            #(#setters)*

            /// Runs the operator.
            #[inline]
            pub fn run(self) #output {
                #body(#(self.#idents),*)
            }
        }
    }
}

fn setter(option: &Parameter, operator: &Ident) -> TokenStream {
    let ident = &option.ident;
    let inner = optional_type(&option.ty);
    let ty = inner.unwrap_or(&option.ty);
    let (accepted, value) = (accepted(ty), converted(ident, ty));
    let value = if inner.is_some() { quote!(Some(#value)) } else { value };
    let doc = format!("Sets `{}`, which [`{operator}`](fn@{operator}) describes.", option.name());
    let forwarding = inner.map(|inner| {
        let maybe = format_ident!("maybe_{}", option.name());
        quote! {
            #[doc = #doc]
            #[inline]
            #[allow(non_snake_case)]
            pub fn #maybe(mut self, #ident: Option<#inner>) -> Self {
                self.#ident = #ident;
                self
            }
        }
    });
    quote! {
        #forwarding

        #[doc = #doc]
        #[inline]
        #[allow(non_snake_case)]
        pub fn #ident(mut self, #ident: #accepted) -> Self {
            self.#ident = #value;
            self
        }
    }
}

/// What a parameter holds before any setter is called.
fn first_value(parameter: &Parameter) -> TokenStream {
    let default = parameter.default_value().filter(|_| parameter.is_option);
    default.unwrap_or_else(|| converted(&parameter.ident, &parameter.ty))
}

fn accepted(ty: &Type) -> TokenStream {
    if is_passed_as_is(ty) { quote!(#ty) } else { quote!(impl Into<#ty>) }
}

fn converted(ident: &Ident, ty: &Type) -> TokenStream {
    if is_passed_as_is(ty) { quote!(#ident) } else { quote!(#ident.into()) }
}

/// The `T` of an `Option<T>`.
fn optional_type(ty: &Type) -> Option<&Type> {
    let Type::Path(ty) = ty else { return None };
    let last = ty.path.segments.last().filter(|segment| segment.ident == "Option")?;
    let PathArguments::AngleBracketed(generics) = &last.arguments else { return None };
    match generics.args.first()? {
        GenericArgument::Type(inner) => Some(inner),
        _ => None,
    }
}
