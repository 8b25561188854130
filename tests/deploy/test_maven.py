import pytest

from deploy.maven import fetching


def test_the_slower_of_two_fetches_leaves_the_quicker_ones_folder(tmp_path):
    folder = tmp_path / "program"
    with fetching("a program", folder) as slower:
        (slower / "slower.jar").touch()
        with fetching("a program", folder) as quicker:
            (quicker / "quicker.jar").touch()
    assert sorted(tmp_path.rglob("*")) == [folder, folder / "quicker.jar"]


def test_a_fetch_that_fails_leaves_nothing(tmp_path):
    with pytest.raises(ConnectionError), fetching("a program", tmp_path / "program") as files:
        (files / "half.jar").touch()
        raise ConnectionError
    assert not list(tmp_path.iterdir())
