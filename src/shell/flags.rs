//! The command line's flags, which are the Trino CLI's where it has one.

use std::path::PathBuf;

use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint, value_parser};
use joinlab::frontend::{Language, MAX_WORKERS, parse_bytes};

use super::format::OutputFormat;
use crate::remote::{ServerOptions, assignment};

/// A SQL shell that plans joins as Trino does and runs them on a simulated cluster.
///
/// With no script it opens a prompt; type `help` there.
#[derive(Parser)]
#[command(name = "joinlab", version)]
pub struct Flags {
    #[command(subcommand)]
    pub command: Option<Command>,

    /// The same as --server
    #[arg(value_name = "URL", value_parser = url, conflicts_with_all = ["server", "scale", "workers", "report"])]
    url: Option<String>,

    /// Run these statements and exit
    #[arg(long, value_name = "SQL", conflicts_with = "file", allow_hyphen_values = true)]
    pub execute: Option<String>,

    /// Run the statements in this file and exit; may be repeated
    #[arg(short, long, value_hint = ValueHint::FilePath)]
    pub file: Vec<PathBuf>,

    /// Go on after a statement fails; the exit status is still 1
    #[arg(long)]
    pub ignore_errors: bool,

    /// Print each statement of a script before its result
    #[arg(long)]
    pub echo: bool,

    /// On leaving, write a page that pictures the last query
    #[arg(long, global = true, value_name = "FILE.html", value_hint = ValueHint::FilePath)]
    pub report: Option<PathBuf>,

    #[command(flatten, next_help_heading = "Session")]
    pub session: SessionFlags,

    #[command(flatten, next_help_heading = "Output and prompt")]
    pub terminal: TerminalFlags,

    /// Run on this Trino server
    #[arg(long, global = true, value_name = "URL", help_heading = "A real Trino")]
    #[arg(conflicts_with_all = ["scale", "workers", "report"])]
    server: Option<String>,

    /// Take defaults, the server among them, from TRINO_CONFIG or ~/.trino_config
    #[arg(long, global = true, help_heading = "A real Trino")]
    pub use_trino_config: bool,

    #[command(flatten, next_help_heading = "A real Trino")]
    pub connection: ServerOptions,
}

impl Flags {
    pub fn server_url(&self) -> Option<&str> {
        self.server.as_deref().or(self.url.as_deref())
    }

    pub fn runs_statements(&self) -> bool {
        matches!(self.command, None | Some(Command::Lesson { name: Some(_), handout: false }))
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// List the lessons, or replay one
    Lesson {
        /// A lesson's name, or the path of your own script
        name: Option<String>,
        /// Print its script without the solutions to its tasks
        #[arg(long, requires = "name")]
        handout: bool,
    },
    /// Mark students' answers to a lesson's tasks
    Check {
        /// A lesson's name, or the path of your own script
        lesson: String,
        /// The students' scripts
        #[arg(required = true, value_hint = ValueHint::FilePath)]
        files: Vec<PathBuf>,
        /// The longest that one answer may run
        #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = value_parser!(u64).range(1..=86_400))]
        time_limit: u64,
    },
    /// Find what is wrong in a plan, a query's record or a memory error that Trino printed
    Diagnose {
        /// Where it was saved or, with --server, a query's id [default: standard input]
        #[arg(value_hint = ValueHint::FilePath)]
        file: Option<String>,
    },
    /// Print a script that makes your shell complete these flags
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct SessionFlags {
    /// The catalog to start in [default: memory]
    #[arg(long, global = true)]
    pub catalog: Option<String>,

    /// The schema to start in [default: default, or tiny in tpch]
    #[arg(long, global = true)]
    pub schema: Option<String>,

    /// Set a session property; may be repeated
    #[arg(long = "session", global = true, value_name = "NAME=VALUE", value_parser = property)]
    pub properties: Vec<(String, String)>,

    /// The TPC-H scale of the tables in memory.default [default: 1]
    #[arg(long, global = true)]
    pub scale: Option<f64>,

    #[arg(
        long,
        global = true,
        value_name = "N",
        value_parser = value_parser!(u16).range(1..=MAX_WORKERS as i64),
        help = format!("The number of simulated workers, from 1 to {MAX_WORKERS} [default: 4]")
    )]
    pub workers: Option<u16>,

    /// The real memory that joinlab may use, such as 2GB [default: 70% of this computer's]
    #[arg(long, global = true, value_name = "SIZE", value_parser = parse_bytes)]
    pub max_memory: Option<u64>,
}

#[derive(Args)]
pub struct TerminalFlags {
    /// The language of explanations and lessons: en or ru [default: the locale's]
    #[arg(long, global = true, value_name = "LANG", value_parser = language)]
    pub lang: Option<Language>,

    /// How results are printed
    #[arg(
        long,
        global = true,
        value_name = "FORMAT",
        ignore_case = true,
        default_value = "ALIGNED"
    )]
    pub output_format: OutputFormat,

    /// How results are printed at the prompt [default: as --output-format]
    #[arg(long, value_name = "FORMAT", ignore_case = true, hide_possible_values = true)]
    pub output_format_interactive: Option<OutputFormat>,

    /// Show progress and a summary of each query [default at the prompt]
    #[arg(long, global = true, overrides_with = "no_progress")]
    pub progress: bool,

    /// Show neither [default in scripts]
    #[arg(long, global = true)]
    pub no_progress: bool,

    /// The program that shows long results at the prompt; empty for none
    #[arg(long, global = true, env = "TRINO_PAGER", default_value = "less -FXRSn")]
    pub pager: String,

    /// Where the prompt keeps its history; empty for nowhere [default: ~/.joinlab_history]
    #[arg(long, global = true, value_name = "FILE", env = "JOINLAB_HISTORY_FILE")]
    #[arg(value_parser = OsStringValueParser::new().map(PathBuf::from))]
    pub history_file: Option<PathBuf>,

    /// The prompt's key bindings
    #[arg(long, global = true, value_name = "MODE", ignore_case = true, default_value = "EMACS")]
    pub editing_mode: EditingMode,
}

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "UPPERCASE")]
pub enum EditingMode {
    Emacs,
    Vi,
}

fn language(text: &str) -> Result<Language, &'static str> {
    text.parse().map_err(|_| "expected en or ru")
}

fn property(text: &str) -> Result<(String, String), &'static str> {
    assignment(text).map(|(name, value)| (name.to_lowercase(), value))
}

/// A script's name or a misspelt command must not be taken for a host to connect to.
fn url(text: &str) -> Result<String, &'static str> {
    let has_port =
        text.rsplit_once(':').is_some_and(|(_, rest)| rest.starts_with(char::is_numeric));
    if has_port || text.contains("://") {
        return Ok(text.to_owned());
    }
    Err(
        "expected `lesson`, `check`, `diagnose`, `completions` or a server's URL. To run a script, give -f FILE",
    )
}
