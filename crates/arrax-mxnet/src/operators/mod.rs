//! The table of MXNet's operator names.
//!
//! A row is a signature and what to do: most hand their arguments to an operator of
//! arrax by name. All of arrax's own operators are in the table too, as `np.cumprod`,
//! `np.linalg.qr` or `npx.attention`.

mod call;
mod create;
mod elementwise;
mod index;
mod layers;
mod linalg;
mod losses;
mod optimizers;
mod random;
mod reduce;
mod reshape;
mod shape;
mod signature;
mod vision;

use std::{collections::HashMap, sync::LazyLock};

use arrax::{Array, Casting, Result};
use arrax_base::{Tuple, ensure};

use self::call::Call;
pub use self::signature::{Input, Parameter};
use crate::{Attributes, dialect};

/// The most results of one call, or of all the nodes of a graph.
pub(crate) const MAX_RESULTS: usize = 1 << 20;

type Body = dyn Fn(&Call<'_>) -> Result<Vec<Array>> + Send + Sync;
type Count = fn(&Call<'_>) -> Result<usize>;

/// An operator under the names that MXNet gives it.
pub struct Operator {
    /// The name that graph files use.
    pub name: &'static str,
    /// Its other names.
    pub aliases: Vec<&'static str>,
    /// The arrays that it can take, in order.
    pub inputs: Vec<Input>,
    /// Its parameters, in the order in which Python passes them by position.
    pub parameters: Vec<Parameter>,
    /// Whether it is one of arrax's own operators, which MXNet lacks under this name.
    pub is_native: bool,
    body: Box<Body>,
    count: Count,
}

static OPERATORS: LazyLock<Vec<Operator>> = LazyLock::new(|| {
    let families = [
        create::rows,
        elementwise::rows,
        index::rows,
        layers::rows,
        linalg::rows,
        losses::rows,
        optimizers::rows,
        random::rows,
        reduce::rows,
        reshape::rows,
        shape::rows,
        vision::rows,
    ];
    let native = dialect::functions().map(Operator::native);
    let mut all: Vec<_> = families.iter().flat_map(|rows| rows()).chain(native).collect();
    all.sort_by_key(|operator| operator.name);
    all
});

/// Every operator, sorted by name.
pub fn all() -> &'static [Operator] {
    &OPERATORS
}

/// The operator with this name or alias.
pub fn find(name: &str) -> Option<&'static Operator> {
    static BY_NAME: LazyLock<HashMap<&str, &Operator>> = LazyLock::new(|| {
        all().iter().flat_map(|row| row.names().map(move |name| (name, row))).collect()
    });
    BY_NAME.get(name).copied()
}

impl Operator {
    /// The name, and then the aliases.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        [self.name].into_iter().chain(self.aliases.iter().copied())
    }

    /// The inputs that a call with these attributes takes: `no_bias` leaves out `bias`.
    pub fn inputs_for(&self, attributes: &Attributes) -> Result<Vec<Input>> {
        self.named(|| Call::new(self, &[], attributes, None)?.expected_inputs())
    }

    /// How many arrays a call with these attributes gives. A [native](Self::is_native) operator
    /// counts as giving one.
    pub fn output_count(&self, attributes: &Attributes) -> Result<usize> {
        self.named(|| (self.count)(&Call::new(self, &[], attributes, None)?))
    }

    /// Runs the operator. A result may be a view of an input: see [`dialect::unshared`].
    ///
    /// An unknown parameter is an error, but annotations such as `__lr_mult__` are passed over.
    pub fn invoke(&self, inputs: &[Array], attributes: &Attributes) -> Result<Vec<Array>> {
        self.named(|| self.run(inputs, attributes, None))
    }

    /// Runs the operator, and writes its results to `outputs`, which may be among the inputs.
    pub fn invoke_into(
        &self,
        inputs: &[Array],
        attributes: &Attributes,
        outputs: &[Array],
    ) -> Result<()> {
        self.named(|| {
            let results =
                self.run(inputs, attributes, outputs.first().filter(|_| outputs.len() == 1))?;
            let (made, given) = (results.len(), outputs.len());
            ensure!(
                made == given,
                Value,
                "there are {made} results, but {given} outputs were given"
            );
            for (result, output) in results.iter().zip(outputs) {
                let (shape, dtype) = (Tuple(result.shape()), result.dtype());
                ensure!(
                    result.shape() == output.shape(),
                    Value,
                    "a result of shape {shape} cannot be written to shape {}",
                    Tuple(output.shape())
                );
                ensure!(
                    dtype.can_cast(output.dtype(), Casting::SameKind),
                    Type,
                    "a result of {dtype} cannot be written to an array of {}",
                    output.dtype()
                );
            }
            let parted =
                |result| if made > 1 { dialect::unshared(result, outputs) } else { Ok(result) };
            let results = results.into_iter().map(parted).collect::<Result<Vec<_>>>()?;
            let mut due = results.iter().zip(outputs).filter(|(result, output)| !result.is(output));
            due.try_for_each(|(result, output)| output.assign(result))
        })
    }

    fn run(
        &self,
        inputs: &[Array],
        attributes: &Attributes,
        out: Option<&Array>,
    ) -> Result<Vec<Array>> {
        let call = Call::new(self, inputs, attributes, out)?;
        call.check_input_count()?;
        let results = (self.body)(&call)?;
        let is_classic = !self.is_native && !self.name.starts_with("_np");
        if is_classic && !dialect::is_numpy_shape() && inputs.iter().all(|input| input.ndim() > 0) {
            return results.iter().map(with_an_axis).collect();
        }
        Ok(results)
    }

    fn named<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        work().map_err(|error| error.in_operator(self.name))
    }

    /// Makes a row give shape `(1,)` for no axes in NumPy's mode too, as the oldest operators do.
    fn never_scalar(self) -> Self {
        let body = self.body;
        let body = move |call: &Call<'_>| body(call)?.iter().map(with_an_axis).collect();
        Self { body: Box::new(body), ..self }
    }

    /// Says how many results a row has, if not one.
    fn giving(self, count: Count) -> Self {
        Self { count, ..self }
    }
}

fn with_an_axis(array: &Array) -> Result<Array> {
    if array.ndim() == 0 { array.reshape(1) } else { Ok(array.clone()) }
}

/// A row that hands its inputs, and its parameters by keyword, to an operator of arrax.
fn forward(signature: &str, target: &str) -> Operator {
    let target = target.to_owned();
    several(signature, move |call| call.forward_into(&target))
}

/// A row with one result.
fn single(
    signature: &str,
    body: impl Fn(&Call<'_>) -> Result<Array> + Send + Sync + 'static,
) -> Operator {
    several(signature, move |call| Ok(vec![body(call)?]))
}

/// A row with any number of results.
fn several(
    signature: &str,
    body: impl Fn(&Call<'_>) -> Result<Vec<Array>> + Send + Sync + 'static,
) -> Operator {
    Operator::new(signature, Box::new(body))
}
