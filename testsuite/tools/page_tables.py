"""Reads scripts from the tables of a page of the manual, so that tests run what the page says."""
from pathlib import Path


def rows_with_code(page: str) -> list[list[str]]:
    """The cells of each row that ends with code, without their backquotes."""
    return [[cell.strip("`") for cell in line[2:-2].split(" | ")]
            for line in Path(page).read_text().splitlines() if line.startswith("| ") and line.endswith("` |")]
