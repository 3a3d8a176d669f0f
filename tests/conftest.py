from pathlib import Path

import pytest
from hypothesis import settings

import luteal

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """Public data that is not ours to ship, in a folder beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("the public data folder is not beside the checkout")
    return SHARED


@pytest.fixture(scope="session")
def simulated():
    return luteal.simulate(600, seed=7)


@pytest.fixture(scope="session")
def model(simulated):
    return luteal.train(simulated, preset="tiny", epochs=3)
