//! Writes an operator's entry in the table that dynamic fronts call through.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Meta, ReturnType};

use crate::signature::{Fallback, Operator, Parameter};

pub fn expand(operator: &Operator) -> TokenStream {
    let Operator { function, parameters, aliases, is_method, is_ufunc, .. } = operator;
    let (name, body) = (operator.name(), operator.body_ident());
    let doc_lines = function.attrs.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(doc) if doc.path.is_ident("doc") => Some(&doc.value),
        _ => None,
    });
    let output = match &function.sig.output {
        ReturnType::Type(_, output) => quote!(#output),
        ReturnType::Default => quote!(()),
    };
    let slots: Vec<_> = (0..parameters.len()).map(|i| format_ident!("slot{i}")).collect();
    let arguments = parameters.iter().zip(&slots).map(|(parameter, slot)| {
        let name = parameter.name();
        match parameter.default_value() {
            Some(default) => quote!(match #slot {
                None => #default,
                given => table::argument(given, #name)?,
            }),
            None => quote!(table::argument(#slot, #name)?),
        }
    });
    let elementwise = elementwise(operator);
    let descriptions = parameters.iter().map(describe);
    quote! {
        const _: () = {
            use crate::table;

            fn invoke(slots: &mut [Option<table::Value>]) -> crate::Result<table::Value> {
                let [#(#slots),*] = slots else { return Err(table::wrong_count(slots.len())) };
                #body(#(#arguments),*).map(table::IntoValue::into_value)
            }

            #[allow(clippy::extra_unused_lifetimes)]
            fn parameters<'a>() -> Vec<table::Parameter> {
                vec![#(#descriptions),*]
            }

            inventory::submit!(table::Operator {
                name: #name,
                aliases: &[#(#aliases),*],
                is_method: #is_method,
                is_ufunc: #is_ufunc,
                module: module_path!(),
                doc: concat!(#(#doc_lines, "\n"),*),
                parameters,
                returns: <<#output as table::Fallible>::Ok as table::IntoValue>::hint,
                invoke,
                elementwise: #elementwise,
            });
        };
    }
}

/// The entry that takes operands as they are, and leaves every option but `out` at its default.
fn elementwise(operator: &Operator) -> TokenStream {
    if !operator.is_elementwise {
        return quote!(None);
    }
    let operands = operator.parameters.iter().filter(|parameter| !parameter.is_option);
    let (operands, body) = (operands.map(|operand| &operand.ident), operator.body_ident());
    let arguments = operator.parameters.iter().map(|parameter| {
        let ident = &parameter.ident;
        match parameter.default_value() {
            None => quote!(#ident.into()),
            Some(_) if ident == "out" => quote!(out),
            Some(default) => default,
        }
    });
    quote!(Some(|operands, out| match operands {
        [#(#operands),*] => #body(#(#arguments),*),
        _ => Err(table::wrong_count(operands.len())),
    }))
}

fn describe(parameter: &Parameter) -> TokenStream {
    let Parameter { ty, is_variadic, .. } = parameter;
    let name = parameter.name();
    let alias = parameter.alias.as_ref().map_or(quote!(None), |alias| quote!(Some(#alias)));
    let default = match &parameter.default {
        None => quote!(None),
        Some(Fallback::None) => quote!(Some(|| table::Value::None)),
        Some(Fallback::Value(value)) => quote!(Some(|| table::IntoValue::into_value(#value))),
    };
    quote! {
        table::Parameter {
            name: #name,
            alias: #alias,
            default: #default,
            is_variadic: #is_variadic,
            hint: <#ty as table::FromValue<'a>>::hint,
        }
    }
}
