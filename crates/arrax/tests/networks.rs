//! The layers and optimizers of `arrax::nn`.

use arrax::{
    Result,
    nn::{
        self, BatchNorm, Dense, Embedding, Layer, LayerNorm, Optimizer, Recurrent, Rule, Sequential,
    },
    npx::Cell,
    prelude::*,
};

/// Takes tokens of shape `(steps, batch)` to the logits of three classes.
fn network() -> Result<Sequential> {
    Ok(Sequential::new()
        .then(Embedding::new(5, 4)?)
        .then(Recurrent::new(Cell::Lstm, 4, 6)?)
        .then(|outputs: &Array| outputs.get(s![-1]))
        .then(LayerNorm::new(6)?)
        .then(BatchNorm::new(6)?)
        .then(Dense::new(6, 3)?))
}

fn step(net: &Sequential, optimizer: &mut Optimizer) -> Result<f32> {
    let (tokens, labels) = (array![[0, 1, 2, 3], [4, 4, 0, 1]], array![0, 1, 2, 1]);
    let loss = autograd::record(|| nn::cross_entropy(&net.forward(&tokens)?, &labels))?;
    loss.backward()?;
    optimizer.step()?;
    loss.item()
}

#[test]
fn every_rule_learns_and_resumes_exactly() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let (weights, states) = (folder.path().join("net.params"), folder.path().join("states.npz"));
    let momentum = 0.9;
    let rules =
        [Rule::SGD, Rule::Sgd { momentum }, Rule::Nag { momentum }, Rule::ADAM, Rule::ADAMW];
    let rules = rules.into_iter().chain([Rule::ADAGRAD, Rule::RMSPROP]).map(|rule| (rule, 0.05));
    random::seed(0)?;
    for (rule, rate) in rules.chain([(Rule::ADADELTA, 1.0)]) {
        let (net, resumed) = (network()?, network()?);
        let mut optimizer = Optimizer::new(net.parameters(), rule, rate)?;
        let losses = (0..30).map(|_| step(&net, &mut optimizer)).collect::<Result<Vec<_>>>()?;
        assert!(losses[29] < losses[0] / 2.0, "{rule:?}: {losses:?}");

        net.save(&weights).and(optimizer.save(&states))?;
        let mut second = Optimizer::new(resumed.parameters(), rule, rate)?;
        resumed.load(&weights).and(second.load(&states))?;
        step(&net, &mut optimizer).and(step(&resumed, &mut second))?;
        assert_eq!(net.arrays(), resumed.arrays(), "{rule:?}");
    }
    Ok(())
}

#[test]
fn a_file_that_does_not_fit_changes_nothing() -> anyhow::Result<()> {
    let (folder, layer) = (tempfile::tempdir()?, Dense::new(2, 1)?);
    let (path, before) = (folder.path().join("dense.safetensors"), layer.weight.copy()?);
    arrax::io::save(&path, [("weight", array![[1.0, 2.0]]), ("bias", array![1.0, 2.0])])?;
    assert!(layer.load(&path).unwrap_err().to_string().contains("has shape (2,), not (1,)"));
    assert_eq!(layer.weight, before);
    Ok(())
}
