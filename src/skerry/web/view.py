"""What every view has: settings with undo, a picture, an answer with its warnings, and files."""

import asyncio
import re
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Mapping, MutableMapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Generic, TypeVar

from nicegui import background_tasks, events, ui
from nicegui.elements.mixins.value_element import ValueElement

from skerry.options import Option
from skerry.web.history import History
from skerry.web.notes import Notes
from skerry.web.results import Download
from skerry.web.uploads import LIMIT, MOST_BYTES, TOO_LARGE, Upload, new_upload
from skerry.web.worker import Job, Outcome, Report
from skerry.web.workers import Lane, Workers

S = TypeVar("S")  # A frozen dataclass of settings.
A = TypeVar("A")  # Their answer.
E = TypeVar("E", bound=ValueElement[Any])

FIELD = "dense outlined stack-label debounce=350"


class View(ABC, Generic[S, A]):
    title: ClassVar[str]
    icon: ClassVar[str]
    examples: Mapping[str, S]
    phrases: ClassVar[Mapping[Option, str]] = {}  # For options that no single field sets.

    def __init__(self, workers: Workers, kept: MutableMapping[str, Any]) -> None:
        self._kept = kept
        self._history: History[S] = kept.get(self.title) or History(
            next(iter(self.examples.values()))
        )
        self._answering = Lane(workers)
        self._helping = Lane(workers)  # For files, in and out.
        self._queue = asyncio.Lock()  # Of those, so that none is dropped for a newer one.
        self._stops = 0
        self._followers: list[Callable[[S], object]] = []
        self._is_following = False
        self._offered: list[tuple[str, str]] = []
        self._result_buttons: list[ui.button] = []
        self.notes = Notes(self.phrases)
        self.is_stale = True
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
    def inputs(self) -> list[Download]:
        """Return the files that the command names, but for those that the user has."""

    @abstractmethod
    def results(self, answer: A) -> list[Download]: ...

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
        self._stops += 1
        self._answering.cancel()
        self._helping.cancel()

    def follow(self, follower: Callable[[S], object]) -> None:
        """Have a function called with the settings whenever they change."""
        self._followers.append(follower)

    def options_follow(self, field: ui.select, options: Callable[[S], Iterable[str]]) -> None:
        self.follow(lambda settings: field.set_options(list(options(settings))))

    def look_into(self, job_for: Callable[[S], Job | None], show: Callable[[Any], object]) -> None:
        """Show what a job finds in a file of the settings, whenever that is another file."""
        latest: list[object] = [None]

        async def look(job: Job, arguments: object) -> None:
            outcome = await self._run_in_turn(job)
            if outcome and latest[0] == arguments:
                show(outcome.value)

        def follower(settings: S) -> None:
            job = job_for(settings)
            if (arguments := getattr(job, "args", None)) != latest[0]:
                latest[0] = arguments
                show(None)
                if job:
                    background_tasks.create(look(job, arguments))

        self.follow(follower)

    def only_if(self, element: ui.element, applies: Callable[[S], object]) -> None:
        self.follow(lambda settings: element.set_visibility(bool(applies(settings))))

    def field(self, element: E, name: str, applies: Callable[[S], object] | None = None) -> E:
        """Tie a control to one of the settings. It shows only while it `applies`."""
        if isinstance(element, ui.input | ui.number | ui.select | ui.textarea):
            element.props(FIELD)
            self.notes.label(name, element.label or name)
        self.follow(lambda settings: element.set_value(getattr(settings, name)))
        self.on_edit(element, lambda value: self.change(**{name: value}))
        if applies:
            self.only_if(element, applies)
        return element

    def on_edit(self, element: ValueElement[Any], handler: Callable[[Any], object]) -> None:
        """Handle the values that the user gives a control, and not those that follow an undo."""
        element.on_value_change(lambda event: None if self._is_following else handler(event.value))

    def dropzone(
        self, words: str, receive: Callable[[Upload], Awaitable[None]], takes_several: bool = False
    ) -> None:
        async def on_upload(event: events.MultiUploadEventArguments) -> None:
            uploads = [new_upload(file.name) for file in event.files]
            for file, upload in zip(event.files, uploads, strict=True):
                await file.save(upload.path)
            zone.reset()
            self.notes.forget_files()
            for upload in uploads:
                await receive(upload)
                if self.notes.has_file_error:
                    return

        self._receive_file = receive
        zone = ui.upload(
            label=f"{words}, up to {LIMIT}",
            multiple=takes_several,
            max_total_size=MOST_BYTES,
            auto_upload=True,
            on_multi_upload=on_upload,
            on_rejected=lambda: self.say(Outcome(error=TOO_LARGE)),
        )
        zone.props("flat color=transparent text-color=primary").classes("dropzone")
        zone.on("failed", lambda: self.say(Outcome(error="The file could not be sent.")), [])

    async def _run_in_turn(self, job: Job) -> Outcome | None:
        stops = self._stops
        async with self._queue:
            if stops != self._stops:
                return None
            self._show_busy(True)
            outcome = await self._helping.run(job, self._show_progress)
            self._show_busy(self._answering.is_busy)
        return outcome

    async def run_aside(self, job: Job, upload: Upload | None = None) -> Any:
        """Return the value of a job other than the answer's, or `None` once its fault is shown.

        If it finds its `upload` ambiguous, the ways to read that are offered.
        """
        outcome = await self._run_in_turn(job)
        if outcome:
            self.notes.of_file(outcome, upload and partial(self._read_again, upload))
        return outcome and outcome.value

    async def _read_again(self, upload: Upload, option: Option) -> None:
        with self.root:  # The button that was pressed is about to go.
            reading = (*upload.reading, (option.name, option.value))
            await self._receive_file(upload._replace(reading=reading))

    def say(self, outcome: Outcome) -> None:
        self.notes.of_file(outcome)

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
        self.notes.build()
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
        self.is_stale = True
        self.notes.forget_files()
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
        self.is_stale = False
        self.notes.of_answer(outcome)
        self.show(outcome.value)
        self._offer_downloads()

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

    def _all_downloads(self) -> list[Download]:
        return self.inputs() + ([] if self.answer is None else self.results(self.answer))

    def _offer_downloads(self) -> None:
        """A result's buttons wait for the answer, so that they give what the page shows."""
        offered = [(each.label, each.name) for each in self._all_downloads()]
        if offered != self._offered:
            self._offered = offered
            with self._downloads.clear():
                buttons = [
                    ui.button(label, icon="download", on_click=partial(self._download, name))
                    for label, name in offered
                ]
            for button in buttons:
                button.props("outline no-caps dense")
            self._result_buttons = buttons[len(self.inputs()) :]
        for button in self._result_buttons:
            button.set_enabled(not self.is_stale)

    async def _download(self, name: str) -> None:
        offered = self.inputs() if self.is_stale else self._all_downloads()
        if found := [each.content for each in offered if each.name == name]:
            await self.send(name, found[0])

    async def send(self, name: str, content: bytes | Job) -> None:
        data = content if isinstance(content, bytes) else await self.run_aside(content)
        if data is not None:
            with self.root:  # The button may have gone by now.
                ui.download.content(data, name)


def inputs_of(*uploads: Upload | None) -> list[Download]:
    """Return those of some files that are examples, which the user does not have."""
    return [Download(x.name, x.name, x.read()) for x in uploads if x and x.is_example]


def heading(text: str) -> ui.label:
    return ui.label(text).classes("heading").props("role=heading aria-level=2")


def icon_button(name: str, icon: str, on_click: Callable[[], object]) -> ui.button:
    button = ui.button(icon=icon, on_click=on_click).props("flat round dense")
    button.props["aria-label"] = button.props["title"] = name
    return button


def whole(number: float | None) -> int | None:
    """Return a number field's value, which is a float even when it is whole."""
    return None if number is None else round(number)
