//! Warm workers: copies of our own program that keep a foreign library loaded between requests.

pub(crate) mod channel;
mod pool;
mod serve;

use serde::{Serialize, de::DeserializeOwned};

pub use pool::{Pool, Reply, Session, Warmth};
pub(crate) use serve::give_up;
pub use serve::serve_if_asked;

/// Names the service that a worker is to give.
const SERVICE_VARIABLE: &str = "HLSLSMITH_SERVICE";

/// The half of a job that runs inside a worker, where it is free to crash, hang and print.
pub trait Service: Sized {
    const NAME: &str;
    type Setup: Serialize + DeserializeOwned;
    type Request: Serialize + DeserializeOwned;
    type Response: Serialize + DeserializeOwned;

    fn start(setup: Self::Setup) -> Result<Self, String>;

    fn handle(&mut self, request: Self::Request) -> Self::Response;
}
