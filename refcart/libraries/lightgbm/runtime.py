"""Running a model in LightGBM itself [compare.running]."""

import re
from typing import Any

from refcart.formats.ensemble import Ensemble
from refcart.libraries.file_format import Runtime, release_of


def load(data: bytes, trees: Ensemble | None) -> Runtime:
    import lightgbm

    # If an edit has left `tree_sizes` out of date, LightGBM ends the process. It can do without.
    text = re.sub(r"\ntree_sizes=.*", "", data.decode("utf-8-sig").replace("\r\n", "\n"))
    return runtime_of(lightgbm.Booster(model_str=text))


def runtime_of(booster: Any) -> Runtime:
    return Runtime(
        release_of("lightgbm"), lambda rows, *_: booster.predict(rows), booster.num_feature()
    )
