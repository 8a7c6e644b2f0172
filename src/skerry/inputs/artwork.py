"""Turning a picture or some words into the artwork of a stencil."""

from typing import Any

import numpy as np
from PIL import Image

from skerry.errors import InputError
from skerry.inputs.file import as_file, bytes_of, is_file
from skerry.io.artwork import pictures
from skerry.io.artwork.text import default_font, from_text
from skerry.model.artwork import Artwork


def artwork_of(source: Any, text: Any, font: str | None) -> Artwork:
    if (source is None) == (text is None):
        raise InputError("give a picture or text= (--text), but not both")
    if text is not None:
        return from_text(str(text), font or default_font())
    if is_file(source):
        source = bytes_of(as_file(source))
    if isinstance(source, bytes):
        return pictures.read_artwork(source, font)
    if isinstance(source, Image.Image):
        return pictures.from_image(source)
    try:
        return pictures.from_array(np.asarray(source))
    except InputError:
        raise
    except ValueError as error:
        raise InputError("the rows of a picture must all be equally long") from error
