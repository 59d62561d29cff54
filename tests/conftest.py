import sys

import pytest
from hypothesis import settings

from sites import Site, until

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

STARTS = ["fork", "spawn"] if sys.platform == "linux" else ["spawn"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("many_builds") and item.callspec.params["start"] != STARTS[0]:
            item.add_marker("slow")


@pytest.fixture(scope="module", params=STARTS)
def start(request):
    """How workers start: forking on Linux, and spawning as on macOS and Windows."""
    return request.param


def _site(folder, start):
    site = Site(folder, start)
    yield site
    until(lambda: not site.processes(), seconds=10)  # no test may leave a process behind


@pytest.fixture
def site(tmp_path):
    yield from _site(tmp_path, STARTS[0])


@pytest.fixture
def either_site(tmp_path, start):
    yield from _site(tmp_path, start)


@pytest.fixture(scope="module")
def shared_site(tmp_path_factory, start):
    """One site for a module, so that one build can try many pages."""
    yield from _site(tmp_path_factory.mktemp("shared"), start)
