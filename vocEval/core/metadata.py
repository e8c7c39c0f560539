"""What a table remembers about the files that it came from."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Count(NamedTuple):
    """Some files, pictures, rows or columns of the input, and what became of them."""

    unit: str  # "files", "images", "rows" or "columns"
    reason: str  # a code, such as "outside_set"
    number: int
    text: str  # the reason in words
    examples: tuple[str, ...] = ()


class Metadata(NamedTuple):
    """Where a table came from. A table built in memory has the defaults."""

    path: str = ""
    reading: str = ""  # how the files were read, for people
    warnings: tuple[str, ...] = ()
    files: int = 0  # that were read
    rows: int = 0  # in those files; each is in the table or among `left_out`
    left_out: tuple[Count, ...] = ()
    year: int | None = None  # named by a folder such as VOC2007
    split: str | None = None  # None: every annotation
    protocol: str | None = None  # the one that belongs to the format, such as "dota"
    class_total: int = 0  # how many classes there were before some were left out
    class_ids: Mapping[int, str] | None = None  # None: the order of the classes is not known
    category_ids: Mapping[int, str] | None = None  # a COCO data set's own id for each class
    coco_ids: tuple[str, ...] | None = None  # a COCO data set's own id for each image
    continuous: bool = False  # the files had the boxes on a continuous plane, not in the devkit's frame
    unscaled: bool = False  # boxes were relative, and where an image's size is unknown they still are
    image_set: str = ""  # the file that lists the images
    listing: tuple[str, ...] = ()  # the image set line by line, if it repeats an id
    picture_folders: tuple[str, ...] = ()
    image_sets: str = ""  # the folder that holds the data set's image sets
    encoding: str | None = None  # of those

    def of_images(self, chosen: Sequence[int]) -> "Metadata":
        """The metadata of a table that keeps only these images."""
        coco_ids = None if self.coco_ids is None else tuple(self.coco_ids[image] for image in chosen)
        return self._replace(coco_ids=coco_ids, listing=())

    def renamed(self, names: Mapping[str, str], merged: int) -> "Metadata":
        """The metadata of a table whose classes were renamed, with `merged` fewer classes as a result."""

        def renamed(ids: Mapping[int, str] | None) -> Mapping[int, str] | None:
            return None if ids is None else {number: names.get(name, name) for number, name in ids.items()}

        return self._replace(
            class_ids=renamed(self.class_ids),
            category_ids=renamed(self.category_ids),
            class_total=max(self.class_total - merged, 0),
        )
