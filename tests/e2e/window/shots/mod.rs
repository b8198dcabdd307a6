//! Screenshots for judging the design. They are taken only when `COPPICE_SHOTS` names a folder.

use std::{env, fs, path::Path, thread, time::Duration};

use coppice_testkit::window::Window;
use serde_json::{Value, json};

/// A screenshot shows the last frame that was painted.
pub const PAINTED: Duration = Duration::from_millis(700);

const SIZES: [(u32, u32); 2] = [(1440, 900), (900, 600)];

/// Saves the window in both themes.
///
/// `COPPICE_SHOTS_AS` asks for other looks instead: `all`, or a list such as
/// `1440-en-light,900-zh-dark`. Each then comes with the page as HTML, to try styles on.
pub fn shot(window: &Window, name: &str) {
    let Ok(folder) = env::var("COPPICE_SHOTS") else { return };
    match env::var("COPPICE_SHOTS_AS") {
        Ok(looks) if window.script("return document.documentElement.lang") == "en" => {
            let test = thread::current().name().unwrap_or_default().to_owned();
            let module = test.split("::").nth(1).unwrap_or_default();
            save_looks(window, &format!("{folder}/{module}-{name}"), &looks);
        }
        _ => {
            for theme in ["dark", "light"] {
                save(window, theme, &format!("{folder}/{name}-{theme}"));
            }
        }
    }
    set_theme(window, "light");
}

fn save_looks(window: &Window, stem: &str, looks: &str) {
    let size: (u32, u32) = serde_json::from_value(window.script("return [innerWidth, innerHeight]")).unwrap();
    for (width, height) in SIZES {
        window.resize(width, height);
        for language in ["en", "zh"] {
            let look = format!("{width}-{language}");
            let is_wanted = |theme: &&str| looks == "all" || looks.contains(&format!("{look}-{theme}"));
            if language == "zh" {
                run(window, "chinese.js", &catalogues());
            }
            for theme in ["dark", "light"].into_iter().filter(is_wanted) {
                save(window, theme, &format!("{stem}-{look}-{theme}"));
            }
            let page = run(window, "page.js", &Value::Null);
            fs::create_dir_all(Path::new(stem).parent().unwrap()).unwrap();
            fs::write(format!("{stem}-{look}.html"), page.as_str().unwrap()).unwrap();
        }
        window.script("backToEnglish()");
    }
    window.resize(size.0, size.1);
}

fn save(window: &Window, theme: &str, stem: &str) {
    set_theme(window, theme);
    thread::sleep(PAINTED);
    window.screenshot(format!("{stem}.png"));
}

pub fn set_theme(window: &Window, theme: &str) {
    window.script(&format!("document.documentElement.dataset.theme = '{theme}'"));
}

/// Runs a script of this folder, which sees `input`.
pub fn run(window: &Window, script: &str, input: &Value) -> Value {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("e2e/window/shots").join(script);
    window.script(&format!("const input = {input};\n{}", fs::read_to_string(script).unwrap()))
}

fn catalogues() -> Value {
    let joined = |language: &str, kind: &str| {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../ui/locales").join(language);
        let files = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path());
        let files = files.filter(|file| file.extension().is_some_and(|extension| extension == kind));
        files.map(|file| fs::read_to_string(file).unwrap()).collect::<Vec<_>>().join("\n")
    };
    json!({ "english": joined("en", "ftl"), "chinese": joined("zh", "ftl"), "core": joined("zh", "txt") })
}
