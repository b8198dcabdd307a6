//! A session's mode and model, as the editor's pickers show them.

use coppice_protocol::{
    EditSession, Error, GetSession, GetSettings, GetState, ListGuests, ModelChoice, Permission, PlanMode,
    Result, SessionDetail, SessionEdit, SessionId, SessionState, SetPlanMode,
};
use serde_json::{Value, json};

use super::Editor;

const PLAN: &str = "plan";
/// The permissions by their own names, and plan mode.
const MODES: [(&str, &str, &str); 5] = [
    ("read-only", "Read-only", "Asks before any change"),
    (PLAN, "Plan", "Changes nothing until you approve a plan"),
    ("workspace-write", "Workspace", "Works in the folder, and asks for what no checkpoint can undo"),
    ("auto", "Auto", "Rules and a model decide in your place"),
    ("danger-full-access", "Full access", "No sandbox and no questions"),
];

fn model_id(choice: &ModelChoice) -> String {
    format!("{}/{}", choice.provider, choice.model)
}

impl Editor {
    pub(super) async fn state<S: SessionState>(&self, session: &SessionId) -> Result<S> {
        let value = self.call(GetState { session: session.clone(), key: S::KEY.into() }).await?;
        Ok(value.and_then(|value| S::deserialize(value).ok()).unwrap_or_default())
    }

    /// `modes`, and `configOptions`, which newer editors show instead.
    pub(super) async fn options(&self, detail: &SessionDetail) -> Result<Value> {
        let is_planning = self.state::<PlanMode>(&detail.summary.id).await?.on;
        let mode = if is_planning { PLAN } else { detail.permission.name() };
        let modes =
            |key: &str| MODES.map(|(id, name, text)| json!({ key: id, "name": name, "description": text }));
        let select = |id: &str, name: &str, current: &str, options: Value| json!({ "id": id, "name": name, "category": id, "type": "select", "currentValue": current, "options": options });
        let mut options = vec![select("mode", "Mode", mode, json!(modes("value")))];
        if let Some(current) = detail.model.as_ref().map(model_id) {
            let mut models = Vec::new();
            for provider in self.call(GetSettings).await?.providers {
                models.extend(
                    provider.models.iter().map(|model| (format!("{}/{model}", provider.id), model.clone())),
                );
            }
            let guests =
                self.call(ListGuests).await.unwrap_or_default().into_iter().filter(|it| it.installed);
            models.extend(guests.map(|guest| (model_id(&ModelChoice::guest(&guest.id)), guest.name)));
            if models.iter().all(|(id, _)| *id != current) {
                models.push((current.clone(), current.clone()));
            }
            let models = models.into_iter().map(|(id, name)| json!({ "value": id, "name": name }));
            options.push(select("model", "Model", &current, models.collect()));
        }
        Ok(
            json!({ "modes": { "currentModeId": mode, "availableModes": modes("id") }, "configOptions": options }),
        )
    }

    pub(super) async fn set_option(&self, params: &Value, id: &str, value: &Value) -> Result<Value> {
        let session = self.open_session(params).await?;
        let value = value.as_str().unwrap_or_default();
        let edit = match (id, value.split_once('/')) {
            ("mode", _) if value == PLAN => None,
            ("mode", _) => Some(SessionEdit::Permission(value.parse::<Permission>()?)),
            ("model", Some((provider, model))) => Some(SessionEdit::Model(ModelChoice {
                provider: provider.into(),
                model: model.into(),
                effort: None,
            })),
            _ => return Err(Error::invalid(format!("There is no option \"{id}\" that takes \"{value}\"."))),
        };
        if let Some(edit) = edit {
            self.call(EditSession { session: session.clone(), edit }).await?;
        }
        if id == "mode" && self.state::<PlanMode>(&session).await?.on != (value == PLAN) {
            self.call(SetPlanMode { session: session.clone(), on: value == PLAN }).await?;
        }
        let options = self.options(&self.call(GetSession { session }).await?).await?;
        Ok(json!({ "configOptions": options["configOptions"] }))
    }
}
