//! The one way in.

use coppice_agent::PluginRequest;
use coppice_protocol::{
    AskPlugin, Call, Caller, CreateSession, Error, Request, Result, SessionDetail, SessionEdit, SessionList,
    route,
};
use coppice_store::NewSession;
use serde_json::Value;

use crate::{Host, chat, folders};

fn only_for_a_person(request: &Request) -> bool {
    match request {
        Request::AnswerApproval(_)
        | Request::ApplyRestore(_)
        | Request::ChangeSetting(_)
        | Request::CheckProvider(_)
        | Request::GetDiagnostics(_)
        | Request::ImportLogs(_)
        | Request::Prune(_)
        | Request::DeleteSession(_) => true,
        Request::CreateSession(request) => request.permission.is_some(),
        Request::EditSession(request) => matches!(request.edit, SessionEdit::Permission(_)),
        Request::SendMessage(request) => coppice_protocol::as_command(&request.text).is_some(),
        _ => false,
    }
}

impl Host {
    /// [`Host::dispatch`] with the answer's type.
    pub async fn call<C: Call>(&self, caller: Caller, call: C) -> Result<C::Answer> {
        serde_json::from_value(self.dispatch(caller, call.into()).await?).map_err(Error::internal)
    }

    pub async fn dispatch(&self, caller: Caller, request: Request) -> Result<Value> {
        if only_for_a_person(&request) {
            caller.must_be_person()?;
        }
        let answer = self.route(caller, request).await;
        answer.map_err(|error| coppice_db::name_damage(self.agent.store.path_on_disk(), error))
    }

    async fn route(&self, caller: Caller, request: Request) -> Result<Value> {
        let agent = &self.agent;
        route! { request, Request {
            AskPlugin(call) => self.ask_plugin(caller, call).await?,
            ListSessions(_) => SessionList {
                workspaces: agent.store.workspaces(false).await?,
                sessions: agent.store.sessions().await?,
            },
            OpenWorkspace(call) => self.open_workspace(&call.path).await?,
            FindWorkspace(call) => self.find_workspace(&call.path).await?,
            CloseWorkspace(call) => self.close_workspace(&call.workspace).await?,
            CompleteFolder(call) => coppice_agent::blocking(move || Ok(folders::complete(&call.path))).await?,
            CreateSession(call) => self.create_session(call).await?,
            GetSession(call) => self.session(caller, &call.session).await?,
            GetState(call) => agent.store.state_value(&call.session, &call.key).await?,
            EditSession(call) => agent.edit_session(&call.session, &call.edit).await?,
            DeleteSession(call) => agent.delete_session(&call.session).await?,
            SendMessage(call) => self.send(call).await?,
            EditQueued(call) => agent.edit_queued(&call.session, &call.id, &call.edit).await?,
            Stop(call) => agent.stop(&call.session).await?,
            AnswerApproval(call) => agent.answer(&call.session, &call.approval, call.allow)?,
            GetChat(call) => self.chat(call).await?,
            GetTranscript(call) => self.transcript(caller, &call.session).await?,
            ListPrompts(call) => self.prompts(&call.session).await?,
            ListCommands(_) => agent.enabled_plugins().iter().flat_map(|plugin| plugin.commands()).collect(),
            ListChanges(call) => self.list_changes(call).await?,
            GetDiff(call) => self.diff(call).await?,
            GetCoverage(call) => agent.workspace(&call.workspace).await?.coverage().await?,
            GetPatch(call) => self.patch(caller, call).await?,
            GetLines(call) => self.lines(call).await?,
            TakeSnapshot(call) => agent.snapshot(&call.workspace, call.session.as_ref(), &call.label).await?,
            FindCheckpoint(call) => agent.workspace(&call.workspace).await?.resolve(&call.name).await?,
            GetTimeline(call) => self.timeline(caller, call).await?,
            Prune(call) => agent.prune(&call.workspace, call.everything).await?,
            PreviewRestore(call) => agent.preview_restore(&call.target, &call.choices).await?,
            ApplyRestore(call) => agent.apply_restore(call).await?,
            GetSettings(_) => self.settings_view().await,
            ChangeSetting(call) => self.change_setting(call).await?,
            CheckProvider(call) => self.check_provider(&call.0).await?,
            GetDiagnostics(_) => self.diagnostics().await,
            ImportLogs(call) => self.import(call).await?,
            RunDoctor(call) => self.doctor(call.folder).await,
        }}
    }

    async fn create_session(&self, call: CreateSession) -> Result<SessionDetail> {
        self.agent.store.workspace(&call.workspace).await?;
        let loaded = self.settings.load()?;
        // Pinned now, so that a later change of the default does not move this conversation to another provider.
        let model = call.model.or_else(|| loaded.config.choose(None));
        let permission = call.permission.unwrap_or(loaded.file.permission);
        let new = NewSession::blank(call.workspace, model, permission);
        self.agent.create_session(&new).await?;
        chat::detail(&self.agent, &new.id).await
    }

    async fn ask_plugin(&self, caller: Caller, call: AskPlugin) -> Result<Value> {
        let plugin = self.agent.enabled_plugins().into_iter().find(|plugin| plugin.about().id == call.plugin);
        let plugin = plugin.ok_or_else(|| {
            Error::not_found(format!("The plugin \"{}\" is switched off.", call.plugin))
                .with_hint("Switch it on in Settings.")
        })?;
        plugin.answer(&self.agent, caller, PluginRequest(call.body)).await
    }
}
