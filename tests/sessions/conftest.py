from tests.coordination.conftest import team  # noqa: F401
