//! The key-value store, through which a trainer sums gradients and updates weights.

use std::{
    collections::HashMap,
    ffi::{CString, c_char, c_int, c_void},
};

use arrax::{Array, Error, Result, autograd};
use arrax_base::{Tuple, ensure, error};
use parking_lot::Mutex;

use crate::{
    arguments::{List, Out, Text, texts},
    array::{ArrayHandle, arrays},
    boundary::functions,
    handles::{Handle, held},
};

type StoreHandle = Handle<Store>;
pub type Callback<Key> = Option<unsafe extern "C" fn(Key, ArrayHandle, ArrayHandle, *mut c_void)>;

#[derive(Default)]
pub struct Store {
    weights: Mutex<HashMap<String, Array>>,
    updater: Mutex<Updater>,
}

held!(Store as "KVStoreHandle");

#[derive(Clone, Copy, Default)]
struct Updater {
    by_number: Callback<c_int>,
    by_name: Callback<*const c_char>,
    /// The address that the caller wants back.
    context: usize,
}

functions! {
    /// Makes a store for one process, of the kind `local` or `device`.
    fn MXKVStoreCreate(kind: Text, out: Out<StoreHandle>) {
        let kind = kind.get()?;
        ensure!(
            matches!(kind, "local" | "device"),
            Value,
            "a store must be `local` or `device`, not `{kind:.80}`"
        );
        out.set(Handle::new(Store::default()));
        Ok(())
    }

    /// Frees a store and its weights.
    fn MXKVStoreFree(handle: StoreHandle) {
        handle.free()
    }

    /// Keeps a copy of the first array that is listed for each key, which must be new.
    fn MXKVStoreInitEx(
        handle: StoreHandle,
        count: u32,
        keys[count]: List<Text>,
        values[count]: List<ArrayHandle>,
    ) {
        let store = handle.get()?;
        let mut weights = store.weights.lock();
        for (key, values) in grouped(&texts(keys)?, values)? {
            ensure!(!weights.contains_key(key), Value, "the store has the key `{key}` already");
            weights.insert(key.to_owned(), values[0].detach().copy()?);
        }
        Ok(())
    }

    /// Sets the callback for keys that are numbers.
    fn MXKVStoreSetUpdater(handle: StoreHandle, updater: Callback<c_int>, context: *mut c_void) {
        *handle.get()?.updater.lock() =
            Updater { by_number: updater, by_name: None, context: context.expose_provenance() };
        Ok(())
    }

    /// Sets the callbacks, of which the second is preferred. One gets a key, a gradient, the stored
    /// weight to change and `context`. It may call the library, and must free both handles.
    fn MXKVStoreSetUpdaterEx(
        handle: StoreHandle,
        updater: Callback<c_int>,
        str_updater: Callback<*const c_char>,
        context: *mut c_void,
    ) {
        *handle.get()?.updater.lock() = Updater {
            by_number: updater,
            by_name: str_updater,
            context: context.expose_provenance(),
        };
        Ok(())
    }

    /// Sums the arrays of each key, and gives the sum to the callback. Without one it is stored.
    fn MXKVStorePushEx(
        handle: StoreHandle,
        count: u32,
        keys[count]: List<Text>,
        values[count]: List<ArrayHandle>,
        _priority: c_int,
    ) {
        handle.get()?.push(&texts(keys)?, values)
    }

    /// Copies each key's weight to an array.
    fn MXKVStorePullEx(
        handle: StoreHandle,
        count: u32,
        keys[count]: List<Text>,
        outputs[count]: List<ArrayHandle>,
        _priority: c_int,
    ) {
        handle.get()?.pull(&texts(keys)?, outputs)
    }

    /// As `MXKVStorePullEx`, for keys that spell numbers.
    fn MXKVStorePull(
        handle: StoreHandle,
        count: u32,
        keys[count]: List<c_int>,
        outputs[count]: List<ArrayHandle>,
        _priority: c_int,
    ) {
        let keys: Vec<_> = keys.iter().map(c_int::to_string).collect();
        handle.get()?.pull(&keys.iter().map(String::as_str).collect::<Vec<_>>(), outputs)
    }

    /// Pushes, and then pulls.
    fn MXKVStorePushPullEx(
        handle: StoreHandle,
        count: u32,
        keys[count]: List<Text>,
        num_outputs: u32,
        output_keys[num_outputs]: List<Text>,
        values[count]: List<ArrayHandle>,
        outputs[num_outputs]: List<ArrayHandle>,
        _priority: c_int,
    ) {
        let store = handle.get()?;
        store.push(&texts(keys)?, values)?;
        store.pull(&texts(output_keys)?, outputs)
    }
}

/// The arrays of each key, in the order in which the keys first come.
fn grouped<'k>(keys: &[&'k str], handles: &[ArrayHandle]) -> Result<Vec<(&'k str, Vec<Array>)>> {
    let (mut groups, mut places) = (Vec::new(), HashMap::new());
    for (&key, array) in keys.iter().zip(arrays(handles)?) {
        let place = *places.entry(key).or_insert_with(|| {
            groups.push((key, Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(array);
    }
    Ok(groups)
}

impl Store {
    /// The weight of a key, whose shape all of `others` must have.
    fn weight(&self, key: &str, others: &[Array]) -> Result<Array> {
        let weight = self.weights.lock().get(key).cloned();
        let weight = weight.ok_or_else(|| error!(Value, "the store has no key `{key:.80}`"))?;
        for other in others {
            let (own, given) = (Tuple(weight.shape()), Tuple(other.shape()));
            ensure!(other.shape() == weight.shape(), Value, "`{key}` has shape {own}, not {given}");
        }
        Ok(weight)
    }

    fn push(&self, keys: &[&str], values: &[ArrayHandle]) -> Result<()> {
        for (key, values) in grouped(keys, values)? {
            let weight = self.weight(key, &values)?;
            let beside = |value: &Array| value.detach().to_device(weight.device());
            let sum = values[1..]
                .iter()
                .try_fold(beside(&values[0])?, |sum, value| sum + beside(value)?)?;
            // No lock is held from here on, since the callback calls the library.
            let updater = *self.updater.lock();
            updater.run(key, sum, weight)?;
        }
        Ok(())
    }

    fn pull(&self, keys: &[&str], outputs: &[ArrayHandle]) -> Result<()> {
        for (key, outputs) in grouped(keys, outputs)? {
            let weight = self.weight(key, &outputs)?;
            let copy = |output: &Array| output.assign(weight.to_device(output.device())?);
            autograd::pause(|| outputs.iter().try_for_each(copy))?;
        }
        Ok(())
    }
}

impl Updater {
    fn run(self, key: &str, gradient: Array, weight: Array) -> Result<()> {
        let context = std::ptr::with_exposed_provenance_mut(self.context);
        if let Some(update) = self.by_name {
            let key = CString::new(key).map_err(Error::other)?;
            // SAFETY: the caller gave a function of this type, and the key outlives the call.
            unsafe { update(key.as_ptr(), Handle::new(gradient), Handle::new(weight), context) };
        } else if let Some(update) = self.by_number {
            let key = key
                .parse()
                .map_err(|_| error!(Value, "the callback takes numbers, not the key `{key}`"))?;
            // SAFETY: the caller gave a function of this type.
            unsafe { update(key, Handle::new(gradient), Handle::new(weight), context) };
        } else {
            weight.assign(gradient)?;
        }
        Ok(())
    }
}
