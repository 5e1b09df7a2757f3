use std::time::Duration;

use hlslsmith_harness::{
    process::{Activity, Ending, Limits},
    worker::{Pool, Reply, Warmth},
};

use crate::{
    faulty::{Faulty, Order},
    processes::{send, wait_until_gone},
};

fn pool() -> Pool<Faulty> {
    Pool::new(crate::WORKER, None, Activity::Setup)
}

fn worker_id(pool: &Pool<Faulty>, order: Order, warmth: Warmth) -> u32 {
    match pool.call(&order, Limits::default(), warmth).unwrap() {
        Reply::Answered { response: (id, _), .. } => id,
        Reply::Died(finished) => panic!("{finished}"),
    }
}

fn warm_id(pool: &Pool<Faulty>) -> u32 {
    worker_id(pool, Order::Echo(Vec::new()), Warmth::Warm)
}

#[test]
fn a_large_message_survives_a_worker_that_prints() {
    let bytes: Vec<u8> = (0..1_000_000).map(|i| (i % 251) as u8).collect();
    let reply = pool().call(&Order::Echo(bytes.clone()), Limits::default(), Warmth::Warm).unwrap();
    let Reply::Answered { response, log } = reply else { panic!("the worker died") };
    assert!(response.1 == bytes);
    assert_eq!(log, "last words\n");
}

#[test]
fn a_worker_outlives_its_thread_but_not_its_pool() {
    let pool = pool();
    let first = std::thread::scope(|scope| scope.spawn(|| warm_id(&pool)).join().unwrap());
    assert_ne!(worker_id(&pool, Order::Echo(Vec::new()), Warmth::Fresh), first);
    assert_eq!(warm_id(&pool), first);
    drop(pool);
    wait_until_gone(&first.to_string());
}

#[test]
fn a_crash_or_hang_is_an_answer_and_the_pool_goes_on() {
    let pool = pool();
    let limits = Limits::with_cpu(Duration::from_millis(200));
    for (order, ending) in [(Order::Abort, Ending::Signalled(6)), (Order::Spin, Ending::Hung)] {
        let before = warm_id(&pool);
        let reply = pool.call(&order, limits, Warmth::Warm).unwrap();
        let Reply::Died(finished) = reply else { panic!("the worker answered") };
        assert_eq!((finished.ending, &*finished.stderr), (ending, "last words\n"));
        assert_ne!(warm_id(&pool), before);
    }
}

#[test]
fn a_worker_that_grew_or_was_killed_while_idle_is_replaced() {
    let pool = pool();
    let first = warm_id(&pool);
    assert_eq!(worker_id(&pool, Order::Leak(270 << 20), Warmth::Warm), first);
    let second = warm_id(&pool);
    assert_ne!(second, first);
    send("KILL", second);
    wait_until_gone(&second.to_string());
    assert_ne!(warm_id(&pool), second);
}

#[test]
fn a_failure_to_start_is_an_error_with_the_cause() {
    let pool = Pool::<Faulty>::new(crate::WORKER, Some("no library".into()), Activity::Validate);
    let error = pool.call(&Order::Abort, Limits::default(), Warmth::Warm).unwrap_err();
    assert_eq!(error.to_string(), "cannot start validator: no library");
}
