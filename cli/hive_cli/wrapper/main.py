import sys

from hive_cli.wrapper.wrapping import wrap


def main() -> None:
    # Importing click takes as long as all the rest, so the two documented spellings skip it.
    match sys.argv[1:]:
        case ["--", *command] if command:
            wrap(None, command)
        case ["--title", title, "--", *command] if command:
            wrap(title, command)
    from hive_cli.wrapper.options import hive_progress

    hive_progress(prog_name="hive-progress")
