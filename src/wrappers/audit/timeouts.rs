//! How long we wait for a wrapper. Its start-up is timed apart from the rest.

use std::time::Duration;

use agy_common::journal::CallOutcome;
use agy_common::script::Situation;

use crate::wrappers::subjects::ShimSubject;

/// Until the wrapper asks agy for a turn.
pub const START_UP: Duration = Duration::from_secs(120);
/// What start-up may take beyond a `--deadline`.
const START_UP_MARGIN: Duration = Duration::from_secs(15);
/// Time to back off and try again, or for a timer with a fixed margin to fire and for agy to be killed.
const MARGIN: Duration = Duration::from_secs(60);
/// The most by which a timer that is a multiple of agy's deadline is expected to follow it.
const TIMER_LAG: Duration = Duration::from_secs(30);
const SIGN_IN_WAIT: Duration = Duration::from_secs(60);
/// How many times a wrapper may sit out agy's deadline.
const ATTEMPTS: u32 = 3;

/// What a wrapper's run with a plain answer tells of its timing.
#[derive(Debug, Default, Clone, Copy)]
pub struct Timing {
    pub usual_time: Duration,
    /// The deadline that it gives agy, if that is short enough to wait for.
    pub print_timeout: Duration,
}

impl Timing {
    /// From the wrapper's first turn to its end.
    pub fn timeout(self, situation: &Situation) -> Duration {
        let own_timer = self.print_timeout + self.print_timeout.min(TIMER_LAG);
        let attempts = if situation.outcome == CallOutcome::TimedOut {
            ATTEMPTS
        } else {
            1
        };
        let timeout = MARGIN + own_timer * attempts + self.usual_time * 2;
        Duration::from_secs(timeout.as_secs())
    }
}

/// Time that is not the wrapper's: a real agy waits a minute for someone to sign in, which the fake leaves out.
pub fn agys_own_wait(subject: &ShimSubject, situation: &Situation) -> Duration {
    if !subject.is_fake() && situation.outcome == CallOutcome::SignedOut {
        SIGN_IN_WAIT
    } else {
        Duration::ZERO
    }
}

/// How long a wrapper may take to ask agy for its first turn ever. A short `--deadline` says that it is quick.
pub fn first_start_up(deadline: Option<Duration>) -> Duration {
    deadline.map_or(START_UP, |deadline| deadline + START_UP_MARGIN)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("hang", 0, 62)]
    #[case("child-holds-pipe", 2, 66)]
    #[case("hang", 45, 137)]
    #[case("model-error", 0, 62)]
    #[case("timeout-partial", 60, 332)]
    fn a_wrappers_own_timer_gets_its_chance(
        #[case] name: &str,
        #[case] print_timeout: u64,
        #[case] seconds: u64,
    ) {
        let timing = Timing {
            usual_time: Duration::from_secs(1),
            print_timeout: Duration::from_secs(print_timeout),
        };
        assert_eq!(
            timing
                .timeout(agy_common::script::situation(name).unwrap())
                .as_secs(),
            seconds
        );
    }
}
