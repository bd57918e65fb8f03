//! EXPLAIN's JSON format.

use itertools::Itertools;
use serde_json::{Value, json};

use super::fragments::{Fragment, PartEstimate, PrintedNode};
use super::heading::is_streaming;
use crate::plan::Operator;

/// An object keyed by fragment number.
pub fn fragments(fragments: &[Fragment]) -> String {
    let roots = fragments.iter().map(|it| (it.stage.number.to_string(), node(&it.root)));
    format!("{:#}", Value::from_iter(roots))
}

pub fn tree(root: &PrintedNode) -> String {
    format!("{:#}", node(root))
}

fn node(printed: &PrintedNode) -> Value {
    let heading = &printed.heading;
    let outputs = printed.top().outputs.iter();
    let outputs = outputs.map(|it| json!({ "type": it.ty().to_string(), "name": it.name() }));
    let mut object = json!({
        "id": printed.id.to_string(),
        "name": heading.name,
        "descriptor": Value::from_iter(heading.descriptor.iter().cloned()),
        "outputs": outputs.collect_vec(),
        "details": heading.details,
        "estimates": printed.estimates.iter().map(estimate).collect_vec(),
    });
    // Trino writes " (STREAMING)" here, which breaks programs that take the first word for the step.
    if let Operator::Aggregate(aggregate) = &printed.top().operator
        && is_streaming(aggregate)
    {
        object["descriptor"]["type"] = format!("{} (STREAMING)", aggregate.step).into();
    }
    // Inside the macro, each subtree would be copied once per level above it.
    object["children"] = printed.children.iter().map(node).collect();
    object
}

fn estimate(part: &PartEstimate) -> Value {
    json!({
        "outputRowCount": number(part.rows),
        "outputSizeInBytes": number(part.bytes),
        "cpuCost": number(part.cost.cpu),
        "memoryCost": number(part.cost.memory),
        "networkCost": number(part.cost.network),
    })
}

fn number(figure: f64) -> Value {
    match figure {
        _ if figure.is_nan() => "NaN".into(),
        f64::INFINITY => "Infinity".into(),
        _ => figure.into(),
    }
}
