//! An expression with its columns located, its kernels chosen and its constants worked out.

use arrow::array::ArrayRef;

use super::call::{Call, Memo, Operand};
use super::coercion::is_nested;
use super::{arithmetic, cast, comparison, membership, registry};
use crate::control::{Control, HostGuard};
use crate::error::{ErrorKind, Result};
use crate::plan::{Expr, Symbol, Type};

pub struct Program {
    pub step: Step,
    pub ty: Type,
    /// It cannot fail and takes about a cycle a row, so picking out the rows that need it would
    /// cost more than running it on all.
    pub cheap: bool,
}

pub enum Step {
    Column(usize),
    Constant(Operand),
    Apply(Application),
    /// AND, which a FALSE decides, or OR, which a TRUE decides.
    Connective {
        decisive: bool,
        terms: Vec<Program>,
    },
    Case {
        branches: Vec<(Program, Program)>,
        otherwise: Box<Program>,
    },
    Coalesce(Vec<Program>),
    Try(Box<Program>),
}

type BoxedKernel = Box<dyn Fn(&Call) -> Result<ArrayRef> + Send + Sync>;

pub struct Application {
    pub args: Vec<Program>,
    kernel: BoxedKernel,
    types: Vec<Type>,
    deterministic: bool,
    memo: Memo,
}

impl Application {
    pub fn run(
        &self,
        args: &[Operand],
        result: &Type,
        rows: usize,
        control: &Control,
    ) -> Result<Operand> {
        let constant = self.deterministic && args.iter().all(|arg| arg.constant);
        let rows = if constant { 1 } else { rows };
        let (types, memo) = (&self.types, &self.memo);
        let call = Call { args, types, result, rows, control, lenient: false, memo };
        Ok(Operand { array: (self.kernel)(&call)?, constant })
    }
}

impl Program {
    pub fn new(expr: &Expr, layout: &[Symbol]) -> Result<Self> {
        let mut children = Vec::new();
        for child in expr.children() {
            children.push(Self::new(child, layout)?);
        }
        Self::assemble(expr, children, layout)
    }

    /// Apart from [`Self::new`], so that a deep expression does not stack this frame up.
    #[inline(never)]
    fn assemble(expr: &Expr, mut children: Vec<Self>, layout: &[Symbol]) -> Result<Self> {
        let ty = expr.ty();
        let mut cheap = children.iter().all(|child| child.cheap) && is_cheap(expr, &children);
        let step = match expr {
            Expr::Symbol(symbol) => {
                let position = layout.iter().position(|column| column == symbol);
                Step::Column(position.ok_or_else(|| {
                    let message = format!("Symbol {symbol} is not among the inputs {layout:?}");
                    ErrorKind::GenericInternalError.because(message)
                })?)
            }
            Expr::Literal(value, ty) => Step::Constant(Operand::constant(value, ty)),
            Expr::And(_) | Expr::Or(_) => {
                // A term that cannot fail may run early; the others may depend on their guards.
                children.sort_by_key(|term| !term.cheap);
                Step::Connective { decisive: matches!(expr, Expr::Or(_)), terms: children }
            }
            Expr::Case { .. } => {
                let otherwise = Box::new(children.remove(children.len() - 1));
                let branches = itertools::Itertools::tuples(children.into_iter()).collect();
                Step::Case { branches, otherwise }
            }
            Expr::Coalesce(_) => Step::Coalesce(children),
            Expr::Try(_) => Step::Try(Box::new(children.remove(0))),
            _ => {
                let application = application(expr, children)?;
                match fold(&application, &ty) {
                    Some(constant) => {
                        cheap = true;
                        Step::Constant(constant)
                    }
                    None => Step::Apply(application),
                }
            }
        };
        Ok(Self { step, ty, cheap })
    }

    fn as_constant(&self) -> Option<&Operand> {
        if let Step::Constant(constant) = &self.step { Some(constant) } else { None }
    }
}

fn application(expr: &Expr, mut args: Vec<Program>) -> Result<Application> {
    let mut types: Vec<_> = args.iter().map(|arg| arg.ty.clone()).collect();
    let mut deterministic = true;
    let kernel: BoxedKernel = match *expr {
        Expr::Call { function, .. } => {
            deterministic = registry::always_answers_alike(function);
            Box::new(registry::scalar_kernel(function, &types)?)
        }
        Expr::Cast { safe, .. } => {
            Box::new(move |call| cast::cast(&Call { lenient: safe, ..*call }))
        }
        Expr::Arithmetic { op, .. } => Box::new(move |call| arithmetic::apply(op, call)),
        Expr::Negate(_) => Box::new(arithmetic::negate),
        Expr::Compare { op, .. } => Box::new(move |call| comparison::apply(op, call)),
        Expr::Between { .. } => Box::new(comparison::between),
        Expr::In { .. } => {
            let list: Option<Vec<_>> = args[1..].iter().map(Program::as_constant).collect();
            match list.and_then(|list| membership::Set::new(&list, &types[0])) {
                Some(set) => {
                    args.truncate(1);
                    types.truncate(1);
                    Box::new(move |call| set.contains(call))
                }
                None => Box::new(membership::equals_any),
            }
        }
        Expr::IsNull(_) => Box::new(comparison::is_null),
        _ => Box::new(comparison::not),
    };
    Ok(Application { args, kernel, types, deterministic, memo: Memo::new() })
}

/// Stands in for a query's memory guard while constants are worked out ahead of the query. What it
/// stops is computed when the query runs.
pub fn small_results_only() -> Control {
    Control::guarded(HostGuard { limit: 4 << 20, allocated: || 0 })
}

/// A constant that fails is left as it is, because no row may ever reach it.
fn fold(application: &Application, ty: &Type) -> Option<Operand> {
    let args = application.args.iter().map(|arg| arg.as_constant().cloned());
    let args: Vec<_> = args.collect::<Option<_>>().filter(|_| application.deterministic)?;
    application.run(&args, ty, 1, &small_results_only()).ok()
}

fn is_cheap(expr: &Expr, children: &[Program]) -> bool {
    match expr {
        Expr::Symbol(_) | Expr::Literal(..) | Expr::IsNull(_) | Expr::Not(_) => true,
        Expr::And(_) | Expr::Or(_) => true,
        Expr::Compare { .. } | Expr::Between { .. } => {
            !is_nested(&children[0].ty) && !children[0].ty.is_varchar()
        }
        Expr::Arithmetic { ty, .. } | Expr::Cast { ty, .. } => {
            *ty == Type::Double && children[0].ty.is_numeric()
        }
        _ => false,
    }
}
