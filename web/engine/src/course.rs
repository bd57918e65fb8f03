//! Lessons on the page. A request names its lesson and its step, so any step can be played at any
//! time, as after a reload: the steps before it are passed over first.

use std::cell::RefCell;

use joinlab::Session;
use joinlab::frontend::{
    Asker, Backend, Collected, Control, ErrorKind, LESSONS, Lesson, Prediction, Result, Splitter,
    Step, Work, decode_file, excerpt, paragraphs,
};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::host::FILES;
use crate::outcome::Outcome;

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "camelCase")]
pub enum CourseRequest {
    Lessons,
    /// The text of a file that was dropped on the page.
    Text {
        name: String,
    },
    Lesson {
        script: String,
    },
    Ask {
        script: String,
        step: usize,
    },
    Play {
        script: String,
        step: usize,
        guesses: Vec<Option<String>>,
    },
    /// The student's own SQL, which is marked if the step is a task.
    Try {
        script: String,
        step: usize,
        answer: String,
    },
    Work {
        answers: Vec<(String, String)>,
    },
}

pub struct Course {
    fresh: Session,
    /// The lesson that was last played, and its session before the step at this position.
    reached: Option<(String, usize, Session)>,
}

impl Course {
    pub fn new(fresh: Session) -> Self {
        Self { fresh, reached: None }
    }

    pub fn obey(&mut self, request: CourseRequest, control: &Control) -> Result<Value> {
        Ok(match request {
            CourseRequest::Lessons => {
                let entry = |(name, script)| {
                    Ok(
                        json!({ "name": name, "title": Lesson::parse(script)?.title(), "script": script }),
                    )
                };
                LESSONS.into_iter().map(entry).collect::<Result<_>>()?
            }
            CourseRequest::Text { name } => {
                let bytes =
                    FILES.with_borrow(|files| files.get(&name).cloned()).unwrap_or_default();
                decode_file(&name, Ok(bytes))
                    .map_err(|cause| ErrorKind::GenericUserError.because(cause))?
                    .into()
            }
            CourseRequest::Lesson { script } => {
                let Lesson { steps, warnings } = Lesson::parse(&script)?;
                json!({ "steps": steps.iter().map(step_json).collect::<Vec<_>>(), "warnings": warnings })
            }
            CourseRequest::Ask { script, step } => {
                let (step, session) = self.before(&script, step)?;
                let asked = predictions(&step, &session, control).into_iter();
                asked.map(|it| json!({ "text": it.question(), "choices": it.choices })).collect()
            }
            CourseRequest::Play { script, step: at, guesses } => {
                let (step, mut session) = self.before(&script, at)?;
                let asked = predictions(&step, &session, control);
                let outcome = Outcome::of(&mut session, control, &step.script.sql);
                self.reached = Some((script, at + 1, session));
                let verdicts = asked.iter().zip(guesses.into_iter().chain(std::iter::repeat(None)));
                let verdicts = verdicts.filter_map(|(prediction, guess)| {
                    let answer = prediction.answer(outcome.error.is_some(), &outcome.result)?;
                    let verdict = Prediction::verdict(guess.as_deref(), &answer);
                    let text = format!("{} {verdict}", prediction.question());
                    Some(json!({ "text": text, "isRight": guess.map(|guess| guess == answer) }))
                });
                let verdicts: Value = verdicts.collect();
                json!({ "outcome": outcome.json(|plan| excerpt(plan, &step.script)), "verdicts": verdicts })
            }
            CourseRequest::Try { script, step, answer } => {
                let (step, start) = self.before(&script, step)?;
                let (statements, mut session, mut outcomes) =
                    (statements_in(&answer), start.fork(), Vec::new());
                for sql in &statements {
                    let outcome = Outcome::of(&mut session, control, sql);
                    outcomes.push(outcome.json(|cell| cell));
                    if outcome.error.is_some() {
                        break;
                    }
                }
                let objections = step.task.map(|task| task.marker(&start)?.objections(&statements));
                json!({ "outcomes": outcomes, "objections": objections.transpose()? })
            }
            CourseRequest::Work { answers } => {
                let mut work = Work::default();
                answers.iter().for_each(|(task, answer)| work.answer(task, statements_in(answer)));
                work.to_string().into()
            }
        })
    }

    /// The step, and a session of its own that the steps before it have prepared.
    fn before(&mut self, script: &str, at: usize) -> Result<(Step, Session)> {
        let mut steps = Lesson::parse(script)?.steps;
        if at >= steps.len() {
            return Err(ErrorKind::InvalidArguments.because("The lesson has no such step"));
        }
        let reached = self.reached.take().filter(|(known, next, _)| known == script && *next <= at);
        let (next, mut session) = reached.map_or_else(|| (0, self.fresh.fork()), |it| (it.1, it.2));
        steps[next..at].iter().try_for_each(|step| step.pass_over(&mut session))?;
        self.reached = Some((script.to_owned(), at, session.fork()));
        Ok((steps.swap_remove(at), session))
    }
}

fn statements_in(script: &str) -> Vec<String> {
    Splitter::split(script).map(|step| step.sql).filter(|sql| !sql.is_empty()).collect()
}

fn predictions(step: &Step, session: &Session, control: &Control) -> Vec<Prediction> {
    let session = RefCell::new(session.fork());
    let ask = |sql: &str| {
        let mut result = Collected::default();
        session.borrow_mut().run(sql, &mut result).map(|_| result)
    };
    let about = |question: &joinlab::frontend::Question| {
        question.about(&step.script.sql, Asker { control, ask: &ask })
    };
    step.questions.iter().filter_map(about).collect()
}

fn step_json(step: &Step) -> Value {
    let task = step.task.as_ref().map(|task| {
        let solution = task.solution.iter();
        let solution =
            solution.map(|it| json!({ "prose": paragraphs(&it.comments), "sql": it.sql }));
        json!({
            "name": task.name,
            "conditions": task.conditions(),
            "hints": task.hints(),
            "solution": solution.collect::<Vec<_>>(),
        })
    });
    json!({ "prose": paragraphs(&step.script.comments), "sql": step.script.sql, "task": task })
}
