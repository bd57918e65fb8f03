//! The table of functions, and the choice among a function's overloads.

use std::sync::LazyLock;

use arrow::array::ArrayRef;
use hashbrown::HashMap;
use itertools::Itertools;

use super::aggregate::{self, Accumulator, NewAccumulator};
use super::call::Kernel;
use super::scalar;
use super::shape::{self, Shape};
use super::window::{self, WindowInput, WindowKernel};
use crate::error::{Error, ErrorKind, Result};
use crate::plan::{Expr, Type};

static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let mut registry = Registry::default();
    scalar::register(&mut registry);
    aggregate::register(&mut registry);
    window::register(&mut registry);
    registry
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    /// The name that plans use, then its aliases. A name that starts with `$` is an operator's.
    names: &'static [&'static str],
    description: &'static str,
    deterministic: bool,
    propagates_null: bool,
    nullable: bool,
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
}

impl Registry {
    pub fn define(
        &mut self,
        names: &'static [&'static str],
        description: &'static str,
    ) -> &mut Function {
        self.by_name.extend(names.iter().map(|name| (*name, self.functions.len())));
        self.functions.push_mut(Function {
            names,
            description,
            deterministic: true,
            propagates_null: true,
            nullable: false,
            never_fails: |_| false,
            check: |_| Ok(()),
            overloads: Vec::new(),
        })
    }

    fn get(&self, name: &str) -> Option<&Function> {
        self.by_name.get(name).map(|index| &self.functions[*index])
    }
}

impl Function {
    pub fn scalar(&mut self, params: &[Shape], result: Shape, kernel: Kernel) -> &mut Self {
        self.overload(params, result, Body::Scalar(kernel))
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
        }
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

fn choose(name: &str, args: &[Type]) -> Result<(Signature, Body)> {
    let Some(function) = REGISTRY.get(name) else {
        let error =
            ErrorKind::FunctionNotFound.because(format!("Function '{name}' not registered"));
        return Err(error.suggest(name, REGISTRY.by_name.keys().filter(|name| is_listed(name))));
    };
    (function.check)(args)?;
    let chosen = function.overloads.iter().find_map(|overload| {
        let too_many = args.len() > overload.params.len() && !overload.variadic;
        if args.len() < overload.required || too_many {
            return None;
        }
        let (args, result) = shape::bind(&overload.params, &overload.result, args)?;
        Some((Signature { name: function.names[0], args, result }, overload.body))
    });
    chosen.ok_or_else(|| {
        let expected = function.forms().map(|(params, _)| format!("{name}({params})")).join(", ");
        ErrorKind::FunctionNotFound.because(format!(
            "Unexpected parameters ({}) for function {name}. Expected: {expected}",
            args.iter().format(", ")
        ))
    })
}

fn is_listed(name: &str) -> bool {
    !name.starts_with('$')
}

fn misplaced(name: &str) -> Error {
    ErrorKind::NotSupported.because(format!("Function {name} cannot be called in this way"))
}

/// Fails with FUNCTION_NOT_FOUND, offering the nearest name or the expected arguments.
pub fn resolve(name: &str, args: &[Type]) -> Result<Signature> {
    choose(name, args).map(|(signature, _)| signature)
}

pub fn kind_of(name: &str) -> Option<Kind> {
    REGISTRY.get(name).map(Function::kind)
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
    !expr.contains(
        &|part| matches!(part, Expr::Call { function, .. } if !always_answers_alike(function)),
    )
}

/// Whether the result is NULL whenever an argument is.
pub fn propagates_null(function: &str) -> bool {
    REGISTRY.get(function).is_some_and(|function| function.propagates_null)
}

/// Whether the result can be NULL although no argument is.
pub fn is_nullable(function: &str) -> bool {
    REGISTRY.get(function).is_some_and(|function| function.nullable)
}

pub fn never_fails(function: &str, args: &[Expr]) -> bool {
    REGISTRY.get(function).is_none_or(|function| (function.never_fails)(args))
}

pub fn always_answers_alike(function: &str) -> bool {
    REGISTRY.get(function).is_none_or(|function| function.deterministic)
}

pub fn scalar_kernel(function: &str, args: &[Type]) -> Result<Kernel> {
    match choose(function, args)? {
        (_, Body::Scalar(kernel)) => Ok(kernel),
        _ => Err(misplaced(function)),
    }
}

/// `args` are the types of a resolved [`Signature`].
pub fn accumulator(function: &str, args: &[Type]) -> Result<Box<dyn Accumulator>> {
    match choose(function, args)? {
        (signature, Body::Aggregate(start)) => Ok(start(signature)),
        _ => Err(misplaced(function)),
    }
}

/// The type that the partial step outputs, or none if the aggregate runs in a single step.
pub fn state_type(function: &str, args: &[Type]) -> Option<Type> {
    accumulator(function, args).ok()?.state_type()
}

/// A window function, or an aggregate over each row's frame.
pub fn evaluate_window(function: &str, args: &[Type], input: &WindowInput) -> Result<ArrayRef> {
    match choose(function, args)? {
        (_, Body::Window(kernel)) => kernel(input),
        (signature, Body::Aggregate(start)) => {
            start(signature).over_frames(input.args, input.frames, input.control)
        }
        _ => Err(misplaced(function)),
    }
}
