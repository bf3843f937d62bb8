"""The host and its workers, where a file is in Python: plugins/python/ is the other side."""
