"""Reads a report as a browser or an issue tracker would."""

from __future__ import annotations

import subprocess
from xml.etree.ElementTree import Element

import html5lib
from harness import Database

FORMATS = ("markdown", "json", "html")


def report(db: Database, run_id: str, format: str, redact: bool = False) -> str:
    return str(
        db.value("SELECT sparkimpact.report(%s, %s, %s)", run_id, format, redact)
    )


def parse_html(page: str) -> Element:
    """The tree of a whole page. Any error in its markup is raised."""
    parser = html5lib.HTMLParser(strict=True, namespaceHTMLElements=False)
    tree: Element = parser.parse(page)
    return tree


def parse_part(markup: str) -> Element:
    return parse_html(f"<!DOCTYPE html><title>part</title>{markup}")


def render_markdown(source: str) -> str:
    """HTML as GitHub makes it, but with raw HTML let through, so that it would show."""
    command = (
        "cmark-gfm --unsafe -e table -e autolink -e strikethrough -e tasklist".split()
    )
    return subprocess.check_output(command, input=source, encoding="utf-8")


def text_of(element: Element) -> str:
    """Its words, with one space between them."""
    return " ".join("".join(element.itertext()).split())


def tags_of(tree: Element) -> set[str]:
    return {str(element.tag).rpartition("}")[2] for element in tree.iter()}
