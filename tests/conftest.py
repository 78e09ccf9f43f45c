import os
from pathlib import Path

import pytest
from hypothesis import settings

from benchmarks.cases import load_cases

settings.register_profile("quick", deadline=None, derandomize=True, max_examples=20, database=None)
settings.load_profile("quick")

CASES = Path(os.environ.get("TEXSEG_CASES", Path(__file__).parents[2] / "shared" / "cases"))


@pytest.fixture(scope="session")
def cases():
    """`cases("usc")` is the list of a suite's benchmark cases."""
    if not (CASES / "cases.json").exists():
        pytest.skip(
            "The benchmark cases may not be redistributed. Set TEXSEG_CASES to their folder."
        )
    return lambda *suites: list(load_cases(CASES, *suites))
