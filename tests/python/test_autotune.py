"""examples/autotune.py: Triton's autotuner never chooses a configuration that is wrong."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

pytestmark = pytest.mark.gpu

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/autotune.py"


@pytest.fixture
def example():
    pytest.importorskip("triton")
    return SimpleNamespace(**runpy.run_path(str(EXAMPLE), run_name="autotune"))


def rows_of(columns):
    torch.manual_seed(1)
    return torch.randn(64, columns, device="cuda", dtype=torch.bfloat16)


def test_the_fastest_configuration_is_wrong_and_is_rejected(example, capsys):
    x = rows_of(8192)
    out = torch.empty_like(x)

    def elements_written(launch, quantiles):
        """Stands for the time, and is the same in every run."""
        out.zero_()
        launch()
        return [int(out.count_nonzero())] * len(quantiles)

    unchecked = example.triton.autotune(example.CONFIGS, key=[])
    for tuner, block in ((unchecked(example.softmax_row), 1024), (example.tuned, 8192)):
        tuner.do_bench = elements_written
        tuner[(len(x),)](x, out, x.shape[1])
        assert tuner.best_config.kwargs == {"block": block}
    torch.testing.assert_close(out.double(), x.double().softmax(-1), rtol=2**-7, atol=0)
    assert capsys.readouterr().out.count("rejected block: 1024") == 2


def test_every_right_configuration_is_timed(example):
    x = rows_of(1000)
    got = example.softmax(x)
    assert list(example.tuned.configs_timings) == example.CONFIGS
    torch.testing.assert_close(got.double(), x.double().softmax(-1), rtol=2**-7, atol=0)


def test_none_is_chosen_where_all_are_wrong(example):
    with pytest.raises(ValueError, match="no configuration gives the right answer"):
        example.softmax(rows_of(9000))
