"""The settings of the view of groups and districts, and what a worker makes of them."""

from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import skerry
from skerry.web import svg
from skerry.web.results import command_line, saved_bytes
from skerry.web.uploads import Upload
from skerry.web.worker import Progress

CLASSES = "ABC"
LEFT_OUT = "."
FILE_NAME = "map.txt"
SECONDS_FOR_THE_BEST = 60

Quotas = tuple[int | None, ...]
"""A number, or none, for each class."""


class Counties(NamedTuple):
    upload: Upload
    amounts: tuple[str, ...]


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
        return questions

    @property
    def asked(self) -> str:
        return self.question if self.question in self.questions else "list"

    @property
    def place(self) -> int:
        return max(1, round(self.number or 1))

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
                options["balance"] = self.balance if self.counties else None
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
            "best": ("best", {"time_limit": SECONDS_FOR_THE_BEST}),
        }
        name, more = commands[self.asked]
        source = self.counties.upload.name if self.counties else FILE_NAME
        return command_line(name, source, self.options | more)


class Answer(NamedTuple):
    summary: str
    overlay: str = ""  # For a painted map.
    png: bytes | None = None  # For counties.
    header: tuple[str, ...] = ()
    table: tuple[tuple[Any, ...], ...] = ()


def counties_in(upload: Upload, _: Progress) -> Counties:
    from skerry.front_ends.surveys import amounts_of

    return Counties(upload, amounts_of(upload.file()))


def _choices(settings: Settings, progress: Progress) -> Any:
    source = settings.counties.upload.file() if settings.counties else list(settings.rows)
    kind = skerry.Partitions if settings.is_divided else skerry.Groups
    return kind(source, progress=progress, **settings.options)


def _find(choices: Any, settings: Settings) -> Any:
    """Return what the view's command prints, in the form that `save` takes."""
    if settings.asked == "count":
        return choices.count()
    if settings.asked == "list":
        return list(islice(choices, settings.place))
    if settings.asked == "sample":
        return choices.sample(1, settings.place)
    if settings.asked == "heat":
        return choices.count_per_cell()
    if settings.asked == "best":
        return choices.best(SECONDS_FOR_THE_BEST) or []
    if not settings.is_divided:
        return choices.count_by(settings.party)
    if settings.counties and None in settings.winner:
        raise skerry.InputError("Choose the fields with the votes of the two parties.")
    return choices.count_by_wins(settings.winner)


def answer(settings: Settings, progress: Progress) -> Answer:
    choices = _choices(settings, progress)
    noun = "plan" if settings.is_divided else "group"
    found = _find(choices, settings)
    if settings.asked == "count":
        return Answer(_count_text(found, noun))
    if settings.asked == "seats":
        return _histogram(choices, found, settings, noun)
    if settings.asked == "heat":
        return _heat(choices, found, settings)
    if settings.asked == "best" and found:
        return _show(choices, found.parts, settings, f"The most compact plan\n{found.summary}")
    if not found:
        return Answer(f"No {noun} meets the rule.")
    if settings.asked == "sample":
        return _show(choices, found[0], settings, f"One {noun}, drawn evenly from them all")
    summary = f"{_count_text(choices.count(), noun)}\nThis is number {len(found):,}."
    return _show(choices, found[-1], settings, summary)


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


def _show(choices: Any, choice: Any, settings: Settings, summary: str) -> Answer:
    parts = choice if settings.is_divided else [choice]
    if settings.counties:
        facts = choices.to_dict(choice)
        named = facts.get("names") or facts.get("parts") or facts["cells"]
        lists = named if settings.is_divided else [named]
        table = tuple((n, ", ".join(map(str, x))) for n, x in enumerate(lists, 1))
        return Answer(summary, "", _picture(choices, [choice]), ("part", "members"), table)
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
