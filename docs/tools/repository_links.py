"""MkDocs hooks for links that leave docs/. Pages are written to be read in the repository too.

The README and the changelog become pages of the site, so their links are checked like any other.
A link to any other file of the repository must name a file that exists, and is shown as text.
"""

import logging
import os
import re
from pathlib import Path

from mkdocs.structure.files import File

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
SOURCES = {"readme.md": ROOT / "README.md", "changelog.md": ROOT / "CHANGELOG.md"}
SITE_PATHS = {source: DOCS / name for name, source in SOURCES.items()}
RELATIVE_LINK = re.compile(r"\[(?P<text>[^]]*)\]\((?!\w+:)(?P<path>[^)#\s]+)(?P<anchor>#[^)]*)?\)")

log = logging.getLogger("mkdocs.hooks")


def on_files(files, config):
    for name, source in SOURCES.items():
        files.append(File.generated(config, name, abs_src_path=str(source)))


def on_page_markdown(markdown, page, config, files):
    source, site_path = Path(page.file.abs_src_path), DOCS / page.file.src_uri

    def for_site(link):
        target = (source.parent / link["path"]).resolve()
        if not target.exists():
            log.warning("%s links to %s, which does not exist", source, link["path"])
            return link["text"]
        target = SITE_PATHS.get(target, target)
        if not target.is_relative_to(DOCS) or target.is_relative_to(DOCS / "tools"):
            return link["text"]
        path = os.path.relpath(target, site_path.parent)
        return f"[{link['text']}]({path}{link['anchor'] or ''})"

    return RELATIVE_LINK.sub(for_site, markdown)
