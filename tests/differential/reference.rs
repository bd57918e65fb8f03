//! Another engine to ask, through a shell that reads SQL and prints rows with commas.

use std::env;
use std::io::{BufRead, BufReader, Lines, PipeReader, Write};
use std::process::{Child, Command, Stdio};

use itertools::Itertools;

use crate::cluster::{Cluster, Rows};
use crate::query::TABLES;

const END: &str = "end-of-answer";

pub struct Reference {
    pub name: &'static str,
    shell: Child,
    output: Lines<BufReader<PipeReader>>,
    /// Each table as a WITH query, so that nothing is written to a server.
    tables: Vec<(&'static str, String)>,
}

impl Reference {
    /// DuckDB if `JOINLAB_DUCKDB` names its shell, and Trino if `JOINLAB_TRINO` names a server.
    pub fn named(cluster: &mut Cluster) -> Vec<Self> {
        let duckdb = env::var_os("JOINLAB_DUCKDB").map(|program| {
            let mut command = Command::new(program);
            command.args(["-csv", "-noheader", "-nullvalue", "", "-cmd", "SET threads = 1"]);
            Self::start("DuckDB", command, cluster)
        });
        let trino = env::var_os("JOINLAB_TRINO").map(|server| {
            let mut command = Command::new(env!("CARGO_BIN_EXE_joinlab"));
            command
                .args(["--ignore-errors", "--output-format", "CSV_UNQUOTED", "--server"])
                .arg(server);
            Self::start("Trino", command, cluster)
        });
        duckdb.into_iter().chain(trino).collect()
    }

    fn start(name: &'static str, mut command: Command, cluster: &mut Cluster) -> Self {
        let (reader, writer) = std::io::pipe().unwrap();
        command.stdin(Stdio::piped()).stdout(writer.try_clone().unwrap()).stderr(writer);
        let shell = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let tables = TABLES.map(|table| {
            let rows = cluster.answer(&format!("TABLE {table}")).unwrap();
            let values = |row: &String| {
                format!(
                    "({})",
                    row.split(',').map(|it| if it.is_empty() { "NULL" } else { it }).join(", ")
                )
            };
            let values = match rows.iter().map(values).join(", ") {
                none if none.is_empty() => "(VALUES (0, 0, 0)) v (a, b, c) WHERE false".to_owned(),
                some => format!("(VALUES {some}) v (a, b, c)"),
            };
            let columns = "CAST(a AS bigint) AS a, CAST(b AS bigint) AS b, CAST(c AS integer) AS c";
            (table, format!("{table} AS (SELECT {columns} FROM {values})"))
        });
        Self { name, shell, output: BufReader::new(reader).lines(), tables: tables.into() }
    }

    /// None if the engine refuses the query.
    pub fn answer(&mut self, sql: &str) -> Option<Rows> {
        let read = self.tables.iter().filter(|(name, _)| *name == TABLES[0] || sql.contains(name));
        let with = read.map(|(_, definition)| definition).join(", ");
        let script = format!("WITH {with} SELECT * FROM ({sql}) answer;\nSELECT '{END}';\n");
        self.shell.stdin.as_ref().expect("it is piped").write_all(script.as_bytes()).unwrap();
        let mut rows = Vec::new();
        loop {
            let line = self.output.next().and_then(Result::ok);
            let line = line.unwrap_or_else(|| panic!("{} ended on\n{sql}\n{rows:?}", self.name));
            if line == END {
                break;
            }
            // A server that is gone fails the closing statement too, and would be awaited for ever.
            assert!(
                !line.contains(END) && !line.contains("REMOTE_HOST_GONE"),
                "{}: {line}",
                self.name
            );
            rows.push(line);
        }
        rows.sort();
        // Rows hold only numbers, so a line with a letter is an error's.
        rows.iter().all(|row| !row.contains(char::is_alphabetic)).then_some(rows)
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        self.shell.kill().and_then(|()| self.shell.wait()).expect("the shell is our child");
    }
}
