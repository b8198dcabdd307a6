//! Git checkouts: borrowing from them, and leaving them alone.

use coppice_protocol::*;
use coppice_workspace::*;

use crate::{child, fixture::*};

#[tokio::test]
async fn the_first_checkpoint_borrows_from_git_and_outlives_it() {
    for pack in ["", "git gc -q;"] {
        let f = Fixture::new(&format!(
            "{CROWD} ln -s crowd link {COMMIT} {pack} echo dirty > crowd/1; echo u > untracked"
        ))
        .await;
        f.workspace.scan().await.unwrap();
        assert_eq!(f.sql("SELECT count(*) FROM objects").await, 3);
        f.sh("git update-ref -d HEAD; rm .git/index; git reflog expire --expire=now --all; git gc -q --prune=now; rm -rf .git");
        let other = Fixture::at(&f.base).await;
        assert_eq!(other.round_trip("rm -r crowd link untracked").await.total, 302);
        assert_eq!(other.workspace.check().await.unwrap(), [""; 0]);
    }
}

#[tokio::test]
async fn line_endings_are_kept_as_they_are_on_disk() {
    let f = Fixture::new(&format!(
        r"{CROWD} git init -q; git config core.autocrlf true; git config core.safecrlf false; echo '* text=auto' > .gitattributes
         printf 'a\r\nb\r\n' > crlf; printf 'a\r\nb\nc' > mixed; printf '\357\273\277a\r\n' > bom {COMMIT}
         git config core.autocrlf false; rm .gitattributes"
    ))
    .await;
    assert_eq!(f.round_trip("rm crlf mixed bom").await.total, 3);
}

#[tokio::test]
async fn filtered_files_are_read_rather_than_borrowed() {
    for attributes in [".gitattributes", "sub/.gitattributes", ".git/info/attributes"] {
        let f = Fixture::new(&format!(
            "{CROWD} git init -q; mkdir -p sub .git/info; git config filter.up.clean 'tr a-z A-Z'
             printf '*.txt filter=up\nid ident\n' > {attributes}; echo lower > sub/a.txt; echo '$Id: x $' > sub/id {COMMIT}
             git config filter.up.clean false; git config filter.up.required true"
        ))
        .await;
        f.round_trip("rm sub/a.txt sub/id").await;
        assert!(f.sql("SELECT count(*) FROM objects").await < 9);
    }
}

#[tokio::test]
async fn a_change_that_git_is_told_to_overlook_is_captured() {
    let f = Fixture::new(&format!(
        "{CROWD} echo aaaa > a; touch -t 202001010000 a; git init -q; git config core.ignoreStat true {COMMIT}
         git update-index --assume-unchanged a; echo bbbb > a; touch -t 202001010000 a"
    ))
    .await;
    f.round_trip("rm a").await;
}

#[tokio::test]
async fn the_variables_of_git_play_no_part() {
    let Some((base, _)) = child::role() else {
        let (f, other) = (
            Fixture::new(&format!("{CROWD} true {COMMIT}")).await,
            Fixture::new(&format!("echo a > a {COMMIT}")).await,
        );
        let before = other.picture();
        let mut command = child::command(&[], &f.base, 0);
        command.env("GIT_DIR", other.root.join(".git")).env("GIT_INDEX_FILE", other.root.join(".git/index"));
        assert!(command.status().unwrap().success());
        return assert_eq!(other.picture(), before);
    };
    let f = Fixture::at(&base).await;
    assert_eq!(f.round_trip("rm crowd/7").await.total, 1);
    assert_eq!(f.sql("SELECT count(*) FROM objects").await, 0);
}

#[tokio::test]
async fn nested_repositories_and_submodules_are_ordinary_files_and_worktrees_are_not() {
    let f = Fixture::new(&format!(
        "mkdir ../lib; (cd ../lib; echo l > l {COMMIT}); echo a > a {COMMIT}
         git -c protocol.file.allow=always submodule -q add ../lib module; git worktree add -q tree
         git clone -q ../lib nested; git init -q unborn"
    ))
    .await;
    let changes = f.round_trip("echo 2 >> module/l; echo 2 >> nested/l; echo u > unborn/u").await;
    assert_eq!(summary(&changes), "modified module/l, modified nested/l, added unborn/u");
    let guarded = [".git", "module/.git", "nested/.git", "tree", "unborn/.git"].map(|path| f.root.join(path));
    assert_eq!(f.workspace.read_only_paths().await.unwrap(), guarded);
    assert_eq!(
        f.workspace.protection(&f.root.join("new/.git/config")).await.unwrap(),
        Some(UncoveredReason::Reserved)
    );
}

#[tokio::test]
async fn git_is_left_as_it_is_and_a_moved_head_is_mentioned() {
    let f = Fixture::new(&format!(
        "{CROWD} echo a > a {COMMIT} echo s >> a; git stash -q; echo staged >> a; git add a"
    ))
    .await;
    let git = || picture(&f.root.join(".git"));
    let before = git();
    f.write("m1", "b", "b").await;
    assert_eq!(f.plan(&undo(&["m1"])).await.warnings, []);
    f.workspace.changes(Selection::Review { all: true }, 0, 9).await.unwrap();
    assert_eq!(git(), before);

    let from = f.sh("git rev-parse --short=7 HEAD; git commit -qm second").trim().to_owned();
    let (to, before) = (f.sh("git rev-parse --short=7 HEAD").trim().to_owned(), git());
    assert_eq!(f.plan(&undo(&["m1"])).await.warnings, [RestoreWarning::HeadMoved { from, to }]);
    assert_eq!(f.rewind(&["m1"]).await, "delete b");
    assert_eq!(git(), before);
}

#[tokio::test]
async fn one_package_of_a_monorepo_follows_its_rules_and_stays_inside_itself() {
    let mut f = Fixture::new(&format!(
        "echo node_modules > .gitignore; mkdir -p app/node_modules lib; echo l > lib/l; (cd app; {CROWD}) {COMMIT}"
    ))
    .await;
    f.reopen(|options| options.root.push("app")).await;
    assert_eq!(summary(&f.run("m1", "rm crowd/1; echo mine >> ../lib/l").await), "deleted crowd/1");
    assert_eq!(f.uncovered().await, "node_modules Rebuildable");
    assert_eq!(
        summary(&f.workspace.changes(Selection::Review { all: false }, 0, 9).await.unwrap()),
        "deleted crowd/1"
    );
    assert_eq!(f.rewind(&["m1"]).await, "recover crowd/1");
    assert_eq!(f.read("../lib/l"), "l\nmine\n");
}

#[tokio::test]
async fn a_repository_that_the_agent_made_keeps_its_commits_through_a_rewind() {
    let f = Fixture::new("true").await;
    f.run("m1", &format!("mkdir new; cd new; echo a > a {COMMIT}")).await;
    let after = f.picture();
    let (id, actions) = f.restore(undo(&["m1"])).await;
    assert_eq!(actions, "NotCovered new/.git, delete new/a");
    f.restore(Goal::Reverse(id)).await;
    assert_eq!(f.picture(), after);
}

#[tokio::test]
async fn a_folder_that_git_tracks_is_covered_whatever_the_ignore_rules_say() {
    let f = Fixture::new(&format!("mkdir target; echo a > target/a {COMMIT} echo target > .gitignore")).await;
    assert_eq!(summary(&f.round_trip("rm target/a").await), "deleted target/a");
}

#[tokio::test]
async fn a_new_worktree_borrows_what_is_older_than_its_index() {
    let mut f =
        Fixture::new(&format!("{CROWD} true {COMMIT} git gc -q; git worktree add -q .branches/new")).await;
    f.sh("mkdir -p .git/info .branches/new/target; echo target > .git/info/exclude");
    f.reopen(|options| options.root.push(".branches/new")).await;
    f.workspace.scan().await.unwrap();
    // Files written in the clock tick of the index itself prove nothing by their stats.
    let older =
        f.sh(r#"for file in crowd/*; do [ ! ../../.git/worktrees/new/index -nt $file ] || echo; done"#).len();
    assert!(f.sql("SELECT count(*) FROM objects").await <= 300 - older as i64);
    assert_eq!(f.uncovered().await, ".git Reserved, target Rebuildable");
    let head = f.workspace.head_at(&f.nodes().await[0].checkpoint).await.unwrap();
    assert_eq!(head.unwrap(), f.sh("git rev-parse HEAD").trim());
    assert_eq!(f.round_trip("rm -r crowd").await.total, 300);
}
