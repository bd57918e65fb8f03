//! What a real server estimates for the scans of one of its tables.
//!
//! Only the server knows what its connector makes of a filter. So the planner notes each estimate
//! that it lacks, the client asks the server for those, and the query is planned again.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{Column, Expr, Symbol, TableStatistics};

pub struct ServerEstimates {
    /// One for each of the table's columns. Every [`ScanFilter`] is written in these.
    pub columns: Vec<Symbol>,
    questions: Mutex<Vec<(ScanFilter, Answer)>>,
}

/// The conditions on the rows of a scan.
#[derive(Clone)]
pub struct ScanFilter {
    /// Those that the connector applies, so that other rows are never read.
    pub pushed: Vec<Expr>,
    /// Those of the filter above the scan.
    pub tested: Vec<Expr>,
}

enum Answer {
    Awaited,
    /// Nothing, if the server has refused.
    Given(Option<TableStatistics>),
}

impl PartialEq for ScanFilter {
    fn eq(&self, other: &Self) -> bool {
        let are_alike =
            |a: &[Expr], b: &[Expr]| a.len() == b.len() && a.iter().all(|it| b.contains(it));
        are_alike(&self.pushed, &other.pushed) && are_alike(&self.tested, &other.tested)
    }
}

impl ServerEstimates {
    pub fn new(columns: &[Column]) -> Self {
        let columns = columns.iter().map(|it| Symbol::new(&it.name, it.ty.clone())).collect();
        Self { columns, questions: Mutex::default() }
    }

    /// The statistics of the rows that pass, if the server has given them. A new filter is noted.
    pub fn of(&self, filter: ScanFilter) -> Option<TableStatistics> {
        let mut questions = self.questions();
        match questions.iter().find(|(asked, _)| *asked == filter) {
            Some((_, Answer::Given(statistics))) => return statistics.clone(),
            Some((_, Answer::Awaited)) => {}
            None => questions.push((filter, Answer::Awaited)),
        }
        None
    }

    pub fn awaited(&self) -> Vec<ScanFilter> {
        let questions = self.questions();
        let awaited = questions.iter().filter(|(_, answer)| matches!(answer, Answer::Awaited));
        awaited.map(|(filter, _)| filter.clone()).collect()
    }

    pub fn answer(&self, filter: ScanFilter, statistics: Option<TableStatistics>) {
        let mut questions = self.questions();
        questions.retain(|(asked, _)| *asked != filter);
        questions.push((filter, Answer::Given(statistics)));
    }

    fn questions(&self) -> MutexGuard<'_, Vec<(ScanFilter, Answer)>> {
        self.questions.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
