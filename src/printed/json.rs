//! Reads JSON as deep as a plan of many joins is.

use serde::de::DeserializeOwned;

/// Reading takes stack for every level. A join adds about six, and a plan has at most 150 stages.
const DEEPEST: usize = 1000;

/// The value that the text begins with. What follows it, such as `(1 row)`, is ignored.
pub fn read_json<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let (mut depth, mut is_in_string, mut is_escaped) = (0usize, false, false);
    for byte in text.bytes() {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' => is_in_string = !is_in_string,
            b'[' | b'{' if !is_in_string => depth += 1,
            b']' | b'}' if !is_in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > DEEPEST {
            return Err(format!("it is nested more than {DEEPEST} deep"));
        }
    }
    let mut reader = serde_json::Deserializer::from_str(text);
    reader.disable_recursion_limit();
    T::deserialize(&mut reader).map_err(|error| match error.is_eof() {
        true => "its end is cut off".to_owned(),
        false => error.to_string(),
    })
}
