"""The parts from which reports are put together, each as one HTML page that needs no other file."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape

_STYLE = """
body { font: 16px/1.45 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem;
  color: #1d2530; background: #fff }
h1 { margin-bottom: 0 } h2 { margin-top: 2rem } .quiet { color: #5d6875 }
svg { width: 100%; border-radius: 8px; background: #dde3ea }
svg text { font-family: inherit; font-weight: 600 }
.figures { display: flex; flex-wrap: wrap; gap: .5rem 2.5rem; margin: 1.2rem 0 }
.figures b { display: block; font-size: 1.6rem }
.key span { margin-right: 1.4rem; white-space: nowrap }
.key i { display: inline-block; width: .8em; height: .8em; border-radius: 50%; margin-right: .35em }
.markers { display: grid; grid-template-columns: repeat(auto-fill, minmax(19rem, 1fr)); gap: 1rem }
figure { margin: 0 } figure img { width: 100%; border-radius: 8px }
figure:target img { outline: 4px solid #ffe14d }
table { border-collapse: collapse; width: 100% }
td, th { text-align: left; padding: .3rem 1rem .3rem 0; border-bottom: 1px solid #dde3ea }
"""


def page_start(title: str, subtitle: str, figures: Mapping[str, object]) -> str:
    """Return the start of a page: its style, its heading, and a row of headline figures with their names."""
    cells = "".join(f"<div><b>{escape(str(value))}</b>{name}</div>" for name, value in figures.items())
    return (
        f"<!doctype html><html lang=en><meta charset=utf-8><title>{escape(title)}</title>"
        f"<style>{_STYLE}</style>"
        f"<h1>{escape(title)}</h1><p class=quiet>{escape(subtitle)}</p><div class=figures>{cells}</div>"
    )


def legend(colors: Mapping[str, str]) -> str:
    """Return a legend, given the CSS colour for each name."""
    spans = (f'<span><i style="background:{color}"></i>{name}</span>' for name, color in colors.items())
    return f"<p class=key>{' '.join(spans)}</p>"


def table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return a heading and a table with these column names, or the word "None." if there are no rows."""
    body = "".join(map(_table_row, rows))
    head = "".join(f"<th>{escape(column)}</th>" for column in columns)
    return f"<h2>{title}</h2>" + (f"<table><tr>{head}</tr>{body}</table>" if body else "None.")


def _table_row(row: Sequence[object]) -> str:
    cells = "".join(f"<td>{escape(str(cell))}</td>" for cell in row)
    return f"<tr>{cells}</tr>"
