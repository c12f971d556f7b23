"""Devices behind one protocol: the host, Android phones and iPhones."""
