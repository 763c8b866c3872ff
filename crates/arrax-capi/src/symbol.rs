//! Loading, examining and running exported graphs.

use std::ffi::{c_char, c_int, c_void};

use arrax::Result;
use arrax_base::{bail, ensure};
use arrax_mxnet::symbol::Symbol;

use crate::{
    arguments::{List, Optional, Out, Text, attributes, texts},
    array::{ArrayHandle, arrays},
    boundary::{Texts, functions, lend, lend_text, lend_texts},
    codes::decode_shape,
    handles::{Handle, held},
    invoke::Outputs,
};

pub type SymbolHandle = Handle<Symbol>;

/// A graph that is ready to be called.
pub struct CachedOp(Symbol);

held!(Symbol as "SymbolHandle");
held!(CachedOp as "CachedOpHandle");

functions! {
    /// Reads a `-symbol.json` file.
    fn MXSymbolCreateFromFile(path: Text, out: Out<SymbolHandle>) {
        out.set(Handle::new(Symbol::load(path.get()?)?));
        Ok(())
    }

    /// Reads the text of such a file.
    fn MXSymbolCreateFromJSON(json: Text, out: Out<SymbolHandle>) {
        out.set(Handle::new(Symbol::from_json(json.get()?)?));
        Ok(())
    }

    /// Gives the text of such a file.
    fn MXSymbolSaveToJSON(handle: SymbolHandle, json: Out<*const c_char>) {
        json.set(lend_text(&handle.get()?.to_json()));
        Ok(())
    }

    /// Frees the handle.
    fn MXSymbolFree(handle: SymbolHandle) {
        handle.free()
    }

    /// Lists variables: for option 0 all, in the order that a cached operator takes them; for 1 the
    /// arguments; for 2 the auxiliary states.
    fn NNSymbolListInputNames(
        handle: SymbolHandle,
        option: c_int,
        count: Out<u32>,
        names: Out<Texts>,
    ) {
        let symbol = handle.get()?;
        match option {
            0 => list(&symbol.inputs(), &count, &names),
            1 => list(&symbol.arguments(), &count, &names),
            2 => list(&symbol.auxiliary_states(), &count, &names),
            _ => bail!(Value, "the option must be 0, 1 or 2, not {option}"),
        }
    }

    /// Lists the variables that no operator changes.
    fn MXSymbolListArguments(handle: SymbolHandle, count: Out<u32>, names: Out<Texts>) {
        list(&handle.get()?.arguments(), &count, &names)
    }

    /// Lists the variables that operators change in training.
    fn MXSymbolListAuxiliaryStates(handle: SymbolHandle, count: Out<u32>, names: Out<Texts>) {
        list(&handle.get()?.auxiliary_states(), &count, &names)
    }

    /// Lists the outputs.
    fn MXSymbolListOutputs(handle: SymbolHandle, count: Out<u32>, names: Out<Texts>) {
        list(&handle.get()?.outputs(), &count, &names)
    }

    /// Gives the graph with every variable and every result as an output.
    fn MXSymbolGetInternals(handle: SymbolHandle, out: Out<SymbolHandle>) {
        out.set(Handle::new(handle.get()?.internals()?));
        Ok(())
    }

    /// Gives the part of the graph that computes one output.
    fn MXSymbolGetOutput(handle: SymbolHandle, index: u32, out: Out<SymbolHandle>) {
        out.set(Handle::new(handle.get()?.output(index as usize)?));
        Ok(())
    }

    /// Finds the shapes of the arguments, the outputs and the auxiliary states from those of the
    /// variables in `keys`. An unknown one has rank -1, and each group's extents lie back to back.
    ///
    /// `bounds` has 0 and then where each shape ends in `extents`. If its numbers do not rise
    /// strictly they are taken as ranks instead, which is what the Deep Java Library sends.
    fn MXSymbolInferShapeEx64(
        handle: SymbolHandle,
        count: u32,
        keys[count]: List<Text>,
        bounds[u64::from(count) + 1]: List<i64>,
        extents: List<i64>,
        arg_count: Out<usize>,
        arg_ndims: Out<*const c_int>,
        arg_shapes: Out<*mut *const i64>,
        out_count: Out<usize>,
        out_ndims: Out<*const c_int>,
        out_shapes: Out<*mut *const i64>,
        aux_count: Out<usize>,
        aux_ndims: Out<*const c_int>,
        aux_shapes: Out<*mut *const i64>,
        complete: Out<c_int>,
    ) {
        let ranks = ranks(bounds)?;
        // SAFETY: the header asks for as many extents as `bounds` describes.
        let extents =
            decode_shape(unsafe { extents.slice(ranks.iter().sum::<usize>() as u64, "extents") }?)?;
        let known = ranks.iter().scan(&extents[..], |rest, &rank| rest.split_off(..rank));
        let shapes = handle.get()?.infer_shapes(texts(keys)?.into_iter().zip(known))?;
        list_shapes(&shapes.arguments, &arg_count, &arg_ndims, &arg_shapes);
        list_shapes(&shapes.outputs, &out_count, &out_ndims, &out_shapes);
        list_shapes(&shapes.auxiliary_states, &aux_count, &aux_ndims, &aux_shapes);
        complete.set(shapes.is_complete().into());
        Ok(())
    }

    /// Gives the same graph, with no new weights: there is no backend to partition it for.
    fn MXOptimizeForBackend(
        handle: SymbolHandle,
        _backend: Text,
        _dev_type: c_int,
        out: Out<SymbolHandle>,
        _num_args: u32,
        _args: List<ArrayHandle>,
        _num_aux: u32,
        _aux: List<ArrayHandle>,
        _num_options: u32,
        _keys: List<Text>,
        _values: List<Text>,
        new_arg_count: Optional<c_int>,
        _new_args: *mut c_void,
        _new_arg_names: *mut c_void,
        new_aux_count: Optional<c_int>,
        _new_aux: *mut c_void,
        _new_aux_names: *mut c_void,
    ) {
        out.set(Handle::new(Symbol::clone(&*handle.get()?)));
        new_arg_count.set(0);
        new_aux_count.set(0);
        Ok(())
    }

    /// Makes a graph callable. The flags are hints, and change no result.
    fn MXCreateCachedOpEx(
        handle: SymbolHandle,
        num_flags: c_int,
        keys[num_flags]: List<Text>,
        values[num_flags]: List<Text>,
        out: Out<Handle<CachedOp>>,
    ) {
        const HINTS: [&str; 7] = [
            "backward_bulk_size",
            "data_indices",
            "forward_bulk_size",
            "inline_limit",
            "param_indices",
            "static_alloc",
            "static_shape",
        ];
        for (key, _) in attributes(keys, values)?.iter() {
            ensure!(
                HINTS.contains(&key),
                Value,
                "there is no flag `{key:.80}`; the flags are {HINTS:?}"
            );
        }
        out.set(Handle::new(CachedOp(Symbol::clone(&*handle.get()?))));
        Ok(())
    }

    /// Runs a graph, on any number of threads at once. Results leave as from
    /// `MXImperativeInvokeEx`.
    fn MXInvokeCachedOpEx(
        handle: Handle<CachedOp>,
        num_inputs: c_int,
        inputs[num_inputs]: List<ArrayHandle>,
        num_outputs: Out<c_int>,
        outputs: Out<*mut ArrayHandle>,
        stypes: Out<*const c_int>,
    ) {
        let results = handle.get()?.0.run(&arrays(inputs)?)?;
        Outputs { count: num_outputs, handles: outputs, stypes }.deliver(results)
    }

    /// Frees the handle.
    fn MXFreeCachedOp(handle: Handle<CachedOp>) {
        handle.free()
    }
}

fn list(items: &[impl AsRef<str>], count: &Out<u32>, names: &Out<Texts>) -> Result<()> {
    count.set(items.len() as u32);
    names.set(lend_texts(items));
    Ok(())
}

fn ranks(bounds: &[i64]) -> Result<Vec<usize>> {
    let bounds = decode_shape(bounds)?;
    let ranks = if bounds.is_sorted_by(|before, after| before < after) {
        bounds.windows(2).map(|pair| pair[1] - pair[0]).collect()
    } else {
        bounds[1..].to_vec()
    };
    let is_sound = bounds[0] == 0 && ranks.iter().all(|&rank| rank <= arrax::MAX_RANK);
    ensure!(is_sound, Value, "{bounds:?} are not the bounds of shapes");
    Ok(ranks)
}

fn list_shapes(
    group: &[Option<Vec<usize>>],
    count: &Out<usize>,
    ndims: &Out<*const c_int>,
    shapes: &Out<*mut *const i64>,
) {
    let mut next = lend(group.iter().flatten().flatten().map(|&extent| extent as i64)).cast_const();
    let starts = group.iter().map(|shape| {
        let start = next;
        next = next.wrapping_add(shape.as_ref().map_or(0, Vec::len));
        start
    });
    shapes.set(lend(starts));
    ndims.set(lend(
        group.iter().map(|shape| shape.as_ref().map_or(-1, |shape| shape.len() as c_int)),
    ));
    count.set(group.len());
}
