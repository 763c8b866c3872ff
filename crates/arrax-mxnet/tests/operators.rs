//! What the table promises beyond its values, which `tests/libmxnet` compares with MXNet's.

use std::collections::HashSet;

use arrax::{Result, prelude::*};
use arrax_mxnet::{Attributes, operators};

#[test]
fn no_name_is_taken_twice() {
    let mut seen = HashSet::new();
    let names = operators::all().iter().flat_map(|operator| operator.names());
    assert_eq!(names.filter(|name| !seen.insert(*name)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn inputs_and_outputs_follow_the_attributes() -> Result<()> {
    let rnn = operators::find("_npx_rnn").unwrap();
    let attributes = Attributes::from([("mode", "lstm"), ("state_outputs", "True")]);
    let names: Vec<_> = rnn.inputs_for(&attributes)?.iter().map(|input| input.name).collect();
    assert_eq!(names, ["data", "parameters", "state", "state_cell"]);
    assert_eq!(rnn.output_count(&attributes)?, 3);
    Ok(())
}

#[test]
fn composed_rows_and_their_gradients_can_be_jitted() -> Result<()> {
    let data = sin(arange(12.0)?)?.reshape([2, 3, 2, 1])?;
    for (name, second, parameters) in [
        ("round", None, ""),
        ("LRN", None, "nsize=3"),
        ("L2Normalization", None, "mode=channel"),
        ("Reshape", None, "shape=(-3,-2)"),
        ("Pad", None, "mode=edge pad_width=(0,0,0,0,1,0,0,1)"),
        ("UpSampling", None, "scale=2 sample_type=nearest"),
        ("_slice_assign_scalar", None, "begin=(1,) end=(2,)"),
        ("MakeLoss", None, "normalization=valid"),
        ("take", Some(array![1.0, 7.0]), ""),
        ("SequenceLast", Some(array![2.0, 1.0, 2.0]), "use_sequence_length=1"),
        ("SequenceReverse", Some(array![2.0, 1.0, 2.0]), "use_sequence_length=1"),
        ("SoftmaxOutput", Some(array![5.0, -1.0]), "use_ignore=1 normalization=valid"),
    ] {
        let attributes = parameters.split(' ').filter_map(|pair| pair.split_once('=')).collect();
        let total = |x: &Array| {
            let inputs: Vec<_> = [x].into_iter().chain(&second).cloned().collect();
            square(&operators::find(name).unwrap().invoke(&inputs, &attributes)?[0])?.sum(..)
        };
        let both = |x: &Array| grad(total)(x)? + total(x)?;
        assert!(allclose(jit(both).call(&data)?, both(&data)?)?, "{name}");
    }
    Ok(())
}
