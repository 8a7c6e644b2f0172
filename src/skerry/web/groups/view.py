"""The view of groups and districts."""

import math
import re
from dataclasses import replace
from functools import partial

from nicegui import ui

from skerry.options import Option
from skerry.web import svg
from skerry.web.board import LONGEST_SIDE, Board, Rows, as_file, is_too_large, rows_of
from skerry.web.canvas import Picture
from skerry.web.groups import jobs
from skerry.web.groups.jobs import CLASSES, LEFT_OUT, Answer, Counties, Settings
from skerry.web.notes import quoted
from skerry.web.results import Download
from skerry.web.uploads import Upload, example
from skerry.web.view import FIELD, View, heading, icon_button, inputs_of, whole
from skerry.web.worker import Job, Outcome

_SEATS = rows_of("BABBB BBABB ABBBA BAABB BBBAB")
_PARTIES = rows_of("AABBBB AABBAB BABBAA BBBABA ABBBBA AABABB")
_PRECINCTS = rows_of("""
    BBAAAAAAAB AAABBBAAAA AABAABABBA BAAAAABAAB ABAABAAAAB
    ABABABAABB BAABABBABA ABABBBBBBA BBABBBAAAA BBBABABABA
""")
# A total's usual names, then the census's codes for it, then any name like it.
_POPULATIONS = (r"(tot(al)?_?)?pop(ulation)?_?\d*", "P0010001|P001001|P1_001N", ".*population.*")
_TIE = "Tie islands to the nearest"
_COUNTIES = Counties(example("counties.geojson"), ("pop", "dem", "rep"))


def _draw_cells(rows: Rows) -> str:
    marks = [svg.symbol_cells(f"class-{name}", rows, name) for name in CLASSES]
    for row, line in enumerate(rows):
        marks += [svg.text("letter", (row, col), x) for col, x in enumerate(line) if x != LEFT_OUT]
    return "".join(marks)


def _with_counties(settings: Settings, counties: Counties) -> Settings:
    """Start with the fields whose names say what they hold, where only one does."""

    def only(*patterns: str) -> str | None:
        for pattern in patterns:
            names = [x for x in counties.amounts if re.fullmatch(pattern, x, re.IGNORECASE)]
            if names:
                return names[0] if len(names) == 1 else None
        return None

    return replace(
        settings,
        counties=counties,
        is_divided=True,
        percent=1,
        balance=only(*_POPULATIONS),
        votes=only("dem.*"),
        other_votes=only("rep.*"),
        plan=None,
        question="best",
    )


class GroupsView(View[Settings, Answer]):
    title = "Groups and districts"
    icon = "grid_view"
    examples = {  # noqa: RUF012
        "Baekjoon 1941": Settings(_SEATS, at_least=(4, None, None)),
        "Where districts of 12 lie": Settings(_PRECINCTS, size=12, question="heat"),
        "Four equal districts": Settings(_PARTIES, is_divided=True, parts=4, question="best"),
        "The seats that A can win": Settings(_PARTIES, is_divided=True, parts=4, question="seats"),
        "A county file": _with_counties(Settings(_PARTIES, parts=3), _COUNTIES),
    }

    phrases = {  # noqa: RUF012
        Option("recom"): quoted("One from ReCom"),
        Option("join", "nearest"): quoted(_TIE),
    }

    def build_controls(self) -> None:
        brushes = {name: name for name in CLASSES} | {LEFT_OUT: "None"}
        self._board = Board(self, brushes, _draw_cells)
        with ui.element("div").classes("group") as painting:
            self._board.build_controls(CLASSES[1])
        self.only_if(painting, lambda settings: not settings.counties)
        back = ui.button("Paint a map instead", on_click=lambda: self.change(counties=None))
        self.only_if(back.props("outline no-caps"), lambda settings: settings.counties)
        self.dropzone("Drop counties or tracts, then any plan", self._receive)
        heading("Rule")
        kind = ui.toggle({False: "One group", True: "Districts"})
        self.field(kind, "is_divided").props("no-caps unelevated spread").classes("choices")
        self.field(ui.number("Size", min=1, placeholder="any"), "size", lambda x: not x.is_divided)
        with ui.element("div").classes("fields") as division:
            self.field(ui.number("Districts", min=1), "parts")
            self.field(ui.number("Equal within", min=0, suffix="%", placeholder="any"), "percent")
        self.only_if(division, lambda settings: settings.is_divided)
        self.notes.label("tolerance", "Equal within")
        balance = self._amount_field("Equal in", "balance", jobs.BY_NUMBER)
        self.field(ui.checkbox(_TIE), "ties_islands", lambda x: x.counties and x.is_divided)
        self.only_if(balance, lambda settings: settings.counties and settings.is_divided)
        for name, words in (("at_least", "Least"), ("at_most", "Most")):
            with ui.element("div").classes("fields") as quotas:
                for index, letter in enumerate(CLASSES):
                    self._quota_field(f"{words} {letter}", name, index)
            self.only_if(quotas, lambda settings: not settings.counties)
        self._build_question()
        with ui.element("div").classes("group") as pasting:
            sample = "YYYYY\nSYSYS\nYYYYY\nYSYYS\nYYYYY"
            self._board.build_text("Contest input", sample, self._paste, "\n".join)
        self.only_if(pasting, lambda settings: not settings.counties)

    def _build_question(self) -> None:
        heading("Question")
        question = ui.select({}, label="Show").props(FIELD)
        self.follow(lambda x: question.set_options(x.questions, value=x.asked))
        self.on_edit(question, lambda value: self.change(question=value, number=1))
        limit = ui.number("Time limit", min=0, suffix="s", placeholder="60")
        self.field(limit, "time_limit", lambda settings: settings.asked == "best")
        plan = ui.select([], label="The plan").props(FIELD)
        self.options_follow(plan, lambda x: dict(x.counties.plans if x.counties else ()))
        self.follow(lambda settings: plan.set_value(settings.plan))
        self.on_edit(plan, self._pick_plan)
        self.only_if(plan, lambda settings: settings.asked == "standing")
        party = ui.select(list(CLASSES), label="For the class")
        self.field(party, "party", lambda x: x.asked == "seats" and not x.counties)
        with ui.element("div").classes("fields") as votes:
            self._amount_field("Votes", "votes")
            self._amount_field("Against", "other_votes")
        self.only_if(votes, lambda x: x.asked in ("seats", "standing") and x.counties)

    def _amount_field(self, label: str, name: str, *others: str) -> ui.select:
        field = ui.select([], label=label, clearable=True)
        self.options_follow(field, lambda x: (*(x.counties.amounts if x.counties else ()), *others))
        return self.field(field, name)

    def _quota_field(self, label: str, name: str, index: int) -> None:
        def set_quota(number: float | None) -> None:
            quotas = list(getattr(self.settings, name))
            quotas[index] = whole(number)
            self.change(**{name: tuple(quotas)})

        field = ui.number(label, min=0).props(FIELD)
        self.follow(lambda settings: field.set_value(getattr(settings, name)[index]))
        self.on_edit(field, set_quota)

    def build_picture(self) -> None:
        with ui.element("div").classes("group grows") as self._painting:
            self._board.build_picture()
        self._picture = Picture("The answer, as a picture")
        self._map: bytes | None = None
        self.look_into(
            lambda x: x.counties and partial(jobs.map_of, x.counties.upload), self._show_map
        )
        with ui.element("div").classes("stepper") as pager:
            icon_button("Previous", "chevron_left", partial(self._turn, -1))
            number = self.field(ui.number("Number", min=1), "number")
            self._next = icon_button("Next", "chevron_right", partial(self._turn, 1))
        self.only_if(pager, lambda settings: settings.asked in ("list", "sample", "recom"))
        self.only_if(self._painting, lambda settings: not settings.counties)
        self.follow(lambda x: number.set_label("Number" if x.asked == "list" else "Seed"))

    def _turn(self, change: int) -> None:
        last = self.answer.last if self.answer and self.settings.asked == "list" else None
        self.change(number=max(1, min(self.settings.place + change, last or math.inf)))

    async def _receive(self, upload: Upload) -> None:
        job = partial(jobs.counties_in, upload, self.settings.counties)
        if not (counties := await self.run_aside(job, upload)):
            return
        if counties.plan_table == upload:
            self._pick_plan(jobs.PLAN_FILE, counties)
        else:
            self.change_to(_with_counties(self.settings, counties))

    def _pick_plan(self, plan: str, counties: Counties | None = None) -> None:
        counties = counties or self.settings.counties
        assert counties
        parts = dict(counties.plans)[plan]
        self.change(counties=counties, plan=plan, parts=parts, is_divided=True, question="standing")

    def _paste(self, text: str) -> None:
        settings = jobs.with_pasted(self.settings, text)
        if settings is None or is_too_large(settings.rows):
            error = f"Paste up to {LONGEST_SIDE} equal rows of S and Y, or of A, B, C and dots."
            self.say(Outcome(error=error))
        else:
            self.notes.forget_files()
            self.change_to(settings)

    def job(self) -> Job:
        return partial(jobs.answer, self.settings)

    def command(self) -> str:
        return self.settings.command

    def inputs(self) -> list[Download]:
        if self.settings.counties:
            return inputs_of(self.settings.counties.upload)
        return [Download(jobs.FILE_NAME, jobs.FILE_NAME, as_file(self.settings.rows))]

    def results(self, answer: Answer) -> list[Download]:
        return list(answer.files)

    def show(self, answer: Answer | None) -> None:
        answer = answer or Answer("")
        is_listed = self.settings.asked == "list"
        if is_listed and answer.last and self.settings.place > answer.last:
            self.complete(replace(self.settings, number=answer.last))
        self._next.set_enabled(not is_listed or self.settings.place != answer.last)
        self.summary.set_text(answer.summary)
        self._board.show(answer.overlay)
        self._picture.show(answer.png or self._map)
        if answer.table:
            self.show_table(answer.header, answer.table)

    def _show_map(self, png: bytes | None) -> None:
        """Keep the bare map, which stands in for an answer that has no picture."""
        self._map = png
        if self.is_stale or not (self.answer and self.answer.png):
            self._picture.show(png)
