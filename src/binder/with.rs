//! WITH. As in Trino, a named query is planned anew wherever it is used, and a recursive one is
//! unrolled to a fixed depth.

use std::cell::{Cell, RefCell};

use itertools::Itertools;
use sqlparser::ast::{self, SetExpr, SetOperator};

use super::literal::varchar;
use super::query::{Tail, body_start};
use super::refuse::{refuse_foreign, unsupported};
use super::scope::{Names, Relation, Scope, position_of};
use super::set_operation::{coerced, fields_like, keeps_duplicates};
use super::state::Binder;
use super::table::aliased;
use crate::error::{ErrorKind, Result};
use crate::functions::{FAIL, coerces};
use crate::plan::{Branch, Comparison, Expr, Operator, Plan, Symbol, Type, Window, WindowCall};
use crate::sql::identifier;

const MAX_RECURSION_DEPTH: usize = 10;

pub(super) struct NamedQuery<'q> {
    name: String,
    definition: &'q ast::Cte,
    may_recurse: bool,
    is_used: Cell<bool>,
}

/// What a recursive query's own name means inside it.
pub(super) struct Recursion {
    name: String,
    /// The previous level's rows, where they may be read, and until they are.
    rows: RefCell<Option<Relation>>,
}

impl Binder<'_> {
    pub(super) fn with_clause(
        &mut self,
        with: Option<&ast::With>,
        outer: &Scope<'_>,
        bind_body: impl FnOnce(&mut Self, &Scope<'_>) -> Result<Relation>,
    ) -> Result<Relation> {
        let Some(ast::With { with_token: _, recursive, cte_tables }) = with else {
            return bind_body(self, outer);
        };
        let queries: Vec<_> =
            cte_tables.iter().map(|cte| NamedQuery::new(cte, *recursive)).try_collect()?;
        if let Some(second) = queries.iter().duplicates_by(|query| &query.name).next() {
            let message = format!("WITH query name '{}' specified more than once", second.name);
            let position = position_of(&second.definition.alias.name);
            return Err(ErrorKind::DuplicateNamedQuery.because(message).at(position));
        }
        let relation = bind_body(self, &outer.with(Names::With(&queries)))?;
        // A query that nothing uses must still be valid.
        for (index, query) in queries.iter().enumerate().rev() {
            if !query.is_used.get() {
                self.named_query(query, &outer.with(Names::With(&queries[..index])))?;
            }
        }
        Ok(relation)
    }

    /// The WITH query of this name, if one is in scope.
    pub(super) fn with_query(&mut self, name: &str, scope: &Scope<'_>) -> Result<Option<Relation>> {
        for scope in scope.outwards() {
            match scope.names {
                Names::With(queries) => {
                    if let Some(index) = queries.iter().position(|query| query.name == name) {
                        let earlier =
                            Scope { names: Names::With(&queries[..index]), parent: scope.parent };
                        return self.named_query(&queries[index], &earlier).map(Some);
                    }
                }
                Names::Recursion(recursion) if recursion.name == name => {
                    return recursion.rows.take().map(Some).ok_or_else(|| {
                        ErrorKind::InvalidRecursiveReference.because(format!(
                            "A recursive query must have the form 'base UNION [ALL] step', where \
                             only the step reads {name}, and once"
                        ))
                    });
                }
                _ => {}
            }
        }
        Ok(None)
    }

    fn named_query(&mut self, named: &NamedQuery<'_>, scope: &Scope<'_>) -> Result<Relation> {
        named.is_used.set(true);
        let ast::Cte { alias, query, .. } = named.definition;
        if !named.may_recurse {
            return aliased(self.query(query, scope, false)?, Some(alias));
        }
        let recursion = Recursion { name: named.name.clone(), rows: RefCell::new(None) };
        let scope = scope.with(Names::Recursion(&recursion));
        match self.query(query, &scope, false) {
            Err(error) if error.kind == ErrorKind::InvalidRecursiveReference => {
                let SetExpr::SetOperation { left, op: SetOperator::Union, set_quantifier, right } =
                    &*query.body
                else {
                    return Err(error);
                };
                if alias.columns.is_empty() {
                    let message = "A recursive WITH query needs its column names, as in t (a, b)";
                    return Err(ErrorKind::MissingColumnAliases
                        .because(message)
                        .at(position_of(&alias.name)));
                }
                if query.with.is_some() || !Tail::read(query, false)?.is_empty() {
                    return Err(unsupported(
                        "WITH, ORDER BY, OFFSET or LIMIT on a recursive query",
                    ));
                }
                let levels =
                    Levels { base: left, step: right, alias, recursion: &recursion, scope: &scope };
                let Relation { plan, fields } = self.unroll(&levels)?;
                let plan = if keeps_duplicates(*set_quantifier)? { plan } else { plan.distinct() };
                Ok(Relation { plan, fields })
            }
            plain => aliased(plain?, Some(alias)),
        }
    }

    fn unroll(&mut self, levels: &Levels<'_>) -> Result<Relation> {
        let relations: Vec<_> =
            (0..=MAX_RECURSION_DEPTH).map(|depth| self.level(levels, depth)).try_collect()?;
        let types = relations[0].types();
        let fields = fields_like(&relations[0].fields, &types);
        let mut inputs =
            relations.into_iter().map(|level| coerced(level, &types).into()).collect_vec();
        let too_deep = self.level(levels, MAX_RECURSION_DEPTH + 1)?;
        inputs.push(must_be_empty(coerced(too_deep, &types).into()));
        let plan = Plan::union(fields.iter().map(|field| field.symbol.clone()).collect(), inputs);
        Ok(Relation { plan, fields })
    }

    /// The rows that the step makes from the base when applied `depth` times.
    fn level(&mut self, levels: &Levels<'_>, depth: usize) -> Result<Relation> {
        let base = self.body(levels.base, &Tail::default(), levels.scope)?;
        let mut relation = aliased(base, Some(levels.alias))?;
        let types = relation.types();
        for _ in 0..depth {
            levels.recursion.rows.replace(Some(relation));
            let step = self.body(levels.step, &Tail::default(), levels.scope)?;
            let given = || step.fields.iter().map(|field| field.symbol.ty());
            if given().len() != types.len()
                || !given().zip(&types).all(|(from, to)| coerces(from, to))
            {
                return Err(ErrorKind::TypeMismatch.because(format!(
                    "recursion step relation output type ({}) is not coercible to recursion base \
                     relation output type ({})",
                    given().format(", "), types.iter().format(", "))).at(body_start(levels.step)));
            }
            relation = aliased(coerced(step, &types), Some(levels.alias))?;
        }
        Ok(relation)
    }
}

/// Fails on the branch's first row. The window keeps the check from being pushed down to rows
/// that the branch would drop.
fn must_be_empty((plan, columns): Branch) -> Branch {
    let count = Symbol::new("count", Type::BigInt);
    let message = varchar(&format!("Recursion depth limit exceeded ({MAX_RECURSION_DEPTH})"));
    let fail = Expr::Call { function: FAIL, args: vec![message], ty: Type::Boolean };
    let is_counted = Expr::from(&count).compare(Comparison::GreaterOrEqual, Expr::bigint(0));
    let calls = vec![(count, WindowCall::of("count", Vec::new()))];
    let counted =
        plan.then(Operator::Window(Window { partition: Vec::new(), order: Vec::new(), calls }));
    (counted.filter(Expr::if_else(is_counted, fail, Expr::TRUE)), columns)
}

/// The parts of a recursive query.
struct Levels<'q> {
    base: &'q SetExpr,
    step: &'q SetExpr,
    alias: &'q ast::TableAlias,
    recursion: &'q Recursion,
    scope: &'q Scope<'q>,
}

impl<'q> NamedQuery<'q> {
    fn new(definition: &'q ast::Cte, may_recurse: bool) -> Result<Self> {
        let ast::Cte { alias, query: _, from, materialized, closing_paren_token: _ } = definition;
        refuse_foreign([
            (from.is_some(), "FROM after WITH"),
            (materialized.is_some(), "MATERIALIZED"),
        ])?;
        Ok(Self {
            name: identifier(&alias.name)?,
            definition,
            may_recurse,
            is_used: Cell::new(false),
        })
    }
}

/// The names of the WITH queries in scope.
pub(super) fn with_names<'s>(scope: &'s Scope<'s>) -> impl Iterator<Item = &'s str> {
    let queries = scope.outwards().flat_map(|scope| match scope.names {
        Names::With(queries) => queries,
        _ => &[],
    });
    queries.map(|query| query.name.as_str())
}
