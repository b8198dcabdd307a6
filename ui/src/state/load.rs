//! The answer to a request that follows signals.

use coppice_protocol::Call;

use crate::prelude::*;

pub struct Loaded<T> {
    /// The last answer. It stays while the next one loads.
    pub answer: RwSignal<Option<Result<T>>>,
    /// True until `answer` belongs to the latest request.
    pub pending: RwSignal<bool>,
    again: Trigger,
}

impl<T> Clone for Loaded<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Loaded<T> {}

/// Asks again whenever a signal that `request` reads changes, with one request under way at a time.
pub fn load<C>(request: impl Fn() -> C + 'static) -> Loaded<C::Answer>
where
    C: Call<Answer: Send + Sync> + 'static,
{
    let loaded = Loaded { answer: RwSignal::new(None), pending: RwSignal::new(false), again: Trigger::new() };
    let next = StoredValue::new_local(None);
    Effect::new(move |_| {
        loaded.again.track();
        next.set_value(Some(request()));
        if loaded.pending.get_untracked() {
            return;
        }
        loaded.pending.set(true);
        spawn_local(async move {
            while let Some(request) = next.try_update_value(Option::take).flatten() {
                loaded.answer.try_set(Some(call(request).await));
            }
            loaded.pending.try_set(false);
        });
    });
    loaded
}

impl<T: Send + Sync + 'static> Loaded<T> {
    pub fn reload(self) {
        self.again.notify();
    }

    pub fn with<U>(self, read: impl FnOnce(&T) -> U) -> Option<U> {
        self.answer.with(|answer| answer.as_ref()?.as_ref().ok().map(read))
    }

    /// Shows a loading or an error state, or else `ready`, which stays mounted across reloads.
    pub fn view<V: IntoView + 'static>(self, ready: impl Fn() -> V + Send + Sync + 'static) -> AnyView {
        self.view_or(ready, |_| None)
    }

    /// As [`Loaded::view`]. `remedy` has what to offer for an error that asking again cannot mend.
    pub fn view_or<V: IntoView + 'static>(
        self,
        ready: impl Fn() -> V + Send + Sync + 'static,
        remedy: impl Fn(&Error) -> Option<AnyView> + Send + Sync + 'static,
    ) -> AnyView {
        let state = Memo::new(move |_| {
            self.answer.with(|answer| Some(answer.as_ref()?.as_ref().map(drop).map_err(Error::clone)))
        });
        let show = move || match state.get() {
            None => loading(),
            Some(Err(error)) => match untrack(|| remedy(&error)) {
                Some(actions) => error_card(&error, actions),
                None => failed(&error, move || self.reload()),
            },
            Some(Ok(())) => untrack(&ready).into_any(),
        };
        show.into_any()
    }
}
