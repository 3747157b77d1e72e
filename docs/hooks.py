"""Lets a page link to any file of the repository, as it can on GitHub. The site gets a page for each."""

import posixpath
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel

ROOT = Path(__file__).parents[1]
LINK = re.compile(r"(?<=\]\()[\w./-]+(?=[)#])")


def uri_of(path: str) -> str:
    """On the site, of a file whose path starts at the repository's root."""
    if path.startswith("docs/") and not path.endswith(".py"):
        return path.removeprefix("docs/")
    return f"repository/{path.lstrip('.').removesuffix('.md')}.md"


def on_files(files: Files, config: MkDocsConfig) -> Files:
    waiting = [f"docs/{file.src_uri}" for file in files.documentation_pages()]

    def add(path: str) -> None:
        if not files.get_file_from_path(uri := uri_of(path)):
            files.append(File.generated(config, uri, content="", inclusion=InclusionLevel.NOT_IN_NAV))
            waiting.append(path)

    def markdown_of(path: str) -> str:
        def on_site(link: re.Match[str]) -> str:
            target = posixpath.normpath(posixpath.join(posixpath.dirname(path), link[0]))
            if not (ROOT / target).is_file():
                return link[0]  # MkDocs will report it
            add(target)
            return posixpath.relpath(uri_of(target), posixpath.dirname(uri_of(path)) or ".")

        text = (ROOT / path).read_text(encoding="utf-8")
        if path.endswith(".md"):
            return LINK.sub(on_site, text)
        language = {".py": "python", ".h": "cpp"}.get(Path(path).suffix, "text")
        return f"# `{path}`\n\n````{language}\n{text}````\n"

    while waiting:
        path = waiting.pop()
        file = files.src_uris[uri_of(path)]
        file.content_string = markdown_of(path)
    return files
