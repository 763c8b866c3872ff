//! Conversions between [`Value`]s and the types in operators' signatures.

use arrax_base::layout::list_of;

use super::Value;
use crate::{
    Array, Arrays, Axes, Axis, Bound, Casting, DType, Data, Destination, Device, Error, Ints,
    Offset, Operand, Result, Results, Scalar, Slice, bail, ensure, error,
};

/// A type that an operator can take.
pub trait FromValue<'a>: Sized {
    /// Converts a value, in place where the result borrows from it.
    fn from_value(value: &'a mut Value) -> Result<Self>;

    /// The Python annotation of what is accepted.
    fn hint() -> String;
}

/// A type that an operator can return, or have as a default.
pub trait IntoValue {
    /// Converts to a value.
    fn into_value(self) -> Value;

    /// The Python annotation of the value.
    fn hint() -> String;
}

impl Value {
    /// The error for a value that is not what a parameter takes.
    #[cold]
    pub(crate) fn is_not(&self, expected: &str) -> Error {
        error!(Type, "expected {expected}, not {self}")
    }

    /// Turns an array into the tuple of its subarrays, where a sequence is expected.
    fn unpack(&mut self) -> Result<()> {
        if let Self::Array(array) = self
            && array.ndim() > 0
        {
            *self = Self::Tuple(array.layers(0)?.into_iter().map(Self::Array).collect());
        }
        Ok(())
    }
}

macro_rules! from_values {
    ($($target:ty: $hint:literal = |$value:ident| $convert:expr;)+) => {$(
        impl<'a> FromValue<'a> for $target {
            #[inline]
            fn from_value($value: &'a mut Value) -> Result<Self> {
                $convert
            }

            fn hint() -> String {
                $hint.into()
            }
        }
    )+};
}

from_values! {
    &'a Value: "Any" = |value| Ok(value);
    &'a Array: "ArrayLike" = |value| match value {
        Value::Array(array) => {
            if array.is_weak() {
                *array = array.clone().into_strong();
            }
            Ok(array)
        }
        other => {
            *other = Value::Array(other.to_array(None)?);
            Self::from_value(other)
        }
    };
    Destination<'a>: "ndarray" = |value| match value {
        Value::Array(array) if array.is_scalar() => bail!(Type, "a scalar cannot be written to"),
        Value::Array(array) => Ok(Self(array)),
        other => Err(other.is_not("an array to write to")),
    };
    Array: "ArrayLike" = |value| value.to_array(None);
    Operand<'a>: "ArrayLike" = |value| match value {
        Value::Scalar(value) => Ok(Self::Scalar(*value)),
        Value::Array(array) => Ok(Self::from(&*array)),
        other => <&Array>::from_value(other).map(Self::from),
    };
    Bound<'a>: "ArrayLike | None" = |value| FromValue::from_value(value).map(Self);
    Data<'a>: "ArrayLike" = |value| match value {
        Value::List(_) | Value::Tuple(_) => Ok(Self::Nested(value)),
        other => Operand::from_value(other).map(Self::Operand),
    };
    Arrays: "Sequence[ArrayLike] | ndarray" = |value| match value {
        Value::Array(x) if x.ndim() > 0 => x.layers(0).map(Self),
        other => Vec::<Array>::from_value(other).map(Self),
    };
    Scalar: "complex" = |value| match value {
        Value::Scalar(value) => Ok(*value),
        Value::Array(array) if array.ndim() == 0 => array.to_scalar(),
        other => Err(other.is_not("a number")),
    };
    bool: "bool" = |value| Scalar::from_value(value).map(Scalar::is_nonzero);
    f64: "float" = |value| match Scalar::from_value(value)? {
        Scalar::Complex(_) => Err(value.is_not("a real number")),
        real => Ok(real.to_f64()),
    };
    isize: "int" = |value| integer(value);
    i64: "int" = |value| integer(value);
    usize: "int" = |value| integer(value);
    u64: "int" = |value| integer(value);
    Offset: "int" = |value| match value {
        Value::Scalar(far @ (Scalar::Int(_) | Scalar::Huge(_))) => Ok(Self(far.to_i128().try_into().unwrap_or(isize::MAX))),
        other => integer(other).map(Self),
    };
    Ints: "int | Sequence[int]" = |value| match value {
        Value::List(items) | Value::Tuple(items) => {
            let mut ints = Self::default();
            for item in items {
                ints.0.push(integer(item)?);
            }
            Ok(ints)
        }
        Value::Array(array) if array.ndim() == 1 && array.dtype().is_integer() => {
            Ok(Self(array.to_indices()?.to_vec::<i64>()?.into_iter().map(|item| item as isize).collect()))
        }
        other => Ok(Self(list_of(&[integer(other)?]))),
    };
    Axes: "int | Sequence[int] | None" = |value| FromValue::from_value(value).map(Self);
    Axis: "int | None" = |value| FromValue::from_value(value).map(Self);
    &'a str: "str" = |value| match value {
        Value::Text(text) => Ok(text),
        other => Err(other.is_not("a string")),
    };
    DType: "DTypeLike" = |value| match value {
        Value::DType(dtype) => Ok(*dtype),
        Value::Text(name) => name.parse(),
        other => Err(other.is_not("a dtype")),
    };
    Device: "str" = |value| match value {
        Value::Device(device) => Ok(*device),
        other => <&str>::from_value(other)?.parse(),
    };
    Casting: "str" = |value| choose(value, &[
        ("no", Self::No),
        ("equiv", Self::No),
        ("safe", Self::Safe),
        ("same_kind", Self::SameKind),
        ("unsafe", Self::Unsafe),
    ]);
}

#[inline]
fn integer<T: TryFrom<i128>>(value: &mut Value) -> Result<T> {
    match value {
        Value::Scalar(Scalar::Int(wide)) if let Ok(fitting) = T::try_from(*wide) => Ok(fitting),
        other => other_integer(other),
    }
}

fn other_integer<T: TryFrom<i128>>(value: &mut Value) -> Result<T> {
    let is_integer = |scalar: &Scalar| !scalar.dtype().is_inexact();
    let scalar = match value {
        Value::Array(array) if array.ndim() == 0 => Some(array.to_scalar()?),
        Value::Scalar(scalar) => Some(*scalar),
        _ => None,
    };
    let scalar = scalar.filter(is_integer).ok_or_else(|| value.is_not("an integer"))?;
    let wide = scalar.to_i128();
    ensure!(wide >= 0 || T::try_from(-1).is_ok(), Value, "expected no less than 0, not {scalar}");
    T::try_from(wide).map_err(|_| error!(Value, "{scalar} is too large"))
}

/// The choice that a string names.
pub(crate) fn choose<T: Copy>(value: &mut Value, choices: &[(&str, T)]) -> Result<T> {
    let word = <&str>::from_value(value)?;
    let choice = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
    choice.map(|&(_, choice)| choice).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|(name, _)| name).collect();
        error!(Value, "expected one of {names:?}, not {word:?}")
    })
}

impl<'a, T: FromValue<'a>> FromValue<'a> for Option<T> {
    #[inline]
    fn from_value(value: &'a mut Value) -> Result<Self> {
        if matches!(value, Value::None) { Ok(None) } else { T::from_value(value).map(Some) }
    }

    fn hint() -> String {
        format!("{} | None", T::hint())
    }
}

impl<'a, T: FromValue<'a>> FromValue<'a> for Vec<T> {
    fn from_value(value: &'a mut Value) -> Result<Self> {
        value.unpack()?;
        match value {
            Value::List(items) | Value::Tuple(items) => {
                items.iter_mut().map(T::from_value).collect()
            }
            other => Err(other.is_not("a list or a tuple")),
        }
    }

    fn hint() -> String {
        format!("Sequence[{}]", T::hint())
    }
}

impl<'a, A: FromValue<'a>, B: FromValue<'a>> FromValue<'a> for (A, B) {
    fn from_value(value: &'a mut Value) -> Result<Self> {
        value.unpack()?;
        let refusal = value.is_not("a pair");
        match value.items() {
            Some([a, b]) => Ok((A::from_value(a)?, B::from_value(b)?)),
            _ => Err(refusal),
        }
    }

    fn hint() -> String {
        format!("tuple[{}, {}]", A::hint(), B::hint())
    }
}

macro_rules! into_values {
    ($($($source:ty),+: $hint:literal = |$value:pat_param| $convert:expr;)+) => {$($(
        impl IntoValue for $source {
            #[inline]
            fn into_value(self) -> Value {
                let $value = self;
                $convert
            }

            fn hint() -> String {
                $hint.into()
            }
        }
    )+)+};
}

into_values! {
    Value: "Any" = |value| value;
    (): "None" = |()| Value::None;
    Array: "ndarray" = |array| Value::Array(array);
    Arrays: "tuple[ndarray, ...]" = |arrays| Value::Tuple(arrays.0.into_iter().map(Value::Array).collect());
    Results: "Any" = |results| results.all.map_or(Value::Array(results.first), |all| Arrays(all).into_value());
    Ints: "tuple[int, ...]" = |ints| Value::Tuple(ints.iter().map(|int| int.into_value()).collect());
    bool: "bool" = |value| Value::Scalar(value.into());
    i32, i64, isize, usize: "int" = |value| Value::Scalar(value.into());
    f64: "float" = |value| Value::Scalar(value.into());
    Scalar: "complex" = |value| Value::Scalar(value);
    Slice: "slice" = |slice| Value::Slice(slice);
    &'static str, String: "str" = |text| Value::Text(text.into());
    Casting: "str" = |casting| casting.to_string().into_value();
    DType: "dtype" = |dtype| Value::DType(dtype);
    Device: "Device" = |device| Value::Device(device);
}

impl<T: IntoValue> IntoValue for Option<T> {
    fn into_value(self) -> Value {
        self.map_or(Value::None, T::into_value)
    }

    fn hint() -> String {
        format!("{} | None", T::hint())
    }
}

impl<T: IntoValue> IntoValue for Vec<T> {
    fn into_value(self) -> Value {
        Value::List(self.into_iter().map(T::into_value).collect())
    }

    fn hint() -> String {
        format!("list[{}]", T::hint())
    }
}

macro_rules! tuples_into_values {
    ($(($($item:ident: $T:ident),+))+) => {$(
        impl<$($T: IntoValue),+> IntoValue for ($($T,)+) {
            fn into_value(self) -> Value {
                let ($($item,)+) = self;
                Value::Tuple(vec![$($item.into_value()),+])
            }

            fn hint() -> String {
                format!("tuple[{}]", [$($T::hint()),+].join(", "))
            }
        }
    )+};
}

tuples_into_values!((a: A, b: B) (a: A, b: B, c: C) (a: A, b: B, c: C, d: D));

/// Defines an enum that dynamic fronts write as one of a few strings.
macro_rules! keywords {
    (
        $(#[$doc:meta])*
        pub enum $Enum:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal $(| $synonym:literal)*,)+ }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $Enum {
            $($(#[$variant_doc])* $variant,)+
        }

        impl $crate::table::FromValue<'_> for $Enum {
            fn from_value(value: &mut $crate::table::Value) -> $crate::Result<Self> {
                $crate::table::choose(value, &[$(($word, Self::$variant) $(, ($synonym, Self::$variant))*),+])
            }

            fn hint() -> String {
                format!("Literal{:?}", [$($word $(, $synonym)*),+])
            }
        }

        impl $crate::table::IntoValue for $Enum {
            fn into_value(self) -> $crate::table::Value {
                $crate::table::Value::Text(match self { $(Self::$variant => $word,)+ }.into())
            }

            fn hint() -> String {
                "str".into()
            }
        }
    };
}
pub(crate) use keywords;

/// Defines a struct of results that Python sees as a named tuple.
macro_rules! record {
    (
        $(#[$doc:meta])*
        pub struct $Record:ident as $name:literal {
            $($(#[$field_doc:meta])* pub $field:ident as $item:literal: $type:ty,)+
        }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub struct $Record {
            $($(#[$field_doc])* pub $field: $type,)+
        }

        impl $crate::table::IntoValue for $Record {
            fn into_value(self) -> $crate::table::Value {
                static FIELDS: $crate::table::Fields = $crate::table::Fields { name: $name, items: &[$($item),+] };
                $crate::table::Value::Record(&FIELDS, vec![$(self.$field.into_value()),+])
            }

            fn hint() -> String {
                "Any".into()
            }
        }
    };
}
pub(crate) use record;
