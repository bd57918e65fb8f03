//! A fuzzer for what joinlab parses: statements, scripts, lessons, files of rows, and what Trino printed.
//!
//! Real inputs are damaged byte by byte, with no regard for their grammar. `JOINLAB_FUZZ_SECONDS`
//! runs each test for that long, and `JOINLAB_FUZZ_SEED` draws other inputs.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant, SystemTime};
use std::{env, fs, io};

use fastrand::Rng;
use itertools::Itertools;
use joinlab::frontend::{
    Control, Decoder, Lesson, PlannedJoin, Position, Splitter, Statement, Work, depth_of, lexemes,
    parse_statement, planned_joins,
};
use joinlab::{Host, Session};
use parquet::basic::Compression;

use crate::lab::{Lab, files_under, project_path};
use crate::load;

const QUICK_ROUNDS: u64 = 1_500;

#[rustfmt::skip]
const ODD_PIECES: &[&str] = &[
    "(", ")", "[", "]", "{", "}", "'", "\"", "`", ";", "\\G", "\\", ",", ".", "|", "\t", "\n", "\r",
    "\r\n", "--", "-- '\r", "/*", "*/", "-", "+", "<", ">>", "=>", "U&'", "X'", "$$", "\0", "\u{1b}[0m",
    "\u{feff}", "\u{a0}", "\u{200b}", "\u{2028}", "“", "я", "İ", "😀", "0", "0x", "1e999", "-1.0",
    "99999999999999999999", "NaN", "Infinity", "NULL", " CASE ", " END ", " NOT ", " ARRAY<",
    " ROW(", "(SELECT ", " VALUES ", " TABLE ", " WITH ", " JOIN ", " UNION ", " IN (", "decimal(",
];

fn setting(name: &str) -> Option<u64> {
    env::var(name).ok().map(|text| text.parse().expect("a whole number"))
}

fn damage(input: &mut Vec<u8>, donor: &[u8], rng: &mut Rng) {
    let mut stretch = |of: &[u8]| {
        let (start, longest) = (rng.usize(..=of.len()), 1 << rng.u8(..7));
        start..of.len().min(start + rng.usize(1..=longest))
    };
    let (here, there) = (stretch(input), stretch(donor));
    let before = here.start..here.start;
    let odd = ODD_PIECES[rng.usize(..ODD_PIECES.len())].as_bytes();
    let times = 1 << rng.u8(..10);
    let (place, new) = match rng.u8(..16) {
        0..3 => (here, Vec::new()),
        3 => (here.start..input.len(), Vec::new()),
        4 | 5 => (before, donor[there].to_vec()),
        6 => (here, donor[there].to_vec()),
        7..11 => (before, odd.to_vec()),
        11 => (here, odd.to_vec()),
        12 => (before, vec![rng.u8(..)]),
        13 => (before, odd.repeat(times)),
        _ => (before, input[here].repeat(times)),
    };
    input.splice(place, new);
}

/// Cuts out ever shorter stretches for as long as the input still fails.
fn shrink(mut input: Vec<u8>, mut fails: impl FnMut(&[u8]) -> bool) -> Vec<u8> {
    let mut length = input.len();
    while length > 0 {
        let mut start = 0;
        while start + length <= input.len() {
            let shorter = [&input[..start], &input[start + length..]].concat();
            if fails(&shorter) { input = shorter } else { start += length }
        }
        length /= 2;
    }
    input
}

/// `check` panics at a fault, and otherwise says whether the input was accepted.
fn fuzz(name: &str, samples: &[impl AsRef<[u8]>], mut check: impl FnMut(&[u8]) -> bool) {
    let mut rng = Rng::with_seed(setting("JOINLAB_FUZZ_SEED").unwrap_or(481));
    let (started, seconds) = (Instant::now(), setting("JOINLAB_FUZZ_SECONDS"));
    let (mut rounds, mut accepted, mut slowest) = (0, 0, (Duration::ZERO, Vec::new()));
    while seconds.map_or(rounds < QUICK_ROUNDS, |seconds| started.elapsed().as_secs() < seconds) {
        let [sample, donor] = [(); 2].map(|()| samples[rng.usize(..samples.len())].as_ref());
        let mut input = sample.to_vec();
        for _ in 0..rng.u8(1..=3) {
            damage(&mut input, donor, &mut rng);
        }
        let mut outcome = |input: &[u8]| catch_unwind(AssertUnwindSafe(|| check(input))).ok();
        let began = Instant::now();
        let Some(is_accepted) = outcome(&input) else {
            let least = shrink(input, |input| outcome(input).is_none());
            panic!("{name}: round {rounds} fails, and so does \"{}\"", least.escape_ascii());
        };
        (rounds, accepted) = (rounds + 1, accepted + u64::from(is_accepted));
        slowest = slowest.max((began.elapsed(), input));
    }
    let (time, input) = (slowest.0, slowest.1.escape_ascii());
    println!("{name}: {rounds} inputs, {accepted} accepted. The slowest took {time:?}: {input}");
    assert!(accepted > rounds / 50, "{name}: only {accepted} of {rounds} were accepted");
}

fn files(folder: &str, extension: &str) -> Vec<String> {
    let paths = files_under(&project_path(folder), extension);
    paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect()
}

/// The statements of the lessons and the golden scripts, which are of every kind,
/// and as many recorded queries again.
fn statements() -> Vec<String> {
    let scripts = [files("examples", "sql"), files("tests/golden", "sql")].concat();
    let steps = scripts.iter().flat_map(|script| Splitter::split(script)).map(|step| step.sql);
    let steps = steps.collect_vec();
    let recorded = files("tests/conformance", "jsonl");
    let queries = recorded.iter().flat_map(|file| file.lines()).filter_map(|line| {
        Some(serde_json::from_str::<serde_json::Value>(line).ok()?["sql"].as_str()?.to_owned())
    });
    queries.zip(steps.iter().cycle()).flat_map(|(query, step)| [query, step.clone()]).collect()
}

/// The statement's query, as the user wrote it and as the parser understood it.
fn query_of(sql: &str) -> Result<Option<(String, String)>, joinlab::Error> {
    Control::native().run(depth_of(sql), || match parse_statement(sql)? {
        Statement::Query(query)
        | Statement::Explain { query, .. }
        | Statement::Compare { query, .. }
        | Statement::Insert { query, .. } => {
            Ok(Some((query.text.clone(), query.tree()?.to_string())))
        }
        _ => Ok(None),
    })
}

#[test]
fn a_statement_is_read_or_refused_at_a_place_in_it() {
    fuzz("statements", &statements(), |input| {
        let sql = String::from_utf8_lossy(input);
        match query_of(&sql) {
            Ok(None) => true,
            Ok(Some((text, tree))) => {
                // A view keeps this text, and a script hands over what the splitter leaves.
                assert_eq!(query_of(&text).unwrap().unwrap().1, tree);
                let steps = Splitter::split(&sql).filter(|step| !step.sql.is_empty());
                let step = steps.exactly_one().ok().expect("it is one statement");
                let split = query_of(&step.sql).unwrap().unwrap().1;
                assert_eq!(split.replace('\r', ""), tree.replace('\r', ""));
                true
            }
            Err(error) => {
                assert_ne!(error.name(), "GENERIC_INTERNAL_ERROR");
                if let Some(Position { line, column }) = error.position() {
                    let line = sql.split('\n').nth(line as usize - 1).unwrap();
                    assert!((1..=line.chars().count() + 1).contains(&(column as usize)));
                }
                false
            }
        }
    });
}

#[test]
fn a_carriage_return_ends_a_comment() {
    assert_eq!(Lab::new().row("SELECT 1 -- it's one\r+ 2 -- and two\r\n, '--\r'"), "3, --\r");
}

#[test]
fn a_script_splits_alike_however_its_bytes_arrive() {
    let lessons = files("examples", "sql");
    let passages = lessons.iter().flat_map(|lesson| lesson.split_inclusive("\n\n")).collect_vec();
    fuzz("scripts", &passages.chunks(3).map(<[_]>::concat).collect_vec(), |input| {
        let in_portions = |size: usize| {
            let (mut decoder, mut splitter) = (Decoder::default(), Splitter::default());
            for portion in input.chunks(size).chain([&[][..]]) {
                splitter.push(&decoder.decode(portion).ok()?);
            }
            splitter.finish();
            Some(splitter.collect_vec())
        };
        let text = str::from_utf8(input).ok().filter(|text| !text.contains('\0'));
        let whole = text.map(|text| Splitter::split(text).collect_vec());
        assert_eq!(in_portions(1 + input.len() / 100), whole);
        assert_eq!(in_portions(1 + input.len() / 3), whole);
        text.inspect(|text| assert_eq!(lexemes(text).map(|(_, piece)| piece).join(""), *text));
        whole.is_some()
    });
}

/// Has one file, under every name.
struct OneFile(Vec<u8>);

impl Host for OneFile {
    fn now(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH
    }

    fn elapsed(&self) -> Duration {
        Duration::ZERO
    }

    fn read_file(&self, _path: &str) -> io::Result<Vec<u8>> {
        Ok(self.0.clone())
    }

    fn threads(&self) -> usize {
        1
    }

    fn spawn(&self, stack_bytes: usize, work: Box<dyn FnOnce() + Send>) -> io::Result<()> {
        std::thread::Builder::new().stack_size(stack_bytes).spawn(work).map(drop)
    }
}

/// Runs a statement that reads a file, each time in a new session. One that fails must leave no table.
fn fuzz_file(name: &str, samples: &[impl AsRef<[u8]>], sql: &str, check: impl Fn(&mut Lab, &[u8])) {
    fuzz(name, samples, |input| {
        let mut lab = Lab { session: Session::with_host(0.01, OneFile(input.to_vec())).unwrap() };
        let Err(error) = lab.session.execute(sql) else {
            check(&mut lab, input);
            return true;
        };
        assert_ne!(error.name(), "GENERIC_INTERNAL_ERROR", "{error}");
        assert_eq!(lab.error_name("DESCRIBE t"), "TABLE_NOT_FOUND");
        assert_eq!(lab.row_count("SHOW CATALOGS LIKE 'lake'"), 0);
        false
    });
}

#[test]
fn saved_statistics_make_a_table_that_can_be_planned_or_none() {
    let aligned = include_str!("../data/saved_aligned.txt").to_owned();
    let csv =
        [include_str!("../data/saved_columns.csv"), include_str!("../data/saved_statistics.csv")];
    let csv = csv.concat();
    let samples = [csv.replace('"', ""), csv.replace("\",\"", "\t").replace('"', ""), csv, aligned];
    fuzz_file("saved statistics", &samples, "IMPORT TABLE t FROM 'saved'", |lab, input| {
        let columns = lab.cells("DESCRIBE t");
        assert_eq!(lab.cells("SHOW STATS FOR t").len(), columns.len() + 1);
        let key = columns[input.len() % columns.len()][0].replace('"', "\"\"");
        lab.run(&format!("EXPLAIN SELECT 1 FROM t a JOIN t b USING (\"{key}\")"));
    });
}

#[test]
fn exported_tables_can_be_listed_or_are_not_made() {
    let samples = [include_str!("../data/exported_version_1.txt")];
    fuzz_file("exported tables", &samples, "IMPORT TABLES FROM 'saved'", |lab, _| {
        lab.run("SHOW CATALOGS");
        let planned = lab.session.execute("EXPLAIN SELECT * FROM lake.shop.spring");
        assert!(planned.err().is_none_or(|error| error.name() != "GENERIC_INTERNAL_ERROR"));
    });
}

#[test]
fn a_file_of_rows_makes_a_table_that_can_be_read_or_none() {
    let csv = [",", ";", "\t"].map(|separator| load::CLEAN.replace(',', separator));
    let parquet = [Compression::UNCOMPRESSED, Compression::SNAPPY].map(|it| load::parquet(1, it));
    let read = |lab: &mut Lab, _: &[u8]| drop(lab.run("SELECT * FROM t").to_string());
    fuzz_file("CSV", &csv, "LOAD TABLE t FROM 'rows'", read);
    fuzz_file("Parquet", &parquet, "LOAD TABLE t FROM 'rows'", read);
}

#[test]
fn what_trino_printed_is_diagnosed_or_refused() {
    let samples =
        [files("tests/data/printed", "txt"), files("tests/data/printed", "json")].concat();
    fuzz_file("diagnosed files", &samples, "DIAGNOSE 'saved'", |lab, _| {
        let json = lab.row("DIAGNOSE (FORMAT JSON) 'saved'");
        assert!(json.parse::<serde_json::Value>().is_ok(), "{json}");
    });
}

#[test]
fn a_lesson_and_its_handout_are_read_or_refused() {
    let work = "-- joinlab work, version 1\n\n-- task-answer light\nRESET SESSION a;\nSELECT 1;\n";
    let samples = [files("examples", "sql"), vec![work.to_owned()]].concat();
    fuzz("lessons", &samples, |input| {
        let text = String::from_utf8_lossy(input);
        let is_work = Work::parse(&text).is_ok();
        let Ok(lesson) = Lesson::parse(&text) else { return is_work };
        let handout = Lesson::parse(&Lesson::handout(&text)).unwrap();
        assert_eq!(handout.tasks().count(), lesson.tasks().count());
        true
    });
}

/// On a thread like those that statements run on.
fn joins_in(json: &str) -> Result<Vec<PlannedJoin>, joinlab::Error> {
    Control::native().run(0, || planned_joins(json))
}

#[test]
fn a_plan_in_json_is_read_up_to_a_depth_and_refused_past_it() {
    let nested = |nodes: usize| {
        format!(r#"{{"0":{}{}}}"#, r#"{"name":"a","children":["#.repeat(nodes), "]}".repeat(nodes))
    };
    let chained = |fragments: usize| {
        let reads =
            |from| format!(r#"{{"name":"a","descriptor":{{"sourceFragmentIds":"{from}"}}}}"#);
        format!("{{{}}}", (0..fragments).map(|at| format!(r#""{at}":{}"#, reads(at + 1))).join(","))
    };
    for (deepest, deeper) in [(nested(499), nested(500)), (chained(4000), chained(100_000))] {
        assert_eq!(joins_in(&deepest).unwrap(), []);
        assert!(joins_in(&deeper).unwrap_err().message().ends_with(" deep"));
    }
}

#[test]
fn a_plan_in_json_gives_its_joins_or_an_error() {
    let plan = Lab::tiny().row(
        "EXPLAIN (FORMAT JSON) SELECT a.name FROM nation a JOIN nation b USING (regionkey) \
         WHERE b.nationkey NOT IN (SELECT regionkey FROM region)",
    );
    let compact = serde_json::from_str::<serde_json::Value>(&plan).unwrap().to_string();
    fuzz("plans", &[compact], |input| {
        let joins = joins_in(&String::from_utf8_lossy(input));
        joins.is_ok_and(|joins| joins.iter().all(|join| format!("{join:#}").contains(" x ")))
    });
}
