//! The library's public API, which must also work without the `shell` feature.

use std::io;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use joinlab::arrow::array::{AsArray, RecordBatch};
use joinlab::arrow::datatypes::{DataType, Int64Type};
use joinlab::{Error, Host, Output, Session};

const JOIN: &str = "SELECT count(*), max(c.name) FROM orders o JOIN customer c USING (custkey)";
const ENDLESS: &str = "SELECT orderkey FROM tpch.sf100000.orders";

/// A memory limit counts what the whole process allocates, so these tests take turns.
fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn session() -> Session {
    Session::with_scale(0.01).unwrap()
}

fn first_value(session: &mut Session, sql: &str) -> String {
    session.execute(sql).unwrap().rows().next().unwrap().swap_remove(0).unwrap()
}

fn error_name(outcome: Result<Output, Error>) -> String {
    outcome.map(|output| output.row_count()).unwrap_err().name().to_owned()
}

#[test]
fn sessions_and_results_can_go_to_other_threads() {
    fn is_shareable<T: Send + Sync + 'static>() {}
    is_shareable::<(Session, Output, Error, joinlab::Canceller, joinlab::Figures)>();
}

#[test]
fn a_result_is_arrow_with_a_schema_even_when_it_is_empty() {
    let _turn = alone();
    let output = session().execute("SELECT regionkey AS k, name FROM region ORDER BY 1").unwrap();
    let keys = |batch: RecordBatch| batch.column(0).as_primitive::<Int64Type>().values().to_vec();
    assert_eq!(output.batches().flat_map(keys).collect::<Vec<_>>(), [0, 1, 2, 3, 4]);

    let empty = session().execute("SELECT regionkey AS k, name FROM region WHERE false").unwrap();
    assert_eq!((empty.batches().count(), empty.schema()), (0, output.schema()));
    let schema = empty.schema();
    assert_eq!(schema.field_with_name("name").unwrap().data_type(), &DataType::Utf8View);
}

#[test]
fn a_stream_gives_rows_before_the_query_ends_and_can_stop_it() {
    let _turn = alone();
    let (mut batches, mut rows) = (0, 0);
    let output = session().stream(ENDLESS, |batch| {
        (batches, rows) = (batches + 1, rows + batch.num_rows() as u64);
        if batches < 3 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    let output = output.unwrap();
    assert_eq!((batches, output.row_count(), output.batches().count()), (3, rows, 0));
}

#[test]
fn the_callers_own_panic_comes_back_to_it() {
    let _turn = alone();
    let mut session = session();
    let stream = || session.stream("SELECT 1", |_| std::panic::resume_unwind(Box::new(7)));
    let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(stream)).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&7));
    assert_eq!(first_value(&mut session, JOIN), "15000");
}

#[test]
fn cancelling_fails_the_running_statement_and_no_other() {
    let _turn = alone();
    let mut session = session();
    let canceller = session.canceller();
    let cancelled = session.stream(ENDLESS, |_| {
        std::thread::scope(|scope| drop(scope.spawn(|| canceller.cancel())));
        ControlFlow::Continue(())
    });
    assert_eq!(error_name(cancelled), "USER_CANCELED");
    canceller.cancel();
    assert_eq!(first_value(&mut session, JOIN), "15000");
}

#[test]
fn a_memory_limit_stops_a_statement_with_the_systems_allocator() {
    let _turn = alone();
    let mut session = session();
    session.set_memory_limit(Some(40 << 20));
    for runaway in [
        ENDLESS.to_owned(),
        format!("CREATE TABLE big AS {ENDLESS}"),
        format!("SELECT cardinality(array_agg(orderkey)) FROM ({ENDLESS})"),
    ] {
        assert_eq!(error_name(session.execute(&runaway)), "EXCEEDED_HOST_MEMORY_LIMIT");
        assert_eq!(first_value(&mut session, JOIN), "15000");
    }
    // These rows take 120MB in all, but none is kept.
    let all =
        session.stream("SELECT orderkey FROM tpch.sf10.orders", |_| ControlFlow::Continue(()));
    assert_eq!(all.unwrap().row_count(), 15_000_000);
}

#[test]
fn a_runs_figures_are_those_that_compare_prints() {
    let _turn = alone();
    let mut session = session();
    session.execute("SET SESSION join_distribution_type = 'BROADCAST'").unwrap();
    let compared = session.execute(&format!("COMPARE {JOIN}")).unwrap();
    let broadcast = compared.rows().nth(1).unwrap();
    let printed = |name| {
        let cell = &broadcast[compared.schema().index_of(name).unwrap()];
        cell.as_ref().unwrap().parse::<u64>().unwrap()
    };
    let output = session.execute(JOIN).unwrap();
    let figures = output.figures().unwrap();
    assert_eq!(
        [figures.network_bytes, figures.peak_worker_bytes, figures.total_memory_bytes],
        ["network_bytes", "peak_worker_bytes", "total_memory_bytes"].map(printed)
    );
    assert!(figures.workers == 4 && figures.network_bytes > 0 && figures.wall > Duration::ZERO);
    assert!(session.execute(&format!("EXPLAIN ANALYZE {JOIN}")).unwrap().figures().is_some());
    assert!(session.execute(&format!("EXPLAIN {JOIN}")).unwrap().figures().is_none());
}

#[test]
fn notices_come_with_the_result() {
    let _turn = alone();
    let output = session().execute("EXPLAIN (TYPE LOGICAL) SELECT 1").unwrap();
    assert_eq!(output.row_count(), 1);
    assert!(output.notices().collect::<String>().starts_with("Trino 481 has withdrawn"));
    assert_eq!(session().execute("EXPLAIN SELECT 1").unwrap().notices().count(), 0);
}

/// Has 64 cores, starts only so many threads, and remembers the stacks that it gave them.
#[derive(Clone, Default)]
struct Stingy {
    threads: usize,
    stacks: Arc<Mutex<Vec<usize>>>,
}

impl Host for Stingy {
    fn now(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH
    }

    fn elapsed(&self) -> Duration {
        Duration::ZERO
    }

    fn read_file(&self, path: &str) -> io::Result<Vec<u8>> {
        let saved = (path == "dropped.txt").then_some(include_bytes!("data/saved_aligned.txt"));
        saved.map(|bytes| bytes.to_vec()).ok_or(io::ErrorKind::NotFound.into())
    }

    fn threads(&self) -> usize {
        64
    }

    fn spawn(&self, stack_bytes: usize, work: Box<dyn FnOnce() + Send>) -> io::Result<()> {
        let mut stacks = self.stacks.lock().unwrap();
        if stacks.len() == self.threads {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        stacks.push(stack_bytes);
        std::thread::Builder::new().stack_size(stack_bytes).spawn(work).map(drop)
    }
}

#[test]
fn a_host_short_of_threads_gets_fewer_or_none_and_the_same_answer() {
    let _turn = alone();
    for threads in [3, 1, 0] {
        let host = Stingy { threads, ..Stingy::default() };
        let mut session = Session::with_host(0.01, host.clone()).unwrap();
        session.execute("ANALYZE customer WITH (columns = ARRAY['custkey'])").unwrap();
        assert_eq!(first_value(&mut session, JOIN), "15000");
        assert_eq!(*host.stacks.lock().unwrap(), vec![8 << 20; threads]);
    }
}

#[test]
fn a_deep_statement_is_refused_where_it_can_have_no_thread() {
    let _turn = alone();
    let mut session = Session::with_host(0.01, Stingy::default()).unwrap();
    let deep = format!("SELECT 0{}", " + 1".repeat(3_000));
    assert_eq!(error_name(session.execute(&deep)), "EXCEEDED_HOST_MEMORY_LIMIT");
    assert_eq!(first_value(&mut session, "SELECT 1"), "1");
}

#[test]
fn only_the_views_that_a_statement_reads_make_it_deep() {
    let _turn = alone();
    let host = Stingy { threads: usize::MAX, ..Stingy::default() };
    let mut session = Session::with_host(0.01, host.clone()).unwrap();
    for sql in [
        "CREATE VIEW inner_view AS SELECT 0 AS x",
        "CREATE VIEW outer_view AS SELECT x FROM \"Inner_View\"",
        &format!("CREATE OR REPLACE VIEW inner_view AS SELECT 0{} AS x", " + 1".repeat(3_000)),
        "ALTER VIEW outer_view RENAME TO renamed",
    ] {
        session.execute(sql).unwrap();
    }
    let mut new_stacks = |sql| {
        host.stacks.lock().unwrap().clear();
        (first_value(&mut session, sql), host.stacks.lock().unwrap().len())
    };
    assert!(matches!(new_stacks("TABLE renamed"), (sum, 1..) if sum == "3000"));
    assert_eq!(new_stacks(JOIN), ("15000".to_owned(), 0));
}

#[test]
fn files_come_from_the_host() {
    let _turn = alone();
    let mut hosted = Session::with_host(0.01, Stingy { threads: 1, ..Stingy::default() }).unwrap();
    hosted.execute("IMPORT TABLE t FROM 'dropped.txt'").unwrap();
    let on_disk = "IMPORT TABLE u FROM 'tests/data/saved_aligned.txt'";
    assert_eq!(error_name(hosted.execute(on_disk)), "GENERIC_USER_ERROR");

    let mut native = session();
    native.execute(on_disk).unwrap();
    assert_eq!(first_value(&mut native, "DESCRIBE u"), first_value(&mut hosted, "DESCRIBE t"));
}
