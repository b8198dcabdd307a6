//! The terminal in the right sidebar.

use coppice_testkit::{
    wait_until,
    window::{css, named},
};

use super::{launcher, send};
use crate::rig::{Rig, is_running};

#[test]
fn a_terminal_takes_keys_has_no_api_key_and_ends_with_the_app() {
    let rig = Rig::new();
    let mut window = launcher(&rig).envs(rig.variables()).env("SHELL", "/bin/bash").arg(rig.root()).open();
    let field = || css(".terminal-screen textarea");
    let run = |command: &str| {
        window.type_into(field(), command);
        window.press("Enter");
    };
    send(&window, "/terminal");
    run("echo key=$COPPICE_API_KEY=$COPPICE_MODEL");
    window.wait_for_text("key==scripted");

    // An input method, and then a paste.
    window.script(
        "const field = document.querySelector('.terminal-screen textarea'), fire = (event) => field.dispatchEvent(event);
         fire(new CompositionEvent('compositionstart'));
         field.value = 'ni';
         fire(new InputEvent('input', { isComposing: true }));
         field.value = 'echo 你好';
         fire(new CompositionEvent('compositionend'));
         const clipboardData = new DataTransfer();
         clipboardData.setData('text/plain', ' > said');
         fire(new ClipboardEvent('paste', { clipboardData, bubbles: true }));",
    );
    window.press("Enter");
    window.wait_until("it is written", || rig.exists("said") && rig.read("said") == "你好\n");

    // A line that wraps is copied as one.
    run("clear; printf 'w%.0s' {1..99}; echo");
    window.wait_until("the line is there", || {
        window
            .script("return document.querySelector('.terminal-rows').textContent")
            .as_str()
            .unwrap()
            .starts_with(&"w".repeat(99))
    });
    window.script(
        "const rows = document.querySelectorAll('.terminal-row');
         document.querySelector('.terminal-screen').focus();
         getSelection().setBaseAndExtent(rows[0], 0, rows[2], 0);",
    );
    window.press("Ctrl+c");
    window.type_into(field(), "echo > copied ");
    window.press("Ctrl+Shift+v");
    window.press("Enter");
    window.wait_until("it is pasted", || rig.exists("copied") && rig.read("copied").trim() == "w".repeat(99));

    run("yes flood");
    window.wait_for(css(".terminal-scrollbar"));
    window.click("New terminal");
    window.wait_until_text_gone("flood");
    window.click(named("Changes").within(".side-rail"));
    window.click(named("Terminal").within(".side-rail"));
    window.click("Shell 1");
    window.wait_for_text("flood");
    window.click(css(".terminal-screen"));
    window.press("Ctrl+c");
    window.wait_for_text("^C");

    let word = format!("job-of-{}", rig.path().display());
    rig.write("name", &word);
    run("(exec -a $(cat name) sleep 600) &");
    wait_until("the job runs", || is_running(&word));
    window.quit();
    wait_until("the job ends", || !is_running(&word));
}

#[test]
#[ignore = "needs vim and tmux"]
fn full_screen_programs_run_in_the_terminal() {
    let rig = Rig::new();
    rig.write("cart.js", "// 购物车\nconst TAX = 0.2;\n");
    let window = launcher(&rig).envs(rig.variables()).env("SHELL", "/bin/bash").arg(rig.root()).open();
    let field = || css(".terminal-screen textarea");
    send(&window, "/terminal");
    window.type_into(
        field(),
        r"tmux -S socket new 'vim -u NONE -N +syntax\ on cart.js' \; split-window -d top",
    );
    window.press("Enter");
    window.wait_for_text("const TAX");
    window.wait_for_text("PID");
    super::shot(&window, "terminal");
    window.press("ArrowDown");
    window.type_into(field(), "A // rate");
    window.press("Escape");
    window.type_into(field(), ":w | !tmux kill-server");
    window.press("Enter");
    window.wait_until("it is saved", || rig.read("cart.js").ends_with("0.2; // rate\n"));
    window.wait_until_text_gone("PID");
}
