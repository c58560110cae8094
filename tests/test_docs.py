"""The manual's examples run and print what it shows, and its links and reference are current."""

import io
import re
import runpy
import shlex
from contextlib import redirect_stdout
from pathlib import Path
from typing import NamedTuple

import pytest

from lasso_cli.cli import fit as fit_command
from lasso_cli.workflows.fit import fit_model
from tests.support import ROOT, lasso

GUIDES = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *GUIDES]
# The figures of a robust or expanded model depend on tuned constants, so on other pages only the
# words of an output are compared.
TEXTBOOK_PAGE_NAMES = {"course.md", "penalty.md", "terms.md"}
EXAMPLE_PATTERN = re.compile(r"```(sh|python|yaml)\n(.*?)```(?:\n\n```text\n(.*?)```)?", re.DOTALL)
CODE_BLOCK_PATTERN = re.compile(r"```.*?```", re.DOTALL)
RELATIVE_LINK_PATTERN = re.compile(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)")
HEADING_PATTERN = re.compile(r"^#+ (.*)", re.MULTILINE)
WORD_PATTERN = re.compile(r"\b[A-Za-z_]{2,}")


class Example(NamedTuple):
    language: str
    code: str
    expected_output: str


def extract_examples(page):
    return [Example(*groups) for groups in EXAMPLE_PATTERN.findall(page.read_text())]


def run_shell_example(code):
    """Run the `lasso` commands. Return what they print, and the text files that they name."""
    outputs = []
    for line in code.replace("\\\n", " ").splitlines():
        if not line.startswith("lasso "):
            continue
        arguments = shlex.split(line, comments=True)[1:]
        result = lasso(*arguments)
        outputs += [result.stderr, result.stdout]
        for argument in arguments:
            if argument.startswith("out/") and argument.endswith((".csv", ".txt", ".sql")):
                outputs.append(Path(argument).read_text())
    return "\n".join(outputs)


def run_yaml_example(code):
    Path("job.yaml").write_text(code)
    command = ["run"] if "steps:" in code else ["fit", "--config"]
    return lasso(*command, "job.yaml").stdout


def run_python_example(code):
    with redirect_stdout(io.StringIO()) as stdout:
        exec(code, {})
    return stdout.getvalue()


RUNNERS = {"sh": run_shell_example, "yaml": run_yaml_example, "python": run_python_example}


def normalize_output(text, keeps_numbers):
    tokens = text.split() if keeps_numbers else WORD_PATTERN.findall(text)
    return " ".join(tokens)


def list_anchors(page):
    """Return the anchors that GitHub gives to the headings of `page`."""
    prose = CODE_BLOCK_PATTERN.sub("", page.read_text())
    anchors = []
    for heading in HEADING_PATTERN.findall(prose):
        anchors.append(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-"))
    return anchors


def check_examples(page):
    """Run the examples in order. Each documented line of output must occur in the actual one."""
    keeps_numbers = page.name in TEXTBOOK_PAGE_NAMES
    absent_lines = []
    for example in extract_examples(page):
        output = normalize_output(RUNNERS[example.language](example.code), keeps_numbers)
        for line in example.expected_output.splitlines():
            if line != "..." and normalize_output(line, keeps_numbers) not in output:
                absent_lines.append(line)
    assert absent_lines == []


@pytest.fixture
def _cache_fitted_models(monkeypatch):
    """Several pages fit the same model. `--residuals` writes a file, so it is never cached."""
    models = {}

    def fit_cached_model(sources, options, progress):
        paths = [Path(source).resolve() for source in sources]
        key = repr((paths, options.to_dict(), sorted(options.given)))
        if key not in models or "residuals" in options.given:
            models[key] = fit_model(sources, options, progress)
        return models[key]

    monkeypatch.setattr(fit_command, "fit_model", fit_cached_model)


@pytest.mark.usefixtures("_cache_fitted_models")
def test_examples_print_documented_output(subtests, tmp_path, monkeypatch):
    """This is one test, so that parallel workers do not each fit the shared models."""
    for page in filter(extract_examples, PAGES):
        page_directory = tmp_path / page.stem
        page_directory.mkdir()
        monkeypatch.chdir(page_directory)
        Path("data").symlink_to(ROOT / "data")
        Path("configs").symlink_to(ROOT / "configs")
        with subtests.test(page.name):
            check_examples(page)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    broken_links = []
    for file_name, anchor in RELATIVE_LINK_PATTERN.findall(page.read_text()):
        target = page.parent / file_name if file_name else page
        if not target.exists() or (anchor and anchor not in list_anchors(target)):
            broken_links.append(f"{file_name}#{anchor}")
    assert broken_links == []


def test_readme_links_to_every_guide():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in GUIDES if f"(docs/{page.name})" not in readme] == []


def test_command_reference_is_current():
    render_reference = runpy.run_path(ROOT / "docs/reference.py")["render_reference"]
    committed_text = (ROOT / "docs/commands.md").read_text()
    assert committed_text.split() == render_reference().split(), "Run `make docs`."
