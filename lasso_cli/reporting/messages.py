"""Notes, errors and the progress bar. They go to stderr, so that stdout holds only results."""

import re
import sys
import textwrap
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

lazy from rich.console import Console
lazy from rich.progress import Progress

from lasso_cli.reporting.formatting import escape_control_characters
from lasso_cli.text import format_count
lazy from lasso_cli.model.fitted import Diagnostic

NOTE_WIDTH = 80
MAX_NOTE_LINE_COUNT = 9  # without --verbose
PROGRESS_DELAY_SECONDS = 0.7  # shorter jobs show no progress bar
_QUOTED_OPTION_PATTERN = re.compile(r"""--[a-z-]+ (?:'[^']*'|"[^"]*")""")
_SPACE_PLACEHOLDER = "\0"  # cannot occur in escaped text


def print_diagnostics(diagnostics: Sequence[Diagnostic], is_verbose: bool) -> None:
    """Print the leading `diagnostics` that fit `MAX_NOTE_LINE_COUNT`, and a count of the rest."""
    notes: list[str] = []
    line_count = 0
    for diagnostic in diagnostics:
        line_count += len(_wrap_note(diagnostic.message))
        is_last = len(notes) == len(diagnostics) - 1  # it may take the line of the count
        if notes and not is_verbose and line_count > MAX_NOTE_LINE_COUNT + is_last:
            notes.append(f"-v prints {format_count(len(diagnostics) - len(notes), 'more note')}.")
            break
        notes.append(diagnostic.message)
    print_notes(notes)


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(*_wrap_note(note), sep="\n", file=sys.stderr)


def _wrap_note(note: str) -> list[str]:
    """A flag and its quoted value stay on one line, for copying."""
    text = _QUOTED_OPTION_PATTERN.sub(_mask_spaces, escape_control_characters(note))
    lines = textwrap.wrap(
        text, NOTE_WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    return [line.replace(_SPACE_PLACEHOLDER, " ") for line in lines]


def _mask_spaces(match: re.Match[str]) -> str:
    return match[0].replace(" ", _SPACE_PLACEHOLDER)


def print_error(message: str) -> None:
    print(f"Error: {escape_control_characters(message)}", file=sys.stderr)


@contextmanager
def show_progress(enabled: bool) -> Iterator[Callable[[str, float], None] | None]:
    """Yield a progress callback, or None unless `enabled` is set and stderr is a terminal."""
    if not (enabled and sys.stderr.isatty()):
        yield None
        return
    start_time = time.monotonic()
    bar: Progress | None = None

    def update_progress(label: str, fraction: float) -> None:
        nonlocal bar
        if bar is None:
            if time.monotonic() - start_time <= PROGRESS_DELAY_SECONDS:
                return
            bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            bar.add_task(label, total=1)
            stack.enter_context(bar)
        bar.update(bar.task_ids[0], description=label, completed=fraction)

    with ExitStack() as stack:
        yield update_progress
