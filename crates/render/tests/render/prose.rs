use coppice_render::prose_diff;

#[test]
fn only_changed_paragraphs_are_shown_with_their_changed_words() {
    assert_eq!(prose_diff("One.\n\nTwo.\n", "One.\r\n\r\n\r\nTwo."), "");
    assert_eq!(
        prose_diff("Same.\n\n街道温度下降两度。", "Same.\n\n街道温度下降三度。\n\n<b>"),
        "<div><del>街道温度下降<mark>两</mark>度。</del><ins>街道温度下降<mark>三</mark>度。</ins>\
         <ins>&lt;b&gt;</ins></div>"
    );
}
