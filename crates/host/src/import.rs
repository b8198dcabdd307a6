//! An import, with the parts of it that need the settings.

use coppice_plugins::import;
use coppice_protocol::{ChangeSetting, Error, ImportLogs, ImportReport, Result};

use crate::Host;

impl Host {
    pub(crate) async fn import(&self, call: ImportLogs) -> Result<ImportReport> {
        let Some(stop) = self.agent.plugin::<import::Import>().map(|plugin| plugin.stop_signal()) else {
            return Err(Error::not_found("The plugin \"import\" is switched off.")
                .with_hint("Switch it on in Settings."));
        };
        let permission = self.settings.load()?.file.permission;
        // The providers come first, so that a session can keep its model.
        let mut report = ImportReport::default();
        let homes = if call.sessions_only { &[][..] } else { &call.paths };
        for draft in import::dsh_homes(&self.agent, homes, &mut report).await {
            let id = draft.id.clone();
            if self.agent.config()?.providers.iter().any(|known| known.0 == id) {
                continue;
            }
            match self.change_setting(ChangeSetting::SaveProvider(draft)).await {
                Ok(_) => report.providers.push(id),
                Err(error) => {
                    report.warnings.push(format!("The provider {id} was left out. {}", error.message))
                }
            }
        }
        import::logs(&self.agent, &call, permission, report, stop).await
    }
}
