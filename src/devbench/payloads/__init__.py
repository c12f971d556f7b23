"""A side's files: collecting, hashing and storing them, and finding base's."""
