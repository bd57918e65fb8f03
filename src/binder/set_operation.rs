//! UNION, INTERSECT and EXCEPT. None is a join: each counts rows in a union, as in Trino.

use sqlparser::ast::{SetExpr, SetOperator, SetQuantifier};

use super::aggregate::{aggregate, distinct, plain_call};
use super::coerce::coerce;
use super::expr::arithmetic;
use super::query::{Tail, body_start};
use super::refuse::foreign;
use super::scope::{Field, Relation, Scope};
use super::state::Binder;
use super::window::over_partition;
use crate::error::{ErrorKind, Result};
use crate::functions::common_type;
use crate::plan::{Arithmetic, Comparison, Expr, Operator, Plan, Symbol, Type, Window};

/// A plan, with the symbols that it gives to a union.
pub(super) type Input = (Plan, Vec<Symbol>);

impl From<Relation> for Input {
    fn from(relation: Relation) -> Self {
        (relation.plan.clone(), relation.symbols())
    }
}

pub(super) fn union(inputs: Vec<Input>, outputs: Vec<Symbol>) -> Plan {
    let (plans, sources) = inputs.into_iter().unzip();
    Plan::new(Operator::Union { outputs, sources }, plans)
}

pub(super) fn keeps_duplicates(quantifier: SetQuantifier) -> Result<bool> {
    match quantifier {
        SetQuantifier::All => Ok(true),
        SetQuantifier::Distinct | SetQuantifier::None => Ok(false),
        other => Err(foreign(format!("set operation {other}"))),
    }
}

impl Binder<'_> {
    pub(super) fn set_operation(
        &mut self,
        mut left: &SetExpr,
        operator: SetOperator,
        quantifier: SetQuantifier,
        right: &SetExpr,
        scope: &Scope<'_>,
    ) -> Result<Relation> {
        let all = keeps_duplicates(quantifier)?;
        let mut operands = vec![right];
        // A UNION that removes duplicates absorbs either kind on its left.
        while let SetExpr::SetOperation {
            left: first,
            op: SetOperator::Union,
            set_quantifier,
            right,
        } = left
            && operator == SetOperator::Union
            && keeps_duplicates(*set_quantifier)? >= all
        {
            operands.push(right);
            left = first;
        }
        let first = self.body(left, &Tail::default(), scope)?;
        let mut types = first.types();
        let mut relations = vec![first];
        for operand in operands.into_iter().rev() {
            let relation = self.body(operand, &Tail::default(), scope)?;
            widen(&mut types, &relation.fields, operator)
                .map_err(|error| error.at(body_start(operand)))?;
            relations.push(relation);
        }
        let fields = self.fields_like(&relations[0].fields, &types);
        let outputs = fields.iter().map(|field| field.symbol.clone()).collect();
        let inputs =
            relations.into_iter().map(|relation| self.coerced(relation, &types).into()).collect();
        let plan = match operator {
            SetOperator::Union if all => union(inputs, outputs),
            SetOperator::Union => distinct(union(inputs, outputs)),
            SetOperator::Intersect => self.compare_counts(inputs, outputs, true, all)?,
            SetOperator::Except => self.compare_counts(inputs, outputs, false, all)?,
            SetOperator::Minus => return Err(foreign("MINUS; write EXCEPT")),
        };
        Ok(Relation { plan, fields })
    }

    /// Fields with the same names and new symbols.
    pub(super) fn fields_like(&mut self, fields: &[Field], types: &[Type]) -> Vec<Field> {
        let renew = |(field, ty): (&Field, &Type)| Field {
            symbol: self.symbols.allocate(field.symbol.name(), ty.clone()),
            ..field.clone()
        };
        fields.iter().zip(types).map(renew).collect()
    }

    pub(super) fn coerced(&mut self, mut relation: Relation, types: &[Type]) -> Relation {
        let mut casts = Vec::new();
        for (Field { symbol, .. }, ty) in relation.fields.iter_mut().zip(types) {
            if symbol.ty() != ty {
                let value = coerce(Expr::from(&*symbol), ty);
                *symbol = self.symbols.allocate(symbol.name(), ty.clone());
                casts.push((symbol.clone(), value));
            }
        }
        Relation { plan: relation.plan.extend(casts), ..relation }
    }

    /// INTERSECT or EXCEPT: marks each row with its side, and counts the marks of equal rows.
    fn compare_counts(
        &mut self,
        inputs: Vec<Input>,
        keys: Vec<Symbol>,
        intersect: bool,
        all: bool,
    ) -> Result<Plan> {
        let mut two = |hint, ty: Type| [(); 2].map(|()| self.symbols.allocate(hint, ty.clone()));
        let markers = two("marker", Type::Boolean);
        let mark = |(side, (plan, mut symbols)): (usize, Input)| {
            let mut values = [(); 2].map(|()| Expr::null(Type::Boolean));
            values[side] = Expr::TRUE;
            let own = two("marker", Type::Boolean);
            symbols.extend(own.clone());
            (plan.extend(own.into_iter().zip(values).collect()), symbols)
        };
        let marked = inputs.into_iter().enumerate().map(mark).collect();
        let marked = union(marked, [keys.as_slice(), &markers].concat());
        let counts = two("count", Type::BigInt);
        let [left, right] = counts.each_ref().map(Expr::from);
        let counted = counts.into_iter().zip(markers);

        if !all {
            let calls = counted.map(|(count, marker)| (count, plain_call("count", vec![marker])));
            let occurs = |count: Expr| count.compare(Comparison::GreaterOrEqual, Expr::bigint(1));
            let second = if intersect { occurs(right) } else { right.equals(Expr::bigint(0)) };
            return Ok(
                aggregate(marked, keys, calls.collect()).filter(Expr::all([occurs(left), second]))
            );
        }
        let number = self.symbols.allocate("row_number", Type::BigInt);
        let calls = counted
            .map(|(count, marker)| (count, over_partition("count", vec![marker])))
            .chain([(number.clone(), over_partition("row_number", Vec::new()))])
            .collect();
        let bounds = if intersect {
            vec![left, right]
        } else {
            vec![arithmetic(left, Arithmetic::Subtract, right)?]
        };
        let within = |bound| Expr::from(&number).compare(Comparison::LessOrEqual, bound);
        let numbered =
            marked.then(Operator::Window(Window { partition: keys, order: Vec::new(), calls }));
        Ok(numbered.filter(Expr::all(bounds.into_iter().map(within))))
    }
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
