import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(scope="package", autouse=True)
def one_thread():
    """The trainers' threads spin, and crawl when other tests hold the cores."""
    import lightgbm  # noqa: F401 - their libraries must be loaded to be limited
    import sklearn.ensemble  # noqa: F401
    import xgboost

    with threadpool_limits(1), xgboost.config_context(nthread=1):
        yield
