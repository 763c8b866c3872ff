//! Finding and calling operators.

use std::ffi::{c_char, c_int};

use arrax::{Array, Result};
use arrax_base::{Tuple, ensure, error};
use arrax_mxnet::{
    dialect,
    operators::{self, Operator},
};

use crate::{
    arguments::{List, Optional, Out, Text, attributes},
    array::{ArrayHandle, arrays},
    boundary::{Texts, functions, lend, lend_text, lend_texts},
    codes::{DTYPES, STYPES},
    handles::Handle,
};

/// One more than the operator's position in the table.
pub type OperatorHandle = Handle<Operator>;

/// The Deep Java Library keeps each operator under its name without one of these.
const DROPPED_PREFIXES: [&str; 5] = ["_contrib_", "_linalg_", "_sparse_", "_image_", "_random_"];

impl OperatorHandle {
    fn operator(self) -> Result<&'static Operator> {
        let found = operators::all().get(self.0.wrapping_sub(1));
        found.ok_or_else(|| error!(Value, "{:#x} is not an OpHandle", self.0))
    }
}

functions! {
    /// Lists the operators' names. One such as `_random_gamma`, which without its prefix would be
    /// another operator's, is left out, though `NNGetOpHandle` knows it.
    fn MXListAllOpNames(count: Out<u32>, names: Out<Texts>) {
        let listed =
            operators::all().iter().flat_map(|row| row.names().filter(|name| !shadows(row, name)));
        let listed: Vec<_> = listed.collect();
        count.set(listed.len() as u32);
        names.set(lend_texts(&listed));
        Ok(())
    }

    /// Finds an operator. Its handle is never freed.
    fn NNGetOpHandle(name: Text, out: Out<OperatorHandle>) {
        let name = name.get()?;
        let operator = operators::find(name)
            .ok_or_else(|| error!(Value, "there is no operator `{name:.80}`"))?;
        out.set(Handle::numbered(
            1 + operators::all().partition_point(|row| row.name < operator.name),
        ));
        Ok(())
    }

    /// Gives an operator's name, and the names and kinds of its inputs and parameters. The
    /// descriptions are empty.
    fn MXSymbolGetAtomicSymbolInfo(
        handle: OperatorHandle,
        name: Out<*const c_char>,
        description: Out<*const c_char>,
        num_args: Out<u32>,
        arg_names: Out<Texts>,
        arg_type_infos: Out<Texts>,
        arg_descriptions: Out<Texts>,
        key_var_num_args: Out<*const c_char>,
        return_type: Optional<*const c_char>,
    ) {
        let operator = handle.operator()?;
        let inputs = operator.inputs.iter().map(|input| {
            (
                input.name,
                if input.is_variadic { "NDArray-or-Symbol[]" } else { "NDArray-or-Symbol" }
                    .to_owned(),
            )
        });
        let parameters = operator.parameters.iter().map(|parameter| {
            let optional = |default| format!("optional, default={default}");
            (parameter.name, parameter.default.map_or_else(|| "required".to_owned(), optional))
        });
        let (names, kinds): (Vec<_>, Vec<_>) = inputs.chain(parameters).unzip();
        name.set(lend_text(operator.name));
        description.set(c"".as_ptr());
        num_args.set(names.len() as u32);
        arg_names.set(lend_texts(&names));
        arg_type_infos.set(lend_texts(&kinds));
        arg_descriptions.set(lend(names.iter().map(|_| c"".as_ptr())));
        key_var_num_args.set(c"".as_ptr());
        return_type.set(c"".as_ptr());
        Ok(())
    }

    /// Calls an operator. If `*outputs` is null it gets new arrays, which share no memory with the
    /// inputs. Otherwise the results are written to its `*num_outputs` arrays.
    fn MXImperativeInvokeEx(
        handle: OperatorHandle,
        num_inputs: c_int,
        inputs[num_inputs]: List<ArrayHandle>,
        num_outputs: Out<c_int>,
        outputs: Out<*mut ArrayHandle>,
        num_params: c_int,
        keys[num_params]: List<Text>,
        values[num_params]: List<Text>,
        stypes: Out<*const c_int>,
    ) {
        let (operator, inputs, attributes) =
            (handle.operator()?, arrays(inputs)?, attributes(keys, values)?);
        let outputs = Outputs { count: num_outputs, handles: outputs, stypes };
        match outputs.given()? {
            Some(given) => {
                operator.invoke_into(&inputs, &attributes, &given)?;
                outputs.describe(&given)
            }
            None => {
                let results = operator.invoke(&inputs, &attributes)?.into_iter();
                outputs.hand_over(
                    results
                        .map(|result| dialect::unshared(result, &inputs))
                        .collect::<Result<_>>()?,
                )
            }
        }
    }
}

fn shadows(operator: &Operator, name: &str) -> bool {
    let mut keys = DROPPED_PREFIXES.iter().filter_map(|prefix| name.strip_prefix(prefix));
    keys.any(|key| operators::find(key).is_some_and(|other| other.name != operator.name))
}

/// The arguments through which a call's results leave.
pub struct Outputs {
    pub count: Out<c_int>,
    pub handles: Out<*mut ArrayHandle>,
    pub stypes: Out<*const c_int>,
}

impl Outputs {
    /// The arrays that the caller wants the results in, if any.
    pub fn given(&self) -> Result<Option<Vec<Array>>> {
        // SAFETY: the header asks the caller to set `*outputs`.
        let handles = List::new(unsafe { self.handles.get() }.cast_const());
        if handles.is_null() {
            return Ok(None);
        }
        // SAFETY: since that is not null, the header asks for `*num_outputs` handles in it.
        arrays(unsafe { handles.slice(self.count.get(), "outputs") }?).map(Some)
    }

    pub fn describe(&self, results: &[Array]) -> Result<()> {
        let stypes = results.iter().map(|result| STYPES.encode(result.stype()));
        self.stypes.set(lend(stypes.collect::<Result<Vec<_>>>()?));
        self.count.set(results.len() as c_int);
        Ok(())
    }

    pub fn hand_over(&self, results: Vec<Array>) -> Result<()> {
        results.iter().try_for_each(|result| DTYPES.encode(result.dtype()).map(drop))?;
        self.describe(&results)?;
        self.handles.set(lend(results.into_iter().map(Handle::new)));
        Ok(())
    }

    /// Copies results to the arrays that were given, or hands them over if none were.
    pub fn deliver(&self, results: Vec<Array>) -> Result<()> {
        let Some(given) = self.given()? else { return self.hand_over(results) };
        let shapes = |arrays: &[Array]| {
            arrays.iter().map(|x| Tuple(x.shape()).to_string()).collect::<Vec<_>>()
        };
        let (made, wanted) = (shapes(&results), shapes(&given));
        ensure!(
            made == wanted,
            Value,
            "results of shapes {made:?} cannot be written to {wanted:?}"
        );
        given.iter().zip(results).try_for_each(|(output, result)| arrax::copyto(output, result))?;
        self.describe(&given)
    }
}
