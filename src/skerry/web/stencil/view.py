"""The Stencil view."""

from dataclasses import replace
from functools import partial

from nicegui import background_tasks, ui

from skerry.options import Option
from skerry.web.notes import quoted
from skerry.web.results import Download
from skerry.web.stencil import jobs
from skerry.web.stencil.editor import HINT, Editor
from skerry.web.stencil.jobs import Answer, Bridges, Point, Settings
from skerry.web.uploads import Upload, example
from skerry.web.view import View, heading, inputs_of
from skerry.web.worker import Job

_INKINGS = {
    "ground": "All but the ground",
    "color": "One colour",
    "auto": "The dark parts, as of a photo",
    "threshold": "All below a brightness",
}
_DIRECTIONS = {"auto": "Any", "vertical": "Upright", "horizontal": "Level"}
_SERIF = "DejaVu Serif Bold"


class StencilView(View[Settings, Answer]):
    title = "Stencil"
    icon = "content_cut"
    examples = {  # noqa: RUF012
        "A sign": Settings("NO\nPARKING", width=200, bridge_width=2),
        "A house number": Settings("896 B", font=_SERIF, bridge_width=3),
        "One colour of a picture": Settings(
            picture=example("face.svg"), inking="color", color="#fc4", width=100
        ),
    }

    phrases = {  # noqa: RUF012
        Option("color"): "a click on a colour",
        Option("threshold", "auto"): f"{quoted(_INKINGS['auto'])} cuts",
        Option("threshold", 250): f"{quoted(_INKINGS['threshold'])} of 250",
    }

    def change_to(self, settings: Settings, is_same_step: bool = False) -> None:
        if settings.artwork != self.settings.artwork:
            settings = replace(settings, edits=None)
        super().change_to(settings, is_same_step)

    def build_controls(self) -> None:
        self.dropzone("Drop a PNG, JPEG or SVG", self._receive)
        with ui.element("div").classes("group") as lettering:
            self.field(ui.textarea("Words").props("rows=2"), "text")
            fonts = ui.select([jobs.DEFAULT_FONT, _SERIF, self.settings.font], label="Font")
            self.field(fonts, "font")
            with ui.element("div").classes("fields"):
                self.field(ui.number("Letter spacing", min=0, suffix="mm"), "letter_spacing")
                self.field(ui.number("Line spacing", min=0.1, step=0.1), "line_spacing")
        self.only_if(lettering, lambda settings: not settings.picture)
        background_tasks.create(self._list_fonts(fonts))
        with ui.element("div").classes("group") as inking:
            self._build_inking()
        self.only_if(inking, lambda settings: settings.picture)
        with ui.element("div").classes("fields"):
            self.field(ui.number("Width", min=1, suffix="mm"), "width")
            self.field(ui.number("Bridge width", min=0.1, step=0.5, suffix="mm"), "bridge_width")
        self.field(ui.checkbox("Registration marks"), "marks")
        heading("Bridges")
        with ui.element("div").classes("fields") as automatic:
            self.field(ui.number("For each piece", min=1), "bridges")
            self.field(ui.select(_DIRECTIONS, label="Direction"), "direction")
        self.only_if(automatic, lambda settings: settings.edits is None)
        with ui.element("div").classes("toolbar"):
            ui.button("Add", icon="add", on_click=lambda: self._add_bridge(None)).props(
                "outline no-caps dense"
            )
            ui.button("Delete", icon="delete", on_click=lambda: self._editor.delete()).props(
                "outline no-caps dense"
            )
        reset = ui.button("Place them for me again", on_click=lambda: self.change(edits=None))
        self.only_if(reset.props("outline no-caps"), lambda settings: settings.edits is not None)

    def _build_inking(self) -> None:
        words = ui.button("Use words instead", on_click=self._use_words)
        words.props("outline no-caps")
        self.field(ui.select(_INKINGS, label="Cut out"), "inking")
        self._swatches = ui.element("div").classes("toolbar")
        self.look_into(lambda x: x.picture and partial(jobs.colours_in, x.picture), self._offer)
        colour = ui.input("Colour", placeholder="black, or #ffcc44")
        self.field(colour, "color", lambda settings: settings.inking == "color")
        threshold = ui.number("Threshold", min=0, max=255, step=5)
        self.field(threshold, "threshold", lambda settings: settings.inking == "threshold")
        with ui.element("div").classes("fields"):
            self.field(ui.number("Smooth", min=0, step=0.5, suffix="mm"), "smooth")
            self.field(ui.number("Smallest part", min=0, suffix="mm"), "min_size")
        self.field(ui.checkbox("Cut the ground instead"), "invert")

    def _offer(self, colours: list[str] | None) -> None:
        with self._swatches.clear():
            for colour in colours or ():
                pick = partial(self.change, inking="color", color=colour)
                swatch = ui.button(color=colour, on_click=pick).props("round dense unelevated")
                swatch.props["aria-label"] = swatch.props["title"] = f"Cut {colour}"
                swatch.classes("swatch")
            if colours and len(colours) > 1:
                every = ui.button("A layer for each", icon="layers", on_click=self._take_layers)
                every.props("outline no-caps dense")

    async def _take_layers(self) -> None:
        await self.send("layers.zip", partial(jobs.layers_of, self.settings))

    def _use_words(self) -> None:
        self.change(picture=None, text=self.settings.text or "WORDS", edits=None)

    async def _list_fonts(self, field: ui.select) -> None:
        if names := await self.run_aside(jobs.fonts):
            field.set_options(names, value=field.value)

    async def _receive(self, upload: Upload) -> None:
        self.change(picture=upload, edits=None)

    def build_picture(self) -> None:
        self._editor = Editor(self._on_edit, self._on_click)
        with ui.element("div").classes("toolbar"):
            look = ui.toggle({False: "The sheet", True: "Sprayed"}, value=False)
            look.props("no-caps unelevated").classes("choices")
            look.on_value_change(lambda event: self._editor.spray(bool(event.value)))
            ui.space()
            self._editor.canvas.add_zoom()
        ui.label(HINT).classes("hint")

    def _on_edit(self, bridges: Bridges) -> None:
        if self._drawn == self.settings.artwork:
            self.change(edits=jobs.in_shares(bridges, self._size))

    def _on_click(self, place: Point) -> None:
        background_tasks.create(self._add_bridge(place))

    async def _add_bridge(self, place: Point | None) -> None:
        settings = self.settings
        edits = await self.run_aside(partial(jobs.with_a_bridge, settings, place))
        if edits and settings is self.settings:
            self.change(edits=edits)

    def job(self) -> Job:
        return partial(jobs.answer, self.settings)

    def command(self) -> str:
        return self.settings.command

    def inputs(self) -> list[Download]:
        return inputs_of(self.settings.picture)

    def results(self, answer: Answer) -> list[Download]:
        settings = self.settings
        files = [
            Download(kind.upper(), f"stencil.{kind}", partial(jobs.file_of, settings, f".{kind}"))
            for kind in ("svg", "dxf", "pdf")
        ]
        if settings.edits is not None:
            name = jobs.BRIDGES_FILE
            files.append(Download(name, name, partial(jobs.file_of, settings, ".json")))
        return files

    def show(self, answer: Answer | None) -> None:
        self._editor.canvas.frame.set_visibility(answer is not None)
        if answer:
            self._size = answer.size
            self._drawn = self.settings.artwork
            self.summary.set_text(answer.summary)
            self._editor.show(answer, self.settings.bridge_width or 1.5)
