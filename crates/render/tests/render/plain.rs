use coppice_render::plain;

use super::*;

#[test]
fn terminal_output_becomes_what_was_left_on_the_screen() {
    for (output, expected) in [
        ("\x1b[1;31merror\x1b[0m:\t树\r\nnext", "error:\t树\nnext"),
        ("10%\r55%\r\x1b[K100%\r\x1b[K\ndone\n", "100%\ndone\n"),
        ("\x1b]8;;http://x\x1b\\link\x1b]8;;\x07!", "link!"),
        ("a\x1b]0;never closed\nb\x07\0\u{9b}", "a\nb"),
        ("a\u{202e}b", "a‹U+202E›b"),
    ] {
        assert_eq!(plain(output), expected);
    }
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn no_control_character_survives(output in "[\\x00-\\x1f\\x1b\\[\\]0-9;mP\\x7f-\\x9f树]{0,40}") {
        let text = plain(&output);
        prop_assert!(!text.contains(|c: char| c.is_control() && !"\n\t".contains(c)));
        prop_assert_eq!(text.matches('\n').count(), output.matches('\n').count());
    }
}
