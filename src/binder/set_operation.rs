//! UNION, INTERSECT and EXCEPT.

use itertools::Itertools;
use sqlparser::ast::{SetExpr, SetOperator, SetQuantifier};

use super::coerce::coerce;
use super::query::{Tail, body_start};
use super::refuse::{foreign, unsupported};
use super::scope::{Field, Relation, Scope};
use super::state::Binder;
use crate::error::{ErrorKind, Result};
use crate::functions::common_type;
use crate::plan::{Branch, Expr, Operator, Plan, SetOperation, SetOperationKind, Symbol, Type};

/// EXCEPT and INTERSECT give each branch a column for every other, so their plan grows as a square.
const MAX_COUNTED: usize = 400;

impl From<Relation> for Branch {
    fn from(relation: Relation) -> Self {
        (relation.plan.clone(), relation.symbols())
    }
}

pub(super) fn keeps_duplicates(quantifier: SetQuantifier) -> Result<bool> {
    match quantifier {
        SetQuantifier::All => Ok(true),
        SetQuantifier::Distinct | SetQuantifier::None => Ok(false),
        SetQuantifier::AllByName | SetQuantifier::DistinctByName | SetQuantifier::ByName => {
            Err(unsupported("CORRESPONDING in a recursive query"))
        }
    }
}

impl Binder<'_> {
    /// A chain is bound in a loop, so that its length does not count as nesting.
    pub(super) fn set_operations(
        &mut self,
        mut chain: &SetExpr,
        scope: &Scope<'_>,
    ) -> Result<Relation> {
        let mut steps = Vec::new();
        while let SetExpr::SetOperation { left, op, set_quantifier, right } = chain {
            // The parser has respelt CORRESPONDING as BY NAME.
            let (all, by_name) = match set_quantifier {
                SetQuantifier::AllByName => (true, true),
                SetQuantifier::DistinctByName | SetQuantifier::ByName => (false, true),
                other => (keeps_duplicates(*other)?, false),
            };
            steps.push((*op, all, by_name, &**right));
            chain = left;
        }
        if steps.iter().filter(|(op, ..)| *op != SetOperator::Union).count() > MAX_COUNTED {
            let message = format!("A chain may have at most {MAX_COUNTED} EXCEPTs and INTERSECTs");
            return Err(ErrorKind::QueryTextTooLarge.because(message).at(body_start(chain)));
        }
        let mut operands = vec![self.body(chain, &Tail::default(), scope)?];
        let mut types = operands[0].types();
        while let Some((operator, all, by_name, operand)) = steps.pop() {
            let mut relation = self.body(operand, &Tail::default(), scope)?;
            if by_name {
                correspond(&mut operands[0].fields, &mut relation.fields)
                    .map_err(|error| error.at(body_start(operand)))?;
                types = operands[0].types();
            }
            widen(&mut types, &relation.fields, operator)
                .map_err(|error| error.at(body_start(operand)))?;
            operands.push(relation);
            // One node serves a run of unions, unless repeats must be removed part way.
            let is_absorbed = |(next, next_all, by_name, _): &(_, bool, bool, _)| {
                *next == SetOperator::Union && all >= *next_all && !by_name
            };
            if operator != SetOperator::Union || !steps.last().is_some_and(is_absorbed) {
                operands = vec![combine(operator, all, operands, &types)?];
            }
        }
        Ok(operands.remove(0))
    }
}

/// Leaves each side with the columns whose names both have, in the order of the left.
fn correspond(left: &mut Vec<Field>, right: &mut Vec<Field>) -> Result<()> {
    for side in [&*left, &*right] {
        if side.iter().any(|field| field.name.is_none()) {
            return Err(
                ErrorKind::MissingColumnName.because("CORRESPONDING needs a name for every column")
            );
        }
        if let Some(name) = side.iter().flat_map(|field| &field.name).duplicates().next() {
            return Err(ErrorKind::AmbiguousName
                .because(format!("CORRESPONDING finds two columns named {name}")));
        }
    }
    let pairs = left.iter().filter_map(|own| {
        Some((own.clone(), right.iter().find(|other| other.name == own.name)?.clone()))
    });
    (*left, *right) = pairs.unzip();
    if left.is_empty() {
        return Err(ErrorKind::MismatchedColumnAliases.because("No corresponding columns"));
    }
    Ok(())
}

fn combine(
    operator: SetOperator,
    all: bool,
    operands: Vec<Relation>,
    types: &[Type],
) -> Result<Relation> {
    let fields = fields_like(&operands[0].fields, types);
    let outputs = fields.iter().map(|field| field.symbol.clone()).collect();
    let branches = operands.into_iter().map(|operand| Branch::from(coerced(operand, types)));
    let kind = match operator {
        SetOperator::Union => {
            let union = Plan::union(outputs, branches.collect());
            return Ok(Relation { plan: if all { union } else { union.distinct() }, fields });
        }
        SetOperator::Intersect => SetOperationKind::Intersect,
        SetOperator::Except => SetOperationKind::Except,
        SetOperator::Minus => return Err(foreign("MINUS; write EXCEPT")),
    };
    let (inputs, sources) = branches.unzip();
    let operation = SetOperation { kind, distinct: !all, outputs, sources };
    Ok(Relation { plan: Plan::new(Operator::SetOperation(operation), inputs), fields })
}

/// Fields with the same names and new symbols.
pub(super) fn fields_like(fields: &[Field], types: &[Type]) -> Vec<Field> {
    let renew = |(field, ty): (&Field, &Type)| Field {
        symbol: Symbol::new(field.name.as_deref().unwrap_or("field"), ty.clone()),
        ..field.clone()
    };
    fields.iter().zip(types).map(renew).collect()
}

pub(super) fn coerced(mut relation: Relation, types: &[Type]) -> Relation {
    let mut casts = Vec::new();
    for (Field { symbol, .. }, ty) in relation.fields.iter_mut().zip(types) {
        if symbol.ty() != ty {
            let value = coerce(Expr::from(&*symbol), ty);
            *symbol = Symbol::new(symbol.name(), ty.clone());
            casts.push((symbol.clone(), value));
        }
    }
    Relation { plan: relation.plan.extend(casts), ..relation }
}

/// Widens `types` to hold one more operand's columns.
fn widen(types: &mut [Type], fields: &[Field], operator: SetOperator) -> Result<()> {
    if types.len() != fields.len() {
        return Err(ErrorKind::TypeMismatch.because(format!(
            "{operator} query has different number of fields: {}, {}",
            types.len(),
            fields.len()
        )));
    }
    for (position, (ty, field)) in (1..).zip(types.iter_mut().zip(fields)) {
        let other = field.symbol.ty();
        *ty = common_type(ty, other).ok_or_else(|| {
            ErrorKind::TypeMismatch.because(format!(
                "column {position} in {operator} query has incompatible types: {ty}, {other}"
            ))
        })?;
    }
    Ok(())
}
