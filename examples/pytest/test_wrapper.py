import pytest
from agy_conform import FakeAgyFactory
from wrapper import AgyError, ask


def test_an_answer(fake_agy: FakeAgyFactory) -> None:
    agy = fake_agy(situation="answer")
    assert ask("What is the answer?") == "The answer is forty-two."
    assert agy.calls[0]["prompts"] == ["What is the answer?"]


@pytest.mark.parametrize("version", ["1.2.14", "1.3.3", "latest"])
@pytest.mark.parametrize("situation", ["denied", "timeout-partial", "quota", "crash"])
def test_a_failure_raises(fake_agy: FakeAgyFactory, version: str, situation: str) -> None:
    agy = fake_agy(version=version, situation=situation)
    with pytest.raises(AgyError):
        ask("Run the tests")
    assert [(call["version"], call["happened"]) for call in agy.calls] == [(agy.version, True)]


def test_a_failure_and_then_an_answer(fake_agy: FakeAgyFactory) -> None:
    fake_agy(script={"step": [{"times": 1, "fault": "crash", "model": [{"hang": True}]}, {"model": [{"say": "Done"}]}]})
    with pytest.raises(AgyError):
        ask("Try")
    assert ask("Try again") == "Done"
