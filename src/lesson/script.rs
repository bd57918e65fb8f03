//! A lesson's file as steps, each with what its comments ask for.

use itertools::Itertools;

use super::prediction::Question;
use super::prose::paragraphs;
use super::role::Role;
use super::task::Task;
use crate::backend::{Backend, Collected};
use crate::error::{ErrorKind, Result};
use crate::say;
use crate::session::Session;
use crate::sql::{ScriptStep, Splitter, directive, terminated};

/// The newest format that we read. A file that names none is of the first, which has no tasks.
const FORMAT: u32 = 2;

/// The comments that tell the player what to do, and are not shown.
pub(super) const DIRECTIVES: [&str; 11] = [
    "expect-error",
    "expect-that",
    "lesson-format",
    "predict",
    "show-lines",
    "simulator-only",
    "task-allows",
    "task-hint",
    "task-locks",
    "task-query",
    "task-solution",
];

pub struct Lesson {
    pub steps: Vec<Step>,
    /// About comments that are nearly directives.
    pub warnings: Vec<String>,
}

pub struct Step {
    /// Without the hints of its task.
    pub script: ScriptStep,
    pub questions: Vec<Question>,
    pub task: Option<Task>,
}

impl Lesson {
    /// Checks the whole file, so that a slip in the last step shows before the class has begun.
    pub fn parse(text: &str) -> Result<Self> {
        let invalid = |message: String| Err(ErrorKind::InvalidArguments.because(message));
        let (mut steps, mut warnings) = (Vec::<Step>::new(), Vec::new());
        for mut script in Splitter::split(text) {
            if let Some(format) = script.directives("lesson-format").next()
                && !format.parse().is_ok_and(|format: u32| format <= FORMAT)
            {
                return invalid(format!(
                    "The lesson is in format {format}, which needs a newer joinlab"
                ));
            }
            warnings.extend(script.comments.iter().flatten().filter_map(|it| near_directive(it)));
            if is_solution(&script) {
                let Some(task) = steps.last_mut().and_then(|step| step.task.as_mut()) else {
                    return invalid("'-- task-solution' must follow its task".to_owned());
                };
                task.solution.push(script);
                continue;
            }
            let questions = script.directives("predict").map(Question::parse).try_collect()?;
            let task = is_task(&script).then(|| Task::taken_from(&mut script)).transpose()?;
            steps.push(Step { script, questions, task });
        }
        if let Some(name) =
            steps.iter().flat_map(|it| &it.task).map(|it| &it.name).duplicates().next()
        {
            return invalid(format!("Two tasks are called '{name}'"));
        }
        Ok(Self { steps, warnings })
    }

    pub fn title(&self) -> String {
        self.steps
            .iter()
            .flat_map(|step| paragraphs(&step.script.comments))
            .next()
            .unwrap_or_default()
    }

    /// Each with the position of its step.
    pub fn tasks(&self) -> impl Iterator<Item = (usize, &Task)> {
        self.steps.iter().enumerate().filter_map(|(at, step)| Some((at, step.task.as_ref()?)))
    }

    /// `-- simulator-only` beside the title holds for the whole lesson.
    pub fn needs_simulator(&self) -> bool {
        self.steps.first().is_some_and(|Step { script, .. }| {
            let title = script.comments.iter().take_while(|comment| comment.is_some());
            script.comments.contains(&None)
                && title.flatten().any(|line| directive(line, "simulator-only").is_some())
        })
    }

    /// The script without its tasks' solutions.
    pub fn handout(text: &str) -> String {
        let written = Splitter::split(text).filter(|step| !is_solution(step)).map(|step| {
            let comments = step.comments.iter().map(|comment| match comment {
                Some(text) => format!("-- {text}").trim_end().to_owned() + "\n",
                None => "\n".to_owned(),
            });
            let statement = if step.sql.is_empty() { String::new() } else { terminated(&step.sql) };
            comments.collect::<String>() + &statement
        });
        written.collect_vec().join("\n")
    }
}

impl Step {
    /// Does to the session what playing this step would, and shows nothing.
    pub fn pass_over(&self, session: &mut Session) -> Result<()> {
        let (sql, may_fail) =
            (&self.script.sql, self.script.directives("expect-error").next().is_some());
        let changes = Role::of(sql, session.control()).is_ok_and(|role| role.changes_session());
        match changes.then(|| session.run(sql, &mut Collected::default())) {
            Some(Err(error)) if !may_fail => Err(error),
            Some(_) | None => Ok(()),
        }
    }
}

pub fn is_task(step: &ScriptStep) -> bool {
    step.directives("task-query").next().is_some()
}

fn is_solution(step: &ScriptStep) -> bool {
    step.directives("task-solution").next().is_some()
}

/// The lines of a plan that hold one of the texts after `-- show-lines`, or else all of it.
pub fn excerpt(plan: String, step: &ScriptStep) -> String {
    let wanted =
        step.directives("show-lines").flat_map(|list| list.split(',')).map(str::trim).collect_vec();
    let kept =
        plan.lines().filter(|line| wanted.iter().any(|text| line.contains(text))).collect_vec();
    if kept.is_empty() {
        return plan;
    }
    let note = say!("({} of the plan's {} lines)", kept.len(), plan.lines().count());
    kept.into_iter().chain([&*note]).join("\n")
}

fn near_directive(comment: &str) -> Option<String> {
    let (first, rest) = comment.split_once(' ').unwrap_or((comment, ""));
    let typed = first.trim_end_matches(':');
    let is_near = |name: &&str| {
        // Ordinary words are near to `predict`, but no question follows them.
        let could_be_meant = *name != "predict" || Question::parse(rest).is_ok();
        could_be_meant && strsim::damerau_levenshtein(&typed.to_lowercase(), name) <= 2
    };
    let meant = DIRECTIVES.into_iter().find(is_near).filter(|_| !DIRECTIVES.contains(&typed))?;
    Some(say!("'-- {typed}' is shown as prose. Did you mean '-- {meant}'?", typed, meant))
}
