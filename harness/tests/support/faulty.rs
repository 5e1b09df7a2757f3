//! A service that misbehaves to order.

use hlslsmith_harness::worker::Service;
use serde::{Deserialize, Serialize};

pub struct Faulty;

#[derive(Serialize, Deserialize)]
pub enum Order {
    /// Prints on both streams, and returns the bytes.
    Echo(Vec<u8>),
    Abort,
    Spin,
    /// Keeps this many bytes resident.
    Leak(usize),
}

impl Service for Faulty {
    const NAME: &str = "faulty";
    /// A reason not to start.
    type Setup = Option<String>;
    type Request = Order;
    /// The worker's process id, and the echo.
    type Response = (u32, Vec<u8>);

    fn start(refusal: Option<String>) -> Result<Self, String> {
        refusal.map_or(Ok(Self), Err)
    }

    fn handle(&mut self, order: Order) -> Self::Response {
        println!("noise");
        eprintln!("last words");
        let echo = match order {
            Order::Echo(bytes) => bytes,
            Order::Abort => std::process::abort(),
            Order::Spin => loop {
                std::hint::spin_loop();
            },
            Order::Leak(size) => vec![std::hint::black_box(vec![1; size].leak())[0]],
        };
        (std::process::id(), echo)
    }
}
