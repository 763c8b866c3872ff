//! Reads the JSON of every version of MXNet, and writes that of 1.9.1.

use std::{fs, io::Write, path::Path};

use arrax::{Error, Result, io};
use arrax_base::{bail, ensure, error};
use serde_json::{Map, Value, json};

use super::{
    Symbol,
    node::{Entry, Node},
};
use crate::{Attributes, operators};

const WRITTEN_VERSION: u64 = 10901;
/// Files that state no version are this old.
const FIRST_VERSION: u64 = 800;
/// From here on, files list the states among an operator's inputs.
const LISTS_STATES: u64 = 900;
/// From here on, an `axis` of -1 for `argmax` and `argmin` is the last one, and not all.
const COUNTS_AXES_BACK: u64 = 905;

/// How the keys of annotations ended before they were put between underscores.
const BARE_ANNOTATIONS: [&str; 5] =
    ["ctx_group", "force_mirroring", "lr_mult", "mirror_stage", "wd_mult"];

impl Symbol {
    /// Reads a `-symbol.json` file. The error for operators that are not known lists them all.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let read = || Self::from_json(&fs::read_to_string(&path)?);
        read().map_err(|fault| fault.in_file(path.as_ref()))
    }

    /// Reads the text of such a file.
    pub fn from_json(text: &str) -> Result<Self> {
        io::check_json_size(text.as_bytes())?;
        let file: Value = serde_json::from_str(text)
            .map_err(|fault| error!(Value, "the graph is not valid JSON: {fault}"))?;
        let stated = |key: &str| file["attrs"][key][1].as_u64();
        let version = stated("mxnet_version").unwrap_or(FIRST_VERSION);

        let node = |(at, node)| read_node(node, at).map_err(|fault| fault.at(format!("node {at}")));
        let mut nodes =
            list(&file, "nodes")?.iter().enumerate().map(node).collect::<Result<Vec<_>>>()?;
        let heads = read_entries(&file, "heads", nodes.len())?;
        for at in 0..nodes.len() {
            upgrade(&mut nodes, at, version);
        }
        Self::assemble(nodes, heads, stated("is_np_shape").is_some_and(|flag| flag > 0))
    }

    /// Writes a `-symbol.json` file. A failure leaves what was at the path as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        io::write_atomically(path, |file| Ok(file.write_all(self.to_json().as_bytes())?))
    }

    /// The text of such a file, with a line for each node.
    pub fn to_json(&self) -> String {
        let entries = |entries: &[Entry]| {
            entries.iter().map(|entry| [entry.node, entry.output, 0]).collect::<Vec<_>>()
        };
        let line = |node: &Node| {
            let operator = node.operator.as_deref().unwrap_or("null");
            let mut written = json!({"op": operator, "name": node.name});
            let attributes = node.attributes.iter().map(|(key, text)| (key.into(), text.into()));
            if let Some(attributes) = Some(Map::from_iter(attributes)).filter(|map| !map.is_empty())
            {
                written["attrs"] = attributes.into();
            }
            written["inputs"] = json!(entries(&node.inputs));
            written.to_string()
        };
        let nodes = self.nodes().iter().map(line).collect::<Vec<_>>().join(",\n    ");
        let variables = json!(self.variables().map(|(at, _)| at).collect::<Vec<_>>());
        let (heads, mut notes) = (json!(entries(self.heads())), json!({}));
        notes["mxnet_version"] = json!(["int", WRITTEN_VERSION]);
        if self.is_numpy() {
            notes["is_np_shape"] = json!(["int", 1]);
        }
        format!(
            "{{\n  \"nodes\": [\n    {nodes}\n  ],\n  \"arg_nodes\": {variables},\n  \
             \"heads\": {heads},\n  \"attrs\": {notes}\n}}\n"
        )
    }
}

fn read_node(node: &Value, position: usize) -> Result<Node> {
    let (operator, inputs) = (text(node, "op")?, read_entries(node, "inputs", position)?);
    let operator = Some(operator).filter(|&operator| operator != "null");
    ensure!(operator.is_some() || inputs.is_empty(), Value, "a variable cannot have inputs");

    let mut attributes = Attributes::default();
    for (field, map) in
        ["attr", "param", "attrs"].into_iter().filter_map(|key| Some((key, node.get(key)?)))
    {
        for key in map.as_object().ok_or_else(|| is_not(field, map, "an object"))?.keys() {
            if !BARE_ANNOTATIONS.iter().any(|ending| key.ends_with(ending)) {
                attributes.insert(key, text(map, key)?);
            }
        }
    }
    Ok(Node {
        name: text(node, "name")?.into(),
        operator: operator.map(Into::into),
        attributes,
        inputs,
    })
}

/// References to the results of the first `count` nodes.
fn read_entries(object: &Value, key: &str, count: usize) -> Result<Vec<Entry>> {
    let read = |entry: &Value| {
        let index = |item: &Value| usize::try_from(item.as_u64()?).ok();
        let indices: Option<Vec<_>> =
            entry.as_array().and_then(|items| items.iter().map(index).collect());
        let Some(&[node, output] | &[node, output, _]) = indices.as_deref() else {
            bail!(Value, "`{key}` holds {:.60}, which is not [node, output]", entry.to_string())
        };
        ensure!(node < count, Value, "`{key}` refers to node {node}, but only {count} come before");
        Ok(Entry { node, output })
    };
    list(object, key)?.iter().map(read).collect()
}

fn list<'a>(object: &'a Value, key: &str) -> Result<&'a Vec<Value>> {
    object[key].as_array().ok_or_else(|| is_not(key, &object[key], "a list"))
}

fn text<'a>(object: &'a Value, key: &str) -> Result<&'a str> {
    object[key].as_str().ok_or_else(|| is_not(key, &object[key], "a string"))
}

fn is_not(key: &str, found: &Value, expected: &str) -> Error {
    match found {
        Value::Null => error!(Value, "`{key:.60}` is missing"),
        _ => error!(Value, "`{key:.60}` must be {expected}, not {:.60}", found.to_string()),
    }
}

/// Gives a node of an old file the meaning that it had then. Its faults are found later.
fn upgrade(nodes: &mut Vec<Node>, at: usize, version: u64) {
    let node = &mut nodes[at];
    let Some(operator) = node.operator.as_deref().and_then(operators::find) else { return };
    let is_search = matches!(operator.name, "argmax" | "argmin");
    if version < COUNTS_AXES_BACK && is_search && node.attributes.text("axis") == Some("-1") {
        node.attributes.remove("axis");
    }
    if version < LISTS_STATES {
        let unlisted = operator.inputs.iter().skip(node.inputs.len());
        for state in unlisted.take_while(|input| input.is_auxiliary) {
            nodes.push(Node::variable(&format!("{}_{}", nodes[at].name, state.name)));
            let added = Entry::of(nodes.len() - 1);
            nodes[at].inputs.push(added);
        }
    }
}
