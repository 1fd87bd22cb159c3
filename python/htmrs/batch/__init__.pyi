from .folder import annotate_folder as annotate_folder
from .summary import Entry as Entry
from .summary import Summary as Summary
