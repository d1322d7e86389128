//! Writes the findings to every destination that was asked for.

use anyhow::Result;

use super::Context;
use crate::model::Findings;

/// Writes the findings to every destination that was asked for.
pub fn write(context: &Context, findings: &Findings) -> Result<()> {
    if let Some(path) = &context.settings.output.json {
        let crate::model::Totals { tests, passed, failed, skipped, flaky } = findings.run.totals();
        let totals =
            serde_json::json!({"tests": tests, "passed": passed, "failed": failed, "skipped": skipped, "flaky": flaky});
        let result = serde_json::json!({"version": 1, "complete": findings.run.is_complete(), "totals": totals});
        fs_err::write(path, result.to_string())?;
    }
    Ok(())
}
