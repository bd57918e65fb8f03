//! Whole scripts against Trino's recorded replies. With `JOINLAB_TRINO` they run on that server
//! instead, and with `REMAKE` too its replies become the recording.

use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::loopback::{HERE, Loopback, Reply, Request};
use super::real_trino;
use crate::lab::{Lab, Ran, joinlab};

const JOIN: &str =
    "SELECT count(*), max(c.name) FROM orders o JOIN customer c ON o.custkey = c.custkey";

/// The fields that the client reads. The rest would make a recording fifty times as large.
const KEPT: &str = "id nextUri columns data stats state elapsedTimeMillis peakMemoryBytes error \
    errorName message errorLocation lineNumber columnNumber updateType updateCount queryStats \
    operatorSummaries operatorType inputPositions outputDataSize stages outputStage subStages tasks \
    taskStatus finalQueryInfo nodeId peakUserMemoryReservation pipelines";

#[derive(Serialize, Deserialize)]
struct Exchange {
    request: [String; 3],
    headers: Vec<String>,
    reply: Json,
}

/// What a request must repeat to get the recorded reply.
fn essence(request: &Request) -> [String; 3] {
    let transaction = request.header("x-trino-transaction-id").replace("NONE", "");
    let session = request.header("x-trino-session").to_owned() + &transaction;
    [request.line.clone(), session, request.body.clone()]
}

const RELEASE: u32 = 481;
/// An older release, whose query record and plans the client must still read.
const OLD_RELEASE: u32 = 434;

pub fn run(name: &str, format: &str, script: &str) -> Ran {
    run_on(RELEASE, "lab", name, format, script)
}

/// As the user whom the local Trino's access rules restrict.
pub fn run_as_guest(name: &str, script: &str) -> Ran {
    run_on(RELEASE, "guest", name, "ALIGNED", script)
}

pub fn run_on_both(name: &str, format: &str, script: &str) -> [Ran; 2] {
    [RELEASE, OLD_RELEASE].map(|release| run_on(release, "lab", name, format, script))
}

fn run_on(release: u32, user: &str, name: &str, format: &str, script: &str) -> Ran {
    let path = format!("{}/tests/data/replies/{release}/{name}.jsonl", env!("CARGO_MANIFEST_DIR"));
    let on = |url: &str| {
        let url = format!("{url}/tpch/tiny");
        joinlab(&["--server", &url, "--user", user, "--output-format", format], script)
    };
    match if release == RELEASE { real_trino() } else { std::env::var("JOINLAB_OLD_TRINO").ok() } {
        Some(url) if std::env::var_os("REMAKE").is_none() => on(&url),
        Some(url) => {
            let recording = Arc::new(Mutex::new(String::new()));
            let lines = Arc::clone(&recording);
            let proxy = Loopback::start(None, move |request| {
                let exchange = ask(&url, request);
                *lines.lock().unwrap() += &(serde_json::to_string(&exchange).unwrap() + "\n");
                Reply::Http(200, exchange.headers, exchange.reply.to_string())
            });
            let ran = on(&proxy.url);
            std::fs::write(path, &*recording.lock().unwrap()).unwrap();
            ran
        }
        None => {
            let recording = std::fs::read_to_string(path).unwrap();
            let mut exchanges: Vec<Exchange> =
                recording.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
            // Statements that are sent together may arrive in any order.
            let server = Loopback::start(None, move |request| {
                match exchanges.iter().position(|it| it.request == essence(request)) {
                    Some(at) => {
                        let Exchange { headers, reply, .. } = exchanges.remove(at);
                        Reply::Http(200, headers, reply.to_string())
                    }
                    None => Reply::Http(
                        400,
                        Vec::new(),
                        format!("not recorded: {:?}", essence(request)),
                    ),
                }
            });
            on(&server.url)
        }
    }
}

/// Passes a request on to Trino, and skips the pages that only say to wait.
fn ask(url: &str, request: &Request) -> Exchange {
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
    let (method, path) = request.line.split_once(' ').unwrap();
    let mut next = (method, format!("{url}{path}"), request.body.as_str());
    loop {
        let mut builder = ureq::http::Request::builder().method(next.0).uri(next.1);
        for (name, value) in request.headers.iter().filter(|(name, _)| name.starts_with("x-trino-"))
        {
            builder = builder.header(name, value);
        }
        let mut response = agent.run(builder.body(next.2).unwrap()).unwrap();
        let mut reply: Json =
            serde_json::from_slice(&response.body_mut().read_to_vec().unwrap()).unwrap();
        let headers =
            response.headers().iter().filter(|(name, _)| name.as_str().starts_with("x-trino-"));
        let headers: Vec<_> =
            headers.map(|(name, value)| format!("{name}: {}", value.to_str().unwrap())).collect();
        if let Some(uri) = reply["nextUri"].as_str().map(str::to_owned) {
            if reply["data"].is_null() && headers.is_empty() {
                next = ("GET", uri, "");
                continue;
            }
            reply["nextUri"] = uri.replace(url, HERE).into();
        }
        trim(&mut reply);
        return Exchange { request: essence(request), headers, reply };
    }
}

fn trim(json: &mut Json) {
    match json {
        Json::Array(items) => items.iter_mut().for_each(trim),
        Json::Object(fields) => fields.retain(|name, value| {
            if name != "columns" && name != "data" {
                trim(value);
            }
            KEPT.split(' ').any(|kept| kept == name)
        }),
        _ => {}
    }
}

#[test]
fn values_print_as_they_do_in_the_simulation() {
    let script =
        "SELECT nationkey, name, 1.50 AS d, 15e6 AS f, REAL '1.1' AS r, nan() AS n, true AS b,
                         DATE '2024-02-29' AS day, TIMESTAMP '2024-02-29 10:00:00.500' AS t,
                         INTERVAL '36' HOUR AS i, ARRAY[1e0, NULL] AS a, NULL AS z, 'я' AS s
                  FROM nation ORDER BY 1 LIMIT 2;
                  SELECT name FROM region WHERE false";
    let simulated = joinlab(&["--catalog", "tpch", "--schema", "tiny"], script);
    assert!(simulated.stdout.contains("ARGENTINA"), "{simulated:?}");
    for ran in run_on_both("values", "ALIGNED", script) {
        assert_eq!(ran.stdout, simulated.stdout);
    }
}

#[test]
fn types_that_we_lack_print_as_in_the_trino_cli() {
    let script = "SELECT map(ARRAY['k'], ARRAY[15e6]), CAST(ROW(1, 'x') AS row(a integer, b varchar)), x'00ff'";
    assert_eq!(run("foreign_types", "TSV", script).stdout, "{k=1.5E7}\t{a=1, b=x}\t00 ff\n");
}

#[test]
fn statements_keep_their_status_lines_and_errors() {
    let script = "USE tpch.sf1; SET SESSION join_distribution_type = 'BROADCAST';
                  SELECT current_schema; ANALYZE region;
                  EXPLAIN WHY SELECT nope FROM region";
    for ran in run_on_both("statements", "CSV", script) {
        assert_eq!((ran.status, ran.stdout.as_str()), (1, "\"sf1\"\n"));
        let messages = "USE\nSET SESSION\nANALYZE: 5 rows\nQuery failed (COLUMN_NOT_FOUND): line 1:20: Column 'nope'";
        assert!(ran.stderr.starts_with(messages), "{ran:?}");
    }
}

#[test]
fn compare_takes_its_figures_from_the_server_and_leaves_the_session() {
    let script = format!(
        "SET SESSION enable_dynamic_filtering = false;
         COMPARE (query_max_memory_per_node IN ('100MB', '1kB')) {JOIN};
         SHOW SESSION LIKE 'join_distribution_type'"
    );
    for ran in run_on_both("compare", "JSON", &script) {
        let rows: Vec<Json> =
            ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert_eq!(rows.len(), 7, "{ran:?}");
        let (broadcast, partitioned) = (&rows[1], &rows[2]);
        assert_eq!(broadcast["joins"], "orders x customer: REPLICATED");
        assert_eq!(partitioned["joins"], "orders x customer: PARTITIONED");
        for (row, bytes) in
            [(broadcast, 4.0 * 1500.0 * 32.0), (partitioned, 15_000.0 * 9.0 + 1500.0 * 32.0)]
        {
            assert_eq!((&row["status"], &row["rows"]), (&"OK".into(), &1.into()));
            assert!((row["network_bytes"].as_f64().unwrap() / bytes - 1.0).abs() < 0.01, "{row}");
            assert!(
                row["peak_worker_bytes"].as_u64() > Some(12_000)
                    && row["skew"].as_f64() >= Some(1.0)
            );
        }
        assert_eq!(rows[4]["query_max_memory_per_node"], "1kB");
        assert_eq!(
            (&rows[4]["status"], &rows[4]["rows"]),
            (&"EXCEEDED_LOCAL_MEMORY_LIMIT".into(), &Json::Null)
        );
        assert_eq!(rows[6]["Value"], "AUTOMATIC");
    }
}

#[test]
fn a_plan_in_text_is_passed_on_with_its_warning() {
    let ran = run("text_plans", "ALIGNED", &format!("EXPLAIN (TYPE LOGICAL) {JOIN}"));
    assert!(ran.stdout.contains("InnerJoin[criteria = (custkey = custkey_1)"), "{ran:?}");
    assert!(ran.stdout.contains("WARNING: EXPLAIN TYPE LOGICAL is no longer"), "{ran:?}");
}

#[test]
fn a_memory_table_is_known_by_its_name_in_a_plan() {
    let script = "CREATE TABLE memory.default.few AS SELECT * FROM region;
        COMPARE SELECT count(*) FROM nation JOIN memory.default.few USING (regionkey);
        DROP TABLE memory.default.few";
    let ran = run("memory", "TSV", script);
    assert!(ran.stdout.contains("BROADCAST\tnation x few: REPLICATED\tOK"), "{ran:?}");
}

#[test]
fn every_property_that_trino_lists_can_be_set_to_its_default_here() {
    let listed = run("session", "JSON", "SHOW SESSION").stdout;
    let mut lab = Lab::new();
    let mut names = Vec::new();
    for row in listed.lines().map(|line| serde_json::from_str::<Json>(line).unwrap()) {
        let [name, default, ty] = ["Name", "Default", "Type"].map(|it| row[it].as_str().unwrap());
        lab.run(&match default {
            "" => format!("RESET SESSION {name}"),
            _ => format!("SET SESSION {name} = CAST('{default}' AS {ty})"),
        });
        names.push(name.to_owned());
    }
    let is_inert = |row: &Vec<String>| row[4] == "No effect in joinlab";
    for row in lab.cells("SHOW SESSION").into_iter().filter(is_inert) {
        assert!(names.contains(&row[0]), "Trino does not list {}", row[0]);
    }
    assert!(names.len() > 100, "{listed}");
}
