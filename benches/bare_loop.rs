//! The yardstick for a streamed join: two threads draw the customer keys of 150 million orders
//! from `tpchgen`'s random stream and index an array, with no engine around them.

use std::hint::black_box;
use std::thread;
use std::time::Instant;

use tpchgen::random::RandomBoundedLong;

const ORDERS: i64 = 150_000_000;
const CUSTOMERS: i64 = 15_000_000;
const CUSTOMER_KEY_SEED: i64 = 851_767_375;
const THREADS: i64 = 2;

fn count_matches(first_order: i64, is_built: &[bool]) -> u64 {
    let mut keys = RandomBoundedLong::new(CUSTOMER_KEY_SEED, false, 1, CUSTOMERS);
    keys.advance_rows(first_order);
    let matches = (0..ORDERS / THREADS).filter(|_| {
        let key = keys.next_value();
        keys.row_finished();
        // Every third customer places no orders.
        let key = key + i64::from(key % 3 == 0);
        is_built.get(key as usize).copied().unwrap_or(false)
    });
    matches.count() as u64
}

fn main() {
    let is_built = &black_box(vec![true; 150_001]);
    let start = Instant::now();
    let matches: u64 = thread::scope(|scope| {
        let spawn = |part| scope.spawn(move || count_matches(part * ORDERS / THREADS, is_built));
        let threads: Vec<_> = (0..THREADS).map(spawn).collect();
        threads.into_iter().map(|thread| thread.join().expect("the loop does not panic")).sum()
    });
    println!("Bare loop over sf100 orders: {} ms, {matches} matches", start.elapsed().as_millis());
}
