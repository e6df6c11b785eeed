"""LightGBM's bins, which it is asked to make again from the same rows [boost.lightgbm]."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from refcart.auditing.boosting import bins as binning
from refcart.auditing.boosting.bins import LevelSearch, RowBins
from refcart.formats.ensemble import Ensemble, Floats, Indices
from refcart.libraries.boosted_settings import Parameters
from refcart.libraries.lightgbm.adapter import ZERO

_OF_THE_DATASET = (
    *("max_bin", "min_data_in_bin", "bin_construct_sample_cnt", "data_random_seed"),
    *("min_data_in_leaf", "use_missing", "feature_pre_filter", "enable_bundle", "is_enable_sparse"),
)
_DOMINANT = 0.7
_INFINITE = 1e300


def binned(
    ensemble: Ensemble, given: Parameters, X: Floats
) -> tuple[Floats, list[RowBins], list[str]]:
    """The cells as training saw them, their bins, and what the report should say of these."""
    infos = ensemble.parameters["feature_infos"].split(" ")
    thresholds = binning.thresholds_of(ensemble)
    numeric = [j for j, info in enumerate(infos) if info.startswith("[")]
    others = {
        j: _not_numeric(X[:, j], infos[j], given) for j in range(len(infos)) if j not in numeric
    }
    can_rebuild = "max_bin" in given.known and find_spec("lightgbm") and numeric
    if can_rebuild and not (given.flag("zero_as_missing") or given.flag("forcedbins_filename")):
        seen, own, notes = _rebuilt(X, numeric, others, given)
        bins = [(own | others)[j] for j in range(len(infos))]
        if binning.fit_the_model(bins, thresholds):
            return seen, bins, notes
    own = {j: _at_own_thresholds(X[:, j], thresholds[j], given) for j in numeric}
    note = binning.UNKNOWN_BINS_NOTE
    if not can_rebuild:
        note += " Given max_bin, and with LightGBM installed, refcart rebuilds them."
    return X, [(own | others)[j] for j in range(len(infos))], [note] if own else []


def _not_numeric(x: Floats, info: str, given: Parameters) -> RowBins:
    """The bins of a column that was left out, or of a categorical one, from its `feature_infos`."""
    if info == "none":
        return binning.unused(x)
    levels = [float(level) for level in info.split(":") if float(level) >= 0]
    search = LevelSearch(
        "lightgbm",
        most=int(given.number("max_cat_threshold")),
        smooth=float(given.number("cat_smooth")),
        l2=given.number("cat_l2"),
        least_group=int(given.number("min_data_per_group", 1)),
    )
    is_single = len(levels) + 1 <= given.number("max_cat_to_onehot")  # One bin is for the rest.
    return binning.of_levels(np.trunc(x), levels, LevelSearch("single") if is_single else search)


def _at_own_thresholds(x: Floats, thresholds: Floats, given: Parameters) -> RowBins:
    """Bins between the model's thresholds, and around 0, which always has a bin of its own."""
    x = x if given.flag("use_missing") else np.nan_to_num(x)
    edges = np.append(thresholds, [-ZERO, ZERO] if (x < 0).any() else [ZERO])
    return _mark_subtracted(binning.at_own_thresholds(x, edges, strict=False), x)


def _mark_subtracted(bins: RowBins, x: Floats) -> RowBins:
    """LightGBM finds one bin's sums by subtraction: that of 0, unless another has most rows."""
    counts = np.bincount(bins.codes)
    is_first = counts.argmax() == 0 if counts.max() >= _DOMINANT * len(x) else not (x < 0).any()
    return replace(bins, subtracts_first=bool(is_first))


def _rebuilt(
    X: Floats, numeric: list[int], others: dict[int, RowBins], given: Parameters
) -> tuple[Floats, dict[int, RowBins], list[str]]:
    """The cells, the numeric columns' bins and the notes, from a `Dataset` of the same rows.

    LightGBM may bundle sparse columns. Where two of a bundle are set in a row, it sees only one.
    """
    categorical = [j for j, bins in others.items() if bins.levels]
    codes = true = _codes(X, categorical, given, given.flag("enable_bundle"))
    notes, is_sampled = [], len(X) > given.number("bin_construct_sample_cnt")
    if not all(_rise_together(X[:, j], codes[:, j]) for j in numeric):
        true = _codes(X, categorical, given, bundle=False)
    bins = {j: _column(X[:, j], true[:, j], given, is_sampled) for j in numeric}
    if lost := [j for j in numeric if (codes[:, j] != true[:, j]).any()]:
        X = X.copy(order="F")
        for j in lost:
            rows = np.flatnonzero(codes[:, j] != true[:, j])
            stand_in = np.flatnonzero(true[:, j] == codes[rows[0], j])[0]
            X[rows, j], bins[j].codes[rows] = X[stand_in, j], bins[j].codes[stand_in]
        count = int((codes != true)[:, numeric].sum())
        notes.append(
            f"By the rule enable_bundle, training took {count:,} cells for their column's most "
            "frequent value, and so does the audit."
        )
    return X, bins, notes


def _rise_together(x: Floats, codes: Indices) -> bool:
    """Whether the bins are in the order of the values, as they are unless a bundle lost a cell."""
    order = np.argsort(x, kind="stable")
    steps, is_same = np.diff(codes[order]), np.diff(x[order]) == 0
    return bool((steps >= 0).all() and not steps[is_same].any())


def _codes(X: Floats, categorical: list[int], given: Parameters, bundle: bool) -> Indices:
    """Each cell's bin, as rows by columns. LightGBM shows these only in its dump of a `Dataset`."""
    import lightgbm

    settings = {name: int(given.number(name, None)) for name in _OF_THE_DATASET[:5]}
    settings |= {name: given.flag(name) for name in _OF_THE_DATASET[5:]} | {"enable_bundle": bundle}
    if given.has_nonzero("max_bin_by_feature"):
        settings["max_bin_by_feature"] = given["max_bin_by_feature"]
    data = lightgbm.Dataset(X, categorical_feature=categorical, params={**settings, "verbose": -1})
    with TemporaryDirectory() as folder:
        data.construct()._dump_text(path := Path(folder) / "bins.txt")
        lines = path.read_text(encoding="utf-8").replace("NA", "0").split("\n")[-len(X) :]
    return np.loadtxt(lines, np.intp, delimiter=",", usecols=range(X.shape[1]), ndmin=2)


def _column(x: Floats, codes: Indices, given: Parameters, is_sampled: bool) -> RowBins:
    """An edge lies one double above the midpoint of the values on either side, or next to 0."""
    is_missing = np.isnan(x)
    if not given.flag("use_missing") or np.isin(codes[is_missing][:1], codes[~is_missing]).any():
        x, is_missing = np.where(is_missing, 0, x), np.zeros(len(x), dtype=bool)
    present, own = x[~is_missing], codes[~is_missing]
    size = int(own.max(initial=0)) + 1 + bool((present < 0).all())
    low, high = np.full(size, np.inf), np.full(size, -np.inf)
    np.minimum.at(low, own, present)
    np.maximum.at(high, own, present)
    filled = np.unique(own)
    below, above = high[filled[:-1]], low[filled[1:]]
    values = np.full(size, ZERO)
    with np.errstate(invalid="ignore", over="ignore"):
        middle = np.clip(np.nextafter((below + above) / 2, np.inf), -_INFINITE, _INFINITE)
    is_at_zero = (below <= 0) & (above >= 0)
    values[filled[:-1]] = middle = np.where(is_at_zero, np.where(below < 0, -ZERO, ZERO), middle)
    least, most = middle - 2 * np.spacing(abs(middle)), middle + 2 * np.spacing(abs(middle))
    if is_sampled:  # The values on either side are then those of a sample.
        least, most = below, np.nextafter(above, -np.inf)
    least, most = np.append(least, [-ZERO, ZERO, _INFINITE]), np.append(most, [-ZERO, ZERO, np.inf])
    order = np.argsort(least, kind="stable")
    edges = least[order], np.maximum.accumulate(most[order])
    return _mark_subtracted(
        RowBins(np.where(is_missing, size, codes), size, values, edges=edges), x
    )
