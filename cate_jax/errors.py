"""The error that a user can fix, so that catching it needs no second import."""

from topic_core import InputError

__all__ = ["InputError"]
