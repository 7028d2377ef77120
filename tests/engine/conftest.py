from contextlib import closing

import pytest

from tests.support.writing import Desk


@pytest.fixture
def desk(tmp_path):
    with closing(Desk(tmp_path / "node")) as opened:
        yield opened
