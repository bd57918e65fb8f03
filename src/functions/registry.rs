//! The table of functions, and the choice among a function's overloads.

use std::sync::{LazyLock, OnceLock};

use arrow::array::ArrayRef;
use hashbrown::HashMap;
use itertools::Itertools;

use super::aggregate::{self, Accumulator, NewAccumulator};
use super::call::Kernel;
use super::coercion::coerces;
use super::shape::{self, Shape};
use super::window::{self, WindowInput, WindowKernel};
use super::{declared, scalar};
use crate::error::{Error, ErrorKind, Result};
use crate::plan::{Expr, Type};

static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let mut registry = Registry::default();
    scalar::register(&mut registry);
    aggregate::register(&mut registry);
    window::register(&mut registry);
    registry
});

/// Asked only when `REGISTRY` has no answer, so that few queries pay for reading it.
static DECLARED: LazyLock<Registry> = LazyLock::new(|| {
    let mut registry = Registry::default();
    declared::register(&mut registry);
    registry
});

/// Those that only the server has, such as its plugins'. A process talks to one server at most.
static OF_SERVER: OnceLock<Registry> = OnceLock::new();

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Scalar,
    Aggregate,
    Window,
}

/// A function or operator, resolved for its arguments.
#[derive(Clone, Debug)]
pub struct Signature {
    pub name: &'static str,
    /// The type that each argument must be cast to.
    pub args: Vec<Type>,
    pub result: Type,
}

/// A row of SHOW FUNCTIONS.
pub struct FunctionListing {
    pub name: &'static str,
    pub result: String,
    pub args: String,
    pub kind: Kind,
    pub deterministic: bool,
    pub description: &'static str,
}

#[derive(Default)]
pub struct Registry {
    functions: Vec<Function>,
    by_name: HashMap<&'static str, usize>,
}

pub struct Function {
    /// The name that plans use. One that starts with `$` is an operator's.
    name: &'static str,
    description: &'static str,
    deterministic: bool,
    propagates_null: bool,
    nullable: bool,
    /// The type that Trino compiles the second argument to, if that is a pattern.
    pattern_type: Option<&'static str>,
    /// Whether Trino declares that a call with these arguments never fails.
    never_fails: fn(&[Expr]) -> bool,
    check: fn(&[Type]) -> Result<()>,
    /// The first that fits is chosen, so narrower types come first.
    overloads: Vec<Overload>,
}

struct Overload {
    params: Vec<Shape>,
    required: usize,
    variadic: bool,
    result: Shape,
    body: Body,
}

#[derive(Clone, Copy)]
enum Body {
    Scalar(Kernel),
    Aggregate(NewAccumulator),
    Window(WindowKernel),
    /// The binder turns it into another expression; it is here to be listed and suggested.
    Syntax,
    /// Trino has it, and joinlab can only plan it.
    NotRun(Kind),
}

impl Registry {
    /// The first name is the one that plans use, and the others are its aliases.
    pub fn define(&mut self, names: &[&'static str], description: &'static str) -> &mut Function {
        self.by_name.extend(names.iter().map(|name| (*name, self.functions.len())));
        self.functions.push_mut(Function {
            name: names[0],
            description,
            deterministic: true,
            propagates_null: true,
            nullable: false,
            pattern_type: None,
            never_fails: |_| false,
            check: |_| Ok(()),
            overloads: Vec::new(),
        })
    }

    /// A function that another subject has defined, to add overloads to.
    pub fn extend(&mut self, name: &str) -> &mut Function {
        &mut self.functions[self.by_name[name]]
    }

    fn get(&self, name: &str) -> Option<&Function> {
        self.by_name.get(name).map(|index| &self.functions[*index])
    }
}

impl Function {
    pub fn scalar(&mut self, params: &[Shape], result: Shape, kernel: Kernel) -> &mut Self {
        self.overload(params, result, Body::Scalar(kernel))
    }

    /// Like [`Self::scalar`], with the types as SHOW FUNCTIONS prints them.
    pub fn spelt(
        &mut self,
        params: &'static str,
        result: &'static str,
        kernel: Kernel,
    ) -> &mut Self {
        self.scalar(&Shape::read_list(params), Shape::read(result), kernel)
    }

    pub fn aggregate(
        &mut self,
        params: &[Shape],
        result: Shape,
        body: NewAccumulator,
    ) -> &mut Self {
        self.overload(params, result, Body::Aggregate(body))
    }

    pub fn window(&mut self, params: &[Shape], result: Shape, kernel: WindowKernel) -> &mut Self {
        self.overload(params, result, Body::Window(kernel))
    }

    pub fn syntax(&mut self, params: &[Shape], result: Shape) -> &mut Self {
        self.overload(params, result, Body::Syntax).accepting_nulls()
    }

    pub fn not_run(&mut self, kind: Kind, params: &[Shape], result: Shape) -> &mut Self {
        self.overload(params, result, Body::NotRun(kind))
    }

    /// Names the type that Trino compiles the second argument to, which plans print.
    pub fn with_pattern(&mut self, ty: &'static str) -> &mut Self {
        self.pattern_type = Some(ty);
        self
    }

    /// Lets calls leave out this many of the last overload's last parameters.
    pub fn optional(&mut self, count: usize) -> &mut Self {
        self.last_overload().required -= count;
        self
    }

    /// Lets calls repeat the last overload's last parameter.
    pub fn variadic(&mut self) -> &mut Self {
        self.last_overload().variadic = true;
        self
    }

    pub fn nondeterministic(&mut self) -> &mut Self {
        self.deterministic = false;
        self
    }

    /// Declares that a null argument does not make the result NULL.
    pub fn accepting_nulls(&mut self) -> &mut Self {
        self.propagates_null = false;
        self
    }

    /// Repeats Trino's declaration that the result can be NULL although no argument is.
    pub fn nullable(&mut self) -> &mut Self {
        self.nullable = true;
        self
    }

    /// Repeats Trino's declaration that no argument makes the function fail. Plans depend on the
    /// declaration and not on the truth, so `strpos` lacks it, and `mod` has it.
    pub fn never_fails(&mut self) -> &mut Self {
        self.never_fails_if(|_| true)
    }

    /// For a function of which Trino declares only some overloads safe.
    pub fn never_fails_if(&mut self, is_safe: fn(&[Expr]) -> bool) -> &mut Self {
        self.never_fails = is_safe;
        self
    }

    /// For arguments that Trino refuses under another name than FUNCTION_NOT_FOUND.
    pub fn checked_by(&mut self, check: fn(&[Type]) -> Result<()>) -> &mut Self {
        self.check = check;
        self
    }

    /// For a function that orders its arguments.
    pub fn ordering(&mut self) -> &mut Self {
        self.checked_by(|args| match args.last() {
            Some(Type::Function(_)) => Ok(()),
            _ => check_orderable(args),
        })
    }

    fn overload(&mut self, params: &[Shape], result: Shape, body: Body) -> &mut Self {
        let (params, required) = (params.to_vec(), params.len());
        self.overloads.push(Overload { params, required, variadic: false, result, body });
        self
    }

    fn last_overload(&mut self) -> &mut Overload {
        self.overloads.last_mut().expect("an overload is declared before it is qualified")
    }

    fn kind(&self) -> Kind {
        match self.overloads[0].body {
            Body::Scalar(_) | Body::Syntax => Kind::Scalar,
            Body::Aggregate(_) => Kind::Aggregate,
            Body::Window(_) => Kind::Window,
            Body::NotRun(kind) => kind,
        }
    }

    fn fits(&self, args: &[Type]) -> impl Iterator<Item = (Signature, &Overload)> {
        self.overloads.iter().filter_map(|overload| {
            let too_many = args.len() > overload.params.len() && !overload.variadic;
            if args.len() < overload.required || too_many {
                return None;
            }
            let (args, result) = shape::bind(&overload.params, &overload.result, args)?;
            Some((Signature { name: self.name, args, result }, overload))
        })
    }

    /// For overloads that are in no order.
    fn narrowest_fit(&self, args: &[Type]) -> Option<(Signature, &Overload)> {
        self.fits(args).reduce(|best, next| {
            let is_narrower = next.0.args.iter().zip(&best.0.args).all(|(a, b)| coerces(a, b));
            if is_narrower { next } else { best }
        })
    }

    /// Each way to call the function: its parameters and its result.
    fn forms(&self) -> impl Iterator<Item = (String, &Shape)> {
        self.overloads.iter().flat_map(|overload| {
            (overload.required..=overload.params.len()).map(|count| {
                let more = if overload.variadic { ", ..." } else { "" };
                let params = overload.params[..count].iter().format(", ");
                (format!("{params}{more}"), &overload.result)
            })
        })
    }
}

pub fn check_orderable(args: &[Type]) -> Result<()> {
    match args.iter().find(|ty| !ty.is_orderable()) {
        Some(ty) => Err(ErrorKind::FunctionNotFound.because(format!("Type {ty} is not orderable"))),
        None => Ok(()),
    }
}

fn find(name: &str) -> Option<&'static Function> {
    REGISTRY.get(name).or_else(|| find_declared(name))
}

fn find_declared(name: &str) -> Option<&'static Function> {
    DECLARED.get(name).or_else(|| OF_SERVER.get()?.get(name))
}

/// Lets a server's own functions be planned. Each row has the first five cells of SHOW FUNCTIONS.
pub fn declare_functions(rows: impl Iterator<Item = [String; 5]>) {
    OF_SERVER.get_or_init(|| {
        let unknown = rows.filter(|[name, ..]| find(name).is_none()).sorted();
        let mut registry = Registry::default();
        declared::declare(
            &mut registry,
            unknown.map(|row| row.map(|it| &*it.to_lowercase().leak())),
        );
        registry
    });
}

fn choose(name: &str, args: &[Type]) -> Result<(Signature, Body)> {
    let Some(function) = find(name) else {
        let error =
            ErrorKind::FunctionNotFound.because(format!("Function '{name}' not registered"));
        return Err(error.suggest(name, REGISTRY.by_name.keys().filter(|name| is_listed(name))));
    };
    (function.check)(args)?;
    let own = REGISTRY.get(name).and_then(|function| function.fits(args).next());
    match own.or_else(|| find_declared(name)?.narrowest_fit(args)) {
        Some((signature, overload)) => Ok((signature, overload.body)),
        None => {
            let expected = function.forms().map(|(params, _)| format!("{name}({params})"));
            Err(ErrorKind::FunctionNotFound.because(format!(
                "Unexpected parameters ({}) for function {name}. Expected: {}",
                args.iter().format(", "),
                expected.format(", ")
            )))
        }
    }
}

fn is_listed(name: &str) -> bool {
    !name.starts_with('$')
}

fn cannot_run((Signature { name, args, .. }, body): (Signature, Body)) -> Error {
    ErrorKind::NotSupported.because(match body {
        Body::NotRun(_) => format!(
            "Trino has {name}({}), but joinlab does not run it. EXPLAIN and EXPLAIN WHY work",
            args.iter().format(", ")
        ),
        Body::Scalar(_) | Body::Aggregate(_) | Body::Window(_) | Body::Syntax => {
            format!("Function {name} cannot be called in this way")
        }
    })
}

/// Fails with FUNCTION_NOT_FOUND, offering the nearest name or the expected arguments.
pub fn resolve(name: &str, args: &[Type]) -> Result<Signature> {
    choose(name, args).map(|(signature, _)| signature)
}

/// Whether the call would run, and not just be planned.
pub fn runs(name: &str, args: &[Type]) -> bool {
    choose(name, args).is_ok_and(|(_, body)| !matches!(body, Body::NotRun(_)))
}

pub fn kind_of(name: &str) -> Option<Kind> {
    find(name).map(Function::kind)
}

/// Sorted by name.
pub fn listings() -> Vec<FunctionListing> {
    let names = REGISTRY.by_name.iter().filter(|(name, _)| is_listed(name)).sorted();
    let listings = names.flat_map(|(name, index)| {
        let function = &REGISTRY.functions[*index];
        function.forms().map(|(args, result)| FunctionListing {
            name,
            result: result.to_string(),
            args,
            kind: function.kind(),
            deterministic: function.deterministic,
            description: function.description,
        })
    });
    listings.collect()
}

/// Whether the expression gives one answer for one row. If not, the planner may neither copy it
/// nor move it to where it would run for other rows.
pub fn is_deterministic(expr: &Expr) -> bool {
    !expr.contains(&|part| match part {
        Expr::Call { function, .. } => !always_answers_alike(function),
        Expr::Lambda { lambda, .. } => !is_deterministic(&lambda.body),
        _ => false,
    })
}

/// Whether the result is NULL whenever an argument is.
pub fn propagates_null(function: &str) -> bool {
    find(function).is_some_and(|function| function.propagates_null)
}

/// Whether the result can be NULL although no argument is.
pub fn is_nullable(function: &str) -> bool {
    find(function).is_some_and(|function| function.nullable)
}

/// The type that Trino compiles the function's second argument to, if that is a pattern.
pub fn pattern_type(function: &str) -> Option<&'static str> {
    find(function)?.pattern_type
}

pub fn never_fails(function: &str, args: &[Expr]) -> bool {
    find(function).is_none_or(|function| (function.never_fails)(args))
}

pub fn always_answers_alike(function: &str) -> bool {
    find(function).is_none_or(|function| function.deterministic)
}

pub fn scalar_kernel(function: &str, args: &[Type]) -> Result<Kernel> {
    match choose(function, args)? {
        (_, Body::Scalar(kernel)) => Ok(kernel),
        other => Err(cannot_run(other)),
    }
}

/// `args` are the types of a resolved [`Signature`].
pub fn accumulator(function: &str, args: &[Type]) -> Result<Box<dyn Accumulator>> {
    match choose(function, args)? {
        (signature, Body::Aggregate(start)) => Ok(start(signature)),
        other => Err(cannot_run(other)),
    }
}

/// The type that the partial step outputs, or none if the aggregate runs in a single step.
pub fn state_type(function: &str, args: &[Type]) -> Option<Type> {
    match choose(function, args).ok()? {
        (signature, Body::Aggregate(start)) => start(signature).state_type(),
        // Trino's states are mostly of this type.
        (_, Body::NotRun(_)) => Some(Type::Varbinary),
        (_, Body::Scalar(_) | Body::Window(_) | Body::Syntax) => None,
    }
}

/// A window function, or an aggregate over each row's frame.
pub fn evaluate_window(function: &str, args: &[Type], input: &WindowInput) -> Result<ArrayRef> {
    match choose(function, args)? {
        (_, Body::Window(kernel)) => kernel(input),
        (signature, Body::Aggregate(start)) => {
            start(signature).over_frames(input.args, input.frames, input.control)
        }
        other => Err(cannot_run(other)),
    }
}
