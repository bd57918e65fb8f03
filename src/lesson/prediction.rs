//! The questions that `-- predict` asks. A lesson holds no answers: they are the engine's.

use itertools::Itertools;

use super::role::{Asker, Role};
use crate::backend::Collected;
use crate::error::{ErrorKind, Result};
use crate::printed::{PlannedJoin, planned_joins};
use crate::say;

#[derive(Clone)]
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
    pub choices: Vec<String>,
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
            _ => {
                return Err(ErrorKind::InvalidArguments.because(format!(
                    "'-- predict {text}' is no question. It may be followed by distribution, \
                     build, outcome or lower COLUMN"
                )));
            }
        })
    }

    /// None for a question about a join, if the statement plans none.
    pub fn about(&self, sql: &str, asker: Asker<'_>) -> Option<Prediction> {
        let fixed = |choices: [&str; 2]| choices.map(str::to_owned).to_vec();
        let (choices, join) = match self {
            Self::Outcome => (vec![say!("OK"), say!("FAILS")], None),
            Self::Lower(_) => (fixed(["BROADCAST", "PARTITIONED"]), None),
            Self::Distribution => {
                (fixed(["REPLICATED", "PARTITIONED"]), Some(top_join(sql, asker)?))
            }
            Self::Build => {
                let join = top_join(sql, asker)?;
                let sides = [&join.probe, &join.build].map(|tables| short_names(tables));
                (sides.into_iter().sorted().collect(), Some(join))
            }
        };
        Some(Prediction { question: self.clone(), choices, join })
    }
}

impl Prediction {
    pub fn question(&self) -> String {
        match &self.question {
            Question::Distribution => say!("Which distribution will the join get?"),
            Question::Build => say!("Which side will build?"),
            Question::Outcome => say!("Will it run or fail?"),
            Question::Lower(column) => say!("Where will {column} be lower?", column),
        }
    }

    pub fn verdict(guess: Option<&str>, answer: &str) -> String {
        match guess {
            None => say!("Answer: {answer}.", answer),
            Some(guess) if guess == answer => say!("Right: {answer}.", answer),
            Some(guess) => say!("You said {guess}, but the answer is {answer}.", guess, answer),
        }
    }

    /// The question with its numbered choices.
    pub fn text(&self) -> String {
        let choices = (1..).zip(&self.choices).map(|(number, text)| format!("{number}) {text}"));
        format!("{}  {}", self.question(), choices.format("  "))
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
    pub fn answer(&self, has_failed: bool, result: &Collected) -> Option<String> {
        match &self.question {
            Question::Distribution => Some(self.join.as_ref()?.distribution.clone()),
            Question::Build => Some(short_names(&self.join.as_ref()?.build)),
            Question::Outcome => Some(self.choices[usize::from(has_failed)].clone()),
            Question::Lower(column) => {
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

fn top_join(sql: &str, asker: Asker<'_>) -> Option<PlannedJoin> {
    let (Role::Query { text, .. } | Role::Plan { text, .. }) = Role::of(sql, asker.control).ok()?
    else {
        return None;
    };
    let plan = (asker.ask)(&format!("EXPLAIN (FORMAT JSON) {text}")).ok()?;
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
