from .figures import plot_adjacency as plot_adjacency
from .figures import plot_coincidences as plot_coincidences
from .figures import plot_hierarchy as plot_hierarchy
from .figures import plot_picture as plot_picture
from .figures import plot_typical as plot_typical
from .inspection import inspection_page as inspection_page
