"""From a download, in any platform's layout, to who handed in what."""
