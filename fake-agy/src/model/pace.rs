//! How fast the fake is, and what it does where agy's behaviour is a matter of chance.
//!
//! Without a seed nothing waits and nothing varies. With the seed of the `realistic` setting, every
//! wait and choice is drawn from it in the order of the run, so the same seed gives the same run.

use std::ops::RangeInclusive;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use agy_common::launch::LONGEST_START_UP;
use agy_common::script::RefusedStep;
use fastrand::Rng;

/// The commonest length of a delta in captured runs, in bytes.
const USUAL_DELTA: usize = 24;
/// A long answer gets longer deltas, and not more of them.
const MOST_DELTAS: usize = 16;
const GAP_MILLIS: RangeInclusive<u64> = 20..=80;
/// All the gaps of one reply, which count against the caller's deadline.
const LONGEST_REPLY: Duration = Duration::from_millis(400);
const EXIT_MILLIS: RangeInclusive<u64> = 50..=150;

#[derive(Debug, Default)]
pub struct Pace {
    chance: Option<Mutex<Chance>>,
}

#[derive(Debug)]
struct Chance {
    numbers: Rng,
    /// Follows from the seed's parity, so that any two seeds in a row show both endings.
    first_refusal: Option<RefusedStep>,
}

impl Pace {
    pub fn new(seed: Option<u64>) -> Self {
        let chance = seed.map(|seed| Chance {
            numbers: Rng::with_seed(seed),
            first_refusal: Some(refusal_for(seed)),
        });
        Self {
            chance: chance.map(Mutex::new),
        }
    }

    /// Before the first output of a run that has a turn.
    pub fn start_up(&self) -> Duration {
        let longest = LONGEST_START_UP.as_millis() as u64;
        self.millis(longest / 2..=longest)
    }

    /// Between the last result and the exit.
    pub fn exit(&self) -> Duration {
        self.millis(EXIT_MILLIS)
    }

    /// The wait before each of a reply's pieces. None without a seed.
    pub(super) fn gaps(&self, count: usize) -> Vec<Duration> {
        if self.chance.is_none() {
            return Vec::new();
        }
        let longest = LONGEST_REPLY.div_f64(count.max(1) as f64);
        (0..count)
            .map(|_| self.millis(GAP_MILLIS).min(longest))
            .collect()
    }

    /// The offsets at which an answer is cut into deltas: rising, between characters, and never 0.
    pub(super) fn cuts(&self, text: &str) -> Vec<usize> {
        let body = text.strip_suffix('\n').unwrap_or(text);
        let usual = USUAL_DELTA.max(body.len().div_ceil(MOST_DELTAS));
        // By chance, even a short answer is cut in its middle.
        let longest = (2 * usual).min(body.len().max(1)) as u64;
        let mut cuts = Vec::new();
        let mut start = 0;
        loop {
            let length = self.draw(1..=longest).map_or(usual, |drawn| drawn as usize);
            start = body.ceil_char_boundary(start + length);
            if start == body.len() {
                break;
            }
            cuts.push(start);
        }
        // agy's last delta holds the rest of the text, or the line feed alone.
        if !body.is_empty() && (cuts.is_empty() || self.draw(0..=1) == Some(1)) {
            cuts.push(body.len());
        }
        cuts
    }

    /// `None` leaves it to the release.
    pub fn refused_step(&self) -> Option<RefusedStep> {
        let first = self.chance()?.first_refusal.take();
        first.or_else(|| self.draw(0..=1).map(refusal_for))
    }

    /// Whether a `system_message` step of no known cause follows a reply's calls.
    pub fn has_stray_message(&self) -> bool {
        self.draw(1..=3) == Some(1)
    }

    fn millis(&self, range: RangeInclusive<u64>) -> Duration {
        Duration::from_millis(self.draw(range).unwrap_or(0))
    }

    fn draw(&self, range: RangeInclusive<u64>) -> Option<u64> {
        Some(self.chance()?.numbers.u64(range))
    }

    fn chance(&self) -> Option<MutexGuard<'_, Chance>> {
        let chance = self.chance.as_ref()?;
        Some(chance.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

fn refusal_for(number: u64) -> RefusedStep {
    if number % 2 == 1 {
        RefusedStep::Done
    } else {
        RefusedStep::Error
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_rise_and_fall_between_characters() {
        let seeds = (0..200).map(Some).chain([None]);
        for seed in seeds {
            for text in ["", "\n", "a", "🍎", "ok\n", &"사과 🍎\n".repeat(500)] {
                let cuts = Pace::new(seed).cuts(text);
                assert!(
                    cuts.is_sorted_by(|first, second| first < second),
                    "{seed:?}"
                );
                assert!(
                    cuts.iter()
                        .all(|&cut| cut > 0 && text.is_char_boundary(cut))
                );
                assert_eq!(cuts.is_empty(), text.trim().is_empty(), "{seed:?} {text:?}");
            }
        }
    }

    #[test]
    fn only_a_seed_makes_the_fake_wait() {
        let quick = Pace::new(None);
        assert_eq!(quick.start_up() + quick.exit(), Duration::ZERO);
        assert!(quick.gaps(5).is_empty());
        for seed in 0..50 {
            let pace = Pace::new(Some(seed));
            assert!((LONGEST_START_UP / 2..=LONGEST_START_UP).contains(&pace.start_up()));
            let total: Duration = pace.gaps(40).into_iter().sum();
            assert!(total > Duration::ZERO && total <= LONGEST_REPLY);
        }
    }
}
