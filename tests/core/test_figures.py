import pytest

from workbench.core.errors import WorkbenchError
from workbench.core.figures import sentence


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (WorkbenchError("the URL has no host"), "The URL has no host."),
        ("api.example.com: no reply", "api.example.com: no reply."),
        ("max_tokens is missing", "max_tokens is missing."),
        ("Is it running?", "Is it running?"),
    ],
)
def test_a_message_becomes_a_sentence_and_names_keep_their_spelling(message, expected):
    assert sentence(message) == expected
