"""The settings of the view of groups and districts, and what a worker makes of them."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import skerry
from skerry.formatting import in_figures
from skerry.web import svg
from skerry.web.results import Download, command_line, saved_bytes
from skerry.web.uploads import Upload
from skerry.web.worker import Progress

CLASSES = "ABC"
LEFT_OUT = "."
FILE_NAME = "map.txt"
BY_NUMBER = "the number of units"
PLAN_FILE = "the dropped table"

_KINDS = {"CSV": ".csv", "Picture": ".png", "GeoPackage": ".gpkg"}
_MOST_NAMED = 15
_SEED = 1  # Of an ensemble.
_SECONDS = 60  # For the best plan, if the field is empty.

Quotas = tuple[int | None, ...]
"""A number, or none, for each class."""


class Counties(NamedTuple):
    upload: Upload
    amounts: tuple[str, ...]
    plans: tuple[tuple[str, int], ...] = ()  # What could be a plan, and its number of parts.
    plan_table: Upload | None = None


@dataclass(frozen=True)
class Settings:
    """The map is `counties` if there are any, and else `rows`."""

    rows: tuple[str, ...]
    counties: Counties | None = None
    is_divided: bool = False
    size: float | None = 7
    at_least: Quotas = (None,) * len(CLASSES)
    at_most: Quotas = (None,) * len(CLASSES)
    parts: float | None = 2
    percent: float | None = 0
    balance: str | None = None
    party: str = "A"
    votes: str | None = None
    other_votes: str | None = None
    ties_islands: bool = False
    plan: str | None = None
    time_limit: float | None = 20
    question: str = "list"
    number: float | None = 1  # Of the group in the list, or the seed of the sample.

    @property
    def questions(self) -> dict[str, str]:
        questions = {"count": "The count alone", "list": "Each in turn", "sample": "A random one"}
        if not self.is_divided:
            questions["heat"] = "How often each cell is in"
        if self.is_divided or not self.counties:
            questions["seats"] = "The seats" if self.is_divided else "The count by class"
        if self.is_divided:
            questions["best"] = "The most compact"
            questions["recom"] = "One from ReCom"
        if self.is_divided and self.counties:
            questions["standing"] = "A plan among others"
        return questions

    @property
    def asked(self) -> str:
        return self.question if self.question in self.questions else "list"

    @property
    def place(self) -> int:
        return max(1, round(self.number or 1))

    @property
    def seconds(self) -> float:
        return _SECONDS if self.time_limit is None else self.time_limit

    @property
    def winner(self) -> str | tuple[str | None, str | None]:
        return (self.votes, self.other_votes) if self.counties else self.party

    @property
    def options(self) -> dict[str, Any]:
        options: dict[str, Any] = {}
        if self.is_divided:
            options["parts"] = round(self.parts or 1)
            if self.percent is not None:
                options["tolerance"] = float(Fraction(str(self.percent)) / 100)
                is_by_amount = self.counties and self.balance != BY_NUMBER
                options["balance"] = self.balance if is_by_amount else None
            if self.counties and self.ties_islands:
                options["join"] = "nearest"
        elif self.size is not None:
            options["size"] = round(self.size)
        if not self.counties:
            for name, quotas in (("at_least", self.at_least), ("at_most", self.at_most)):
                given = zip(CLASSES, quotas, strict=True)
                options[name] = {x: number for x, number in given if number is not None} or None
            options["exclude"] = LEFT_OUT if any(LEFT_OUT in row for row in self.rows) else None
        return options

    @property
    def command(self) -> str:
        winner = f"{self.votes},{self.other_votes}" if self.counties else self.party
        commands: dict[str, tuple[str, dict[str, Any]]] = {
            "count": ("count", {}),
            "list": ("list", {"limit": self.place}),
            "sample": ("sample", {"seed": self.place}),
            "heat": ("count", {"per_cell": True}),
            "seats": ("count", {"by_wins" if self.is_divided else "by": winner}),
            "best": ("best", {"time_limit": self.seconds}),
            "recom": ("sample", {"recom": True, "seed": self.place}),
            "standing": ("score", {"plan": self.plan, "recom": True, "seed": _SEED}),
        }
        name, more = commands[self.asked]
        if self.counties is None:
            return command_line(name, [FILE_NAME], self.options | more)
        if self.asked == "standing":
            more["by_wins"] = None if None in self.winner else winner
            if self.plan == PLAN_FILE and self.counties.plan_table:
                more["plan"] = self.counties.plan_table.name
        upload = self.counties.upload
        return command_line(name, [upload.name], upload.flags | self.options | more)


class Answer(NamedTuple):
    summary: str
    overlay: str = ""  # For a painted map.
    png: bytes | None = None  # For counties.
    header: tuple[str, ...] = ()
    table: tuple[tuple[Any, ...], ...] = ()
    files: tuple[Download, ...] = ()
    last: int | None = None  # How many there are to page through.


def counties_in(upload: Upload, now: Counties | None, _: Progress) -> Counties:
    """Read a file of units, or a table that is a plan for the present ones."""
    from skerry.front_ends.surveys import fields_of_units

    if now and upload.name.lower().endswith((".csv", ".txt")) and not upload.reading:
        with suppress(skerry.InputError):
            parts = len(skerry.Partitions(now.upload.file(), 1).score(upload.file()).parts)
            plans = dict(now.plans) | {PLAN_FILE: parts}
            return now._replace(plans=tuple(plans.items()), plan_table=upload)
    amounts, plans = fields_of_units(upload.file())
    return Counties(upload, amounts, tuple(plans.items()))


def map_of(upload: Upload, _: Progress) -> bytes:
    from skerry.front_ends.drawings import units_drawing

    return units_drawing(upload.file())


def with_pasted(settings: Settings, text: str) -> Settings | None:
    """Return the settings for rows of the classes, or for 1941's seats and its rule."""
    rows = tuple("".join(line.split()) for line in text.upper().splitlines() if line.strip())
    symbols = set("".join(rows))
    if len(set(map(len, rows))) != 1:
        return None
    if symbols <= {"S", "Y"}:
        seats = tuple(row.replace("S", CLASSES[0]).replace("Y", CLASSES[1]) for row in rows)
        return Settings(seats, at_least=(4, None, None))
    return replace(settings, rows=rows) if symbols <= {*CLASSES, LEFT_OUT} else None


def _choices(settings: Settings, progress: Progress) -> Any:
    source = settings.counties.upload.file() if settings.counties else list(settings.rows)
    kind = skerry.Partitions if settings.is_divided else skerry.Groups
    needs_balance = settings.counties and settings.is_divided and settings.percent is not None
    if needs_balance and settings.balance is None:
        raise skerry.InputError("Pick the population, or whatever else, in \u201cEqual in\u201d.")
    choices = kind(source, progress=progress, **settings.options)
    if isinstance(choices, skerry.Partitions):
        choices.check_islands()
    return choices


def _standing(plans: "skerry.Partitions", settings: Settings) -> "skerry.Score":
    assert settings.counties
    if settings.plan is None:
        raise skerry.InputError("Pick the field that has the plan, or drop a table of its parts.")
    table = settings.counties.plan_table if settings.plan == PLAN_FILE else None
    winner = None if None in settings.winner else settings.winner
    return plans.score(table.file() if table else settings.plan, winner, recom=True, seed=_SEED)


def _find(choices: Any, settings: Settings) -> Any:
    """Return what the view's command prints, in the form that `save` takes."""
    if settings.asked == "count":
        return choices.count()
    if settings.asked == "list":
        return list(deque(islice(choices, settings.place), 1))
    if settings.asked == "recom":
        return choices.recom(seed=settings.place)
    if settings.asked == "standing":
        return _standing(choices, settings)
    if settings.asked == "sample":
        return choices.sample(1, settings.place)
    if settings.asked == "heat":
        return choices.count_per_cell()
    if settings.asked == "best":
        return choices.best(settings.seconds) or []
    if not settings.is_divided:
        return choices.count_by(settings.party)
    if settings.counties and None in settings.winner:
        raise skerry.InputError("Choose the fields with the votes of the two parties.")
    return choices.count_by_wins(settings.winner)


def answer(settings: Settings, progress: Progress) -> Answer:
    choices = _choices(settings, progress)
    found = _find(choices, settings)
    return _shown(choices, found, settings)._replace(files=tuple(_files(choices, found, settings)))


def _files(choices: Any, found: Any, settings: Settings) -> Iterator[Download]:
    """Yield the files that suit what was found. A search may not repeat, so it is saved at once."""
    if isinstance(found, list | dict) and not found:
        return
    is_counts = settings.asked in ("count", "seats", "heat")
    for label, suffix in _KINDS.items():
        if suffix == ".gpkg" and (is_counts or not settings.counties):
            continue
        if suffix == ".png" and settings.asked == "count":
            continue
        name = settings.asked + suffix
        with suppress(skerry.InputError):
            if settings.asked in ("best", "standing") and (settings.counties or not found.proven):
                yield Download(label, name, saved_bytes(found.save, suffix))
            else:
                choices.check_save(name, settings.asked == "seats")
                yield Download(label, name, partial(file_of, settings, suffix))


def _shown(choices: Any, found: Any, settings: Settings) -> Answer:
    noun = "plan" if settings.is_divided else "group"
    if settings.asked == "count":
        return Answer(_count_text(found, noun))
    if settings.asked == "seats":
        return _histogram(choices, found, settings, noun)
    if settings.asked == "heat":
        return _heat(choices, found, settings)
    if settings.asked == "standing":
        return _report(found)
    if not found:
        return Answer(f"No {noun} meets the rule.", last=1)
    if settings.asked == "best":
        heading = "The most compact plan" + ("" if found.proven else " that was found")
        return _show(choices, found.parts, settings, f"{heading}\n{found.summary}")
    if settings.asked == "sample":
        return _show(choices, found[0], settings, f"One {noun}, drawn evenly from them all")
    if settings.asked == "recom":
        return _show(choices, found[0], settings, "One plan from ReCom, which is not uniform")
    count = choices.count()
    summary = f"{_count_text(count, noun)}\nThis is number {min(settings.place, count):,}."
    return _show(choices, found[0], settings, summary)._replace(last=count)


def _report(score: "skerry.Score") -> Answer:
    assert score.cut_rank is not None
    lines = [
        "The plan is valid." if score.valid else f"The plan is not valid: {score.problems[0]}.",
        f"Its cut is {score.cut}. Of {score.samples:,} plans from ReCom, "
        f"{score.cut_rank:.1%} cut as little.",
    ]
    if score.by_wins is not None:
        alike = score.by_wins.get(score.wins or 0, 0) / (score.samples or 1)
        lines.append(f"It wins {score.wins}, as {alike:.1%} of those do.")
    sums = (map(in_figures, each) for each in score.sums.values())
    table = tuple(zip(score.names, *sums, strict=True))
    header = "part", *map(str, score.sums)
    return Answer("\n".join(lines), "", saved_bytes(score.save, ".png"), header, table)


def _count_text(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _picture(choices: "skerry.Groups | skerry.Partitions", found: object) -> bytes | None:
    with suppress(skerry.InputError):  # A graph may have no places to draw its nodes at.
        return saved_bytes(partial(choices.save, found), ".png")
    return None


def _histogram(
    choices: "skerry.Groups | skerry.Partitions",
    counts: dict[int, int],
    settings: Settings,
    noun: str,
) -> Answer:
    total = sum(counts.values())
    table = tuple((key, f"{count:,}", f"{count / total:.2%}") for key, count in counts.items())
    header = "seats" if settings.is_divided else f"cells of {settings.party}", f"{noun}s", "share"
    png = _picture(choices, counts) if counts else None
    return Answer(_count_text(total, noun), "", png, header, table)


def _heat(choices: Any, counts: Any, settings: Settings) -> Answer:
    total = choices.count()
    if settings.counties:
        names = (choices.to_dict(counts).get("names") or {x: x for x in counts}).values()
        rows = sorted(zip(names, counts.values(), strict=True), key=lambda row: -row[1])
        table = tuple((name, f"{count:,}") for name, count in rows)
        return Answer(
            _count_text(total, "group"), "", _picture(choices, counts), ("", "groups"), table
        )
    most = max(counts.max(), 1)
    marks = []
    for row, line in enumerate(counts.tolist()):
        for col, count in enumerate(line):
            if settings.rows[row][col] != LEFT_OUT:
                colour = f'style="--heat: {count / most:.0%}"'
                marks.append(svg.squares("heat", [(row, col)], colour))
                marks.append(svg.text("share", (row, col), f"{count / max(total, 1):.0%}"))
    summary = f"{_count_text(total, 'group')}\nEach cell has the share of them that it is in."
    return Answer(summary, "".join(marks))


def _members(names: list[Any]) -> str:
    return ", ".join(map(str, names)) if len(names) <= _MOST_NAMED else f"{len(names):,} units"


def _show(choices: Any, choice: Any, settings: Settings, summary: str) -> Answer:
    parts = choice if settings.is_divided else [choice]
    if settings.counties:
        facts = choices.to_dict(choice)
        named = facts.get("names") or facts.get("parts") or facts["cells"]
        lists = named if settings.is_divided else [named]
        sums = facts.get("sums", {})
        columns = [map(in_figures, each) for each in sums.values()]
        table = tuple(zip(range(1, len(lists) + 1), *columns, map(_members, lists), strict=True))
        header = "part", *map(str, sums), "members"
        return Answer(summary, "", _picture(choices, [choice]), header, table)
    everywhere = {(row, col) for row, x in enumerate(settings.rows) for col in range(len(x))}
    marks = [svg.squares("veil", sorted(everywhere.difference(*parts)))]
    marks += [svg.outline("border", part) for part in parts]
    if settings.is_divided:
        marks += [
            svg.text("part", (x[0][0] - 0.3, x[0][1] - 0.3), n) for n, x in enumerate(parts, 1)
        ]
    return Answer(summary, "".join(marks))


def file_of(settings: Settings, suffix: str, progress: Progress) -> bytes:
    choices = _choices(settings, progress)
    found = _find(choices, settings)
    is_best = settings.asked == "best" and found
    return saved_bytes(found.save if is_best else partial(choices.save, found), suffix)
