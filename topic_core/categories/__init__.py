"""Category names as people type them, and where a corpus mentions them."""
