"""What the programs share, spread over modules as a project's own helpers are."""

from .group import finish, is_main, join, patience, wait

__all__ = ["finish", "is_main", "join", "patience", "wait"]
