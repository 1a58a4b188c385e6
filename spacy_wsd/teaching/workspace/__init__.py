"""The log of what experts did, and the file that keeps it with the pools."""
