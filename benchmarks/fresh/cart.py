"""A float CART in NumPy that speaks the adapter protocol, with optional planted faults.

    python cart.py           the correct program
    python cart.py FAULT     the same with one fault
    python cart.py --list    the faults' names

Columns are sorted once, and a node is a range of every sorted column. Nodes of similar size are
padded to one length and searched together, so that NumPy's cost per call is shared among them.
"""

import heapq
import json
import math
import sys

import numpy as np

FAULTS = [
    "int32_size_product",
    "uint16_ranks",
    "strided_cuts",
    "block_seam",
    "log_table_clamp",
    "constant_mask_alias",
    "uint8_level_codes",
    "level_bitset_alias",
    "many_levels_sorted",
    "subset_size_cap",
    "uint8_labels",
    "output_tail",
    "packed_purity_key",
    "nearly_pure",
    "uint16_class_counts",
    "int32_weight_sums",
    "depth_cap",
    "frontier_chunk",
    "bounded_queue",
    "uint8_branch_size",
    "path_thinning",
    "short_walk",
    "query_tail",
    "bulk_unseen_by_rows",
    "sorted_probe",
    "missing_probe",
    "rare_missing_right",
    "lazy_zero_weights",
    "stale_presort",
    "stale_weight_floor",
]
FAULT = None

CRITERIA = ["gini", "entropy", "squared_error"]
SETTINGS = [
    "max_depth",
    "min_samples_split",
    "min_samples_leaf",
    "min_weight_fraction_leaf",
    "min_impurity_decrease",
    "max_leaf_nodes",
    "ccp_alpha",
    "class_weight",
]
SUPPORTS = [
    "weights",
    "missing",
    "categorical",
    "ordered",
    "outputs",
    "predict",
    "probabilities",
    "leaves",
    "path",
    "importances",
]
MAX_LEVELS = 20
CELLS = 1 << 21  # bounds the temporary arrays of one search
QUERY_BLOCK = 4096
CACHE = {}  # only faults keep anything between requests


class Unsupported(Exception):
    """The input is declined by design."""


def as_matrix(rows, width):
    """Rows as floats, with NaN for null."""
    return np.array(rows, dtype=float).reshape(len(rows), width)


def exponent(array):
    return math.frexp(float(np.abs(array).max()))[1]


class Table:
    """The rows that have weight, by column. A last row of weight zero serves as padding."""

    def __init__(self, request):
        settings = request["settings"]
        self.criterion = settings["criterion"]
        self.classify = self.criterion != "squared_error"
        self.categorical = [column["kind"] == "categorical" for column in request["columns"]]
        self.several = isinstance(request["y"][0], list)
        x = as_matrix(request["X"], len(self.categorical))
        y = np.array(request["y"], dtype=np.intp if self.classify else float).reshape(len(x), -1)
        given = request.get("weights")
        w = np.ones(len(x)) if given is None else np.array(given, dtype=float)
        self.classes = (y.max(0) + 1).tolist() if self.classify else None
        if settings.get("class_weight") is not None:
            w = w * class_factors(settings["class_weight"], y[:, 0])[y[:, 0]]
        keep = w > 0
        if not keep.any():
            raise Unsupported("no row has weight")
        if FAULT == "lazy_zero_weights" and keep.mean() > 0.99:
            keep[:] = True
        x, y, w = x[keep], y[keep], w[keep]
        self.n, self.outputs = y.shape
        self.unit_weights = bool((w == 1).all())
        self.whole_weights = bool((w == np.floor(w)).all() and w.max() < 2**24)
        # Powers of two rescale exactly, and keep products from overflowing.
        self.w_exponent = 0 if self.whole_weights else exponent(w)
        self.y_exponent = 0 if self.classify else exponent(y)
        if not self.classify:
            y = np.ldexp(y, -self.y_exponent)
        self.w = np.append(np.ldexp(w, -self.w_exponent), 0.0)
        self.total = float(self.w.sum())
        self.y = np.vstack([y, y[:1]]).T.copy()
        self.x = np.vstack([x, np.full((1, x.shape[1]), np.nan)]).T.copy()
        if FAULT == "uint8_level_codes":
            self.x[self.categorical] %= 256
        probe = min(self.n, 1000) if FAULT == "missing_probe" else self.n
        self.has_missing = np.isnan(self.x[:, :probe]).any(1)

    def risk(self, loss):
        """A loss in the rescaled units as a risk in the user's."""
        return np.ldexp(loss / self.total, 2 * self.y_exponent)

    def presort(self):
        """The rows in the order of each column, missing ones last; then in their own order."""
        x = self.x[:, :-1]
        cached = FAULT == "stale_presort" and self.n >= 512
        if cached:
            key = (x.shape, x[:, :16].tobytes(), x[:, -16:].tobytes())
            if key in CACHE:
                return CACHE[key].copy()
        order = np.tile(np.arange(self.n + 1), (len(x) + 1, 1))
        for j, values in enumerate(x):
            head = values[:256] if FAULT == "sorted_probe" else values
            if (head[:-1] < head[1:]).all():
                continue
            if FAULT == "uint16_ranks":
                values = np.unique(values, return_inverse=True)[1].astype(np.uint16)
            order[j, :-1] = np.argsort(values, kind="stable")
        if cached:
            CACHE[key] = order.copy()
        return order


def class_factors(setting, labels):
    if setting != "balanced":
        return np.array(setting, dtype=float)
    counts = np.bincount(labels)
    if FAULT == "uint16_class_counts":
        counts = counts.astype(np.uint16).astype(np.intp)
    return len(labels) / (np.count_nonzero(counts) * np.maximum(counts, 1))


def prefix_and_suffix(values):
    """The sums on each side of every cut. Subtracting from a total would lose light rows."""
    return values[..., :-1].cumsum(-1), values[..., :0:-1].cumsum(-1)[..., ::-1]


def subset_sums(values):
    """The sums of each proper subset with the first entry, and of its complement."""
    rest = np.zeros((*values.shape[:-1], 1))
    for i in range(1, values.shape[-1]):
        rest = np.concatenate([rest, rest + values[..., i : i + 1]], -1)
    return values[..., :1] + rest[..., :-1], rest[..., :0:-1]


def best_of(gains):
    at = gains.argmax(1)
    return gains[np.arange(len(at)), at], at


class Tree:
    """Nodes in parallel arrays. Children come after their parent, the right after the left."""

    def __init__(self, table, settings):
        self.table = table
        self.max_depth = settings.get("max_depth", math.inf)
        if FAULT == "depth_cap":
            self.max_depth = min(self.max_depth, 255)
        self.min_leaf = settings.get("min_samples_leaf", 1)
        self.min_split = max(settings.get("min_samples_split", 2), 2 * self.min_leaf, 2)
        self.min_decrease = settings.get("min_impurity_decrease", 0)
        fraction = settings.get("min_weight_fraction_leaf", 0)
        self.min_weight = fraction * table.total
        if FAULT == "stale_weight_floor" and fraction and table.n >= 128:
            key = (table.x.tobytes(), fraction)
            self.min_weight = CACHE.setdefault(key, self.min_weight)
        self.order = table.presort()

        room = 2 * table.n
        self.start, self.size, self.depth, self.left, self.column = np.zeros((5, room), np.intp)
        self.weight, self.loss, self.gain, self.threshold = np.zeros((4, room))
        self.inner, self.missing_left, self.saw_missing = np.zeros((3, room), bool)
        self.value = np.zeros((room, table.outputs), table.y.dtype)
        self.class_count = np.zeros(room, np.intp)
        self.levels = {}  # node: (its levels, whether each goes left)
        self.count = 1
        self.size[0] = table.n
        # Each row's class as numbered within its node, or its weighted residual.
        self.local = np.zeros_like(table.y)
        self.goes_right = np.ones(table.n + 1, bool)

    # Growth

    def grow(self, max_leaves):
        ready = self.examine(np.array([0]))
        if max_leaves is not None:
            self.grow_best_first(ready, max_leaves)
            return
        while len(ready):
            self.inner[ready] = True
            ready = self.examine(self.divide(ready))

    def grow_best_first(self, ready, max_leaves):
        splittable = set(ready.tolist())
        waiting = [(-self.gain[node], node) for node in splittable]
        for _ in range(max_leaves - 1):
            if not waiting:
                break
            node = heapq.heappop(waiting)[1]
            if not self.left[node]:
                # Searching below all the waiting leaves at once costs little more than below one.
                ahead = [node] + [other for _, other in waiting if not self.left[other]]
                splittable.update(self.examine(self.divide(np.array(ahead))).tolist())
            self.inner[node] = True
            for child in (int(self.left[node]), int(self.left[node]) + 1):
                if child in splittable and not (FAULT == "bounded_queue" and len(waiting) >= 256):
                    heapq.heappush(waiting, (-self.gain[child], child))

    def batches(self, nodes):
        """Groups of nodes of similar size, with their padded positions in the sorted columns."""
        scale = np.frexp(self.size[nodes] - 1)[1]
        for bits in np.unique(scale):
            group = nodes[scale == bits]
            size = self.size[group, None]
            offset = np.arange(size.max())
            yield group, np.where(offset < size, self.start[group, None] + offset, self.table.n)

    def examine(self, nodes):
        """Fill in the nodes' numbers and best splits, and return those that are to be split."""
        ready = [nodes[:0]]
        for group, at in self.batches(nodes):
            search = ~self.summarise(group, self.order[-1][at])
            search &= (self.size[group] >= self.min_split) & (self.depth[group] < self.max_depth)
            if FAULT == "frontier_chunk":
                search[1023::1024] = False
            if search.any():
                ready.append(self.search(group[search], at[search]))
        return np.concatenate(ready)

    def summarise(self, nodes, rows):
        """Set weight, value and loss, and return which nodes are pure."""
        table = self.table
        w = table.w[rows]
        self.weight[nodes] = weight = w.sum(1)
        summarise_output = self.summarise_classes if table.classify else self.summarise_numbers
        loss = sum(summarise_output(nodes, rows, w, output) for output in range(table.outputs))
        self.loss[nodes] = loss / table.outputs
        y = table.y[:, rows]
        if FAULT == "packed_purity_key" and table.classify:
            places = np.cumprod([1, *table.classes[:-1]], dtype=np.int64)
            y = (y * places[:, None, None]).sum(0, keepdims=True)
        pure = ((y == y[..., :1]).all(0) | (rows == table.n)).all(1)
        if FAULT == "nearly_pure" and table.classify and table.unit_weights:
            pure |= self.loss[nodes] < 1e-4 * weight
        return pure

    def summarise_numbers(self, nodes, rows, w, output):
        y = self.table.y[output][rows]
        weight = self.weight[nodes]
        # Measuring from the heaviest row keeps the digits of targets with a large offset.
        anchor = y[np.arange(len(y)), w.argmax(1)]
        y = y - anchor[:, None]
        shift = (w * y).sum(1) / weight
        y -= shift[:, None]
        self.value[nodes, output] = anchor + shift
        self.local[output][rows] = w * y
        return (w * y * y).sum(1)

    def summarise_classes(self, nodes, rows, w, output):
        table = self.table
        y = local = table.y[output][rows]
        width, index = table.classes[output], np.arange(len(nodes))
        if width > 4:
            # Deep nodes hold few of the classes, so renumbering saves most of the sweeps.
            keys = index[:, None] * width + np.where(rows == table.n, y[:, :1], y)
            local = np.unique(keys, return_inverse=True)[1].reshape(y.shape)
            local = local - local.min(1, keepdims=True)
            width = local.max() + 1
        self.local[output][rows] = local
        cells = (index[:, None] * width + local).ravel()
        counts = np.bincount(cells, w.ravel(), len(nodes) * width).reshape(-1, width)
        top = counts.argmax(1)
        label = y[index, (local == top[:, None]).argmax(1)]
        self.value[nodes, output] = label % 256 if FAULT == "uint8_labels" else label
        self.class_count[nodes] = np.count_nonzero(counts, axis=1)
        weight = self.weight[nodes, None]
        others = weight - counts
        others[index, top] = np.where(np.arange(width) == top[:, None], 0, counts).sum(1)
        if table.criterion == "gini":
            return (counts * (others / weight)).sum(1)
        return np.where(counts > 0, counts * np.log1p(others / counts), 0).sum(1) / math.log(2)

    def divide(self, nodes):
        """Make the nodes' children, partitioning every sorted column stably."""
        table = self.table
        self.left[nodes] = self.count + 2 * np.arange(len(nodes))
        for group, at in self.batches(nodes):
            rows = self.order[-1][at]
            x = table.x[self.column[group, None], rows]
            left = x <= self.threshold[group, None]
            if self.levels:
                for i in np.flatnonzero(np.array(table.categorical)[self.column[group]]):
                    levels, sides = self.levels[group[i]]
                    left[i] = sides.take(levels.searchsorted(x[i]), mode="clip")
            absent, real = np.isnan(x), rows < table.n
            left = np.where(absent, self.missing_left[group, None], left) & real
            self.saw_missing[group] = (absent & real).any(1)
            self.goes_right[rows] = ~left
            size, child = left.sum(1), self.left[group]
            self.start[child], self.start[child + 1] = self.start[group], self.start[group] + size
            self.size[child], self.size[child + 1] = size, self.size[group] - size
            self.depth[child] = self.depth[child + 1] = self.depth[group] + 1
            first = np.arange(at.shape[1]) < size[:, None]
            source, left_slots, right_slots = at[real], at[first], at[real & ~first]
            for order in self.order:
                moved = order[source]
                right = self.goes_right[moved]
                order[left_slots], order[right_slots] = moved[~right], moved[right]
        self.count += 2 * len(nodes)
        return np.arange(self.count - 2 * len(nodes), self.count)

    # The search for splits

    def search(self, nodes, at):
        table = self.table
        self.gain[nodes] = -np.inf
        constant = {}
        for j, categorical in enumerate(table.categorical):
            rows = self.order[j][at]
            x = table.x[j][rows]
            last = x[np.arange(len(x)), self.size[nodes] - 1]
            flat = (x[:, 0] == last) | np.isnan(x[:, 0])
            if FAULT == "constant_mask_alias":
                flat = constant[j % 64] = flat | constant.get(j % 64, False)
            if flat.all():
                continue
            live = ~flat if flat.any() else slice(None)
            search_column = self.search_layers if categorical else self.search_numbers
            search_column(j, nodes[live], rows[live], x[live])
        nodes = nodes[self.gain[nodes] > -np.inf]
        # A gain that is only rounding must be zero, or pruning at 0 would keep its split.
        noise = 1e-15 if table.criterion == "entropy" else 1e-28
        self.gain[nodes[self.gain[nodes] <= noise * self.loss[nodes]]] = 0
        return nodes[table.risk(self.gain[nodes]) >= self.min_decrease * (1 - 1e-15)]

    def channels(self, rows, w, step):
        """Blocks of the numbers whose sums decide a gain: class weights, or residuals."""
        table = self.table
        outputs = table.outputs
        if FAULT == "output_tail" and outputs > 16:
            outputs -= outputs % 16
        if not table.classify:
            for first in range(0, outputs, step):
                yield self.local[first : min(first + step, outputs)].take(rows, axis=1)
            return
        for local in self.local[:outputs]:
            labels = local[rows]
            classes = np.arange(labels.max() + 1)[:, None, None]
            for first in range(0, len(classes), step):
                yield (labels == classes[first : first + step]) * w

    def gains(self, rows, sides):
        """Each candidate's fall in loss, and whether the limits on leaves allow it.

        `sides` turns a number for each row into its sums to the left and right of each candidate.
        """
        table = self.table
        w = table.w[rows]
        w_left, w_right = sides(w)
        allowed = (w_left > 0) & (w_right > 0)
        if self.min_leaf > 1:
            counts = (w_left, w_right) if table.unit_weights else sides(1.0 * (rows < table.n))
            allowed &= np.minimum(*counts) >= self.min_leaf
        if self.min_weight:
            allowed &= np.minimum(w_left, w_right) >= self.min_weight
        weight = w_left + w_right
        gain = np.zeros(weight.shape)
        for block in self.channels(rows, w, max(1, CELLS // max(w.size, weight.size))):
            left, right = sides(block)
            if FAULT == "int32_weight_sums" and table.classify and table.whole_weights:
                left, right = (
                    side.astype(np.int64).astype(np.int32) * 1.0 for side in (left, right)
                )
            if table.criterion == "entropy":
                share = (left + right) / weight
                gain += self.information(left, w_left, share)
                gain += self.information(right, w_right, share)
            else:
                difference = left / w_left - right / w_right
                gain += np.einsum("kij,kij->ij", difference, difference)
        if table.criterion != "entropy":
            if FAULT == "int32_size_product" and table.unit_weights:
                gain *= w_left.astype(np.int32) * w_right.astype(np.int32) / weight
            else:
                gain *= w_left * (w_right / weight)
        return gain / table.outputs, allowed

    def information(self, counts, weight, share):
        inside = counts
        if FAULT == "log_table_clamp" and self.table.unit_weights:
            inside, weight = np.minimum(counts, 16383), np.minimum(weight, 16383)
        ratio = np.where(counts > 0, inside / weight / share, 1)
        return (counts * np.log2(ratio)).sum(0)

    def record(self, j, nodes, gain):
        """Keep the gains that beat earlier columns', and return where they did."""
        better = np.flatnonzero(gain > self.gain[nodes])
        self.gain[nodes[better]] = gain[better]
        self.column[nodes[better]] = j
        return better

    def search_numbers(self, j, nodes, rows, x):
        cuts = x[:, :-1] < x[:, 1:]
        if FAULT == "strided_cuts":
            rank = cuts.cumsum(1)
            cuts &= rank % (1 + rank[:, -1:] // 8192) == 0
        if FAULT == "block_seam":
            cuts[:, 2047::2048] = False
        absent = np.isnan(x) & (rows < self.table.n) if self.table.has_missing[j] else None
        if absent is None or not absent.any():
            self.take_cut(j, nodes, rows, x, cuts, prefix_and_suffix, False)
            return

        def missing_on_left(values):
            left, right = prefix_and_suffix(values * ~absent)
            return left + (values * absent).sum(-1, keepdims=True), right

        edge = ~absent[:, :-1] & absent[:, 1:]
        self.take_cut(j, nodes, rows, x, cuts | edge, prefix_and_suffix, False)
        if FAULT == "rare_missing_right":
            cuts &= (absent.sum(1) * 200 >= self.size[nodes])[:, None]
        self.take_cut(j, nodes, rows, x, cuts, missing_on_left, True)

    def take_cut(self, j, nodes, rows, x, cuts, sides, missing_left):
        gain, allowed = self.gains(rows, sides)
        gain, at = best_of(np.where(cuts & allowed, gain, -np.inf))
        won = self.record(j, nodes, gain)
        low, high = x[won, at[won]], x[won, at[won] + 1]
        middle = low / 2 + high / 2
        # The midpoint of neighbouring doubles can round up to the higher one.
        middle = np.where((low <= middle) & (middle < high), middle, low)
        self.threshold[nodes[won]] = np.where(np.isnan(high), np.inf, middle)
        self.missing_left[nodes[won]] = missing_left

    def search_layers(self, j, nodes, rows, x):
        table = self.table
        # Missing rows may go to either side, so they act as one more level.
        x = np.where(np.isnan(x), np.inf, x)
        opens = rows < table.n
        opens[:, 1:] &= x[:, 1:] != x[:, :-1]
        counts = opens.sum(1)
        for count in np.unique(counts[counts > 1]).tolist():
            pick = np.flatnonzero(counts == count)
            levels = x[pick][opens[pick]].reshape(-1, count)
            sortable = (self.class_count[nodes[pick]] <= 2) & (table.outputs == 1)
            if FAULT == "many_levels_sorted" and count > 12:
                sortable[:] = True
            todo = ~sortable
            if sortable.any():
                some = pick[sortable]
                todo[sortable] = self.try_sorted(
                    j, nodes[some], rows[some], opens[some], levels[sortable]
                )
            pick, levels = pick[todo], levels[todo]
            if (np.isfinite(levels).sum(1) > MAX_LEVELS).any():
                raise Unsupported(f"every subset of more than {MAX_LEVELS} levels")
            step = max(1, CELLS >> count)
            for first in range(0, len(pick), step):
                some = pick[first : first + step]
                self.try_subsets(j, nodes[some], rows[some], opens[some], levels[first:][:step])

    @staticmethod
    def level_sums(values, opens):
        lead = values.shape[:-2]
        sums = np.add.reduceat(values.reshape((*lead, -1)), np.flatnonzero(opens), axis=-1)
        return sums.reshape((*lead, len(opens), -1))

    def try_sorted(self, j, nodes, rows, opens, levels):
        """Try the cuts of the levels sorted by key; return where a limit forbids the best."""
        w, local = self.table.w[rows], self.local[0][rows]
        key = w * (local == local[:, :1]) if self.table.classify else local
        order = np.argsort(self.level_sums(key, opens) / self.level_sums(w, opens), kind="stable")
        index = np.arange(len(nodes))[:, None]

        def sides(values):
            return prefix_and_suffix(self.level_sums(values, opens)[..., index, order])

        gain, allowed = self.gains(rows, sides)
        if FAULT == "subset_size_cap":
            gain[:, 32:-32] = -np.inf
        best, at = best_of(np.where(allowed, gain, -np.inf))
        self.take_subset(j, nodes, best, levels, order.argsort(1) <= at[:, None])
        free = gain.max(1)
        return (best < free - 1e-14 * np.abs(free)) & (free > self.gain[nodes])

    def try_subsets(self, j, nodes, rows, opens, levels):
        gain, allowed = self.gains(rows, lambda values: subset_sums(self.level_sums(values, opens)))
        best, at = best_of(np.where(allowed, gain, -np.inf))
        left = (2 * at[:, None] + 1) >> np.arange(levels.shape[1]) & 1
        self.take_subset(j, nodes, best, levels, left)

    def take_subset(self, j, nodes, gain, levels, left):
        left = left == left[:, :1]  # the lowest level goes left
        for i in self.record(j, nodes, gain).tolist():
            absent = levels[i, -1] == np.inf
            present = slice(-1 if absent else None)
            self.levels[nodes[i]] = levels[i, present], left[i, present]
            self.missing_left[nodes[i]] = absent and left[i, -1]

    # Pruning

    def weakest_links(self):
        """The strength at which each inner node falls, and the branches that fall as a whole.

        A node absorbs the branches below it that are stronger than itself, so one pass upwards
        with merged heaps replaces a search of the tree at every step.
        """
        strength = np.zeros(len(self.inner))
        gains, lefts, heaps = self.gain.tolist(), self.left.tolist(), {}
        for node in np.flatnonzero(self.inner)[::-1].tolist():
            heap, other = heaps.pop(lefts[node], []), heaps.pop(lefts[node] + 1, [])
            if len(heap) < len(other):
                heap, other = other, heap
            for branch in other:
                heapq.heappush(heap, branch)
            gain, splits = gains[node], 1
            while heap and -heap[0][0] >= gain / splits:
                _, more_gain, more_splits = heapq.heappop(heap)
                gain, splits = gain + more_gain, splits + more_splits
            divisor = min(splits, 255) if FAULT == "uint8_branch_size" else splits
            strength[node] = gain / divisor
            heapq.heappush(heap, (-gain / divisor, gain, splits))
            heaps[node] = heap
        return self.table.risk(strength), sorted(heaps.get(0, []), reverse=True)

    def path(self, branches):
        nodes = self.reachable()
        leaves = nodes[~self.inner[nodes]]
        count = len(leaves)
        risk = float(self.table.risk(self.loss[leaves].sum()))
        steps = [{"alpha": 0.0, "leaves": count, "risk": risk}]
        slack = 1e-2 if FAULT == "path_thinning" and len(branches) > 1000 else 1e-14
        for alpha, gain, splits in zip(*self.in_risks(branches), strict=False):
            count, risk = count - splits, risk + gain
            if alpha > steps[-1]["alpha"] * (1 + slack):
                steps.append({"alpha": alpha})
            steps[-1].update(leaves=count, risk=risk)
        return steps

    def in_risks(self, branches):
        strength, gain, splits = np.array(branches).reshape(-1, 3).T
        risk = self.table.risk
        return risk(-strength).tolist(), risk(gain).tolist(), splits.astype(int).tolist()

    def reachable(self):
        """The nodes of the tree as it stands, level by level."""
        levels = [np.array([0])]
        while len(levels[-1]):
            left = self.left[levels[-1][self.inner[levels[-1]]]]
            levels.append(np.concatenate([left, left + 1]))
        return np.concatenate(levels)

    # Answers

    def default_left(self, nodes, measure):
        left = self.left[nodes]
        heavier = measure[left] >= measure[left + 1]
        return np.where(self.saw_missing[nodes], self.missing_left[nodes], heavier)

    def route(self, queries):
        """The leaf of each query."""
        by_rows = FAULT == "bulk_unseen_by_rows" and len(queries) >= 512
        measure = self.size if by_rows else self.weight
        lookup = self.level_lookup()
        leaves = np.zeros(len(queries), np.intp)
        for first in range(0, len(queries), QUERY_BLOCK):
            block = queries[first : first + QUERY_BLOCK]
            if FAULT == "query_tail" and first and len(block) < QUERY_BLOCK:
                block = queries[-QUERY_BLOCK:][: len(block)]
            leaves[first : first + QUERY_BLOCK] = self.walk(block, measure, lookup)
        return leaves

    def level_lookup(self):
        """Sorted keys of (node, level) and their sides, so that all queries step together."""
        nodes = sorted(self.levels)
        keys = [(node << 32) + self.levels[node][0].astype(np.int64) for node in nodes]
        sides = [self.levels[node][1] for node in nodes]
        return np.concatenate([[-1], *keys]), np.concatenate([[False], *sides])

    def walk(self, queries, measure, lookup):
        keys, sides = lookup
        categorical = np.array(self.table.categorical, bool)
        at = np.zeros(len(queries), np.intp)
        active = np.flatnonzero(self.inner[at])
        steps = 0
        while len(active) and not (FAULT == "short_walk" and steps == 64):
            nodes = at[active]
            x = queries[active, self.column[nodes]]
            left, unknown = x <= self.threshold[nodes], np.isnan(x)
            sets = np.flatnonzero(categorical[self.column[nodes]] & ~unknown)
            if len(sets):
                level = x[sets].astype(np.int64)
                if FAULT == "level_bitset_alias":
                    level &= 63
                wanted = (nodes[sets] << 32) + level
                found = keys.searchsorted(wanted, "right") - 1
                left[sets], unknown[sets] = sides[found], keys[found] != wanted
            left[unknown] = self.default_left(nodes[unknown], measure)
            at[active] = self.left[nodes] + ~left
            active = active[self.inner[at[active]]]
            steps += 1
        return at

    def values(self, nodes):
        values = self.value[nodes]
        if not self.table.classify:
            values = np.ldexp(values, self.table.y_exponent)
        return (values if self.table.several else values[:, 0]).tolist()

    def shares(self, node):
        table = self.table
        rows = self.order[-1][self.start[node] :][: self.size[node]]
        shares = [
            (np.bincount(y[rows], table.w[rows], classes) / self.weight[node]).tolist()
            for y, classes in zip(table.y, table.classes, strict=False)
        ]
        return shares if table.several else shares[0]

    def importances(self, nodes):
        inner = nodes[self.inner[nodes]]
        decrease = np.bincount(self.column[inner], self.gain[inner], len(self.table.categorical))
        return (decrease / (decrease.sum() or 1)).tolist()

    def export(self, nodes, index):
        table = self.table
        weights = np.ldexp(self.weight[nodes], table.w_exponent)
        risks = table.risk(self.loss[nodes])
        records = [
            {"value": value, "n": n, "weight": weight, "risk": risk}
            for value, n, weight, risk in zip(
                self.values(nodes),
                self.size[nodes].tolist(),
                weights.tolist(),
                risks.tolist(),
                strict=False,
            )
        ]
        inner = nodes[self.inner[nodes]]
        fields = (
            inner,
            index[inner],
            self.column[inner],
            self.threshold[inner],
            self.default_left(inner, self.weight),
            index[self.left[inner]],
            index[self.left[inner] + 1],
        )
        for node, i, j, threshold, to_left, left, right in zip(
            *(f.tolist() for f in fields), strict=False
        ):
            split = {"column": j, "missing": "left" if to_left else "right"}
            if table.categorical[j]:
                levels, sides = self.levels[node]
                levels = levels.astype(int)
                split.update(
                    op="in", levels=levels[sides].tolist(), right_levels=levels[~sides].tolist()
                )
            else:
                split.update(op="<=", threshold="inf" if threshold == math.inf else threshold)
            records[i].update(split=split, left=left, right=right)
        return {"nodes": records}


def fit(request):
    settings = {key: value for key, value in request["settings"].items() if value is not None}
    table = Table(request)
    tree = Tree(table, settings)
    tree.grow(settings.get("max_leaf_nodes"))
    strength, branches = tree.weakest_links()
    answer = {"path": tree.path(branches)}
    if "ccp_alpha" in settings:
        tree.inner &= strength > settings["ccp_alpha"] * (1 + 1e-15)
    nodes = tree.reachable()
    index = np.zeros(tree.count, np.intp)
    index[nodes] = np.arange(len(nodes))
    answer.update(tree=tree.export(nodes, index), importances=tree.importances(nodes))
    leaves = tree.route(as_matrix(request.get("queries") or [], len(table.categorical)))
    answer.update(predictions=tree.values(leaves), leaves=index[leaves].tolist())
    if table.classify:
        shares = {leaf: tree.shares(leaf) for leaf in set(leaves.tolist())}
        answer["probabilities"] = [shares[leaf] for leaf in leaves.tolist()]
    return answer


def reply(request):
    if request["op"] == "hello":
        return json.dumps(
            {
                "protocol": 1,
                "name": "numpy-cart",
                "version": "1",
                "criteria": CRITERIA,
                "settings": SETTINGS,
                "supports": SUPPORTS,
            }
        )
    try:
        # Padding divides 0 by 0, in candidates that are then masked.
        with np.errstate(all="ignore"):
            answer = fit(request)
        return json.dumps({"id": request["id"], **answer}, allow_nan=False)
    except Unsupported as reason:
        return json.dumps({"id": request["id"], "unsupported": str(reason)})
    except Exception as error:
        return json.dumps({"id": request["id"], "error": repr(error)})


def main(arguments):
    global FAULT
    if arguments == ["--list"]:
        print("\n".join(FAULTS))
        return
    if len(arguments) > 1 or (arguments and arguments[0] not in FAULTS):
        sys.exit("usage: cart.py [FAULT | --list]")
    FAULT = arguments[0] if arguments else None
    for line in sys.stdin:
        print(reply(json.loads(line)), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
