use std::{
    any::Any,
    sync::{Arc, OnceLock},
};

/// What a device works out about a kernel once, for all of its runs. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Memo(Arc<OnceLock<Box<dyn Any + Send + Sync>>>);

impl Memo {
    /// What was worked out, by this call if by no earlier one.
    #[inline]
    pub fn get<T: Any + Send + Sync>(&self, work_out: impl FnOnce() -> T) -> &T {
        let known = self.0.get_or_init(|| Box::new(work_out()));
        known.downcast_ref().expect("a kernel runs on one kind of device")
    }
}
