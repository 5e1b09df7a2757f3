//! Warm processes that all configurations of one build use.

use std::{
    convert::Infallible,
    sync::{Arc, Mutex, Weak},
};

use super::installation::Installation;

pub(super) struct Shared<T>(Mutex<Vec<(String, Weak<T>)>>);

impl<T> Shared<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    /// A rebuilt compiler gets new ones, even while the old are in use.
    pub fn of(&self, build: &Installation, create: impl FnOnce() -> T) -> Arc<T> {
        let Ok(value) = self.try_of(build, || Ok::<_, Infallible>(create()));
        value
    }

    pub fn try_of<E>(
        &self,
        build: &Installation,
        create: impl FnOnce() -> Result<T, E>,
    ) -> Result<Arc<T>, E> {
        let (key, mut all) = (build.key(), self.0.lock().unwrap());
        all.retain(|(_, value)| value.strong_count() > 0);
        let mut known = all.iter().filter(|(its, _)| *its == key);
        if let Some(value) = known.find_map(|(_, value)| value.upgrade()) {
            return Ok(value);
        }
        let value = Arc::new(create()?);
        all.push((key, Arc::downgrade(&value)));
        Ok(value)
    }
}
