//! What each generator does when things go wrong. Its processes only issue IDs, and each fault is
//! brought about from outside, so that it is the same for every language.

mod harm;
mod worker;

use std::time::{Duration, Instant};
use std::{io, thread};

use self::worker::{Log, SILENT, Worker};
use super::{Bench, progress};
use crate::entry::Entry;
use crate::fault::{Fault, Harm};
use crate::part::Part;
use crate::scene::Scene;
use crate::table::{Cell, Plot, Table};
use crate::task::Duty;
use crate::{child, faketime};

const HOUR: f64 = 3600.0;

impl Bench<'_> {
    pub(super) fn faults(&self) -> Table {
        let title = "Under faults: duplicates / seconds without IDs";
        let headings = self.faults.iter().map(|fault| fault.heading());
        let mut table = Table::new("faults", title, headings, Plot::None);
        table
            .remarks
            .push("A + means that a process still had no IDs when the trial ended.".into());
        let entries = self.entered(Part::Faults);
        let bar = progress("faults", entries.len());
        for entry in bar.wrap_iter(entries.into_iter()) {
            let mut row = entry.row([]);
            for &fault in &self.faults {
                let cell = match entry.spared(fault) {
                    Some(why) => Ok(Cell::Text(why.into())),
                    None => Trial::run(entry, fault, self.brief).map(Cell::Harm),
                };
                if let Some(why) = cell.as_ref().err().filter(|why| why.kind() == SILENT) {
                    self.broken.borrow_mut().insert(format!("{}: {why}", entry.name));
                }
                row.note = row.note.or(cell.as_ref().err().map(io::Error::to_string));
                row.cells.push(cell.unwrap_or(Cell::Missing));
            }
            table.push(row);
        }
        self.with_absentees(table, Part::Faults)
    }
}

struct Trial<'a> {
    entry: &'a Entry,
    fault: Fault,
    brief: bool,
    /// They come before the scene, so that they stop before it goes.
    running: Vec<Worker>,
    logs: Vec<Log>,
    scene: Scene,
}

impl<'a> Trial<'a> {
    fn run(entry: &'a Entry, fault: Fault, brief: bool) -> io::Result<Harm> {
        let scene = Scene::new(entry.store)?;
        let mut trial = Self { entry, fault, brief, running: Vec::new(), logs: Vec::new(), scene };
        trial.play()?;
        trial.kill_all();
        Ok(harm::of(&trial.logs))
    }

    fn play(&mut self) -> io::Result<()> {
        match self.fault {
            Fault::Rebuilt => self.start(Duty::Rebuild, &[0], 0.4),
            Fault::Forked => self.start(Duty::Fork, &[0], 0.4),
            Fault::Workers => self.start(Duty::Issue, &[0; 4], 0.4),
            Fault::Machines => self.start(Duty::Issue, &[0, 1], 0.4),
            Fault::Restarted => {
                let began = Instant::now();
                self.start(Duty::Issue, &[0], 0.3)?;
                self.kill_all();
                self.shift_clock(-began.elapsed().as_secs_f64())?;
                self.start(Duty::Issue, &[0], 0.7)
            }
            Fault::StepBack => self.step(0.4, -0.3),
            Fault::HourBack => self.step(0.2, -HOUR),
            Fault::HourForward => self.step(0.2, HOUR),
            Fault::StoreDown => {
                // By then a lease with a window of 10 s has been renewed, even after a slow start.
                self.start(Duty::Issue, &[0], 5.0)?;
                self.scene.stop_store()?;
                self.watch(20.0);
                Ok(())
            }
            Fault::StartInOutage => {
                self.start(Duty::Issue, &[0], 0.5)?;
                self.scene.stop_store()?;
                self.start(Duty::Issue, &[1], 1.0)
            }
            Fault::StoreWiped => {
                self.start(Duty::Issue, &[0], 0.5)?;
                self.scene.wipe_store()?;
                self.start(Duty::Issue, &[1], 3.0)
            }
        }
    }

    /// Starts a worker on each of `machines`, and watches for `seconds` once all are up.
    fn start(&mut self, duty: Duty, machines: &[usize], seconds: f64) -> io::Result<()> {
        for &machine in machines {
            let mut command = child::on_duty(self.entry, duty, self.scene.setup(false))?;
            if self.fault.moves_clock() {
                faketime::fake_time(&mut command, &self.scene.clock_file())?;
            }
            self.scene.place(&mut command, machine);
            self.running.push(Worker::start(command, duty.processes())?);
        }
        self.running.iter_mut().try_for_each(Worker::wait_until_up)?;
        self.watch(seconds);
        Ok(())
    }

    /// Steps the wall clock by `offset` seconds under a worker that has run for `age` seconds.
    fn step(&mut self, age: f64, offset: f64) -> io::Result<()> {
        self.start(Duty::Issue, &[0], age)?;
        self.shift_clock(offset)?;
        self.watch(0.6);
        Ok(())
    }

    fn shift_clock(&self, seconds: f64) -> io::Result<()> {
        faketime::shift_clock(&self.scene.clock_file(), seconds)
    }

    fn watch(&self, seconds: f64) {
        thread::sleep(Duration::from_secs_f64(if self.brief { 0.04 } else { seconds }));
    }

    fn kill_all(&mut self) {
        self.running.iter_mut().for_each(Worker::kill);
        self.logs.extend(self.running.drain(..).map(Worker::into_log));
    }
}
