"""From a text file's bytes to its characters."""

import re

from skerry.errors import InputError, warn
from skerry.model.values import plain_letters
from skerry.options import Option

_UNMARKED = ("utf-16-le", "utf-16-be", "cp949", "cp1252", "cp1251", "cp932", "gb18030", "big5")
_MARKED = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32")
_REMEDY = f"{Option('encoding')} names a text's encoding"
_END_OF_FILE = "\x1a"  # DOS marks it.
_CONTROLS = bytes([*range(9), 11, 12, *range(14, 32), 127]).decode()
_WIDE_SPACES = re.compile("[\xa0\u2000-\u200a\u202f\u205f\u3000]")
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u2060]")
_FENCED = re.compile(r"\A(\s*)```\w*(\n.*\n)```\s*\Z", re.DOTALL)  # Pasted from Markdown.
_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")


def decode(data: bytes, encoding: str | None = None) -> str:
    """Return the text of a file. With no `encoding`, it is guessed."""
    return text_and_encoding(data, encoding)[0].removeprefix("\ufeff")


def text_and_encoding(data: bytes, encoding: str | None = None) -> tuple[str, str]:
    if encoding is None:
        encoding = _guess_encoding(data.removesuffix(_END_OF_FILE.encode()))
    try:
        return data.decode(encoding), encoding
    except UnicodeError as error:
        raise InputError(
            f"it is damaged, cut short or not {encoding}: {error}; {_REMEDY}"
        ) from error


def is_a_guess(encoding: str) -> bool:
    """Return whether an encoding that was detected could be another, since nothing marks it."""
    return encoding not in _MARKED


def _guess_encoding(data: bytes) -> str:
    if data.isascii() and b"\0" not in data:  # Loading the detector takes longer than most maps.
        return "ascii"
    import chardet

    guess = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_MARKED + _UNMARKED, compat_names=False
    )
    encoding = guess["encoding"]
    if encoding is None:
        raise InputError(f"it is neither text nor a format that Skerry knows; {_REMEDY}")
    if is_a_guess(encoding):
        warn(f"the text is not UTF-8; its encoding was guessed to be {encoding.upper()}; {_REMEDY}")
    return encoding


def _first_control(text: str) -> int | None:
    places = (text.find(control) for control in _CONTROLS)
    return min((place for place in places if place >= 0), default=None)


def tidy(text: str) -> str:
    """Return text with one kind of line break, space and minus, and no control characters."""
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if not text.isascii():
        text = _LINE_BREAKS.sub("\n", _INVISIBLE.sub("", _WIDE_SPACES.sub(" ", text)))
        text = plain_letters(text).replace("\u2212", "-")
    if "```" in text[:100]:
        text = _FENCED.sub(r"\1\2", text)
    text = text.removesuffix(_END_OF_FILE)
    if (place := _first_control(text)) is not None:
        line = text.count("\n", 0, place) + 1
        raise InputError(f"line {line} holds the control character {text[place]!r}; is it text?")
    return text
