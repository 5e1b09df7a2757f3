//! Markdown in which foreign text stays text: inside code, GitHub sees no markup and no `@name`.

fn fence(text: &str, shortest: usize) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(shortest.max(longest_run + 1))
}

pub fn block(language: &str, text: &str) -> String {
    let fence = fence(text, 3);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

pub fn inline(text: &str) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match fence(&text, 1).as_str() {
        "`" if !text.is_empty() => format!("`{text}`"),
        fence => format!("{fence} {text} {fence}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_closes_its_own_code() {
        assert_eq!(block("", "a\n````\n@b"), "`````\na\n````\n@b\n`````");
        assert_eq!(inline("`a`\n\n@b"), "`` `a` @b ``");
    }
}
