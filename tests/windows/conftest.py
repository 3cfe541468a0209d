import pytest

from tests.support.programs import missing
from tests.windows.programs import booted, wine


@pytest.fixture(scope="module")
def installed():
    if not wine.is_installed():
        missing("Wine, with Windows' Python,")


@pytest.fixture(scope="module")
def windows(installed):
    with booted():
        yield
