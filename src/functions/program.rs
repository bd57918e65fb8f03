//! An expression with its columns located, its kernels chosen and its constants worked out.

use arrow::array::ArrayRef;

use super::call::{Closure, KernelCall, Memo, Operand};
use super::failure::may_fail;
use super::{arithmetic, cast, membership, predicates, registry};
use crate::control::{Control, HostGuard};
use crate::error::{ErrorKind, Result};
use crate::plan::{Expr, Symbol, Type};

pub struct Program {
    pub instruction: Instruction,
    pub ty: Type,
    /// It cannot fail and takes about a cycle a row, so picking out the rows that need it would
    /// cost more than running it on all.
    pub cheap: bool,
}

/// The conditional forms are not kernels, because they choose which rows their parts may see.
pub enum Instruction {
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
    Lambda {
        captured: Vec<Program>,
        body: Box<Program>,
    },
}

type BoxedKernel = Box<dyn Fn(&KernelCall) -> Result<ArrayRef> + Send + Sync>;

/// A kernel with the programs that compute its arguments.
pub struct Application {
    pub args: Vec<Program>,
    kernel: BoxedKernel,
    types: Vec<Type>,
    deterministic: bool,
    memo: Memo,
}

impl Application {
    fn new(
        args: Vec<Program>,
        kernel: impl Fn(&KernelCall) -> Result<ArrayRef> + Send + Sync + 'static,
    ) -> Self {
        let (types, kernel) = (types_of(&args), Box::new(kernel));
        Self { args, kernel, types, deterministic: true, memo: Memo::new() }
    }

    /// If every argument is constant, the kernel runs on one row and the result is constant too.
    pub fn run(
        &self,
        args: &[Operand],
        lambdas: &[Closure],
        result: &Type,
        rows: usize,
        control: &Control,
    ) -> Result<Operand> {
        let constant =
            self.deterministic && lambdas.is_empty() && args.iter().all(|arg| arg.constant);
        let rows = if constant { 1 } else { rows };
        let (types, memo) = (&self.types, &self.memo);
        let call = KernelCall { args, lambdas, types, result, rows, control, lenient: false, memo };
        Ok(Operand { array: (self.kernel)(&call)?, constant })
    }
}

impl Program {
    pub fn new(expr: &Expr, layout: &[Symbol]) -> Result<Self> {
        if let Some(in_turn) = in_list_in_turn(expr) {
            return Self::new(&in_turn, layout);
        }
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
        let cheap = children.iter().all(|child| child.cheap) && is_cheap(expr, &children);
        let instruction = match *expr {
            Expr::Symbol(ref symbol) => {
                let position = layout.iter().position(|column| column == symbol);
                Instruction::Column(position.ok_or_else(|| {
                    let message = format!("Symbol {symbol} is not among the inputs {layout:?}");
                    ErrorKind::GenericInternalError.because(message)
                })?)
            }
            Expr::Literal(ref value, _) => Instruction::Constant(Operand::constant(value, &ty)),
            Expr::And(_) | Expr::Or(_) => {
                // A term that cannot fail may run early; the others may depend on their guards.
                children.sort_by_key(|term| !term.cheap);
                Instruction::Connective { decisive: matches!(expr, Expr::Or(_)), terms: children }
            }
            Expr::Case { .. } => {
                let otherwise = Box::new(children.remove(children.len() - 1));
                let branches = itertools::Itertools::tuples(children.into_iter()).collect();
                Instruction::Case { branches, otherwise }
            }
            Expr::DynamicFilter(_) => {
                let message = "A dynamic filter was left in an expression";
                return Err(ErrorKind::GenericInternalError.because(message));
            }
            Expr::Coalesce(_) => Instruction::Coalesce(children),
            Expr::Try(_) => Instruction::Try(Box::new(children.remove(0))),
            Expr::Lambda { ref lambda, .. } => {
                let body = Box::new(Self::new(&lambda.body, &lambda.parameters)?);
                Instruction::Lambda { captured: children, body }
            }
            Expr::Call { function, .. } => {
                let kernel = registry::scalar_kernel(function, &types_of(&children))?;
                let deterministic = registry::always_answers_alike(function);
                Instruction::Apply(Application {
                    deterministic,
                    ..Application::new(children, kernel)
                })
            }
            Expr::Cast { safe, .. } => {
                apply(children, move |call| cast::cast(&KernelCall { lenient: safe, ..*call }))
            }
            Expr::Arithmetic { op, .. } => apply(children, move |call| arithmetic::apply(op, call)),
            Expr::Negate(_) => apply(children, arithmetic::negate),
            Expr::Compare { op, .. } => apply(children, move |call| predicates::apply(op, call)),
            Expr::Between { .. } => apply(children, predicates::between),
            Expr::In { .. } => in_list(children),
            Expr::IsNull(_) => apply(children, predicates::is_null),
            Expr::Not(_) => apply(children, predicates::not),
        };
        Ok(match fold(&instruction, &ty) {
            Some(constant) => {
                Self { instruction: Instruction::Constant(constant), ty, cheap: true }
            }
            None => Self { instruction, ty, cheap },
        })
    }

    fn as_constant(&self) -> Option<&Operand> {
        if let Instruction::Constant(constant) = &self.instruction { Some(constant) } else { None }
    }
}

fn types_of(args: &[Program]) -> Vec<Type> {
    args.iter().map(|arg| arg.ty.clone()).collect()
}

fn apply(
    args: Vec<Program>,
    kernel: impl Fn(&KernelCall) -> Result<ArrayRef> + Send + Sync + 'static,
) -> Instruction {
    Instruction::Apply(Application::new(args, kernel))
}

/// Trino computes an entry of an IN list only for the rows that no earlier one has matched. That
/// shows if an entry can fail, and such a list is run as an OR.
#[inline(never)]
fn in_list_in_turn(expr: &Expr) -> Option<Expr> {
    let Expr::In { value, list } = expr else { return None };
    // The value is computed again for each entry, so lists inside it would multiply.
    let can_repeat = || {
        registry::is_deterministic(value) && !value.contains(&|it| matches!(it, Expr::In { .. }))
    };
    if !list.iter().any(may_fail) || !can_repeat() {
        return None;
    }
    let (risky, safe): (Vec<_>, Vec<_>) = list.iter().cloned().partition(may_fail);
    let safe = (!safe.is_empty()).then(|| Expr::In { value: value.clone(), list: safe });
    let risky = risky.into_iter().map(|entry| Expr::clone(value).equals(entry));
    Some(Expr::Or(safe.into_iter().chain(risky).collect()))
}

/// A long list of constants becomes a set, and is then no argument any more.
fn in_list(mut args: Vec<Program>) -> Instruction {
    let list: Option<Vec<_>> = args[1..].iter().map(Program::as_constant).collect();
    let Some(set) = list.and_then(|list| membership::ConstantSet::new(&list, &args[0].ty)) else {
        return apply(args, membership::equals_any);
    };
    args.truncate(1);
    apply(args, move |call| set.contains(call))
}

/// Stands in for a query's memory guard while constants are worked out ahead of the query. What it
/// stops is computed when the query runs.
pub fn small_results_only() -> Control {
    Control::guarded(HostGuard { limit: 4 << 20, allocated: || 0 })
}

/// A constant that fails is left as it is, because no row may ever reach it.
fn fold(instruction: &Instruction, ty: &Type) -> Option<Operand> {
    let Instruction::Apply(application) = instruction else { return None };
    let args = application.args.iter().map(|arg| arg.as_constant().cloned());
    let args: Vec<_> = args.collect::<Option<_>>().filter(|_| application.deterministic)?;
    application.run(&args, &[], ty, 1, &small_results_only()).ok()
}

fn is_cheap(expr: &Expr, children: &[Program]) -> bool {
    match expr {
        Expr::Symbol(_) | Expr::Literal(..) | Expr::IsNull(_) | Expr::Not(_) => true,
        Expr::And(_) | Expr::Or(_) => true,
        Expr::Compare { .. } | Expr::Between { .. } => {
            children[0].ty.fixed_width().is_some_and(|_| children[0].ty != Type::Uuid)
        }
        Expr::Arithmetic { ty, .. } | Expr::Cast { ty, .. } => {
            *ty == Type::Double && children[0].ty.is_numeric()
        }
        Expr::Call { .. }
        | Expr::Negate(_)
        | Expr::In { .. }
        | Expr::Case { .. }
        | Expr::Coalesce(_)
        | Expr::Try(_)
        | Expr::Lambda { .. }
        | Expr::DynamicFilter(_) => false,
    }
}
