//! What a join gives, and whether its probe's scans can drop rows early.

use itertools::Itertools;

use super::JoinExplanation;
use crate::cluster::{FilterUse, use_at};
use crate::forecast::published_by;
use crate::plan::Operator;
use crate::say;
use crate::speech::word;
use crate::units::count_rows;

impl JoinExplanation<'_> {
    pub(super) fn output(&self) -> String {
        count_rows(self.assessment.profile.join_output(self.position))
    }

    pub(super) fn dynamic_filter(&self) -> String {
        let published = published_by(self.join.node);
        let users = self.join.probe.nodes().filter_map(|node| {
            let Operator::Filter { dynamic_filters, .. } = &node.operator else { return None };
            let Operator::Scan(scan) = &node.input().operator else { return None };
            let own =
                dynamic_filters.iter().filter(|it| published.iter().any(|(id, _)| *id == it.id.0));
            let columns = own.map(|filter| self.sql.expr(&filter.probe)).collect_vec();
            (!columns.is_empty())
                .then(|| (columns, use_at(&scan.table, self.explainer.properties).0))
        });
        let (columns, uses): (Vec<_>, Vec<_>) = users.unzip();
        if columns.is_empty() {
            return say!("No dynamic filter: {}.", self.why_no_filter());
        }
        let effect = if uses.contains(&FilterUse::Applied) {
            word("drops the rows that cannot match as they are read")
        } else if uses.contains(&FilterUse::Late) {
            word("may come too late for the scan, so no figure counts on it")
        } else {
            word("is not tested against rows, as enable_dynamic_row_filtering is off")
        };
        say!(
            "A dynamic filter on {} {effect}.",
            columns.concat().iter().unique().join(", "),
            effect
        )
    }

    fn why_no_filter(&self) -> String {
        let probe = &self.probe.short;
        match &self.join.node.operator {
            _ if !self.explainer.properties.enable_dynamic_filtering => {
                say!("enable_dynamic_filtering is off")
            }
            Operator::Join(join) if join.kind.keeps_probe() => {
                say!("the join keeps every row of its probe, so {probe} is read whole", probe)
            }
            Operator::Join(join) if join.criteria.is_empty() => {
                say!("no condition compares a column of {probe} with the build alone", probe)
            }
            Operator::Join(_) => say!("the key does not come straight from a scan"),
            _ => say!("rows without a match may be wanted too, so {probe} is read whole", probe),
        }
    }
}
