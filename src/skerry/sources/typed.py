"""Text that a person typed into a front end."""


class Typed(str):
    """Text whose meaning depends on the map, which a front end has not read.

    As a cell it may be `2,3` or a node as it prints. As a winner it may be two amounts, `dem,rep`.
    """

    __slots__ = ()
