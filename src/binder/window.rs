//! Window functions, their frames and the WINDOW clause.

use itertools::Itertools;
use sqlparser::ast::{
    self, NamedWindowDefinition, NamedWindowExpr, NullTreatment, WindowFrameBound, WindowFrameUnits,
};

use super::call::{Call, resolve, scalar_call};
use super::coerce::{coerce, comparison_type};
use super::deferred::{Computed, Deferred, Ordering};
use super::expr::arithmetic;
use super::refuse::{foreign, unsupported};
use super::rows::spelt;
use super::scope::{Names, Place, Scope, Site, position_of};
use super::state::Binder;
use crate::error::{ErrorKind, Result};
use crate::functions::FRAME_OFFSET;
use crate::plan::{
    Arithmetic, Expr, Frame, FrameBound, FrameUnit, Operator, Plan, Symbol, Type, Window,
    WindowCall,
};
use crate::sql::start_of;

/// A window function whose operands are still expressions.
pub(super) struct WindowUse {
    function: &'static str,
    args: Vec<Expr>,
    ignore_nulls: bool,
    partition: Vec<Expr>,
    order: Vec<Ordering>,
    unit: FrameUnit,
    bounds: [Bound; 2],
}

/// See [`FrameBound`].
enum Bound {
    Fixed(FrameBound),
    Offset(fn(Symbol) -> FrameBound, Expr),
    Value { key: Expr, bound: Expr, offset: Expr },
}

impl WindowUse {
    pub fn operands(&mut self) -> impl Iterator<Item = &mut Expr> {
        let offsets = self.bounds.iter_mut().flat_map(|bound| match bound {
            Bound::Fixed(_) => Vec::new(),
            Bound::Offset(_, offset) => vec![offset],
            Bound::Value { key, bound, offset } => vec![key, bound, offset],
        });
        let order = self.order.iter_mut().map(|key| &mut key.value);
        self.args.iter_mut().chain(&mut self.partition).chain(order).chain(offsets)
    }

    /// Conditions that fail on a row whose frame has a negative or a NULL offset.
    fn checks(&self) -> impl Iterator<Item = Expr> {
        self.bounds.iter().filter_map(|bound| match bound {
            Bound::Fixed(_) => None,
            Bound::Offset(_, offset) | Bound::Value { offset, .. } => Some(Expr::Call {
                function: FRAME_OFFSET,
                args: vec![offset.clone()],
                ty: Type::Boolean,
            }),
        })
    }

    fn call(&self, computed: &Computed) -> WindowCall {
        let [start, end] = self.bounds.each_ref().map(|bound| match bound {
            Bound::Fixed(bound) => bound.clone(),
            Bound::Offset(direction, offset) => direction(computed[offset].clone()),
            Bound::Value { key, bound, .. } => {
                FrameBound::Value { key: computed[key].clone(), bound: computed[bound].clone() }
            }
        });
        WindowCall {
            function: self.function,
            args: computed.symbols(&self.args),
            ignore_nulls: self.ignore_nulls,
            frame: Frame { unit: self.unit, start, end },
        }
    }
}

/// A window's clauses, with those that it takes from a named window.
#[derive(Clone, Copy, Default)]
pub(super) struct Specification<'q> {
    partition: &'q [ast::Expr],
    order: &'q [ast::OrderByExpr],
    frame: Option<&'q ast::WindowFrame>,
    /// Which of the three are written in the WINDOW clause.
    are_named: [bool; 3],
}

pub(super) type NamedWindows<'q> = [(String, Specification<'q>)];

pub(super) fn name_windows(
    clause: &[NamedWindowDefinition],
) -> Result<Vec<(String, Specification<'_>)>> {
    let mut windows: Vec<(String, Specification<'_>)> = Vec::new();
    for NamedWindowDefinition(ident, definition) in clause {
        let name = spelt(ident, str::to_uppercase)?;
        let NamedWindowExpr::WindowSpec(spec) = definition else {
            return Err(foreign("WINDOW definition without parentheses"));
        };
        if windows.iter().any(|(earlier, _)| *earlier == name) {
            let message = format!("WINDOW name '{}' specified more than once", ident.value);
            return Err(ErrorKind::DuplicateWindowName.because(message).at(position_of(ident)));
        }
        let specification = Specification { are_named: [true; 3], ..specify(spec, &windows)? };
        windows.push((name, specification));
    }
    Ok(windows)
}

fn look_up<'q>(ident: &ast::Ident, windows: &NamedWindows<'q>) -> Result<Specification<'q>> {
    let name = spelt(ident, str::to_uppercase)?;
    windows.iter().find(|(known, _)| *known == name).map(|(_, found)| *found).ok_or_else(|| {
        let message = format!("Cannot resolve WINDOW name {}", ident.value);
        let error = ErrorKind::InvalidWindowReference.because(message).at(position_of(ident));
        error.suggest(&name, windows.iter().map(|(known, _)| known))
    })
}

fn specify<'q>(spec: &'q ast::WindowSpec, windows: &NamedWindows<'q>) -> Result<Specification<'q>> {
    let ast::WindowSpec { window_name, partition_by, order_by, window_frame } = spec;
    let (frame, are_named) = (window_frame.as_ref(), [false; 3]);
    let own = Specification { partition: partition_by, order: order_by, frame, are_named };
    let Some(name) = window_name else { return Ok(own) };
    let base = look_up(name, windows)?;
    let (kind, problem) = if !own.partition.is_empty() {
        (ErrorKind::InvalidPartitionBy, "cannot specify PARTITION BY")
    } else if !own.order.is_empty() && !base.order.is_empty() {
        (ErrorKind::InvalidOrderBy, "cannot specify ORDER BY if that window has one")
    } else if base.frame.is_some() {
        (ErrorKind::InvalidWindowReference, "cannot use one that has a frame")
    } else {
        let order = if own.order.is_empty() { base.order } else { own.order };
        let are_named = [true, own.order.is_empty(), false];
        return Ok(Specification { partition: base.partition, order, frame: own.frame, are_named });
    };
    Err(kind
        .because(format!("A window that refers to a named one {problem}"))
        .at(position_of(name)))
}

impl Binder<'_> {
    pub(super) fn window_call(
        &mut self,
        call: &Call<'_>,
        over: &ast::WindowType,
        site: Site<'_>,
    ) -> Result<Expr> {
        let block = site.block_for_window()?;
        if call.distinct || call.filter.is_some() || !call.order.is_empty() {
            return Err(unsupported("DISTINCT, ORDER BY or FILTER in a window function's call"));
        }
        let spec = match over {
            ast::WindowType::NamedWindow(name) => look_up(name, block.windows)?,
            ast::WindowType::WindowSpec(spec) => specify(spec, block.windows)?,
        };
        let site = site.within(Place::InWindow);
        let (signature, args) = resolve(&call.name, self.exprs(call.args.iter().copied(), site)?)?;
        check_window_clauses(signature.name, spec)?;
        // Even in ORDER BY, what the WINDOW clause says is about the columns of FROM.
        let [for_partition, for_order, for_frame] =
            spec.are_named.map(|is_named| match site.scope {
                Scope { names: Names::Outputs(_), parent: Some(scope) } if is_named => {
                    Site { scope, ..site }
                }
                _ => site,
            });
        let partition = self.exprs(spec.partition, for_partition)?;
        let order = self.orderings(spec.order, |binder, key| binder.expr(key, for_order))?;
        let (unit, bounds) = self.frame(spec.frame, &order, for_frame)?;
        let ignore_nulls = call.nulls == Some(NullTreatment::IgnoreNulls);
        let function = signature.name;
        let window = WindowUse { function, args, ignore_nulls, partition, order, unit, bounds };
        Ok(self.defer(Symbol::new(function, signature.result), Deferred::Window(Box::new(window))))
    }

    fn frame(
        &mut self,
        frame: Option<&ast::WindowFrame>,
        order: &[Ordering],
        site: Site<'_>,
    ) -> Result<(FrameUnit, [Bound; 2])> {
        use WindowFrameBound::{CurrentRow, Following, Preceding};
        let Some(ast::WindowFrame { units, start_bound: start, end_bound }) = frame else {
            let bounds = [FrameBound::UnboundedPreceding, FrameBound::CurrentRow];
            return Ok((FrameUnit::Range, bounds.map(Bound::Fixed)));
        };
        let end = end_bound.as_ref().unwrap_or(&CurrentRow);
        if let (Following(None), _)
        | (_, Preceding(None))
        | (CurrentRow, Preceding(_))
        | (Following(_), Preceding(_) | CurrentRow) = (start, end)
        {
            let message = "Window frame cannot start after it ends";
            return Err(ErrorKind::InvalidWindowFrame.because(message));
        }
        let unit = match units {
            WindowFrameUnits::Rows => FrameUnit::Rows,
            WindowFrameUnits::Range => FrameUnit::Range,
            WindowFrameUnits::Groups => FrameUnit::Groups,
        };
        let mut bind = |bound: &WindowFrameBound| match bound {
            Preceding(None) => Ok(Bound::Fixed(FrameBound::UnboundedPreceding)),
            CurrentRow => Ok(Bound::Fixed(FrameBound::CurrentRow)),
            Following(None) => Ok(Bound::Fixed(FrameBound::UnboundedFollowing)),
            Preceding(Some(offset)) | Following(Some(offset)) => {
                offset_bound(unit, matches!(bound, Preceding(_)), self.expr(offset, site)?, order)
                    .map_err(|error| error.at(start_of(offset)))
            }
        };
        Ok((unit, [bind(start)?, bind(end)?]))
    }

    /// Calls that share their partitioning and order share a node.
    pub(super) fn add_windows(
        &mut self,
        plan: Plan,
        mut uses: Vec<(Symbol, WindowUse)>,
    ) -> Result<Plan> {
        if uses.is_empty() {
            return Ok(plan);
        }
        let plan = self.filter(plan, Expr::all(uses.iter().flat_map(|(_, used)| used.checks())))?;
        let operands =
            uses.iter_mut().flat_map(|(_, used)| used.operands()).map(|operand| &*operand);
        let (plan, computed) = self.compute(plan, &operands.collect_vec())?;
        let mut windows: Vec<Window> = Vec::new();
        for (symbol, used) in uses {
            let partition = computed.symbols(&used.partition).into_iter().unique().collect_vec();
            let order = computed.sort_keys(&used.order);
            let call = (symbol, used.call(&computed));
            match windows
                .iter_mut()
                .find(|other| other.partition == partition && other.order == order)
            {
                Some(shared) => shared.calls.push(call),
                None => {
                    self.grow(plan.outputs.len() + windows.len())?;
                    windows.push(Window { partition, order, calls: vec![call] });
                }
            }
        }
        Ok(windows.into_iter().fold(plan, |plan, window| plan.then(Operator::Window(window))))
    }
}

fn check_window_clauses(function: &str, spec: Specification<'_>) -> Result<()> {
    match function {
        "lag" | "lead" if spec.order.is_empty() => Err(ErrorKind::MissingOrderBy
            .because(format!("{function} function requires an ORDER BY window clause"))),
        // These look at the whole partition, so a frame would be silently ignored.
        "lag" | "lead" | "ntile" | "rank" | "dense_rank" | "percent_rank" | "cume_dist"
        | "row_number"
            if spec.frame.is_some() =>
        {
            Err(ErrorKind::InvalidWindowFrame
                .because(format!("Cannot specify window frame for {function} function")))
        }
        _ => Ok(()),
    }
}

fn offset_bound(
    unit: FrameUnit,
    preceding: bool,
    offset: Expr,
    order: &[Ordering],
) -> Result<Bound> {
    let ty = offset.ty();
    let mismatch = || {
        ErrorKind::TypeMismatch
            .because(format!("This {unit} frame cannot have an offset of type {ty}"))
    };
    if unit != FrameUnit::Rows && order.is_empty() {
        let message =
            format!("Window frame of type {unit} PRECEDING or FOLLOWING requires ORDER BY");
        return Err(ErrorKind::MissingOrderBy.because(message));
    }
    if unit != FrameUnit::Range {
        if !ty.is_integer() && !matches!(ty, Type::Decimal { scale: 0, .. }) {
            return Err(mismatch());
        }
        let direction = if preceding { FrameBound::Preceding } else { FrameBound::Following };
        // An offset beyond any partition's length reaches its end.
        let offset = match ty {
            Type::Decimal { precision: 19.., .. } => {
                scalar_call("least", vec![offset, Expr::bigint(i64::MAX)])?
            }
            _ => offset,
        };
        return Ok(Bound::Offset(direction, offset.cast(&Type::BigInt)));
    }
    let [Ordering { value: key, descending, .. }] = order else {
        let message = "Window frame of type RANGE PRECEDING or FOLLOWING requires one sort item";
        return Err(ErrorKind::InvalidOrderBy.because(message));
    };
    let is_interval = matches!(ty, Type::IntervalDay | Type::IntervalYear);
    if if key.ty().is_numeric() { !ty.is_numeric() } else { !is_interval } {
        return Err(mismatch());
    }
    let op = if preceding == *descending { Arithmetic::Add } else { Arithmetic::Subtract };
    let bound = arithmetic(key.clone(), op, offset.clone())?;
    let common = comparison_type(&key.ty(), op, &bound.ty())?;
    Ok(Bound::Value { key: coerce(key.clone(), &common), bound: coerce(bound, &common), offset })
}
