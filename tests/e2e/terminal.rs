//! The person's terminals, with a real shell.

use coppice_host::Caller;
use coppice_protocol::{
    CloseTerminal, ErrorCode, GetTerminalScreen, GetTerminalText, OpenTerminal, TerminalColour, TerminalId,
    TerminalInput, TerminalScreen, TerminalSize, WriteTerminal,
};
use coppice_testkit::wait_until;

use crate::rig::{Core, Rig};

struct Terminal<'a>(&'a Core, TerminalId);

impl<'a> Terminal<'a> {
    fn open(core: &'a Core) -> Self {
        let workspace = core.detail(&core.new_session()).summary.workspace;
        let request = OpenTerminal { workspace, size: TerminalSize { rows: 10, columns: 60 } };
        let as_program = core.runtime.block_on(core.host.call(Caller::Program, request.clone()));
        assert_eq!(as_program.unwrap_err().code, ErrorCode::Forbidden);
        let terminal = Self(core, core.call(request));
        // Whatever the shell of the person who runs the tests is, this one is known.
        terminal.run("exec env HISTFILE= PS1=ready: bash --norc", "\nready:");
        terminal
    }

    fn send(&self, input: TerminalInput) {
        self.0.call(WriteTerminal { terminal: self.1, inputs: vec![input] });
    }

    fn text(&self) -> String {
        self.0.call(GetTerminalText { terminal: self.1 })
    }

    #[track_caller]
    fn run(&self, command: &str, shows: &str) {
        self.send(TerminalInput::Text(format!("{command}\r")));
        wait_until(&format!("the terminal shows {shows:?}"), || self.text().contains(shows));
    }

    fn screen(&self, known: Option<u64>) -> TerminalScreen {
        self.0.call(GetTerminalScreen { terminal: self.1, known })
    }
}

#[test]
fn the_screen_has_colours_wide_characters_a_size_and_a_past() {
    let rig = Rig::new();
    let core = rig.window();
    let terminal = Terminal::open(&core);
    terminal.run(r"printf '\e[31m\347\272\242\e[0m %s\n' ${PWD##*/}", "红 shop\nready:");
    let screen = terminal.screen(None);
    let red = screen.rows.iter().flatten().flat_map(|row| &row.runs).find(|run| run.text == "红").unwrap();
    assert_eq!((red.cells, red.style.ink), (2, TerminalColour::Named(1)));
    terminal.send(TerminalInput::ScrollBack(0));
    assert_eq!(terminal.screen(Some(screen.version)).rows[0], None);

    terminal.send(TerminalInput::Resize(TerminalSize { rows: 8, columns: 70 }));
    terminal.run("stty size; seq 30", "30\nready:");
    assert!(terminal.text().contains("8 70\n1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n"));
    terminal.send(TerminalInput::Wheel { lines: 10, at: (0, 0) });
    assert_eq!(terminal.screen(None).rows[0].as_ref().unwrap().runs[0].text, "14");

    terminal.run(
        r"printf '\e[?1049h\e[3;1H\e[6n'; IFS=[ read -sd R _ at; printf '\e[?1049l'; echo at $at",
        "at 3;1",
    );
    terminal.run("yes", "y\ny\ny\n");
    terminal.send(TerminalInput::Key { name: "c".into(), shift: false, alt: false, ctrl: true });
    wait_until("the flood ends", || {
        terminal
            .screen(None)
            .rows
            .iter()
            .flatten()
            .any(|row| row.runs.iter().any(|run| run.text.contains("ready:")))
    });
    terminal.send(TerminalInput::Text("exit 3\r".into()));
    wait_until("the shell ends", || terminal.screen(None).status.exit_code == Some(3));
}

#[test]
fn closing_ends_the_jobs_and_does_not_run_a_half_typed_command() {
    let rig = Rig::new();
    let core = rig.window();
    let terminal = Terminal::open(&core);
    let word = format!("job-of-{}", rig.path().display());
    rig.write("name", &word);
    terminal.run("(exec -a $(cat name) sleep 600) & echo $((6 * 7))x", "42x");
    wait_until("the job runs", || crate::rig::is_running(&word));
    terminal.send(TerminalInput::Text("touch never".into()));
    wait_until("it is typed", || terminal.text().contains("touch never"));
    core.call(CloseTerminal { terminal: terminal.1 });
    wait_until("the job ends", || !crate::rig::is_running(&word));
    assert!(!rig.exists("never"));
}
