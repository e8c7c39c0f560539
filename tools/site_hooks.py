"""MkDocs hooks that make a site of the pages as they are written for reading in the repository."""

import re
import sys
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))  # MkDocs loads this file by its path.

from tools.public import reference  # noqa: E402

# Pages outside docs/, and their names on the site.
OUTSIDE = {"README.md": "index.md", "CHANGELOG.md": "changelog.md"}


def on_config(config: Any) -> None:
    """List the pages in the order of the README's table, and then any others."""
    in_table = re.findall(r"\]\(docs/([^)#]+\.md)", _readme_table())
    docs = ROOT / "docs"
    others = sorted(path.relative_to(docs).as_posix() for path in docs.rglob("*.md"))
    config.nav = list(dict.fromkeys(["index.md", *in_table, *others, "changelog.md"]))


def on_files(files: Any, config: Any) -> None:
    """Add the README and the changelog."""
    for source, name in OUTSIDE.items():
        text = (ROOT / source).read_text("utf-8")
        files.append(File.generated(config, name, content=text.replace("](docs/", "](")))


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    """Point links at the site's names, drop the tests' marks from code fences, and fill the API reference."""
    for source, name in OUTSIDE.items():
        markdown = re.sub(rf"\]\((\.\./)?{source}", f"]({name}", markdown)
    markdown = re.sub(r"^(```\w+) (.*)$", _fence, markdown, flags=re.MULTILINE)
    if page.file.src_uri == "api.md":
        return f"{markdown}\n{reference()}"
    return markdown


def _readme_table() -> str:
    lines = (ROOT / "README.md").read_text("utf-8").splitlines()
    return "\n".join(line for line in lines if line.startswith("|"))


def _fence(opening: re.Match[str]) -> str:
    """A fence's opening line without its marks. A block that is a file gets the file's name as its title."""
    if file := re.search(r"file=(\S+)", opening[2]):
        return f'{opening[1]} title="{file[1]}"'
    return opening[1]
