//! Images in the composer and in the chat.

pub mod attach;

use coppice_protocol::{GetImage, Image};

use crate::prelude::*;

/// Thumbnails that open the whole image.
pub fn gallery(images: Vec<Image>) -> Option<AnyView> {
    let items =
        (!images.is_empty()).then(|| images.into_iter().map(|image| item(image, None)).collect_view())?;
    Some(view! { <ul class="gallery" aria-label=t!("images")>{items}</ul> }.into_any())
}

/// Small thumbnails, each with a button that removes it.
pub fn tray(images: Signal<Vec<Image>>, remove: Callback<Image>, busy: Signal<bool>) -> AnyView {
    let waiting =
        || view! { <li class="image-tile" role="status" aria-label=t!("images-adding")>{spinner()}</li> };
    let list = move || {
        view! {
            <ul class="gallery attached" aria-label=t!("images-attached")>
                <For each=move || images.get() key=|image| image.id.clone() children=move |image| item(image, Some(remove)) />
                {when(move || busy.get(), waiting)}
            </ul>
        }
    };
    when(move || busy.get() || !images.read().is_empty(), list)
}

fn item(image: Image, remove: Option<Callback<Image>>) -> AnyView {
    // The room is kept before the picture arrives, so that the chat does not jump.
    let shape =
        format!("--ratio: {}", (f64::from(image.width) / f64::from(image.height.max(1))).clamp(0.5, 2.5));
    let (name, image) = (image.name.clone(), StoredValue::new(image));
    let open = move |_| {
        let image = image.get_value();
        app().show_dialog(move || viewer(image.clone()));
    };
    let remove = remove.map(|remove| {
        icon_button(lu::LuX, t!("images-remove", name = name.clone()), move || remove.run(image.get_value()))
    });
    view! {
        <li style=shape>
            <button type="button" class="image-tile" aria-label=t!("images-open", name = name.clone()) title=name on:click=open>
                {picture(image.get_value(), true)}
            </button>
            {remove}
        </li>
    }
    .into_any()
}

fn picture(image: Image, thumbnail: bool) -> AnyView {
    let name = image.name.clone();
    let source = load(move || GetImage { image: image.clone(), thumbnail });
    let show = move || match source.answer.get() {
        Some(Ok(url)) => view! { <img src=url alt=name.clone() draggable="false" /> }.into_any(),
        Some(Err(_)) if thumbnail => icon(lu::LuImageOff),
        Some(Err(error)) => error_card(&error, ()),
        None => (!thumbnail).then(loading).into_any(),
    };
    show.into_any()
}

fn viewer(image: Image) -> AnyView {
    let facts = format!("{} × {} · {}", image.width, image.height, format::bytes(image.bytes));
    let shape = format!("--width: {}; --height: {}", image.width, image.height);
    view! {
        <Dialog title=image.name.clone() class="image-viewer">
            <div class="dialog-body"><div class="whole-image" style=shape>{picture(image, false)}</div></div>
            <footer><p class="muted">{facts}</p></footer>
        </Dialog>
    }
    .into_any()
}
