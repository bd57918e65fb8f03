//! The tables under a plan node, as a reader knows them.

use itertools::Itertools;

use crate::layout::briefly;
use crate::plan::Plan;

/// Without catalog and schema.
pub fn short_names(plan: &Plan) -> Vec<&str> {
    let names = plan.tables().map(|table| table.name.table.as_str()).collect_vec();
    if names.is_empty() { vec!["VALUES"] } else { names }
}

/// In a few words, however many there are.
pub fn brief_names(plan: &Plan) -> String {
    briefly(short_names(plan))
}
