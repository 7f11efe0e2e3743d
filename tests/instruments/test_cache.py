import platformdirs
from platformdirs.macos import MacOS

import validlens as vl


def test_a_new_cache_follows_the_platform_and_one_from_the_first_release_stays_in_use(tmp_path, monkeypatch):
    monkeypatch.delenv("VALIDLENS_CACHE", raising=False)
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(platformdirs, "PlatformDirs", MacOS)
    assert vl.Runtime().cache.path == tmp_path / "Library/Caches/validlens/cache.sqlite"

    earlier = vl.Cache(tmp_path / ".cache/validlens/cache.sqlite")
    earlier.put({"key": "paid for"})
    assert vl.Runtime().cache.get(["key"]) == {"key": "paid for"}

    monkeypatch.setenv("VALIDLENS_CACHE", str(tmp_path / "chosen"))
    assert vl.Runtime().cache.path == tmp_path / "chosen/cache.sqlite"
