//! Keeps secrets out of settings: `${env:NAME}` and `${file:PATH}` stand for what they name.

use anyhow::{Context, Result, anyhow};

pub fn expand(text: &str) -> Result<String> {
    let mut expanded = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("${") {
        expanded.push_str(before);
        let (inside, tail) = after.split_once('}').unwrap_or_default();
        rest = tail;
        match inside.split_once(':') {
            // The error for a variable that is not Unicode quotes its value.
            Some(("env", name)) => {
                expanded +=
                    &std::env::var(name).map_err(|_| anyhow!("the variable {name} is not set"))?
            }
            Some(("file", path)) => {
                let content = std::fs::read_to_string(path)
                    .with_context(|| format!("cannot read the secret in {path}"))?;
                expanded.push_str(content.trim_end_matches(['\r', '\n']));
            }
            _ => {
                expanded.push_str("${");
                rest = after;
            }
        }
    }
    Ok(expanded + rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expands_files_and_variables_and_leaves_the_rest() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "s3cret\n").unwrap();
        let text = format!(
            "a${{b}} ${{file:{}}} ${{env:CARGO_PKG_NAME}} ${{",
            file.path().display()
        );
        assert_eq!(expand(&text).unwrap(), "a${b} s3cret waybill ${");
        assert_eq!(
            expand("${env:NOT_SET_HERE}").unwrap_err().to_string(),
            "the variable NOT_SET_HERE is not set"
        );
    }
}
