"""The style of an SVG's elements, from their attributes and from simple rules in its sheets."""

import re
from xml.etree.ElementTree import Element

Style = dict[str, str]

_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
_SIMPLE_SELECTOR = re.compile(r"([\w*-]*)((?:[.#][\w-]+)*)")
_INHERITED = ("font-family", "stroke-width")
_OWN = (*_INHERITED, "vector-effect")
_FAMILY_IN_FONT = re.compile(r"[\d.]+(?:[a-z]+|%)(?:\s*/\s*\S+)?\s+(.+)")


def tag_of(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def styles_of(root: Element) -> dict[Element, Style]:
    """Return each element's font, stroke width and vector effect, where it has them."""
    sheets = "".join(each.text or "" for each in root.iter() if tag_of(each) == "style")
    rules = []
    for rule in _COMMENT.sub("", sheets).split("}"):
        selectors, _, declarations = rule.rpartition("{")
        if style := _parse_declarations(declarations):
            rules += [(selector, style) for selector in selectors.split(",")]
    styles: dict[Element, Style] = {root: {}}
    for element in root.iter():
        style = styles[element] | {x: element.attrib[x] for x in _OWN if x in element.attrib}
        for selector, declared in rules:
            if _selects(selector, element):
                style |= declared
        styles[element] = style = style | _parse_declarations(element.get("style", ""))
        inherited = {name: style[name] for name in _INHERITED if name in style}
        styles.update((child, inherited) for child in element)
    return styles


def _parse_declarations(declarations: str) -> Style:
    style = {}
    for declaration in declarations.split(";"):
        name, _, value = (each.strip() for each in declaration.partition(":"))
        value = value.removesuffix("!important").strip()
        if name in _OWN:
            style[name] = value
        elif name == "font" and (match := _FAMILY_IN_FONT.search(value)):
            style["font-family"] = match[1]
    return style


def _selects(selector: str, element: Element) -> bool:
    """Test the last part of a selector, such as `text.title`."""
    last = re.split(r"[\s>]", selector.strip())[-1]
    if not last or not (match := _SIMPLE_SELECTOR.fullmatch(last)):
        return False
    own = {f".{name}" for name in element.get("class", "").split()} | {f"#{element.get('id')}"}
    return match[1] in ("", "*", tag_of(element)) and own >= set(re.findall("[.#][^.#]+", match[2]))
