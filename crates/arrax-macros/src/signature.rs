//! Reads an operator's definition.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{
    Attribute, Error, Expr, FnArg, Ident, ItemFn, LitStr, Meta, Pat, Result, Type,
    ext::IdentExt,
    parse::Parser,
    parse_quote,
    visit_mut::{self, VisitMut},
};

pub struct Operator {
    /// The function as written, without the attributes of its parameters.
    pub function: ItemFn,
    pub parameters: Vec<Parameter>,
    pub aliases: Vec<LitStr>,
    pub is_method: bool,
    pub is_ufunc: bool,
    pub is_elementwise: bool,
    pub is_table_only: bool,
}

pub struct Parameter {
    pub ident: Ident,
    /// The type, with `'a` for each lifetime that was left out.
    pub ty: Type,
    pub default: Option<Fallback>,
    pub is_option: bool,
    pub is_variadic: bool,
    pub alias: Option<LitStr>,
}

/// The value of a parameter that the caller leaves out.
pub enum Fallback {
    None,
    Value(Box<Expr>),
}

impl Operator {
    pub fn parse(flags: TokenStream, function: TokenStream) -> Result<Self> {
        let mut function: ItemFn = syn::parse2(function)?;
        let parameters = function.sig.inputs.iter_mut().map(Parameter::parse);
        let parameters = parameters.collect::<Result<_>>()?;
        let (mut aliases, [mut is_method, mut is_ufunc, mut is_elementwise, mut is_table_only]) =
            (Vec::new(), [false; 4]);
        let read_flag = syn::meta::parser(|flag| {
            match flag.path.require_ident()?.to_string().as_str() {
                "alias" => aliases.push(flag.value()?.parse()?),
                "elementwise" => (is_ufunc, is_elementwise) = (true, true),
                "method" => is_method = true,
                "table_only" => is_table_only = true,
                "ufunc" => is_ufunc = true,
                _ => return Err(flag.error("this is not a flag of `op`")),
            }
            Ok(())
        });
        read_flag.parse2(flags)?;
        Ok(Self {
            function,
            parameters,
            aliases,
            is_method,
            is_ufunc,
            is_elementwise,
            is_table_only,
        })
    }

    pub fn name(&self) -> String {
        public_name(&self.function.sig.ident)
    }

    /// The private function that takes every parameter as declared.
    pub fn body_ident(&self) -> Ident {
        format_ident!("__{}", self.name())
    }
}

impl Parameter {
    fn parse(argument: &mut FnArg) -> Result<Self> {
        let FnArg::Typed(argument) = argument else {
            return Err(Error::new_spanned(argument, "an operator is a free function"));
        };
        let Pat::Ident(pattern) = &*argument.pat else {
            return Err(Error::new_spanned(&argument.pat, "a parameter needs a plain name"));
        };
        let mut parameter = Self {
            ident: pattern.ident.clone(),
            ty: (*argument.ty).clone(),
            default: None,
            is_option: false,
            is_variadic: false,
            alias: None,
        };
        NameLifetimes.visit_type_mut(&mut parameter.ty);
        for attribute in std::mem::take(&mut argument.attrs) {
            match attribute.path().require_ident()?.to_string().as_str() {
                name @ ("default" | "option") => {
                    parameter.default = Some(Fallback::parse(&attribute)?);
                    parameter.is_option = name == "option";
                }
                "variadic" => parameter.is_variadic = true,
                "alias" => parameter.alias = Some(attribute.parse_args()?),
                _ => return Err(Error::new_spanned(attribute, "unknown parameter attribute")),
            }
        }
        // MXNet's word for it.
        if parameter.ident == "device" {
            parameter.alias = Some(LitStr::new("ctx", parameter.ident.span()));
        }
        Ok(parameter)
    }

    pub fn name(&self) -> String {
        public_name(&self.ident)
    }

    /// The default as an expression of the parameter's type.
    pub fn default_value(&self) -> Option<TokenStream> {
        self.default.as_ref().map(|default| match default {
            Fallback::None => quote!(::core::default::Default::default()),
            Fallback::Value(value) if is_passed_as_is(&self.ty) => quote!(#value),
            Fallback::Value(value) => quote!(::core::convert::Into::into(#value)),
        })
    }
}

impl Fallback {
    fn parse(attribute: &Attribute) -> Result<Self> {
        match attribute.meta {
            Meta::Path(_) => Ok(Self::None),
            _ => attribute.parse_args().map(Self::Value),
        }
    }
}

/// Whether `impl Into<T>` would gain nothing, or would stop a literal from being inferred.
pub fn is_passed_as_is(ty: &Type) -> bool {
    const PRIMITIVES: [&str; 6] = ["bool", "isize", "usize", "i64", "u64", "f64"];
    match ty {
        Type::Group(group) => is_passed_as_is(&group.elem),
        Type::Path(ty) => PRIMITIVES.iter().any(|name| ty.path.is_ident(name)),
        _ => true,
    }
}

fn public_name(ident: &Ident) -> String {
    ident.unraw().to_string().trim_end_matches('_').to_owned()
}

struct NameLifetimes;

impl VisitMut for NameLifetimes {
    fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
        if lifetime.ident == "_" {
            *lifetime = parse_quote!('a);
        }
    }

    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        reference.lifetime.get_or_insert_with(|| parse_quote!('a));
        visit_mut::visit_type_reference_mut(self, reference);
    }
}
