"""Each example ends by printing a number that shows whether it worked."""

import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples/python"
ANSWERS = {
    "center": (66.3, 0.11),
    "cone": (1.02, 0.011),
    "corrections": (0, 1e-4),
    "hog": (64, 0),
    "parallel": (0, 1e-4),
    "register": (0, 0.1),
    "solver": (0, 0.05),
}


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_an_example_gives_its_answer(example, capsys):
    runpy.run_path(str(example))
    answer, tolerance = ANSWERS[example.stem]
    assert float(capsys.readouterr().out.split()[-1]) == pytest.approx(answer, abs=tolerance)
