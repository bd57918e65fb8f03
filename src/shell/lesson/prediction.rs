//! The questions that `-- predict` asks. A lesson holds no answers: they are the engine's.

use anyhow::{Result, bail};
use itertools::Itertools;
use joinlab::frontend::{
    PlannedJoin, ScriptStep, Statement, depth_of, parse_statement, planned_joins,
};

use super::prose::Language;
use crate::shell::runner::{Runner, StepOutcome};

pub enum Question {
    /// The distribution of the plan's top join.
    Distribution,
    /// The tables on that join's build side.
    Build,
    /// Whether the statement succeeds.
    Outcome,
    /// Which forced distribution has less of this column of COMPARE.
    Lower(String),
}

/// A question that is ready to be asked of one step.
pub struct Prediction {
    question: Question,
    choices: Vec<String>,
    /// The plan's top join, as it was before the step ran.
    join: Option<PlannedJoin>,
}

impl Question {
    /// Reads what follows `-- predict`.
    pub fn parse(text: &str) -> Result<Self> {
        Ok(match text.to_lowercase().split_whitespace().collect_vec().as_slice() {
            ["distribution"] => Self::Distribution,
            ["build"] => Self::Build,
            ["outcome"] => Self::Outcome,
            ["lower", column] => Self::Lower((*column).to_owned()),
            _ => bail!(
                "'-- predict {text}' is no question. It may be followed by distribution, build, \
                 outcome or lower COLUMN"
            ),
        })
    }

    /// None for a question about a join, if the statement plans none.
    pub fn about(self, step: &ScriptStep, runner: &Runner) -> Option<Prediction> {
        let fixed = |choices: [&str; 2]| choices.map(str::to_owned).to_vec();
        let (choices, join) = match self {
            Self::Outcome => (fixed(["OK", "FAILS"]), None),
            Self::Lower(_) => (fixed(["BROADCAST", "PARTITIONED"]), None),
            Self::Distribution => {
                (fixed(["REPLICATED", "PARTITIONED"]), Some(top_join(step, runner)?))
            }
            Self::Build => {
                let join = top_join(step, runner)?;
                let sides = [&join.probe, &join.build].map(|tables| short_names(tables));
                (sides.into_iter().sorted().collect(), Some(join))
            }
        };
        Some(Prediction { question: self, choices, join })
    }
}

impl Prediction {
    pub fn text(&self, language: Language) -> String {
        let question = match &self.question {
            Question::Distribution => language
                .pick("Which distribution will the join get?", "Какое распределение получит JOIN?")
                .to_owned(),
            Question::Build => {
                language.pick("Which side will build?", "Что станет build-стороной?").to_owned()
            }
            Question::Outcome => {
                language.pick("Will it run or fail?", "Запрос выполнится или упадёт?").to_owned()
            }
            Question::Lower(column) => language.pick(
                format!("Where will {column} be lower?"),
                format!("Где {column} будет меньше?"),
            ),
        };
        let choices = (1..).zip(&self.choices).map(|(number, text)| format!("{number}) {text}"));
        format!("{question}  {}", choices.format("  "))
    }

    /// The choice that the student means by its number or its first letters.
    pub fn choice(&self, typed: &str) -> Option<&str> {
        let typed = typed.to_lowercase();
        let means = |(number, choice): &(usize, &String)| {
            typed == number.to_string()
                || choice.to_lowercase().starts_with(&typed)
                || (*choice == "REPLICATED" && "broadcast".starts_with(&typed))
        };
        let meant = (1..).zip(&self.choices).filter(means).exactly_one().ok();
        meant.map(|(_, choice)| choice.as_str())
    }

    /// What the engine did. None if the step gave nothing to tell it by.
    pub fn answer(&self, outcome: &StepOutcome) -> Option<String> {
        match &self.question {
            Question::Distribution => Some(self.join.as_ref()?.distribution.clone()),
            Question::Build => Some(short_names(&self.join.as_ref()?.build)),
            Question::Outcome if outcome.was_cancelled() => None,
            Question::Outcome => Some(self.choices[usize::from(outcome.failure.is_some())].clone()),
            Question::Lower(column) => {
                let result = &outcome.first_rows;
                let index = |name| result.columns().iter().position(|column| column.name == name);
                let (setting, figure) = (index("join_distribution_type")?, index(column)?);
                let figure_of = |choice: &String| {
                    let row = result.texts().find(|row| row[setting].as_ref() == Some(choice))?;
                    row[figure].as_ref()?.parse::<f64>().ok()
                };
                let (first, second) = (figure_of(&self.choices[0])?, figure_of(&self.choices[1])?);
                (first != second).then(|| self.choices[usize::from(second < first)].clone())
            }
        }
    }
}

/// Asked in SQL, so that a real server answers for itself.
fn top_join(step: &ScriptStep, runner: &Runner) -> Option<PlannedJoin> {
    let query = runner.control.run(depth_of(&step.sql), || {
        Ok(match parse_statement(&step.sql)? {
            Statement::Query(query) | Statement::Explain { query, .. } => Some(query.text),
            _ => None,
        })
    });
    let plan = runner.ask(&format!("EXPLAIN (FORMAT JSON) {}", query.ok()??)).ok()?;
    let plan = plan.texts().next()?.swap_remove(0)?;
    planned_joins(&plan).ok()?.into_iter().next()
}

fn short_names(tables: &[String]) -> String {
    tables.iter().filter_map(|table| table.rsplit('.').next()).join(" + ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guess_is_a_number_or_the_start_of_one_choice() {
        let choices = vec!["REPLICATED".to_owned(), "PARTITIONED".to_owned()];
        let prediction = Prediction { question: Question::Distribution, choices, join: None };
        let meant = ["2", "rep", "Broadcast", "3", "both"].map(|typed| prediction.choice(typed));
        assert_eq!(
            meant,
            [Some("PARTITIONED"), Some("REPLICATED"), Some("REPLICATED"), None, None]
        );
    }
}
