"""Where py-faster-rcnn and darknet keep a devkit and its results."""

from pathlib import Path

from vocEval.core.metadata import Metadata
from vocEval.core.tables import GroundTruth
from vocEval.dataset.class_lists import BACKGROUND, VOC_CLASSES
from vocEval.errors import InputError, some
from vocEval.formats.datasets import sets_folder, year_of
from vocEval.formats.folders import Source, subfolder
from vocEval.formats.image_sets import read_image_set
from vocEval.formats.options import Options
from vocEval.formats.problems import UNREADABLE, Problems
from vocEval.formats.reader import DetectionJob
from vocEval.formats.readers import all_boxes, per_class
from vocEval.formats.truth import read_truth


def find_devkit(voc_dir: Path | None, year: str) -> Path:
    """The `VOC<year>` folder."""
    devkits = [voc_dir] if voc_dir else [Path("data", f"VOCdevkit{year}"), Path("data", "VOCdevkit")]
    for devkit in devkits:
        if folder := subfolder(devkit, f"VOC{year}"):
            return folder
    if voc_dir and subfolder(voc_dir, "Annotations", "ImageSets"):
        return voc_dir
    raise InputError(
        f"found no VOC{year} in {' or '.join(map(str, devkits))}; pass the devkit as --voc_dir, and its --year"
    )


def read_split(dataset: Path, split: str, options: Options, *, unannotated_ok: bool) -> tuple[GroundTruth, bool]:
    """The ground truth, and whether it is complete. If annotations may be missing, it can be bare image ids."""
    problems = Problems()
    truth = read_truth(dataset, split, options, problems)
    listing = (sets_folder(dataset) or dataset) / f"{split}.txt"
    only_missing = truth is None or all(problem.kind == UNREADABLE for problem in problems if problem.fatal)
    if not (problems.failed and unannotated_ok and only_missing and listing.is_file()):
        problems.raise_errors()
        assert truth is not None
        return truth, True
    ids = read_image_set(listing, options.encoding, lambda name: False, Problems())
    class_ids = options.classes or dict(enumerate(VOC_CLASSES))
    meta = Metadata(str(dataset), year=year_of(dataset), split=split, class_ids=class_ids)
    return GroundTruth(ids, [name for name in class_ids.values() if name != BACKGROUND], [], [], [], meta=meta), False


def find_results(output_dir: Path, dataset: Path, truth: GroundTruth) -> Path:
    """OUTPUT_DIR's pickle, else the first of the usual folders that has per-class result files."""
    if (output_dir / all_boxes.FILE_NAME).is_file():
        return output_dir / all_boxes.FILE_NAME
    if output_dir.is_file():
        raise InputError(f"OUTPUT_DIR must be a folder, but {output_dir} is a file; give the folder that holds it")
    dataset = dataset.absolute()
    folders = [output_dir, Path("results"), dataset.parent / "results" / dataset.name / "Main"]
    for folder in folders:
        if folder.is_dir() and per_class.holds_detections(DetectionJob(Source(folder), truth, Options())):
            return folder
    raise InputError(
        f"found neither {all_boxes.FILE_NAME} in {output_dir} nor result files such as comp4_det_test_<class>.txt "
        f"in {some(folders)}. `voceval eval` reads other formats."
    )
