"""Where a family of beats begins, judged by itself: conducted, in a ventricle, or paced."""
