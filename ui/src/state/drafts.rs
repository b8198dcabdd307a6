//! Text that is typed, and images that are attached, and not yet sent.

use std::{cell::RefCell, collections::HashMap};

use coppice_protocol::Image;

use super::remembered::{read, write};
use crate::prelude::*;

#[derive(Clone)]
pub struct Draft {
    key: String,
    text: ArcRwSignal<String>,
    pub images: ArcReadSignal<Vec<Image>>,
    set_images: ArcWriteSignal<Vec<Image>>,
    /// How many additions of images are under way.
    pub attaching: ArcRwSignal<u32>,
}

thread_local! {
    static DRAFTS: RefCell<HashMap<String, Draft>> = RefCell::default();
}

impl Draft {
    /// The draft of a session, or of the new-session screen.
    pub fn of(session: Option<&SessionId>) -> Self {
        let key = format!("draft:{}", session.map_or("", SessionId::as_str));
        let stored = |key: &String| {
            let (images, set_images) = arc_signal(read_images(&format!("images-{key}")));
            let text = ArcRwSignal::new(read(key).unwrap_or_default());
            Self { key: key.clone(), text, images, set_images, attaching: ArcRwSignal::default() }
        };
        DRAFTS.with_borrow_mut(|drafts| drafts.entry(key).or_insert_with_key(stored).clone())
    }

    /// Nothing can be sent, or not yet.
    pub fn is_unready(&self) -> bool {
        self.text.read().trim().is_empty() && self.images.read().is_empty() || self.attaching.get() > 0
    }

    /// The same image is there only once.
    pub fn attach(&self, more: impl IntoIterator<Item = Image>) {
        self.change_images(|images| {
            for image in more {
                if images.iter().all(|other| other.id != image.id) {
                    images.push(image);
                }
            }
        });
    }

    pub fn detach(&self, gone: &Image) {
        self.change_images(|images| images.retain(|image| image.id != gone.id));
    }

    pub fn take_images(&self) -> Vec<Image> {
        self.change_images(std::mem::take)
    }

    fn change_images<T>(&self, change: impl FnOnce(&mut Vec<Image>) -> T) -> T {
        let mut images = self.images.get_untracked();
        let result = change(&mut images);
        write_images(&format!("images-{}", self.key), &images);
        self.set_images.set(images);
        result
    }

    pub fn get(&self) -> String {
        self.text.get()
    }

    pub fn set(&self, text: String) {
        // The argument of `/key` is a secret, which must not reach the disk.
        let is_secret = text.trim_start().get(..4).is_some_and(|start| start.eq_ignore_ascii_case("/key"));
        write(&self.key, if is_secret { "" } else { &text });
        self.text.set(text);
    }

    pub fn take(&self) -> String {
        let text = self.text.get_untracked();
        self.set(String::new());
        text
    }

    /// Puts text in front of whatever is typed already.
    pub fn give_back(&self, text: &str) {
        self.set(joined(text, &self.text.get_untracked()));
    }

    /// Gives back a message that a rewind withdrew.
    pub fn lend(&self, text: &str, images: &[Image]) {
        self.attach(images.to_vec());
        write_images(&format!("images-{}", self.loan_key()), images);
        self.give_back(text);
        write(&self.loan_key(), text);
    }

    /// Removes what [`Self::lend`] gave, unless that text has changed since.
    pub fn reclaim(&self) {
        let lent_images = format!("images-{}", self.loan_key());
        let (lent, text) = (read(&self.loan_key()).unwrap_or_default(), self.text.get_untracked());
        let own = text.strip_prefix(&lent).and_then(|rest| rest.strip_prefix("\n\n"));
        if let Some(own) = own.filter(|_| !lent.is_empty()).or((lent == text).then_some("")) {
            self.set(own.into());
            read_images(&lent_images).iter().for_each(|image| self.detach(image));
        }
        write(&lent_images, "");
        write(&self.loan_key(), "");
    }

    pub fn forget(&self) {
        self.take();
        self.take_images();
        self.reclaim();
    }

    fn loan_key(&self) -> String {
        format!("lent-{}", self.key)
    }
}

fn read_images(key: &str) -> Vec<Image> {
    read(key).and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default()
}

fn write_images(key: &str, images: &[Image]) {
    let json = serde_json::to_string(images).ok().filter(|_| !images.is_empty());
    write(key, &json.unwrap_or_default());
}

fn joined(returned: &str, typed: &str) -> String {
    if typed.trim().is_empty() || typed == returned {
        returned.to_owned()
    } else if returned.is_empty() {
        typed.to_owned()
    } else {
        format!("{returned}\n\n{typed}")
    }
}

#[cfg(test)]
mod tests {
    use super::joined;

    #[test]
    fn returned_text_never_replaces_typed_text() {
        assert_eq!(joined("old", "new"), "old\n\nnew");
        assert_eq!(joined("", "new"), "new");
        assert_eq!(joined("old", "old"), "old");
        assert_eq!(joined("old", " "), "old");
    }
}
