"""What the command and each DVC stage do around their work."""

import gc
import signal
import sys
from collections.abc import Callable

from anchorfit.core.errors import InputError
from anchorfit.core.text import printable

# On import, so that it comes before the heavy imports: the default searches them for cycles again and again.
gc.set_threshold(200_000)


def as_program(work: Callable[[], int | None]) -> int:
    """The exit status of `work`, with one line and no traceback for what a user can put right."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        return work() or 0
    except InputError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename2 or error.filename or 'writing'}: {error.strerror or error}"
    except KeyboardInterrupt:
        print("anchorfit: interrupted", file=sys.stderr)
        return 130
    finally:
        gc.freeze()  # nor need the exit search for any
    print(f"anchorfit: error: {printable(message)}", file=sys.stderr)
    return 2
