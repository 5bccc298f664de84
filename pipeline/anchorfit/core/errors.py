"""The error for everything that a user can put right."""


class InputError(ValueError):
    """Bad data, a bad model file or a bad setting. The message is one line and says what to do."""


class FileError(InputError):
    """A file that cannot be used, with the line at fault when there is one."""

    def __init__(self, file: str, reason: str, line: int | None = None) -> None:
        super().__init__(file, reason, line)
        self.file, self.reason, self.line = file, reason, line

    def __str__(self) -> str:
        place = f", line {self.line}" if self.line else ""
        return f"{self.file}{place}: {self.reason}"
