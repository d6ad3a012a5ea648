import os

import pytest

from railwright.common.errors import UserError
from railwright.slurm.folders import require_protected


@pytest.fixture
def out(tmp_path):
    (tmp_path / "shared").mkdir(0o755)
    (tmp_path / "shared/hooks").mkdir(0o755)
    return tmp_path / "shared/hooks"


@pytest.mark.parametrize(("name", "mode"), [("hooks", 0o775), ("hooks", 0o1777), ("shared", 0o757)])
def test_a_folder_that_others_can_change_is_refused(out, tmp_path, name, mode):
    (tmp_path / "link").symlink_to(out)
    (out if name == "hooks" else out.parent).chmod(mode)
    for path in (out, tmp_path / "link"):
        with pytest.raises(UserError, match=f"Other users can write to .*/{name}, and so"):
            require_protected(path, os.geteuid())


def test_only_root_or_slurms_user_may_own_it_even_in_a_sticky_folder(out):
    out.parent.chmod(0o1777)
    owner = os.geteuid() or 1234
    os.chown(out, owner, -1)
    require_protected(out / "new", owner)
    with pytest.raises(UserError, match=r"Other users can write to .*/hooks, and so"):
        require_protected(out, owner + 1)
