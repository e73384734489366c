"""What release 0.1.0 offered and stored, which must keep working."""

from pathlib import Path

FOLDER = Path(__file__).parent
