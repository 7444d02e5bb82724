import os
import re
from pathlib import Path

import pytest
from installing import ROOT, run


@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/from-*.md")), ids=lambda page: page.stem)
def test_the_commands_of_a_guide_run(venv, page):
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    assert blocks
    for language, code in blocks:
        Path("block").write_text(code)
        run({"sh": "sh -e", "python": "python"}[language], "block", PATH=f"{venv}/bin:{os.environ['PATH']}")
