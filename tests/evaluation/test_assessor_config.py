"""configs/assessor.yaml has the commands of docs/assessors.md, which test_docs.py runs."""

import os
import re
import shlex
from pathlib import Path

from lasso_cli.cli.command import Command
from lasso_cli.cli.config import ConfigReader
from lasso_cli.cli.run import read_steps
from tests.support import ROOT, lasso


def describe_invocation(invocation):
    paths = [*invocation.get_input_paths(), *invocation.get_output_paths()]
    options = invocation.options.to_dict() | invocation.output_options.to_dict()
    return list(map(os.path.normpath, paths)), options


def test_config_steps_equal_documented_commands(monkeypatch):
    monkeypatch.chdir(ROOT)
    steps = read_steps(ConfigReader(Path("configs/assessor.yaml")), {})
    invocations = []
    monkeypatch.setattr(Command, "run", staticmethod(invocations.append))
    for line in re.findall(r"^lasso (.*)", Path("docs/assessors.md").read_text(), re.MULTILINE):
        lasso(*shlex.split(line))
    assert len(steps) == 9
    for step, invocation in zip(steps, invocations, strict=True):
        assert describe_invocation(step.invocation) == describe_invocation(invocation)
