"""The reference pages say what the code does. To rewrite the commands' part: make docs"""

import re
from pathlib import Path

import typer

from kagglebot.cli.app import app
from kagglebot.models.catalog import MODELS
from kagglebot.settings import Settings

ROOT = Path(__file__).parent.parent
COMMANDS = ROOT / "docs" / "commands.md"
MARK = "<!-- What follows is written by `make docs`. -->\n"


def with_help(page):
    group = typer.main.get_command(app)
    top = group.context_class(group, info_name="kagglebot", terminal_width=110, max_content_width=110)
    sections = [
        f"\n### {name}\n\n```\n{command.get_help(command.context_class(command, top, name))}\n```\n"
        for name, command in group.commands.items()
    ]
    return page[: page.index(MARK)] + MARK + "".join(sections)


def pages():
    return {path: path.read_text(encoding="utf-8") for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}


def test_the_commands_page_holds_todays_help():
    assert pages()[COMMANDS] == with_help(pages()[COMMANDS]), "Run `make docs`."


def test_every_setting_and_model_is_documented():
    keys = re.findall(r"^\| (`.*?) \|", pages()[ROOT / "docs" / "settings.md"], re.MULTILINE)
    assert set(re.findall(r"`(\w+)`", " ".join(keys))) == set(Settings.model_fields)
    described = "".join(pages()[ROOT / "docs" / name] for name in ("models.md", "pretrained.md"))
    assert not [name for name in MODELS if f"`{name}`" not in described]


def test_every_link_leads_somewhere():
    texts = pages()
    for path, text in texts.items():
        for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = (path.parent / file).resolve() if file else path
            assert target.exists(), (path, file)
            titles = re.findall(r"^#+ (.*)", texts.get(target, ""), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
            assert not heading or heading in anchors, (path, file, heading)


if __name__ == "__main__":
    COMMANDS.write_text(with_help(pages()[COMMANDS]), encoding="utf-8")
