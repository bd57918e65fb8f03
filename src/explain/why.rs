use super::Explainer;
impl Explainer<'_> {
    pub fn why(self) -> String {
        todo!()
    }
}
