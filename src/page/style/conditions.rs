//! `@media` and `@supports` conditions.

use cssparser::{ParseError, Parser, Token};

use super::parser::remaining_text;

/// What media queries ask about.
#[derive(Clone, Copy, Debug)]
pub struct Device {
    pub width: f32,
    pub height: f32,
    pub pixel_ratio: f32,
    pub has_touch: bool,
    pub prefers_dark: bool,
    pub prefers_reduced_motion: bool,
}

impl Default for Device {
    /// Playwright's defaults.
    fn default() -> Self {
        let (width, height, pixel_ratio) = (1280.0, 720.0, 1.0);
        Self { width, height, pixel_ratio, has_touch: false, prefers_dark: false, prefers_reduced_motion: false }
    }
}

type Parsed<T> = Result<T, ParseError<()>>;

impl Device {
    /// Whether a media query list holds. An empty one does.
    pub(in crate::page) fn matches(&self, queries: &str) -> bool {
        let query = |input: &mut Parser| condition(input, &|feature| self.has_feature(feature).unwrap_or(false));
        queries.trim().is_empty() || Parser::new(queries).parse_comma_separated_ignoring_errors(query).contains(&true)
    }

    /// Evaluates `name`, `name: value` or a range such as `40em <= width < 60em`.
    fn has_feature(&self, feature: &str) -> Option<bool> {
        let feature = feature.to_ascii_lowercase();
        if let Some((name, value)) = feature.split_once(':') {
            let (name, value) = (name.trim().replace("-webkit-", ""), value.trim());
            return Some(match (name.strip_prefix("min-"), name.strip_prefix("max-")) {
                (Some(name), _) => self.measure(name)? >= quantity(value)?,
                (_, Some(name)) => self.measure(name)? <= quantity(value)?,
                _ => self
                    .keyword(&name)
                    .map(|own| own == value)
                    .or_else(|| Some(self.measure(&name)? == quantity(value)?))?,
            });
        }
        let is_comparison = |letter| matches!(letter, '<' | '>' | '=');
        let operands: Vec<&str> = feature.split(is_comparison).map(str::trim).filter(|part| !part.is_empty()).collect();
        if let [name] = operands[..] {
            let keyword = self.keyword(name).map(|own| !matches!(own, "none" | "no-preference"));
            return keyword.or_else(|| Some(self.measure(name)? != 0.0));
        }
        let values: Vec<f32> = operands
            .iter()
            .map(|operand| self.measure(operand).or_else(|| quantity(operand)))
            .collect::<Option<_>>()?;
        let operators = feature.split(|letter| !is_comparison(letter)).filter(|operator| !operator.is_empty());
        Some(operators.zip(values.windows(2)).all(|(operator, pair)| {
            (operator.contains('<') && pair[0] < pair[1])
                || (operator.contains('>') && pair[0] > pair[1])
                || (operator.contains('=') && pair[0] == pair[1])
        }))
    }

    fn measure(&self, name: &str) -> Option<f32> {
        Some(match name.strip_prefix("device-").unwrap_or(name) {
            "width" | "inline-size" => self.width,
            "height" | "block-size" => self.height,
            "aspect-ratio" => self.width / self.height,
            "resolution" | "pixel-ratio" => self.pixel_ratio,
            "color" => 8.0,
            "monochrome" | "grid" => 0.0,
            _ => return None,
        })
    }

    fn keyword(&self, name: &str) -> Option<&'static str> {
        let either = |condition, yes, no| if condition { yes } else { no };
        Some(match name {
            "orientation" => either(self.height >= self.width, "portrait", "landscape"),
            "hover" | "any-hover" => either(self.has_touch, "none", "hover"),
            "pointer" | "any-pointer" => either(self.has_touch, "coarse", "fine"),
            "prefers-color-scheme" => either(self.prefers_dark, "dark", "light"),
            "prefers-reduced-motion" => either(self.prefers_reduced_motion, "reduce", "no-preference"),
            "prefers-contrast" | "prefers-reduced-transparency" => "no-preference",
            "forced-colors" | "inverted-colors" => "none",
            "display-mode" => "browser",
            "scripting" => "enabled",
            "update" => "fast",
            _ => return None,
        })
    }
}

/// A length in pixels, a resolution in pixels per pixel, a ratio, or a `calc()` that adds and subtracts such values.
fn quantity(text: &str) -> Option<f32> {
    let mut input = Parser::new(text.strip_prefix("calc(").unwrap_or(text).trim_end_matches(')'));
    let (mut total, mut operator) = (0.0, '+');
    while let Ok(token) = input.next() {
        let value = match token {
            Token::Delim(next) => {
                operator = *next;
                continue;
            }
            Token::Number { value, .. } => *value,
            Token::Dimension { value, unit, .. } => match &**unit {
                "px" | "x" | "dppx" => *value,
                "em" | "rem" => value * 16.0,
                "pt" => value * 96.0 / 72.0,
                "in" => value * 96.0,
                "dpi" => value / 96.0,
                _ => return None,
            },
            _ => return None,
        };
        total = match operator {
            '+' => total + value,
            '-' => total - value,
            '*' => total * value,
            _ => total / value,
        };
    }
    Some(total)
}

/// Whether an `@supports` condition holds. All features do, but for those that sheets use to single out other browsers.
pub(super) fn is_supported(text: &str) -> bool {
    const FOREIGN: [&str; 6] = ["-moz-", "-ms-", "-o-", "-apple-", "-webkit-touch-callout", "-webkit-hyphens"];
    let feature =
        |feature: &str| !feature.split([':', ' ']).any(|word| FOREIGN.iter().any(|mark| word.starts_with(mark)));
    condition(&mut Parser::new(text), &feature).unwrap_or(false)
}

/// Evaluates media types and features in brackets, joined by `and`, `or` and `not`.
fn condition(input: &mut Parser, feature: &dyn Fn(&str) -> bool) -> Parsed<bool> {
    let (mut result, mut is_alternative, mut negate_next, mut negate_all) = (true, false, false, false);
    while let Ok(token) = input.next().cloned() {
        let value = match token {
            Token::Ident(word) => match word.to_ascii_lowercase().as_str() {
                "only" | "and" => continue,
                "or" => {
                    is_alternative = true;
                    continue;
                }
                "not" => {
                    negate_next = true;
                    continue;
                }
                // Before a media type, `not` turns the whole query round.
                kind => {
                    negate_all = std::mem::take(&mut negate_next);
                    matches!(kind, "all" | "screen")
                }
            },
            Token::ParenthesisBlock => input.parse_nested_block(|input| {
                let start = input.state();
                let is_nested = match input.next()? {
                    Token::Ident(word) => word.eq_ignore_ascii_case("not"),
                    token => matches!(token, Token::ParenthesisBlock),
                };
                input.reset(&start);
                if is_nested { condition(input, feature) } else { Ok(feature(remaining_text(input))) }
            })?,
            Token::Function(_) => input.parse_nested_block(|input| Parsed::Ok(feature(remaining_text(input))))?,
            _ => return Err(ParseError::unexpected_token()),
        };
        let value = value != std::mem::take(&mut negate_next);
        result = if is_alternative { result || value } else { result && value };
    }
    Ok(result != negate_all)
}
