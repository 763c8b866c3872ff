//! The rules by which one column's fields become numbers.

use super::{Converter, Missing, ReadOptions, number};
use crate::{DType, ErrorKind, Kind, Result, Scalar, array::wrap_index, bail, ensure, error};

pub(super) struct Column<'a> {
    /// Its position in a row, from the end if negative.
    pub position: isize,
    converter: Option<Converter<'a>>,
    markers: Vec<&'a str>,
    fill: Option<Scalar>,
}

/// What a field turned out to be.
pub(super) enum Cell {
    Number(Scalar),
    Missing,
    /// Text that counts as missing only because any word does.
    Word,
}

impl<'a> Column<'a> {
    /// The columns to read from a table whose first row has `width` fields.
    pub fn all(options: &ReadOptions<'a>, width: usize) -> Result<Vec<Self>> {
        let absolute = |position| wrap_index(position, width).map_or(position, |at| at as isize);
        let mut rules: Vec<_> = options.rules.iter().map(|it| (absolute(it.column), it)).collect();
        rules.sort_by_key(|&(position, _)| position);
        let positions = match options.columns {
            Some(chosen) => chosen.to_vec(),
            None => {
                let is_outside = |position| wrap_index(position, width).is_none();
                if let Some((position, _)) = rules.iter().find(|(at, _)| is_outside(*at)) {
                    bail!(Value, "an option names column {position}, but there are {width}");
                }
                (0..width as isize).collect()
            }
        };
        let missing = options.missing.as_ref();
        let column = |position| {
            let mut column = Self {
                // `genfromtxt` counts back from the end of the first row, `loadtxt` from each.
                position: if missing.is_some() { absolute(position) } else { position },
                converter: options.converter,
                markers: missing.map_or_else(Vec::new, |missing| missing.markers.to_vec()),
                fill: missing.and_then(|missing| missing.fill),
            };
            let first = rules.partition_point(|&(at, _)| at < absolute(position));
            for (_, rule) in rules[first..].iter().take_while(|(at, _)| *at == absolute(position)) {
                column.converter = rule.converter.or(column.converter);
                column.markers.extend(rule.markers);
                column.fill = rule.fill.or(column.fill);
            }
            column
        };
        Ok(positions.into_iter().map(column).collect())
    }

    #[inline]
    pub fn read(&self, field: &str, options: &ReadOptions<'_>) -> Result<Cell> {
        if let Some(converter) = self.converter {
            return self.convert(converter, field, options);
        }
        let parsed = match options.dtype {
            Some(dtype) => number::try_parse(field, dtype.kind()),
            None => number::infer(field),
        };
        parsed.map_or_else(|| self.read_other(field, options), |value| Ok(Cell::Number(value)))
    }

    /// What stands in for a missing field.
    pub fn fill(&self, dtype: DType) -> Result<Scalar> {
        Ok(match (self.fill, dtype.kind()) {
            (Some(fill), _) => fill,
            (_, Kind::Bool) => false.into(),
            (_, Kind::Signed) => (-1).into(),
            (_, Kind::Unsigned) => bail!(Value, "a missing {dtype} needs `filling_values`"),
            (_, Kind::Float | Kind::Complex) => f64::NAN.into(),
        })
    }

    fn is_marker(&self, field: &str) -> bool {
        field.trim().is_empty() || self.markers.contains(&field.trim())
    }

    fn convert(
        &self,
        converter: Converter<'_>,
        field: &str,
        options: &ReadOptions<'_>,
    ) -> Result<Cell> {
        match (converter(if options.strip { field.trim() } else { field }), &options.missing) {
            (Ok(value), _) => Ok(Cell::Number(value)),
            (Err(error), _) if error.kind() != ErrorKind::Value => Err(error),
            (_, Some(missing)) if missing.is_loose || self.is_marker(field) => Ok(Cell::Missing),
            (Err(error), _) => {
                Err(error.at(format_args!("could not convert {}", number::excerpt(field))))
            }
        }
    }

    /// A field that is not a number of the dtype's kind.
    #[cold]
    fn read_other(&self, field: &str, options: &ReadOptions<'_>) -> Result<Cell> {
        let refusal = || number::refusal(field, options.dtype.unwrap_or(DType::Float64));
        let Some(Missing { is_loose, .. }) = options.missing else { return Err(refusal()) };
        if self.is_marker(field) {
            return Ok(Cell::Missing);
        }
        if let Some(value) = number::whole(field) {
            return Ok(Cell::Number(value));
        }
        let is_value = number::infer(field).is_some_and(|value| !value.to_f64().is_nan());
        let is_truth = matches!(number::infer(field), Some(Scalar::Bool(_)));
        if (is_value && !is_truth) || number::is_other_notation(field) || field.contains('\0') {
            return Err(refusal());
        }
        ensure!(
            options.dtype.is_some(),
            Type,
            "{} is text, which needs a string dtype, and those are not supported; choose numeric \
             columns with `usecols`, or give a `dtype`",
            number::excerpt(field)
        );
        if is_loose { Ok(Cell::Word) } else { Err(refusal()) }
    }
}

/// The dtype that all columns of inferred cells agree on.
pub(super) fn common_dtype(cells: &[Option<Scalar>], width: usize) -> Result<DType> {
    let mut dtypes = vec![None::<DType>; width];
    for (position, cell) in (0..width).cycle().zip(cells) {
        if let Some(dtype) = cell.map(Scalar::dtype) {
            dtypes[position] = Some(dtypes[position].map_or(dtype, |seen| seen.promote(dtype)));
        }
    }
    let mut known = dtypes.into_iter().flatten();
    let first = known.next().unwrap_or(DType::Float64);
    known.find(|&dtype| dtype != first).map_or(Ok(first), |other| {
        Err(error!(
            Type,
            "columns of {first} and of {other} need a structured dtype, and those are not \
             supported; give one `dtype` for all"
        ))
    })
}
