//! GROUP BY: its sets of keys, and the nodes that aggregate over them.

use hashbrown::HashMap;
use itertools::Itertools;
use sqlparser::ast::{self, GroupByExpr};

use super::aggregate::{Block, Grouping, GroupingUse, not_scalar};
use super::literal::whole_number;
use super::refuse::foreign;
use super::scope::Site;
use super::select::{Item, item_at};
use super::state::Binder;
use crate::error::{Error, ErrorKind, Result};
use crate::plan::{Aggregate, Expr, GroupId, Operator, Plan, Symbol, Type, Value};
use crate::sql::{bare, identifier, start_of};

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
        // Trino numbers the sets in this order, and lists columns before other keys.
        let elements = elements.iter().sorted_by_key(|element| match element {
            ast::Expr::Cube(_) => 0,
            ast::Expr::Rollup(_) => 1,
            _ => 2,
        });
        let mut sets = vec![Vec::new()];
        for element in elements {
            let choices = self.grouping_element(element, items, site)?;
            check_count(sets.len().saturating_mul(choices.len()))?;
            sets = (sets.iter().cartesian_product(&choices))
                .map(|(set, choice)| [set.as_slice(), choice].concat())
                .collect();
            self.grow(sets.iter().map(Vec::len).sum())?;
        }
        sets.iter_mut().for_each(|set| set.sort_by_key(|key: &Expr| key.as_symbol().is_none()));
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
                ast::Expr::CompoundIdentifier(parts) if is_auto(parts) => {
                    let keys = items.iter().filter(|item| !item.aggregates()).map(key_of);
                    return Ok(vec![keys.try_collect()?]);
                }
                ast::Expr::Tuple(keys) if keys.len() != 1 => keys.as_slice(),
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
                let chosen = |bits: usize| {
                    lists.iter().enumerate().filter(move |(at, _)| bits >> at & 1 == 1)
                };
                (0..1 << lists.len())
                    .map(|bits| chosen(bits).flat_map(|(_, it)| it.clone()).collect())
                    .collect()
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
            Some(item) => key_of(item),
            None => self.expr(key, site).map_err(|error| match alias_in(key, items, site) {
                Some((position, alias)) if error.kind == ErrorKind::ColumnNotFound => Error {
                    message: format!(
                        "Column '{alias}' cannot be resolved. GROUP BY cannot use an alias; repeat \
                         its expression, or write its position, {position}"
                    ),
                    ..error
                },
                _ => error,
            }),
        }
    }

    /// Aggregates the block's calls over these sets.
    pub(super) fn group(
        &mut self,
        plan: Plan,
        sets: &Sets,
        block: &Block<'_>,
    ) -> Result<(Plan, Grouping)> {
        let input = plan.outputs.iter().cloned().collect();
        let uses = block.aggregates.take();
        let keys = sets.iter().flatten().unique().collect_vec();
        let operands = uses.iter().flat_map(|(_, used)| used.operands()).collect_vec();
        // Trino names an argument before it names its cast, and the names show in EXPLAIN.
        let written = uses.iter().flat_map(|(_, used)| &used.written).collect_vec();
        let (plan, computed) =
            self.compute(plan, &[written.as_slice(), &operands, &keys].concat())?;
        let calls =
            uses.iter().map(|(symbol, used)| (symbol.clone(), used.call(&computed))).collect();

        // A key has a symbol of its own, since a set that lacks it makes it NULL.
        let key_for = |value: &Expr| match value.as_symbol() {
            Some(column) => Symbol::new(&format!("{column}_gid"), value.ty()),
            None => Symbol::new("gid", value.ty()),
        };
        let keys = keys.into_iter().map(|value| (value.clone(), key_for(value))).collect_vec();
        let sources = keys.iter().map(|(value, key)| (key.clone(), computed[value].clone()));
        let id = (sets.len() > 1).then(|| Symbol::new("groupid", Type::BigInt));
        let plan = match id.clone() {
            None => plan.extend(sources.map(|(key, source)| (key, Expr::Symbol(source))).collect()),
            Some(id) => {
                let symbol_of: HashMap<_, _> =
                    keys.iter().map(|(value, key)| (value, key)).collect();
                let members =
                    |set: &Vec<Expr>| set.iter().map(|it| symbol_of[it].clone()).unique().collect();
                plan.then(Operator::GroupId(GroupId {
                    keys: sources.collect(),
                    sets: sets.iter().map(members).collect(),
                    passed: operands.iter().map(|&it| computed[it].clone()).unique().collect(),
                    id,
                }))
            }
        };
        let empty = sets.iter().positions(Vec::is_empty).map(|index| index as i64).collect_vec();
        let empty_sets = id.clone().filter(|_| !empty.is_empty()).map(|id| (id, empty));
        let grouped_by = keys.iter().map(|(_, key)| key.clone()).chain(id.clone()).collect();
        let plan = Aggregate { empty_sets, ..Aggregate::new(grouped_by, calls) }.over(plan);
        let groupings =
            block.groupings.take().into_iter().map(|used| grouping_value(used, sets, id.as_ref()));
        Ok((plan.extend(groupings.try_collect()?), Grouping { keys, input }))
    }
}

/// `GROUP BY AUTO` groups by every item that has no aggregate.
fn is_auto(name: &[ast::Ident]) -> bool {
    matches!(name, [word] if word.quote_style.is_none() && word.value.eq_ignore_ascii_case("auto"))
}

fn key_of(item: &Item<'_>) -> Result<Expr> {
    match item.is_scalar {
        true => Ok(item.value.clone()),
        false => Err(not_scalar("GROUP BY clause").at(item.position)),
    }
}

/// The position and the name of the select item that a key names, where no column has that name.
fn alias_in(key: &ast::Expr, items: &[Item<'_>], site: Site<'_>) -> Option<(usize, String)> {
    let ast::Expr::CompoundIdentifier(parts) = bare(key) else { return None };
    let name = identifier(parts.iter().exactly_one().ok()?).ok()?;
    let position = items.iter().position(|item| item.field.name.as_ref() == Some(&name))?;
    site.scope.column(std::slice::from_ref(&name)).is_err().then_some((position + 1, name))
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
