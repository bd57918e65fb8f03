//! Bytes to text, with a message that names the cause where they cannot be read.

use crate::error::{ErrorKind, Result};

/// Is given bytes in any portions, which may cut a character in two.
#[derive(Default)]
pub struct Decoder {
    /// The start of a character whose end has not come yet.
    cut: Vec<u8>,
    lines: usize,
    /// For text that begins with the mark of UTF-16, as Windows PowerShell's `>` writes it.
    wide: Option<encoding_rs::Decoder>,
}

impl Decoder {
    /// An empty portion ends the input.
    pub fn decode(&mut self, portion: &[u8]) -> Result<String> {
        let mut bytes = std::mem::take(&mut self.cut);
        bytes.extend_from_slice(portion);
        if self.wide.is_none() && (bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff"))
        {
            self.wide = Some(encoding_rs::UTF_16LE.new_decoder());
        }
        if let Some(wide) = &mut self.wide {
            let mut text = String::with_capacity(2 * bytes.len() + 8);
            return match wide.decode_to_string(&bytes, &mut text, portion.is_empty()) {
                (.., false) => Ok(text),
                (.., true) => Err(ErrorKind::SyntaxError.because("The text is damaged UTF-16")),
            };
        }
        if bytes.contains(&0) {
            let message =
                "The text is binary, or UTF-16 without its byte order mark. Save it as UTF-8";
            return Err(ErrorKind::SyntaxError.because(message));
        }
        let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        self.lines += valid.matches('\n').count();
        let rest = &bytes[valid.len()..];
        match str::from_utf8(rest) {
            Err(error) if error.error_len().is_some() || portion.is_empty() => {
                Err(ErrorKind::SyntaxError.because(format!(
                    "The text is not UTF-8: line {} has the byte 0x{:02X}, as in Windows-1251 or \
                     another older encoding. Save it as UTF-8",
                    self.lines + 1,
                    rest[0]
                )))
            }
            _ => {
                self.cut = rest.to_vec();
                Ok(valid.to_owned())
            }
        }
    }
}

/// The text of a file that has been read whole. The error is a sentence that names the file.
pub fn decode_file(name: &str, contents: std::io::Result<Vec<u8>>) -> Result<String, String> {
    let failed = |cause: &str| format!("Cannot read {name}: {cause}");
    let bytes = contents.map_err(|error| failed(&error.to_string()))?;
    let mut decoder = Decoder::default();
    let text = decoder.decode(&bytes).and_then(|text| decoder.decode(&[]).map(|_| text));
    let text = text.map_err(|error| failed(error.message()))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
