//! DIAGNOSE: the findings in what a real Trino printed.

use super::Session;
use crate::backend::Sink;
use crate::error::Result;
use crate::explain::{assessment_json, diagnosis_text};
use crate::findings::Assessment;
use crate::plan::{Column, Type, Value};
use crate::printed::read_profile;
use crate::report;
use crate::speech::in_english;
use crate::sql::Diagnosed;

/// Gives `sink` the diagnosis of a plan's text or JSON, a query's record or a memory error.
pub fn diagnose(text: &str, as_json: bool, sink: &mut dyn Sink) -> Result<()> {
    let assess = || read_profile(text).map(Assessment::new);
    let text = match as_json {
        true => in_english(|| assess().map(|it| format!("{:#}", assessment_json(&it))))?,
        false => diagnosis_text(&assess()?),
    };
    let column = Column { name: "Diagnosis".to_owned(), ty: Type::VARCHAR };
    sink.table(vec![column].into(), &[vec![Value::Text(text.into())]])
}

/// The HTML page for the same.
pub fn diagnosis_report(text: &str) -> Result<String> {
    Ok(report::diagnosis_page(Assessment::new(read_profile(text)?)))
}

impl Session {
    pub(super) fn diagnose(
        &mut self,
        subject: Diagnosed,
        as_json: bool,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let text = subject.read(self.control.host())?;
        diagnose(&text, as_json, sink)?;
        self.last_diagnosed = Some(text);
        Ok(())
    }
}
