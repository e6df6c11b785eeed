"""Folds, forests and verification cases give one result, wherever they are worked out."""

import socket
import sys

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor

import refcart
from refcart.auditing.results.documents import report_document
from refcart.errors import RefcartError
from refcart.formats.files import to_json
from refcart.parallel import Workers
from tests.conformance.helpers import faking
from tests.needs import needs

pytestmark = pytest.mark.slow

X = np.random.default_rng(0).integers(0, 9, size=(60, 3))
Y = X[:, 0] / 10 + np.random.default_rng(1).integers(0, 3, 60)


def folds(**workers):
    return refcart.fit(X, Y, folds=5, **workers).selection


def forest(**workers):
    model = RandomForestRegressor(3, max_depth=3, random_state=0).fit(X, Y)
    return report_document(refcart.audit(model, X, Y, **workers))


def cases(**workers):
    return to_json(refcart.verify(faking("error", "7+"), examples=8, golden=False, **workers))


@pytest.fixture(scope="module")
def cluster():
    from distributed import LocalCluster

    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **local) as cluster:
        yield cluster


@pytest.mark.parametrize("work", [folds, forest, cases])
def test_the_result_does_not_depend_on_the_jobs(work):
    assert work(jobs=2) == work()


@needs(module="distributed")
@pytest.mark.parametrize("work", [folds, forest, cases])
def test_a_dask_cluster_gives_the_same_result(work, cluster):
    before = cluster.scheduler.n_tasks
    assert work(scheduler=cluster.scheduler_address) == work()
    assert cluster.scheduler.n_tasks > before


@needs(module="distributed")
def test_a_scheduler_that_does_not_answer(monkeypatch):
    monkeypatch.setattr("refcart.parallel._CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(RefcartError, match="No Dask scheduler answers"):
            folds(scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")


def test_a_scheduler_needs_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(RefcartError, match=r"\[dask\]"):
        folds(scheduler="unused")


@pytest.mark.parametrize("jobs", [1, 2])
def test_progress_is_told_from_the_start(jobs):
    told = []
    workers = Workers(jobs, progress=lambda *state: told.append(state))
    assert list(workers.map(abs, [-3, 1, -2], "Working")) == [3, 1, 2]
    assert told == [("Working", done, 3) for done in range(4)]


def test_an_error_in_a_worker_is_the_same_error():
    rows, y = [[f"level {k}", k < 21] for k in range(24)], [k % 3 for k in range(24)]
    for jobs in (1, 2):
        with pytest.raises(refcart.LimitError, match="24 levels"):
            list(Workers(jobs).map(lambda y: refcart.fit(rows, y, "gini"), [y, y], ""))
