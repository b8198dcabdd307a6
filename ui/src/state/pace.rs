//! Lets updates in no faster than the page draws them. WebKit serves messages before keys and
//! frames, so a stream that costs more than its interval would otherwise shut both out.

use std::{cell::RefCell, rc::Rc, time::Duration};

use crate::prelude::*;

/// A covered window may draw no frames at all.
const LONGEST_WAIT: Duration = Duration::from_millis(250);

struct Pace<T> {
    take: Box<dyn Fn(T)>,
    /// Set from when something is taken until it has been drawn.
    held: RefCell<Option<Vec<T>>>,
}

pub fn once_a_frame<T: 'static>(take: impl Fn(T) + 'static) -> impl Fn(T) {
    let pace = Rc::new(Pace { take: Box::new(take), held: RefCell::default() });
    move |item| {
        if let Some(held) = &mut *pace.held.borrow_mut() {
            return held.push(item);
        }
        pace.clone().release(vec![item]);
    }
}

impl<T: 'static> Pace<T> {
    fn release(self: Rc<Self>, items: Vec<T>) {
        let must_wait = !items.is_empty() && !document().hidden();
        self.held.replace(must_wait.then(Vec::new));
        items.into_iter().for_each(&self.take);
        if !must_wait {
            return;
        }
        let first = Rc::new(RefCell::new(Some(self)));
        let go_on = move || {
            let Some(pace) = first.take() else { return };
            let held = pace.held.take().unwrap_or_default();
            pace.release(held);
        };
        dom::after_paint(go_on.clone());
        set_timeout(go_on, LONGEST_WAIT);
    }
}
