"""What earlier releases offered and stored, which must keep working."""

from pathlib import Path

FOLDER = Path(__file__).parent
