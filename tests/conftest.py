import pytest

pytest.register_assert_rewrite("beacon_cli", "container_checks", "lake_tables", "servers")

from beacon_cli import Query  # noqa: E402

pytest_plugins = ["browser", "servers", "stores"]


@pytest.fixture
def query(tmp_path, tmp_path_factory):
    """Runs SQL with `tmp_path` as the root, and a cache of its own."""
    return Query(tmp_path, cache=tmp_path_factory.mktemp("cache"))
