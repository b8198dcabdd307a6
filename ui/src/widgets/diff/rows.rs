//! One row of a diff, in one column or two.

use coppice_protocol::{DiffLine, DiffRow, LineEnding};

use super::DiffControls;
use crate::prelude::*;

pub fn cells(row: DiffRow, split: bool, unfolded: RwSignal<Vec<u32>>, controls: DiffControls) -> AnyView {
    let side = |kind, numbers: &[Option<u32>], line: Option<&DiffLine>| side(kind, numbers, line, controls);
    let number = |line: &Option<DiffLine>| line.as_ref().map(|line| line.number);
    match row {
        DiffRow::Gap { id, lines } => view! {
            <button type="button" class="diff-gap" aria-expanded="false" on:click=move |_| unfolded.write().push(id)>
                {icon(lu::LuUnfoldVertical)}
                {t!("diff-gap", count = lines)}
            </button>
        }
        .into_any(),
        DiffRow::Same { old, line } if split => {
            (side("same old", &[Some(old)], Some(&line)), side("same", &[Some(line.number)], Some(&line))).into_any()
        }
        DiffRow::Same { old, line } => side("same", &[Some(old), Some(line.number)], Some(&line)),
        DiffRow::Changed { removed, added } if split => {
            (side("removed", &[number(&removed)], removed.as_ref()), side("added", &[number(&added)], added.as_ref()))
                .into_any()
        }
        DiffRow::Changed { removed, added } => {
            let kind = if added.is_some() { "added" } else { "removed" };
            side(kind, &[number(&removed), number(&added)], added.or(removed).as_ref())
        }
    }
}

pub fn actions(of: &str, buttons: AnyView) -> AnyView {
    view! { <span class=format!("diff-actions {of}")>{buttons}</span> }.into_any()
}

fn side(kind: &str, numbers: &[Option<u32>], line: Option<&DiffLine>, controls: DiffControls) -> AnyView {
    let Some(line) = line else { return view! { <div class="diff-side absent" /> }.into_any() };
    let ending = line.ending.map(|ending| match ending {
        LineEnding::Lf => "LF".to_owned(),
        LineEnding::Crlf => "CRLF".to_owned(),
        LineEnding::None => t!("diff-no-newline"),
    });
    let numbers = numbers.iter().map(|number| view! { <span class="diff-number">{*number}</span> });
    view! {
        <div class=format!("diff-side {kind}")>
            {numbers.collect_view()}
            <span class="diff-sign" />
            <code data-ending=ending inner_html=line.html.clone() />
            {controls.line_actions.map(|buttons| actions("line", buttons.run((line.clone(), kind == "removed"))))}
        </div>
    }
    .into_any()
}

/// The room that rows need, in characters.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Extent {
    pub digits: u32,
    pub columns: usize,
}

pub fn extent<'a>(rows: impl Iterator<Item = &'a DiffRow>) -> Extent {
    let mut extent = Extent { digits: 2, columns: 0 };
    for row in rows {
        let (lines, old) = match row {
            DiffRow::Gap { .. } => continue,
            DiffRow::Same { old, line } => ([Some(line), None], *old),
            DiffRow::Changed { removed, added } => ([removed.as_ref(), added.as_ref()], 1),
        };
        for line in lines.into_iter().flatten() {
            extent.digits = extent.digits.max(line.number.max(old).max(1).ilog10() + 1);
            extent.columns = extent.columns.max(columns(&line.html));
        }
    }
    extent
}

/// Never less than the width of escaped text in a monospaced font.
fn columns(html: &str) -> usize {
    let (mut width, mut until) = (0, None);
    for character in html.chars() {
        match (until, character) {
            (Some(end), _) => until = Some(end).filter(|end| *end != character),
            (None, '<') => until = Some('>'),
            (None, '&') => (width, until) = (width + 1, Some(';')),
            (None, '\t') => width += 4,
            (None, _) => width += if character.is_ascii() { 1 } else { 2 },
        }
    }
    width
}

#[cfg(test)]
mod tests {
    #[test]
    fn tags_take_no_room_and_an_entity_takes_one_column() {
        assert_eq!(super::columns("\t<span class=\"hl-keyword\">if</span> a &lt; <mark>中</mark>"), 13);
    }
}
