//! How long a wrapper is given before it counts as hung. Its start-up is timed apart from the rest.

use std::time::Duration;

use fake_agy::journal::Outcome;
use fake_agy::script::Situation;

pub const START_UP: Duration = Duration::from_secs(120);
/// Where agy ends by itself, a wrapper may still back off and try again.
const WHEN_AGY_ENDS: Duration = Duration::from_secs(60);
/// Where only the wrapper's own timer can end the run, and nothing tells how long that is.
const WHEN_AGY_STALLS: Duration = Duration::from_secs(15);
/// The most by which wrappers set their own timer after the deadline that they give agy.
const TIMER_LAG: Duration = Duration::from_secs(30);
/// How many times a wrapper may sit out agy's deadline.
const ATTEMPTS: u32 = 3;

/// What a wrapper's run with a plain answer tells of its timing.
#[derive(Debug, Default, Clone, Copy)]
pub struct Patience {
    pub usual_time: Duration,
    /// The deadline that it gives agy, if that is short enough to wait for.
    pub print_timeout: Duration,
}

impl Patience {
    pub fn deadline(self, situation: &Situation) -> Duration {
        let own_timer = self.print_timeout + self.print_timeout.min(TIMER_LAG);
        let wait = match situation.outcome {
            Outcome::TimedOut => WHEN_AGY_ENDS + own_timer * ATTEMPTS,
            _ if stalls(situation) => WHEN_AGY_STALLS + own_timer,
            _ => WHEN_AGY_ENDS + own_timer,
        };
        Duration::from_secs((wait + self.usual_time * 2).as_secs())
    }
}

/// How long a wrapper may take to ask agy for a turn. A short `--deadline` says that it is quick.
pub fn start_up(deadline: Option<Duration>) -> Duration {
    deadline.map_or(START_UP, |deadline| deadline + WHEN_AGY_STALLS)
}

/// Whether agy or its output stays open for good.
pub fn stalls(situation: &Situation) -> bool {
    situation.outcome == Outcome::Hung || ["hang-after-result", "child-holds-pipe"].contains(&situation.name)
}

/// Whether a correct wrapper may spend its run waiting.
pub fn waits(situation: &Situation) -> bool {
    stalls(situation) || situation.outcome == Outcome::TimedOut
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("hang", 0, 17)]
    #[case("child-holds-pipe", 2, 21)]
    #[case("hang", 45, 92)]
    #[case("model-error", 0, 62)]
    #[case("timeout-partial", 60, 332)]
    fn a_wrappers_own_timer_gets_its_chance(#[case] name: &str, #[case] print_timeout: u64, #[case] seconds: u64) {
        let patience =
            Patience { usual_time: Duration::from_secs(1), print_timeout: Duration::from_secs(print_timeout) };
        assert_eq!(patience.deadline(fake_agy::script::situation(name).unwrap()).as_secs(), seconds);
    }
}
