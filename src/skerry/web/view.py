"""What every view has: settings with undo, a picture, an answer with its warnings, and files."""

import re
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Mapping, MutableMapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from nicegui import background_tasks, events, ui
from nicegui.elements.mixins.value_element import ValueElement

from skerry.options import Option, as_flag, spell
from skerry.web.history import History
from skerry.web.uploads import LIMIT, MOST_BYTES, TOO_LARGE, Upload, new_upload
from skerry.web.worker import Job, Outcome, Report
from skerry.web.workers import Lane, Workers

S = TypeVar("S")  # A frozen dataclass of settings.
A = TypeVar("A")  # Their answer.
E = TypeVar("E", bound=ValueElement[Any])

FIELD = "dense outlined stack-label debounce=350"


class Download(NamedTuple):
    label: str
    name: str
    content: bytes | Job


class View(ABC, Generic[S, A]):
    title: ClassVar[str]
    icon: ClassVar[str]
    examples: Mapping[str, S]

    def __init__(self, workers: Workers, kept: MutableMapping[str, Any]) -> None:
        self._kept = kept
        self._history: History[S] = kept.get(self.title) or History(
            next(iter(self.examples.values()))
        )
        self._answering = Lane(workers)
        self._helping = Lane(workers)  # For files, in and out.
        self._followers: list[Callable[[S], object]] = []
        self._is_following = False
        self._offered: list[tuple[str, str]] = []
        self._labels: dict[str, str] = {}
        self.answer: A | None = None
        with ui.element("section").classes("view") as self.root:
            with ui.element("div").classes("panel controls"):
                self._build_toolbar()
                self.build_controls()
            with ui.element("div").classes("panel stage"):
                self.build_picture()
            with ui.element("div").classes("panel answer"):
                self._build_answer()
        self.root.props["aria-label"] = self.title
        self._move_to(self._history)

    @abstractmethod
    def build_controls(self) -> None: ...

    @abstractmethod
    def build_picture(self) -> None: ...

    @abstractmethod
    def job(self) -> Job:
        """Return the job that answers the present settings."""

    @abstractmethod
    def command(self) -> str: ...

    @abstractmethod
    def downloads(self) -> list[Download]: ...

    @abstractmethod
    def show(self, answer: A | None) -> None:
        """Draw an answer, or take the last one away."""

    @property
    def settings(self) -> S:
        return self._history.now

    def change(self, **changes: object) -> None:
        self.change_to(replace(self.settings, **changes))  # type: ignore[type-var]

    def change_to(self, settings: S, is_same_step: bool = False) -> None:
        if settings != self.settings:
            history = self._history
            self._move_to(history.amended(settings) if is_same_step else history.then(settings))

    def undo(self) -> None:
        self._move_to(self._history.undone())

    def redo(self) -> None:
        self._move_to(self._history.redone())

    def stop(self) -> None:
        self._answering.cancel()
        self._helping.cancel()

    def follow(self, follower: Callable[[S], object]) -> None:
        """Have a function called with the settings whenever they change."""
        self._followers.append(follower)

    def only_if(self, element: ui.element, applies: Callable[[S], object]) -> None:
        self.follow(lambda settings: element.set_visibility(bool(applies(settings))))

    def field(self, element: E, name: str, applies: Callable[[S], object] | None = None) -> E:
        """Tie a control to one of the settings. It shows only while it `applies`."""
        if isinstance(element, ui.input | ui.number | ui.select | ui.textarea):
            element.props(FIELD)
            self.label_option(name, element.label or name)
        self.follow(lambda settings: element.set_value(getattr(settings, name)))
        self.on_edit(element, lambda value: self.change(**{name: value}))
        if applies:
            self.only_if(element, applies)
        return element

    def on_edit(self, element: ValueElement[Any], handler: Callable[[Any], object]) -> None:
        """Handle the values that the user gives a control, and not those that follow an undo."""
        element.on_value_change(lambda event: None if self._is_following else handler(event.value))

    def dropzone(self, words: str, receive: Callable[[Upload], Awaitable[None]]) -> None:
        async def on_upload(event: events.UploadEventArguments) -> None:
            upload = new_upload(event.file.name)
            await event.file.save(upload.path)
            zone.reset()
            await receive(upload)

        zone = ui.upload(
            label=f"{words}, up to {LIMIT}",
            max_file_size=MOST_BYTES,
            auto_upload=True,
            on_upload=on_upload,
            on_rejected=lambda: self.say(Outcome(error=TOO_LARGE)),
        )
        zone.props("flat color=transparent text-color=primary").classes("dropzone")
        zone.on("failed", lambda: self.say(Outcome(error="The file could not be sent.")), [])

    async def run_aside(self, job: Job) -> Any:
        """Return the value of a job other than the answer's, or `None` once its fault is shown."""
        self._show_busy(True)
        outcome = await self._helping.run(job, self._show_progress)
        self._show_busy(self._answering.is_busy or self._helping.is_busy)
        if outcome and outcome.error:
            self.say(outcome)
        return outcome and outcome.value

    def say(self, outcome: Outcome) -> None:
        with self._notes.clear():
            notes = [("error", "Error", outcome.error)] if outcome.error else []
            notes += [("warning", "Warning", text) for text in outcome.warnings]
            for kind, heading, text in notes:
                with ui.element("div").classes(f"note {kind}"):
                    ui.icon(kind).props(f"aria-label={heading} aria-hidden=false role=img")
                    ui.label(spell(text, self._as_field))

    def _as_field(self, option: Option) -> str:
        """Name an option by its field on the page, or else by the command's flag."""
        if option.name not in self._labels:
            return f"the command's {as_flag(option)}"
        field = f"the field \u201c{self._labels[option.name]}\u201d"
        return field if option.value in (None, True) else f"{option.value!r} in {field}"

    def label_option(self, name: str, label: str) -> None:
        """Have messages name one of the library's options by the label of its field."""
        self._labels[name] = label

    def show_table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Add a table below the summary."""
        with self.details, ui.element("table"):
            for tag, cells in [("th", header), *(("td", row) for row in rows)]:
                with ui.element("tr"):
                    for cell in cells:
                        with ui.element(tag):
                            ui.label(str(cell))

    def _build_toolbar(self) -> None:
        with ui.element("div").classes("toolbar"):
            with ui.button("Examples", icon="collections").props("outline no-caps"), ui.menu():
                for name, settings in self.examples.items():
                    ui.menu_item(name, partial(self.change_to, settings))
            ui.space()
            self._undo = icon_button("Undo", "undo", self.undo)
            self._redo = icon_button("Redo", "redo", self.redo)

    def _build_answer(self) -> None:
        with ui.element("div").classes("busy") as self._busy:
            self._bar = ui.linear_progress(show_value=False).props('aria-label="Progress"')
            self._status = ui.label()
            ui.button("Cancel", on_click=self._cancel).props("outline no-caps dense")
        self.summary = ui.label().classes("summary").props("role=status")
        self._notes = ui.element("div").classes("notes").props("aria-live=polite")
        self._again = ui.button("Run again", on_click=lambda: self._move_to(self._history))
        self._again.props("outline no-caps")
        self.details = ui.element("div").classes("details")
        heading("Download")
        self._downloads = ui.element("div").classes("toolbar")
        with ui.element("div").classes("toolbar"):
            heading("The same, as a command")
            ui.space()
            icon_button(
                "Copy the command", "content_copy", lambda: ui.clipboard.write(self.command())
            )
        self._command = ui.element("div").classes("command")

    def complete(self, settings: S) -> None:
        """Put in what a job has found out about the settings. That is no step, and needs no job."""
        self._show_settings(replace(self._history, now=settings))

    def _move_to(self, history: History[S]) -> None:
        self._show_settings(history)
        self._again.set_visibility(False)
        self._show_busy(True)
        self.root.classes(add="stale")
        background_tasks.create(self._answer(history.now, self.job()))

    def _show_settings(self, history: History[S]) -> None:
        self._history = self._kept[self.title] = history
        self._is_following = True
        try:
            for follower in self._followers:
                follower(history.now)
        finally:
            self._is_following = False
        self._undo.set_enabled(bool(history.past))
        self._redo.set_enabled(bool(history.future))
        with self._command.clear():  # A line then breaks between options, and not at a hyphen.
            for option in re.split("(?<= )(?=-)", self.command()):
                ui.label(option)
        self._offer_downloads()

    async def _answer(self, settings: S, job: Job) -> None:
        outcome = await self._answering.run(job, self._show_progress)
        if outcome is not None and settings is self.settings:
            self._finish(outcome)

    def _finish(self, outcome: Outcome) -> None:
        self._show_busy(self._helping.is_busy)
        self.root.classes(remove="stale")
        self._again.set_visibility(bool(outcome.error))
        self.answer = outcome.value
        self.summary.set_text("")
        self.details.clear()
        self.say(outcome)
        self.show(outcome.value)

    def _cancel(self) -> None:
        was_answering = self._answering.is_busy
        self.stop()
        self._show_busy(False)
        if was_answering:
            self._finish(Outcome(error="Cancelled."))

    def _show_busy(self, is_busy: bool) -> None:
        self._busy.set_visibility(is_busy)
        self._show_progress(Report())

    def _show_progress(self, report: Report) -> None:
        self._bar.props["indeterminate"] = report.share is None
        self._bar.set_value(report.share or 0)
        self._status.set_text(report.status or "Working")

    def _offer_downloads(self) -> None:
        offered = [(each.label, each.name) for each in self.downloads()]
        if offered != self._offered:
            self._offered = offered
            with self._downloads.clear():
                for index, (label, _) in enumerate(offered):
                    button = ui.button(
                        label, icon="download", on_click=partial(self._download, index)
                    )
                    button.props("outline no-caps dense")

    async def _download(self, index: int) -> None:
        _, name, content = self.downloads()[index]
        data = content if isinstance(content, bytes) else await self.run_aside(content)
        if data is not None:
            with self.root:  # The button may have gone by now.
                ui.download.content(data, name)


def heading(text: str) -> ui.label:
    return ui.label(text).classes("heading").props("role=heading aria-level=2")


def icon_button(name: str, icon: str, on_click: Callable[[], object]) -> ui.button:
    button = ui.button(icon=icon, on_click=on_click).props("flat round dense")
    button.props["aria-label"] = button.props["title"] = name
    return button


def whole(number: float | None) -> int | None:
    """Return a number field's value, which is a float even when it is whole."""
    return None if number is None else round(number)
