import pytest


@pytest.fixture(scope="package")
def cluster():
    """A real scheduler on loopback, with two worker processes that are restarted if they die."""
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"allowed_failures": 1, "dashboard": False},
    ) as running:
        yield running


@pytest.fixture
def scheduler(cluster):
    return cluster.scheduler_address
