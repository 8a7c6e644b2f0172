"""The view of groups and districts."""

from dataclasses import replace
from functools import partial

from nicegui import ui

from skerry.web import svg
from skerry.web.board import Board, Rows, as_file, rows_of
from skerry.web.canvas import Picture
from skerry.web.groups import jobs
from skerry.web.groups.jobs import CLASSES, LEFT_OUT, Answer, Counties, Settings
from skerry.web.uploads import Upload, example
from skerry.web.view import FIELD, Download, View, heading, icon_button, whole
from skerry.web.worker import Job

_SEATS = rows_of("BABBB BBABB ABBBA BAABB BBBAB")
_PARTIES = rows_of("AABBBB AABBAB BABBAA BBBABA ABBBBA AABABB")
_PRECINCTS = rows_of("""
    BBAAAAAAAB AAABBBAAAA AABAABABBA BAAAAABAAB ABAABAAAAB
    ABABABAABB BAABABBABA ABABBBBBBA BBABBBAAAA BBBABABABA
""")
_COUNTIES = Counties(example("counties.geojson"), ("pop", "dem", "rep"))


def _draw_cells(rows: Rows) -> str:
    marks = [svg.symbol_cells(f"class-{name}", rows, name) for name in CLASSES]
    for row, line in enumerate(rows):
        marks += [svg.text("letter", (row, col), x) for col, x in enumerate(line) if x != LEFT_OUT]
    return "".join(marks)


def _with_counties(settings: Settings, counties: Counties) -> Settings:
    """Start with the fields whose names say what they hold."""

    def first_with(word: str) -> str | None:
        return next((name for name in counties.amounts if word in name.lower()), None)

    return replace(
        settings,
        counties=counties,
        is_divided=True,
        percent=1,
        balance=first_with("pop"),
        votes=first_with("dem"),
        other_votes=first_with("rep"),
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

    def build_controls(self) -> None:
        brushes = {name: name for name in CLASSES} | {LEFT_OUT: "None"}
        self._board = Board(self, brushes, _draw_cells)
        with ui.element("div").classes("group") as painting:
            self._board.build_controls(CLASSES[1])
        self.only_if(painting, lambda settings: not settings.counties)
        back = ui.button("Paint a map instead", on_click=lambda: self.change(counties=None))
        self.only_if(back.props("outline no-caps"), lambda settings: settings.counties)
        self.dropzone("Drop a county file", self._receive)
        heading("Rule")
        kind = ui.toggle({False: "One group", True: "Districts"})
        self.field(kind, "is_divided").props("no-caps unelevated spread").classes("choices")
        self.field(ui.number("Size", min=1, placeholder="any"), "size", lambda x: not x.is_divided)
        with ui.element("div").classes("fields") as division:
            self.field(ui.number("Districts", min=1), "parts")
            self.field(ui.number("Equal within", min=0, suffix="%", placeholder="any"), "percent")
        self.only_if(division, lambda settings: settings.is_divided)
        balance = self._amount_field("Equal in", "balance")
        self.only_if(balance, lambda settings: settings.counties and settings.is_divided)
        for name, words in (("at_least", "Least"), ("at_most", "Most")):
            with ui.element("div").classes("fields") as quotas:
                for index, letter in enumerate(CLASSES):
                    self._quota_field(f"{words} {letter}", name, index)
            self.only_if(quotas, lambda settings: not settings.counties)
        self._build_question()

    def _build_question(self) -> None:
        heading("Question")
        question = ui.select({}, label="Show").props(FIELD)
        self.follow(lambda x: question.set_options(x.questions, value=x.asked))
        self.on_edit(question, lambda value: self.change(question=value, number=1))
        party = ui.select(list(CLASSES), label="For the class")
        self.field(party, "party", lambda x: x.asked == "seats" and not x.counties)
        with ui.element("div").classes("fields") as votes:
            self._amount_field("Votes", "votes")
            self._amount_field("Against", "other_votes")
        self.only_if(votes, lambda settings: settings.asked == "seats" and settings.counties)

    def _amount_field(self, label: str, name: str) -> ui.select:
        field = ui.select([], label=label, clearable=True)
        self.follow(lambda x: field.set_options(list(x.counties.amounts if x.counties else ())))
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
        with ui.element("div").classes("stepper") as pager:
            icon_button("Previous", "chevron_left", partial(self._turn, -1))
            number = self.field(ui.number("Number", min=1), "number")
            icon_button("Next", "chevron_right", partial(self._turn, 1))
        self.only_if(pager, lambda settings: settings.asked in ("list", "sample"))
        self.only_if(self._painting, lambda settings: not settings.counties)
        self.follow(lambda x: number.set_label("Seed" if x.asked == "sample" else "Number"))

    def _turn(self, change: int) -> None:
        self.change(number=max(1, self.settings.place + change))

    async def _receive(self, upload: Upload) -> None:
        if counties := await self.run_aside(partial(jobs.counties_in, upload)):
            self.change_to(_with_counties(self.settings, counties))

    def job(self) -> Job:
        return partial(jobs.answer, self.settings)

    def command(self) -> str:
        return self.settings.command

    def downloads(self) -> list[Download]:
        settings = self.settings
        source = Download(jobs.FILE_NAME, jobs.FILE_NAME, as_file(settings.rows))
        files = [] if settings.counties else [source]
        kinds = {"CSV": ".csv"}
        if settings.asked != "count":
            kinds["Picture"] = ".png"
        if settings.counties and settings.asked in ("list", "sample", "best"):
            kinds["GeoPackage"] = ".gpkg"
        for label, suffix in kinds.items():
            files.append(
                Download(label, settings.asked + suffix, partial(jobs.file_of, settings, suffix))
            )
        return files

    def show(self, answer: Answer | None) -> None:
        answer = answer or Answer("")
        self.summary.set_text(answer.summary)
        self._board.show(answer.overlay)
        self._picture.show(answer.png)
        if answer.table:
            self.show_table(answer.header, answer.table)
