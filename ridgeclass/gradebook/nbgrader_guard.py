"""nbgrader's settings for a class folder. ridgelib rewrites this file: put your own in nbgrader_config.py.

It is loaded by nbgrader, perhaps where ridgelib is not installed, so it imports nothing of ridgelib's.
"""

import logging
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbformat.v4 import new_markdown_cell
from nbgrader.converters.base import NbGraderException
from nbgrader.plugins import ExportPlugin

c: Any = globals()["get_config"]()

SCRIPT = """<script>
// Formgrader's shortcuts wait for MathJax from the network. These pages hold MathML, and need none.
window.MathJax = window.MathJax && MathJax.Hub ? MathJax
  : {Hub: {Config() {}, Queue() {}, Startup: {signal: {Interest: start => setTimeout(start, 0, "End")}}}};
// A number box drops a comma, and so reads 1,5 as 15.
addEventListener("beforeinput", event => {
  if (event.target.type === "number" && event.data && event.data.includes(",")) {
    event.preventDefault();
    document.execCommand("insertText", false, event.data.replaceAll(",", "."));
  }
}, true);
</script>"""


def refusing(base: type, message: str) -> type:
    """A class that cannot be made. nbgrader makes it before it deletes or runs anything."""

    def refuse(self: Any, *args: Any, **kwargs: Any) -> None:
        raise NbGraderException(f"This is a ridgelib class. {message}")

    return type("Refused", (base,), {"__init__": refuse})


def add_script(notebook: Any, resources: Any) -> tuple[Any, Any]:
    notebook.cells.insert(0, new_markdown_cell(SCRIPT))
    return notebook, resources


c.GenerateAssignment.exporter_class = refusing(
    NotebookExporter, "Run `ridgelib handout`, which leaves out more of what is secret."
)
c.Autograde.exporter_class = refusing(NotebookExporter, "Run `ridgelib grade`, which confines student code.")
c.GenerateFeedback.exporter_class = refusing(
    NotebookExporter, "`ridgelib export` writes the feedback, with no keys in it."
)
c.ExportApp.plugin_class = refusing(ExportPlugin, "Run `ridgelib export`, which never shows held work as 0.")
c.HTMLExporter.preprocessors = [add_script]

# Formgrader tries the exchange at every click. Its pages say if that fails, so the terminal need not.
for handler in logging.getLogger("ServerApp").handlers:
    if handler.name == "console":
        handler.filters = [lambda record: record.module != "exchange"]
