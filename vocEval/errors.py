"""The exception and the warning that the package raises about users' data, and the messages of the warning."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any


class InputError(ValueError):
    """The input cannot be scored. The message gives the place, the cause and the remedy.

    Examples:
        >>> from vocEval import load_ground_truth
        >>> load_ground_truth("nowhere")
        Traceback (most recent call last):
        vocEval.errors.InputError: the ground truth nowhere does not exist; check the path
    """


class DataWarning(UserWarning):
    """The input was scored, but something about it deserves a look.

    Examples:
        >>> with warnings.catch_warnings():
        ...     warnings.simplefilter("error", DataWarning)  # Here, such input stops the program.
    """


class Notice(str):
    """A message in English that also has a code and parameters, from which it can be translated.

    Args:
        code: What the message is about, such as `empty_class_file`.
        template: The English text, with a `{slot}` for each parameter.
        places: Where in the input it applies. They follow the text.
        total: How many places there are, if not all are given.
        parameters: The value of each slot.

    Examples:
        >>> notice = Notice("few_images", "Only {count} images.", count=3)
        >>> notice, notice.code, notice.parameters
        ('Only 3 images.', 'few_images', {'count': 3})
    """

    code: str
    parameters: dict[str, Any]
    places: tuple[str, ...]
    total: int

    def __new__(
        cls, code: str, template: str, /, *, places: Sequence[str] = (), total: int = 0, **parameters: Any
    ) -> "Notice":
        text, total = template.format(**parameters), max(total, len(places))
        if places:
            text += f" Found {total:,}: {'; '.join(places)}"
            if total > len(places):
                text += f"; and {total - len(places):,} more"
        notice = super().__new__(cls, text)
        notice.code, notice.parameters, notice.places, notice.total = code, parameters, tuple(places), total
        return notice

    def at(self, places: Sequence[str], total: int) -> "Notice":
        """The same message, followed by the first places where it applies and their total.

        Args:
            places: Where in the input it applies.
            total: How many such places there are.

        Returns:
            A new notice.
        """
        template = self.replace("{", "{{").replace("}", "}}")
        return Notice(self.code, template, places=places, total=total if places else 0, **self.parameters)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the finished text, which must not be filled in a second time."""
        return str.__new__, (Notice, str(self)), self.__dict__


def warn(messages: Iterable[str]) -> None:
    """Issue each message as a `DataWarning`, on behalf of whoever called the public function."""
    for message in messages:
        warnings.warn(message, DataWarning, stacklevel=3)


def some(names: Sequence[object], most: int = 8) -> str:
    """List the first few of `names` for a message.

    >>> some(["a", "b", "c"], most=2)
    'a, b and 1 more'
    """
    listed = ", ".join(str(name) for name in names[:most])
    return listed if len(names) <= most else f"{listed} and {len(names) - most:,} more"


def quoted(text: str, most: int = 80) -> str:
    """Quote a piece of a user's file for a message, cut to a readable length."""
    return repr(text if len(text) <= most else text[:most] + "...")
