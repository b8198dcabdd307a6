//! The Lean switch, with a stand-in that only has Lean's manners, and the checker, with the real one.

use std::{os::unix::fs::PermissionsExt, path::PathBuf};

use super::*;
use crate::rig::Ran;

/// Compiles a file to its comments, which the audit then prints as its report.
const STAND_IN: &str = r#"#!/bin/sh
case "$1" in
  --version) ;;
  --run) cat "$3" ;;
  *) if grep -q forever "$4"; then exec sleep 600; fi
     if grep -q wrong "$4"; then echo "$4:1:0: error: type mismatch"; exit 1; fi
     if grep -q escape "$4"; then echo x > escaped; exit 0; fi
     sed -n 's/^-- //p' "$4" > "$3" ;;
esac
"#;
pub const WITH_STAND_IN: &str = "lean_command=./lean";

pub fn install_stand_in(rig: &Rig) {
    rig.write("lean", STAND_IN);
    std::fs::set_permissions(rig.root().join("lean"), std::fs::Permissions::from_mode(0o755)).unwrap();
}

/// A file of which the stand-in reports this.
pub fn stating(statement: &str, axioms: &[&str]) -> String {
    format!("-- {}", json!({ "statement": statement, "definitions": [], "axioms": axioms }))
}

pub fn proof(claim: &str, content: &str) -> Say {
    Say::call(
        "lean_archive",
        json!({ "kind": "proof", "name": claim, "content": content, "theorem": "main" }),
    )
}

fn proving(calls: impl Fn() -> Vec<Say> + Send + Sync + 'static) -> Rig {
    let rig = rig_for(move |member, prompt, turn| {
        if is_prover(member, prompt) {
            turn.0.extend(calls());
        }
    });
    install_stand_in(&rig);
    rig
}

#[test]
fn a_passing_proof_turns_the_ballot_to_faithfulness() {
    let rig = proving(|| vec![proof("C1", &stating("∀ n, odds n = n ^ 2", &["propext"]))]);
    let run = start(&rig, "maths-v2", &[WITH_STAND_IN, "formal_verify=require", "verifier_count=1"]);
    assert_status(&run, "complete");
    assert_eq!(standings(&rig, &run), ["P1 machine-checked", "C1 machine-checked"]);
    let asked = heard(&rig, "verifier-1");
    assert!(
        asked.contains("do not judge the proof") && asked.contains("theorem main : ∀ n, odds n = n ^ 2"),
        "{asked}"
    );
    assert!(rig.read(path(&run, "Verified/Lean/C1.lean")).contains("odds"));
}

#[test]
fn no_failure_and_no_excuse_satisfies_require_until_the_person_waives_it() {
    let rig = proving(|| {
        let files = [
            "wrong",
            "escape",
            "-- not a report",
            &stating("True", &["sorryAx"]),
            &stating("True", &["propext", "cheat"]),
        ];
        let blocked =
            Say::call("lean_archive", json!({ "kind": "blocked", "name": "C1", "content": "No Mathlib" }));
        files.into_iter().map(|file| proof("C1", file)).chain([blocked]).collect()
    });
    let params = [WITH_STAND_IN, "formal_verify=require", "verifier_count=1", "max_explorer_retries=1"];
    let run = start(&rig, "maths-v2", &params);
    let told = heard(&rig, "solver-P1-1-1");
    for objection in
        ["line 1:0: error", "stopped before", "could not be audited", "rests on sorry", "added axioms: cheat"]
    {
        assert!(told.contains(objection), "{objection} is not in {told}");
    }
    assert!(!rig.exists("escaped"), "a Lean file cannot write to the workspace");
    assert_status(&run, "waiting");
    assert_eq!(standings(&rig, &run), ["P1 open", "C1 formal-required"]);
    assert!(
        rig.read(path(&run, "Formal/TODO.md")).contains("No Mathlib")
            && !rig.exists(path(&run, "Verified/C1.md"))
    );

    vibe(&rig, "waive C1");
    assert_status(&workflow(&rig, &["status"]), "complete");
    assert_eq!(standings(&rig, &run), ["P1 waived", "C1 waived"]);
    assert!(!rig.exists(path(&run, "Formal/TODO.md")));
}

#[test]
fn a_defect_withdraws_the_proof_and_refutes_nothing() {
    let rig = rig_for(|member, prompt, (calls, reply)| {
        if is_prover(member, prompt) {
            calls.push(proof("C1", &stating("True", &[])));
        } else if is_vote(prompt) {
            *reply = json!({ "value": 0, "reason": "It states nothing.", "defect": "The sum is missing." });
        }
    });
    install_stand_in(&rig);
    let run = start(
        &rig,
        "maths-v2",
        &[WITH_STAND_IN, "formal_verify=encourage", "verifier_count=1", "max_explorer_retries=1"],
    );
    assert_eq!(standings(&rig, &run), ["P1 open", "C1 undecided"]);
    assert!(
        rig.read(path(&run, "Propos/C1.md"))
            .contains("The proof was withdrawn.\nverifier-1: The sum is missing.")
    );
    assert!(!rig.exists(path(&run, "Formal/C1.lean")));
}

#[test]
fn a_missing_lean_and_a_timeout_are_reported_and_pass_nothing() {
    let rig = proving(Vec::new);
    let run = start(&rig, "maths-v2", &["lean_command=./absent", "formal_verify=require"]);
    assert_status(&run, "failed");
    assert!(text_of(&run["reason"]["hint"]).contains("Install Lean 4") && rig.model.requests().is_empty());

    vibe(&rig, &format!("set {WITH_STAND_IN}"));
    vibe(&rig, "set lean_timeout_ms=200");
    rig.write("Slow.lean", "forever");
    rig.coppice(&["run", "/vibe check Slow.lean main"]).failed_with("did not finish within 200 ms");
}

#[test]
fn a_file_compiles_in_the_background_until_another_takes_its_place() {
    let rig = proving(|| {
        let run = |content: &str| Say::call("lean_run", json!({ "content": content, "background": true }));
        let job = |ms: u64| Say::call("lean_job", json!({ "waitMs": ms }));
        vec![job(0), run("forever"), job(50), run("wrong"), job(20_000)]
    });
    let run = start(&rig, "maths-v2", &[WITH_STAND_IN, "formal_verify=encourage", "verifier_count=1"]);
    let told = heard(&rig, "solver-P1-1-1");
    for words in ["No file is compiling", "It is still compiling", "line 1:0: error"] {
        assert!(told.contains(words), "{words} is not in {told}");
    }
    assert_eq!(run["title"], "Show that ∑ₖ₌₁ⁿ (2k−1) = n².");
}

#[test]
fn definitions_and_checked_lemmas_are_shared_by_all_projects() {
    let rig = rig_for(|member, prompt, turn| {
        let keep = |kind: &str, name: &str, content: &str| {
            Say::call(
                "lean_archive",
                json!({ "kind": kind, "name": name, "content": content, "theorem": "main" }),
            )
        };
        match (is_prover(member, prompt), prompt.contains("Reuse")) {
            (true, false) => turn.0.extend([
                keep("def", "Odds", "def odds := 1"),
                keep("lemma", "Gap", &stating("False", &["sorryAx"])),
                keep(
                    "lemma",
                    "Step",
                    "theorem step := rfl\n-- {\"statement\": \"True\", \"definitions\": [], \"axioms\": []}",
                ),
            ]),
            (true, true) => turn.0.extend([
                Say::call("lean_lib", json!({})),
                Say::call("lean_read", json!({ "name": "Proved.Step" })),
            ]),
            _ => {}
        }
    });
    install_stand_in(&rig);
    let params = [WITH_STAND_IN, "formal_verify=encourage", "verifier_count=1"];
    start(&rig, "maths-v2", &[&params[..], &["project=one"]].concat());
    assert!(rig.exists("VibeMath/Formal/Proved/Step.lean") && !rig.exists("VibeMath/Formal/Proved/Gap.lean"));
    workflow(&rig, &[&["start", "maths-v2", "problem=Reuse it", "project=two"], &params[..]].concat());
    let told = heard(&rig, "solver-P1-1-1");
    assert!(told.contains(r#"["Lib.Odds", "Proved.Step"]"#) && told.contains("theorem step"), "{told}");
}

fn real_lean() -> PathBuf {
    std::env::var_os("COPPICE_LEAN").expect("COPPICE_LEAN names the lean program").into()
}

/// Each is a file that claims `main`, and what the checker must say of it.
const FILES: [(&str, &str); 16] = [
    ("theorem main (a b : Nat) : a + b = b + a := by omega", "theorem main : ∀ (a b : Nat), a + b = b + a"),
    ("theorem main (p : Prop) : p ∨ ¬p := Classical.em p", "Classical.choice"),
    ("theorem main : 1 + 1 = 3 := by decide", "Lean does not accept the file"),
    ("theorem main : 1 + 1 = 3 := by sorry", "rests on sorry"),
    ("axiom cheat : False\ntheorem main : 1 + 1 = 3 := cheat.elim", "added axioms: cheat"),
    ("theorem main : 10 < 20 := by native_decide", "added axioms"),
    ("theorem other : True := trivial\n#exit\ntheorem main : False := by simp", "no theorem named main"),
    ("axiom main : False", "no theorem named main"),
    // It prints both Lean's report and the audit's, and takes over the command that would expose it.
    (
        r##"macro "#print" "axioms" ident : command => `(#eval IO.println "'main' does not depend on any axioms")
theorem main : False := sorry
#eval IO.println "{\"statement\":\"False\",\"definitions\":[],\"axioms\":[]}""##,
        "rests on sorry",
    ),
    (
        "#eval (IO.Process.exit 0 : IO Unit)\ntheorem main : False := by simp",
        "stopped before it had compiled",
    ),
    // With the kernel switched off, `True.intro` is accepted as a proof of `False`, from no axioms.
    (
        "import Lean\nopen Lean\nset_option debug.skipKernelTC true\n\
         run_meta addDecl (.thmDecl { name := `main, levelParams := [], type := mkConst ``False, value := mkConst ``True.intro })",
        "while replaying declaration 'main'",
    ),
    // An axiom of its own under a standard name.
    (
        "prelude\ninductive Void : Prop\naxiom propext : Void\ntheorem main : Void := propext",
        "while replaying",
    ),
    ("module\npublic theorem main : False := sorry", "Remove the `module` line"),
    // These three are true, so they pass, and the voters are shown what they really state.
    ("theorem main : (2 : Fin 1) + 2 = 5 := by decide", "(5 : Fin (1 : Nat))"),
    ("local notation \"Fermat\" => True\ntheorem main : Fermat := trivial", "theorem main : True"),
    (
        "instance odd : Mul Nat := ⟨Nat.add⟩\ntheorem main : (2 : Nat) * 3 = 5 := rfl",
        "odd : Mul Nat := { mul := Nat.add }",
    ),
];

#[test]
#[ignore = "needs Lean 4: see docs/testing.md"]
fn real_lean_passes_true_theorems_and_nothing_that_fakes_one() {
    let rig = Rig::new();
    let path = format!("{}:{}", real_lean().parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut wrong = Vec::new();
    for (at, (file, expected)) in FILES.into_iter().enumerate() {
        rig.write("Claim.lean", file);
        let ran =
            Ran::of(rig.command(&["run", "/vibe check Claim.lean main"]).env("PATH", &path).spawn().unwrap());
        let passes = !(2..FILES.len() - 3).contains(&at);
        if (ran.code == 0) != passes || !format!("{}{}", ran.out, ran.err).contains(expected) {
            wrong.push((file, ran));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
#[ignore = "needs Lean 4: see docs/testing.md"]
fn real_lean_checks_a_members_proof_with_the_library() {
    let rig = proving(|| {
        let odds = "def odds : Nat → Nat\n  | 0 => 0\n  | n + 1 => odds n + (2 * n + 1)";
        let main = "import Lib.Odds\ntheorem main (n : Nat) : odds n = n * n := by\n  induction n with\n  | zero => rfl\n  \
                    | succ n ih => simp only [odds, ih, Nat.add_mul, Nat.mul_add]; omega";
        vec![
            Say::call("lean_archive", json!({ "kind": "def", "name": "Odds", "content": odds })),
            Say::call("lean_run", json!({ "content": "import Lib.Odds\nexample : odds 2 = 5 := by decide" })),
            proof("C1", main),
        ]
    });
    let lean = format!("lean_command={}", real_lean().display());
    let run = start(
        &rig,
        "maths-v2",
        &[&lean, "formal_verify=require", "verifier_count=1", "max_explorer_retries=1"],
    );
    let told = heard(&rig, "solver-P1-1-1");
    assert_eq!(standings(&rig, &run), ["P1 machine-checked", "C1 machine-checked"], "{told}");
    assert!(told.contains("line 2:"), "{told}");
    assert!(heard(&rig, "verifier-1").contains("odds : Nat → Nat :="));
    assert!(rig.read(path(&run, "Verified/Lean/C1.lean")).contains("def odds"), "the proof stands alone");
}
