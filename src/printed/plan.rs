//! The joins of a plan in `EXPLAIN (FORMAT JSON)`, be it a server's or ours.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value as Json;

use super::json::read_json;
use super::outline::{PrintedFragment, PrintedStep};
use crate::error::{ErrorKind, Result};
use crate::profile::Size;

/// Walking a plan takes stack for every node from its root down, across all its fragments.
const TALLEST: usize = 4000;

/// A join, as far as two plans are compared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlannedJoin {
    /// `InnerJoin`, `SemiJoin` and so on.
    pub kind: String,
    /// `REPLICATED` or `PARTITIONED`.
    pub distribution: String,
    /// The tables under each side, as `schema.table`. Another scan of one is `schema.table#2`.
    pub probe: Vec<String>,
    pub build: Vec<String>,
}

/// Such as `(lineitem, orders) x customer: REPLICATED`; with `#`, in full.
impl fmt::Display for PlannedJoin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let in_full = f.alternate();
        let name = |table: &String| match table.rsplit_once('.') {
            Some((_, short)) if !in_full => short.split('#').take(1).collect(),
            _ => table.clone(),
        };
        let side = |tables: &[String]| match tables {
            [] => "VALUES".to_owned(),
            [only] => name(only),
            several => format!("({})", several.iter().map(name).format(", ")),
        };
        if in_full {
            write!(f, "{} ", self.kind)?;
        }
        write!(f, "{} x {}: {}", side(&self.probe), side(&self.build), self.distribution)
    }
}

/// What a node is estimated to give. An unknown figure is NaN.
pub struct PlannedSize {
    pub rows: f64,
    pub bytes: f64,
    pub columns: usize,
    /// Whether its rows have just crossed the network.
    pub is_moved: bool,
}

/// The joins of a distributed plan, top first. Unoptimized, reading the deepest takes 3MB of stack,
/// which the main thread and those of `Control::run` have.
pub fn planned_joins(json: &str) -> Result<Vec<PlannedJoin>> {
    Ok(JsonPlan::parse(json)?.joins(&BTreeMap::new()))
}

/// A plan's nodes in one tree, with each fragment in place of the node that reads it.
#[derive(Deserialize)]
pub struct JsonPlan {
    #[serde(default)]
    id: String,
    name: String,
    #[serde(default)]
    descriptor: BTreeMap<String, String>,
    #[serde(default)]
    details: Vec<String>,
    #[serde(default)]
    outputs: Vec<Json>,
    #[serde(default)]
    pub estimates: Vec<Json>,
    #[serde(default)]
    pub children: Vec<JsonPlan>,
}

impl JsonPlan {
    pub fn parse(json: &str) -> Result<Self> {
        let unreadable = |cause: String| {
            ErrorKind::GenericInternalError.because(format!("Cannot read the plan's JSON: {cause}"))
        };
        let mut fragments: BTreeMap<u32, Self> = read_json(json).map_err(unreadable)?;
        let (_, mut root) =
            fragments.pop_first().ok_or_else(|| unreadable("it is empty".into()))?;
        root.attach(&mut fragments, TALLEST)
            .ok_or_else(|| unreadable(format!("it is more than {TALLEST} nodes deep")))?;
        Ok(root)
    }

    /// The fragments of a distributed plan, or the one piece of a logical plan.
    pub(super) fn fragments_in(json: &Json) -> Option<Vec<PrintedFragment>> {
        let fragment = |number, root: &Json| {
            Some(PrintedFragment {
                number,
                steps: Self::deserialize(root).ok()?.steps(),
                ..Default::default()
            })
        };
        if json.get("children").is_some() {
            return fragment(None, json).map(|only| vec![only]);
        }
        let numbered = json
            .as_object()?
            .iter()
            .map(|(number, root)| fragment(Some(number.parse().ok()?), root));
        let fragments = numbered.collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())?;
        Some(fragments.into_iter().sorted_by_key(|it| it.number).collect())
    }

    /// The nodes of one fragment, parents first.
    pub(super) fn steps(&self) -> Vec<PrintedStep> {
        let (mut steps, mut pending) = (Vec::new(), vec![(self, None)]);
        while let Some((node, parent)) = pending.pop() {
            pending.extend(node.children.iter().rev().map(|child| (child, Some(steps.len()))));
            steps.push(PrintedStep {
                id: node.id.clone(),
                details: node.details.clone(),
                estimates: node.estimates.iter().map(size_in).collect(),
                ..PrintedStep::new(&node.name, node.descriptor.clone(), parent)
            });
        }
        steps
    }

    /// Nothing, if the tree has more than so many levels.
    fn attach(&mut self, fragments: &mut BTreeMap<u32, Self>, levels: usize) -> Option<()> {
        let below = levels.checked_sub(1)?;
        let sources = self.descriptor.get("sourceFragmentIds").map_or("", String::as_str);
        let sources = sources.split(|c: char| !c.is_ascii_digit()).filter_map(|id| id.parse().ok());
        self.children.extend(sources.filter_map(|id| fragments.remove(&id)));
        self.children.iter_mut().try_for_each(|child| child.attach(fragments, below))
    }

    /// Parents first.
    pub fn nodes(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.children.iter().flat_map(Self::nodes)).collect()
    }

    /// How the connector spells each scanned table.
    pub fn handles(&self) -> impl Iterator<Item = &String> {
        self.nodes().into_iter().filter_map(|node| node.descriptor.get("table"))
    }

    /// `names` has the table behind each handle that does not name its table.
    pub fn joins(&self, names: &BTreeMap<String, String>) -> Vec<PlannedJoin> {
        let table_of = |node: &Self| {
            let handle = node.descriptor.get("table")?;
            Some(names.get(handle).cloned().or_else(|| table_in(handle)).unwrap_or(handle.clone()))
        };
        let mut scans = self.nodes();
        scans.sort_by_cached_key(|node| node.scan_identity());
        let label = |scan: &Self| {
            let table = table_of(scan)?;
            let same = scans.iter().filter(|other| table_of(other).as_ref() == Some(&table));
            let earlier = same.take_while(|other| !std::ptr::eq(**other, scan)).count();
            Some(if earlier == 0 { table } else { format!("{table}#{}", earlier + 1) })
        };
        let tables = |side: &Self| side.nodes().into_iter().filter_map(label).collect();
        let join = |node: &Self| {
            let (distribution, [probe, build]) = node.as_join()?;
            let (kind, distribution) = (node.name.clone(), distribution.to_owned());
            Some(PlannedJoin { kind, distribution, probe: tables(probe), build: tables(build) })
        };
        self.nodes().into_iter().filter_map(join).collect()
    }

    /// The estimates of each of [`Self::joins`]: its probe side's, its build side's and its own.
    pub fn join_estimates(&self) -> Vec<[PlannedSize; 3]> {
        let estimates = |node: &Self| {
            let (_, [probe, build]) = node.as_join()?;
            Some([probe, build, node].map(|it| {
                let Size { rows, bytes } = it.estimated_output();
                PlannedSize { rows, bytes, columns: it.outputs.len(), is_moved: it.is_moved() }
            }))
        };
        self.nodes().into_iter().filter_map(estimates).collect()
    }

    /// A join's distribution and its two sides.
    fn as_join(&self) -> Option<(&str, &[Self; 2])> {
        let distribution = self.details.iter().find_map(|it| it.strip_prefix("Distribution: "))?;
        Some((distribution, self.children.as_array()?))
    }

    fn is_moved(&self) -> bool {
        match (&*self.name, &self.children[..]) {
            ("LocalExchange" | "Project", [source]) => source.is_moved(),
            (name, _) => name == "RemoteSource",
        }
    }

    fn estimated_output(&self) -> Size {
        match (self.estimates.last(), &self.children[..]) {
            (Some(estimate), _) => size_in(estimate),
            // The node that reads another fragment has no estimate of its own.
            (None, [source]) if self.name == "RemoteSource" => source.estimated_output(),
            (None, _) => Size::UNKNOWN,
        }
    }

    /// What tells two scans of one table apart: the columns that they read and, failing that, the
    /// numbers on their symbols, which follow the query's text except among its subqueries.
    fn scan_identity(&self) -> (Vec<&str>, Option<u32>) {
        let read = self.details.iter().filter_map(|detail| {
            let (symbol, source) = detail.split_once(" := ")?;
            let numbered =
                symbol.rsplit_once('_').and_then(|(name, n)| Some((name, n.parse().ok()?)));
            let (name, number) = numbered.map_or((symbol, None), |(name, n)| (name, Some(n)));
            // A connector spells a column as `tpch:name`, `name:bigint:REGULAR` or its position.
            let is_position = name != "expr" && source.parse::<u32>().is_ok();
            let is_named = source.split(':').any(|part| part == name || part == symbol);
            (is_named || is_position).then_some((name, number))
        });
        let (names, numbers): (Vec<_>, Vec<_>) = read.sorted().unzip();
        (names, numbers.into_iter().min().flatten())
    }
}

fn size_in(estimate: &Json) -> Size {
    let [rows, bytes] = ["outputRowCount", "outputSizeInBytes"]
        .map(|name| estimate[name].as_f64().unwrap_or(f64::NAN));
    Size { rows, bytes }
}

/// `schema.table` from such handles as `hive:schema:table` or `iceberg:schema.table$data@42`.
pub fn table_in(handle: &str) -> Option<String> {
    let name = handle.split([' ', '$', '@']).next()?.split_once(':')?.1;
    let (schema, table) = name.split_once(':').or_else(|| name.split_once('.'))?;
    // No table has a dot in its name. `tpcds:item:sf0.01` ends in a scale, and has no schema.
    (!table.contains('.')).then(|| format!("{schema}.{table}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_handle_gives_its_table_or_nothing() {
        for handle in ["hive:web:visits", "memory:web.visits", "iceberg:web.visits$data@42"] {
            assert_eq!(table_in(handle).as_deref(), Some("web.visits"));
        }
        assert_eq!(table_in("tpch:sf0.1:orders").as_deref(), Some("sf0.1.orders"));
        assert_eq!(["memory:7", "tpcds:item:sf0.01"].map(table_in), [None, None]);
    }
}
