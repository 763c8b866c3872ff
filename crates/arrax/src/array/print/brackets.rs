//! Arranges words in nested brackets and wraps their lines.

/// What is shown of an axis.
#[derive(Clone, Copy)]
pub(super) struct Shown {
    pub count: usize,
    /// How many items come before the `...`, if some are left out.
    pub gap_after: Option<usize>,
}

/// Text that grows line by line.
pub(super) struct Brackets<'a> {
    text: String,
    /// Counts what stands before the text on its first line, too.
    column: usize,
    words: std::vec::IntoIter<String>,
    separator: &'a str,
}

impl<'a> Brackets<'a> {
    /// `words` in row-major order, to stand `indent` characters into lines of `width`.
    pub fn arrange(
        words: Vec<String>,
        axes: &[Shown],
        separator: &'a str,
        indent: usize,
        width: usize,
    ) -> String {
        let mut brackets =
            Self { text: String::new(), column: indent, words: words.into_iter(), separator };
        brackets.block(axes, width);
        brackets.text
    }

    fn block(&mut self, axes: &[Shown], width: usize) {
        let Some((axis, inner)) = axes.split_first() else {
            let word = self.words.next().unwrap_or_default();
            return self.push(&word);
        };
        self.push("[");
        let (indent, line_end) = (self.column, self.separator.trim_end());
        // Whatever follows a word must fit its line too.
        let room = width.saturating_sub(line_end.chars().count().max(1));
        for item in 0..axis.count + usize::from(axis.gap_after.is_some()) {
            let is_gap = axis.gap_after == Some(item);
            if inner.is_empty() {
                let word =
                    if is_gap { "...".into() } else { self.words.next().unwrap_or_default() };
                if item > 0 {
                    self.push(self.separator);
                }
                if self.column > indent && self.column + word.chars().count() > room {
                    self.text.truncate(self.text.trim_end().len());
                    self.break_line(1, indent);
                }
                self.push(&word);
                continue;
            }
            if item > 0 {
                self.push(line_end);
                self.break_line(inner.len(), indent);
            }
            match is_gap {
                true => self.push("..."),
                false => self.block(inner, width.saturating_sub(1)),
            }
        }
        self.push("]");
    }

    fn push(&mut self, piece: &str) {
        self.text += piece;
        self.column += piece.chars().count();
    }

    fn break_line(&mut self, breaks: usize, indent: usize) {
        self.text.extend(std::iter::repeat_n('\n', breaks).chain(std::iter::repeat_n(' ', indent)));
        self.column = indent;
    }
}
