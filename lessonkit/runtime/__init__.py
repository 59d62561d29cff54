"""Fetches what a site serves to run Python in the browser. It needs no Node."""
