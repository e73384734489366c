"""What earlier releases stored, which must still open whole."""

from pathlib import Path

FOLDER = Path(__file__).parent
