"""A view's errors and warnings, in the words of its own controls."""

import re
from collections.abc import Callable, Mapping
from functools import partial

from nicegui import ui

from skerry.options import Option, as_flag, options_in, spell
from skerry.web.uploads import READING_OPTIONS
from skerry.web.worker import Outcome

_READINGS = {
    Option("header", 0): "Keep the first row",
    Option("header", 1): "Skip the first row",
    Option("graph", True): "It is a graph",
    Option("graph", False): "It is a grid",
    Option("sep", " "): "Spaces part the cells",
    Option("sep", ""): "Each letter is a cell",
}


def quoted(label: str) -> str:
    return f"\u201c{label}\u201d"


class Notes:
    """Those of the answer, and those of files that came in or went out since it was asked for.

    `phrases` stand for options that no single field sets.
    """

    def __init__(self, phrases: Mapping[Option, str]) -> None:
        self._phrases = phrases
        self._labels: dict[str, str] = {}
        self._of_answer = self._of_files = Outcome()
        self._on_pick: Callable[[Option], object] | None = None

    def build(self) -> None:
        self._box = ui.element("div").classes("notes").props("aria-live=polite")

    @property
    def has_file_error(self) -> bool:
        return bool(self._of_files.error)

    def label(self, option: str, label: str) -> None:
        """Have messages name one of the library's options by the label of its field."""
        self._labels[option] = label

    def of_answer(self, outcome: Outcome) -> None:
        self._of_answer = outcome
        self._show()

    def of_file(self, outcome: Outcome, on_pick: Callable[[Option], object] | None = None) -> None:
        """Add a file's notes. With `on_pick`, each way to read it that they name is a button."""
        self._of_files = Outcome(None, self._of_files.warnings + outcome.warnings, outcome.error)
        self._on_pick = on_pick
        self._show()

    def forget_files(self) -> None:
        if self._of_files != Outcome():
            self._of_files = Outcome()
            self._show()

    def _show(self) -> None:
        with self._box.clear():
            if self._of_files.error:
                self._note("error", self._of_files.error)
                self._offer_readings()
            if self._of_answer.error:
                self._note("error", self._of_answer.error)
            for text in dict.fromkeys(self._of_answer.warnings + self._of_files.warnings):
                self._note("warning", text)

    def _note(self, kind: str, text: str) -> None:
        with ui.element("div").classes(f"note {kind}"):
            ui.icon(kind).props(f"aria-label={kind.title()} aria-hidden=false role=img")
            ui.label(spell(self._with_subject_named(text), self._as_control))

    def _with_subject_named(self, text: str) -> str:
        """A message about a bad value begins with its option's bare name."""
        first = re.match(r"\w+(?= (must|is|takes|has|needs) )", text)
        if first and first[0] in self._labels:
            return quoted(self._labels[first[0]]) + text[first.end() :]
        return text

    def _as_control(self, option: Option) -> str:
        """Name an option by its control on the page, or else by the command's flag."""
        option = option._replace(choices=())
        if option in _READINGS and self._on_pick:
            return quoted(_READINGS[option])
        if phrase := self._phrases.get(option) or self._phrases.get(Option(option.name)):
            return phrase
        if option.name in self._labels:
            field = f"the field {quoted(self._labels[option.name])}"
            return field if option.value in (None, True) else f"{option.value!r} in {field}"
        if option.name in READING_OPTIONS and self._on_pick and option.value is None:
            return "a button below"
        return f"the command line's {as_flag(option)}"

    def _offer_readings(self) -> None:
        if self._on_pick is None:
            return
        with ui.element("div").classes("toolbar"):
            for option in options_in(self._of_files.error):
                buttons = {Option(option.name, each): str(each) for each in option.choices}
                if not buttons and option in _READINGS:
                    buttons = {option: _READINGS[option]}
                for choice, label in buttons.items():
                    button = ui.button(label, on_click=partial(self._on_pick, choice))
                    button.props("outline no-caps dense")
