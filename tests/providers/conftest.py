import pytest

from tests.providers.harness import Rig


@pytest.fixture(scope="module")
def provider(request):
    return request.param


@pytest.fixture(scope="module")
def shared_rig(provider, tmp_path_factory):
    made = Rig(tmp_path_factory.mktemp(provider), provider)
    yield made
    made.close()


@pytest.fixture
def rig(shared_rig):
    yield shared_rig
    shared_rig.reset()
