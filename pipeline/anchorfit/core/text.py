"""Small pieces of text."""


def printable(text: str) -> str:
    """Users' text on one line, with nothing that a terminal would act on."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith(('x', 's')) else 's'}"
