"""The Reserves view."""

from dataclasses import replace
from functools import partial

from nicegui import ui

from skerry.web.canvas import Canvas, Pointer
from skerry.web.reserves import jobs
from skerry.web.reserves.jobs import FEATURES, ROLES, UNITS, Answer, Layer, Settings
from skerry.web.results import Download
from skerry.web.uploads import Upload, example
from skerry.web.view import FIELD, View, heading, icon_button, inputs_of
from skerry.web.worker import Job, Outcome

_PARCELS = Layer(example("price.csv"), UNITS), Layer(example("species.tif"), FEATURES)
_LOCKS = {"locked_in": "Lock in", "locked_out": "Lock out"}


class ReservesView(View[Settings, Answer]):
    title = "Reserves"
    icon = "park"
    examples = {  # noqa: RUF012
        "17% of three species": Settings(_PARCELS),
        "The same in one compact piece": Settings(
            _PARCELS, pieces=1, boundary_penalty=2, time_limit=3
        ),
        "What a budget buys": Settings(_PARCELS, budget="600", time_limit=3),
    }

    def build_controls(self) -> None:
        self.dropzone("Drop costs and features, polygons, or Marxan's ZIP", self._receive, True)
        self._files = ui.element("div").classes("layers")
        self._listed: object = None
        self.follow(self._list_files)
        hint = ui.label("The command needs the archive unzipped.").classes("hint")
        self.only_if(hint, lambda settings: settings.units and settings.units.project)
        self._build_fields()
        heading("Goal")
        with ui.element("div").classes("fields"):
            self.field(ui.input("Targets", placeholder="as in the files"), "targets")
            self.field(ui.input("Budget", placeholder="900, or 5%"), "budget")
        with ui.element("div").classes("fields"):
            self.field(ui.number("Most pieces", min=1, placeholder="any"), "pieces")
            self.field(ui.number("Boundary penalty", min=0), "boundary_penalty")
        self.field(ui.number("Time limit", min=0, suffix="s", placeholder="60"), "time_limit")
        unlock = ui.button("Undo all my locks", on_click=self._unlock).props("outline no-caps")
        self.only_if(unlock, lambda settings: settings.locked_in or settings.locked_out)

    def _build_fields(self) -> None:
        with ui.element("div").classes("group") as fields:
            cost = ui.select([], label="Cost")
            amounts = ui.select([], label="Fields that are features", multiple=True).props(FIELD)
        for field in (cost, amounts):
            self.options_follow(field, lambda x: x.units.amounts if x.units else ())
        self.field(cost, "cost")
        self.follow(lambda settings: amounts.set_value(list(settings.feature_fields)))
        self.on_edit(amounts, lambda names: self.change(feature_fields=tuple(names or ())))
        self.only_if(fields, lambda settings: settings.units and settings.units.amounts)
        species = ui.select([], label="Ranges' species", clearable=True)
        self.options_follow(species, lambda settings: settings.range_fields)
        self.field(species, "feature_by", lambda settings: settings.range_fields)

    def _list_files(self, settings: Settings) -> None:
        if settings.layers == self._listed:
            return
        self._listed = settings.layers
        with self._files.clear():
            for layer in settings.layers:
                with ui.element("div").classes("fields"):
                    role = ui.select(list(ROLES), label=layer.upload.name, value=layer.role)
                    role.props(FIELD).set_enabled(not layer.project)
                    self.on_edit(role, partial(self._give_role, layer))
                    remove = partial(self._give_role, layer, None)
                    icon_button(f"Remove {layer.upload.name}", "close", remove)

    def _give_role(self, layer: Layer, role: str | None) -> None:
        layers = [
            each._replace(role=role) if role and each == layer else each
            for each in self.settings.layers
            if role or each != layer
        ]
        self.change_to(self.settings.with_layers(tuple(layers)))

    async def _receive(self, upload: Upload) -> None:
        if layer := await self.run_aside(partial(jobs.layer_of, upload), upload):
            self.change_to(jobs.with_layer(self.settings, layer))

    def build_picture(self) -> None:
        self._canvas = Canvas("The reserve over the costs")
        self._canvas.on_pointer(self._on_click, drags=False)
        with ui.element("div").classes("toolbar"):
            self._lock = ui.toggle(_LOCKS, value="locked_in").props("no-caps unelevated")
            self._lock.classes("choices")
            unit = ui.input("Unit").props(FIELD).classes("short")
            typed = "(e) => emit(e.target.value.trim())"  # The field's own value comes later.
            unit.on("keydown.enter", lambda event: self._toggle(event.args), js_handler=typed)
            ui.space()
            self._canvas.add_zoom()
        hint = "Click a unit, or type its id or its row,col, to lock it. Do so again to free it."
        ui.label(hint).classes("hint")

    def _on_click(self, pointer: Pointer) -> None:
        if self.answer:
            spots = self.answer.drawing.spots
            row, col = min(int(pointer.y), len(spots) - 1), min(int(pointer.x), spots.shape[1] - 1)
            if spots[row, col] >= 0:
                self._toggle(str(self.answer.drawing.units[spots[row, col]]))

    def _toggle(self, unit: str) -> None:
        settings = self.settings
        if not (settings.locked_in or settings.locked_out):
            if self.answer is None or self.is_stale:  # The files' own locks are not known yet.
                return
            drawing = self.answer.drawing
            settings = replace(settings, files_locks=(drawing.locked_in, drawing.locked_out))
        if any(unit in names for names in settings.files_locks):
            self.say(Outcome(error=f"The files lock the unit {unit} already."))
        elif unit:
            locks = {x: tuple(y for y in getattr(settings, x) if y != unit) for x in _LOCKS}
            if unit not in getattr(settings, name := str(self._lock.value)):
                locks[name] += (unit,)
            self.change_to(replace(settings, **locks))  # type: ignore[arg-type]

    def _unlock(self) -> None:
        self.change(locked_in=(), locked_out=())

    def job(self) -> Job:
        return partial(jobs.answer, self.settings)

    def command(self) -> str:
        return self.settings.command

    def inputs(self) -> list[Download]:
        return inputs_of(*(layer.upload for layer in self.settings.layers))

    def results(self, answer: Answer) -> list[Download]:
        return answer.files

    def show(self, answer: Answer | None) -> None:
        self._canvas.put_behind(answer.drawing.png or None if answer else None)
        self._canvas.draw(answer.drawing.spots.shape[::-1] if answer else (1, 1), "")
        if answer:
            self.summary.set_text(answer.summary)
            self.show_table(answer.header, answer.table)
