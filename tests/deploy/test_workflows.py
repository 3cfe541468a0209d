import pytest

from tests.deploy.files import tool
from tests.support.programs import ROOT, program


@pytest.mark.program
def test_actionlint_passes_with_shellcheck():
    workflows = sorted((ROOT / ".github" / "workflows").iterdir())
    assert workflows
    tool("actionlint", "-shellcheck", program("shellcheck"), *workflows, cwd=ROOT)
