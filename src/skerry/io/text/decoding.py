"""From a text file's bytes to its characters."""

import re

from skerry.errors import InputError, warn
from skerry.model.values import plain_letters

_MARKED = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8")
_CONTROLS = bytes([*range(9), 11, 12, *range(14, 32), 127]).decode()
_WIDE_SPACES = re.compile("[\xa0\u2000-\u200a\u202f\u205f\u3000]")
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u2060]")
_FENCED = re.compile(r"\A(\s*)```\w*(\n.*\n)```\s*\Z", re.DOTALL)  # Pasted from Markdown.
_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")


def decode(data: bytes) -> str:
    """Return the text of a file, with a warning if its encoding had to be guessed."""
    return text_and_encoding(data)[0].removeprefix("\ufeff")


def text_and_encoding(data: bytes) -> tuple[str, str]:
    """The text keeps any byte order mark, so that it encodes to the same bytes."""
    for encoding in _MARKED:
        if data.startswith("\ufeff".encode(encoding)):
            try:
                return data.decode(encoding), encoding
            except UnicodeDecodeError as error:
                raise InputError(
                    f"it is marked as {encoding[:6]}, but is damaged or cut at byte {error.start}"
                ) from error
    head = data[:4096]
    if 0 in head:
        guesses = ["utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"]
    else:
        guesses = ["utf-8", "cp949", "cp1252"]
    for encoding in guesses:
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if encoding != "utf-8":
            if _first_control(text[:4096]) is not None:
                break
            warn(f"the text is not UTF-8; its encoding was guessed to be {encoding.upper()}")
        return text, encoding
    raise InputError("it is neither text nor a format that Skerry knows; save it as UTF-8")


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
    text = text.removesuffix("\x1a")  # The end-of-file mark of DOS.
    if (place := _first_control(text)) is not None:
        line = text.count("\n", 0, place) + 1
        raise InputError(f"line {line} holds the control character {text[place]!r}; is it text?")
    return text
