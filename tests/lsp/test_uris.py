from pathlib import PureWindowsPath

import pytest

from tensortrail.lsp import uris


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr("pygls.uris.IS_WIN", True)
    monkeypatch.setattr(uris, "resolved", PureWindowsPath)


@pytest.mark.parametrize(
    ("uri", "path"),
    [
        ("file:///c%3A/My%20Code/mod%C3%A8le.py", r"C:\My Code\modèle.py"),  # VS Code
        ("file:///C:/code/model.py", r"C:\code\model.py"),  # Neovim
        ("file://nas/share/a%23b/model.py", r"\\nas\share\a#b\model.py"),
    ],
)
def test_windows_uris_and_paths_convert_both_ways(windows, uri, path):
    folder = uri.rpartition("/")[0]
    assert uris.path_of(uri) == PureWindowsPath(path)
    assert uris.uri_of(PureWindowsPath(path), [(uris.path_of(folder), folder)]) == uri
    assert uris.path_of(uris.uri_of(PureWindowsPath(path), [])) == PureWindowsPath(path)


def test_untitled_buffers_get_distinct_names_that_windows_allows(windows):
    names = ["untitled:Untitled-1", "untitled:Untitled-1.ipynb", "untitled:/c%3A/new.py", "git:/a.py?ref=~"]
    assert [uris.path_of(name) for name in names] == [None] * len(names)
    paths = {uris.stand_in_path(name, PureWindowsPath(r"C:\code")) for name in names}
    assert len(paths) == len(names)
    assert all(path.parent == PureWindowsPath(r"C:\code") and set(path.name).isdisjoint(':?*"<>|') for path in paths)
