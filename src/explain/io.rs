//! EXPLAIN (TYPE IO): the tables that a statement reads, the values that it wants of them, and the
//! table that it writes.

use std::ops::Bound;

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::Explainer;
use crate::cost::Estimator;
use crate::functions::to_varchar;
use crate::optimizer::Domains;
use crate::plan::{Domain, Expr, Operator, Plan, Scan, TableName, Type, Value, assigned};

impl Explainer<'_> {
    pub fn inputs_and_output(self, written: Option<&TableName>) -> String {
        let estimator = Estimator::new(self.properties);
        let estimate = |plan: &Plan| {
            let (own, cost) = (estimator.estimate(plan), estimator.total_cost(plan));
            let figure = |it: f64| if it.is_finite() { json!(it) } else { json!("NaN") };
            json!({
                "outputRowCount": figure(own.rows),
                "outputSizeInBytes": figure(own.bytes(&plan.outputs)),
                "cpuCost": figure(cost.cpu),
                "maxMemory": figure(cost.memory),
                "networkCost": figure(cost.network),
            })
        };
        let scans = self.plan.nodes().flat_map(|parent| {
            parent.inputs.iter().filter_map(move |node| match &node.operator {
                Operator::Scan(scan) => Some((node, scan, parent.predicate())),
                _ => None,
            })
        });
        let inputs = scans.map(|(node, scan, filter)| {
            json!({
                "table": table(&scan.table.name),
                "constraint": { "none": false, "columnConstraints": constraints(scan, filter) },
                "estimate": estimate(node),
            })
        });
        let mut all = json!({ "inputTableColumnInfos": inputs.unique().collect_vec() });
        if let Some(name) = written {
            all["outputTable"] = table(name);
        }
        all["estimate"] = estimate(self.plan);
        format!("{all:#}")
    }
}

fn table(name: &TableName) -> Json {
    json!({ "catalog": name.catalog, "schemaTable": { "schema": name.schema, "table": name.table } })
}

/// What the connector knows of the rows that it gives, narrowed by the filter above the scan.
fn constraints(scan: &Scan, filter: Option<&Expr>) -> Vec<Json> {
    let mut domains = scan.table.known_values(&scan.absorbed);
    for (symbol, allowed) in Domains::of(filter.unwrap_or(&Expr::TRUE)).columns {
        let Some(&column) = assigned(&scan.columns, &symbol) else { continue };
        match domains.iter_mut().find(|(known, _)| *known == column) {
            Some((_, known)) => *known = known.intersection(&allowed),
            None => domains.push((column, allowed)),
        }
    }
    let described = domains.iter().map(|(position, values)| {
        let column = &scan.table.columns[*position];
        json!({ "columnName": column.name, "type": column.ty.to_string(), "domain": domain(values, &column.ty) })
    });
    described.collect()
}

fn domain(values: &Domain, ty: &Type) -> Json {
    let marker = |bound: Bound<&Value>, open| match bound {
        Bound::Included(value) => json!({ "value": to_varchar(value, ty), "bound": "EXACTLY" }),
        Bound::Excluded(value) => json!({ "value": to_varchar(value, ty), "bound": open }),
        Bound::Unbounded => json!({ "bound": open }),
    };
    let ranges = values
        .ranges()
        .map(|(low, high)| json!({ "low": marker(low, "ABOVE"), "high": marker(high, "BELOW") }));
    json!({ "nullsAllowed": values.has_null(), "ranges": ranges.collect_vec() })
}
