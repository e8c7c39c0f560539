import json

import numpy as np
import pytest

from vocEval.output.text import to_json


@pytest.mark.parametrize("name", ["dog", "猫", "\udc80 is no Unicode"])
@pytest.mark.parametrize("ascii_only", [False, True])
def test_json_is_laid_out_as_the_standard_library_does(name, ascii_only):
    record = {name: {"ap": np.nan, "counts": np.array([1, 2]), "empty": [], "small": 1e-7}}
    right = {name: {"ap": None, "counts": [1, 2], "empty": [], "small": 1e-7}}
    assert to_json(record, ascii_only=ascii_only) == json.dumps(right, indent=2, ensure_ascii=ascii_only)
