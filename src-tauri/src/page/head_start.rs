//! Unpacks the wasm while the webview starts, so that the page does not wait for it.

use std::{borrow::Cow, sync::Arc, thread::JoinHandle};

use parking_lot::Mutex;
use tauri::{
    Assets, Wry,
    utils::assets::{AssetKey, AssetsIter, CspHash},
};

const MODULE: &str = "/ui_bg.wasm";

pub struct HeadStart {
    page: Arc<dyn Assets<Wry>>,
    /// Given away to the first request, so that it takes no memory afterwards.
    module: Mutex<Option<JoinHandle<Option<Vec<u8>>>>>,
}

impl HeadStart {
    pub fn new(page: Box<dyn Assets<Wry>>) -> Self {
        let page = Arc::<dyn Assets<Wry>>::from(page);
        let packed = page.clone();
        let module = std::thread::spawn(move || packed.get(&MODULE.into()).map(Cow::into_owned));
        Self { page, module: Mutex::new(Some(module)) }
    }
}

impl Assets<Wry> for HeadStart {
    fn get(&self, key: &AssetKey) -> Option<Cow<'_, [u8]>> {
        let unpacking = self.module.lock().take_if(|_| key.as_ref() == MODULE);
        match unpacking {
            Some(unpacking) => unpacking.join().ok()?.map(Cow::Owned),
            None => self.page.get(key),
        }
    }

    fn iter(&self) -> Box<AssetsIter<'_>> {
        self.page.iter()
    }

    fn csp_hashes(&self, page: &AssetKey) -> Box<dyn Iterator<Item = CspHash<'_>> + '_> {
        self.page.csp_hashes(page)
    }
}
