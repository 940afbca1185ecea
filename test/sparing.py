"""Cheaper ways to do what many tests do."""

from hypothesis import strategies as st
from typer.testing import CliRunner

from ocl_ros.cli.main import app

# What `st.text` takes by default, without the seconds that it spends on trying each as UTF-8.
LETTERS = st.characters(exclude_categories=["Cs"])


def printed(*arguments):
    """The output of `ocl`, run in this process, so that its errors are raised."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout
