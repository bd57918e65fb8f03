//! GROUP BY: its sets of keys, and the nodes that aggregate over them.

use itertools::Itertools;
use sqlparser::ast::{self, GroupByExpr};

use super::aggregate::{Block, GroupingUse, Groups, not_scalar};
use super::literal::whole_number;
use super::refuse::foreign;
use super::scope::Site;
use super::select::{Item, item_at};
use super::state::Binder;
use crate::error::{ErrorKind, Result};
use crate::plan::{Aggregate, Expr, GroupId, Operator, Plan, Step, Symbol, Type, Value};
use crate::sql::{bare, start_of};

const MAX_GROUPING_SETS: usize = 2048;

type Sets = Vec<Vec<Expr>>;

impl Binder<'_> {
    /// The grouping sets; none without GROUP BY.
    pub(super) fn grouping_sets(
        &mut self,
        clause: &GroupByExpr,
        items: &[Item<'_>],
        site: Site<'_>,
    ) -> Result<Sets> {
        let elements = match clause {
            GroupByExpr::Expressions(elements, modifiers) if modifiers.is_empty() => {
                elements.as_slice()
            }
            GroupByExpr::Expressions(..) => {
                return Err(foreign("GROUPING SETS without a comma before it"));
            }
            GroupByExpr::All(_) => return Err(foreign("GROUP BY ALL without a list")),
        };
        let (is_distinct, elements) = match elements {
            [] => return Ok(Vec::new()),
            // The parser leaves the word DISTINCT as the only plain identifier.
            [first, rest @ ..] if matches!(bare(first), ast::Expr::Identifier(_)) => (true, rest),
            all => (false, all),
        };
        let mut sets = vec![Vec::new()];
        for element in elements {
            let choices = self.grouping_element(element, items, site)?;
            check_count(sets.len().saturating_mul(choices.len()))?;
            sets = (sets.iter().cartesian_product(&choices))
                .map(|(set, choice)| [set.as_slice(), choice].concat())
                .collect();
            self.grow(sets.iter().map(Vec::len).sum())?;
        }
        if is_distinct {
            let keys = sets.concat().into_iter().unique().collect_vec();
            let members = |set: &Vec<Expr>| keys.iter().map(|key| set.contains(key)).collect_vec();
            sets = sets.into_iter().unique_by(members).collect();
        }
        Ok(sets)
    }

    fn grouping_element(
        &mut self,
        element: &ast::Expr,
        items: &[Item<'_>],
        site: Site<'_>,
    ) -> Result<Sets> {
        let (ast::Expr::GroupingSets(lists) | ast::Expr::Rollup(lists) | ast::Expr::Cube(lists)) =
            element
        else {
            let keys = match bare(element) {
                ast::Expr::Tuple(keys) => keys.as_slice(),
                _ => std::slice::from_ref(element),
            };
            return Ok(vec![
                keys.iter().map(|key| self.grouping_key(key, items, site)).try_collect()?,
            ]);
        };
        let mut bind_column = |column: &ast::Expr| match self.expr(column, site)? {
            bound if matches!(bare(column), ast::Expr::CompoundIdentifier(_)) => Ok(bound),
            _ => Err(ErrorKind::InvalidColumnReference
                .because("ROLLUP, CUBE and GROUPING SETS take columns, not expressions")
                .at(start_of(column))),
        };
        let lists: Sets = lists
            .iter()
            .map(|list| list.iter().map(&mut bind_column).collect::<Result<_>>())
            .try_collect()?;
        Ok(match element {
            ast::Expr::Rollup(_) => {
                check_count(lists.len() + 1)?;
                (0..=lists.len()).map(|length| lists[..length].concat()).collect()
            }
            ast::Expr::Cube(_) => {
                check_count(2_usize.saturating_pow(lists.len() as u32))?;
                lists.into_iter().powerset().map(|chosen| chosen.concat()).collect()
            }
            _ => lists,
        })
    }

    fn grouping_key(
        &mut self,
        key: &ast::Expr,
        items: &[Item<'_>],
        site: Site<'_>,
    ) -> Result<Expr> {
        self.search(items.len())?;
        let item = match whole_number(key) {
            Some(ordinal) => {
                Some(item_at(items, ordinal, "GROUP BY").map_err(|e| e.at(start_of(key)))?)
            }
            // Binding it again would give each subquery in it a second symbol.
            None => items.iter().find(|item| item.is_written(key)),
        };
        match item {
            Some(item) if item.is_scalar => Ok(item.value.clone()),
            Some(item) => Err(not_scalar("GROUP BY clause").at(item.position)),
            None => self.expr(key, site).map_err(|mut error| {
                let is_alias = |item: &Item<'_>| {
                    let name = item.field.name.as_deref().unwrap_or_default();
                    error.message.starts_with(&format!("Column '{name}' cannot be resolved"))
                };
                if let Some(index) = items.iter().position(is_alias) {
                    error.message = format!(
                        "Column '{}' cannot be resolved. GROUP BY cannot use an alias; repeat its \
                         expression, or write its position, {}",
                        items[index].field.name.as_deref().unwrap_or_default(),
                        index + 1
                    );
                }
                error
            }),
        }
    }

    /// Aggregates the block's calls over these sets. A key takes its symbol from `named`, if there.
    pub(super) fn group(
        &mut self,
        plan: Plan,
        sets: &Sets,
        block: &Block<'_>,
        named: &[(Symbol, Expr)],
    ) -> Result<(Plan, Groups)> {
        let input = plan.outputs.iter().cloned().collect();
        let uses = block.aggregates.take();
        let keys = sets.iter().flatten().unique().collect_vec();
        let operands = uses.iter().flat_map(|(_, used)| used.operands()).collect_vec();
        let named = named.iter().filter(|(_, value)| sets.len() == 1 && keys.contains(&value));
        let (mut plan, computed) = self.compute(
            plan,
            &[operands.as_slice(), &keys].concat(),
            &named.cloned().collect_vec(),
        )?;
        let calls =
            uses.iter().map(|(symbol, used)| (symbol.clone(), used.call(&computed))).collect();
        let mut keys =
            keys.into_iter().map(|key| (key.clone(), computed[key].clone())).collect_vec();

        let mut id = None;
        if sets.len() > 1 {
            let mut sources = Vec::new();
            for (_, symbol) in &mut keys {
                let nullable = self.symbols.allocate(&format!("{symbol}$gid"), symbol.ty().clone());
                sources.push((nullable.clone(), std::mem::replace(symbol, nullable)));
            }
            let members = |set: &Vec<Expr>| {
                keys.iter()
                    .filter(|(key, _)| set.contains(key))
                    .map(|(_, symbol)| symbol.clone())
                    .collect()
            };
            plan = plan.then(Operator::GroupId(GroupId {
                keys: sources,
                sets: sets.iter().map(members).collect(),
                passed: operands.iter().map(|operand| computed[operand].clone()).unique().collect(),
                id: id.insert(self.symbols.allocate("groupid", Type::BigInt)).clone(),
            }));
        }
        let empty = sets.iter().positions(Vec::is_empty).map(|index| index as i64).collect_vec();
        let plan = plan.then(Operator::Aggregate(Aggregate {
            keys: keys.iter().map(|(_, symbol)| symbol.clone()).chain(id.clone()).collect(),
            calls,
            step: Step::Single,
            pre_grouped: Vec::new(),
            empty_sets: id.clone().filter(|_| !empty.is_empty()).map(|id| (id, empty)),
        }));
        let groupings =
            block.groupings.take().into_iter().map(|used| grouping_value(used, sets, id.as_ref()));
        Ok((plan.extend(groupings.try_collect()?), Groups { keys, input }))
    }
}

fn check_count(sets: usize) -> Result<()> {
    if sets > MAX_GROUPING_SETS {
        let message = format!("GROUP BY has more than {MAX_GROUPING_SETS} grouping sets");
        return Err(ErrorKind::TooManyGroupingSets.because(message));
    }
    Ok(())
}

/// `grouping` has a bit for each column, set where the row's grouping set lacks it.
fn grouping_value(used: GroupingUse, sets: &Sets, id: Option<&Symbol>) -> Result<(Symbol, Expr)> {
    let GroupingUse { symbol, columns, position } = used;
    if !columns.iter().all(|column| sets.iter().any(|set| set.contains(column))) {
        let message = "The arguments to GROUPING() must be columns of this query's GROUP BY";
        return Err(ErrorKind::InvalidArguments.because(message).at(position));
    }
    let bits = |set: &Vec<Expr>| {
        let bits =
            columns.iter().fold(0, |bits, column| bits << 1 | i64::from(!set.contains(column)));
        Expr::Literal(Value::Integer(bits), symbol.ty().clone())
    };
    let value = match id {
        None => bits(&sets[0]),
        Some(id) => Expr::Case {
            branches: (1..)
                .zip(&sets[1..])
                .map(|(n, set)| (Expr::from(id).equals(Expr::bigint(n)), bits(set)))
                .collect(),
            otherwise: Box::new(bits(&sets[0])),
        },
    };
    Ok((symbol, value))
}
