"""The package as users install it, away from the checkout."""

import shutil
import site
import subprocess
import venv
from pathlib import Path

import pytest

from tests.helpers import ROOT, python


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "source"
    shutil.copytree(ROOT / "tfkg", folder / "tfkg", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    return folder


def wheel(source):
    python("-m", "build", "--wheel", "--no-isolation", source)
    return next(source.glob("dist/*.whl"))


def git_url(source):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "All"]):
        subprocess.run(["git", *command], cwd=source, check=True, capture_output=True)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_copy_trains_without_log_noise(package, source, tmp_path):
    venv.create("env")
    # The dependencies are borrowed. A path entry does not run the checkout's editable hook.
    packages = next(Path("env").glob("lib/*/site-packages"))
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    inside = {"executable": str(tmp_path / "env/bin/python")}
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    python("-m", "pip", "install", *options, package(source), **inside)
    shutil.rmtree(source)

    assert str(packages) in python("-c", "import tfkg; print(tfkg.__file__)", **inside).stdout
    result = python("env/bin/tfkg", "train", "kecain", "--data", "toy", "--epochs", 1, **inside)
    assert "recall@20" in result.stdout
    assert all(line.startswith(("toy", "Split", "Training")) for line in result.stderr.splitlines())
