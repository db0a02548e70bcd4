import io
import sys

from kagglebot.cli.progress import progress_display
from kagglebot.progress import Advance, Note


class Terminal(io.StringIO):
    def isatty(self):
        return True


def shown_on(stream, monkeypatch):
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setenv("TERM", "xterm")
    with progress_display() as report:
        for event in (Note("[red]a note"), Advance("train rf", 0), Advance("train rf", 0.5)):
            report(event)
    return stream.getvalue()


def test_a_terminal_gets_a_bar(monkeypatch):
    shown = shown_on(Terminal(), monkeypatch)
    assert all(part in shown for part in ("[red]a note", "train rf", "━", "50%"))


def test_a_log_gets_plain_lines(monkeypatch):
    assert shown_on(io.StringIO(), monkeypatch) == "[red]a note\ntrain rf: started\n"
