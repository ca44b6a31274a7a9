import pytest

from tests.cli.harness import Scratch


@pytest.fixture
def project(tmp_path):
    return Scratch(tmp_path)
