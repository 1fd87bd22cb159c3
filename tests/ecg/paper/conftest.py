import pytest

from htmrs.ecg.synthetic.twelve_leads import simulate_twelve_leads


@pytest.fixture(scope="package")
def truth():
    return simulate_twelve_leads(random_state=3)
