//! Models that MXNet exported give the outputs that they gave there.

use std::{env, fs, path::PathBuf};

use arrax::{Array, Result, allclose_with, io};
use arrax_mxnet::symbol::Model;

fn folder() -> PathBuf {
    let own = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/data/mxnet");
    env::var_os("MXNET_FIXTURES").unwrap_or(own.into()).into()
}

fn check(model: &Model, name: &str) -> Result<()> {
    let saved = io::load(folder().join(format!("{name}.expected.npz")))?.into_named();
    let inputs: Vec<(&str, &Array)> =
        model.inputs().iter().map(|key| (&key[..], &saved[key])).collect();
    let outputs = model.run(&inputs)?;
    assert_eq!(inputs.len() + outputs.len(), saved.len(), "{name}");
    for (number, output) in outputs.iter().enumerate() {
        let expected = &saved[&format!("output{number}")];
        assert_eq!(
            (output.shape(), output.dtype()),
            (expected.shape(), expected.dtype()),
            "{name}"
        );
        assert!(allclose_with(output, expected).rtol(1e-4).atol(1e-5).run()?, "{name}");
    }
    Ok(())
}

#[test]
fn each_model_matches_before_and_after_saving() -> Result<()> {
    let (scratch, mut count) = (tempfile::tempdir()?, 0);
    for file in fs::read_dir(folder())? {
        let file = file?.file_name();
        let Some(name) = file.to_str().and_then(|file| file.strip_suffix("-symbol.json")) else {
            continue;
        };
        let model = Model::load(folder().join(name), 0)?;
        check(&model, name)?;
        model.save(scratch.path().join(name), 3)?;
        check(&Model::load(scratch.path().join(name), 3)?, name)?;
        count += 1;
    }
    assert!(count > 0);
    Ok(())
}

#[test]
fn a_cut_model_keeps_only_its_own_weights_and_names_its_inputs() -> Result<()> {
    let model = Model::load(folder().join("mlp"), 0)?.cut(&["dense0_fwd"])?;
    let names: Vec<_> = model.trainable().map(|(name, _)| name).collect();
    assert_eq!(names, ["dense0_weight", "dense0_bias"]);
    let refusal = model.run(&[]).unwrap_err().to_string();
    assert!(refusal.contains("[\"data\"]"), "{refusal}");
    Ok(())
}
