"""What the command and the DVC stages share: settings, exit status, and delivering results."""
