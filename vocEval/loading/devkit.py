"""Where py-faster-rcnn and darknet keep a devkit and its results."""

from pathlib import Path

from vocEval.core.metadata import Metadata
from vocEval.core.tables import Detections, GroundTruth
from vocEval.dataset.class_lists import BACKGROUND
from vocEval.dataset.folders import list_files, stem, subfolder
from vocEval.dataset.image_sets import read_image_set, sets_folder
from vocEval.dataset.known_classes import KNOWN_LISTS
from vocEval.dataset.locate import year_of
from vocEval.errors import InputError, some
from vocEval.loading.class_files import ends_in_class, is_result_name
from vocEval.loading.class_names import class_finder
from vocEval.loading.inputs import load_results_against, load_truth_alone
from vocEval.loading.result_files import ResultFiles, list_results
from vocEval.parsing.problems import UNREADABLE
from vocEval.raw.options import Options

_PICKLE = "detections.pkl"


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
    listing = (sets_folder(dataset) or dataset) / f"{split}.txt"
    try:
        return load_truth_alone(dataset, split, options), True
    except InputError as error:
        only_missing = str(error).startswith(UNREADABLE) or not subfolder(dataset, "Annotations")
        if not (unannotated_ok and only_missing and listing.is_file()):
            raise
    ids = dict.fromkeys(read_image_set(listing, options.encoding, lambda name: False))
    class_ids = options.classes or KNOWN_LISTS["voc"]
    meta = Metadata(str(dataset), year=year_of(dataset), split=split, class_ids=class_ids, image_set=str(listing))
    return GroundTruth(ids, [name for name in class_ids.values() if name != BACKGROUND], [], [], [], meta=meta), False


def read_output(output_dir: Path, dataset: Path, truth: GroundTruth, options: Options) -> Detections:
    """OUTPUT_DIR's pickle, else the per-class result files in the first of the usual folders that has any."""
    if (output_dir / _PICKLE).is_file():
        return load_results_against(list_results(output_dir / _PICKLE), truth, options)
    if output_dir.is_file():
        raise InputError(f"OUTPUT_DIR must be a folder, but {output_dir} is a file; give the folder that holds it")
    dataset = dataset.absolute()
    classes = class_finder(truth)
    folders = [output_dir, Path("results"), dataset.parent / "results" / dataset.name / "Main"]
    for folder in filter(Path.is_dir, folders):
        listing = list_files(folder, deep=False)
        names = list(map(stem, listing.with_suffix(".txt")))
        if any(is_result_name(name) or ends_in_class(name, classes) for name in names):
            return load_results_against(ResultFiles(folder, listing), truth, options._replace(format="voc"))
    raise InputError(
        f"found neither {_PICKLE} in {output_dir} nor result files such as comp4_det_test_<class>.txt "
        f"in {some(folders)}. `voceval eval` reads other formats."
    )
