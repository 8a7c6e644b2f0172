"""An attribute that is computed on first use."""

import functools
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    cached_property = functools.cached_property  # noqa: TID251
else:

    class cached_property(functools.cached_property):  # noqa: TID251
        """Do as `functools.cached_property` does, but take no lock.

        Python 3.11's has one lock for all instances, so a long job would block other threads, and
        hang a forked child. Here threads that race may each compute, and all get the first value.
        """

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            return vars(instance).setdefault(self.attrname, self.func(instance))
