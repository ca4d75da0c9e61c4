import re

import pytest
from packaging.requirements import Requirement

from ridgelift.core.session.sample_scenes import SAMPLES
from tools import commands, reference, wheels
from tools.environment import CHECKOUT

PAGES = [*CHECKOUT.glob("*.md"), *sorted(CHECKOUT.glob("docs/*.md"))]


def text_of(page):
    return (CHECKOUT / page).read_text(encoding="utf-8")


def test_the_reference_page_is_current():
    assert text_of(reference.PAGE) == reference.page(), "run `python dev.py reference`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_pictures_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        found = page.parent / target if target else page
        assert found.exists(), target
        if heading:
            titles = re.findall(r"(?m)^#+ (.*)", text_of(found).lower())
            assert heading in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in titles]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.name != "CHANGELOG.md"], ids=lambda page: page.name
)
def test_source_files_that_are_named_exist(page):
    sources = [file.as_posix() for file in CHECKOUT.rglob("*.py")]
    named = re.findall(r"`([\w/]+\.py)`", text_of(page))
    assert [name for name in named if not any(file.endswith(f"/{name}") for file in sources)] == []


def test_every_picture_is_shown():
    shown = "".join(map(text_of, PAGES))
    assert [each.name for each in CHECKOUT.glob("docs/images/*") if each.name not in shown] == []


def test_every_bundled_wheel_has_its_licence_listed():
    listed = text_of("THIRD-PARTY.md")
    assert [each for each in wheels.locked() if f"`{Requirement(each).name}`" not in listed] == []


def test_every_sample_script_is_in_the_menu_and_the_manual():
    assert commands.sample_names() == sorted(SAMPLES)
    assert [name for name in SAMPLES if f"images/{name}.jpg" not in text_of("docs/samples.md")] == []
