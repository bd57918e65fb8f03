//! Follows `BEGIN ... END` in the definition of a function, where a `;` does not end the statement.

#[derive(Default)]
pub struct RoutineTracker {
    /// The last lexeme, in upper case.
    previous: String,
    place: Place,
    /// The blocks and CASEs that wait for their END, innermost last.
    open: Vec<Opened>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    Outside,
    /// After FUNCTION, among the name and the parameters.
    Signature,
    /// After RETURNS, where BEGIN would start the body.
    BeforeBody,
}

#[derive(PartialEq)]
enum Opened {
    Statement,
    CaseExpression,
}

impl RoutineTracker {
    pub fn is_in_block(&self) -> bool {
        !self.open.is_empty()
    }

    /// Takes each lexeme that is not blank.
    pub fn read(&mut self, piece: &str) {
        let word = piece.to_ascii_uppercase();
        if self.is_in_block() {
            self.read_in_block(&word);
        } else {
            self.place = match (self.place, self.previous.as_str(), word.as_str()) {
                (_, "CREATE" | "REPLACE" | "WITH" | ",", "FUNCTION") => Place::Signature,
                (Place::Signature, ")", "RETURNS") => Place::BeforeBody,
                (Place::BeforeBody, _, "RETURN" | "AS") => Place::Outside,
                (Place::BeforeBody, _, "BEGIN") => {
                    self.open.push(Opened::Statement);
                    Place::Outside
                }
                (place, ..) => place,
            };
        }
        self.previous = word;
    }

    /// Most of these words may be names too, so they count only where a statement can start.
    fn read_in_block(&mut self, word: &str) {
        let starts_statement = self.open.last() == Some(&Opened::Statement)
            && [";", ":", "BEGIN", "THEN", "ELSE", "DO", "LOOP", "REPEAT"]
                .contains(&self.previous.as_str());
        match word {
            "END" => drop(self.open.pop()),
            "BEGIN" | "CASE" | "IF" | "LOOP" | "WHILE" | "REPEAT" if starts_statement => {
                self.open.push(Opened::Statement);
            }
            "CASE" if self.previous != "END" => self.open.push(Opened::CaseExpression),
            _ => {}
        }
    }
}
