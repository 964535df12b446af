//! Looks for a faster schedule, for code that has become hot.
//!
//! Nothing is run for the search's sake: the program's own launches take turns with the best code so far and with a rival.
//! Rivals are compiled between launches, in a small part of the time that the kernel has run for. The winner is kept on disk.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use zonda_kernel::{Compiled, points_in};
use zonda_optimizer::Program;
use zonda_runtime::{Device, Launch};

/// A shorter launch is mostly the same work on the host, whatever its schedule.
const LEAST_LAUNCH: Duration = Duration::from_micros(50);
/// Once a kernel has run for this long, the disk is asked for its winner.
const WARM: Duration = Duration::from_millis(10);
/// After this long, rivals are tried.
const HOT: Duration = Duration::from_millis(100);
/// The kernel runs for this many times as long as its search takes.
const PATIENCE: u32 = 5;
/// How often each side of a match is timed.
const ROUNDS: u32 = 3;
/// A rival wins only if it takes less than this part of the time, and is given up at once if it takes that many times as long.
const MARGINS: [f64; 2] = [0.93, 1.5];

pub struct Search {
    program: Arc<Program>,
    /// What the cost model has chosen.
    pub chosen: Arc<Compiled>,
    state: Mutex<State>,
}

struct State {
    best: Entrant,
    /// The next is last.
    untried: Vec<String>,
    game: Option<(Entrant, Score)>,
    has_run: bool,
    has_asked_disk: bool,
    /// The time that the launches after the first have taken, and the time of the search itself.
    running: Duration,
    searching: Duration,
}

#[derive(Clone)]
struct Entrant {
    /// What its schedule has in place of the chosen one's words.
    words: String,
    code: Arc<Compiled>,
}

/// Of a match between a rival and the best code.
struct Score {
    /// The rival's first launch finds the caches cold, and does not count.
    launches: u32,
    /// The least time for a unit of work so far: the rival's, and the best code's.
    least: [f64; 2],
}

impl Score {
    const FRESH: Score = Score { launches: 0, least: [f64::INFINITY; 2] };

    fn is_rivals_turn(&self) -> bool {
        self.launches.is_multiple_of(2)
    }

    /// Takes the time of the launch whose turn it was. Once the match is over, says whether the rival has won.
    fn record(&mut self, time: f64) -> Option<bool> {
        let side = usize::from(!self.is_rivals_turn());
        if self.launches > 0 {
            self.least[side] = self.least[side].min(time);
        }
        self.launches += 1;
        let ratio = self.least[0] / self.least[1];
        (self.launches > 2 * ROUNDS || self.launches > 2 && ratio > MARGINS[1]).then_some(ratio < MARGINS[0])
    }
}

impl Search {
    /// `None` if there is nothing to try.
    pub fn new(program: &Arc<Program>, chosen: &Arc<Compiled>) -> Option<Search> {
        let untried = Vec::from_iter(program.rival_schedules(chosen).into_iter().rev());
        let (best, (game, has_run, has_asked_disk, running, searching)) =
            (Entrant { words: String::new(), code: chosen.clone() }, Default::default());
        let state = State { best, untried, game, has_run, has_asked_disk, running, searching };
        (!state.untried.is_empty()).then(|| Search {
            program: program.clone(),
            chosen: chosen.clone(),
            state: Mutex::new(state),
        })
    }

    pub fn best(&self) -> Arc<Compiled> {
        self.state.lock().best.code.clone()
    }

    /// The code whose turn it is.
    pub fn next_code(&self, device: &Device, launch: &Launch<'_>) -> Arc<Compiled> {
        self.advance(device, launch);
        self.state.lock().next_code()
    }

    /// Takes the time of a launch of that code.
    pub fn record(&self, device: &Device, launch: &Launch<'_>, took: Duration) {
        let (mut state, work) =
            (self.state.lock(), points_in(launch.extent) as f64 * launch.effort.instructions as f64);
        if state.record(launch.compiled, took, work) && state.untried.is_empty() {
            self.conclude(device, &state.best);
        }
    }

    /// Takes the winner from the disk, or starts the next match, if it is time to.
    fn advance(&self, device: &Device, launch: &Launch<'_>) {
        let mut state = self.state.lock();
        let is_due = state.running >= if state.has_asked_disk { HOT.max(state.searching * PATIENCE) } else { WARM };
        if !is_due || state.game.is_some() || state.untried.is_empty() {
            return;
        }
        let (began, mut untried) = (Instant::now(), std::mem::take(&mut state.untried));
        let asks_disk = !std::mem::replace(&mut state.has_asked_disk, true);
        drop(state);
        // A rival that the driver cannot build is no reason for a launch to fail.
        let enter = |words: String| {
            let code = Arc::new(self.program.compile_rival(&self.chosen, &words, launch.scalars, launch.extent)?);
            device.prepare(&code).is_ok().then_some(Entrant { words, code })
        };
        let (mut winner, mut rival) = (None, None);
        if !asks_disk {
            rival = untried.pop().and_then(enter);
        } else if let Some(words) = device.recall_schedule(&self.chosen) {
            winner = untried.contains(&words).then(|| enter(words)).flatten();
            tracing::debug!("The schedule of {} came from the cache", self.chosen.name);
            untried.clear();
        }
        let mut state = self.state.lock();
        state.searching += began.elapsed();
        state.best = winner.unwrap_or_else(|| state.best.clone());
        (state.untried, state.game) = (untried, rival.map(|rival| (rival, Score::FRESH)));
        if !asks_disk && state.game.is_none() && state.untried.is_empty() {
            self.conclude(device, &state.best);
        }
    }

    fn conclude(&self, device: &Device, winner: &Entrant) {
        tracing::debug!("The fastest schedule for {} is {}", self.chosen.name, winner.code.schedule);
        device.remember_schedule(&self.chosen, &winner.words);
    }
}

impl State {
    fn next_code(&self) -> Arc<Compiled> {
        self.game.as_ref().filter(|game| game.1.is_rivals_turn()).map_or(&self.best, |game| &game.0).code.clone()
    }

    /// Says whether that has ended a match.
    fn record(&mut self, code: &Arc<Compiled>, took: Duration, work: f64) -> bool {
        if std::mem::replace(&mut self.has_run, true) && took >= LEAST_LAUNCH {
            self.running += took;
        }
        // Another thread's launch may have taken this turn.
        let had_turn = Arc::ptr_eq(code, &self.next_code()) && work > 0.0;
        let verdict = self.game.as_mut().filter(|_| had_turn).and_then(|game| game.1.record(took.as_secs_f64() / work));
        if let Some(game) = self.game.take_if(|_| verdict.is_some()).filter(|_| verdict == Some(true)) {
            self.best = game.0;
        }
        verdict.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The verdict and the number of launches, where the rival's first launch is slow and the best code always takes 1.
    fn play(times: &[f64]) -> (bool, u32) {
        let (mut game, mut times) = (Score::FRESH, [1000.0].iter().chain(times.iter().cycle()));
        loop {
            let time = if game.is_rivals_turn() { *times.next().unwrap() } else { 1.0 };
            if let Some(has_won) = game.record(time) {
                return (has_won, game.launches);
            }
        }
    }

    #[test]
    fn a_rival_must_be_clearly_faster_and_a_slow_one_is_soon_dropped() {
        assert_eq!(play(&[0.8]), (true, 7));
        assert_eq!(play(&[1.3, 0.8, 1.2]), (true, 7));
        assert_eq!(play(&[0.97]), (false, 7));
        assert_eq!(play(&[4.0]), (false, 3));
    }
}
