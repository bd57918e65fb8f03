//! FROM: joins, left-deep as they are written.

use itertools::Itertools;
use sqlparser::ast::{self, JoinConstraint, JoinOperator, TableFactor};

use super::coerce::{coerce, comparison_type};
use super::refuse::{foreign, refuse_foreign, unsupported};
use super::scope::{Field, Names, Relation, Scope, Site, path_of};
use super::state::Binder;
use super::table::{factor_start, is_unnest};
use crate::error::{ErrorKind, Result};
use crate::plan::{Expr, Join, JoinKind, Operator, Plan, Symbol, Unnest, identities};
use crate::sql::start_of;

/// A join's kind and condition. A cross join has none.
fn read_join(join: &ast::Join) -> Result<(JoinKind, Option<&JoinConstraint>)> {
    use JoinOperator as Op;
    let ast::Join { relation: _, global, join_operator } = join;
    refuse_foreign([(*global, "GLOBAL JOIN")])?;
    Ok(match join_operator {
        Op::CrossJoin(JoinConstraint::None) => (JoinKind::Inner, None),
        Op::Join(on) | Op::Inner(on) => (JoinKind::Inner, Some(on)),
        Op::Left(on) | Op::LeftOuter(on) => (JoinKind::Left, Some(on)),
        Op::Right(on) | Op::RightOuter(on) => (JoinKind::Right, Some(on)),
        Op::FullOuter(on) => (JoinKind::Full, Some(on)),
        Op::CrossJoin(_) => return Err(foreign("condition on a CROSS JOIN")),
        Op::Semi(_) | Op::LeftSemi(_) | Op::RightSemi(_) => return Err(foreign("SEMI JOIN")),
        Op::Anti(_) | Op::LeftAnti(_) | Op::RightAnti(_) => return Err(foreign("ANTI JOIN")),
        Op::CrossApply | Op::OuterApply => return Err(foreign("APPLY")),
        Op::AsOf { .. } => return Err(foreign("ASOF JOIN")),
        Op::StraightJoin(_) => return Err(foreign("STRAIGHT_JOIN")),
        Op::ArrayJoin | Op::LeftArrayJoin | Op::InnerArrayJoin => {
            return Err(foreign("ARRAY JOIN"));
        }
    })
}

impl Binder<'_> {
    pub(super) fn from(
        &mut self,
        list: &[ast::TableWithJoins],
        scope: &Scope<'_>,
    ) -> Result<Relation> {
        let Some((first, rest)) = list.split_first() else {
            return Ok(Relation { plan: Plan::single_row(), fields: Vec::new() });
        };
        rest.iter().try_fold(self.joined(first, scope)?, |left, next| {
            if next.joins.is_empty() {
                return self.join(left, JoinKind::Inner, &next.relation, None, scope);
            }
            self.count_join()?;
            let right = self.joined(next, scope)?;
            let plan = Join::cross().over(left.plan, right.plan);
            Ok(Relation { plan, fields: [left.fields, right.fields].concat() })
        })
    }

    pub(super) fn joined(
        &mut self,
        written: &ast::TableWithJoins,
        scope: &Scope<'_>,
    ) -> Result<Relation> {
        written.joins.iter().try_fold(self.table_factor(&written.relation, scope)?, |left, join| {
            let (kind, constraint) = read_join(join)?;
            self.join(left, kind, &join.relation, constraint, scope)
                .map_err(|error| error.at(factor_start(&join.relation)))
        })
    }

    fn join(
        &mut self,
        left: Relation,
        kind: JoinKind,
        factor: &TableFactor,
        constraint: Option<&JoinConstraint>,
        outer: &Scope<'_>,
    ) -> Result<Relation> {
        self.count_join()?;
        let is_lateral =
            is_unnest(factor) || matches!(factor, TableFactor::Derived { lateral: true, .. });
        let lateral = outer.with(Names::Columns(&left.fields));
        let right = self.table_factor(factor, if is_lateral { &lateral } else { outer })?;
        let is_dependent = is_lateral && right.plan.depends_on(&left.plan);
        if is_dependent && kind.keeps_build() {
            let message = format!(
                "LATERAL reference not allowed in {} JOIN",
                kind.to_string().to_uppercase()
            );
            return Err(ErrorKind::InvalidColumnReference.because(message));
        }
        let condition = match constraint {
            None => Expr::TRUE,
            Some(JoinConstraint::On(on)) => {
                let fields = [left.fields.as_slice(), &right.fields].concat();
                let scope = outer.with(Names::Columns(&fields));
                let condition =
                    self.condition(on, Site::scalar(&scope, "JOIN clause"), "JOIN ON clause")?;
                if is_unnest(factor) && condition != Expr::TRUE {
                    return Err(unsupported("A join to UNNEST with a condition other than TRUE")
                        .at(start_of(on)));
                }
                condition
            }
            Some(JoinConstraint::Using(_)) if is_dependent => {
                return Err(unsupported("USING in a lateral join"));
            }
            Some(JoinConstraint::Using(columns)) => {
                return self.join_using(left, kind, right, columns);
            }
            Some(JoinConstraint::UsingAlias(..)) => return Err(foreign("alias after USING")),
            Some(JoinConstraint::Natural) => return Err(unsupported("Natural join")),
            Some(JoinConstraint::None) => {
                let message = "JOIN needs ON or USING; without a condition, write CROSS JOIN";
                return Err(ErrorKind::SyntaxError.because(message));
            }
        };
        let plan = if is_unnest(factor) {
            unnest_over(&left.plan, &right.plan, kind.keeps_probe())
        } else if is_lateral {
            self.join_lateral(left.plan, kind, right.plan, condition, factor_start(factor))?
        } else {
            self.join_on(left.plan, kind, right.plan, condition)?
        };
        Ok(Relation { plan, fields: [left.fields, right.fields].concat() })
    }

    /// The named columns come first, once each, and belong to neither side.
    fn join_using(
        &mut self,
        mut left: Relation,
        kind: JoinKind,
        mut right: Relation,
        columns: &[ast::ObjectName],
    ) -> Result<Relation> {
        let (mut keys, mut labels) = ([Vec::new(), Vec::new()], Vec::<&str>::new());
        for column in columns {
            let (path, position) = path_of(column)?;
            let ([name], Some(ident)) = (path.as_slice(), column.0[0].as_ident()) else {
                return Err(foreign("qualified names in USING").at(position));
            };
            if labels.iter().any(|label| label.to_lowercase() == *name) {
                let message = format!("Column '{name}' appears multiple times in USING clause");
                return Err(ErrorKind::DuplicateColumnName.because(message).at(position));
            }
            labels.push(&ident.value);
            let a =
                take_column(&mut left.fields, name, "left").map_err(|error| error.at(position))?;
            let b = take_column(&mut right.fields, name, "right")
                .map_err(|error| error.at(position))?;
            let ty = comparison_type(a.ty(), "=", b.ty()).map_err(|error| error.at(position))?;
            for (side, source) in keys.iter_mut().zip([a, b]) {
                side.push((Symbol::new(name, ty.clone()), coerce(Expr::Symbol(source), &ty)));
            }
        }
        let criteria = keys[0]
            .iter()
            .zip(&keys[1])
            .map(|((a, _), (b, _))| (a.clone(), b.clone()))
            .collect_vec();
        let (mut fields, mut merged) = (Vec::new(), Vec::new());
        for (label, (a, b)) in labels.into_iter().zip(&criteria) {
            let symbol = Symbol::new(label, a.ty().clone());
            fields.push(Field::new(Some(label), symbol.clone()));
            merged.push((symbol, Expr::Coalesce(vec![a.into(), b.into()])));
        }
        let [left_keys, right_keys] = keys;
        let plan = Join::new(kind, criteria, Expr::TRUE)
            .over(left.plan.extend(left_keys), right.plan.extend(right_keys));
        Ok(Relation {
            plan: plan.extend(merged),
            fields: [fields, left.fields, right.fields].concat(),
        }
        .trimmed())
    }
}

/// The plan of an UNNEST, with the left side of its join in place of the one row that it was bound
/// over. Each left row is paired with its own elements, so no join is needed.
fn unnest_over(left: &Plan, plan: &Plan, outer: bool) -> Plan {
    let Some(input) = plan.inputs.first() else { return left.clone() };
    let input = unnest_over(left, input, outer);
    match &plan.operator {
        Operator::Project(own) => input.project([identities(&left.outputs), own.clone()].concat()),
        Operator::Unnest(unnest) => input.then(Operator::Unnest(Unnest {
            passed: left.outputs.clone(),
            outer,
            ..unnest.clone()
        })),
        _ => plan.with_input(0, input),
    }
}

fn take_column(fields: &mut Vec<Field>, name: &str, side: &str) -> Result<Symbol> {
    match *fields.iter().positions(|field| field.is_called(&[], name)).collect_vec() {
        [index] => Ok(fields.remove(index).symbol),
        [] => Err(ErrorKind::ColumnNotFound
            .because(format!("Column '{name}' is missing from {side} side of join"))
            .suggest(name, fields.iter().filter_map(|field| field.name.as_ref()))),
        _ => Err(ErrorKind::AmbiguousName.because(format!("Column '{name}' is ambiguous"))),
    }
}
