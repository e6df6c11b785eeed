"""A test for each golden case and each property that the adapter offers enough for.

    @pytest.mark.refcart(["python", "adapter.py"])
    def test_cart(refcart_case):
        refcart_case.check()

pytest loads this in every project where refcart is installed, so until it meets that mark it
imports nothing more and does nothing.
"""

import contextlib
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import pytest

if TYPE_CHECKING:
    from refcart.conformance.results.verification import Verification
    from refcart.conformance.suite import Suite

_SUITES = pytest.StashKey[dict[int, "Suite"]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("refcart")
    group.addoption("--refcart-examples", type=int, metavar="N", help="Generated cases in all.")
    group.addoption("--refcart-seed", type=int, metavar="S", help="The seed of those cases.")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "refcart(implementation, **options): verify a CART. The test takes the fixture "
        "refcart_case. Give a function or a class by keyword: implementation=...",
    )


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """Only what the adapter offers is collected. If it cannot be asked, each test says why."""
    if "refcart_case" not in metafunc.fixturenames:
        return
    from refcart.conformance.suite import every_name
    from refcart.errors import RefcartError

    names = every_name()
    if mark := metafunc.definition.get_closest_marker("refcart"):
        with contextlib.suppress(RefcartError, TypeError):
            names = _suite(metafunc.config, mark).names()
    metafunc.parametrize("refcart_case", names, indirect=True)


def _suite(config: pytest.Config, mark: pytest.Mark) -> "Suite":
    from refcart.conformance.suite import Suite

    suites = config.stash.setdefault(_SUITES, {})
    if id(mark) not in suites:
        given = {name: config.getoption(f"refcart_{name}") for name in ("examples", "seed")}
        options = {**mark.kwargs, **{k: v for k, v in given.items() if v is not None}}
        suites[id(mark)] = Suite(*mark.args, **options)
        config.add_cleanup(suites[id(mark)].close)
    return suites[id(mark)]


class RefcartCase(NamedTuple):
    name: str
    run: Callable[[], "Verification"]

    def check(self) -> None:
        """Fail on a new failure. A case that was not checked is skipped, never passed."""
        __tracebackhide__ = True
        from refcart.errors import RefcartError
        from refcart.render.verification import findings, wording

        try:
            result = self.run()
        except RefcartError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        reasons = [*map(findings.in_full, result.failures), *filter(None, [result.stopped])]
        if reasons:
            context = *result.assumptions, wording.dialect_line(result), wording.provenance(result)
            pytest.fail("\n\n".join([*reasons, *result.notices, *context]), pytrace=False)
        with warnings.catch_warnings(action="always"):  # A notice is never an error.
            for notice in wording.notices(result):
                warnings.warn(notice, stacklevel=2)
        for test in result.tests:
            if why := wording.why_not_passed(test):
                (pytest.xfail if test.excused else pytest.skip)(why)
        if not result.checked:
            pytest.skip("None of its cases keeps within the adapter's maxima.")


@pytest.fixture
def refcart_case(request: pytest.FixtureRequest) -> RefcartCase:
    """One golden case or one property, for the implementation in the test's refcart mark."""
    mark = request.node.get_closest_marker("refcart")
    if mark is None:
        pytest.fail("refcart_case needs @pytest.mark.refcart(implementation).", pytrace=False)
    suite = _suite(request.config, mark)
    return RefcartCase(request.param, lambda: suite.run(request.param))
