//! MXNet's graphs. `arrax.gluon` builds `SymbolBlock` and `export` on these.

use std::path::PathBuf;

use arrax::{
    Array,
    io::Named,
    table::{Function, IntoValue},
};
use arrax_mxnet::symbol;
use pyo3::{
    exceptions::PyIndexError,
    prelude::*,
    types::{PyDict, PyTuple},
};

use crate::{error::OrRaise, mxnet::Style, transform::Callback, value};

type Object<'py> = Bound<'py, PyAny>;

/// A graph of MXNet's operators, as a `-symbol.json` file holds one.
#[pyclass(frozen, module = "arrax.gluon")]
struct Symbol(symbol::Symbol);

#[derive(FromPyObject)]
enum Output {
    Position(isize),
    Name(String),
}

fn named(arrays: &Bound<'_, PyDict>) -> PyResult<Named> {
    arrays.iter().map(|(name, array)| Ok((name.extract()?, value::extract(&array)?))).collect()
}

#[pymethods]
impl Symbol {
    /// Reads the text of a graph.
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        symbol::Symbol::from_json(json).map(Self).or_raise()
    }

    /// Reads a file. The error for operators that are not supported lists them all.
    #[staticmethod]
    fn load(fname: PathBuf) -> PyResult<Self> {
        symbol::Symbol::load(fname).map(Self).or_raise()
    }

    /// The outputs of several graphs as one.
    #[staticmethod]
    fn group(symbols: Vec<PyRef<'_, Self>>) -> PyResult<Self> {
        let symbols: Vec<_> = symbols.iter().map(|symbol| symbol.0.clone()).collect();
        symbol::Symbol::group(&symbols).map(Self).or_raise()
    }

    /// Writes a file.
    fn save(&self, fname: PathBuf) -> PyResult<()> {
        self.0.save(fname).or_raise()
    }

    /// The text of that file.
    fn tojson(&self) -> String {
        self.0.to_json()
    }

    /// The names of all variables.
    fn list_inputs(&self) -> Vec<&str> {
        self.0.inputs()
    }

    /// The variables that no operator changes: data, labels and weights.
    fn list_arguments(&self) -> Vec<&str> {
        self.0.arguments()
    }

    /// The variables that operators change in training.
    fn list_auxiliary_states(&self) -> Vec<&str> {
        self.0.auxiliary_states()
    }

    /// The names of the outputs.
    fn list_outputs(&self) -> Vec<String> {
        self.0.outputs()
    }

    /// The same graph with every variable and every result as an output.
    fn get_internals(&self) -> PyResult<Self> {
        self.0.internals().map(Self).or_raise()
    }

    /// The shapes of the arguments, the outputs and the states, from those of some variables.
    /// Each that does not follow is None.
    #[pyo3(signature = (**shapes))]
    fn infer_shape<'py>(
        &self,
        py: Python<'py>,
        shapes: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Object<'py>> {
        let pairs = shapes.into_iter().flatten();
        let known = pairs.map(|(name, shape)| Ok((name.extract()?, shape.extract()?)));
        let known: Vec<(String, Vec<usize>)> = known.collect::<PyResult<_>>()?;
        let known = known.iter().map(|(name, shape)| (&name[..], &shape[..]));
        let found = self.0.infer_shapes(known).or_raise()?;
        let tuples = |shapes: Vec<Option<Vec<usize>>>| {
            shapes.into_iter().map(|shape| shape.map(arrax::Ints::from)).collect::<Vec<_>>()
        };
        let lists =
            (tuples(found.arguments), tuples(found.outputs), tuples(found.auxiliary_states));
        value::to_object(py, lists.into_value(), &[])
    }

    /// The part that gives one output, by position, or any result, by name.
    fn __getitem__(&self, output: Output) -> PyResult<Self> {
        let symbol = match output {
            Output::Name(name) => self.0.select(&[&name]),
            Output::Position(at) => {
                let from_start = if at < 0 { at + self.__len__() as isize } else { at };
                let missing = |_| PyIndexError::new_err(format!("there is no output {at}"));
                self.0.output(from_start.try_into().map_err(missing)?)
            }
        };
        symbol.map(Self).or_raise()
    }

    fn __len__(&self) -> usize {
        self.0.outputs().len()
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.0)
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, [self.0.to_json()])
    }

    fn _differentiable(&self) -> Vec<&str> {
        self.0.differentiable()
    }

    fn _input_dtypes<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        value::to_object(py, self.0.input_dtypes().into_value(), &[])
    }

    fn _without_missing_labels(&self, given: Vec<String>) -> PyResult<Self> {
        let is_given = |name: &str| given.iter().any(|own| own == name);
        self.0.without_missing_labels(is_given).map(Self).or_raise()
    }

    /// Runs the graph, as one call of a trace.
    fn _function(&self) -> Callback {
        Callback(Function::of_method(self.0.clone(), symbol::Symbol::run))
    }

    fn _save_with(
        &self,
        prefix: PathBuf,
        epoch: u32,
        parameters: &Bound<'_, PyDict>,
        numpy_mode: Option<bool>,
    ) -> PyResult<[PathBuf; 2]> {
        let numpy_mode = numpy_mode.unwrap_or(self.0.is_numpy());
        symbol::save_model(prefix, epoch, &self.0, &named(parameters)?, numpy_mode).or_raise()
    }
}

/// A function as a graph, with the arrays for its variables and the axes that it fixes.
#[pyfunction]
fn export_function<'py>(
    function: &Callback,
    examples: Vec<Object<'py>>,
    parameters: &Bound<'py, PyDict>,
) -> PyResult<(Symbol, Bound<'py, PyDict>, Vec<String>)> {
    let (py, style) = (parameters.py(), Style::among(&examples));
    let examples = examples.iter().map(value::extract).collect::<PyResult<Vec<Array>>>()?;
    let (exported, _) = style
        .during(py, || symbol::export(&function.0, &examples, &named(parameters)?).or_raise())?;
    let arrays = PyDict::new(py);
    for (name, array) in exported.parameters {
        arrays.set_item(name, value::to_object(py, array.into_value(), &[])?)?;
    }
    Ok((Symbol(exported.symbol), arrays, exported.fixed_axes))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Symbol>()?;
    module.add_function(wrap_pyfunction!(export_function, module)?)
}
