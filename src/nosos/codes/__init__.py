"""Code tables, such as ICD-10-CM: each code's title, inclusion terms and parent."""

from nosos.codes.hierarchy import Entry
from nosos.codes.reading import open_codes
from nosos.codes.table import CodeTable

__all__ = ["CodeTable", "Entry", "open_codes"]
