//! A file of 2,000 cues, against a model that takes 200 ms a request.

use std::{fs, thread, time::Duration};

use anyhow::{Result, ensure};
use coppice_testkit::{
    Gate, ScriptedModel,
    subtitles::{answer, film, translated},
};

use crate::{
    measure::{median_of, output, timed},
    scratch,
    subject::Coppice,
    table::{Amount, Table, Target},
};

const CUES: usize = 2000;
const LATENCY: Duration = Duration::from_millis(200);
const CONCURRENCY: u32 = 4;

pub fn measure(table: &mut Table) -> Result<()> {
    let (model, coppice) = (ScriptedModel::start(), Coppice::new()?);
    model.respond_with(|request| {
        let gate = Gate::new();
        let opener = gate.clone();
        thread::spawn(move || {
            thread::sleep(LATENCY);
            opener.open();
        });
        answer(translated(request)).after(gate)
    });
    let mut requests = 0;
    let time = median_of(5, |_| {
        let folder = scratch()?;
        fs::write(folder.path().join("film.srt"), film(CUES))?;
        let concurrency = CONCURRENCY.to_string();
        let mut command = coppice
            .command(folder.path(), &["subtitles", "film.srt", "--to", "fr", "--concurrency", &concurrency]);
        let (time, _) = timed(|| output(command.envs(Coppice::model(&model.base_url()))))?;
        let written = fs::read_to_string(folder.path().join("film.fr.srt"))?;
        ensure!(written.matches("\nFr ").count() == CUES, "some cues were not translated");
        requests = model.take_requests().len() as u32;
        Ok(time)
    })?;
    let ideal = Amount::Time(LATENCY * requests.div_ceil(CONCURRENCY));
    let what =
        format!("`coppice subtitles`, 2,000 cues in {requests} requests of 200 ms, {CONCURRENCY} at once");
    table.add(&what, Amount::Time(time), Some(("the ideal", ideal)), Target::AtMostTimes(1.2));
    Ok(())
}
