"""What an edit of a large ski resort costs in Blender, beside building the whole site."""

from pathlib import Path

from tools import blenders

from .harness import start_table


def main() -> None:
    blender = blenders.newest()
    title = f"A 3 km site with 30 pistes, 10 lifts, a ski hill and Trees at 200,000, in {blender}"
    start_table(title, "step", "time", "of a full build")
    blender.call("-b", "--quiet", "-P", Path(__file__).with_name("site_in_blender.py"))


if __name__ == "__main__":
    main()
