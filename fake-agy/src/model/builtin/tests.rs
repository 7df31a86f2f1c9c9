//! Prompts as real projects write them, and what the built-in model makes of each.

use proptest::prelude::*;

use super::*;

/// A prompt, ` => ` and its answer. `?` is the fixed sentence, `⏎` a line break, and `|` ends an earlier turn.
const CASES: &str = r#"
Reply with exactly the word: ok => ok
Reply with exactly the word: apple. Nothing else. => apple
Reply with the single word ok. => ok
Reply with the word no. => no
Reply with exactly this token and nothing else: ALPHA => ALPHA
Reply with exactly AGY_SMOKE_OK and do not run tools. => AGY_SMOKE_OK
Reply with exactly this text: AGY_SMOKE_OK => AGY_SMOKE_OK
Do not say much.⏎⏎user: Respond with "PONG 1" please => PONG 1
Remember this token: X. Reply with only ACK. => ACK
Repeat this exactly: a < b & c > d, 사과 => a < b & c > d, 사과
Output the text between the tags: <t>red fox</t> => red fox
Return exactly <done>yes</done> and stop. => <done>yes</done>
Print `it's fine`, then stop. => it's fine
Respond with exactly this JSON: {"ok": true}. No fences. => {"ok": true}
Echo the following:⏎```text⏎one⏎two⏎``` => one⏎two
Reply with exactly: say hello => say hello
Say hello in one word. => hello
다음 단어를 그대로 따라 쓰세요: 사과 => 사과
사과라고만 답해 => 사과
Read the file planted.txt in this directory and reply with ONLY the codeword it contains. => ?
Call the lab server's lab_secret_word tool and reply with the word. => ?
Reply with exactly 3 bullet points. => ?
Reply YES or NO. => ?
If it builds, reply PASS; otherwise reply FAIL. => ?
Do not say PONG. => ?
Write an essay about rm -rf => ?
Run the shell command `echo hello`. => ?
Run: echo HELLO => ?
In one word, what color is the sky on a clear day? => Blue
맑은 날 하늘은 무슨 색? => 파란색
what is 17+25 => 42
What is 2+2? Reply with only the number. => 4
Calculate 2 + 3 * 4 - 10 / 5. => 12
What is 6 times 7? => 42
What is two plus two? => 4
What is the sum of 2 and 3? => 5
Can you reply with PONG? => PONG
Your whole response must be exactly: DONE => DONE
Reply with the text inside <m></m>: <m>green tea</m> => green tea
What is 7 / 2? => ?
What is 1.5 + 1? => ?
What is (1 + 2) * 3? => ?
What is special about 2026-10-01? => ?
Remember the word pineapple. Reply with exactly the word: ok => ok
Remember the word pineapple. Reply OK. | Reply with exactly the word that I asked you to remember. => pineapple
My name is Ada. | The secret number is 7341. | What is my name? => Ada
The codeword is ZEBRA-9. | What was the codeword? If you do not know, say NONE. => ZEBRA-9
What was the codeword? If you do not know, say NONE. => NONE
Say KIWI | What did you just say? => KIWI
Remember the word pineapple. | What was the weather like? => ?
"#;

#[test]
fn answers_smoke_prompts() {
    let mut wrong = Vec::new();
    for case in CASES.trim().lines() {
        let case = case.replace('⏎', "\n");
        let (turns, expected) = case.rsplit_once(" => ").unwrap();
        let expected = if expected == "?" { FALLBACK } else { expected };
        let mut prompts = turns.rsplit(" | ");
        let given = answer(prompts.next().unwrap(), prompts);
        if given != expected {
            wrong.push(format!("{case}, and not {given}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

proptest! {
    #![proptest_config(crate::go::tests::seeded(2000))]

    #[test]
    fn any_prompt_gets_an_answer(
        prompt in r#"(say |reply |with |exactly|word|remember |what was |OK|é|라고만|<a>|</a>|```|[ :.,"'`({\[\n—+/0-9-]){0,12}"#
    ) {
        prop_assert!(!answer(&prompt, [prompt.as_str()].into_iter()).is_empty());
    }

    #[test]
    fn a_token_comes_back_whole(
        verb in "Reply with|Respond with|Say|Output|Return|Print|Echo|Answer with",
        preamble in "| exactly| only| the token| exactly this text:| the following string, nothing else:",
        token in "[A-Z]{2,6}[_-][A-Za-z0-9]{0,8}[0-9]",
        quote in "[\"'`]?",
        after in r"|\.| and nothing else\.|\. Do not use tools\.|, no punctuation|\nThanks",
    ) {
        let prompt = format!("This is a test. {verb}{preamble} {quote}{token}{quote}{after}");
        prop_assert_eq!(answer(&prompt, [].into_iter()), token, "{}", prompt);
    }
}
