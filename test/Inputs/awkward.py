"""Text that a careless script would split, expand or run."""

WORDS = [
    "two words",
    "",
    "$HOME;`touch owned`$(touch owned)",
    "'\"",
    "back\\slash\\",
    "line\nbreak\n#SBATCH --nodes=9",
    "tab\t\x1b[0m\x01f",
    "~/data",
    "*",
    "{a,b}",
    "é’“",
    "!!",
    "#",
    ":",
    "--mca",
    "a=b",
]
