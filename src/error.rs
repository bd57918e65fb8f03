//! A failure: Trino's name for it, a message, and where in the statement it lies.

use std::fmt;

use arrow::error::ArrowError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a statement failed.
#[derive(Clone, Debug, thiserror::Error)]
pub struct Error {
    pub(crate) kind: ErrorKind,
    pub(crate) message: String,
    pub(crate) position: Option<Position>,
    /// Whether the message ends with a guess at what was meant. It gets only one.
    pub(crate) has_hint: bool,
}

/// A place in a statement's text. Lines and columns count characters from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: u64,
    pub column: u64,
}

/// Trino's error names, which print in upper snake case.
#[derive(Clone, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum ErrorKind {
    AmbiguousName,
    AlreadyExists,
    CatalogNotFound,
    ColumnNotFound,
    ColumnTypeUnknown,
    ConstraintViolation,
    DivisionByZero,
    DuplicateColumnName,
    DuplicateNamedQuery,
    DuplicateProperty,
    DuplicateWindowName,
    ExceededFunctionMemoryLimit,
    ExceededGlobalMemoryLimit,
    ExceededHostMemoryLimit,
    ExceededLocalMemoryLimit,
    ExpressionNotAggregate,
    ExpressionNotConstant,
    ExpressionNotInDistinct,
    ExpressionNotScalar,
    FunctionNotAggregate,
    FunctionNotFound,
    FunctionNotWindow,
    GenericInternalError,
    GenericUserError,
    HiveColumnOrderMismatch,
    InvalidAnalyzeProperty,
    InvalidArguments,
    InvalidCastArgument,
    InvalidColumnProperty,
    InvalidColumnReference,
    InvalidFunctionArgument,
    InvalidLiteral,
    InvalidOrderBy,
    InvalidParameterUsage,
    InvalidPartitionBy,
    InvalidProcedureArgument,
    InvalidRecursiveReference,
    InvalidSchemaProperty,
    InvalidSessionProperty,
    InvalidTableProperty,
    InvalidView,
    InvalidWindowFrame,
    InvalidWindowReference,
    MismatchedColumnAliases,
    MissingColumnAliases,
    MissingColumnName,
    MissingGroupBy,
    MissingOrderBy,
    MissingOver,
    NestedAggregation,
    NestedWindow,
    NotFound,
    NotSupported,
    NullTreatmentNotAllowed,
    NumericValueOutOfRange,
    PermissionDenied,
    ProcedureNotFound,
    QueryHasTooManyStages,
    QueryTextTooLarge,
    RemoteHostGone,
    SchemaAlreadyExists,
    SchemaNotEmpty,
    SchemaNotFound,
    SubqueryMultipleRows,
    SyntaxError,
    TableAlreadyExists,
    TableNotFound,
    TooManyArguments,
    TooManyGroupingSets,
    TypeMismatch,
    TypeNotFound,
    UserCanceled,
    ViewIsRecursive,
    ViewIsStale,
    /// A name that a real Trino server sent.
    Remote(Box<str>),
}

impl ErrorKind {
    /// Trino's type of the error: whose fault it is.
    pub(crate) fn category(&self) -> &'static str {
        match self {
            Self::ExceededGlobalMemoryLimit
            | Self::ExceededHostMemoryLimit
            | Self::ExceededLocalMemoryLimit => "INSUFFICIENT_RESOURCES",
            Self::GenericInternalError => "INTERNAL_ERROR",
            _ => "USER_ERROR",
        }
    }

    pub fn because(self, message: impl Into<String>) -> Error {
        Error { kind: self, message: message.into(), position: None, has_hint: false }
    }
}

impl Error {
    /// Trino's name for the failure, such as `COLUMN_NOT_FOUND`.
    pub fn name(&self) -> &str {
        match &self.kind {
            ErrorKind::Remote(name) => name,
            kind => kind.into(),
        }
    }

    /// What went wrong, without the name and the position.
    pub fn message(&self) -> &str {
        &self.message
    }
}

/// For the engine and joinlab's own front ends. No promise is made about these.
#[doc(hidden)]
impl Error {
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }

    pub fn position(&self) -> Option<Position> {
        self.position
    }

    /// For an error that was placed in another text than the one that the user wrote.
    pub fn moved_to(self, position: Option<Position>) -> Self {
        Self { position, ..self }
    }

    /// Places the error, unless something more exact has placed it already.
    pub fn at(mut self, position: impl Into<Option<Position>>) -> Self {
        self.position = self.position.or(position.into());
        self
    }

    /// Offers the candidate nearest to a misspelt name, if one is near enough to be meant.
    pub fn suggest<S: AsRef<str>>(
        self,
        typed: &str,
        candidates: impl IntoIterator<Item = S>,
    ) -> Self {
        let typed = typed.to_lowercase();
        let nearest = candidates
            .into_iter()
            .filter_map(|candidate| {
                let name = candidate.as_ref().to_lowercase();
                let distance = strsim::damerau_levenshtein(&typed, &name);
                let (shorter, longer) =
                    if name.len() < typed.len() { (&name, &typed) } else { (&typed, &name) };
                let abridged = shorter.len() * 2 > longer.len() && longer.contains(shorter);
                (distance > 0 && (distance * 3 <= longer.len() || abridged))
                    .then(|| (distance, candidate.as_ref().to_owned()))
            })
            .min();
        let Some((_, name)) = nearest else { return self };
        self.hint(&format!("Did you mean '{name}'?"))
    }

    pub(crate) fn hint(self, hint: &str) -> Self {
        if self.has_hint {
            return self;
        }
        Self { message: format!("{}. {hint}", self.message), has_hint: true, ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Query failed ({}): ", self.name())?;
        if let Some(Position { line, column }) = self.position {
            write!(f, "line {line}:{column}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        let is_memory = matches!(error, ArrowError::MemoryError(_));
        let kind = match is_memory {
            true => ErrorKind::ExceededHostMemoryLimit,
            false => ErrorKind::GenericInternalError,
        };
        kind.because(error.to_string())
    }
}
